"""Works out what a short reply, such as "ok, let's do vite", "the second" or "yes", agrees to."""

import re
from itertools import pairwise
from typing import NamedTuple

from holdover.capture import cues
from holdover.text import prose
from holdover.text.terms import CJK, terms

_CLOSING_LINES, _CLOSING_SENTENCES = 40, 5  # of the assistant's turn: what a person answers is its end
_LONGEST_REPLY, _LONGEST_OPTION, _LONGEST_TOPIC = 60, 200, 70

_LETS_USE = re.compile(
    r"(?:let'?s|we'll) (?:do|use|go (?:with|for))(?: the)? ([\w.+#-]+)\W*|(?:那?就|我们)[用选] ?(\S+?) ?吧\W*", re.I
)
_VAGUE = re.compile(
    r"it|that|this|so|both|either|one|first|second|third|last|latter|former|yours?|\w|[这那它你第方].*", re.I
)
_PROPOSES = cues.phrases(
    r"\?|\b(?:recommend|suggest|propos|option|prefer)|\b(?:i'd|i would|we (?:could|can|should)|could be|either|ways)\b",
    "？|建议|推荐|方案|可以|打算|不如|两种|三种",
)
_YES = cues.phrases(
    r"(?:(?:y|yes|yeah|yep|yup|sure|ok(?:ay)?|fine|good|great|perfect|cool|alright|agreed?|approved|confirmed|deal|lgtm"
    r"|please|thanks|absolutely|definitely|exactly|i agree|makes sense|(?:that )?(?:sounds|looks) (?:good|great|right)"
    r"|(?:that )?works|(?:to|for|by) me|good (?:idea|call|plan)|go (?:ahead|for it)|(?:let'?s )?(?:do|go with) "
    r"(?:it|that)"
    r"|make it so)\b\W*)++",
    r"(?:(?:好|行|可以|要|对|是|嗯|成|中|ok|同意|批准|赞成|没问题|没意见|就这[么样]?[定办做]?|听你的|按你说的[来办做]?"
    r"|[的吧啊呀了])\W*)++",
)
_NO = cues.phrases(
    r"\b(?:no|nope|nah|not|don'?t|neither|none|never|wait|hold on|later|think)\b", "不|别|算了|等等|再说|想想"
)
_PLACES = {word: place for place, word in enumerate(("last", "first", "second", "third", "fourth", "fifth"))}
_PLACES |= {"former": 1, "latter": 0, "前": 1, "后": 0}
_PLACES |= {mark: place for marks in ("123456", "abcdef", "一二三四五六") for place, mark in enumerate(marks, 1)}
_BY_PLACE = cues.phrases(
    r"(?:(?:let'?s|we'll|i'll|i'd|i) )?(?:(?:do|use|take|pick|choose|prefer|like|go (?:with|for)) )?(?:the |option "
    r"|number |#)?"
    r"([1-6a-f]|first|second|third|fourth|fifth|last|former|latter)(?: one| option| approach)?(?: please| it is"
    r"| then)?\W*",
    r"(?:那?就|我)?[用选按要]? ?(?:方案|第|最)? ?([1-6a-f一二三四五六前后]) ?(?:一?[个种]|者)?(?:方案)?[吧好了来]*\W*",
)
_CHOOSING = set(
    terms("ok go use take pick choose prefer like love work fine good great idea one option approach plan sounds best")
) | set("用选好行可以那方案")
_MARK = re.compile(
    r"(?:^|(?<=[\s:：,，;；]))[*#\s]{0,6}(?:(?:option |方案) ?([1-6a-f一二三])[:：.)]?|\(?([1-6a-f])[.)）、]"
    r"(?!\d))\**\s*",
    re.I,
)
_OR = re.compile(r",? or |[，,]?(?:或者?|还是|也可以)")
_LEAD_IN = cues.phrases(
    r"^(?:(?:so|then|also|personally|overall),? )?(?:(?:i|we)(?:'d|'ll| would| will| could| can| should)? (?:\w+ly )?"
    r"(?:(?:recommend|suggest|propose|think)(?: that)?(?: we(?: should)?)? )?|(?:shall|should|can) (?:i|we) "
    r"|(?:do you |would you )?(?:want|like) (?:me )?to |(?:how|what) about |my (?:recommendation|suggestion) is "
    r"(?:to )?"
    r"|let'?s )",
    r"^(?:那么?|所以)?(?:我们?|咱们)?(?:建议|推荐|打算|觉得|倾向于?|想)|^(?:要不要|是否|要不|不如|需要我|要我|可以)"
    r"(?:我们?)?",
)
_ASKS_FOR_A_YES = cues.phrases(
    r"(?:^|[,;—] ?)(?:(?:does|is|would) that (?:\w+ ){0,2}\w+|(?:ok(?:ay)?|sounds? good|agreed?|interested|thoughts)"
    r"(?: \w+){0,2}"
    r"|what do you think|(?:shall i|should i|want me to) (?:go ahead|proceed|do (?:it|that)|set (?:it|that) up))\?$",
    r"(?:^|，)你?(?:看|觉得)?(?:这样)?(?:可以|行|好|同意|如何|怎么样|可行)[吗么]?[？?]$",
)
_CHINESE = re.compile(f"[{CJK}]")
_MARKDOWN = re.compile(r"^#{1,4} (?=\W{0,2}(?:option|方案|\d))|\*\*", re.I | re.M)
_RECOMMENDS = cues.phrases(r"\b(?:recommend|suggest|propose|i'd (?:go|use|pick))", "建议|推荐")
_DEFERS = cues.phrases(
    r"(?:let'?s )?(?:go with|do|follow) (?:your|what you) (?:recommend|suggest)\w*\W*",
    r"(?:就?按|听)你(?:说|建议|推荐)?的[来办做吧]*\W*",
)
_STARTS_WITH_A_NAME = re.compile(
    r"(?:(?:Use |用 ?)?[A-Z][\w.+#-]*)(?: [A-Z][\w.+#-]*){0,2}(?:$| ?[:：(（—-]| with\b| \+)"
)
_STEP = cues.phrases(r"(?:yes|no|both|neither|none|retry|skip|abort|cancel|continue|stop|wait|commit|push|revert)\b")
_BARE_LEAD = re.compile(r"(?:here are )?(?:\w+ ){0,2}(?:options|choices)|[有这]?[两三几]?[个种]?(?:方案|选择)", re.I)


class Agreed(NamedTuple):
    statement: str
    proposal: str | None  # to be classified: a routine step is agreed to in the same words. None if it is plain


def accepts(said: str, proposal: str) -> bool:
    return agreed_in(said, proposal) is not None


def agreed_in(said: str, proposal: str) -> Agreed | None:
    if not proposal or not (sentences := prose.own_sentences(said)):
        return None
    if named := next(filter(None, (_named(sentence, proposal) for sentence in sentences)), None):
        return named
    first = cues.plain(sentences[0])
    if not cues.is_asserted(first) or _NO.match(first):
        return None
    reply = re.split(r"[,，;；]|\s[—-]\s| because | since ", cues.OPENER.sub("", first, count=1) or first)[0].strip()
    if len(reply) > _LONGEST_REPLY or _NO.search(reply):
        return None
    lines = prose.own_lines(_MARKDOWN.sub("", proposal))[-_CLOSING_LINES:]
    topic, options = _options("\n".join(lines))
    if chosen := _chosen(reply, options):
        is_chinese = _CHINESE.search(said + chosen)
        about = (f"（{topic}）" if is_chinese else f" ({topic})") * bool(topic)
        # A bare "Celery" gives the classifier nothing to go on, but picking one name from several is a decision.
        is_a_name = _STARTS_WITH_A_NAME.match(chosen) and not cues.TASK.match(chosen) and not _STEP.match(chosen)
        statement = f"决定采用：{chosen}{about}。" if is_chinese else f"We chose {chosen}{about}."
        return Agreed(statement, None if is_a_name else f"{topic} {chosen}".strip())
    if _DEFERS.fullmatch(reply):
        return _agreed_to(_recommended(lines))
    is_yes = _YES.fullmatch(re.split("[,，]", first)[0]) and not cues.OBJECTION.search(first) and not _NO.search(first)
    return _offered(lines) if is_yes and not options else None


def _named(sentence: str, proposal: str) -> Agreed | None:
    content = cues.without_padding(sentence)
    if not (found := _LETS_USE.fullmatch(cues.plain(content))) or cues.QUESTION.search(content):
        return None
    choice = (found[1] or found[2]).rstrip(".")
    if _VAGUE.fullmatch(choice) or not _PROPOSES.search(proposal) or choice.casefold() not in proposal.casefold():
        return None
    return Agreed(f"We decided to use {choice}." if found[1] else f"决定用 {choice}。", None)


def _options(text: str) -> tuple[str, list[str]]:
    """What the choice is about, and the options: the last numbered list, or else the last "X, Y or Z"."""
    marks: list[re.Match[str]] = []
    for mark in _MARK.finditer(text):
        place = _PLACES[(mark[1] or mark[2]).lower()]
        marks = [mark] if place == 1 else [*marks, mark] if place == len(marks) + 1 else marks
    if len(marks) > 1:
        ends = [*(after.start() for _, after in pairwise(marks)), len(text)]
        options = [_first_sentence(text[mark.end() : end]) for mark, end in zip(marks, ends, strict=True)]
        return _topic(next(reversed(prose.own_sentences(text[: marks[0].start()])), "")), options
    for sentence in reversed(prose.own_sentences(text)[-3:]):
        if _OR.search(sentence) and _PROPOSES.search(text):
            *topic, listed = re.split(r": |：| (?:could|can) be |(?<!也)可以[用选是]?", sentence, maxsplit=1)
            *others, last = _OR.split(listed)
            options = [each for other in others for each in re.split(", |、", other)] + [re.split(", |，", last)[0]]
            return _topic("".join(topic)), [
                _trimmed(_LEAD_IN.sub("", each.strip())) for each in options if each.strip()
            ]
    return "", []


def _chosen(reply: str, options: list[str]) -> str | None:
    if found := _BY_PLACE.fullmatch(reply):
        place = _PLACES[(found[1] or found[2]).lower()]
        matches = options[place - 1 : place or None]
    else:
        named = {term for term in terms(reply) if term not in _CHOOSING and (term.isascii() or len(term) == 1)}
        matches = [option for option in options if named and named <= set(terms(option))]
    return matches[0] if len(matches) == 1 and 0 < len(matches[0]) <= _LONGEST_OPTION else None


def _offered(lines: list[str]) -> Agreed | None:
    """A plain yes answers the closing offer. If that is only "shall I?", it answers what led up to it."""
    if not (closing := [sentence for line in lines[-2:] for sentence in prose.sentences(line)]):
        return None
    if offer := _ASKS_FOR_A_YES.sub("", closing[-1]):
        return _agreed_to(offer) if _PROPOSES.search(closing[-1]) else None
    return _agreed_to(_recommended(lines) or "".join(closing[-2:-1]))


def _recommended(lines: list[str]) -> str:
    closing = [sentence for line in lines for sentence in prose.sentences(line)][-_CLOSING_SENTENCES:]
    return next((sentence for sentence in reversed(closing) if _RECOMMENDS.search(sentence)), "")


def _agreed_to(offer: str) -> Agreed | None:
    if not 0 < len(what := _trimmed(_LEAD_IN.sub("", offer))) <= _LONGEST_OPTION:
        return None
    return Agreed(f"已同意：{what}。" if _CHINESE.search(what) else f"Agreed: {what}.", offer)


def _first_sentence(text: str) -> str:
    return _trimmed(next(iter(prose.sentences(text.partition("\n")[0])), ""))


def _topic(lead: str) -> str:
    return lead if len(lead := _trimmed(lead)) <= _LONGEST_TOPIC and not _BARE_LEAD.fullmatch(lead) else ""


def _trimmed(text: str) -> str:
    return re.sub(r"(?:,? or|[吗呢])$", "", text.replace("**", "").strip(" \n.,;:?!。，；：？！"))
