"""Times the hooks, the server, the library and the commands, each beside a floor from the same run.

python benchmarks/speed.py [MEMORIES ...]
"""

import asyncio
import json
import logging
import os
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
from corpus import fill, prompts, statements
from mcp import Client, StdioServerParameters

from holdover import Holdover
from holdover.interfaces.worker import holdover_command

RUNS = 21
FLOOR = [sys.executable, "-c", "import sqlite3,json"]


def isolate(root: Path) -> None:
    os.environ.setdefault("HF_HOME", str(Path("~/.cache/huggingface").expanduser()))
    for name in [name for name in os.environ if name.startswith(("ANTHROPIC_", "CLAUDE", "HOLDOVER_", "XDG_"))]:
        del os.environ[name]
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
    os.environ.update(HOME=str(root), CLAUDE_CONFIG_DIR=str(root / ".claude"), TMPDIR=str(root))
    (root / "shop").mkdir()
    subprocess.run(["git", "init", "-q"], cwd=root / "shop", check=True)
    os.chdir(root / "shop")
    Path("CLAUDE.md").write_text("\n".join(text for _, text in statements(60, seed=9)), encoding="utf-8")


def milliseconds(action, *arguments, **options) -> float:
    start = time.perf_counter()
    action(*arguments, **options)
    return 1000 * (time.perf_counter() - start)


def command_time(command: list[str], stdin: str = "") -> float:
    return milliseconds(subprocess.run, command, input=stdin.encode(), check=True, capture_output=True)


def peak_megabytes(pid: int) -> float:
    """Zero where the system does not tell."""
    status = Path(f"/proc/{pid}/status")
    return int(status.read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6 if status.exists() else 0


def event(name: str, session: str, **fields: str) -> dict[str, str]:
    transcript = str(Path.home() / f"{session}.jsonl")
    return {"hook_event_name": name, "session_id": session, "cwd": os.getcwd(), "transcript_path": transcript} | fields


def add_exchange(session: str, prompt: str) -> None:
    with (Path.home() / f"{session}.jsonl").open("a", encoding="utf-8") as file:
        for role, text in (("user", prompt), ("assistant", "I have made the change and run the tests. " * 10)):
            record = {"type": role, "uuid": str(uuid.uuid4()), "timestamp": time.time(), "message": {"content": text}}
            file.write(json.dumps(record) + "\n")


def wait_for_worker() -> None:
    """The store is not held open meanwhile: that would spare each hook the cost of being the last to close it."""
    for process in psutil.process_iter(["cmdline", "environ"]):
        if "--background" in (process.info["cmdline"] or ()) and (process.info["environ"] or {}).get("HOME") == str(
            Path.home()
        ):
            with suppress(psutil.NoSuchProcess):
                while process.status() != psutil.STATUS_ZOMBIE:
                    time.sleep(0.05)


def report(name: str, times: list[float], floor: list[float], floor_name: str) -> None:
    taken, least = statistics.median(times), statistics.median(floor)
    print(f"  {name:<38}{taken:8.1f} ms  {taken / least:5.1f}x {floor_name} ({least:.1f} ms)")


def time_hooks() -> None:
    """Each stop has a new exchange to hand over, and starts a worker."""
    times: dict[str, list[float]] = {"floor": [], "SessionStart": [], "Stop": []}
    for prompt in prompts(RUNS):
        session = str(uuid.uuid4())
        times["floor"].append(command_time(FLOOR))
        for name in ("SessionStart", "Stop"):
            times[name].append(command_time(holdover_command("hook"), json.dumps(event(name, session))))
            if name == "SessionStart":
                add_exchange(session, prompt)
        wait_for_worker()
    for name in ("SessionStart", "Stop"):
        report(f"hook: {name}", times[name], times["floor"], "python")


def time_catching_up() -> None:
    """A start that finds a decision which a crashed session left unread."""
    command_time(holdover_command("hook"), json.dumps(event("SessionStart", "crashed")))
    times, floor = [], []
    for _, decision in statements(5, seed=6):
        add_exchange("crashed", f"Remember: {decision}")
        times.append(command_time(holdover_command("hook"), json.dumps(event("SessionStart", str(uuid.uuid4())))))
        wait_for_worker()
        floor.append(command_time(FLOOR))
    report("hook: SessionStart, catching up", times, floor, "python")


def time_commands() -> None:
    for arguments in (["--help"], ["status"], ["list", "-n", "20"], ["recall", "billing retries"]):
        pairs = [(command_time(holdover_command(*arguments)), command_time(FLOOR)) for _ in range(5)]
        report(f"command: {arguments[0]}", *map(list, zip(*pairs, strict=True)), "python")


def time_library(memory: Holdover) -> list[float]:
    queries, embedder = prompts(200, seed=3), memory._space.embedder()
    memory.recall("warm up")
    floor = [milliseconds(embedder.embed, [query]) for query in queries]
    report("library: recall", [milliseconds(memory.recall, query) for query in queries], floor, "embedding")
    report("library: context", [milliseconds(memory.context, query) for query in queries], floor, "embedding")
    writes = [milliseconds(memory.remember, text) for _, text in statements(30, seed=4)]
    report("library: remember", writes, floor, "embedding")
    for name, size in (("a short prompt", 1), ("a 40-sentence prompt", 40)):
        texts = [". ".join(prompts(size, seed=100 + number)) for number in range(20)]
        times = [milliseconds(memory.observe, [{"role": "user", "content": text}], name) for text in texts]
        report(f"library: observe {name}", times, floor, "embedding")
    return floor


async def time_server(floor: list[float]) -> None:
    command, *arguments = holdover_command("mcp")
    times: dict[str, list[float]] = {"UserPromptSubmit": [], "Stop": []}
    async with Client(StdioServerParameters(command=command, args=arguments, env=dict(os.environ))) as client:
        (server,) = [child for child in psutil.Process().children() if "mcp" in child.cmdline()]
        for prompt in prompts(50, seed=5):
            for name, fields in (("UserPromptSubmit", {"prompt": prompt}), ("Stop", {})):
                start = time.perf_counter()
                await client.call_tool("hook", event(name, "served", **fields))
                times[name].append(1000 * (time.perf_counter() - start))
                if fields:
                    add_exchange("served", prompt)
            await asyncio.sleep(0.4)  # the server embeds the exchange while the person reads
        for length in range(1, 60):  # long prompts of many lengths are what strains memory
            prompt = " ".join(prompts(length, seed=length))
            await client.call_tool("hook", event("UserPromptSubmit", "served", prompt=prompt))
            add_exchange("served", prompt)
        await client.call_tool("search_history", {"query": "billing retries"})
        for name, taken in times.items():
            report(f"server: {name}", taken, floor, "embedding")
        resident, peak = server.memory_info().rss / 1e6, peak_megabytes(server.pid)
        print(f"  {'server: resident memory':<38}{resident:8.0f} MB, peak {peak:.0f} MB")


def main() -> None:
    logging.disable(logging.WARNING)  # the MCP client warns at each call of a tool that is not listed
    for count in map(int, sys.argv[1:] or ["100", "10000", "100000"]):
        with tempfile.TemporaryDirectory() as root:
            isolate(Path(root))
            print(f"{count:,} memories")
            with Holdover(project=Path.cwd()) as memory:
                fill(memory, count)
            time_hooks()
            time_catching_up()
            time_commands()
            with Holdover(project=Path.cwd()) as memory:
                floor = time_library(memory)
            asyncio.run(time_server(floor))
            os.chdir(Path(root).parent)


if __name__ == "__main__":
    main()
