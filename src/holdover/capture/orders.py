"""Recognises orders about memory: "forget that", 别再提…, and "I've renewed the domain"."""

from typing import Literal, NamedTuple

from holdover.capture import cues
from holdover.text.dates import without_dates
from holdover.text.terms import terms

_LIKELY, _POSSIBLE = 0.5, 0.25
_ROOT_LETTERS = 6  # "allergy" and "allergic" have different stems

_TAKE_BACK = cues.phrases(
    r"(?:please )?(?:forget|(?:don'?t|do not) (?:remember|save|keep|store|memori[sz]e)|un-?remember) (?:about )?"
    r"(?:that|this|what i (?:just )?said|i (?:ever )?said that|the last (?:thing|one)(?: i said)?)(?: one| please)?\W*",
    r"(?:请你?|帮我)?(?:把?(?:我?刚才?|上面)(?:说的)?(?:那[个条句]|的?话)?|这[个条句]|那[个条句])?"
    r"(?:忘掉|忘了(?=吧|刚|它)|别记|不[要用]记|别再提)(?:刚才(?:说的)?(?:那[个条句]|的?话)?|这[个条件]事?|那[个条]|它)?"
    r"[住下来了吧]*\W*",
)
_NEVER_MIND = cues.phrases(
    r"(?:forget it|scratch that|strike that|ignore that|never ?mind(?: that)?)\W*", r"当我没说过?\W*"
)
_FORGET = cues.phrases(
    r"^(?:please |just |you can |(?:can|could|will|would) you (?:please )?|i (?:want|need) you to )*"
    r"(?:forget|stop remembering|no need to remember)\b",
    r"\b(?:delete|remove|drop|erase)(?= (?:\w+ ){0,3}(?:memory|memories|note|to-?do)\b(?! leak))",
    r"\bno longer (?:true|applies)\b",
    r"^(?:请你?|帮我|你?可以)?忘掉|^(?:请你?|你可以)忘记|^忘记我?(?:刚才|之前)?说|把[^，。]{1,30}忘(?:掉|了吧)"
    r"|不用再?记",
    r"删[掉除](?=[^，。]{0,20}(?:记忆|待办))",
)
# "Don't forget", and "I forgot".
_NO_ORDER = cues.phrases(
    r"\b(?:don'?t|do not|never|always) (?:forget|delete|remove)\b|\bforg[oe]t(?:ten)? to\b|\bforgot\b",
    "(?:别|不要|不能)(?:忘|删)|(?<![请你以])忘[记了](?!我?(?:刚才|之前)?说|吧)",
)
# Of a subject, and so of every memory on it.
_DROP_THE_SUBJECT = cues.phrases(
    r"\b(?:don'?t|do not|never)(?: ever)? (?:mention|bring up|remind me (?:about|of))\b(?=.*(?:again|any ?more))",
    r"\bstop (?:mentioning|bringing up|reminding me)\b|\bforget (?:everything|all|anything)\b.*?\babout\b",
    "(?:别|不要)再(?:跟我|和我)?提(?![交示供高升取前问])(?:起|到|醒我)?",
)
_ABOUT_WHAT_WAS_SAID = cues.phrases(
    r"\b(?:that (?:i|we|my|our|the)|forget (?:about )?(?:my|our)|said|told|mentioned|memory|note|to-?do|list"
    r"|track\w*)\b",
    "说过?的|记忆|待办|那条|这件事|忘[掉记]我",
)
FINISHED = cues.phrases(
    r"\b(?:done|finished|completed?|closed?|(?:tick|check|cross)(?:ed)? off|(?:took|taken) care of|sorted)\b",
    "完成|搞定|[完好]了",
)
_DID = cues.phrases(r"(?:^|\b(?:i|we)(?:'ve| have| just| already| \w+ly)* )(\w+ed)\b", r"已经.*了")
_NOT_QUITE = cues.phrases(
    r"\b(?:not|never|(?:do|did|have|has|is|was|ca|could)n'?t|yet|almost|nearly|half(?:way)?|started|will|once|when"
    r"|after"
    r"|until|(?<!longer )need to|but|still|thought|revert\w*|except)\b",
    "没|未|快要?|一半|差不多|之?后再?|等|但|不过|以为|回滚|还差",
)
# Words of the asking, and not of what is asked about.
_ASKING = set(
    terms(
        """forget memory note todo list mark rule thing stuff one said told mentioned item task remove drop delete
        longer track anymore again ever everything stop bring remind remember earlier before use like prefer need
        already actually finally later soon sometime point now off go ahead get got around done finished completed
        still preference morning afternoon evening night week weekend"""
    )
) | set("忘掉记忆待办条事说过再提别关于之前刚才用喜欢需得已经完成搞定好回头改天以后删除里从去吗件早晚午终")
_IRREGULAR = dict(
    pair.split(":")
    for pair in """bought:buy paid:pay sent:send wrote:write written:write built:build made:make took:take ran:run
    spoke:speak met:meet gave:give sold:sell found:find saw:see rang:ring rewrote:rewrit rebuilt:rebuild""".split()  # noqa: SIM905
)


class Order(NamedTuple):
    # "take back" and "never mind" name nothing, and mean the prompt before. "put aside" is a bare "forget X".
    kind: Literal["take back", "never mind", "forget", "put aside", "drop the subject", "done"]
    clauses: tuple[str, ...] = ()  # any of which may name the memory


def order_in(sentence: str, chances: dict[str, float], *, is_first: bool, is_all: bool) -> Order | None:
    """`chances` are the classifier's. `is_all` is whether the sentence is the whole message."""
    whole = cues.plain(sentence)
    plain = cues.OPENER.sub("", whole, count=1) or whole
    openings = [cues.CLAUSE_END.split(text)[0] for text in (plain, whole)]
    if is_first and any(pattern.fullmatch(text) for pattern in (_TAKE_BACK, _NEVER_MIND) for text in openings):
        return Order("take back" if is_all and _TAKE_BACK.fullmatch(plain) else "never mind")
    if not (asks := _FORGET.search(plain)):
        plain = cues.without_padding(plain) or plain
    is_unsure = cues.DOUBT.search(plain) or cues.PASSING.search(plain.replace("刚才", ""))
    if is_unsure or _NO_ORDER.search(plain) or (cues.QUESTION.search(plain) and not asks):
        return None
    clauses = tuple(cues.CLAUSE_END.split(sentence))
    # In "forget that I like npm, we use pnpm", only npm is to go.
    asking = tuple(
        each for each in clauses if _FORGET.search(cues.without_padding(each)) or _DROP_THE_SUBJECT.search(each)
    )
    if _DROP_THE_SUBJECT.search(plain):
        return Order("drop the subject", asking)
    if asks or chances["forget"] > max(_LIKELY, chances["done"]):
        if _ABOUT_WHAT_WAS_SAID.search(plain):
            return Order("forget", asking or clauses)
        # With anything after it, as in "forget Redis, the bug is in nginx", it steers the task.
        return Order("put aside", (plain,)) if asks and is_all and not cues.CLAUSE_END.search(plain) else None
    is_report = (
        chances["done"] > _POSSIBLE
        or FINISHED.search(plain)
        or _DID.search(plain)
        or _IRREGULAR.keys() & set(terms(plain))
    )
    return Order("done", clauses) if is_report and not _NOT_QUITE.search(plain) else None


def named_in(text: str) -> set[str]:
    """Its words of substance. Of Chinese, the characters: pairs would break on a change of word order."""
    words = (_IRREGULAR.get(term, term) for term in terms(without_dates(text)) if term.isascii() or len(term) == 1)
    return {word[:_ROOT_LETTERS] if word.isalpha() else word for word in words if word not in _ASKING}
