"""Decides how a newer statement stands to an older one. Only plain cases are settled: the rest are kept, or asked."""

import re
from enum import Enum

from holdover.capture.claims import Claim, Reading, Words, read
from holdover.text.dates import WEEKDAYS
from holdover.text.terms import normalise, terms
from holdover.text.vocabulary import CHOICE_OF


class Verdict(Enum):
    SAME = "same"  # one says all that the other does
    CONFLICT = "conflict"
    DOUBT = "doubt"  # they may conflict
    ALIKE = "alike"  # they may be the same
    DIFFERENT = "different"


# Parts of a system, each of which can make its own choice.
_PARTS = set(
    terms(
        "frontend backend server client mobile web docs tests ci staging production prod dev local legacy scripts "
        "service app api admin package 前 后 端 测 试 线 产 旧 服"
    )
)
# A subject that can have one value only.
_SINGULAR = set(terms("favorite favourite default main primary name 默 主"))
_COMMON_PLACES, _LONGEST_CHINESE_NAME = set("家区楼村镇司校近舍边里"), 4


def judge(older: str, newer: str) -> Verdict:
    old, new = read(older), read(newer)
    if _bare(older) == _bare(newer) or covers(older, newer) or covers(newer, older):
        return Verdict.SAME
    verdicts = {
        was: {_compare(was, now, old, new) for now in new.claims if not now.is_reason}
        for was in old.claims
        if not was.is_reason and not _is_among(was, new)
    }
    if not any(Verdict.CONFLICT in found for found in verdicts.values()):
        return Verdict.DOUBT if any(Verdict.DOUBT in found for found in verdicts.values()) else Verdict.DIFFERENT
    # "It costs 5" and "it costs 6" clash only if the clauses before them are about one thing.
    if _opens_on_another_subject(old, new) and Verdict.CONFLICT not in verdicts.get(old.claims[0], ()):
        return Verdict.DIFFERENT
    # Superseding would also drop whatever else the older statement settles.
    untouched = [was for was, found in verdicts.items() if Verdict.CONFLICT not in found and _settles(was, old)]
    return Verdict.DOUBT if untouched else Verdict.CONFLICT


def covers(fuller: str, other: str) -> bool:
    """Whether `fuller` makes every claim that `other` does."""
    claims = read(other).claims
    return bool(claims) and all(_is_among(claim, read(fuller)) for claim in claims)


def _opens_on_another_subject(old: Reading, new: Reading) -> bool:
    was, now = old.claims[0], new.claims[0]
    is_parallel = min(len(old.claims), len(new.claims)) > 1 and not new.announces_change
    return is_parallel and was.words != now.words and not (was.subject and was.subject == now.subject)


def _bare(statement: str) -> str:
    words = normalise(statement).split()
    return " ".join(word if word.startswith("-") else word.casefold() for word in words).rstrip(".。!")


def _is_among(claim: Claim, reading: Reading) -> bool:
    return any(
        (claim.subject, claim.value, claim.holds) == (other.subject, other.value, other.holds)
        and (claim.verb == other.verb or {claim.verb, other.verb} == {"use", "prefer"})
        and (claim.is_reason or not other.is_reason)
        for other in reading.claims
    )


def _settles(claim: Claim, reading: Reading) -> bool:
    has_value = any(word in CHOICE_OF or word in reading.settings for word in claim.value)
    return claim.holds and claim.verb != "other" and has_value


def _compare(was: Claim, now: Claim, old: Reading, new: Reading) -> Verdict:
    if {was.verb, now.verb} == {"use", "like"}:
        return Verdict.DIFFERENT  # one can use a thing and hate it
    if was.holds != now.holds and was.words == now.words:
        return Verdict.CONFLICT
    verdict = _ruling_out(was, now, new) if was.holds != now.holds else _replacing(was, now, old, new)
    return Verdict.DOUBT if verdict is Verdict.CONFLICT and was.is_compound and not now.is_compound else verdict


def _ruling_out(was: Claim, now: Claim, new: Reading) -> Verdict:
    if not was.holds or not _is_choice(now):
        return Verdict.DIFFERENT
    if _is_choice(was) and _without_numbers(was.value) == now.value:
        return _by_subject(was, now, new, rules_out=True)
    is_one_of_several = was.is_compound and not now.subject and set(now.value) <= set(was.value)
    return Verdict.DOUBT if is_one_of_several else Verdict.DIFFERENT


def _replacing(was: Claim, now: Claim, old: Reading, new: Reading) -> Verdict:
    if not was.holds or (new.adds and not new.announces_change) or "like" in (was.verb, now.verb):
        return Verdict.DIFFERENT
    return Verdict.CONFLICT if _only_a_setting_differs(was, now, old, new) else _rival_values(was, now, old, new)


def _only_a_setting_differs(was: Claim, now: Claim, old: Reading, new: Reading) -> bool:
    """Port 8080 and port 8081, but not ticket 412 and ticket 421."""
    if len(was.words) != len(now.words) or len(was.words) < 2:
        return False
    changes = [
        (place, *pair) for place, pair in enumerate(zip(was.words, now.words, strict=True)) if pair[0] != pair[1]
    ]
    if len(changes) != 1:
        return False
    place, before, after = changes[0]
    if place < min(len(was.subject), len(now.subject)):
        return False  # "port 80 is open" and "port 443 is open"
    is_chinese_weekday = place > 1 and was.words[place - 1] in ("周", "期") and {before, after} <= set("一二三四五六日")
    if {before, after} <= set(WEEKDAYS) or is_chinese_weekday:  # a person may well do one thing on two days
        return new.announces_change or not new.is_of_oneself
    return before in old.settings and after in new.settings


def _rival_values(was: Claim, now: Claim, old: Reading, new: Reading) -> Verdict:
    before = [word for word in was.value if word not in now.value]
    after = [word for word in now.value if word not in was.value]
    if not before or not after:
        return Verdict.DIFFERENT
    kinds = [{CHOICE_OF[word].name for word in words if word in CHOICE_OF} for words in (before, after)]
    if all(kinds):
        return _rival_choices(was, now, new) if kinds[0] == kinds[1] and len(kinds[0]) == 1 else Verdict.DIFFERENT
    if was.subject != now.subject or not was.subject or "other" in (was.verb, now.verb):
        is_a_swap = len(before) == 1 and before[0] in old.names and not before[0][0].isdigit()
        is_alike = was.subject == now.subject and len(after) <= 2 and new.names.issuperset(after)
        return Verdict.DOUBT if new.announces_change and is_a_swap and is_alike else Verdict.DIFFERENT
    if before[0].isascii() != after[0].isascii():
        return Verdict.DOUBT if was.verb == "only" else Verdict.DIFFERENT  # it may be one name in two languages
    if was.verb == "only":  # Berlin and Leeds are rivals, but Berlin and a small flat are not
        are_proper = _is_proper(before, old) and _is_proper(after, new)
        return (
            Verdict.CONFLICT if are_proper or new.announces_change or was.subject == ("@name",) else Verdict.DIFFERENT
        )
    if was.verb == now.verb == "is" and _SINGULAR.intersection(was.subject):
        return Verdict.CONFLICT
    are_names = old.names.issuperset(before) and new.names.issuperset(after)
    if are_names and (new.announces_change or (was.verb == now.verb == "is" and _look_alike(before, after))):
        return Verdict.CONFLICT
    return Verdict.DOUBT if are_names or new.announces_change else Verdict.DIFFERENT


def _is_proper(words: list[str], reading: Reading) -> bool:
    if words[0].isascii():
        return reading.names.issuperset(words)
    return len(words) <= _LONGEST_CHINESE_NAME and not _COMMON_PLACES.intersection(words)


def _rival_choices(was: Claim, now: Claim, new: Reading) -> Verdict:
    if not _is_choice(was) or not _is_choice(now):  # "indent with tabs": the rest must match word for word
        rest = [[word for word in _without_numbers(claim.words) if word not in CHOICE_OF] for claim in (was, now)]
        is_plain = _rivalry(now) == "strict" or new.announces_change
        return Verdict.CONFLICT if rest[0] == rest[1] and is_plain else Verdict.DIFFERENT
    if _rivalry(now) == "loose" and not was.subject and not new.announces_change:
        return Verdict.DIFFERENT
    return _by_subject(was, now, new, rules_out=False)


def _by_subject(was: Claim, now: Claim, new: Reading, *, rules_out: bool) -> Verdict:
    """Two choices clash only when they are made for the same thing."""
    before, after = (_purpose(claim) for claim in (was, now))
    if before == after:
        return Verdict.CONFLICT
    if before and after:
        return Verdict.DOUBT if (before < after or after < before) and new.announces_change else Verdict.DIFFERENT
    # One of them names no purpose. It is the general rule, or else the same choice said more briefly.
    is_for_a_part = bool((before | after) & _PARTS or after & new.names)
    is_strict = _rivalry(now) == "strict" and not is_for_a_part
    if not is_for_a_part and is_strict + rules_out + new.announces_change >= 2:
        return Verdict.CONFLICT
    if before and rules_out and new.announces_change:
        return Verdict.CONFLICT
    return Verdict.DOUBT if is_strict or rules_out or new.announces_change else Verdict.DIFFERENT


def _purpose(claim: Claim) -> set[str]:
    beside_the_choice = claim.value if any(word in CHOICE_OF for word in claim.value) else ()
    return set(claim.subject) | {word for word in _without_numbers(beside_the_choice) if word not in CHOICE_OF}


def _is_choice(claim: Claim) -> bool:
    return claim.verb in ("use", "prefer")


def _rivalry(claim: Claim) -> str:
    return next((CHOICE_OF[word].rivalry for word in claim.value if word in CHOICE_OF), "usual")


def _without_numbers(words: Words) -> Words:
    return tuple(word for word in words if not word[0].isdigit())


def _look_alike(before: list[str], after: list[str]) -> bool:
    """Two addresses, two paths or two numbers. Two plain names can both be true of one subject."""
    shapes = {re.sub(r"[\w.-]+", "x", " ".join(words)) + str(words[0][0].isdigit()) for words in (before, after)}
    return len(shapes) == 1 and not any(word.isalpha() for word in before + after)
