"""What importing costs, each figure beside a floor from the same run.

python benchmarks/importing.py [--entries 25000] [--megabytes 1000] [--keywords]
"""

import argparse
import json
import random
import resource
import sys
import tempfile
import time
import uuid
import zipfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import corpus

from holdover import Holdover, InputError
from holdover.sources.inputs import of_file
from holdover.sources.json_records import records

_EXCHANGES = 4
_TOOL_OUTPUT_BYTES = 40_000  # most of a real export is search results, code output and metadata


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def opened(folder: Path, name: str, **settings: object) -> Holdover:
    return Holdover(folder / name, key="a" * 64, upkeep=False, **settings)


def entries(folder: Path, count: int, has_model: bool) -> None:
    made, rng, path = corpus.statements(count), random.Random(0), folder / "entries.jsonl"
    with path.open("w", encoding="utf-8") as file:
        for type, text in made:
            tags = [f"topic-{rng.randrange(count // 5)}" for _ in range(2)]
            row = {"type": type, "content": text, "tags": tags, "created_at": rng.randrange(16 * 10**8, 17 * 10**8)}
            print(json.dumps(row | {"project": f"project-{rng.randrange(5)}"}), file=file)
    with opened(folder, "floor", embedding=has_model) as memory:
        sample = made[:300]
        memory.remember("The model is loaded by now.")
        floor = cpu_seconds(lambda: [memory.remember(text, type=type) for type, text in sample]) / len(sample) * count
    with opened(folder, "entries", embedding=has_model) as memory:
        first, again = (cpu_seconds(lambda: memory.import_from(path)) for _ in range(2))
        print(f"{count:,} entries: {first:.0f} s of CPU, {first / floor:.2f} times `remember` into a small store")
        print(f"  again: {again:.1f} s; questions left for review: {len(memory.reviews())}")


def write_export(path: Path, megabytes: int) -> None:
    rng, prompts = random.Random(0), corpus.prompts(5_000)
    with path.open("w", encoding="utf-8") as file:
        while file.tell() < megabytes * 10**6:
            nodes, parent = {}, None
            for role in ("user", "tool", "assistant") * _EXCHANGES:
                text = rng.randbytes(_TOOL_OUTPUT_BYTES // 2).hex() if role == "tool" else rng.choice(prompts)
                content = {"content_type": "text", "parts": [text]}
                message = {"author": {"role": role}, "create_time": 17e8, "content": content}
                key = str(uuid.UUID(int=rng.getrandbits(128)))
                nodes[key], parent = {"message": message, "parent": parent}, key
            file.write("," if file.tell() else "[")
            file.write(json.dumps({"id": parent, "create_time": 17e8, "mapping": nodes, "current_node": parent}))
        file.write("]")


def import_export(folder: Path, megabytes: int) -> str:
    write_export(path := folder / "conversations.json", megabytes)
    floor = cpu_seconds(lambda: sum(1 for _ in records(of_file(path), lambda record: True)))
    with opened(folder, f"chats-{megabytes}", embedding=False) as memory:
        seconds = cpu_seconds(lambda: memory.import_from(path))
        turns = memory.status().turns
    path.unlink()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return (
        f"{megabytes:,} MB export, {turns:,} turns: peak {peak:.0f} MB, {seconds:.0f} s of CPU (parsing: {floor:.1f} s)"
    )


def bomb(folder: Path) -> None:
    path = folder / "bomb.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive, archive.open("conversations.json", "w") as member:
        for _ in range(300):
            member.write(b" " * 2**20)
    with opened(folder, "bomb", embedding=False) as memory:
        began = time.process_time()
        try:
            memory.import_from(path)
        except InputError:
            print(f"An archive past the limit: refused in {1000 * (time.process_time() - began):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--entries", type=int, default=25_000)
    parser.add_argument("--megabytes", type=int, default=1_000)
    parser.add_argument("--keywords", action="store_true", help="import the entries without the embedding model")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for megabytes in (given.megabytes // 10, given.megabytes) if given.megabytes else ():
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:  # for a peak of its own
                print(fresh.submit(import_export, Path(name), megabytes).result(), flush=True)
        if given.entries:
            entries(Path(name), given.entries, not given.keywords)
        bomb(Path(name))


if __name__ == "__main__":
    main()
