"""The turns of phrase that mark a sentence as lasting, or as passing, in English and Chinese."""

import re
from typing import NamedTuple

from holdover.memory import MemoryType
from holdover.text.prose import without_quotations
from holdover.text.terms import CJK, normalise
from holdover.text.vocabulary import SPELLINGS


def phrases(*alternatives: str) -> re.Pattern[str]:
    """Word edges are ASCII, so that an English word is found between Chinese characters. `\\W` matches none."""
    return re.compile("|".join(alternatives).replace(r"\W", rf"[^\w{CJK}]"), re.I | re.A)


def plain(sentence: str) -> str:
    """As the cues read it. Chinese commas and colons stay, since the cues use them."""
    return re.sub(r"[^，；：！？]+", lambda run: normalise(run[0]), without_quotations(sentence)).replace("`", "")


class Cue(NamedTuple):
    type: MemoryType
    strength: float
    pattern: re.Pattern[str]


# From this strength up a cue is clear: it needs little support from the classifier, and counts without the model.
STRONG = 0.8

_TOOL = rf"(?<![\w.-])(?:{'|'.join(map(re.escape, sorted(SPELLINGS, key=len, reverse=True)))})(?![\w-])"
_ADVERB = r"(?:(?:\w{3,}ly|also|just|much|now|still|only|all) )*"
_WE = (
    r"\b(?:we|the team|our team|this (?:project|repo|team|codebase|app|service))"
    rf"(?:'re| are|'ve| have|'ll| will| has| is)? {_ADVERB}"
)
_I = rf"\bi(?:'?m| am|'ve| have|'d| would)? {_ADVERB}"
_CHANGED = r"(?:(?:switch|mov|migrat|chang|upgrad)(?:ed|ing)|(?:going|gone|went) back)"
_CLAUSE_START = r"(?:^|[,;:—-] |\band |\bplease )"
_ZH_START = r"(?:^|[，；：,])"
_ZH_WE = r"(?:我们|咱们|团队|项目|仓库|组里|公司|这里|这边|前端|后端|线上)"
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"

TOOL = phrases(_TOOL)
LATER = phrases(
    r"\b(?:later|tomorrow|eventually|some ?day|at some point|next (?:week|month|sprint|quarter|year|release|time)"
    rf"|(?:by|before|on|next|this) (?:{_DAY}|weekend)|this (?:week|month)|(?:before|after) (?:the )?(?:launch"
    r"|release))\b",
    "回头|改天|以后|日后|明天|后天|下周|下个?(?:月|季度|迭代|版本)|月底|年底|有空|抽空|周[一二三四五六日]之?前"
    "|上线之?[前后]",
)
STANDING = phrases(
    r"\b(?:from now on|from here on|going forward|in (?:the )?future|as a rule|by convention|house rule"
    r"|rule of thumb)\b",
    rf"{_ZH_START}(?:以后|今后|往后)|从(?:现在|今天|今往后)(?:开始|起)?|一律|一概|一向|永远",
)
HABITUAL = phrases(STANDING.pattern, r"\b(?:always|never|whenever|every time|by default)\b", "总是|每次|始终|默认|从不")
REMINDER = phrases(r"\bremind me to\b", r"\b(?:to|on) (?:my|our) to-?do list", "提醒我")

CUES = [
    Cue("todo", 0.9, phrases(r"^(?:to-?do|reminder|note (?:for later|to self))\b[^:]{0,30}:", r"^待办[:：]|记个待办")),
    Cue("todo", 0.9, REMINDER),
    Cue(
        "decision",
        0.9,
        phrases(
            rf"(?:{_WE}|{_I}|^)(?:decided|settled on|agreed (?:on|to|that)|standardi[sz]ed on|opted for|chose)\b",
            r"^(?:final )?decision:|\bthe decision is\b",
            rf"{_ZH_START}(?:{_ZH_WE}|我)?(?:已经|最后|最终|还是)*(?:决定|敲定|商定|约定)|就?定了用|定为"
            r"|最[后终](?:还是)?选了|^决定[:：]",
        ),
    ),
    Cue("preference", 0.85, STANDING),
    Cue(
        "fact",
        0.85,
        phrases(
            rf"{_I}(?:\w+ly )?(?:allergic|intolerant|diabetic|colou?r-?blind|dyslexic|pregnant|left-handed)\b",
            rf"{_I}(?:been )?(?:an? )?(?:vegan|vegetarian|lactose|coeliac|celiac)\b",
            rf"{_I}(?:an? )?(?:\w+ ){{0,2}}(?:allergy|diabetes|asthma|adhd|hypertension)\b",
            rf"{_I}(?:live|living|based|work|working) (?:in|at|for|as) (?:an? |(?-i:[A-Z]))|{_I}moved to (?-i:[A-Z])",
            r"\bmy (?:name|birthday|time ?zone|background|salary|native language|role|job|pronouns) (?:is|are)\b"
            r"|^call me\b",
            r"我[^，。]{0,12}过敏|我(?:现在|目前|一直|已经|刚)?(?:家?住在?|搬到|搬去|定居)|我叫"
            r"|我的(?:名字|生日|时区|工资|母语)",
            r"我(?:有|得了)[^，。]{0,6}(?:病|症|高血压|哮喘)|我(?:现在)?在[^，。]{1,12}(?:工作|上班)(?:$|[，。了])",
        ),
    ),
    Cue(
        "decision",
        0.8,
        phrases(
            rf"{_WE}(?:us(?:e|es|ing)|going with|go with|went with|stick(?:ing)? (?:with|to)|adopted|picked)\b"
            r"(?! (?:it|this|that)\b)",
            rf"{_WE}(?:{_CHANGED}|no longer|stopped using|(?:don't|do not|doesn't|never) use"
            rf"|not using)\b[^,]{{0,60}}{_TOOL}",
            rf"^(?:let'?s |please |now )?(?:switch|migrat)(?:e|ed|ing)? (?:\w+ ){{0,3}}(?:to|from) {_TOOL}",
            r"^(?:let'?s|we'll) (?:just )?(?:use|do|go (?:with|for)|stick (?:with|to)|keep|(?:move|go back) to"
            rf"|adopt) {_TOOL}",
            rf"{_TOOL}(?: it is| only)\b|\bonly use {_TOOL}|^(?:use |please use )?{_TOOL}[^.]{{0,40}}\b(?:not|never"
            rf"|instead of) {_TOOL}",
            rf"{_ZH_WE}[^，。]{{0,10}}?(?:[都只就]用|统一|使用|采用|改用|换成|改成|迁移?到|不再|不用"
            r"|(?<![调作应引复费通禁启没有可不])用(?![户例来于法途]))",
            rf"(?:就用|改用|换用|[换改][成回]|切换?到|迁移?到|统一|只用|选了|放弃|弃用)[^，。]{{0,4}}?{_TOOL}"
            r"|统一(?:使?用|走|放|写)",
            rf"用 ?{_TOOL}[^。]{{0,10}}(?:不要|别|不)再?用|^不再?用 ?{_TOOL} ?了",
        ),
    ),
    Cue(
        "preference",
        0.8,
        phrases(
            rf"{_CLAUSE_START}(?:always|never) (?!mind\b|heard\b|seen\b|been\b|knew\b|thought\b|the\b"
            r"|\w+(?:[^se]s|ed|ing)\b)\w",
            rf"(?:{_WE}|\b(?:you )?(?:should|must) |\bi )(?:always|never) (?!\w+ed\b|get\b|see\b|said\b|knew\b"
            r"|forget\b|thought\b)\w",
            rf"{_CLAUSE_START}(?:don'?t|do not) ever\b|, always\W*$|\b(?:our|the) (?:convention|policy|rule) "
            r"(?:here )?is\b",
            rf"(?:{_I}|{_WE}|^)prefer\b|\bmy (?:favou?rite|preferred)\b",
            r"我(?:个人|比较|一般|还是|更)*(?:偏好|偏爱|更喜欢|习惯|倾向)|我最(?:喜欢|爱)"
            r"|(?:规矩|规范|约定|红线|惯例)(?:是|[:：]|$|。)",
            r"(?:别|不要)(?:每次|总是|老是)|每次[^，。]{0,15}(?:都要|都得|之?前先|记得)|严禁|绝对不[要能]",
        ),
    ),
    Cue(
        "preference",
        0.7,
        phrases(
            rf"{_I}(?:always |(?:do not|don'?t|no longer|used to) {_ADVERB})?(?<!'d )(?<!would )(?<!'d really )"
            r"(?<!'d actually )(?:(?:like|love|enjoy|hate|dislike|adore|avoid)|(?<=always )(?:liked|loved|enjoyed)"
            r"|can'?t stand) (?!(?:\w+ )?(?:it|that|this|these|those|your?|how|what|them|idea|sound|look)\b)",
            rf"{_I}(?:not )?{_ADVERB}a (?:big |huge )?fan of\b|{_I}(?:don'?t|do not|can'?t) (?:eat|drink)\b",
            rf"\bi {_ADVERB}use {_TOOL}|^stop \w+ing\b.*\b(?:every|all|each)\b",
            rf"{_CLAUSE_START}(?:don'?t|do not|no|use|avoid) [^,.]{{2,60}}\b(?:in (?:\w+ )?tests|any ?more|anywhere"
            r"|everywhere)\b",
            r"我(?:个人|真的|特别|非常|很|挺|最|现在|不太|不|也|一直)*(?:喜欢|讨厌|爱吃|爱喝|受不了)(?![这那你它])"
            r"|我不[吃喝]|我吃素",
            rf"我(?:平时|一般|主要|通常|一直|都)+(?:用|写)|我都?用 ?{_TOOL}|(?:别|不要)再|不[许准]|禁止(?!了)",
        ),
    ),
    Cue(
        "decision",
        0.65,
        phrases(
            rf"{_WE}(?:{_CHANGED} [^,]{{0,40}}\b(?:to|from)|no longer|dropped|stopped \w+ing)\b",
            r"^let'?s (?:go with|stick (?:with|to)|standardi[sz]e|adopt|switch to) (?!(?:it|that|this|option|your"
            r"|the (?:\w+ )?one)\b)",
            r"\b(?:in|for|across) (?:this|our|every|all(?: my| of my)?) (?:project|repo|repositor(?:y|ie)|codebase"
            r"|team)s?\b",
            r"^we (?:deploy|release|ship|store|follow|target|support|require|host|squash|write|keep|run|build|name"
            r"|indent|pin)\b",
            rf"^use {_TOOL} for\b|(?:这个|本|所有)(?:项目|仓库)[^，。]{{0,12}}(?:都|是|必须|只)",
            rf"^[^，。把帮请给先再]{{2,8}}?(?:采用|(?<![调作应引复费禁启没不])用(?:的是)? ?{_TOOL})"
            r"|不再(?:支持|兼容|使?用|维护)",
        ),
    ),
    Cue(
        "preference",
        0.55,
        phrases(
            r"^(?:(?:don'?t|do not) (?:use|add|put|write|include)|stop \w+ing) (?!(?:an?|the|it|any|my)\b)"
            r"(?!.*\b(?:here|yet)\b)",
            r"^i want (?:all|every)\b.* to\b|^(?:不要|别)(?:使用|在[^，。]{1,8}[里中][写加用])",
        ),
    ),
    Cue(
        "fact",
        0.6,
        phrases(
            rf"^(?:the )?(?:[\w-]+ ){{1,2}}is {_TOOL}|^(?:我们|咱们)的?(?:前端|后端|数据库|技术栈)是",
            r"^our (?:[\w-]+ ){1,4}?(?:is|are|has|have|runs?|lives?|uses?|listens?|go(?:es)?)\b",
            r"^(?:the )?(?:[\w-]+ ){1,4}?(?:now )?(?:lives? (?:in|at|on|under)|(?:runs?|listens?) on|owns"
            r"|go(?:es)? out on|(?:is|are) (?:now )?(?:hosted|stored|deployed|written|owned|managed|located|called"
            r"|on port))\b",
            r"^(?:the |my )?(?:[\w-]+ ){0,3}?(?:port|(?:default|main) branch|url|host(?:name)?|region|domain"
            r"|deadline|database|server|timeout|limit|minimum [\w ]{1,20})(?: here)? is (?:now |at )?(?:\S*[\d./]\w"
            r"|(?-i:[A-Z])|\w+\W*$)",
            r"^all (?:[\w-]+ ){1,5}?(?:must|should|are|go through|use)\b|\b(?:(?:isn't|aren't|not) allowed to"
            r"|must (?:not|never|always))\b",
            r"^my (?:wife|husband|partner|son|daughter|kids?|m[uo]m|mother|dad|father|cat|dog|manager|boss)(?:'s)? ",
            rf"{_I}an? (?:[\w-]+ ){{0,3}}(?:developer|engineer|designer|scientist|student|teacher|manager"
            r"|researcher)\b",
            r"^[^，。把帮请给先再]{1,12}?(?:部署在|托管在|运行在|跑在|存放?在|归[^，。]{1,8}管|指的是"
            r"|不能(?:超过|小于|低于|大于|少于))",
            r"^[^，。把帮请给先再]{0,12}?(?:端口号?|默认分支|主分支|域名|地址|截止日期|上限)(?:现在)?"
            r"(?:是|为|叫|改成|改为)",
            r"^(?:我们|咱们)(?:做的是|的[^，。]{1,10}(?:是|在))|^我?每(?:周|月|天)[^，。]{0,8}[要发上开]"
            r"|^我是[^，。]{0,10}(?:师|员|生|开发|经理)",
            r"^我(?:家|的)?(?:女儿|儿子|老婆|老公|妻子|丈夫|孩子|猫|狗|爸|妈)",
        ),
    ),
]

# A duty is a todo only when it is put off: said of now, it is the task at hand.
DUTY = phrases(
    r"(?:\b(?:we|i)(?:'ll)? (?:\w+ )?|^)(?:need to|have to|should|must|gotta)\b|\b(?:don'?t forget|remember) to\b",
    "[要得]|记得|别忘|再把",
)
STILL_TO_DO = phrases(r"^(?:we |i )?still (?:need|have) to\b")

# What follows is to be kept as it stands.
REMEMBER = phrases(
    r"^(?:(?:can|could|will|would) you |i (?:want|need) you to |also,? |and |just )?(?:please,? |pls )?(?:remember"
    r"|memori[sz]e|(?:keep|bear) in mind|don'?t forget(?= that|:)|for future reference|for the record)\b"
    r"(?! (?:when|how|what|where|why|who|me|if)\b)(?: this(?=\s*[:,.—-]|$)| the following| these(?: \w+)?(?=:)"
    r"| that\b)?\s*[:：,—-]*\s*",
    r"^(?:请你?|麻烦你?|帮我|你要|你)?(?:记住|记一下|记下来?|牢记)(?!了|密码[的功])(?:这一?点|一下|这些"
    r"|以下\S{0,2}(?=[:：]))?[:：,，、\s]*",
)
# What comes before is.
REMEMBER_THAT = phrases(
    r"(?:^|[,;—-] ?)(?:so |please |and )*(?:remember (?:that|this|it)|keep (?:that|this) in mind)(?: please"
    r"| for \w+(?: \w+)?)?\W*$",
    r"(?:^|[，；])(?:请你?|帮我|你)?(?:记住|记一下|记下来)(?:这一?点|这个|了|哦|啊)?[。！]?$",
)

OPENER = phrases(
    r"^(?:(?:ok(?:ay)?|yes|yeah|yep|no|nope|so|well|oh|hey|hi|hmm+|also|and|but|btw|fyi|fine|great|good|cool|right"
    r"|sure|alright|thanks|wait|actually|anyway|honestly|claude|correction|update|note|important|scratch that"
    r"|heads up|you know|by the way|one more thing|just so you know|change of plans?|i changed my mind"
    r"|that reminds me|sounds good|(?:speaking|talking) (?:of|about) [^,]{1,60})(?:[,:!]| [—-])\s*"
    r"|(?:ok|so|btw|fyi|also|actually|and|but) )+",
    r"^(?:(?:好的?|好吧|行|嗯+|哦|对|不对|算了|那么?|还有|纠正一下|更正|注意|说一下)[，,：:！]\s*|(?:对了|另外|顺便)"
    r"(?:说一[句下])?[，,：:]?)+",
)
# Where a sentence turns from telling to asking, or from a task to a rule.
REQUEST_TAIL = phrases(
    r"(?:[,;—]| -) ?(?:so |and |but |now )?(?:(?:can|could|would|will) you|what|how|any (?:idea|suggestion)s?)\b.*",
    r"[,;] ?(?:so |and |now |please )+(?:add|fix|run|update|install|write|create|make|check|set|change)\b.*",
    r"[，；](?:所以|那|现在)?(?:请?你?帮我|麻烦你?|你能|能不能|有什么|怎么).*",
)
ASIDE = phrases(r"[,;] (?:and|but|also|btw|fyi),? |; | [—-] |，(?:另外|还有|对了|顺便)，?|；|，(?=以后|今后|记住)")

QUESTION = phrases(
    r"[?？]\W*$|^(?:what|what's|whats|why|how|which|who|where|should (?:we|i)|shall|can|could|would|is|are|does|did"
    r"|do (?:we|you|i))\b",
    r"(?:吗|呢|么|没有)[。！]?$|为什么|为啥|怎么|如何|是不是|要不要|能不能|哪个|还是[^，。]{1,12}好",
)
DOUBT = phrases(
    r"^(?:if|what if|suppose|imagine|assume|assuming|pretend|say)\b|\b(?:maybe|perhaps|might|probably|hypothetically"
    r"|whether)\b",
    r"\b(?:not sure|i wonder|i guess|i wish|thinking (?:about|of)|considering|we could|haven't decided|undecided"
    r"|would have)\b",
    r"\b(?:(?:he|she|they|someone|people|blog|post|article|docs?|it) (?:says?|said|claims?)|according to|for example"
    r"|e\.g\.)",
    r"^(?:如果|要是|假如|假设|万一|比如|例如)|也许|或许|可能|大概|好像|听说|据说|考虑|不确定|还没(?:决定|定)"
    r"|[他她人]们?说|文章",
)
PASSING = phrases(
    r"\b(?:for now|for a (?:sec|second|moment|minute)|this (?:time|once)|just (?:for|to see)|temporarily|right now"
    r"|real quick|for this (?:one|task|run|test|pr|commit|session)|try(?:ing)?|tried|to see if|never ?mind)\b",
    "临时|暂时|这次|这回|先(?:不|别|用)|试试|试一下|试下|尝试|看看|刚才",
)
# The task at hand, or a report of a fault.
AT_HAND = phrases(
    r"^(?:it|its|it's|this|that|these|those|they|there)\b(?! (?:project|repo|codebase|app|service|team))",
    r"\b(?:this|that|these|those) (?!project|repo|codebase|team|app|service|week|month|year|sprint)\w|\babove\b",
    r"\b(?:broken?|fail(?:s|ed|ing)?|errors?|crash\w*|bug|wrong|stuck|down|slow|missing|not working|doesn't work"
    r"|keeps? \w+ing|again)\b",
    r"[这那](?:个|段|行|些)(?!项目|仓库)|报错|失败|崩|挂了|不行|有问题|不对|超时了|一下",
)
TASK = phrases(
    r"^(?:please |now |then |just |let's )*(?:add|fix|run|update|write|create|make|check|look|show|list|find|search"
    r"|read|open|explain|refactor|remove|delete|rename|move|change|replace|implement|review|install|help|tell|give"
    r"|test|build|set|go(?! with| for| back))\b",
    r"^(?:请|麻烦|先|再|然后|现在)?你?(?:帮|把|给|写|改|加|删|查|看|跑|修|解释|实现|生成|列)",
)
# Lasting words put to a passing use.
NOT_LASTING = phrases(
    r"\b(?:can'?t|cannot|don'?t) (?:remember|recall)\b|记不[住得]|^(?:please )?forget\b|\busing (?:too|so|way"
    r"|the wrong)\b|\bon line \d|, (?:fix it|find out)\b",
    r"\bswitch to (?:the next|another)\b|\bfor this (?:quick|little|throwaway|one-off)\b",
    r"\bprefer (?:it|that|this|yours|option|the (?:first|second|third|last|other|former|latter))\b",
    "^(?:请|帮我)?(?:忘[掉了]|别再提)|以后(?:有空)?再[说看聊]|决定先|用错",
)
TAKEN_BACK = phrases(
    r"^(?:\w+,? ){0,2}(?:scratch that|ignore that|forget (?:that|it)|never ?mind)\W*$", "^(?:算了|当我没说)[。！]?$"
)
CONTINUATION = phrases(r"(?:then|otherwise|because|it|that|this|but)\b", "然后|否则|不然|因为|但")
TAG_QUESTION = phrases(r", ?(?:ok(?:ay)?|right|got it|please|will you)\?$", "，?(?:好吗|好么|行吗|知道了?吗)[？?]?$")
RULES_OUT = phrases(r"(?:never|not|no)(?: use)? [\w.-]+\W*", r"(?:不要|别|不)再?用 ?[\w.-]+\W*")
OBJECTION = phrases(r"\b(?:but|except|although|though|instead|only|unless)\b", "但|不过|除了|只")
TODO_LABEL = phrases(
    r"^(?:(?:to-?do|reminder|note for later|note to self|待办)[:：]|(?:please )?remind me to|请?提醒我)\s*"
)
SUPPOSING = phrases(
    r"(?:what if|suppose|imagine|pretend|hypothetically|let's (?:say|assume)|maybe|perhaps)\b",
    r"if .{0,200}(?:'d|\b(?:would|could|might))\b",
    "(?:如果|要是)(?!.*(?:一律|都要|必须|先)).{0,100}会",
    "假如|假设|万一|也许|或许",
)
CONDITION = phrases(
    r"(?:if|when(?:ever)?|unless|except|only|not|never|on|in|for|after|before|because)\b",
    "如果|要是|除[了非]|因为|不是",
)
# The rest of the paragraph is make-believe too.
SETS_A_SCENE = phrases(
    r"(?:suppose|imagine|pretend|hypothetically|let's (?:say|assume|pretend)|you(?:'re| are) an?)\b",
    "假如|假设|假装|你是一[个名位]|扮演",
)
# It makes no sense without what came before.
LEANS_BACK = phrases(r"(?:but|otherwise|which|or else)\b|(?:\w+ ){0,4}(?:it|them)\W*$", "但|不过|否则|不然|它")
POINTS_BACK = phrases(r"(?:it|it's|its|they|they're|he|she|that's|that one)\b", "它|[他她](?!们)")
NAMES_NOTHING = phrases(r"\b(?:it|that|this|them|your|so)\b|^not \S+$", "[这那][样么]|照此")
# Of a list, in the line that leads into it.
OUT_OF_DATE = phrases(
    r"\b(?:old|former|previous|outdated|deprecated|no longer|rejected|examples?|their)\b",
    "旧|废弃|作废|以前的|例[子如]|他们的",
)
LIMITS = phrases(r"^(?:for|in|on|when|if|during)\b|\bonly\b", "^(?:对于?|在|如果)|仅|只")
FOR_A_WHILE = phrases(
    rf"\b(?:am|i'm|is|are|we're|have an?)\b.*\b(?:today|this week|until (?:next |this )?(?:{_DAY}|week|tomorrow))\b",
    "(?:今天|这周|本周|这[几两]天).{0,12}(?:请假|休假|出差|感冒|不在|挂了|停机|不能用)",
)
WANTS_AN_ANSWER = phrases(r"\b(?:to|and|then) (?:give|show|tell|get) me\b|^(?:especially|specifically)\b")
ENDS_ASKING = phrases(r"\?\W*$", r"？\W*$|(?:吗|来着)[。！]?$")
POLITE_ORDER = phrases(r"(?:can|could|will|would) you\b", "能不能|可不可以|你?能|可以|以后")
CLAUSE_END = re.compile(r"[,;] | [—-] |[，；]")


def is_asserted(sentence: str) -> bool:
    """Not asked, supposed or said in passing."""
    words = plain(sentence)
    return not any(pattern.search(words) for pattern in (QUESTION, DOUBT, PASSING))


def is_aside(clause: str) -> bool:
    """A greeting, a request, a question or a word on the task at hand."""
    bare = OPENER.sub("", f"{plain(clause)}, ", count=1).removesuffix(", ")
    return not bare or any(pattern.search(bare) for pattern in (TASK, QUESTION, AT_HAND, PASSING))


def without_padding(sentence: str) -> str:
    return REQUEST_TAIL.sub("", OPENER.sub("", sentence, count=1)).strip()


def clear_cue(statement: str) -> tuple[MemoryType, float] | None:
    """The type that a turn of phrase gives it, and how strongly."""
    words = plain(statement)
    is_duty = DUTY.search(words) and LATER.search(words) and not HABITUAL.search(words)
    if is_duty or STILL_TO_DO.match(words):
        return "todo", 0.7
    return next(((cue.type, cue.strength) for cue in CUES if cue.pattern.search(words)), None)
