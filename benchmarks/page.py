"""Times the page in Chromium on a small store and a large one: the first screen, a search, and what other views ask.

python benchmarks/page.py [SMALL LARGE]
"""

import os
import shutil
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from corpus import fill, fill_history, prompts
from playwright.sync_api import Page, sync_playwright
from serving import ask, server
from speed import isolate, milliseconds

from holdover.facade.people import People
from holdover.facade.tokens import Tokens

ROUNDS = 15
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]
OTHERS = ["pulse", "reviews?spot_checks=true", "sessions?all_projects=true", "trends?days=365", "status", "tags"]

# `drawn` resolves once the list has changed and been painted. The clock is the browser's own.
WATCH = """
sessionStorage["holdover.token"] = %r;
window.drawn = () => new Promise((resolve) => new MutationObserver((_, observer) => {
    if (!document.querySelector(".rows:not([aria-busy]) > li")) return;
    observer.disconnect();
    requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
}).observe(document, { subtree: true, attributeFilter: ["aria-busy"] }));
window.firstScreen = drawn();
"""
SEARCH = """async (query) => {
    const [input, finished, typed] = [document.querySelector("[type=search]"), drawn(), performance.now()];
    input.value = query;
    input.dispatchEvent(new InputEvent("input"));
    const end = await finished;
    const request = performance.getEntriesByType("resource").findLast((each) => each.name.includes("/browse"));
    return [end - typed, end - request.startTime, request.duration];
}"""
SEARCH_TIMES = ["a search, from the last key", "  less the wait for more keys", "  the request alone"]


def one_round(page: Page, address: str, query: str) -> dict[str, float]:
    with page.expect_response("**/v1/warm-up*", timeout=120_000) as warming:
        page.goto(address)
        first_screen = page.evaluate("firstScreen")
    warming.value.finished()
    warm_up = warming.value.request.timing["responseEnd"]
    searching = dict(zip(SEARCH_TIMES, page.evaluate(SEARCH, query), strict=True))
    return {"the first screen": first_screen, **searching, "warm-up": warm_up}


def measure(tokens: list[str]) -> list[dict[str, list[float]]]:
    """Turn about, so that both stores meet the same noise."""
    times = [defaultdict(list) for _ in tokens]
    with server() as connection, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        pages = [browser.new_page() for _ in tokens]
        for page, token in zip(pages, tokens, strict=True):
            page.add_init_script(WATCH % token)
        for query in prompts(ROUNDS):
            for page, found in zip(pages, times, strict=True):
                for name, taken in one_round(page, f"http://127.0.0.1:{connection.port}/", query).items():
                    found[name].append(taken)
        browser.close()
        for token, found in zip(tokens, times, strict=True):
            found["the index, loaded once behind the first screen"] = found.pop("warm-up")[:1]
            for path in OTHERS:
                found[f"GET {path}"] = [milliseconds(ask, connection, token, f"/v1/{path}") for _ in range(3)]
    return times


def main(sizes: list[int]) -> None:
    tokens = []
    with People() as people:
        for size in sizes:
            with people.open(f"user-{size}", "shop") as memory:
                fill(memory, size)
                fill_history(memory, size // 5)
            tokens.append(Tokens(people).create(f"user-{size}").secret)
    small, large = measure(tokens)
    print(f"Median ms with {sizes[0]:,} and {sizes[1]:,} memories. The target for the first two is 2x.")
    for name in small:
        few, many = statistics.median(small[name]), statistics.median(large[name])
        print(f"  {name:<48}{few:8.1f}{many:8.1f}{many / few:7.2f}x")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        isolate(Path(folder))
        os.environ.update(HOLDOVER_UPKEEP="off", HOLDOVER_BACKUP_DAYS="0")  # the corpus is a year old
        main([int(each) for each in sys.argv[1:]] or [1_000, 100_000])
