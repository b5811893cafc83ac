"""Reads a statement as claims that can be compared: what each is about, its value, and whether it is denied.

"We switched from npm to pnpm for CI" is two claims about `ci`: `pnpm`, and not `npm`.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from holdover.capture.cues import STANDING, phrases
from holdover.text.dates import without_dates
from holdover.text.terms import CJK, normalise, stem
from holdover.text.vocabulary import CHOICE_OF, SPELLINGS

# use: picks a value. prefer: leans to one. like: is fond of one, among others. is: a subject has one.
# only: the person has exactly one, such as a home. other: none of these, so the claim is just its words.
Verb = Literal["use", "prefer", "like", "is", "only", "other"]
Words = tuple[str, ...]


class Claim(NamedTuple):
    verb: Verb
    subject: Words
    value: Words
    holds: bool = True
    is_reason: bool = False
    is_compound: bool = False  # it joins two things with "and", and only one of them may change

    @property
    def words(self) -> Words:
        return self.subject + self.value


class Reading(NamedTuple):
    claims: tuple[Claim, ...]
    announces_change: bool
    adds: bool  # "also", "too": it stands beside what is known
    names: frozenset[
        str
    ]  # words written as names are: with a capital, a digit or a dot, or in Latin letters in Chinese
    settings: frozenset[str]  # numbers that measure or set something, as against those that identify
    is_of_oneself: bool


_CHANGE = phrases(
    r"\b(?:now|no longer|any ?more|instead|switch\w*|migrat(?:e|ed|ing)|mov(?:ed|ing)|chang(?:ed|ing)|upgraded"
    r"|replac\w+|renamed|going forward|from now on|scratch that|these days|back to)\b",
    "现在|改[用成为到]|换[用成为到]|切换?[到回]|迁移?到|升级?到|搬|不再|以后|今后|已经",
)
_ADDS = phrases(
    r"\b(?:also|too|as well|in addition|another|both|supports?|allows?|accepts?)\b", "支持|兼容|也|还[用要有]|另外|同时"
)
_ONESELF = phrases(r"^i\b", "^我(?![们的])")
_MOVED_HOME = phrases(r"^i\b.{0,20}\b(?:moved|relocated) to\b", "^我.{0,14}(?:搬|跳槽)")
_HOSTS = "|".join(name for name, choice in CHOICE_OF.items() if choice.name == "host")
_THING = r"([^,;]{1,60}?)"
_END = r"(?=[,;]|\.?$|\. | for | in | because | since | as )"
_MOVE = r"\b(?:switch|mov|migrat|chang|upgrad)(?:e|es|ed|ing)?(?: over| back)?"
# Ways of saying the same thing, rewritten as one.
_REWRITES = [
    (re.compile(pattern, re.I | re.A), replacement)
    for pattern, replacement in [
        (r"\bcan'?t stand\b|\b(?:hates?|dislikes?)\b", "not like"),
        (r"\bused to (?:really )?", "not "),
        (r"\bcan'?t\b|\bcannot\b|\bwon'?t\b|\b(?:do|does|did|is|are|should|must)n'?t\b|\bno longer\b", "not"),
        (r"\b(?:stop(?:ped)? using|dropped|ditched|avoid using|avoid|moved (?:off|away from))\b", "not use"),
        (
            r"\bi(?:'ve| have)?(?: just| now| \w+ly)* (?:moved(?: house)? to|live in|relocated to)\b|\bi(?:'m| am)"
            r"(?: now)? "
            r"(?:based|living) in\b|^(?:lives|living|based) in\b",
            "@home only",
        ),
        (r"\bi(?: now)? work (?:at|for)\b|\bi(?:'m| am)(?: now)? working (?:at|for)\b", "@employer only"),
        (r"\bmy name is\b|^call me\b", "@name only"),
        (rf"{_MOVE} from {_THING} to {_THING}{_END}([^,;.]{{0,60}})", r"use \2\3, not \1,"),
        (rf"{_MOVE} to {_THING} from {_THING}{_END}([^,;.]{{0,60}})", r"use \1\3, not \2,"),
        (rf"{_MOVE} {_THING} from {_THING} to {_THING}{_END}", r"\1 is \3, not \2,"),
        (rf"\breplac(?:e|ed|ing) {_THING} with {_THING}{_END}([^,;.]{{0,60}})", r"use \2\3, not \1,"),
        (rf" (?:instead of|rather than) {_THING}{_END}([^,;.]{{0,60}})", r"\2, not \1,"),
        (rf"\b(prefers? [^,;]{{1,40}}?) (?:over|to) {_THING}{_END}([^,;.]{{0,60}})", r"\1\3, not \2,"),
        (rf"^(we(?:'ve| have)? )?{_MOVE} (?:the|our) {_THING}(?: over)? to\b", r"\2 is"),
        (rf"^((?:the|our|my) [^,;]{{1,40}}?) (?:has |was |have )?(?:been )?{_MOVE} to\b", r"\1 is"),
        (rf"{_MOVE} to\b|\b(?:go|going|went|gone|stick|sticking) (?:with|back to|to(?= \S+$))|\blet's do\b", "use"),
        (r"\b(?:decided|settled|agreed|standardi[sz]ed) on\b|\b(?:chose|picked|adopted|opted for)\b", "use"),
        (r"(?<=\w)(?<!\bdo)(?<!\bis)(?<!\bare)(?<!\bwe)(?<!\bi) (?:and )?(not|never)(?= \S+$)", r", \1"),
        (rf"\bdeploy (?:on|to)(?= (?:{_HOSTS})\W*$)", "use"),
        (r"讨厌|受不了", "不喜欢"),
        (
            r"^(?:我们?家|我|用户)? ?(?:现在|目前|已经|刚刚?|最近| )*(?:家?住在?|(?:从[^,]{1,8})?搬家?[到去来]了?"
            r"|定居在?)",
            "@home only ",
        ),
        (
            r"^我(?:现在|目前)?在([^,]{1,20}?)(?:工作|上班)|^我 ?(?:已经|刚刚?)?跳槽[到去]了?([^,]{1,20})",
            r"@employer only \1\2",
        ),
        (r"^我叫|^我的名字[是叫]", "@name only "),
        (rf"[从把]{_THING}(?:换成|换为|换到|改成|改为|改用|切换?到|迁移?到|升级?到)([^,;。]{{1,40}})", r"用\2,不用\1"),
        (rf"用{_THING}(?:代替|替代|取代|替换)([^,;。]{{1,40}})", r"用\1,不用\2"),
        (r"(?:改|换|切换?|迁移?|升级?)[用成为到回]", "用"),
        (r"放弃|弃用", "不用"),
        (r"([a-z][\w.+#-]{0,30}) ?(?:我们)?(?:就|也|已经)?(?:不再?|别再?|不要再?)使?用了?(?=[,;。]|$)", r"不用 \1"),
        (r",?而不是|(?<=[a-z0-9 ])(?=(?:不要|不再|别|不)用)", ",不"),
    ]
]
_CLAUSE_END = re.compile(
    r"(\bbecause\b|\bsince\b|因为)|[;。!?]|[,:](?!\d|//)|\.(?:\s|$)|\s[—-]\s|\bbut\b|但是?", re.I | re.A
)
_DENIAL = phrases(
    r"\b(?:not|never|no|nor)\b",
    r"不(?![错同过仅管断少])[再要能许准会]?|(?<![特级区类分识性告个])别再?|禁止|严禁|没有?|从不",
)
_VERBS: list[tuple[Verb, re.Pattern[str]]] = [
    ("only", re.compile(r"(?<=\w) only (?=.)")),
    ("prefer", phrases(r"\bprefers?\b", "更?喜欢用|更喜欢|偏好|倾向于?|习惯用?")),
    (
        "like",
        phrases(
            r"(?:^|(?<=\bi )|(?<=ly )|(?<=  )|(?<=now )|(?<=user ))\s*(?:like|love|enjoy|adore)[sd]?\b",
            "喜欢|爱(?=[吃喝看])",
        ),
    ),
    (
        "use",
        phrases(
            r"\b(?:use|uses|using)\b",
            r"(?:使|采|选)?(?<![调作应引复费通禁启可信])用(?![户例途法于])(?:的是)?|选了|选择",
        ),
    ),
    (
        "is",
        phrases(
            r"\b(?:(?:is|are)(?: now)? (?:hosted|stored|deployed|written|located|called|named|set|running)|is|are"
            r"|(?:runs?|lives?|listens?)(?= (?:on|in|at)\b))\b|=",
            "(?:部署|托管|运行|存放?|跑|放)在|设置?为|定为|(?<![但还总就于])是|叫|(?<![因作成认以行])为(?![了什])",
        ),
    ),
]
_AND = phrases(r"\w and \w", "[和及、]")
_PURPOSE = re.compile(r"\b(?:for|as|in|on|to|when)\b|[做来作写管]", re.I | re.A)
# Words that change nothing about what is claimed.
_FILLER = phrases(
    STANDING.pattern.replace("(?:^|[，；：,])", ""),
    r"\b(?:(?:in|for|on) )?(?:this|the|our) (?:project|repo|repository|codebase)\b|\bthe (?:user|team)(?:'s)?\b"
    r"|\bany ?more\b",
    r"\b(?:i|we|you)(?:'(?:m|re|ve|ll|d))?\b|\blet'?s\b|\bthese days\b|\bas well\b|\bdecided(?: to| that)?\b",
    r"\b(?:(?-i:a)|^a|an|the|my|our|am|is|are|be|been|do|does|have|has|will|should|must|please|here|now|always"
    r"|really|just|only|also|too|actually|still|instead|ok|okay|yes|btw|fyi|absolutely|very|much|to|of|in|on|at|for"
    r"|as|with|it|that|and|again|ever|every|each)\b(?![-./'])",
    "(?:这个|本)?项目[里中]?|我们|咱们|这里|这边|现在|目前|已经|决定|统一|还是|需要|非常|真的|特别"
    "|[我的了吧啊呀都就也很请只要]",
)
_WORD = re.compile(rf"[{CJK}]|[-@/~.$€£¥]{{0,2}}[^\W{CJK}]+(?:[-./:@'+]+[^\W{CJK}]+)*[+#%]*|[<>]")
_SPELLING = re.compile(
    rf"(?<![\w./-])(?:{'|'.join(map(re.escape, sorted(SPELLINGS, key=len, reverse=True)))})(?![\w/-]|\.\w)", re.I | re.A
)
_NUMBER_WORDS = dict(zip("two three four five six seven eight nine ten".split(), map(str, range(2, 11)), strict=True))  # noqa: SIM905
_MOST_CLAUSES = 30
_UNITS = "second|minute|hour|day|week|month|year|character|[kmgt]b|ms|px|[ap]m"
_UNIT = re.compile(rf"(\d) ?({_UNITS})s?\b", re.I | re.A)
_SETTING = re.compile(
    r"(?:\b(?:is|are|be|to|at|after|every|port|version|timeout|limit|size|length|use|uses|using|node|ios|android"
    rf"|not)|[=是为用到成]|端口号?|版本|超时|最[大多少小]|上限|保留|{_SPELLING.pattern}) ?(?:now )?"
    rf"(v?\d[\w.:%]{{0,20}}?)\.?(?![\w.:%])|(?<![\w.])(\d[\d.]{{0,10}}(?:(?:s|{_UNITS})\b|%"
    r"|(?= ?(?:(?:space|column|request)s?\b|[秒天岁元]|分钟|小时|个空格))))",
    re.I | re.A,
)


@lru_cache(maxsize=2_000)
def read(statement: str) -> Reading:
    original = normalise(statement).replace("`", "").replace('"', "").strip()
    text = _SPELLING.sub(lambda found: f" {SPELLINGS[found[0].lower()]} ", original)
    text = " ".join(_NUMBER_WORDS.get(word, word) for word in text.split()).rstrip(".。!")
    text = _UNIT.sub(lambda found: found[1] + found[2].lower(), text)
    settings = frozenset(_key(found[1] or found[2]) for found in _SETTING.finditer(text))
    text = without_dates(text) if _MOVED_HOME.search(text) else text  # when is no part of where
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    names = frozenset(_key(word) for word in _WORD.findall(original) if _is_name(word, original))
    changes, adds, is_own = (bool(pattern.search(original)) for pattern in (_CHANGE, _ADDS, _ONESELF))
    return Reading(_claims(text), changes, adds, names, settings, is_own)


def _claims(text: str) -> tuple[Claim, ...]:
    claims: list[Claim] = []
    parts = _CLAUSE_END.split(text)
    if len(parts) > 2 * _MOST_CLAUSES:
        return ()  # a document, not a statement: it matches only its own text
    is_reason = False
    for clause, opens_reason in zip(parts[::2], [None, *parts[1::2]], strict=True):
        is_reason |= bool(opens_reason)
        claim = _claim(clause)._replace(is_reason=is_reason, is_compound=bool(_AND.search(clause)))
        if not claim.words:
            continue
        if claims and not claim.holds and not claim.subject and _is_bare(claim) and claims[-1].verb != "other":
            claim = claim._replace(verb=claims[-1].verb, subject=claims[-1].subject)  # "..., never npm"
        claims.append(claim)
    return tuple(claims)


def _claim(clause: str) -> Claim:
    clause, denials = _DENIAL.subn("  ", clause, count=1)  # any further one stays, as a word
    holds = not denials
    for verb, pattern in _VERBS:
        if (found := pattern.search(clause)) and (verb != "only" or clause.lstrip().startswith("@")):
            subject, rest = _words(clause[: found.start()]), clause[found.end() :]
            if verb in ("use", "prefer") and (purpose := _PURPOSE.search(rest)) and _words(rest[: purpose.start()]):
                subject, rest = subject + _words(rest[purpose.end() :]), rest[: purpose.start()]
            return _tidied(Claim(verb, subject, _words(rest), holds))
    words = _words(clause)
    return Claim("use" if len(words) == 1 and words[0] in CHOICE_OF else "other", (), words, holds)


def _tidied(claim: Claim) -> Claim:
    """ "The package manager is pnpm", "pnpm is our package manager" and "we use pnpm" are one claim."""
    if claim.verb == "is" and len(claim.subject) == 1 and claim.subject[0] in CHOICE_OF:
        flipped = _tidied(claim._replace(verb="use", subject=claim.value, value=claim.subject))
        return flipped if len(flipped.subject) < len(claim.value) else claim
    if claim.verb == "like" or not (choices := [CHOICE_OF[word] for word in claim.value if word in CHOICE_OF]):
        return claim
    implied = {word for name in choices[0].called for word in _words(name)}
    subject, value = (tuple(word for word in words if word not in implied) for words in (claim.subject, claim.value))
    return claim._replace(verb="use" if claim.verb == "is" else claim.verb, subject=subject, value=value)


def _is_bare(claim: Claim) -> bool:
    return claim.verb in ("use", "is") or (claim.verb == "other" and len(claim.value) <= 2)


def _words(text: str) -> Words:
    return tuple(_key(word) for word in _WORD.findall(_FILLER.sub(" ", text)))


def _key(word: str) -> str:
    word = word if word.startswith("-") else word.casefold().removesuffix("'s")  # -f is not -F
    return stem(word) if word.isalpha() and word not in CHOICE_OF else word


def _is_name(word: str, statement: str) -> bool:
    if not word.isascii():
        return False
    has_capital = not word[1:].islower() or (word[0].isupper() and not statement.startswith(word))
    return has_capital or not word.replace("'", "").isalpha() or not statement.isascii()
