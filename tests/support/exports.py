"""A store with something of every kind in it, and ways to look at one whole."""

import io
import json
from datetime import timedelta
from operator import itemgetter

from holdover import Holdover
from holdover.capture import files, summaries
from holdover.capture.intake import turns
from holdover.capture.observe import pass_over
from holdover.sources.records import RECORDS
from holdover.store.checkouts import Checkout
from holdover.store.imported import ImportedEntries
from holdover.store.marks import Marks

AWKWARD = "Keep this:\n\n  - a list <!-- id=0 --> &amp; `code`  \n\t# 标题 🙂\u2028~~end~~"


def opened(clock, user="ana", **settings):
    return Holdover(user=user, clock=clock, **{"project": "shop", "embedding": False} | settings)


def take(mem, path, **options):
    """Each record goes to its own project, as it does when none is named."""
    return mem.in_project(None).import_from(path, **options)


def furnish(mem):
    store, space = mem._store, mem._space
    mem.remember("We use npm.", type="decision")
    mem.remember("We use pnpm.", type="decision", tags=["tooling", "odd tag"], importance=4)
    mem.revise(mem.remember("The staging host is tango.").id, "The staging host is tango, behind the VPN.")
    mem.forget(mem.remember("Invoices are sent on Fridays.").id)
    mem.done(mem.remember("Renew the certificate", type="todo").id)
    mem.remember("Write the release notes", type="todo", importance=1)
    mem.remember("I am allergic to peanuts.")
    mem.remember(AWKWARD, type="fact", scope="project")
    mem.in_project("项目甲").remember("数据库连接池的上限是二十。")
    mem.erase(mem.remember("The old office was in Leeds.").id)
    mem.as_model("s1").remember("Deploys need two approvals.")
    said = ["Remember: the queue is called jobs-main.", "Noted.", "What about retries?", "Three, with backoff."]
    roles = ["user", "assistant"] * 2
    mem.observe([{"role": role, "content": text, "name": "Ana"} for role, text in zip(roles, said, strict=True)], "s1")
    mem.observe([{"role": "user", "content": "Only history here.", "id": "h1"}], "s2", capture=False)
    pass_over(space, list(turns([{"role": "user", "content": "Paused."}], "s3", "shop", store.now(), mem.settings)))
    mem.approve_tags("ops")
    mem.merge_tags("ops", into="operations")
    topic = [mem.remember(text) for text in ("Logs are kept for auditors.", "Metrics go to the wall screen.")]
    files.put_file(space, files.File("shop", "notes/plan.md", " # Plan\n", store.now() - timedelta(days=1)))
    store.spend.reserve(1_200, 10_000)
    with store.writing():
        summaries.summarise(space, topic)
        store.sessions.mark_shown("s1", [topic[0].id])
        store.sessions.mark_used("s1", topic[0].id)
        store.sessions.save("s3", "shop", paused=True, transcript="/x/s3.jsonl", read_to=9, todos={"1": "Tidy up"})
        store.checkouts.save(Checkout("/code/shop", "1", "/code/shop/.git", "example.com/ana/shop", "ab", "shop"))
        store.table(ImportedEntries).add(["0" * 24], topic[0].id)
        store.table(Marks).add("shop", "Who reads the logs?", [topic[0].id])
        store.table(Marks).add(None, "Good morning", [])


def exported(mem, **options):
    mem.export(file := io.BytesIO(), **options)
    return file.getvalue().decode()


def records(mem, **options):
    return [json.loads(line) for line in exported(mem, **options).splitlines()]


def as_file(folder, content, name="export.jsonl"):
    text = content if isinstance(content, str) else "".join(json.dumps(record) + "\n" for record in content)
    (path := folder / name).write_bytes(text.encode())
    return path


def tables(mem, but=("audit",)):
    """Read off the database, and not through an export, which could hide its own fault."""
    found = {}
    for model in RECORDS.values():
        columns = [name for name in model.columns() if (model.table, name) != ("files", "turn_key")]
        columns += ["terms"] * (model.table == "turns")
        where = "user_id = :user" + " AND session <> '/memories'" * (model.table == "turns")
        order = " ORDER BY position" * (model.table == "turns")
        sql = f"SELECT {', '.join(columns)} FROM {model.table} WHERE {where}{order}"
        rows = mem._store.database.rows(sql, {"user": mem.settings.user})
        by_session = order and itemgetter(columns.index("project"), columns.index("session"))  # SQL sees them sealed
        found[model.table] = sorted(rows, key=by_session or repr)
    return {table: rows for table, rows in found.items() if table not in but}


def contents(mem, status="active"):
    return sorted(memory.content for memory in mem.memories(status, all_projects=True))
