"""Spoken control: "forget that", 别再提…, and "I've renewed the domain". `restore` undoes whatever these do."""

from typing import Literal, NamedTuple

from holdover.capture import cues
from holdover.capture.lifecycle import retire
from holdover.memory import Memory, Turn
from holdover.text.dates import without_dates
from holdover.text.terms import terms
from holdover.workspace import Workspace

_CANDIDATES = 20
_MOST_AT_ONCE = 10
_NEARLY_ALL, _HALF, _LITTLE = 0.7, 0.5, 0.25

_TAKE_BACK = cues.phrases(
    r"(?:please )?(?:forget|(?:don'?t|do not) (?:remember|save|keep|store|memori[sz]e)|un-?remember) (?:about )?"
    r"(?:that|this|what i (?:just )?said|i (?:ever )?said that|the last (?:thing|one)(?: i said)?)(?: one| please)?\W*",
    r"(?:请你?|帮我)?(?:把?(?:我?刚才?|上面)(?:说的)?(?:那[个条句]|的?话)?|这[个条句]|那[个条句])?"
    r"(?:忘[掉了记]|别记|不[要用]记|别再提)(?:刚才(?:说的)?(?:那[个条句]|的?话)?|这[个条件]事?|那[个条]"
    r"|它)?[住下来了吧]*\W*",
)
_NEVER_MIND = cues.phrases(
    r"(?:forget it|scratch that|strike that|ignore that|never ?mind(?: that)?)\W*", r"当我没说过?\W*"
)
FORGET = cues.phrases(
    r"^(?:please |just |you can |(?:can|could|will|would) you (?:please )?|i (?:want|need) you to )*"
    r"(?:forget|stop remembering|no need to remember)\b",
    r"\b(?:delete|remove|drop|erase)(?= (?:\w+ ){0,3}(?:memory|memories|note|to-?do)\b(?! leak))|\bno longer "
    r"(?:true|applies)\b",
    r"(?:^(?:请你?|帮我|你?可以)?|把[^，。]{1,30})忘[掉记]|忘了吧|不用再?记|删[掉除](?=[^，。]{0,20}(?:记忆|待办))",
)
# Of a subject, and so of every memory on it.
_DROP_THE_SUBJECT = cues.phrases(
    r"\b(?:stop|don'?t|do not|never)(?: ever)? (?:mention(?:ing)?|bring(?:ing)? up|remind(?:ing)? me (?:about|of))\b"
    r"(?=.*(?:again|any ?more))|\bstop (?:mentioning|bringing up|reminding me)\b|\bforget (?:everything|all"
    r"|anything)\b.*?\babout\b",
    "(?:别|不要)再(?:跟我|和我)?提(?![交示供高升取前问])(?:起|到|醒我)?",
)
_ABOUT_WHAT_WAS_SAID = cues.phrases(
    r"\b(?:that (?:i|we|my|our|the)|said|told|mentioned|memory|note|to-?do|list)\b", "说过?的|记忆|待办|那条|忘掉我"
)
FINISHED = cues.phrases(
    r"\b(?:done|finished|completed?|closed?|(?:tick|check|cross)(?:ed)? off|(?:took|taken) care of|sorted)\b",
    "完成|搞定|[完好]了",
)
_DID = cues.phrases(r"(?:^|\b(?:i|we)(?:'ve| have| just| already| \w+ly)* )(\w+ed)\b", r"已经.*了")
NOT_YET = cues.phrases(
    r"\b(?:not|never|(?:do|did|have|has|is|was|ca|could)n'?t|yet|almost|nearly|half(?:way)?|started|will|once|when"
    r"|after|until|need to)\b",
    "(?:别|不要|不能)(?:忘|删)|还没|没有?|未|快要?|一半|差不多|之?后再?|等",
)
# Words of the asking, and not of what is asked about.
_ASKING = set(
    terms(
        "forget memory note todo list mark rule thing stuff one said told mentioned item task remove drop delete "
        "longer "
        "track anymore again ever everything stop bring remind remember earlier before use like prefer need still "
        "already actually finally later soon sometime point now off go ahead get got around done finished completed "
        "morning afternoon evening night week weekend"
    )
) | set("忘掉记忆待办条事说过再提别关于之前刚才用喜欢需得已经完成搞定好回头改天以后删除里从去吗件早晚午")
_IRREGULAR = dict(
    pair.split(":")
    for pair in """bought:buy paid:pay sent:send wrote:write written:write built:build made:make took:take ran:run
    spoke:speak met:meet gave:give sold:sell found:find saw:see rang:ring rewrote:rewrit rebuilt:rebuild""".split()  # noqa: SIM905
)


class Order(NamedTuple):
    kind: Literal["take back", "never mind", "forget", "drop the subject", "done"]
    text: str


def order_in(sentence: str, chances: dict[str, float], *, is_first: bool, is_all: bool) -> Order | None:
    """`chances` are the classifier's. An order that names nothing stored does nothing, so these need not be strict."""
    plain = cues.OPENER.sub("", whole := cues.plain(sentence), count=1) or whole
    opening = cues.CLAUSE_END.split(plain)[0]
    if is_first and (
        _TAKE_BACK.fullmatch(opening)
        or _NEVER_MIND.fullmatch(cues.CLAUSE_END.split(whole)[0])
        or _NEVER_MIND.fullmatch(opening)
    ):
        return Order("take back" if is_all and _TAKE_BACK.fullmatch(plain) else "never mind", "")
    asks = FORGET.search(plain)
    plain = plain if asks else cues.without_padding(plain) or plain
    if (
        (cues.QUESTION.search(plain) and not asks)
        or cues.DOUBT.search(plain)
        or cues.PASSING.search(plain.replace("刚才", ""))
    ):
        return None
    if _DROP_THE_SUBJECT.search(plain):
        return Order("drop the subject", sentence)
    if asks or chances["forget"] > max(_HALF, chances["done"]):
        return None if cues.DONT_FORGET.search(plain) else Order("forget", sentence)
    is_report = (
        chances["done"] > _LITTLE
        or FINISHED.search(plain)
        or _DID.search(plain)
        or _IRREGULAR.keys() & set(terms(plain))
    )
    return Order("done", sentence) if is_report else None


def obey(space: Workspace, order: Order, turn: Turn, spare: list[Memory]) -> None:
    """Call it inside a transaction. `spare` is what the same turn has stated."""
    store = space.store
    for memory in _taken_back(space, order, turn) if not order.text else _named_by(space, order, turn):
        if memory in spare:
            continue
        is_done = order.kind == "done" or (memory.type == "todo" and FINISHED.search(order.text))
        retire(space, memory, "done" if is_done else "forgotten", at=turn.at)
        for before in store.memories.by_ids(memory.replaces) if not order.text else ():
            if before.reason == "replaced":  # it was never to have been replaced
                store.memories.update(before.id, status="active", reason=None, replaced_by=None)
                store.sessions.show_again(before.id)
                store.audit.record("restore", [before.id])
        store.sessions.tell(turn.session, memory.id)


def named_in(text: str) -> set[str]:
    """Its words of substance. Of Chinese, the characters: pairs would break on a change of word order."""
    words = (term for term in terms(without_dates(text)) if term.isascii() or len(term) == 1)
    return {_IRREGULAR.get(word, word) for word in words} - _ASKING


def _taken_back(space: Workspace, order: Order, turn: Turn) -> list[Memory]:
    """ "Never mind" may be about the task that came with a rule, so it reaches only a prompt that was just the rule."""
    if not (prompt := space.store.turns.prompt_before(turn.key)):
        return []
    memories = [each for each in space.store.memories.from_turn(prompt.key) if each.status == "active"]
    said, kept = named_in(prompt.content), {word for each in memories for word in named_in(each.content)}
    if order.kind == "never mind" and not len(said & kept) >= _NEARLY_ALL * len(said) > 0:
        return []
    space.store.unread.take(prompt.key)
    return [
        each
        for each in memories
        if each.said_at <= turn.at and (order.kind == "take back" or each.source_turn == prompt.id)
    ]


def _named_by(space: Workspace, order: Order, turn: Turn) -> list[Memory]:
    parts = [order.text, *cues.CLAUSE_END.split(order.text)]
    if order.kind == "done":
        parts = [part for part in parts if not NOT_YET.search(part)]
    else:  # in "forget npm, we use pnpm", only npm is to go
        parts = [
            part for part in parts[1:] if FORGET.search(cues.without_padding(part)) or _DROP_THE_SUBJECT.search(part)
        ] or parts
    shares = [
        (share, memory)
        for memory in _stored(space, order, turn)
        if (share := max((_share(order, part, memory) for part in parts), default=0))
    ]
    best = max((share for share, _ in shares), default=0)
    named = [memory for share, memory in shares if share == best or order.kind == "drop the subject"]
    # If the words fit several equally, it is safer to leave them all.
    return named if len(named) <= (_MOST_AT_ONCE if order.kind == "drop the subject" else 1) else []


def _stored(space: Workspace, order: Order, turn: Turn) -> list[Memory]:
    store = space.store
    if order.kind == "done":
        memories = store.memories.listing(space.scope(), "active", "todo", 10 * _CANDIDATES)
    else:
        (query,) = space._replace(model="none").encode([order.text])
        memories = store.memories.by_ids(
            store.memory_index.nearest(query, space.scope() or (), ["active"], _CANDIDATES)
        )
    return [memory for memory in memories if memory.said_at <= turn.at]


def _share(order: Order, part: str, memory: Memory) -> float:
    """How much of the memory the part names, or zero if that is too little to act on."""
    named, held = named_in(part), named_in(memory.content)
    if not (shared := len(named & held)):
        return 0
    of_part, of_memory = shared / len(named), shared / len(held)
    if order.kind == "done":
        is_enough = (of_memory >= _NEARLY_ALL and of_part >= _LITTLE) or (
            of_part == 1 and (shared > 1 or of_memory >= _HALF)
        )
    else:  # "forget the tests" is about the task, and must not reach "always run the tests before a commit"
        is_plain = order.kind == "drop the subject" or _ABOUT_WHAT_WAS_SAID.search(order.text)
        is_enough = (of_part >= _NEARLY_ALL and (bool(is_plain) or of_memory >= _HALF)) or min(
            of_part, of_memory
        ) >= _NEARLY_ALL - 0.1
    return of_memory if is_enough else 0
