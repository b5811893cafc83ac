"""The offer of a language model that `holdover install` makes. Nothing but the person's answer turns one on."""

import sys
from importlib.util import find_spec

from holdover import InputError
from holdover.interfaces.cli.output import bold, say
from holdover.settings import given_settings, load_settings, save_setting

_OFFERS = {
    "off": "None. Capture is local and free, and nothing leaves this machine",
    "claude": "Your own Claude Code, as `claude -p`. It counts against your plan's limits",
    "anthropic": "The Anthropic API, with your key",
    "openai": "An OpenAI-compatible server, such as Ollama",
}


def chosen(llm: str | None, model: str | None, url: str | None, *, may_ask: bool) -> dict[str, str]:
    """The settings to save, checked. A choice that was made before is not asked again."""
    if llm is None and may_ask and sys.stdin.isatty() and "llm" not in given_settings():
        llm, model, url = _ask()
    given = {name: value for name, value in (("llm", llm), ("llm_model", model), ("llm_url", url)) if value is not None}
    if llm and load_settings({"llm": llm}).llm != load_settings().llm:
        given = {"llm_model": "", "llm_url": ""} | given  # one provider's address must not get another's key
    if (settings := load_settings(given)).llm == "openai" and not settings.llm_model and given:
        raise InputError("An OpenAI-compatible server needs a model's name. Add --llm-model NAME.")
    if settings.llm == "anthropic" and given and not find_spec("anthropic"):
        raise InputError("The Anthropic SDK is not installed. Install Holdover with its `anthropic` extra first.")
    return given


def save(choice: dict[str, str]) -> None:
    for name, value in choice.items():
        save_setting(name, value or None)


def explain() -> None:
    if not (settings := load_settings()).has_llm:
        say("Capture is local and free. `holdover install --llm PROVIDER` adds a language model.")
        return
    say(
        "Redacted prompts are also read by a language model "
        f"({settings.llm}), up to {settings.llm_daily_tokens:,} tokens a day."
    )
    if settings.llm == "anthropic" and not settings.llm_key_command:
        say("Give it a key with `holdover config llm_key_command '<a command that prints it>'`, or HOLDOVER_LLM_KEY.")


def _ask() -> tuple[str, str | None, str | None]:
    import click

    from holdover.models.llm import OLLAMA

    say(bold("Should a language model also read your prompts, to catch more and word it better?"))
    for name, offer in _OFFERS.items():
        say(f"  {name:<10} {offer}")
    llm = click.prompt(
        "Which", default="off", type=click.Choice(list(_OFFERS), case_sensitive=False), show_choices=False
    )
    if llm != "openai":
        return llm, None, None
    return llm, click.prompt("The model's name"), click.prompt("The server's address", default=OLLAMA)
