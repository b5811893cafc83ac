"""What the wording of a query says about the answer that it wants. The patterns read it in lower case."""

import re
from typing import Literal

from holdover.text.terms import normalise, word_count

Cue = Literal[
    "past", "looks back", "back then", "vague", "request", "advice", "decision", "todo", "follow-up", "new topic",
    "looks ahead", "when", "which", "how many", "own words", "your words",
]  # fmt: skip


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


_SAID = (
    "(?:said|told|mentioned|discussed|talked|agreed|decided|asked|suggested|recommended|proposed|explained|gave"
    "|showed|wrote|found|covered|went (?:over|through)|came up with|worked on|chatted|spoke)"
)
_EARLIER = r"(?:before|earlier|previously|yesterday|the other day|a while (?:ago|back)|last \w+|\w+ \w+ ago)"

_ENGLISH: dict[Cue, re.Pattern[str]] = {
    # An earlier conversation. "Before committing" and "the last time the job ran" are not one.
    "past": _any(
        r"(?<!the )\blast time\b|\blast time (?:we|you|i)\b|\bleft off\b|\byou told me\b",
        r"\b(?:last|previous|earlier|other|yesterday's) (?:conversation|chat|discussion)\b",
        r"\b(?:our|an?|in the|from) (?:last|previous|earlier) session\b",
        r"\b(?:remember|recall) (?:when|what|how|that time|the \w+(?: \w+)? (?:we|you|i))\b",
        r"\b(?:do|don't) you (?:still )?(?:remember|recall)\b|\bremind me (?:what|how|why|which|of)\b",
        rf"\b(?:we|you|i)(?:'ve)? (?:\w+ )?{_SAID}\b[^.?!]{{0,50}}\b{_EARLIER}\b(?! \w+ing)",
        rf"\b{_EARLIER},? (?:we|you|i) {_SAID}\b",
        r"\b(?:did|didn't|have) (?:we|you|i) (?:ever )?(?:say|tell|mention|discuss|talk|suggest|recommend|propose)",
        r"\b(?:we|you|i) (?:previously|once) \w+ed\b|\bwe (?:discussed|talked about)\b",
    ),
    "looks back": _any(rf"\b(?:did|was|were|had|happened|{_SAID})\b", r"\bwhat (?:have|has)\b|\banything from\b"),
    "request": _any(r"^(?:can|could|would) you\b|^please\b|\bhow (?:do|can|should|to|would)\b|\bhelp me\b"),
    "advice": _any(
        r"\b(?:should|shall) (?:i|we)\b|\bought (?:i|we|to)\b|\b(?:recommend|suggest)|\b(?:advi[cs]e|tips|ideas?)\b",
        r"\bwhat(?:'s| is| would be) (?:the best|a good)|\bwhich\b.*\b(?:better|best)\b|\bwhat would you\b",
        r"\bhelp me (?:pick|choose|find|decide|plan)\b|\b(?:is it|be) (?:worth|better)\b",
        r"\bwould you (?:go|pick|choose|use)\b|\bsuits? me\b",
    ),
    "decision": _any(
        r"\b(?:did|have|had) (?:we|i|the team) (?:\w+ )?"
        r"(?:decide|cho+se|pick|agree|settle|go with|end up|land|opt|switch|drop|rule|reject)",
        r"\b(?:we|was|been|got) (?:decided|chose|chosen|picked|agreed|settled|went with)\b",
        r"\b(?:our|the) (?:final )?(?:decision|verdict|call|conclusion|reasoning|rationale) (?:on|about|for|behind)\b",
        r"\bwhy(?:'d| did| do| are) we\b|\b(?:decision|call) made\b|\bmade the (?:decision|call)\b",
        r"\b(?:what|which|any|our) decisions\b",
    ),
    "todo": _any(
        r"\b(?:my|our|open|any|pending|remaining|outstanding|the) (?:to-?dos|tasks|action items|loose ends)\b",
        r"\b(?:my|our) (?:to-?do )?(?:list|plate)\b|\bunfinished\b",
        r"\b(?:what|anything)(?:'s| is| else| else is)? (?:still )?(?:left|remain\w*|pending|outstanding|open)\b",
        r"\bstill (?:needs?|have|has) to\b.*\?|\bhaven't (?:we|i) (?:done|finished)\b",
    ),
    "when": _any(
        r"^when\b|\bhow long\b|\b(?:what|which) (?:year|month|day|date|time)\b",
        r"\bhow many (?:days|weeks|months|years)\b",
    ),
    "which": _any(r"^(?:where|who|which)\b|\b(?:names?|called)\b"),
    "how many": _any(r"\bhow (?:many|much|long|old|often)\b"),
    "your words": _any(rf"\b(?:did|have|had) you\b|\byou {_SAID}\b|\byour\b"),
    "own words": _any(r"\b(?:i|my)\b"),
}
_CHINESE: dict[Cue, re.Pattern[str]] = {
    "past": _any(
        "上一?次(?!登录|运行|提交|修改|更新|构建|同步|访问)|上回|上个会话|还记得|记不记得|有印象",
        "(?:说|聊|谈|提到?|讨论|告诉)过",
        "(?:^|[我们你咱,。按照像跟和把是])(?:之前|以前|先前|早先|那天|前几天|前阵子|昨天)[^,。?]{0,6}"
        "(?:说|聊|提|讨论|讲|商量|告诉|推荐|建议|问|给|定|写|做|用|改|弄|修|查|发)",
    ),
    "looks back": _any("[了过的](?:什么|啥|哪)|(?:说|定|聊|提|讨论|做)[了过的]|发生"),
    "request": _any("^请?帮我|(?:怎么|如何)(?!.*的\\W*$)"),
    "advice": _any(
        "推荐(?!系统|算法|位)|(?<!搜索)建议|你觉得|怎么办|要不要|值得|选哪|该(?:怎么|选|用|买|吃|去|不该)",
        r"(?:什么|哪|啥|怎么).{0,8}(?:(?:比较|更|最)好|好\W*$|合适)",
    ),
    "decision": _any(
        r"(?:决定|决策|定[了的下]|敲定|选[了的]|结论).*(?:什么|啥|哪|吗|\?)|(?:什么|哪些)决[定策]",
        "(?:怎么|如何)(?:定|决定|选)的|为(?:什么|啥).{0,8}(?:选|决定|放弃|改用|不用)",
        "拍板|商定|(?:理由|考虑)是|出于什么|(?:最后|最终|当初|当时).{0,8}[定选]",
    ),
    "todo": _any(
        "(?:什么|哪些|啥|我的)待办|待办.{0,4}(?:什么|哪些|啥)|未完成|遗留事项",
        "还[剩差]下?(?:什么|哪些|啥)|还[有欠](?:什么|哪|啥).{0,8}[没要]",
    ),
    "when": _any("什么时候|哪一?天|多久|几月|几号"),
    "which": _any("叫什么|哪[家本部]"),
    "how many": _any("多少|几[个次天年]"),
    "your words": _any("你(?:之前|上次|当时|怎么)?(?:说|推荐|建议|给|提|解释|查到|发现)"),
    "own words": _any("我(?!们)"),
}
_NEW_TOPIC = _any(
    r"^\W*(?:(?:ok(?:ay)?|anyway|alright)\W+)?(?:by the way|btw|(?:\w+ly )?unrelated|off[- ]topic|moving on|separately"
    r"|something (?:\w+ly )?different|on (?:an? )?(?:another|different|unrelated|separate) \w+|switching gears"
    r"|(?:change of|(?:switch|chang)ing(?: the)?|(?:a )?(?:new|different|another|separate))"
    r" (?:topics?|question|subject|issue))\b\W*",
    r"^(?:对了|顺便[问说]?一?[下句]?|(?:换|下一)个(?:话题|问题|事)|(?:[插说]句)?题外话|先?不[说管]这个了|说点别的"
    r"|另外一?[件个](?:事|问题))\W*",
)
_ELLIPTICAL = _any(
    r"^\W*(?:(?:ok(?:ay)?|so|now)\W+)?(?:and|or|but|also|then|what (?:about|if)|how about|same|likewise|for|in|on"
    r"|with|without|even|why\W*$|why not|which one|how come)\b",
    r"\b(?:it|that|those|them|there|the other|instead)\b[^.!]*\?|\b(?:the same|as well)\b|\btoo\W*$",
    r"^(?:那|还有|另一个|换成|如果|为什么\W*$)|(?:呢|的话)\W*$|也(?:一样|是|要|这样|行|可以)|同样",
    r"(?:这个|那个|它).*[吗?]",
)
_PAST_TENSE = _any(r"\b(?:i|we|you)(?:'ve)? (?:\w{2,}[^e]ed|brought|went|made|got)\b")
_LONGEST_FOLLOW_UP = 3.5  # in words that say something
# They say how to search, not what for.
_ABOUT_SEARCHING = _any(
    r"(?i)\b(?:last time|remind me|do you (?:remember|recall)|(?<=did i )say|(?<=did we )say)\b",
    r"(?<=\bwe )(?:decided?|discuss(?:ed)?|talk(?:ed)? about)\b",
    "上一?次|上回|之前|还记得|(?<=我们)(?:决定|讨论)",
)
_COURTESY = _any(
    r"(?i)^(?:(?:can|could|would) you |please )+(?:(?:give|provide)(?: me)? an? (?:\w+ )?(?:summary|overview|recap) of"
    r"|summari[sz]e|recap|walk me through|tell me|show me|explain|list)?",
    r"\b(?:in|across|throughout|during) (?:all )?(?:our|my) (?:conversation|chat|session)s?\b",
)
# The verb that opens an order says what to do, not what about.
_ORDER = _any(
    r"(?i)^\W*(?:write|add|fix|make|create|show|give|find|update|change|remove|use|put|get|set|check|help)\b(?= \w)",
    "^(?:帮我|给我|请)?[写加改做弄找](?:一?个|一下)",
)
# Once these are taken out too, "what did we get done last week?" has no subject left.
_GENERAL = _any(
    r"\b(?:(?:decid|decision|agree|settle|discuss|talk|mention|happen|ask|work|remain)\w*|sa(?:y|id)|t(?:ell|old)|done"
    r"|ma[kd]e|g[eo]t|(?:any|every|some)?things?|stuff|else|still|left|open|pending|outstanding|to-?dos?|tasks?|list"
    r"|needs?|plate|show|remember|recall|far|again|new)\b",
    "决定|决策|讨论|发生|事情|事项|内容|东西|待办|任务|完成|哪些|咱们|[定说聊提做干过事剩差没啥些列]",
)


def cues_in(query: str) -> frozenset[Cue]:
    text = normalise(query).lower()
    tables = [_ENGLISH] if text.isascii() else [_ENGLISH, _CHINESE]
    cues = {cue for table in tables for cue, pattern in table.items() if pattern.search(text)}
    if "your words" in cues:
        cues.discard("own words")
    if cues & {"looks back", "past"} or _PAST_TENSE.search(text):  # it asks what was, not what to do
        cues.discard("request")
    elif "advice" in cues:
        cues.add("request")
    if _NEW_TOPIC.match(text):
        cues.add("new topic")
    elif word_count(text) <= _LONGEST_FOLLOW_UP and _ELLIPTICAL.search(text):
        cues.add("follow-up")
    return frozenset(cues)


def is_vague(subject: str) -> bool:
    return not word_count(_GENERAL.sub(" ", normalise(subject).lower()))


def without_order(subject: str) -> str:
    return _ORDER.sub("", subject)


def subject_of(query: str, cues: frozenset[Cue]) -> str:
    """Without the words that are only cues."""
    if marker := _NEW_TOPIC.match(query.lower()):
        query = query[marker.end() :]
    query = _COURTESY.sub(" ", query)
    return _ABOUT_SEARCHING.sub(" ", query) if cues & {"past", "decision", "looks back"} else query
