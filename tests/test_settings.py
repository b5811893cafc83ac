import pytest

from holdover import Holdover, SettingsError
from holdover.settings import Settings, load_settings


def test_the_environment_overrides_the_file_and_arguments_override_both(machine, monkeypatch):
    machine.configure("brief_items = 3\ncontext_items = 3\ncandidates = 3")
    monkeypatch.setenv("HOLDOVER_CONTEXT_ITEMS", "4")
    monkeypatch.setenv("HOLDOVER_CANDIDATES", "4")
    assert load_settings({"candidates": 5}) == Settings(brief_items=3, context_items=4, candidates=5)


def test_a_file_as_people_save_it(machine):
    machine.configure("")
    (machine.config / "config.toml").write_bytes(
        '\ufeff# 设置\r\nCapture-Unattended = "Yes"\r\nexclude = "a, b"\r\n'.encode()
    )
    assert load_settings() == Settings(capture_unattended=True, exclude=("a", "b"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("brief_itmes = 3", "Did you mean 'brief_items'"),
        ("brief_items = 'many'", "whole number from 0 to 200"),
        ("confidence = nan", "a number from"),
        ("history = 'perhaps'", "true or false"),
        ("exclude = [1]", "list of strings"),
        ("log_level = 'loud'", "debug, info"),
        ("\nhistory = \n", "line 2"),
    ],
)
def test_a_bad_setting_names_the_file_and_the_cause(machine, text, cause):
    machine.configure(text)
    with pytest.raises(SettingsError, match=cause) as error:
        Holdover()
    assert "config.toml" in str(error.value)
    assert not machine.store.exists()


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("HOLDOVER_INJECT_CHARACTERS", "20000")
    with pytest.raises(SettingsError, match="HOLDOVER_INJECT_CHARACTERS"):
        load_settings()


def test_the_config_command_keeps_comments_and_can_mend_a_bad_file(machine):
    machine.configure("# mine\nhistroy = false\n")
    machine.ok("config", "histroy", "--unset")
    machine.ok("config", "exclude", "~/a,~/b")
    assert "whole number" in machine.error("config", "brief_items", "x")
    assert "Did you mean" in machine.error("config", "exlude")
    assert (machine.config / "config.toml").read_text() == '# mine\nexclude = ["~/a", "~/b"]\n'
    assert machine.json("config", "exclude") == {"exclude": ["~/a", "~/b"]}
