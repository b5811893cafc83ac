"""What a statement says of itself: its type, importance, scope, tags and sensitivity."""

from typing import NamedTuple, get_args

from holdover.capture.classify import alone, classify
from holdover.capture.cues import HABITUAL, STRONG, clear_cue, phrases
from holdover.capture.passages import LONGEST_SENTENCE
from holdover.memory import MemoryType, Scope
from holdover.models.embedder import States
from holdover.models.network import Chances
from holdover.text.vocabulary import tags_in

# To be wrong about these costs more: a global memory reaches every project, and a temporary one expires.
_LIKELY, _SURE = 0.5, 0.8

_HERE = phrases(
    r"\b(?:here|we|our|us|(?:this|the) (?:project|repo|repository|codebase|app|team|service))\b",
    r"\bthe (?:\w+ ){0,2}(?:api|page|endpoint|modal|table|module|component|screen|backend|frontend)\b",
    "接口|页面|模块|这里|这边|我们|咱们|项目|仓库|团队",
)
_EVERYWHERE = phrases(
    r"\b(?:(?:all|every|any|across)(?: of)?(?: my| our)? (?:projects?|repos?|repositor(?:y|ies))"
    r"|no matter the project)\b",
    r"^(?:globally|everywhere)\b|(?:所有|任何|每个|全部)的?(?:项目|仓库)|(?:不管|无论)(?:在?哪个|什么)项目",
)
_ABOUT_THE_PERSON = phrases(
    r"^(?:i|the user)(?:'?m| am| is|'ve| have| has|'d)? (?:(?:\w+ly|now|also|always|much|not|no longer|don'?t|do not"
    r"|used to|been) )*(?:prefers?|likes?d?|loves?d?|hates?|dislikes?|enjoys?|can'?t stand|eat|drink|lives?|based"
    r"|moved to|works? (?:at|for|as)|speak|allergic|intolerant|diabetic|vegan|vegetarian|colou?r-?blind"
    r"|an? (?:\w+ ){0,3}(?:fan|allergy|developer|engineer|designer))\b",
    r"^(?:my|the user's) (?:name|birthday|favou?rite|time ?zone|background|salary|wife|husband|partner|son|daughter"
    r"|kids?|cat|dog)\b",
    r"^i (?:\w+ly )?use (?:zsh|bash|fish|vim|neovim|emacs|vs ?code|linux|macos|windows)\b|^i (?:don'?t|do not) work\b",
    r".{0,30}\b(?:reply|answer|respond|talk)\b.{0,12} in (?:english|chinese)\b|.{0,8}(?:用[中英]文(?:回[答复]|交流)"
    r"|回[答复]都?用[中英]文)",
    r"^call me\b|^(?:我|用户)(?!们)[^，。]{0,8}?(?:喜欢|讨厌|偏好|习惯|过敏|住在?|搬|不[吃喝]|吃素|叫|名字|生日|工资"
    r"|平时|上班|工作|女儿|儿子)",
)
_SENSITIVE = phrases(
    r"\b(?:allerg\w+|intoleran\w+|diabet\w+|asthma|adhd|autis\w+|depression|anxiety|pregnant|cancer|hypertension"
    r"|medication|diagnosed with|blood pressure|salary|income|mortgage|(?<!tech )(?<!technical )debt|savings|i earn"
    r"|i owe)\b",
    "过敏|糖尿病|高血压|哮喘|抑郁|焦虑症|怀孕|癌|吃药|服药|确诊|工资|月薪|年薪|收入|房贷|欠款|存款",
)
_PERSONAL = phrases(r"\b(?:i|im|my|me|the user)\b", "我(?!们)|^用户")


class Description(NamedTuple):
    type: MemoryType
    importance: int
    scope: Scope
    tags: list[str]
    sensitive: bool


def describe(statement: str, states: States | None, type: MemoryType | None) -> Description:
    """A turn of phrase settles what it can, and the classifier the rest."""
    start = statement[:LONGEST_SENTENCE]
    (chances,) = classify([alone(start)], states)
    type = type or type_of(start, chances)
    is_own = is_personal(statement) and chances["global"] > _SURE
    likely_tags = [name[1:] for name, chance in chances.items() if name[0] == "#" and chance > _LIKELY]
    return Description(
        type,
        _importance(statement, type, chances),
        "global" if is_global(statement) or is_own else "project",
        sorted({*tags_in(statement), *likely_tags}),
        is_sensitive(statement),
    )


def type_of(statement: str, chances: Chances) -> MemoryType:
    likeliest: MemoryType = max(get_args(MemoryType), key=chances.__getitem__)
    if cue := clear_cue(statement):
        return likeliest if cue[1] < STRONG and chances[likeliest] > _SURE and cue[0] != "todo" else cue[0]
    return likeliest if chances[likeliest] > (_SURE if likeliest == "todo" else _LIKELY) else "fact"


def is_global(statement: str) -> bool:
    if _EVERYWHERE.search(statement):
        return True
    return bool(_ABOUT_THE_PERSON.match(statement) or is_sensitive(statement)) and not _HERE.search(statement)


def is_personal(statement: str) -> bool:
    """The person speaks of themselves, and not of this project."""
    return bool(_PERSONAL.search(statement) and not _HERE.search(statement))


def is_sensitive(statement: str) -> bool:
    """About the person's health or money."""
    return bool(_SENSITIVE.search(statement) and _PERSONAL.search(statement))


def _importance(statement: str, type: MemoryType, chances: Chances) -> int:
    """Never 5: only the person pins."""
    if type == "todo":
        return 3
    is_convention = type == "decision" or HABITUAL.search(statement) or "architecture" in tags_in(statement)
    if is_convention or is_sensitive(statement) or chances["important"] > _LIKELY:
        return 4
    return 1 if chances["temporary"] > _SURE else 2 if chances["minor"] > _LIKELY else 3
