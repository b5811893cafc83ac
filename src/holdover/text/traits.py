"""What kind of thing a turn says, whatever it is about. A query for a date is answered by a turn that gives one."""

import re

# Stored with each turn, so a value never changes its meaning.
ASKS, GIVES_TIME, GIVES_NAME, GIVES_NUMBER, SPEAKS_OF_SELF, STATES_WISH = 1, 2, 4, 8, 16, 32

_READ_CHARACTERS = 2_000
# Not compiled here: a hook imports this, and seldom needs it.
_IN_LOWER_CASE = {
    ASKS: r"[?？]",
    GIVES_TIME: r"""(?x)\b(?:yesterday|today|tonight|tomorrow|ago|recently|other\ day|20\d\d
        |\d+\ (?:day|week|month|year)s
        |(?:last|next|this)\ (?:night|week|weekend|month|year|summer|winter|morning|fri|sat|tues)
        |(?:mon|tues|wednes|thurs|fri|satur|sun)day|january|february|march|april|june|july|august
        |(?:septem|octo|novem|decem)ber)\b|[昨今明前后]天|[上下这本]个?[周月]|\d[月日号]""",
    GIVES_NUMBER: r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice)\b|[两三四五六七八九十][个次天年]",
    SPEAKS_OF_SELF: r"\b(?:i|my|me|we|our|mine)\b|我",
    STATES_WISH: r"""(?x)(?:^|[.!?]\ )(?:please\ )?(?:always|never|from\ now\ on|going\ forward)\b
        |\b(?:i|we)\ (?:\w+ly\ |much\ )?(?:prefer|hate|dislike|avoid|can't\ stand)
        |\b(?:i|we)(?:'d|\ would)\ (?:rather|prefer)|以后都|一律|我更?(?:不?喜欢|偏好|讨厌)""",
}
# A capital after a comma or a greeting is only whoever is spoken to.
_NAME = r"(?<=[a-z] )(?<!\b[Hh]ey )(?<!\b[Hh]i )(?<!hanks )[\"“]?[A-Z][A-Za-z]|[《“「]"


def traits_of(text: str) -> int:
    text = text[:_READ_CHARACTERS]
    lower = text.lower()
    found = sum(trait for trait, pattern in _IN_LOWER_CASE.items() if re.search(pattern, lower))
    return found + GIVES_NAME * bool(re.search(_NAME, text))
