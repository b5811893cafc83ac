"""Makes one memory of two statements of a fact, losing nothing that either holds. Call these in a transaction."""

from holdover.capture.claims import read
from holdover.capture.drafts import Draft, expiry, new_id
from holdover.capture.judge import covers
from holdover.capture.lifecycle import close_reviews, retire
from holdover.capture.tags import terms_of
from holdover.memory import DORMANT, Memory
from holdover.store.searchable import Encoded
from holdover.text.prose import joined
from holdover.text.terms import terms, weight_of
from holdover.workspace import Workspace

_MOST_CONFIDENT = 0.99
_RESTATING_CLOSES = 0.25  # the share of the remaining doubt
# A paraphrase swaps a word or two. More words of its own than this, and a statement has something to add.
_MOST_SWAPPED_WORDS = 2


def merge_draft(space: Workspace, twin: Memory, new: Draft) -> Memory:
    """For a statement that makes the same claims as a stored one, or more, or fewer."""
    said = new.memory
    says_more = twin.project == said.project and is_fuller(said.content, twin.content)
    return _merge(space, twin, said, said.content if says_more else twin.content, new.encoded)


def merge_stored(space: Workspace, older: Memory, newer: Memory) -> Memory:
    """For two that the person or a language model found to be the same. Both wordings stay in its history."""
    content = _with_every_detail(older.content, newer.content, space.settings.max_memory_characters)
    if content != older.content:
        keep_wording(space, older)
    return absorb(space, older, newer, content)


def absorb(space: Workspace, kept: Memory, other: Memory, content: str | None = None) -> Memory:
    """The other becomes an earlier wording of the one that is kept."""
    store = space.store
    for turn_key in store.memories.sources(other.id):
        store.memories.add_source(kept.id, turn_key)
    for replaced in other.replaces:
        store.memories.update(replaced, replaced_by=kept.id)
    retire(space, other, "reworded", by=kept)
    return _merge(space, kept, other, content or kept.content, store.memories.encoded(other.id))


def reword(space: Workspace, memory: Memory, new: Draft) -> Memory:
    """A better reading of the same words. It is no restatement, so it raises nothing by being said twice."""
    if new.memory.content != memory.content:
        keep_wording(space, memory)
    for name in new.waiting_tags:
        space.store.tags.propose(name, memory.id)
    space.store.memories.update(memory.id, type=new.memory.type)
    return _merge(space, memory, new.memory._replace(said_at=memory.said_at), new.memory.content, new.encoded)


def keep_wording(space: Workspace, memory: Memory) -> None:
    """Before it is reworded. What was asked about it and another memory was asked of these words."""
    close_reviews(space, memory, only_pairs=True)
    wording = memory._replace(id=new_id(), status="superseded", reason="reworded", replaced_by=memory.id)
    space.store.memories.add(wording, Encoded(b"", None, None))
    for turn_key in space.store.memories.sources(memory.id):
        space.store.memories.add_source(wording.id, turn_key)


def combined(space: Workspace, kept: Memory, other: Memory) -> Memory:
    """All that a merge changes but the words."""
    confidence = max(kept.confidence, other.confidence)
    if other.origin not in ("model", "import") and other.said_at != kept.said_at:
        confidence = min(_MOST_CONFIDENT, confidence + (1 - confidence) * _RESTATING_CLOSES)
    importance, said_at = max(kept.importance, other.importance), max(kept.said_at, other.said_at)
    wakes = kept.reason in DORMANT and other.status == "active"
    return kept._replace(
        status="active" if wakes else kept.status,
        reason=None if wakes else kept.reason,
        tags=list(dict.fromkeys(kept.tags + other.tags)),
        importance=importance,
        confidence=round(confidence, 4),
        said_at=said_at,
        expires_at=expiry(space, importance, said_at),
        last_used_at=max(filter(None, (kept.last_used_at, other.last_used_at)), default=None),
        shown_count=kept.shown_count + other.shown_count,
        used_count=kept.used_count + other.used_count,
        sensitive=kept.sensitive or other.sensitive,
        unconfirmed=kept.unconfirmed or (other.unconfirmed and not kept.sensitive),
    )


def _merge(space: Workspace, kept: Memory, other: Memory, content: str, other_encoded: Encoded) -> Memory:
    store, merged = space.store, combined(space, kept, other)._replace(content=content)
    # The model is never called inside a transaction: a new wording gets its vector at the next search.
    encodings = {other.content: other_encoded, kept.content: store.memories.encoded(kept.id)}
    if merged.unconfirmed and not kept.unconfirmed:
        store.reviews.add("sensitive", kept.id)
    store.audit.record("merge", [kept.id])
    changes = {name: value for name, value in merged._asdict().items() if value != getattr(kept, name)}
    return store.memories.update(
        kept.id, encodings.get(content, Encoded(b""))._replace(terms=terms_of(merged)), **changes
    )


def is_fuller(new: str, old: str) -> bool:
    """It claims more, or claims the same with more of the small words, such as "only", that claims leave out."""
    return covers(new, old) and (not covers(old, new) or set(terms(new)) > set(terms(old)))


def _with_every_detail(older: str, newer: str, longest: int) -> str:
    """The fuller wording, followed by the other if that has a name, a number or a point of its own."""
    fuller, briefer = sorted((older, newer), key=lambda text: -len(set(terms(text))))
    words = [{word for claim in read(text).claims for word in claim.words} for text in (fuller, briefer)]
    own = words[1] - words[0]
    has_detail = own & (read(briefer).names | read(briefer).settings) or weight_of(own) > _MOST_SWAPPED_WORDS
    both = joined(fuller, briefer)
    return both if has_detail and len(both) <= longest else fuller
