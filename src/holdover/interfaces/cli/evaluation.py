"""`holdover eval`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from holdover import InputError
from holdover.interfaces.cli.model import fetch_model
from holdover.interfaces.cli.options import Json, Project, User, open_store, project_given
from holdover.interfaces.cli.output import bold, dim, print_fields, print_json, progress_bars, say
from holdover.text.lines import counted, one_line

if TYPE_CHECKING:
    from holdover.upkeep.evaluation import Score
    from holdover.upkeep.recall_evaluation import RecallReport, RecallScores, SearchScore, Tuning

_UNSTORED_LISTED = 5


def eval_(
    words: Annotated[
        list[str],
        typer.Argument(
            metavar="[recall|capture] FILE",
            help="What to score (by default, recall), and the labelled file: JSON Lines or, for recall, CSV.",
        ),
    ],
    tune: Annotated[bool, typer.Option("--tune", help="Recall: propose better weights. Nothing is saved.")] = False,
    llm: Annotated[
        str | None, typer.Option(help="Capture: use this provider, or `off`, in place of the setting.")
    ] = None,
    limit: Annotated[
        int | None, typer.Option("--limit", "-n", help="Capture: score only this many, spread over the file.")
    ] = None,
    mistakes: Annotated[bool, typer.Option("--mistakes", help="List what was missed, and the junk.")] = False,
    project: Project = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Score recall or capture on labelled examples. Your memories are not touched; a language model's tokens count."""
    foreign: dict[str, dict[str, object]] = {
        "recall": {"--llm": llm, "--limit": limit},
        "capture": {"--tune": tune or None, "--project": project},
    }
    what, *files = words if len(words) > 1 or words[0].lower() in foreign else ["recall", *words]
    if (what := what.lower()) not in foreign or len(files) != 1:
        raise InputError("Give one file: `holdover eval FILE` scores recall, and `holdover eval capture FILE` capture.")
    for option, value in foreign[what].items():
        if value is not None:
            raise InputError(f"{option} does not apply to `holdover eval {what}`.")
    if what == "capture":
        _capture(Path(files[0]), llm, limit, mistakes, user, as_json)
    else:
        _recall(Path(files[0]), tune, mistakes, project, user, as_json)


def _recall(path: Path, tune: bool, mistakes: bool, project: str | None, user: str | None, as_json: bool) -> None:
    with open_store(user, project_given(project)) as memory:
        if not memory.is_empty():
            fetch_model(memory.settings)
        with progress_bars() as bars:
            task = bars.add_task("Searching", total=None)
            report = memory.evaluate_recall(
                path, tune=tune, progress=lambda done, total: bars.update(task, completed=done, total=total)
            )
    if as_json:
        print_json(report)
    else:
        print_fields([("Project", report.project), *_recall_rows(report.scores)])
        _print_mistakes(report, mistakes)
        if report.tuning:
            _print_tuning(report.tuning)
    if report.warning:
        typer.echo(f"Warning: {report.warning}", err=True)


def _recall_rows(scores: RecallScores) -> list[tuple[str, object]]:
    def searched(score: SearchScore | None) -> str | None:
        return score and (
            f"hit@1 {score.hit_at_1:.3f}, hit@5 {score.hit_at_5:.3f}, R@5 {score.recall_at_5:.3f}, "
            f"MRR {score.mrr:.3f} on {counted(score.questions, 'question')}"
        )

    quiet = f"on {counted(scores.quiet_prompts, 'prompt')} with nothing wanted"
    return [
        ("Memories", searched(scores.memories)),
        ("Shown", None if scores.shown is None else f"{scores.shown:.3f} of those, when typed as a prompt"),
        ("Silent", None if scores.silent is None else f"{scores.silent:.3f} {quiet}"),
        ("History", searched(scores.history)),
    ]


def _print_mistakes(report: RecallReport, every_one: bool) -> None:
    if report.not_stored:
        say(f"\n{bold('Not stored')} in this project, so counted as missed: {len(report.not_stored):,}")
    for each in report.not_stored[: None if every_one else _UNSTORED_LISTED]:
        say(f"{dim(f'line {each.line}:')} {one_line(each.question, 100)}  {dim(one_line(each.detail, 100))}")
    if not every_one and len(report.not_stored) > _UNSTORED_LISTED:
        say(dim("--mistakes lists them all."))
    if every_one and report.mistakes:
        say(f"\n{bold('Mistakes')}")
        for each in report.mistakes:
            place = dim(f"line {each.line}, {each.kind}:")
            say(f"{place} {one_line(each.question, 100)}  {dim(one_line(each.detail, 100))}")


def _print_tuning(tuning: Tuning) -> None:
    say(f"\n{bold('Tuning')}  {tuning.verdict}")
    if tuning.scores:
        changes = [(change.name, f"{change.old:g} -> {change.new:g}") for change in tuning.changes]
        print_fields([*changes, *_recall_rows(tuning.scores)])
        say(f"\nNothing was saved. To use them:\n{tuning.command}")
    if tuning.note:
        say(dim(tuning.note))


def _capture(path: Path, llm: str | None, limit: int | None, mistakes: bool, user: str | None, as_json: bool) -> None:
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


def _line(score: Score) -> str:
    parts = [] if score.kept is None else [f"kept {score.kept:.3f} of {score.lasting:,} lasting"]
    parts += [] if score.junk is None else [f"junk {score.junk:.3f} a turn in {score.passing:,} passing"]
    return ", ".join(parts)
