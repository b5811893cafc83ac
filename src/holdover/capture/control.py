"""Carries out spoken orders, inside a transaction. `restore` undoes whatever they do."""

from holdover.capture.lifecycle import retire
from holdover.capture.orders import FINISHED, Order, named_in
from holdover.memory import Memory, Reason, Turn
from holdover.store.searchable import Filter
from holdover.workspace import Workspace

_MOST_TODOS, _MOST_AT_ONCE = 500, 10
_NEARLY_ALL, _HALF = 0.7, 0.5


def obey(space: Workspace, order: Order, turn: Turn, spare: list[Memory]) -> None:
    """`spare` is what the same turn has stated."""
    if not order.clauses:
        _take_back(space, order, turn)
    elif order.kind == "done":
        _close_todo(space, order, turn, spare)
    else:
        _forget(space, order, turn, spare)


def _take_back(space: Workspace, order: Order, turn: Turn) -> None:
    store = space.store
    if not (prompt := store.turns.prompt_before(turn.key)):
        return
    memories = [each for each in store.memories.from_turn(prompt.key) if each.status == "active"]
    said, kept = named_in(prompt.content), {word for each in memories for word in named_in(each.content)}
    # "Never mind" may be about the task that came with a rule, so it reaches only a prompt that was just the rule.
    if order.kind == "never mind" and not len(said & kept) >= _NEARLY_ALL * len(said) > 0:
        return
    store.unread.take(prompt.key)
    for memory in memories:
        is_new = memory.source_turn == prompt.id and memory.source_session == prompt.session
        if memory.said_at <= turn.at and (is_new or order.kind == "take back"):
            _put_away(space, memory, "forgotten", turn)
            for before in store.memories.by_ids(memory.replaces) if is_new else ():
                if before.reason == "replaced":  # it was never to have been replaced
                    store.memories.update(before.id, status="active", reason=None, replaced_by=None)
                    store.sessions.show_again(before.id)
                    store.audit.record("restore", [before.id])


def _close_todo(space: Workspace, order: Order, turn: Turn, spare: list[Memory]) -> None:
    """The report must name the todo and nothing else: "I renewed the domain's certificate" renews no domain."""
    todos = _before(turn, space.store.memories.listing(space.scope(), "active", "todo", _MOST_TODOS), spare)
    reports = [named for named in map(named_in, order.clauses) if named]
    held = [(todo, named_in(todo.content)) for todo in todos]
    named = [
        (len(report) / len(words), todo)
        for todo, words in held
        for report in reports
        if report <= words and (len(report) > 1 or len(report) >= _HALF * len(words))
    ]
    if todo := _the_best(named):
        _put_away(space, todo, "done", turn)
    elif todo := _the_best(
        [(len(words), todo) for todo, words in held for report in reports if len(words) > 1 and words < report]
    ):
        space.store.reviews.add("finished", todo.id)


def _forget(space: Workspace, order: Order, turn: Turn, spare: list[Memory]) -> None:
    store, text = space.store, " ".join(order.clauses)
    (query,) = space._replace(model="none").encode([text])
    ids = store.memory_index.nearest(query, Filter(space.scope(), ("active",)), space.settings.candidates)
    shares = [(_share(order, each.content), each) for each in _before(turn, store.memories.by_ids(ids), spare)]
    shares = [(share, memory) for share, memory in shares if share]
    if order.kind == "drop the subject":
        named = [memory for _, memory in shares] if len(shares) <= _MOST_AT_ONCE else []
    else:
        named = list(filter(None, [_the_best(shares)]))
    for memory in named:
        _put_away(space, memory, "done" if memory.type == "todo" and FINISHED.search(text) else "forgotten", turn)
    for waiting in store.unread.in_project(space.project):  # or the language model would yet make a memory of it
        if waiting.at <= turn.at and _share(order, waiting.said):
            store.unread.take(waiting.key)
            store.unread.drop_replies_after(waiting.key)


def _share(order: Order, content: str) -> float:
    """How much of the content the order names, or zero if that is too little to act on."""
    held, best = named_in(content), 0.0
    for named in map(named_in, order.clauses):
        if shared := len(named & held):
            of_order, of_content = shared / len(named), shared / len(held)
            # A bare "forget the tests" must not reach "always run the tests before a commit".
            is_enough = order.kind != "put aside" or of_content >= _HALF
            if (of_order >= _NEARLY_ALL and is_enough) or (of_order >= _HALF and of_content == 1):
                best = max(best, of_content)
    return best


def _the_best(scored: list[tuple[float, Memory]]) -> Memory | None:
    """If the words fit several equally, it is safer to leave them all."""
    top = max((score for score, _ in scored), default=0)
    best = {memory.id: memory for score, memory in scored if score == top}
    return best.popitem()[1] if len(best) == 1 else None


def _before(turn: Turn, memories: list[Memory], spare: list[Memory]) -> list[Memory]:
    return [memory for memory in memories if memory.said_at <= turn.at and memory not in spare]


def _put_away(space: Workspace, memory: Memory, reason: Reason, turn: Turn) -> None:
    """The order names the memory, so erasing that must find this turn too."""
    retire(space, memory, reason, at=turn.at)
    space.store.memories.add_source(memory.id, turn.key)
    space.store.sessions.tell(turn.session, memory.id)
