"""`holdover hook`: one event on standard input, at most one line of JSON on standard output, and always exit code 0."""

import json
import os
import sys
from contextlib import suppress
from typing import Any

from holdover import InputError
from holdover.interfaces.claude_code.hooks import EVENTS, LOCK_SECONDS, Event, answer, failure
from holdover.interfaces.opening import open_memory
from holdover.settings import NESTED, store_folder
from holdover.workspace import ModelUse

MAX_INPUT_BYTES = 64 * 2**20


def run_hook(user: str | None = None) -> None:
    name, home = "", None
    try:
        home = store_folder()
        payload = _payload()
        if (name := str(payload.get("hook_event_name"))) not in EVENTS or os.environ.get(NESTED):
            return
        event = Event.parse(payload)
        # Only a prompt is worth loading the model for, and no hook ever downloads it.
        model: ModelUse = "local" if name == "UserPromptSubmit" else "none"
        with open_memory(user, None, model, "hook", lock_seconds=LOCK_SECONDS) as memory:
            result = answer(memory, event, in_server=False)
    except Exception as error:  # noqa: BLE001 - the edge: nothing that goes wrong here may get in the person's way
        result = failure(error, home)
    if output := result.as_json(name):
        with suppress(OSError):
            print(output, flush=True)


def _payload() -> dict[str, Any]:
    data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise InputError("The hook's input is over 64 MiB.")
    try:
        payload = json.loads(data.decode("utf-8-sig", errors="replace"))
    except ValueError, RecursionError:
        payload = None
    if not isinstance(payload, dict):
        raise InputError("The hook's input is not a JSON object.")
    return payload
