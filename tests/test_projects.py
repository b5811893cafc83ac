import shutil
from pathlib import Path

import pytest
from support.machine import git
from support.sessions import Session, contents, said

from holdover import ExcludedError, Holdover, NotFoundError

RULE = "We use pnpm here."


def knows(folder):
    with Holdover(project=folder) as mem:
        return RULE in contents(mem.memories())


def teach(folder):
    with Holdover(project=folder) as mem:
        mem.remember(RULE)
    return folder


@pytest.mark.parametrize(("first", "second"), [("a/api", "b/api"), ("项目甲", "项目乙"), ("a-b", "a/b")])
@pytest.mark.parametrize("kind", ["repository", "plain folder", "deleted before the import"])
def test_lookalike_folders_are_kept_apart(machine, first, second, kind):
    folders = [machine.repository(name) if kind == "repository" else machine.home / name for name in (first, second)]
    for folder, tool in zip(folders, ["pnpm", "yarn"], strict=True):
        if kind == "plain folder":
            folder.mkdir(parents=True)
        Session(machine, folder).user(f"We use {tool} here.")
    with Holdover() as mem:
        mem.import_transcripts(machine.claude)
        assert [contents(mem.in_project(folder).memories()) for folder in folders] == [[RULE], ["We use yarn here."]]


def test_subfolders_and_worktrees_share_even_after_the_worktree_is_removed(machine):
    shop, tree = machine.repository("shop"), machine.home / "elsewhere"
    git(shop, "worktree", "add", tree)
    (shop / "src").mkdir()
    teach(tree)
    Session(machine, tree).user("Always sign commits.")
    git(shop, "worktree", "remove", tree)
    assert knows(shop / "src")
    machine.ok("import")
    assert set(machine.contents("--project", "shop")) == {RULE, "Always sign commits."}


def test_a_move_a_rename_and_a_new_remote_lose_nothing(machine):
    shop = teach(machine.repository("shop", remote="git@example.com:a/shop.git"))
    git(shop, "remote", "set-url", "origin", "https://example.org/b/store")
    moved = shop.rename(machine.home / "store")
    assert not knows(machine.repository("shop"))
    assert knows(moved)


def test_a_copy_that_lost_its_times_is_known_by_its_reflog(machine):
    shop = teach(machine.repository("shop"))
    restored = shutil.copytree(shop, machine.home / "restored", copy_function=shutil.copyfile)
    shutil.rmtree(shop)
    assert knows(restored)


def test_clones_of_one_remote_share(machine):
    teach(machine.repository("one", remote="git@example.com:Team/shop.git"))
    assert knows(machine.repository("two", remote="https://me@example.com/team/shop"))
    assert not knows(machine.repository("three", remote="https://example.com/fork/shop"))


def test_a_clone_of_a_template_can_be_given_a_project_of_its_own(machine):
    first, second = (teach(machine.repository(name, remote="git@example.com:a/template")) for name in ("one", "two"))
    machine.ok("projects", "--separate", cwd=second)
    assert (knows(first), knows(second)) == (True, False)
    assert "No other folder" in machine.error("projects", "--separate", cwd=second)


def test_a_folder_keeps_its_memories_when_it_becomes_a_repository(machine):
    (folder := machine.home / "idea").mkdir()
    teach(folder)
    git(folder, "init")
    assert knows(folder)
    assert knows(folder.rename(machine.home / "product"))


def test_a_repository_of_dotfiles_does_not_swallow_the_home(machine):
    git(machine.home, "init")
    for name in ("one", "two"):
        (machine.home / name).mkdir()
    teach(Path("one"))
    assert knows(machine.home / "one")
    assert not knows(machine.home / "two")


def test_a_renamed_project_still_knows_its_turns(mem):
    talk = said(RULE, "Remember: the narwhal deal closes in May.")
    kept, erased = mem.observe(talk, session="s1").memories
    mem.erase(erased.id)
    mem.move_project("shop", "store")
    renamed = mem.in_project("store")
    assert renamed.observe(talk, session="s1") == (0, [])
    assert contents(renamed.memories(None)) == contents(renamed.sources(kept.id)) == [RULE]
    assert contents(renamed.search_history("pnpm")) == [RULE]


def test_projects_can_be_renamed_and_merged(machine):
    teach(machine.repository("a/api"))
    other = machine.repository("b/api")
    machine.ok("remember", "We use yarn here.", "--at", "2020-01-01", cwd=other)
    assert [project["name"] for project in machine.json("projects")] == ["api", "api-2"]
    with Holdover(project=other) as mem, pytest.raises(NotFoundError):
        mem.move_project("", "api")
    machine.ok("projects", "--move", "api", "api-2")
    assert machine.contents(cwd=other) == [RULE]
    assert machine.json("recall", "pnpm", cwd=other)[0]["memory"]["content"] == RULE


@pytest.mark.parametrize("pattern", ["~/clients", "~/clients/*", "~/Clients/acme/", "acme", "clients/ac*"])
def test_an_excluded_project_is_never_read(machine, pattern):
    acme, tree = machine.repository("clients/acme"), machine.home / "tree"
    git(acme, "worktree", "add", tree)
    machine.configure(f'exclude = ["{pattern}"]\nembedding = false')
    with Holdover() as mem:
        mem.remember("I prefer short answers.")
        with pytest.raises(ExcludedError):
            mem.in_project(acme)
    for folder in (acme / "src", tree):
        session = Session(machine, folder).user("Remember: the narwhal deal closes in May.")
        for event in (session.start(), session.prompt("I prefer short answers"), session.event("Stop")):
            assert machine.hook(event) == ("", "")
    Session(machine, machine.home).user("Hello there").user("The narwhal is here", cwd=str(acme))
    wandering = Session(machine, acme).user("Hello").user("The narwhal again", cwd=str(machine.home))
    machine.hook(wandering.prompt("Hello") | {"cwd": str(machine.home)})
    report = machine.json("import")
    assert (report["turns"], report["skipped"]["session in an excluded project"]) == (1, 3)
    assert b"narwhal" not in machine.decrypted()
    assert b"acme" not in machine.decrypted().replace(str(machine.root).encode(), b"")
