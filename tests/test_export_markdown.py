"""The Markdown export, edited and imported again."""

import re
from contextlib import nullcontext
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.exports import AWKWARD, as_file, contents, exported, furnish, opened, tables, take
from typer.testing import CliRunner

from holdover import InputError
from holdover.interfaces.cli import app
from holdover.sources.export_markdown import written
from holdover.sources.inputs import Input
from holdover.sources.markdown_bullets import MarkdownFile


@pytest.fixture
def ana(clock):
    with opened(clock) as mem:
        mem.remember("We use pnpm.", type="decision", tags=["tooling"], importance=4)
        mem.remember("The staging host is tango.", type="fact")
        mem.remember("Renew the certificate", type="todo")
        mem.remember("I prefer short answers.", type="preference")
        yield mem


@pytest.fixture
def text(ana):
    return exported(ana, format="markdown")


@pytest.fixture
def send(ana, tmp_path):
    return lambda text, to=ana, **options: take(to, as_file(tmp_path, text, "memories.md"), **options)


def one(mem, words):
    (found,) = (memory for memory in mem.memories(all_projects=True) if words in memory.content)
    return found


def line_of(text, words):
    return next(line for line in text.splitlines(keepends=True) if words in line)


def test_it_is_grouped_by_project_and_type(text):
    assert " ".join(re.sub(r"<!--.*?-->", "", text, flags=re.S).split()) == (
        "# Holdover memories ## Global ### Preferences - I prefer short answers. ## Project: shop ### Decisions "
        "- We use pnpm. ### Facts - The staging host is tango. ### Todos - [ ] Renew the certificate"
    )


def test_an_unchanged_file_changes_nothing_however_it_was_saved(ana, send):
    furnish(ana)
    text = exported(ana, format="markdown")
    ana.revise(one(ana, "release").id, "Changed since the export")
    before = tables(ana)
    for variant in (
        text,
        "\ufeff" + text.replace("\n", "\r\n"),
        re.sub(r"(?m)^- ", "* ", text).replace("### Facts", "### FACTS ###").replace("Project:", "project :"),
        re.sub(r"(?m)-->$", "-->  ", text).rstrip(),
        text[text.index("## Global") :],
        re.sub(r"(?m)^.*pnpm.*\n", "", text),
    ):
        assert set(send(variant).skipped) == {"bullet that is unchanged, or was imported before"}
    assert tables(ana) == before


def test_edits_are_carried_out_once(ana, text, send):
    host, todo, taste = one(ana, "tango"), one(ana, "certificate"), one(ana, "short")
    text = (
        text.replace("tango", "bravo")
        .replace("[ ]", "[X]")
        .replace("importance=4 tags=tooling", "importance=5 tags=db, ci")
    )
    text = text.replace("I prefer short answers.", "~~I prefer short answers.~~")
    text = text.replace("### Facts\n", "### Facts\n\n- Backups run at night,\nfrom the replica.\n")
    text += "- [ ] Order a new router\n\n## Project: 博客\n\n1. Posts are in Markdown. <!-- importance=5 -->\n"
    before = tables(ana)
    foreseen = send(text, dry_run=True)
    assert tables(ana) == before

    report = send(text)
    assert (report.memories, report.changed) == (foreseen.memories, foreseen.changed) == (3, 4)
    assert [each.content for each in ana.history(host.id)] == [host.content, "The staging host is bravo."]
    assert (ana.get(todo.id).reason, ana.get(taste.id).reason) == ("done", "forgotten")
    assert (one(ana, "pnpm").importance, one(ana, "pnpm").tags[0]) == (5, "database")
    assert one(ana, "Backups")[1:3] == ("fact", "Backups run at night,\nfrom the replica.")
    assert (one(ana, "router").type, one(ana, "Posts").project, one(ana, "Posts").importance) == ("todo", "博客", 5)

    ana.erase(one(ana, "router").id)
    ana.forget(one(ana, "Backups").id)
    ana.restore(todo.id)
    ana.revise(host.id, "The staging host is delta.")
    before = tables(ana)
    send(text)
    assert tables(ana) == before


def test_a_file_can_be_edited_and_imported_again_and_again(ana, text, send):
    for host in ("bravo", "delta", "bravo"):
        send(text.replace("tango", host))
        assert one(ana, "staging").content == f"The staging host is {host}."
    send(text)
    assert one(ana, "staging").content == "The staging host is bravo."


def test_a_moved_bullet_changes_project_and_type(ana, text, send):
    memory, line = one(ana, "tango"), line_of(text, "tango")
    send(text.replace(line, "").replace("### Preferences\n", f"### Preferences\n{line}"))
    assert (ana.get(memory.id).project, ana.get(memory.id).type) == (None, "preference")


def test_an_edit_in_both_places_is_put_to_the_person(ana, text, send):
    host = ana.revise(one(ana, "tango").id, "The staging host is delta.")
    ana.forget(one(ana, "pnpm").id)
    ana.erase(one(ana, "short").id)
    for _ in range(2):
        send(text.replace("tango", "bravo").replace("pnpm", "bun").replace("short", "brief"))
    assert contents(ana) == ["Renew the certificate", host.content]
    (review,) = ana.reviews()
    ana.resolve(review.id, accept=True)
    assert one(ana, "staging").content == "The staging host is bravo."


def test_a_new_bullet_is_redacted_and_reconciled(ana, text, send):
    send(text.replace("### Decisions\n", "### Decisions\n- We use yarn.\n- The admin password is hunter2x9\n"))
    assert [each.content for each in ana.history(one(ana, "yarn").id)] == ["We use pnpm.", "We use yarn."]
    assert "hunter2x9" not in exported(ana)


def test_another_store_gets_the_memories(ana, clock, send):
    ana.remember(AWKWARD, scope="project")
    with opened(clock, "ben") as ben:
        send(exported(ana, format="markdown"), ben)
        assert sorted(each[:7] for each in ben.memories()) == sorted(each[:7] for each in ana.memories())


def test_a_malformed_file_names_the_line_and_changes_nothing(ana, text, send):
    text, before = text.replace("short", "brief"), tables(ana)
    line = line_of(text, "tango")
    for old, new, message in [
        (line, line + line, "also on line"),
        (line, line[2:], "must be a bullet"),
        (line, line.replace("- ", "- [x] ", 1), "only a todo"),
        (line, line.replace("-->", ""), "never closed"),
        (line, line.replace("id=", "id=zz"), "id in its comment"),
        (line, line.replace("importance=", "importance=1"), "Importance must be"),
        (line, line.replace("tango", "x" * 9_000), "at most 8,000"),
        ("### Facts", "## Misc", "a heading must be"),
        ("version=1", "version=2", "newer Holdover"),
    ]:
        with pytest.raises(InputError, match=rf"memories.md, line \d+: .*{message}"):
            send(text.replace(old, new))
    assert tables(ana) == before


PIECES = [
    *"\n\t -*#[]x~&;<>`\\%,=a字\u2028\xa0",
    "\n\n",
    "<!--",
    "-->",
    "&amp;",
    "&#32;",
    "```",
    "[ ]",
    "~~",
    "1.",
    "id=",
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)


@settings(max_examples=150)
@given(st.lists(texts, min_size=1, max_size=3), texts, texts.filter(lambda tag: tag.strip() == tag), st.booleans())
def test_any_text_reads_back_exactly(tmp_path, statements, project, tag, is_todo):
    now = datetime.now(UTC)
    shared = {"project": project, "type": "todo" if is_todo else "fact", "tags": [tag], "importance": 3, "said_at": now}
    memories = [shared | {"id": f"{number:016x}", "content": text} for number, text in enumerate(statements)]
    path = as_file(tmp_path, "".join(written(memories, now, None)), "any.md")
    bullets = list(MarkdownFile(Input("any.md", lambda: path.open("rb"), 1, None)))
    assert [bullet.content for bullet in bullets] == statements
    assert all(each.is_as_exported() and not each.is_ticked and not each.is_struck for each in bullets)


@pytest.mark.parametrize(("editor", "message"), [("sed -i.old s/tango/bravo/", None), ("false", "Check .EDITOR")])
def test_edit_opens_the_editor(ana, monkeypatch, editor, message):
    monkeypatch.setenv("HOLDOVER_EMBEDDING", "false")
    monkeypatch.setenv("VISUAL", editor)
    with pytest.raises(InputError, match=message) if message else nullcontext():
        CliRunner().invoke(app, ["edit", one(ana, "tango").id, "--user", "ana"], catch_exceptions=False)
    assert one(ana, "tango" if message else "bravo")
