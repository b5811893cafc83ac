"""The person's own Claude Code, run as `claude -p`. Holdover never sees its credentials."""

import json
import os
import shutil
import subprocess
import tempfile
from typing import Any

from pydantic import BaseModel, ValidationError

from holdover.errors import LlmError
from holdover.models.llm import Reply, Request, refused
from holdover.settings import NESTED, Settings
from holdover.text.lines import one_line

_MODEL = "haiku"
# No hooks, plugins, servers, CLAUDE.md, tools or transcript. `--bare` would also drop the person's login.
_PLAIN = ["--safe-mode", "--strict-mcp-config", "--disable-slash-commands", "--no-session-persistence", "--tools", ""]
_ENVIRONMENT = {
    NESTED: "1",  # managed hooks run even in safe mode
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # or an "@path" in a turn would send that file
    "CLAUDE_CODE_MAX_RETRIES": "0",
}


class _Result(BaseModel):
    is_error: bool
    api_error_status: int | None = None
    result: str | None = None
    structured_output: Any = None
    usage: dict[str, Any] = {}


def complete(settings: Settings, request: Request) -> Reply:
    result = _run(settings, request)
    if result.is_error and result.api_error_status:
        raise refused("Claude Code's API", result.api_error_status)
    # With a client that never reached the model, the result is the client's own message, such as "Not logged in".
    tokens = sum(count for name, count in result.usage.items() if name.endswith("_tokens") and isinstance(count, int))
    if result.is_error and not tokens:
        raise LlmError(f"`claude -p` failed: {one_line(result.result or 'it gave no reason', 160)}")
    text = result.result if result.structured_output is None else json.dumps(result.structured_output)
    return Reply(text or "", tokens or None)


def _run(settings: Settings, request: Request) -> _Result:
    if not (program := shutil.which(os.path.expanduser(settings.llm_command))):
        raise LlmError(f"Cannot find the program {settings.llm_command!r}. Set llm_command to its path.")
    model = [f"--model={settings.llm_model or _MODEL}", "--effort", "low"]
    task = [f"--system-prompt={request.instructions}", "--output-format", "json"]
    with tempfile.TemporaryDirectory() as empty:
        try:
            done = subprocess.run(
                [os.path.abspath(program), "-p", *_PLAIN, *model, *task, "--json-schema", json.dumps(request.schema)],
                input=request.text.encode(),
                capture_output=True,
                cwd=empty,
                env=os.environ | _ENVIRONMENT | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": str(request.max_tokens)},
                timeout=settings.llm_seconds,
            )
        except subprocess.TimeoutExpired:
            raise LlmError(f"`claude -p` did not answer in {settings.llm_seconds:g} seconds.", billed=True) from None
        except OSError as error:
            raise LlmError(f"Cannot run {program}: {error.strerror}.") from None
    try:
        return _Result.model_validate_json(done.stdout)
    except ValidationError:
        said = one_line(done.stderr.decode(errors="replace"), 160)
        raise LlmError(f"`claude -p` gave no result (exit code {done.returncode}). {said}".strip()) from None
