"""`holdover eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from holdover.interfaces.cli.model import fetch_model
from holdover.interfaces.cli.options import Json, User, open_store
from holdover.interfaces.cli.output import dim, print_fields, print_json, progress_bars, say
from holdover.text.lines import counted, one_line

if TYPE_CHECKING:
    from holdover.upkeep.evaluation import Score


def eval_(
    what: Annotated[Literal["capture"], typer.Argument(case_sensitive=False, help="What to score.")],
    path: Annotated[Path, typer.Argument(help="Labelled examples, as JSON Lines.")],
    llm: Annotated[str | None, typer.Option(help="Use this provider, or `off`, in place of the setting.")] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", help="Score only this many, spread over the file.")
    ] = None,
    mistakes: Annotated[bool, typer.Option("--mistakes", help="List what was missed, and the junk.")] = False,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Score capture on labelled examples. Your memories are not touched, but a language model's tokens count."""
    with open_store(user, None, "fetch", **({"llm": llm} if llm else {})) as memory:
        fetch_model(memory.settings)
        with progress_bars() as bars:
            task = bars.add_task("Capturing", total=None)
            report = memory.evaluate_capture(
                path, limit, lambda done, total: bars.update(task, completed=done, total=total)
            )
    if as_json:
        print_json(report)
    else:
        spent = f"{report.tokens:,} tokens in {counted(report.calls, 'call')}" if report.calls else None
        rows = [(score.group, _line(score)) for score in report.scores]
        print_fields([("Extractor", report.extractor), *rows, ("Spent", spent), ("Time", f"{report.seconds} s")])
        for mistake in report.mistakes if mistakes else ():
            say(f"{dim(f'line {mistake.line}, {mistake.kind}:')} {one_line(mistake.text, 200)}")
    if report.unread:
        failed = f"The language model failed on {counted(report.unread, 'example')}, so only local capture read those."
        typer.echo("\n".join([failed, *report.failures[:3]]), err=True)
        raise typer.Exit(1)


def _line(score: "Score") -> str:
    parts = [] if score.kept is None else [f"kept {score.kept:.3f} of {score.lasting:,} lasting"]
    parts += [] if score.junk is None else [f"junk {score.junk:.3f} a turn in {score.passing:,} passing"]
    return ", ".join(parts)
