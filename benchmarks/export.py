"""Export and import at full size: python benchmarks/export.py [--rows 25000] [--gigabytes 1]

It fills a store, exports it, imports that into an empty store while killing the import twice, and compares the two
databases. It then imports a file of a tenth of the size given, and one of the whole size, and prints their peak memory.
Times are CPU time, beside a floor from the same run: parsing each line of the file and inserting it into plain SQLite.
"""

import argparse
import json
import os
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path

from corpus import statements

from holdover import Holdover, Turn
from holdover.capture.drafts import draft, new_id
from holdover.sources.records import RECORDS, check_of
from holdover.store.searchable import Encoded

_IMPORT = "import sys; from holdover import Holdover; Holdover(user=sys.argv[1]).import_from(sys.argv[2])"
_EXPORT = "import sys; from holdover import Holdover; Holdover(user=sys.argv[1]).export(sys.argv[2])"


def fill(memory: Holdover, rows: int) -> None:
    """That many memories and that many turns. Every fifth memory has been replaced by the one before it."""
    store, last = memory._store, None
    model = draft(memory._space, "A model for the rest.", "capture", store.now()).memory
    with store.writing():
        for number, (type, text) in enumerate(statements(rows)):
            project, session, at = f"project-{number // 40 % 7}", str(number // 40), store.now()
            turn = Turn(str(number), ("user", "assistant")[number % 2], text, at, session, project, f"{number:024x}")
            store.turns.add(turn, Encoded(b"") if number % 50 else None)
            new = model._replace(
                id=new_id(), type=type, content=text, project=project, said_at=at, used_count=number % 4
            )
            if number % 5 == 4:
                new = new._replace(status="superseded", reason="replaced", replaced_by=last)
            store.memories.add(new, Encoded(b""))
            store.memories.add_source(last := new.id, turn.key)
            store.audit.record("capture", [new.id])


def contents(user: str) -> dict[str, list[object]]:
    with Holdover(user=user) as memory:
        found = {}
        for model in RECORDS.values():
            where = " WHERE action NOT IN ('import', 'export') ORDER BY number" * (model.table == "audit")
            where += " ORDER BY project, session, position" * (model.table == "turns")
            rows = memory._store.database.rows(f"SELECT {', '.join(model.columns())} FROM {model.table}{where}")
            found[model.table] = rows if where else sorted(rows, key=repr)
        return found


def run(script: str, user: str, path: Path) -> tuple[float, float]:
    """CPU seconds and peak megabytes. Linux would count this process's own peak in a child's `ru_maxrss`."""
    report = "; import time; print(time.process_time(), open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    seconds, peak = subprocess.check_output([sys.executable, "-c", script + report, user, path]).split()
    return float(seconds), int(peak) / 1024


def kill_once_past(user: str, path: Path, table: str, rows: int) -> int:
    with Holdover(user=user) as memory, subprocess.Popen([sys.executable, "-c", _IMPORT, user, path]) as child:
        while (count := memory._store.database.rows(f"SELECT count(*) FROM {table}")[0][0]) < rows:
            assert child.poll() is None
            time.sleep(0.05)
        child.kill()
    return count


def floor(path: Path) -> float:
    start, plain = time.process_time(), path.with_suffix(".sqlite")
    database = sqlite3.connect(plain)
    with database, path.open(encoding="utf-8") as file:
        database.execute("CREATE TABLE lines (kind, line)")
        database.executemany("INSERT INTO lines VALUES (?, ?)", ((json.loads(line)["record"], line) for line in file))
    database.close()
    plain.unlink()
    return time.process_time() - start


def round_trip(folder: Path, rows: int) -> None:
    with Holdover(user="source") as memory:
        fill(memory, rows)
    seconds, peak = run(_EXPORT, "source", path := folder / "export.jsonl")
    least = floor(path)
    print(f"{rows:,} memories and {rows:,} turns: {path.stat().st_size / 1e6:.0f} MB, floor {least:.2f} s")
    print(f"  export  {seconds:6.1f} s  {seconds / least:5.1f} x floor  {peak:4.0f} MB")
    for name in ("import", "repeat"):
        seconds, peak = run(_IMPORT, "whole", path)
        print(f"  {name}  {seconds:6.1f} s  {seconds / least:5.1f} x floor  {peak:4.0f} MB")
    stops = [kill_once_past("killed", path, table, rows // 2) for table in ("memories", "turns")]
    run(_IMPORT, "killed", path)
    assert contents("source") == contents("whole") == contents("killed") and max(stops) < rows
    print(f"  every row is the same, also when killed at {stops[0]:,} memories and again at {stops[1]:,} turns")


def write_large(path: Path, size: float) -> int:
    """Turns of about 2 kB, as history is most of any large store, and a memory for every tenth."""
    rng, texts, now = random.Random(0), [text for _, text in statements(5_000)], datetime.now(UTC).isoformat()
    shared = {"type": "fact", "status": "active", "importance": 3, "confidence": 0.8, "origin": "capture"}
    shared |= dict.fromkeys(("created_at", "updated_at", "said_at"), now)
    with path.open("w", encoding="utf-8") as file:
        count = 0

        def write(kind: str, **fields: object) -> None:
            file.write(json.dumps({"record": kind} | fields, ensure_ascii=False) + "\n")

        write("header", format="holdover", version=1)
        while count % 100 or file.tell() < size:
            key, said = f"{count:024x}", " ".join(rng.choices(texts, k=rng.randint(1, 40)))
            write("turn", key=key, id=key, project="shop", session=str(count // 40), role="user", content=said, at=now)
            if not count % 10:
                id, text = new_id(), rng.choice(texts)
                write(
                    "memory", id=id, content=text, project="shop", check=check_of(id, "fact", "active", text), **shared
                )
                write("source", memory_id=id, turn_key=key)
            count += 1
        write("end", records=count + count // 5)
    return count


def large(folder: Path, size: float) -> None:
    turns = write_large(path := folder / "large.jsonl", size)
    seconds, peak = run(_IMPORT, user := f"large-{size:.0f}", path)
    with Holdover(user=user) as memory:
        assert sum(project.turns for project in memory.projects()) == turns
    print(f"{size / 1e6:,.0f} MB, {turns:,} turns")
    print(f"  import  {seconds:6.1f} s  {seconds / floor(path):5.1f} x floor  {peak:4.0f} MB")
    seconds, peak = run(_EXPORT, user, path)
    print(f"  export  {seconds:6.1f} s  {seconds / floor(path):5.1f} x floor  {peak:4.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=25_000)
    parser.add_argument("--gigabytes", type=float, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(HOLDOVER_HOME=folder, HOLDOVER_KEY=os.urandom(32).hex(), HOLDOVER_DATABASE="")
        os.environ.update(HOLDOVER_EMBEDDING="false")
        if options.rows:
            round_trip(Path(folder), options.rows)
        for share in (0.1, 1) if options.gigabytes else ():
            large(Path(folder), share * options.gigabytes * 1e9)


if __name__ == "__main__":
    main()
