"""Real Chromium on the page. Every tab notes what its console says, and where it sends requests."""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

import pytest

from holdover.facade.sign_in import SignIn

MARKUP = "<b><img src=x onerror=alert(1)>"
PHONE = {"viewport": {"width": 340, "height": 700}, "is_mobile": True, "has_touch": True}
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-sync"]
_AXE = """async () => (await axe.run({ resultTypes: ["violations"] })).violations.map(
    (each) => [each.impact, each.id, ...each.nodes.slice(0, 3).map((node) => node.html.slice(0, 150))].join(" | "))"""


def require(found, what):
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
    return found


@contextmanager
def chromium():
    path = require(next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None), "chromium on PATH")
    from playwright.sync_api import sync_playwright

    # Chromium makes a socket in its temporary folder, and a socket's path must be short.
    with (
        tempfile.TemporaryDirectory(dir="/tmp", prefix="holdover-", ignore_cleanup_errors=True) as temp,
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=path, args=QUIET, env=os.environ | {"TMPDIR": temp}) as browser,
    ):
        yield browser


class Tab:
    def __init__(self, context, served):
        self.page, self.served, self.errors, self.requests = context.new_page(), served, [], []
        self.page.set_default_timeout(30_000)
        self.page.on("console", lambda line: line.type in ("error", "warning") and self.errors.append(line.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def sign_in(self, user):
        self.page.goto(f"{self.served.url}/#code={SignIn(self.served.people).new_code(user)}")
        return self.settled()

    def visit(self, view):
        """As following a link does, and until the view has loaded."""
        self.page.evaluate(
            "(view) => { document.querySelector('main').replaceChildren(); location.hash = view; }", view
        )
        return self.settled()

    def settled(self):
        self.page.locator("main h1").wait_for(state="attached")
        self.page.locator("main:not(:has(.loading, .loaded[aria-busy], .rows[aria-busy]))").wait_for()
        return self.page

    def findings(self):
        """All that axe-core finds, however slight."""
        if not self.page.evaluate("'axe' in window"):
            source = require(os.environ.get("TEST_AXE"), "TEST_AXE to name axe-core's axe.min.js")
            self.page.evaluate(Path(source).read_text())
        return self.page.evaluate(_AXE)

    def refusals(self):
        """Takes the lines in which the browser itself tells of a failed request, and returns how many."""
        taken = [line for line in self.errors if line.startswith("Failed to load resource")]
        self.errors[:] = [line for line in self.errors if line not in taken]
        return len(taken)


def rows(page):
    return page.locator(".rows .words")


def row(page, text):
    return page.locator(".rows > li").filter(has_text=text)


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def furnish(mem):
    """Something for every view, with markup wherever a person's text goes. Returns a text that each view shows."""
    script, long_word = "</p><script>alert(2)</script>", "x" * 90
    talk = [
        {"role": "user", "content": f"Remember: the banner says {MARKUP} {script} {long_word}", "name": MARKUP},
        {"role": "assistant", "content": f"Noted: {script}"},
    ]
    [banner] = mem.observe(talk, MARKUP).memories
    mem.revise(banner.id, f"The banner says {MARKUP} {script} {long_word} today.", tags=["<b>", "database"])
    rivals = [mem.remember(text, tags=["database"]) for text in (f"订单表按月分区。{MARKUP}", "Backups run at night.")]
    mem.remember("Migrations are reviewed by two people.", tags=["database"], importance=5)
    mem.brief(MARKUP)
    mem.tidy()
    mem._store.reviews.add("conflict", banner.id, rivals[0].id)
    mem.mark_prompt(MARKUP, [banner.id])
    mem.back_up()
    [summary] = [each for each in mem.memories() if each.origin == "summary"]
    return {
        "/memories": script,
        f"/memory?id={banner.id}": script,
        f"/memory?id={summary.id}": "Backups run at night.",
        "/review": MARKUP,
        "/why": script,
        "/sessions": MARKUP,
        f"/session?{urlencode({'id': MARKUP})}": script,
        "/health": "30",
        "/health?part=tags": "<b>",
        "/health?part=tidying": "× 1",
        "/health?part=backups": "-manual",
        "/health?part=audit": banner.short_id,
    }
