"""The verbs over HTTP: what they answer, paging, retries, and the work that is done between requests."""

import io
import random
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import httpx2
import pytest
from support.served import ok, refused, serving, wait_for
from support.sessions import contents, said

from holdover import Holdover, StoreError
from holdover.capture.drafts import new_id
from holdover.interfaces.http import housekeeper
from holdover.memory import to_plain
from holdover.recall import paging
from holdover.store.receipts import KEPT_DAYS, Receipts
from holdover.store.searchable import Encoded

SHOP = {"project": "shop"}
NPM = {"content": "We use npm."}


@pytest.fixture
def served(clock):
    with serving(clock=clock) as running:
        yield running


@pytest.fixture
def ana(served):
    client = served.client("ana")
    client.params = SHOP
    return client


def test_a_memorys_life(served, ana):
    old = ok(ana.post("/v1/memories", json=NPM | {"tags": ["tooling"], "importance": 4, "at": "2026-05-01"}))
    assert (old["project"], old["tags"], old["said_at"]) == ("shop", ["tooling"], "2026-05-01T00:00:00Z")
    messages = [{"role": "user", "content": [{"type": "text", "text": "We've switched to bun."}], "id": 7, "x": 1}]
    [new] = ok(ana.post("/v1/observe", json={"messages": messages, "session": "s1"}))["memories"]
    assert ok(ana.post("/v1/observe", json={"messages": messages, "session": "s1"})) == {"turns": 0, "memories": []}

    assert [each["status"] for each in ok(ana.get(f"/v1/memories/{old['id']}/history"))] == ["superseded", "active"]
    [source] = ok(ana.get(f"/v1/memories/{new['id'][:6]}/sources"))
    assert ok(served.client("ana").get(f"/v1/turns/{source['key']}/around")) == [source]
    assert ok(ana.post("/v1/search-history", json={"query": "bun"}))[0]["turn"]["id"] == "7"
    assert ok(ana.post("/v1/why", json={"query": "bun"}))["fates"][0]["hit"]["memory"]["id"] == new["id"]
    assert "bun" in ok(ana.post("/v1/brief"))["text"]
    assert ok(ana.post("/v1/context", json={"prompt": "Write a haiku about rain"})) == {"text": "", "hits": []}

    assert ok(ana.patch(f"/v1/memories/{new['id']}", json={"importance": 5}))["importance"] == 5
    assert ok(ana.post(f"/v1/memories/{new['id']}/forget"))["reason"] == "forgotten"
    assert ok(ana.post(f"/v1/memories/{new['id']}/restore"))["status"] == "active"
    assert "not a todo" in refused(ana.post(f"/v1/memories/{new['id']}/done"), 422)
    assert ana.delete(f"/v1/memories/{new['id']}").status_code == 204
    assert "No memory has the id" in refused(ana.get(f"/v1/memories/{new['id']}"), 404)


def test_recall_is_the_librarys_and_text_makes_the_round_trip(clock):
    frozen = clock()
    with serving(embedding=True, clock=lambda: frozen) as served, Holdover(user="ana", clock=lambda: frozen) as library:
        ana = served.client("ana")
        for text in ("扫码枪 🚀 runs on port 21.", "<script>alert(1)</script> is our test title.", "We use pnpm."):
            assert ok(ana.post("/v1/memories", json={"content": text}))["content"] == text
        hits = ok(ana.post("/v1/recall", json={"query": "package manager"}))
        expected = to_plain(library.recall("package manager"))
    assert hits[0]["memory"]["content"] == "We use pnpm."
    assert [(hit["memory"]["id"], hit["signals"]) for hit in hits] == [
        (hit["memory"]["id"], hit["signals"]) for hit in expected
    ]


def test_secrets_are_removed_and_half_a_character_is_survived(served):
    token = served.tokens.create("ana").secret
    ana, as_json = served.client(token=token), {"Content-Type": "application/json"}
    assert token not in ana.post("/v1/memories", json={"content": f"The deploy script sends {token} now."}).text
    cut = ana.post("/v1/memories", content=b'\xef\xbb\xbf{"content": "We ship on Fridays \\ud83d"}', headers=as_json)
    assert ok(cut)["content"].startswith("We ship on Fridays")
    assert ok(ana.post("/v1/recall", content=b'{"query": "Fridays \\ud83d \\u0000"}', headers=as_json))
    refused(ana.post("/v1/recall", content=b'{"query": "x", "\\ud83d": 1}', headers=as_json), 422)


def test_reviews_tags_projects_and_tidying(served, clock):
    ana = served.client("ana")
    ok(ana.post("/v1/memories", params=SHOP, json={"content": "The demo is on stage two.", "importance": 1}))
    for text in ("I am allergic to peanuts.", "I take insulin for my diabetes."):
        ok(ana.post("/v1/observe", json={"messages": said(f"Remember: {text}")}))
    first = ok(ana.get("/v1/reviews", params={"limit": 1}))
    ok(ana.post(f"/v1/reviews/{first['items'][0]['id']}", json={"accept": True}))
    rest = ok(ana.get("/v1/reviews", params={"limit": 1, "cursor": first["next"]}))
    assert ([each["kind"] for each in rest["items"]], rest["next"]) == (["sensitive"], None)

    ok(ana.post("/v1/tags/merge", json={"names": ["frontend"], "into": "shopfront"}))
    assert "shopfront" in [tag["name"] for tag in ok(ana.get("/v1/tags"))]
    ok(ana.post("/v1/projects/move", json={"old": "shop", "new": "商店/a"}))
    assert ok(ana.get("/v1/projects")) == [{"name": "商店/a", "memories": 1, "turns": 0}]

    clock.advance(days=40)
    assert ok(ana.post("/v1/tidy", json={"dry_run": True}))["id"] is None
    run = ok(ana.post("/v1/tidy"))
    assert ok(ana.get(f"/v1/tidy/{run['id']}"))["counts"] == {"expired": 1}
    assert ok(ana.post(f"/v1/tidy/{run['id']}/undo"))["undone"] == 1


def test_the_audit_trail_comes_in_pages_and_a_project_can_be_erased(served):
    ana = served.client("ana")
    for project in ("shop", "blog", "a/b"):
        ok(ana.post("/v1/memories", params={"project": project}, json=NPM))
    first = ok(ana.get("/v1/audit", params={"action": "remember", "limit": 2}))
    rest = ok(ana.get("/v1/audit", params={"action": "remember", "cursor": first["next"]}))
    assert ([each["interface"] for each in first["items"] + rest["items"]], rest["next"]) == (["http"] * 3, None)
    for wrong in ({}, {"name": ""}, {"name": " "}):
        refused(ana.delete("/v1/projects", params=wrong), 422)
    ok(ana.delete("/v1/projects", params={"name": "a/b"}))
    assert [each["name"] for each in ok(ana.get("/v1/projects"))] == ["blog", "shop"]


def test_an_export_streams_and_ends_when_either_side_does(served, monkeypatch):
    ana = served.client("ana")
    ok(ana.post("/v1/memories", params=SHOP, json=NPM))
    assert "We use npm." in ana.get("/v1/export", params=SHOP | {"format": "markdown"}).text
    with Holdover(user="bo", project="shop", embedding=False) as bo:
        bo.import_from(io.BytesIO(ana.get("/v1/export").content))
        assert contents(bo.memories()) == ["We use npm."]
    refused(ana.get("/v1/export", params={"project": "blog"}), 404)
    ended = []

    def export(self, file, format, project):
        try:
            for _ in range(10**9 if project else 1):
                file.write(b"x" * 200_000)
            raise StoreError("The disk is gone.")
        finally:
            ended.append(project)

    monkeypatch.setattr(Holdover, "export", export)
    with pytest.raises(httpx2.RemoteProtocolError):
        ana.get("/v1/export")
    with ana.stream("GET", "/v1/export", params=SHOP) as endless:
        next(endless.iter_bytes())
    wait_for(lambda: ended == [None, "shop"])


def test_an_erased_user_loses_their_token_and_is_not_made_anew(machine, monkeypatch):
    monkeypatch.setattr(housekeeper, "PAUSE_SECONDS", 0.02)
    with serving(work=True) as served:
        ana, bo, [keeper] = served.client("ana"), served.client("bo"), served.app.state.housekeepers
        ok(ana.post("/v1/memories", json=NPM))
        wait_for(lambda: not keeper._waiting)
        with Holdover(user="ana", embedding=False) as library:
            library.erase_user("ana")
        refused(ana.get("/v1/memories"), 401)
        keeper.look_in_on("ana")
        wait_for(lambda: not keeper._waiting)
        ok(bo.get("/v1/memories"))
    assert list(machine.store.glob("users/ana.db*")) == []


@pytest.mark.both_stores
def test_pages_hold_each_memory_once_under_any_filter_and_through_changes(served, ana, clock, monkeypatch):
    rng, now = random.Random(1), clock()
    with served.people.open("ana", "shop") as memory, memory._store.writing():
        made = [memory.remember("The shop opens at nine.")]
        for _ in range(90):
            made.append(
                made[0]._replace(
                    id=new_id(),
                    created_at=now - timedelta(rng.randrange(5)),  # many at one instant
                    said_at=now - timedelta(rng.choice([1, 60])),
                    last_used_at=rng.choice([None, now - timedelta(2), now - timedelta(20)]),
                    used_count=rng.randrange(4),
                    status=rng.choice(["active", "active", "archived"]),
                    type=rng.choice(["fact", "todo"]),
                    tags=rng.choice([[], ["database"], ["api", "database"], ["api"]]),
                    project=rng.choice([None, "shop", "blog"]),
                )
            )
            memory._store.memories.add(made[-1], Encoded(b""))
        tiers = {each.id: memory.tier(each) for each in made}
    made.sort(key=lambda each: (each.created_at, each.id), reverse=True)

    def walk(between=lambda: None, **params):
        params = SHOP | {"limit": 12} | params
        while page := ok(ana.get("/v1/memories", params=params)):
            yield from (each["id"] for each in page["items"])
            if not page["next"]:
                return
            params["cursor"] = page["next"]
            between()

    here = [each for each in made if each.status == "active" and each.project != "blog"]
    assert list(walk(status="all", all_projects=True)) == [each.id for each in made]
    assert list(walk(type="todo")) == [each.id for each in here if each.type == "todo"]
    for tier in ("hot", "warm", "cold"):
        assert list(walk(tier=tier)) == [each.id for each in here if tiers[each.id] == tier] != []
    for few in (1_000, 5):
        monkeypatch.setattr(paging, "_FEW", few)
        assert list(walk(tag="db")) == [each.id for each in here if "database" in each.tags]

    def meddle():
        ok(ana.patch(f"/v1/memories/{here[-1].id}", json={"content": f"Parcel {new_id()} was lost."}))
        ok(ana.post("/v1/memories", json={"content": f"Order {new_id()} is late.", "type": "todo"}))

    assert list(walk(meddle)) == [each.id for each in here]
    assert "`next`" in refused(ana.get("/v1/memories", params={"cursor": "nan_1"}), 422)


@pytest.mark.both_stores
def test_a_write_that_is_sent_again_is_carried_out_once_on_any_server(served, ana, clock):
    def send(client, key, body=NPM):
        return client.post("/v1/memories", params=SHOP, json=body, headers={"Idempotency-Key": key})

    with serving(clock=clock) as other, ThreadPoolExecutor(6) as pool:
        answers = list(pool.map(lambda client: ok(send(client, "a")), [ana, other.client("ana")] * 3))
    assert answers == answers[:1] * 6
    assert "another request" in refused(send(ana, "a", {"content": "We use bun."}), 422)
    assert ok(send(served.client("bo"), "a"))["id"] != answers[0]["id"]
    assert ok(send(ana, "b"))["confidence"] > answers[0]["confidence"]

    path, key = f"/v1/memories/{answers[0]['id']}", {"Idempotency-Key": "c"}
    ok(ana.post(f"{path}/forget", headers=key))
    ok(ana.post(f"{path}/restore"))
    assert ok(ana.post(f"{path}/forget", headers=key))["status"] == "active"  # a late retry undoes nothing
    assert [ana.delete(path, headers={"Idempotency-Key": "d"}).status_code for _ in range(2)] == [204, 204]
    refused(send(ana, "a"), 404)  # nor does it bring back what was erased
    clock.advance(days=KEPT_DAYS)
    ok(send(ana, "a"))


def test_a_statement_and_its_receipt_are_stored_together_or_not_at_all(ana, monkeypatch):
    def fail(*arguments):
        raise StoreError("The disk is full.")

    with monkeypatch.context() as patch:
        patch.setattr(Receipts, "add", fail)
        refused(ana.post("/v1/memories", json=NPM, headers={"Idempotency-Key": "a"}), 503)
    assert ok(ana.get("/v1/memories"))["items"] == []
    assert ok(ana.post("/v1/memories", json=NPM, headers={"Idempotency-Key": "a"}))["confidence"] == 0.8


def test_few_stores_are_held_open_and_none_after_the_end():
    with serving(serve_open_users=2) as served:
        clients = [served.client(f"user{number}") for number in range(5)]
        for number, client in enumerate(clients):
            ok(client.post("/v1/memories", json={"content": f"My locker is number {number}."}))
        wait_for(lambda: len(served.people.users()) == 3)  # one holds the tokens
        assert ok(clients[0].get("/v1/memories"))["items"][0]["content"] == "My locker is number 0."
    assert served.people.users() == []


@pytest.mark.sqlite_only
def test_queued_work_and_daily_upkeep_run_for_someone_who_sends_no_request(clock, machine, monkeypatch):
    monkeypatch.setattr(housekeeper, "PAUSE_SECONDS", 0.02)
    with serving(clock=clock) as served:
        ok(served.client("ana").post("/v1/memories", json={"content": "The demo is on stage two.", "importance": 1}))
        served.tokens.create("broken")
        served.tokens.create("ana")
    (machine.store / "users" / "broken.db").write_bytes(b"not a store" * 500)
    clock.advance(days=40)
    with serving(clock=clock, embedding=True, work=True) as served:
        with Holdover(user="ana", clock=clock, interface="mcp") as ana:
            wait_for(lambda: ana.status().memories["archived"] and not ana.status().without_vectors)
        wait_for(lambda: served.app.state.metrics.registry.get_sample_value("holdover_work_failures_total"))
        assert "ana" not in served.people.users()


def test_the_language_model_is_called_after_the_answer(api, monkeypatch):
    monkeypatch.setattr(housekeeper, "PAUSE_SECONDS", 0.02)
    with serving(work=True, llm="openai", llm_model="small", llm_url=f"{api.url}/v1", llm_batch_prompts=1) as served:
        ana = served.client("ana")
        assert ok(ana.post("/v1/observe", json={"messages": said("fyi, the cluster lives in Oslo")}))["turns"] == 1
        wait_for(lambda: ok(ana.get("/v1/status"))["llm"]["calls_today"])
