"""Two servers on one PostgreSQL under mixed load. One is killed, then the database crashes, and every write is checked.

python benchmarks/outage.py [--users 200] [--memories 100000] [--requests 6000] [--clients 8]

It starts a database of its own, from the PostgreSQL with pgvector on the PATH or in TEST_POSTGRES_BIN.
"""

import argparse
import os
import random
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import corpus
import httpx2
import psycopg

from holdover import Holdover
from holdover.facade.people import People
from holdover.facade.tokens import Tokens

sys.path.append(str(Path(__file__).parent.parent / "tests"))
from support.cluster import Cluster, find_programs

_MIX = {"recall": 40, "context": 20, "list": 5, "remember": 20, "observe": 15}
_PATIENCE_SECONDS = 120
_SEARCHED_AFTERWARDS = 50
_MARK = re.compile(r"zq\d+x")


class Done(NamedTuple):
    kind: str
    user: str
    mark: str  # a word that is in this request and no other
    started: float
    seconds: float
    tries: int


class Server:
    def __init__(self, url: str, users: int) -> None:
        # With upkeep on, the first minutes would go to each user's daily tidy.
        settings = {"HOLDOVER_DATABASE": url, "HOLDOVER_UPKEEP": "false", "HOLDOVER_SERVE_OPEN_USERS": str(users + 1)}
        self._environment = os.environ | settings | {"PYTHONUNBUFFERED": "1"}
        self.start()

    def start(self) -> None:
        command = [sys.executable, "-P", "-m", "holdover", "serve", "--port", "0"]
        self._process = subprocess.Popen(command, env=self._environment, stdout=subprocess.PIPE, text=True)
        self.address = re.search(r"http://[\d.:]+", self._process.stdout.readline())[0]

    def kill(self) -> None:
        self._process.kill()
        self._process.communicate()


class Load:
    """Each client sends a request until it is answered, to one server and then the other, with the same key."""

    def __init__(self, servers: list[Server], tokens: dict[str, str], client: httpx2.Client) -> None:
        self.servers, self.tokens, self._client = servers, tokens, client
        self.done: list[Done] = []

    def send(self, number: int) -> None:
        rng = random.Random(number)
        [kind], user, mark = rng.choices(list(_MIX), _MIX.values()), rng.choice(list(self.tokens)), f"zq{number}x"
        [question], [(_, statement)] = corpus.prompts(1, number), corpus.statements(1, -number - 7)
        path, body = {
            "recall": ("recall", {"query": question}),
            "context": ("context", {"prompt": question}),
            "list": ("memories", None),
            "remember": ("memories", {"content": f"{mark}: {statement}"}),
            "observe": ("observe", {"messages": [{"role": "user", "content": f"{mark} {question}", "id": mark}]}),
        }[kind]
        started, tries = time.monotonic(), 1
        while self.ask(self.servers[(number + tries) % 2], user, path, body, key=mark) is None:
            assert time.monotonic() - started < _PATIENCE_SECONDS, "The servers did not recover."
            time.sleep(0.1 * (tries > 1))
            tries += 1
        self.done.append(Done(kind, user, mark, started, time.monotonic() - started, tries))

    def ask(self, server: Server, user: str, path: str, body: object, key: str = "") -> Any:
        """None if it is worth trying again."""
        headers = {"Authorization": f"Bearer {self.tokens[user]}"} | ({"Idempotency-Key": key} if key else {})
        url = f"{server.address}/v1/{path}?project=shop"
        try:
            answer = self._client.request("POST" if body else "GET", url, json=body, headers=headers)
        except httpx2.TransportError:
            return None
        return None if answer.status_code == 503 else answer.raise_for_status().json()


def run(cluster: Cluster, users: list[str], requests: int, clients: int) -> tuple[list[Done], float, Counter[str]]:
    """The requests, when the first fault came, and what is wrong afterwards."""
    with ExitStack() as held:
        with People(cluster.url(), model="none") as people:
            tokens = {user: Tokens(people).create(user).secret for user in users}
        servers = []
        for _ in range(2):
            servers.append(Server(cluster.url(), len(users)))
            held.callback(servers[-1].kill)
        load = Load(servers, tokens, held.enter_context(httpx2.Client(trust_env=False, timeout=_PATIENCE_SECONDS)))
        threads = held.enter_context(ThreadPoolExecutor(clients))
        held.callback(threads.shutdown, cancel_futures=True)

        def during(numbers: range, fault: Callable[[], None]) -> float:
            """The fault comes when half of these have been answered."""
            sent = [threads.submit(load.send, number) for number in numbers]
            sent[len(sent) // 2].result()
            struck = time.monotonic()
            fault()
            for each in sent:
                each.result()
            return struck

        first_fault = during(range(split := requests * 2 // 3), servers[0].kill)
        servers[0].start()
        during(range(split, requests), lambda: (cluster.crash(), cluster.start()))
        return load.done, first_fault, _stored_wrongly(cluster.url(), load.done) + _not_found(load)


def _stored_wrongly(url: str, done: list[Done]) -> Counter[str]:
    faults, written = Counter[str](), defaultdict(list)
    for each in done:
        written[each.user] += [each] * (each.kind in ("remember", "observe"))
    for user, writes in written.items():
        with Holdover(url, user, "shop", model="none") as memory:
            stated = [each for each in memory.memories(None) if each.origin == "person" and each.reason != "reworded"]
            texts = [content for page in memory._store.turns.pages("content") for _, content in page]
            texts += [each.content for each in stated]
            # A second copy of a statement would have merged into the first, and raised its confidence.
            texts += [each.content for each in stated if each.confidence > memory.settings.confidence]
        copies = Counter(_MARK.findall(" ".join(texts)))
        faults.update("lost" if not copies[each.mark] else "doubled" for each in writes if copies[each.mark] != 1)
    return faults


def _not_found(load: Load) -> Counter[str]:
    """Both servers must answer, and from indexes that have caught up."""
    faults, observed = Counter[str](), [each for each in load.done if each.kind == "observe"]
    for each in observed[:: 1 + len(observed) // _SEARCHED_AFTERWARDS]:
        for server in load.servers:
            hits = load.ask(server, each.user, "search-history", {"query": each.mark})
            faults["not found"] += not any(hit["turn"]["id"] == each.mark for hit in hits or ())
    return faults


def _report(name: str, done: list[Done]) -> None:
    span = max(each.started + each.seconds for each in done) - min(each.started for each in done)
    cuts = statistics.quantiles([each.seconds * 1000 for each in done], n=100)
    times = f"median {cuts[49]:.0f} ms, p95 {cuts[94]:.0f} ms, longest {max(each.seconds for each in done):.1f} s"
    print(f"{name:22}{len(done):6} requests, {len(done) / span:6.1f} a second, {times}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in {"users": 200, "memories": 100_000, "requests": 6_000, "clients": 8}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    given = parser.parse_args()
    users = [f"user {number}" for number in range(given.users)]
    with tempfile.TemporaryDirectory() as folder, Cluster(find_programs() or sys.exit(__doc__)) as cluster:
        os.environ["HOLDOVER_CONFIG_DIR"] = os.environ["HOLDOVER_HOME"] = folder
        with Holdover(Path(folder, "source"), project="shop") as source:
            corpus.fill(source, given.memories // given.users)
            for user in users:
                with Holdover(cluster.url(), user, "shop") as target:
                    corpus.copy(source, target)
        with psycopg.connect(cluster.url(), autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")
        done, first_fault, faults = run(cluster, users, given.requests, given.clients)
    _report("Before any fault", calm := [each for each in done if each.started + each.seconds < first_fault])
    for kind in _MIX:
        _report(f"  {kind}", [each for each in calm if each.kind == kind])
    _report("The whole run", done)
    writes, again = sum(each.kind in ("remember", "observe") for each in done), sum(each.tries > 1 for each in done)
    print(f"{writes} writes acknowledged, {again} requests sent again. Faults: {dict(faults) or 'none'}")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
