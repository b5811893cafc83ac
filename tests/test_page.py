"""Each flow of the page in real Chromium. One browser and one server do for the file, and each test has a user."""

import json
import re
import subprocess
import sys
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace
from urllib.request import url2pathname

import pytest
from playwright.sync_api import expect
from support.browser import MARKUP, PHONE, Tab, chromium, furnish, press, row, rows
from support.machine import HOLDOVER
from support.served import serving, wait_for
from support.sessions import said

pytestmark = pytest.mark.sqlite_only
expect.set_options(timeout=30_000)

PNPM = "We've switched to pnpm as the package manager."


@pytest.fixture(scope="module")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture(scope="module")
def served(browser, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("page"), key="a" * 64, embedding=True, upkeep="off", backup_days=0) as server:
        yield server


@pytest.fixture
def user(request):
    return request.node.name[5:45]


@pytest.fixture
def mem(served, user):
    with served.people.open(user, "shop") as memory:
        yield memory


@pytest.fixture
def new_tab(browser, served):
    """Whatever a test does, the console stays clean and nothing is asked of any other site."""
    tabs = []
    with ExitStack() as closing:

        def opened(server=served, beside=None, **options):
            context = beside.page.context if beside else closing.enter_context(browser.new_context(**options))
            tabs.append(Tab(context, server))
            return tabs[-1]

        yield opened
    for tab in tabs:
        assert tab.errors == []
        assert [url for url in tab.requests if not url.startswith((tab.served.url, "file:")) or "hov_" in url] == []


def test_serve_open_signs_in_once_and_leaves_no_secret_behind(machine, new_tab):
    machine.configure('embedding = false\nlog_level = "debug"')
    noted = machine.root / "arguments"
    script = machine.root / "bin" / "a-browser"
    script.write_text(f'#!/bin/sh\necho "$@" > "{noted}.new" && mv "{noted}.new" "{noted}"\n')
    script.chmod(0o700)
    command = ["env", "BROWSER=a-browser", *HOLDOVER, "serve", "--port", "0", "--open"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            server = SimpleNamespace(url=re.search(r"http://[\d.:]+", process.stdout.readline())[0])
            link = target = wait_for(lambda: noted.exists() and noted.read_text().strip())
            if sys.platform == "linux":
                forward = Path(url2pathname(target, require_scheme=True))
                link = re.search(r'href="(.*?)"', forward.read_text())[1]
                assert "code" not in target and forward.stat().st_mode & 0o077 == 0
            page = (tab := new_tab(server)).page
            page.goto(target, wait_until="commit")
            expect(page.get_by_text("Nothing is remembered yet")).to_be_visible()
            token, code = page.evaluate("sessionStorage['holdover.token']"), link.partition("#code=")[2]
            history = page.context.new_cdp_session(page).send("Page.getNavigationHistory")["entries"]
            assert page.url == f"{server.url}/" and not any(code in each["url"] for each in history)
            assert (page.context.cookies(), page.evaluate("localStorage.length")) == ([], 0)
            wait_for(lambda: not list(Path.home().glob("holdover-sign-in-*")))

            (late := new_tab(server)).page.goto(link)
            expect(late.page.get_by_role("alert")).to_contain_text("That link has been used")
            assert late.refusals() == 1
            page.wait_for_load_state("networkidle")
            process.terminate()
            expect(page.locator(".offline")).to_contain_text("The server is not answering")
            page.close()
            assert tab.refusals()
        finally:
            process.terminate()
        written = process.communicate(timeout=60)[0] + next(Path.home().rglob("holdover.log")).read_text()
    assert "/sign-in" in written and code not in written and token not in written


def test_a_pasted_token_signs_in_a_new_tab_follows_and_signing_out_ends_both(served, user, new_tab):
    page = (tab := new_tab()).page
    page.goto(served.url)
    for pasted, told in [("secret", "starts with hov_"), ("hov_0123", "unknown, revoked or expired")]:
        page.get_by_label("Token").fill(pasted)
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(told)
    assert tab.refusals() == 1 and tab.findings() == []
    page.get_by_label("Token").fill(f' Bearer "{served.tokens.create(user).secret}" ')
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Memories")).to_be_focused()
    for view, told in {"/review": "Nothing to review", "/sessions": "No sessions yet", "/why": "Try a prompt"}.items():
        expect(tab.visit(view).locator(".state")).to_contain_text(told)

    other = (second := new_tab(beside=tab)).page
    other.goto(f"{served.url}/#/memory?id=0000")
    expect(other.get_by_text("There is no such memory")).to_be_visible()
    assert second.refusals() == 1
    press(page, "Sign out")
    for each in (page, other):
        expect(each.get_by_label("Token")).to_be_visible()
    assert len(served.tokens.all(user)) == 1  # it was made by hand, so it stays


def test_search_filters_and_paging_while_new_memories_arrive(mem, user, new_tab):
    mem.remember("Staging runs on port 8080.", tags=["deployment"], at=datetime.now(UTC) - timedelta(90))
    mem.remember("数据库连接池上限是 20。")
    mem.in_project("blog").remember("Publish the post about tea.", type="todo")
    mem.forget(mem.remember("The office closes at six.").id)
    page = new_tab().sign_in(user)
    expect(rows(page)).to_have_text([re.compile(each) for each in ("tea", "连接池", "8080")])

    page.keyboard.press("/")
    for typed, first in [("stagi", "8080"), ("连接池", "连接池"), ("publishing a blog article", "tea")]:
        page.keyboard.press("ControlOrMeta+a")
        page.keyboard.type(typed)
        expect(rows(page).first).to_contain_text(first)
    assert "article" not in page.url
    page.get_by_label("Select all").click()  # which leaves out the weak matches
    expect(page.locator(".selection")).to_contain_text("1 selected")
    page.get_by_role("searchbox").clear()
    expect(page.locator(".selection")).to_contain_text("3 shown")
    chosen = {"Project": "blog", "Type": "todo", "Tag": "deployment", "Tier": "cold", "Status": "archived"}
    for (label, value), only in zip(chosen.items(), ["tea", "tea", "8080", "8080", "office"], strict=True):
        page.get_by_label(label, exact=True).select_option(value)
        expect(rows(page)).to_have_text([re.compile(only)])
        page.get_by_label(label, exact=True).select_option(index=0)
        expect(rows(page)).to_have_count(3)
    page.get_by_label("Tier").select_option("hot")
    press(page, "Clear the search and filters")

    press(row(page, "8080"), "Edit")
    page.keyboard.type("Half typed")
    with mem._store.writing():
        model = mem.memories()[0]
        for number in range(55):
            copy = model._replace(id=f"{number:032x}", content=f"Note {number}.", created_at=datetime.now(UTC))
            mem._store.memories.add(copy, mem._store.memories.encoded(model.id))
    expect(rows(page).first).to_have_text("Note 54.")
    expect(page.get_by_label("Memory", exact=True)).to_be_focused()
    expect(page.get_by_label("Memory", exact=True)).to_have_value(re.compile("Half typed"))
    page.keyboard.press("Escape")
    press(page, "Show more")
    expect(rows(page)).to_have_count(58)


def test_adding_editing_pinning_closing_forgetting_and_erasing(mem, user, new_tab):
    todo = mem.remember("Renew the certificate.", type="todo")
    page = (tab := new_tab()).sign_in(user)
    page.keyboard.press("a")
    page.keyboard.insert_text("x" * 30_000)
    page.keyboard.press("Enter")
    expect(page.locator(".editor").get_by_role("alert")).to_contain_text("A memory holds at most")
    assert tab.refusals() == 1
    page.get_by_label("Memory", exact=True).fill("Staging runs on port 8080.")
    page.get_by_label("Tags").fill("deployment，ops")
    page.locator(".editor").get_by_label("Project").fill("shop")
    assert tab.findings() == []
    press(page, "Save")
    press(row(page, "8080"), "Edit")
    page.get_by_label("Memory", exact=True).fill("Staging runs on port 9090.")
    page.locator(".editor").get_by_label("Project").clear()
    page.keyboard.press("Enter")
    expect(row(page, "9090").get_by_role("link")).to_be_focused()
    [added] = mem.memories(type="fact")
    assert (added.project, added.tags, len(mem.history(added.id))) == (None, ["deployment", "ops"], 2)

    page.keyboard.press("p")
    expect(row(page, "9090")).to_contain_text("Pinned")
    page.keyboard.press("u")
    expect(row(page, "9090")).not_to_contain_text("Pinned")
    assert mem.get(added.id).importance == added.importance
    page.keyboard.press("j")
    page.keyboard.press("d")
    expect(rows(page)).to_have_count(1)
    assert mem.get(todo.id).reason == "done"
    press(page, "Undo")
    expect(rows(page)).to_have_count(2)

    page.get_by_label("Select all").check()
    press(page.locator(".selection"), "Forget")
    expect(page.locator("#toast")).to_contain_text("Forgot 2 memories.")
    assert mem.memories() == []
    page.get_by_label("Status").select_option("archived")
    press(row(page, "Renew"), "Restore")
    press(row(page, "9090"), "Erase")
    expect(page.get_by_role("dialog").get_by_role("button", name="Cancel")).to_be_focused()
    assert tab.findings() == []
    page.keyboard.press("Escape")
    assert mem.get(added.id)
    press(row(page, "9090"), "Erase")
    press(page.get_by_role("dialog"), "Erase")
    expect(page.get_by_text("No memory matches")).to_be_visible()
    assert [(each.id, each.status) for each in mem.memories(None)] == [(todo.id, "active")]


def test_from_a_session_to_a_memory_its_source_its_corrections_and_its_use(mem, user, new_tab):
    mem.remember("We use npm as the package manager.", at="2026-01-05")
    mem.observe([*said(PNPM), {"role": "assistant", "content": "I replaced the lockfile."}], "first")
    assert mem.context("Which package manager do we use?", "second")
    mem.observe([*said("Add lodash"), {"role": "assistant", "content": "I ran pnpm add lodash."}], "second")
    page = (tab := new_tab()).sign_in(user)
    page.get_by_role("link", name="Sessions").click()
    expect(page.locator(".tallies")).to_have_text(["1 given0 taught", "0 given1 taught"])
    page.get_by_role("link", name="Add lodash").click()
    expect(page.locator(".columns .briefs > li")).to_contain_text("Used")
    page.get_by_role("link", name=PNPM).click()
    expect(page.locator(".turn.source .words")).to_have_text(PNPM)
    expect(page.locator(".turn.assistant")).to_contain_text("lockfile")
    expect(page.locator(".timeline .words")).to_have_text(["We use npm as the package manager.", PNPM])
    page.locator(".showings a").click()
    expect(page.locator(".turn.assistant")).to_contain_text("pnpm add")

    page.go_back()
    page.get_by_role("link", name="We use npm").click()
    press(page, "Restore")
    expect(page.locator(".timeline .current")).to_contain_text("We use npm")
    press(page, "Erase")
    press(page.get_by_role("dialog"), "Erase")
    expect(page.get_by_role("heading", name="Memories")).to_be_visible()
    assert not any("use npm" in each.content for each in mem.memories(None)) and not tab.refusals()


def test_the_whole_review_queue_by_keyboard_with_undo(mem, user, new_tab):
    older, newer = map(mem.remember, ["构建在旧的集群上运行。", "Reports go to the finance team."])
    mem._store.memories.update(newer.id, content="构建在新的集群上运行。")
    mem._store.reviews.add("conflict", older.id, newer.id)
    other = mem.remember("The lunch order goes in by eleven.", tags=["canteen"])
    page = (tab := new_tab()).sign_in(user)
    tab.visit("/review")
    expect(page.locator("del, ins")).to_have_text([re.compile("^旧的?$"), re.compile("^新的?$")])

    def key(name, then):
        page.keyboard.press(name)
        expect(page.locator(".question h2, .state .title")).to_contain_text(then)

    key("y", "canteen")
    assert mem.get(older.id).status == "superseded"
    key("u", "Does the newer replace")
    assert mem.get(older.id) == older
    key("j", "canteen")
    key("n", "added this week")
    assert mem.get(other.id).tags == []
    key("k", "Does the newer replace")
    key("m", "added this week")
    expect(page.locator(".sheet")).to_contain_text("集群")
    page.keyboard.press("y")
    expect(page.locator(".sheet")).to_contain_text("lunch")
    key("n", "Nothing to review")
    assert (mem.reviews(spot_checks=True), len(mem.memories())) == ([], 1)
    expect(page.locator(".badge")).to_be_empty()


def test_why_shows_what_context_gives_and_marks_make_a_set_that_eval_reads(mem, user, new_tab):
    for text in (PNPM, "The office closes at six."):
        mem.remember(text)
    page = (tab := new_tab()).sign_in(user)
    tab.visit("/why").keyboard.insert_text(prompt := "Which package manager do we use?")
    shown = page.locator(".injected pre").text_content()
    expect(page.locator(".cost")).to_contain_text(f"About {mem.preview(prompt).tokens} tokens")
    expect(page.locator(".cut > li")).to_contain_text("Below the floor")
    page.locator(".given summary").click()
    parts = map(float, page.locator(".given .signals li > :last-child").all_text_contents())
    assert sum(parts) == pytest.approx(mem.preview(prompt).given[0].score, abs=0.05)
    assert [each.shown_count for each in mem.memories()] == [0, 0] and shown == mem.context(prompt).text

    page.locator(".given").get_by_label("Right answer").check()
    page.get_by_label("Prompt", exact=True).fill("Good morning!")
    expect(page.get_by_text("Claude would be given nothing")).to_be_visible()
    page.get_by_label("should be given nothing").check()
    page.get_by_label("Prompt", exact=True).fill("zzz")
    expect(page.get_by_label("should be given nothing")).not_to_be_checked()
    page.get_by_label("Find the memory").fill("office")
    page.locator(".padded .candidate").filter(has_text="office").get_by_label("Right answer").check()
    with page.expect_download() as download:
        press(page, "Download 3 questions")
    download.value.save_as(file := Path(download.value.suggested_filename).absolute())
    scores = mem.evaluate_recall(file).scores
    assert (scores.memories.questions, scores.shown, scores.quiet_prompts, scores.silent) == (2, 0.5, 1, 1)
    expect(page.locator(".command")).to_have_text(f"holdover eval {file.name} --project=shop")
    press(page.locator(".prompts li").filter(has_text="zzz"), "Remove from the set")
    press(page, prompt)
    expect(page.locator(".given").get_by_label("Right answer")).to_be_checked()
    assert [each.prompt for each in mem.marked_prompts()] == [prompt, "Good morning!"]


def test_health_has_figures_tags_tidying_backups_and_the_audit_log(mem, user, new_tab):
    mem.remember("The lunch order goes in by eleven.", tags=["canteen"])
    mem.remember("The demo is on stage two.", importance=1, at=datetime.now(UTC) - timedelta(200))
    page = (tab := new_tab()).sign_in(user)
    tab.visit("/health")
    expect(page.locator(".findings")).to_contain_text("1 question")
    expect(page.get_by_role("img", name="Growth. 2 stored")).to_be_visible()
    page.get_by_label("Period", exact=True).select_option("90")
    tab.settled().get_by_text("Show the numbers").first.click()
    expect(page.get_by_role("table", name="Growth").locator("tbody tr")).to_have_count(90)

    page.get_by_role("link", name="Tags").click()
    press(page.get_by_role("row", name="canteen"), "Rename or merge")
    page.get_by_label("New name").fill("meals")
    page.keyboard.press("Enter")
    press(page.get_by_role("row", name="meals"), "Remove")
    press(page.get_by_role("dialog"), "Remove")
    expect(page.get_by_role("row", name="meals")).to_have_count(0)
    assert not {"canteen", "meals"} & {tag for each in mem.memories() for tag in each.tags}

    page.get_by_role("link", name="Tidying").click()
    press(page, "Tidy now")
    expect(page.get_by_role("table")).to_contain_text("Archived as temporary × 1")
    press(page.get_by_role("table"), "Undo")
    expect(page.get_by_role("table")).to_contain_text("Undone")
    page.get_by_role("link", name="Backups").click()
    press(page, "Back up now")
    expect(page.get_by_role("table")).to_contain_text("Manual")

    page.route("**/v1/audit*", lambda route: route.abort(), times=1)
    page.get_by_role("link", name="Audit log").click()
    press(page.get_by_role("alert").filter(has_text="not answering"), "Try again")
    page.get_by_label("Action", exact=True).select_option("remember")
    expect(page.locator("tbody tr")).to_have_count(2)
    assert tab.refusals() == 1


@pytest.mark.parametrize("options", [{"locale": "en-GB"}, {"locale": "zh-CN", "color_scheme": "dark", **PHONE}])
def test_views(served, new_tab, options):
    """In every view markup stays text, nothing spills sideways, and axe-core finds nothing."""
    user, tab = f"{options['locale']} <b>", new_tab(**options)
    with served.people.open(user, MARKUP) as mem:
        views = furnish(mem)
    page = tab.sign_in(user)
    for view, text in views.items():
        tab.visit(view)
        if view == "/why":
            page.keyboard.insert_text(f"Which banner? {MARKUP}")
            page.locator(".given summary").first.click()
        expect(page.locator("main")).to_contain_text(text)
        assert page.locator("main img, main b, main script").count() == 0, view
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"], view
        assert not re.search(r"undefined|null|NaN|\[object|\{\w+\}", page.locator("#app").text_content()), view
        assert tab.findings() == [], view


def test_the_language_and_the_theme_are_switched_and_kept(user, new_tab):
    page = new_tab().sign_in(user)
    paper = "getComputedStyle(document.body).backgroundColor"
    light = page.evaluate(paper)
    press(page, "Switch between light and dark")
    press(page, "中文")
    page.reload()
    expect(page.get_by_text("还没有任何记忆")).to_be_visible()
    assert (page.title(), page.locator("html").get_attribute("lang")) == ("记忆 · Holdover", "zh-CN")
    assert page.evaluate(paper) != light


def test_the_policy_stops_markup_and_another_origin_can_neither_read_nor_write(served, mem, user, new_tab):
    mem.remember(PNPM)
    page = (tab := new_tab()).sign_in(user)
    assert "TrustedHTML" in page.evaluate("try { document.body.innerHTML = '<b>' } catch (error) { error.message }")
    token = page.evaluate("sessionStorage['holdover.token']")

    page.goto(f"http://localhost:{served.port}/healthz")  # the same server, and another origin
    tries = """async ([url, token, body]) => {
        const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
        const told = (path, how) => fetch(url + path, how).then((answer) => answer.text(), () => "");
        const frame = document.body.appendChild(Object.assign(document.createElement("iframe"), { src: url }));
        await new Promise((resolve) => (frame.onload = resolve));
        return [await told("/v1/memories?project=shop", { headers }),
                await told("/v1/memories", { method: "POST", headers, body }),
                await told("/v1/memories", { method: "POST", mode: "no-cors", credentials: "include", body })];
    }"""
    assert page.evaluate(tries, [served.url, token, json.dumps({"content": "Planted."})]) == ["", "", ""]
    assert [each.content for each in mem.memories()] == [PNPM]
    assert any("frame-ancestors" in line for line in tab.errors)
    page.close()
    tab.errors, tab.requests = [], []
