import re
import tomllib
from pathlib import Path

import pytest

from holdover.interfaces.cli import app
from holdover.memory import to_plain
from holdover.settings import Settings, load_settings

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]}


def blocks(language):
    return [block for text in PAGES.values() for block in re.findall(rf"```{language}\n(.*?)```", text, re.S)]


@pytest.mark.parametrize("example", blocks("python"), ids=range(len(blocks("python"))))
def test_an_example_runs_and_checks_itself(example, store_kind):
    if store_kind == "postgres" and "back_up(" in example:
        pytest.skip("Backups are of SQLite's files.")
    assert "assert " in example
    exec(example, {})


def test_every_command_is_documented():
    documented = set(re.findall(r"`holdover ([a-z]+)", PAGES[ROOT / "docs" / "commands.md"]))
    assert documented == {command.name for command in app.registered_commands}


def test_every_setting_is_documented_with_its_default(machine):
    rows = re.findall(r"^\| `(\w+)` \| `(.*?)` \|", PAGES[ROOT / "docs" / "settings.md"], re.M)
    documented = tomllib.loads("\n".join(f"{name} = {default}" for name, default in rows))
    assert documented == to_plain(Settings())
    machine.configure(blocks("toml")[0])
    assert load_settings().capture_unattended


def test_links_lead_somewhere():
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\(([\w/.-]+\.md)(?:#([\w-]+))?\)", text):
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text(encoding="utf-8"), re.M)
            assert anchor in ["", *(re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings)]
