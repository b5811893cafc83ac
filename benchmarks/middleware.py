"""What the middleware adds to a call, as a multiple of one `recall` on the same store. The target is at most 2.

    python benchmarks/middleware.py [MEMORIES ...]

The API is a function in this process that answers after 20 ms. A call with the middleware, one without it and a
recall take turns, each with a prompt that is new to the process, and the medians are compared.
"""

import asyncio
import json
import os
import sys
import tempfile
import time
from statistics import median

import anthropic
import corpus
import httpx2

from holdover.anthropic import MemoryMiddleware

MODEL_SECONDS = 0.02
CALLS = 60
# A name, how many prompts its conversations have, and whether its client is async.
SHAPES = [("First prompts", 1, False), ("Chats of 60 prompts", CALLS, False), ("Async, chats of 10", 10, True)]


def answer(request: httpx2.Request) -> httpx2.Response:
    time.sleep(MODEL_SECONDS)
    content = [{"type": "text", "text": f"That is for its own team to say. Reference {os.urandom(4).hex()}."}]
    message = {"id": os.urandom(8).hex(), "type": "message", "role": "assistant", "content": content}
    return httpx2.Response(200, content=json.dumps(message), headers={"content-type": "application/json"})


def caller(middleware: list, runner: asyncio.Runner | None):
    kind, http = (anthropic.AsyncAnthropic, httpx2.AsyncClient) if runner else (anthropic.Anthropic, httpx2.Client)
    client = kind(api_key="none", http_client=http(transport=httpx2.MockTransport(answer)), middleware=middleware)

    def call(messages: list):
        reply = client.messages.create(model="none", max_tokens=100, messages=messages)
        return runner.run(reply) if runner else reply

    return call


def timed(times: list[float], function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    times.append(1_000 * (time.perf_counter() - start))
    return result


def measure(middleware: MemoryMiddleware, length: int, runner: asyncio.Runner | None, seed: int) -> tuple[float, float]:
    """The milliseconds of a recall, and those added to a call."""
    plain, remembering = caller([], runner), caller([middleware], runner)
    recalls, without, with_memory, messages = [], [], [], []
    prompts = [f"{prompt} ({seed}.{number})" for number, prompt in enumerate(corpus.prompts(2 * CALLS, seed))]
    for number, (prompt, query) in enumerate(zip(prompts[:CALLS], prompts[CALLS:], strict=True)):
        messages = [*(messages if number % length else []), {"role": "user", "content": prompt}]
        timed(without, plain, messages)
        reply = timed(with_memory, remembering, messages)
        messages.append({"role": "assistant", "content": reply.content[0].text})
        middleware.flush()  # a person takes longer than this to reply
        with middleware.open() as memory:
            timed(recalls, memory.recall, query)
    return median(recalls), median(with_memory) - median(without)


def main(sizes: list[int]) -> None:
    print("| Memories | Calls | Recall, ms | Added, ms | Ratio |\n|---|---|---|---|---|")
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder, asyncio.Runner() as runner:
            options = {"key": os.urandom(32).hex(), "upkeep": False, "backup_days": 0, "wait": 60}
            with MemoryMiddleware(folder, "bench", "shop", **options) as middleware:
                with middleware.open() as memory:
                    corpus.fill(memory, size)
                for seed, (name, length, is_async) in enumerate(SHAPES):
                    recall, added = measure(middleware, length, runner if is_async else None, size + seed)
                    print(f"| {size:,} | {name} | {recall:.1f} | {added:.1f} | {added / recall:.2f} |", flush=True)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [100, 10_000, 100_000])
