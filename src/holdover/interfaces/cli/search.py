"""`holdover recall` and `holdover why`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from holdover import Hit, InputError
from holdover.interfaces.claude_code.folders import already_loaded
from holdover.interfaces.cli.model import fetch_model
from holdover.interfaces.cli.options import (
    AllProjects,
    Json,
    Project,
    StatusOption,
    Tags,
    Type,
    User,
    open_store,
    project_given,
    tags_given,
    text_given,
)
from holdover.interfaces.cli.output import TURN_CHARACTERS, bold, dim, memory_row, print_fields, print_json, say
from holdover.recall.render import match_line
from holdover.text.lines import one_line

if TYPE_CHECKING:
    from holdover.recall.why import Explanation, Fate

History = Annotated[bool, typer.Option("--history", help="Search what was said, not the memories.")]
Limit = Annotated[int, typer.Option("--limit", "-n", help="At most this many.")]
Role = Literal["user", "assistant"]


def recall(
    query: Annotated[list[str], typer.Argument(help="What to look for.")],
    history: History = False,
    limit: Limit = 5,
    type: Type = None,
    tags: Tags = None,
    status: Annotated[StatusOption | None, typer.Option(case_sensitive=False, help="In place of active ones.")] = None,
    role: Annotated[Role | None, typer.Option(case_sensitive=False, help="With --history, who said it.")] = None,
    since: Annotated[str | None, typer.Option(help='From this day on, such as 2026-05-08 or "last week".')] = None,
    until: Annotated[str | None, typer.Option(help="Up to and including this day.")] = None,
    rerank: Annotated[bool | None, typer.Option(help="Have a slower model look again at the best.")] = None,
    all_projects: AllProjects = False,
    project: Project = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Search the memories, best first."""
    if (type or tags or status) if history else role:
        raise InputError("--type, --tag and --status are for memories, and --role is for --history.")
    text, settings = text_given(query), {} if rerank is None else {"rerank": rerank}
    filters: dict[str, Any] = {"role": role} if history else {"type": type, "tags": tags_given(tags), "status": status}
    with open_store(user, None if all_projects else project_given(project), "fetch", **settings) as memory:
        if not memory.is_empty():
            fetch_model(memory.settings)
        search = memory.search_history if history else memory.recall
        hits = search(text, limit, since=since, until=until, all_projects=all_projects, **filters)
    if as_json:
        print_json([{name: value for name, value in hit._asdict().items() if value is not None} for hit in hits])
    elif not hits:
        say("Nothing found." + " Try --history, or --all for every project." * (not history and not all_projects))
    for hit in () if as_json else hits:
        is_weak = hit.relevance < memory.settings.relevance_floor and not hit.signals.get("keywords")
        say(
            _row(hit, text, with_project=all_projects)
            + dim("  (weak match)") * (is_weak and memory.settings.ranking == "fitted")
        )


def why(
    query: Annotated[str, typer.Argument(help="A prompt or a search, in quotes.")],
    memory_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="The memory that you expected.")] = None,
    history: History = False,
    limit: Limit = 5,
    session: Annotated[str | None, typer.Option(help="As the next prompt of this session.")] = None,
    project: Project = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Explain what a query finds, or why it misses one memory."""
    text, place = text_given([query]), project_given(project)
    with open_store(user, place) as memory:
        if not memory.is_empty():
            fetch_model(memory.settings)
        known = already_loaded(place) if isinstance(place, Path) else ""
        found = memory.why(text, memory_id, limit=limit, history=history, session=session, known=known)
    if as_json:
        print_json(found)
        return
    _print_reading(found, history)
    if found.stored is False:
        say(f"\nNo memory has the id {(memory_id or '')[:40]!r}: it was never stored, was erased, or is cut short.")
    elif not found.fates:
        say("\nNo route finds anything.")
    for fate in found.fates:
        _print_fate(fate, text, history)
    if found.said:
        say(f"\n{bold('No memory is shown, but you said:')}")
        say("\n".join(_row(hit, text) for hit in found.said))


def _print_reading(found: Explanation, history: bool) -> None:
    print_fields(
        [
            ("Searched for", one_line(found.subject, 200) + " (by keywords only)" * (not found.by_meaning)),
            ("Terms", one_line(" ".join(found.terms), 200)),
            ("Cues", ", ".join(found.cues)),
            ("Topics", ", ".join(found.topics)),
            ("Time", ", ".join(found.periods)),
            ("Speakers", ", ".join(found.speakers)),
            ("In scope", f"{found.in_scope:,}"),
            ("Floor", None if history else f"{found.floor:.2f}"),
        ]
    )


def _print_fate(fate: Fate, query: str, history: bool) -> None:
    signals = sorted(fate.hit.signals.items(), key=lambda signal: -abs(signal[1]))
    say(f"\n{_row(fate.hit, query, with_project=not fate.in_scope)}")
    print_fields(
        [
            ("  scope", None if fate.in_scope else "out of scope"),
            ("  found by", ", ".join(fate.routes) or "no route"),
            ("  signals", ", ".join(f"{name} {value:+.2f}" for name, value in signals if abs(value) >= 0.005)),
            ("  score", f"{fate.hit.score:.2f}" + f", of which relevance {fate.hit.relevance:.2f}" * (not history)),
            ("  rank", fate.rank or "none"),
            ("  on a prompt", None if history else "shown" if fate.shown else f"cut: {fate.cut}"),
        ]
    )


def _row(hit: Hit, query: str, *, with_project: bool = False) -> str:
    if hit.memory:
        return memory_row(hit.memory, with_project=with_project)
    return match_line(hit.turn, query, TURN_CHARACTERS) if hit.turn else ""
