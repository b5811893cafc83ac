"""`holdover review`: the questions that wait for the person."""

import sys
from typing import Annotated

import typer

from holdover import Holdover, Review
from holdover.interfaces.cli.options import Json, User, open_store
from holdover.interfaces.cli.output import bold, dim, print_json, print_memories, say
from holdover.memory import PairKind, ReviewKind, to_plain
from holdover.text.lines import counted

_QUESTIONS: dict[ReviewKind, str] = {
    "conflict": "Does the second replace the first?",
    "duplicate": "Do these say the same thing?",
    "sensitive": "This is about your health or money. Keep it?",
    "tag": "Add {tag!r} to your tags? It was proposed for:",
    "finished": "You said something that may mean this is done. Close it?",
    "stale": "This may be out of date. Is it still true?",
    "model_remember": "This is not in effect until you approve it. Remember it?",
    "model_revise": "The model wants to replace the first with the second. Allow it?",
    "model_forget": "The model wants to forget this. Allow it?",
    "model_done": "The model says this is done. Close it?",
    "borderline": "Holdover was not sure that this lasts. Keep it?",
    "recent": "This was added this week. Keep it?",
    "sample": "Is this still true?",
}
_ANSWERS: dict[str, PairKind | None] = {"y": None, "n": None, "m": "duplicate", "r": "conflict"}


def review(
    accept: Annotated[list[str] | None, typer.Option(metavar="REVIEW", help="Answer yes to this question.")] = None,
    reject: Annotated[list[str] | None, typer.Option(metavar="REVIEW", help="Answer no to this question.")] = None,
    merge: Annotated[list[str] | None, typer.Option(metavar="REVIEW", help="These two say the same.")] = None,
    replace: Annotated[list[str] | None, typer.Option(metavar="REVIEW", help="The second replaces the first.")] = None,
    kinds: Annotated[list[ReviewKind] | None, typer.Option("--kind", case_sensitive=False, help="Only these.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="List the spot checks too, as a terminal does.")] = False,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Answer open questions, then spot-check borderline captures, this week's additions and a random sample."""
    is_asking = sys.stdin.isatty() and not (accept or reject or merge or replace or as_json)
    with open_store(user, model="none") as memory:
        for key, review_ids in zip(_ANSWERS, (accept, reject, merge, replace), strict=True):
            for review_id in review_ids or ():
                _answer(memory, review_id, key)
        questions = memory.reviews(spot_checks=is_asking or everything or bool(kinds))
        questions = [each for each in questions if not kinds or each.kind in kinds]
        if as_json:
            print_json([to_plain(each) | {"memories": list(map(memory.get, each.memory_ids))} for each in questions])
        elif not questions:
            say("Nothing to review.")
        elif is_asking:
            _ask_each(memory, questions)
        else:
            for each in questions:
                _show(memory, each)
            say(dim("\nAnswer with --accept REVIEW or --reject REVIEW."))
        if not (as_json or is_asking or everything or kinds) and (
            more := len(memory.reviews(spot_checks=True)) - len(questions)
        ):
            say(dim(f"--all also lists {counted(more, 'spot check')}."))


def _ask_each(memory: Holdover, questions: list[Review]) -> None:
    for number, question in enumerate(questions, 1):
        if not _is_open(memory, question):  # an answer may close others
            continue
        _show(memory, question)
        other = {"conflict": ("m", "they are the same"), "duplicate": ("r", "the second replaces the first")}
        keys = dict([("y", "yes"), ("n", "no"), *filter(None, [other.get(question.kind)])])
        choices = ", ".join(f"{key} {meaning}" for key, meaning in keys.items())
        say(dim(f"{number} of {len(questions)}: {choices}, q quit, any other key to skip"))
        if (key := typer.getchar().lower()) == "q":
            return
        if key in keys:
            _answer(memory, question.id, key)


def _answer(memory: Holdover, review_id: str, key: str) -> None:
    memory.resolve(review_id, accept=key != "n", relation=_ANSWERS[key])


def _is_open(memory: Holdover, question: Review) -> bool:
    if question.memory_ids == [question.id]:  # a spot check
        return memory.get(question.id).status == "active"
    return question.id in (each.id for each in memory.reviews())


def _show(memory: Holdover, question: Review) -> None:
    say(f"\n{bold(_QUESTIONS[question.kind].format(tag=question.tag))} {dim(f'(review {question.id})')}")
    print_memories(map(memory.get, question.memory_ids), with_project=True)
