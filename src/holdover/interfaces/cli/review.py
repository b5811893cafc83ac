"""`holdover review`: the questions that wait for the person."""

import sys
from typing import Annotated

import typer

from holdover import Holdover, Review
from holdover.interfaces.cli.options import Json, User, open_store
from holdover.interfaces.cli.output import bold, dim, print_json, print_memories, say
from holdover.memory import ReviewKind, to_plain

_QUESTIONS: dict[ReviewKind, str] = {
    "conflict": "Does the second replace the first?",
    "sensitive": "This is about your health or money. Keep it?",
    "model_remember": "This is not in effect until you approve it. Remember it?",
    "model_revise": "The model wants to replace the first with the second. Allow it?",
    "model_forget": "The model wants to forget this. Allow it?",
    "model_done": "The model says this is done. Close it?",
}


def review(
    accept: Annotated[list[str] | None, typer.Option(metavar="REVIEW", help="Answer yes to this question.")] = None,
    reject: Annotated[list[str] | None, typer.Option(metavar="REVIEW", help="Answer no to this question.")] = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Answer open questions: what a model wrote, possible conflicts, and sensitive facts."""
    with open_store(user) as memory:
        for review_ids, answer in ((accept, True), (reject, False)):
            for review_id in review_ids or ():
                memory.resolve(review_id, accept=answer)
        if as_json:
            print_json(
                [to_plain(each) | {"memories": list(map(memory.get, each.memory_ids))} for each in memory.reviews()]
            )
        elif not memory.reviews():
            say("Nothing to review.")
        elif sys.stdin.isatty() and not accept and not reject:
            _ask_each(memory)
        else:
            for each in memory.reviews():
                _show(memory, each)
            say(dim("\nAnswer with --accept REVIEW or --reject REVIEW."))


def _ask_each(memory: Holdover) -> None:
    skipped: set[str] = set()
    while each := next(
        (each for each in memory.reviews() if each.id not in skipped), None
    ):  # an answer may close others
        _show(memory, each)
        say(dim("y yes, n no, q quit, any other key to skip"))
        if (key := typer.getchar().lower()) == "q":
            return
        if key in ("y", "n"):
            memory.resolve(each.id, accept=key == "y")
        skipped.add(each.id)


def _show(memory: Holdover, question: Review) -> None:
    say(f"\n{bold(_QUESTIONS[question.kind])} {dim(f'(review {question.id})')}")
    print_memories(map(memory.get, question.memory_ids), with_project=True)
