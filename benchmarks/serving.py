"""Times `holdover serve` beside the library on the same store, and pages at each depth of it.

python benchmarks/serving.py [MEMORIES ...]
"""

import http.client
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import psutil
from corpus import fill, prompts
from speed import isolate, milliseconds

from holdover import Holdover
from holdover.facade.people import People
from holdover.facade.tokens import Tokens
from holdover.interfaces.worker import holdover_command

QUERIES, PAGES = 100, 21
FILTERS = ["status=all", "tag=database", "tag=unheard-of", "tier=hot", "tier=cold", "type=todo", "status=pending"]


@contextmanager
def server() -> Iterator[http.client.HTTPConnection]:
    with subprocess.Popen(holdover_command("serve", "--port", "0"), stdout=subprocess.PIPE, text=True) as process:
        try:
            port = int(re.search(r":(\d+),", process.stdout.readline())[1])
            with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
                yield connection
        finally:
            process.terminate()


def ask(connection: http.client.HTTPConnection, token: str, path: str, body: dict | None = None) -> dict:
    headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
    connection.request("POST" if body else "GET", path, body and json.dumps(body).encode(), headers)
    response = connection.getresponse()
    answer = json.load(response)
    assert response.status == 200, answer
    return answer


def cpu_seconds() -> tuple[float, float]:
    """Of this process and of the server."""
    return time.process_time(), sum(sum(child.cpu_times()[:2]) for child in psutil.Process().children())


def time_recall(memory: Holdover, request) -> None:
    """Turn about, so that both meet the same noise. No query is repeated, so neither has it cached."""
    library, served = [], []
    memory.recall("warm up"), request("/v1/recall?project=shop", {"query": "warm up"})
    before = cpu_seconds()
    for query in dict.fromkeys(prompts(QUERIES)):
        library.append(milliseconds(memory.recall, query))
        served.append(milliseconds(request, "/v1/recall?project=shop", {"query": query}))
    floor, over_http = statistics.median(library), statistics.median(served)
    print(f"  recall: library {floor:.1f} ms, HTTP {over_http:.1f} ms, {over_http / floor:.2f}x (target 2x)")
    here, there = (now - then for now, then in zip(cpu_seconds(), before, strict=True))
    print(f"  the server's CPU time is {there / here:.2f}x that of the library and the client")


def time_pages(request) -> None:
    def median(query: str) -> float:
        return statistics.median(milliseconds(request, f"/v1/memories?project=shop&{query}") for _ in range(PAGES))

    page, last = request("/v1/memories?project=shop&limit=500"), ""
    seen = {each["id"] for each in page["items"]}
    while page["next"]:
        last = f"cursor={page['next']}"
        page = request(f"/v1/memories?project=shop&limit=500&{last}")
        seen.update(each["id"] for each in page["items"])
    first = median("")
    print(f"  the first page of 50: {first:.1f} ms. Paging met {len(seen):,} memories")
    for name, query in {"near the end": last, **{each: each for each in FILTERS}}.items():
        print(f"    {name}: {median(query) / first:.1f}x")


def main(sizes: list[int]) -> None:
    for size in sizes:
        user = f"user-{size}"
        with People() as people, people.open(user, "shop") as memory:
            fill(memory, size)
            token = Tokens(people).create(user).secret
            with server() as connection:
                print(f"{size:,} memories")
                time_recall(memory, partial(ask, connection, token))
                time_pages(partial(ask, connection, token))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder))
        # The corpus is a year old, so a server would begin by tidying it and backing it up.
        os.environ.update(HOLDOVER_UPKEEP="off", HOLDOVER_BACKUP_DAYS="0")
        main([int(each) for each in sys.argv[1:]] or [1_000, 100_000])
