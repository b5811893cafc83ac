"""Writes transcripts and hook payloads in the shapes that Claude Code does."""

import json
import uuid
from datetime import UTC, datetime


class Session:
    def __init__(self, machine, folder, entrypoint="cli"):
        self.id, self.folder, self.entrypoint = str(uuid.uuid4()), folder, entrypoint
        self.path = machine.claude / "projects" / "sessions" / f"{self.id}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)

    def write(self, type, at=None, **fields):
        record = {"type": type, "uuid": str(uuid.uuid4()), "sessionId": self.id, "cwd": str(self.folder)}
        record |= {"timestamp": at or datetime.now(UTC).isoformat(), "entrypoint": self.entrypoint}
        with self.path.open("a", encoding="utf-8", errors="backslashreplace") as file:
            file.write(json.dumps(record | fields, ensure_ascii=False) + "\n")
        return self

    def user(self, content, **fields):
        return self.write("user", message={"role": "user", "content": content}, **fields)

    def assistant(self, text, **fields):
        return self.write(
            "assistant", message={"role": "assistant", "content": [{"type": "text", "text": text}]}, **fields
        )

    def tool(self, name, given, output="", result=None):
        call = {"type": "tool_use", "id": "toolu_1", "name": name, "input": given}
        self.write("assistant", message={"role": "assistant", "content": [call]})
        return self.user([{"type": "tool_result", "tool_use_id": "toolu_1", "content": output}], toolUseResult=result)

    def event(self, name, **fields):
        common = {"session_id": self.id, "transcript_path": str(self.path), "cwd": str(self.folder)}
        return {"hook_event_name": name} | common | fields

    def start(self, source="startup"):
        return self.event("SessionStart", source=source)

    def prompt(self, text):
        return self.event("UserPromptSubmit", prompt=text)


def said(*texts, **fields):
    return [{"role": "user", "content": text} | fields for text in texts]


def contents(found):
    """Of memories, or of the hits that hold them."""
    return [(getattr(each, "memory", None) or getattr(each, "turn", None) or each).content for each in found]
