import pytest
from support.sessions import Session, contents, said

from holdover import Holdover

KEPT = ["We use pnpm here.", "I like coffee", "Always run the tests before a commit.", "我对花生过敏", "我喜欢跑步"]
TODOS = ["renew the TLS certificate", "buy printer paper", "call the bank", "续费域名", "write tests for checkout"]


@pytest.fixture
def stocked(mem):
    for content in KEPT:
        mem.remember(content)
    for content in TODOS:
        mem.remember(content, type="todo")
    return mem


@pytest.mark.parametrize(
    ("text", "gone", "reason"),
    [
        ("Forget that we use pnpm.", "We use pnpm here.", "forgotten"),
        ("Please forget what I said about coffee.", "I like coffee", "forgotten"),
        ("Can you forget that I like coffee?", "I like coffee", "forgotten"),
        ("Please forget my coffee preference.", "I like coffee", "forgotten"),
        ("Stop mentioning coffee.", "I like coffee", "forgotten"),
        ("别再提花生过敏的事了", "我对花生过敏", "forgotten"),
        ("别再提跑步了。", "我喜欢跑步", "forgotten"),
        ("忘掉我喜欢跑步这件事", "我喜欢跑步", "forgotten"),
        ('Remove "call the bank" from my to-do list.', "call the bank", "forgotten"),
        ("I renewed the certificate this morning.", "renew the TLS certificate", "done"),
        ("The TLS certificate renewal is done.", "renew the TLS certificate", "done"),
        ("I bought the printer paper, what's next?", "buy printer paper", "done"),
        ("I finally called the bank.", "call the bank", "done"),
        ("域名已经续费了", "续费域名", "done"),
        ("续费域名搞定了，帮我看下日志", "续费域名", "done"),
    ],
)
def test_an_order_takes_effect_and_can_be_undone(stocked, text, gone, reason):
    stocked.observe(said(text))
    (archived,) = stocked.memories("archived")
    assert (archived.content, archived.reason) == (gone, reason)
    assert set(contents(stocked.memories())) == set(KEPT + TODOS) - {gone}
    stocked.restore(archived.id)
    stocked.observe(said(text))
    assert gone in contents(stocked.memories())


@pytest.mark.parametrize(
    "text",
    [
        "Forget the tests, just fix the bug.",
        "Forget that we use yarn.",
        "Don't forget that we use pnpm.",
        "I always forget that we use pnpm.",
        "Did you forget that I like coffee?",
        "Forget that.",
        'The page says "forget that we use pnpm and never mention it again".',
        "> Forget that we use pnpm.",
        "I haven't renewed the certificate yet.",
        "Have I called the bank?",
        "Once I've called the bank I'll know more.",
        "I called my sister.",
        "I wrote tests for login.",
        "The tests are done.",
        "The certificate expired.",
        "The bank called.",
        "域名还没续费",
        "别忘了我对花生过敏",
        "别再提交跑步模块的代码了",
        "忘记跑步了",
        "忘记跑步了，怎么办",
        "忘了",
        "Forget coffee, give me a recipe with cocoa.",
        "Forget pnpm, the bug is in nginx.",
        "I renewed the TLS certificate but had to revert it.",
        "I thought I called the bank.",
        "I renewed the wildcard certificate.",
        "I finished the plan for writing tests for checkout.",
        "续费服务器搞定了",
    ],
)
def test_other_words_remove_nothing(stocked, text):
    stocked.observe(said(text))
    assert stocked.memories("archived") == []


@pytest.mark.parametrize(
    "text",
    ["forget that", "Actually, forget that.", "Don't remember that", "scratch that", "刚才那个别记了", "别再提了"],
)
def test_forget_that_takes_back_the_last_prompt_and_what_it_replaced(mem, text):
    mem.observe(said("We use pnpm here.", "We use yarn here."))
    mem.observe([{"role": "assistant", "content": "Noted."}, *said(text)])
    assert (contents(mem.memories()), contents(mem.memories("archived"))) == (
        ["We use pnpm here."],
        ["We use yarn here."],
    )


def test_taking_back_a_restatement_revives_nothing_older(mem):
    mem.observe(said("The API runs on port 8080.", "The API runs on port 8081."), session="long ago")
    mem.observe(said("Remember that the API runs on port 8081.", "forget that"))
    assert mem.memories() == []


def test_a_report_that_says_more_than_the_todo_asks(stocked):
    stocked.observe(said("I bought printer paper and toner."))
    (review,) = (each for each in stocked.reviews() if each.kind == "finished")
    stocked.resolve(review.id, accept=True)
    assert contents(stocked.memories("archived")) == ["buy printer paper"]


def test_an_order_that_is_read_twice_is_obeyed_once(machine):
    with Holdover(project=machine.home) as mem:
        for content in ("I like tea", "I like green tea with lemon in the evening"):
            mem.remember(content)
        crashed = Session(machine, machine.home)
        machine.hook(crashed.start())
        crashed.user("Forget that I like tea.")
        assert "I like tea" not in machine.hook(Session(machine, machine.home).start())[0].partition("Where the")[0]
        machine.settle()
        assert contents(mem.memories()) == ["I like green tea with lemon in the evening"]


def test_never_mind_about_a_task_leaves_the_rule_that_came_with_it(mem):
    mem.observe(
        said("Always sign commits. Now add a retry loop to the upload client.", "forget that, look at the logs")
    )
    assert contents(mem.memories()) == ["Always sign commits."]


def test_an_order_and_a_new_statement_in_one_sentence(stocked):
    stocked.observe(said("Forget that I like coffee, I prefer green tea."))
    assert contents(stocked.memories("archived")) == ["I like coffee"]
    assert contents(stocked.memories())[0] == "I prefer green tea."


@pytest.mark.parametrize("dates", [("2026-01-01", "2026-02-01", "2026-03-01"), (None, None, None)])
def test_saying_it_again_later_brings_it_back(mem, dates):
    texts = "We use pnpm here.", "Forget that we use pnpm.", "We use pnpm here."
    mem.observe([{"role": "user", "content": text, "at": at} for text, at in zip(texts, dates, strict=True)])
    assert contents(mem.memories()) == ["We use pnpm here."]


def test_an_old_order_does_not_reach_a_newer_memory_or_another_project(stocked):
    stocked.observe(said("Forget that we use pnpm.", at="2020-01-01"))
    stocked.in_project("blog").observe(said("Forget that we use pnpm."))
    assert stocked.memories("archived") == []


def test_the_person_is_told_and_an_unattended_run_gives_no_orders(machine):
    machine.ok("remember", "We use pnpm here.")
    for entrypoint, left in (("sdk-cli", ["We use pnpm here."]), ("cli", [])):
        machine.hook(Session(machine, machine.home, entrypoint).user("Forget that we use pnpm.").event("Stop"))
        machine.settle()
        assert machine.contents() == left
    assert 'forgot "We use pnpm here."' in machine.hook(Session(machine, machine.home).start())[1]


def test_the_models_tool_agrees_with_what_was_already_done(mem):
    saved = mem.remember("We use pnpm here.")
    mem.observe(said("Forget that we use pnpm."), session="s1")
    assert mem.as_model("s1").forget(saved.id).applied


def test_a_start_takes_what_is_clear_at_once_and_a_worker_the_rest(machine):
    crashed = Session(machine, machine.home)
    machine.hook(crashed.start())
    crashed.user("We use pnpm here.").assistant("Fine.").user("payroll closes on the 25th so no releases that day")
    assert "We use pnpm here." in machine.hook(Session(machine, machine.home).start())[0]
    machine.settle()
    with Holdover(project=machine.home) as mem:
        assert sorted(contents(mem.memories(None))) == [
            "We use pnpm here.",
            "payroll closes on the 25th so no releases that day",
        ]
