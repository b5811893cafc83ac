"""English verbs that stemming does not bring together. "What did I buy?" is answered by "I bought"."""

from functools import cache

from holdover.text.terms import stem

_IRREGULAR = """
    become became, begin began begun, bite bit bitten, break broke broken, bring brought, build built, buy bought,
    catch caught, choose chose chosen, come came, draw drew drawn, drink drank drunk, drive drove driven,
    eat ate eaten, fall fell fallen, feed fed, feel felt, fight fought, find found, fly flew flown,
    forget forgot forgotten, freeze froze frozen, get got gotten, give gave given, go went gone, grow grew grown,
    hang hung, hear heard, hide hid hidden, hold held, keep kept, know knew known, lead led, learn learnt, leave left,
    lend lent, lose lost, make made, mean meant, meet met, pay paid, rebuild rebuilt, rewrite rewrote rewritten,
    ride rode ridden, run ran, say said, see saw seen, sell sold, send sent, shoot shot, sing sang sung, sit sat,
    sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, swim swam, take took taken,
    teach taught, tell told, think thought, throw threw thrown, understand understood, wake woke, wear wore worn,
    win won, write wrote written, child children, person people
"""


def forms_of(term: str) -> tuple[str, ...]:
    """Itself included."""
    return _forms().get(term, (term,))


@cache
def _forms() -> dict[str, tuple[str, ...]]:
    families = [tuple(dict.fromkeys(map(stem, family.split()))) for family in _IRREGULAR.split(",")]
    return {form: family for family in families for form in family}
