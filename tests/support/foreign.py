"""Writes files in the shapes that other programs do."""

import json
import sqlite3
import uuid
import zipfile
from contextlib import closing

from holdover import Holdover

MAY = 1_746_700_000  # 2025-05-08


def keywords_only(**settings):
    return Holdover(embedding=False, **settings)


def stored(memory, status=None):
    return sorted(each.content for each in memory.memories(status=status, all_projects=True))


def by_project(memory):
    return {each.content: each.project for each in memory.memories(all_projects=True)}


def history(memory):
    return memory._store.database.rows("SELECT role, content FROM turns WHERE kept = 1 ORDER BY position")


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str | bytes) else json.dumps(content, indent=1)
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content if isinstance(content, str | bytes) else json.dumps(content))
    return path


def fill(connection, table, rows):
    connection.execute(f"CREATE TABLE {table} ({', '.join(rows[0])})")
    connection.executemany(f"INSERT INTO {table} VALUES ({', '.join(f':{name}' for name in rows[0])})", rows)
    connection.commit()


def database(path, **tables):
    with closing(sqlite3.connect(path)) as connection:
        for table, rows in tables.items():
            fill(connection, table, rows)
    return path


def chatgpt(*messages, at=MAY):
    """Each message is a text, from the person and the assistant in turn, or else its own fields."""
    nodes, parent = {"root": {"message": None, "parent": None}}, "root"
    for number, given in enumerate(messages):
        message = {"author": {"role": ("user", "assistant")[number % 2]}, "create_time": at + number}
        message |= {"content": {"content_type": "text", "parts": [given]}} if isinstance(given, str) else given
        key = str(uuid.uuid4())
        nodes[key], parent = {"message": message, "parent": parent}, key
    return {"id": str(uuid.uuid4()), "create_time": at, "mapping": nodes, "current_node": parent}


def claude_ai(*texts):
    messages = [
        {"uuid": str(uuid.uuid4()), "sender": ("human", "assistant")[number % 2], "text": text, "content": []}
        for number, text in enumerate(texts)
    ]
    return {"uuid": str(uuid.uuid4()), "created_at": "2025-05-08T10:00:00Z", "chat_messages": messages}


def codex(folder, *texts, **meta):
    def line(type, payload):
        return {"timestamp": "2025-05-08T10:00:00Z", "type": type, "payload": payload}

    records = [line("session_meta", {"id": str(uuid.uuid4()), "cwd": str(folder), "source": "cli"} | meta)]
    for text in texts:
        role, text = text if isinstance(text, tuple) else ("user", text)
        content = [{"type": "input_text", "text": text}]
        records.append(line("response_item", {"type": "message", "role": role, "content": content}))
        records.append(line("event_msg", {"type": "user_message", "message": text}))
    return lines(records)


def claude_mem(*sessions):
    """The tables, from each session's folder and the title of its one observation."""
    tables = {"sdk_sessions": [], "observations": [], "tool_uses": [], "user_prompts": []}
    for number, (folder, title) in enumerate(sessions):
        ids = {"content_session_id": f"s{number}", "memory_session_id": f"m{number}", "project": "api"}
        row = {"id": number, "created_at_epoch": (MAY + number) * 1000}
        tables["sdk_sessions"].append(ids)
        tables["tool_uses"].append(ids | {"cwd": folder, "tool_response": "TOOL OUTPUT"})
        tables["user_prompts"].append(row | {"content_session_id": f"s{number}", "prompt_text": f"Question {number}?"})
        told = {"type": "decision", "title": title, "text": None, "narrative": None, "facts": "[]"}
        tables["observations"].append(row | told | {"memory_session_id": f"m{number}", "project": "api"})
    return tables
