import os

from holdover import Holdover


def test_a_memorys_life(machine):
    saved = machine.json("remember", "We", "use", "[bold]npm", "--type", "Decision", "--tag", "a,b", "--pin")
    assert (saved["content"], saved["tags"], saved["importance"], saved["project"]) == (
        "We use [bold]npm",
        ["a", "b"],
        5,
        "home",
    )
    short = saved["id"][:8]
    assert f"{short}  " in machine.ok("recall", "npm")
    assert "We use [bold]npm" in machine.ok("list")
    machine.ok("edit", short, "We use yarn")
    assert "Replaces" in machine.ok("remember", "We use pnpm")
    assert [each["content"] for each in machine.json("show", short)["history"]] == [
        "We use [bold]npm",
        "We use yarn",
        "We use pnpm",
    ]
    assert "superseded (replaced)" in machine.ok("show", short)
    machine.ok("restore", short)
    assert machine.contents() == ["We use yarn"]
    machine.ok("forget", short)
    assert (machine.contents(), machine.contents("--status", "archived")) == ([], ["We use yarn"])
    assert "--yes" in machine.error("erase", short)
    assert "We use pnpm" in machine.ok("erase", short, "--yes")
    assert "No memory has the id" in machine.error("show", short)


def test_todos_users_projects_and_history(machine):
    todo = machine.json("remember", "TODO: renew the domain", "--user", "ana", "--project", "shop")
    assert machine.contents("--project", "shop") == machine.contents("--user", "ana") == []
    assert machine.contents("--user", "ana", "--all", "--type", "todo") == [todo["content"]]
    assert "not in the project" in machine.error("erase", todo["id"], "--yes", "--user", "ana", "--project", "blog")
    assert "not in the project" in machine.error("edit", todo["id"], "--pin", "--user", "ana", "--project", "blog")
    assert machine.json("done", todo["id"], "--user", "ana")["reason"] == "done"
    with Holdover(project="shop") as mem:
        mem.observe([{"role": "user", "content": "Why is checkout slow?", "id": "t1"}])
    assert machine.json("recall", "checkout", "--history", "--project", "shop")[0]["turn"]["id"] == "t1"
    assert "user] Why is checkout slow?" in machine.ok("recall", "checkout", "--history", "--all")


def test_an_empty_store_says_what_to_do(machine):
    assert "holdover import" in machine.ok("list")
    assert "holdover install" in machine.ok("status")
    assert (
        machine.json("list") == machine.json("recall", "x") == machine.json("projects") == machine.json("review") == []
    )
    assert "no past sessions" in machine.error("import")
    secret = machine.ok("key", "--show").strip()
    assert secret == (machine.config / "key").read_text().strip()
    assert secret not in machine.ok("key") + machine.ok("key", "--json") + machine.ok("status") + machine.ok("config")


def test_review_by_script_and_by_key(machine):
    with Holdover() as mem:
        for content in ("The scanners speak FTP.", "The kiosk has no keyboard."):
            mem.as_model(None).remember(content)
    assert "The scanners speak FTP." in machine.ok("review")
    assert len(machine.json("review", "--reject", machine.json("review")[0]["id"])) == 1
    machine.in_terminal("review", answers=[("q quit", "y")])
    assert machine.contents() == ["The kiosk has no keyboard."]


def test_at_a_terminal_edit_opens_the_editor_and_erase_asks(machine):
    saved = machine.json("remember", "The office is on floor 3")
    editor = {"VISUAL": "sh -c 'sleep 1; echo The office is on floor 4 > $0'"}
    assert "Changed" in machine.in_terminal("edit", saved["id"], env=editor)
    machine.in_terminal("erase", saved["id"], answers=[("for good?", "n\n")], code=1)
    assert machine.contents() == ["The office is on floor 4"]


def test_the_demo_captures_changes_and_recalls_in_a_store_of_its_own(machine):
    machine.configure("capture = false")
    output = machine.ok("demo")
    before, _, today = output.partition("Today")
    assert "replaces: We're using pnpm here, never npm." in before
    assert "replaces: 我们的数据库用 MySQL。" in before
    assert "recalled: 数据库改用 PostgreSQL 了。" in today
    assert "nothing recalled" in today
    assert "MySQL" not in today
    assert not machine.store.exists()
    assert os.listdir(os.environ["TMPDIR"]) == []
