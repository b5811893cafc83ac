"""Who is let in, how much they may send, and what a refusal, a log or a metric gives away."""

import json
import logging
import re
import socket
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from prometheus_client.parser import text_string_to_metric_families
from support.served import ok, refused, serving
from typer.testing import CliRunner

from holdover import Holdover, HoldoverError, InputError, SettingsError, StoreError
from holdover.facade.tokens import TOKENS, Tokens
from holdover.interfaces.cli import app as cli
from holdover.interfaces.http import gate, limits
from holdover.logs import log

AS_JSON = {"Content-Type": "application/json"}
SITE = "https://app.example.com"


@pytest.fixture
def served(clock):
    settings = {"serve_hosts": "Memory.Example.com:443,*.corp.test", "serve_origins": f"{SITE}/", "exclude": "secret-*"}
    with serving(clock=clock, serve_body_bytes=20_000, **settings) as running:
        yield running


@pytest.fixture
def logged():
    lines, level = [], log.level
    handler = logging.Handler()
    handler.emit = lambda record: lines.append(handler.format(record))
    loggers = [log, logging.getLogger(), logging.getLogger("uvicorn.error")]
    log.setLevel("DEBUG")
    for logger in loggers:
        logger.addHandler(handler)
    yield lines
    for logger in loggers:
        logger.removeHandler(handler)
    log.setLevel(level)


def command(*arguments):
    return CliRunner().invoke(cli, arguments, catch_exceptions=False).stdout


def test_only_the_schema_the_health_checks_and_signing_in_are_public(served):
    paths = ok(served.stranger.get("/openapi.json"))["paths"]
    paths["/mcp"] = paths["/other"] = {"post": {"security": True}}
    public = set()
    for path, operations in paths.items():
        for method, operation in operations.items():
            response = served.stranger.request(method, re.sub(r"\{\w+\}", "abcd", path))
            if not operation.get("security"):
                assert response.status_code != 401
                public.add(path)
            else:
                assert "holdover token create" in refused(response, 401)
                assert response.headers["WWW-Authenticate"] == "Bearer"
    assert public == {"/healthz", "/readyz", "/sign-in"}
    for path in ("/docs", "/redoc", "/docs/oauth2-redirect"):
        refused(served.stranger.get(path), 401)
        refused(served.client().get(path), 404)
    token = served.tokens.create("ana").secret
    for wrong in (f"Bearer {token[:-1]}", f"Basic {token}", token, "Bearer", b"Bearer \xff\xfe"):
        refused(served.stranger.get("/v1/status", headers={"Authorization": wrong}), 401)
    refused(served.stranger.get("/v1/status", params={"token": token}), 401)
    assert ok(served.stranger.get("/v1/status", headers={"Authorization": f"bearer  {token}"}))["user"] == "ana"


@pytest.mark.both_stores
def test_a_token_ends_at_once_when_it_is_revoked_or_expires(served, clock):
    made = [json.loads(command("token", "create", "--user", user, "--json")) for user in ("ana", "ana", "小波", "小波")]
    clients = [served.client(token=each["token"]) for each in made]
    clients.append(served.client(token=served.tokens.create("cy", days=2).secret))

    def let_in():
        return [client.get("/v1/status").json().get("user") for client in clients]

    assert let_in() == ["ana", "ana", "小波", "小波", "cy"]
    assert made[0]["id"] in (listing := command("token", "list")) and made[0]["token"] not in listing
    assert "Revoked" in command("token", "revoke", made[0]["id"].upper())
    assert let_in() == [None, "ana", "小波", "小波", "cy"]
    command("token", "revoke", made[1]["token"])
    command("token", "revoke", "--user", "小波")
    clock.advance(days=2)
    assert let_in() == [None] * 5
    for wrong in (["revoke"], ["revoke", made[0]["id"]], ["create", "ana"], ["create", "--days", "0"]):
        with pytest.raises(HoldoverError):
            command("token", *wrong)


def test_only_a_digest_is_stored_and_no_one_can_be_the_user_who_holds_it(served):
    secret = served.tokens.create("ana", "laptop").secret
    with served.people.open(TOKENS) as reserved:
        rows = reserved._store.database.rows("SELECT * FROM tokens")
    assert "laptop" in str(rows) and secret[-32:] not in str(rows)
    for name in ("holdover:tokens", TOKENS, "holdover:other"):
        with pytest.raises((InputError, SettingsError)):
            served.tokens.create(name)
    with pytest.raises(SettingsError):
        command("list", "--user", "holdover:tokens")


def test_a_request_never_chooses_the_user_or_a_folder(served, machine):
    ana, shop = served.client("ana"), str(machine.repository("shop"))
    assert "user" in refused(ana.post("/v1/recall", json={"query": "x", "user": "bo"}), 422)
    assert "takes: project" in refused(ana.post("/v1/recall?user=bo", json={"query": "x"}), 422)
    for folder in (shop, f" {shop}", f"\u200b{shop}/src"):
        assert "not by a folder" in refused(ana.post("/v1/relay/project", json={"clone": {"name": folder}}), 422)
        assert "not by a folder" in refused(ana.get("/v1/memories", params={"project": folder}), 422)
        assert "not by a folder" in refused(ana.post("/mcp", params={"project": folder}, json={}), 422)
        assert "not by a folder" in refused(ana.post("/v1/projects/move", json={"old": "a", "new": folder}), 422)
    for name in ("..", "~", "./shop"):
        made = ana.post("/v1/memories", params={"project": name}, json={"content": "We use npm."})
        assert ok(made)["project"] == name
    assert "exclude" in refused(ana.get("/v1/memories?project=secret-plans"), 403)
    with served.people.open("ana") as memory:
        assert memory._store.checkouts.all() == []


def test_a_foreign_host_or_origin_is_refused(served):
    ana = served.client("ana")
    for host in ("localhost", f"LOCALHOST:{served.port}", "[::1]:9", "memory.example.com", "a.corp.test:8443"):
        ok(ana.get("/v1/status", headers={"Host": host}))
    for host in ("evil.test", "localhost.evil.test", "127.0.0.1.evil.test", "notcorp.test", "", "[", "10.0.0.1"):
        assert "serve_hosts" in refused(ana.get("/v1/status", headers={"Host": host}), 403)
    for origin in ("https://evil.test", "null", "http://127.0.0.1:1", f"{SITE}.evil.test", "http://app.example.com"):
        for path in ("/v1/brief", "/mcp", "/openapi.json"):
            assert "serve_origins" in refused(response := ana.post(path, headers={"Origin": origin}), 403)
            assert "access-control-allow-origin" not in response.headers
    ok(ana.get("/v1/status", headers={"Origin": served.url}))

    asking = {"Access-Control-Request-Method": "PATCH", "Access-Control-Request-Headers": "authorization"}
    nobody = served.stranger
    for client, method, headers in [(nobody, "OPTIONS", asking), (nobody, "GET", {}), (ana, "GET", {})]:
        response = client.request(method, "/v1/status", headers={"Origin": SITE} | headers)
        assert response.headers["access-control-allow-origin"] == SITE
        assert response.headers["cache-control"] == "no-store"


def test_a_body_is_limited_in_size_and_depth(served):
    ana = served.client("ana")

    def padded(size):
        return b'{"query": "x"}'.ljust(size)

    ok(ana.post("/v1/recall", content=iter([padded(10_000), b" " * 10_000]), headers=AS_JSON))
    for path in ("/v1/recall", "/mcp"):
        for content in (padded(20_001), iter([padded(10_000), b" " * 10_001])):
            assert "20,000 bytes" in refused(ana.post(path, content=content, headers=AS_JSON), 413)
        assert "64 deep" in refused(ana.post(path, content=b"[" * 15_000, headers=AS_JSON), 422)
    ok(ana.post("/v1/recall", json={"query": '\\"[{' * 200}))

    for token, status in [(ana.headers["Authorization"], b" 413 "), ("none", b" 401 ")]:
        with socket.create_connection(("127.0.0.1", served.port), timeout=60) as connection:  # the body never comes
            head = f"POST /v1/recall HTTP/1.1\r\nHost: localhost\r\nAuthorization: {token}\r\n"
            connection.sendall(f"{head}Content-Length: 9999999999\r\n\r\n".encode())
            assert status in connection.recv(100)


@given(st.text('[]{}"\\a'), st.integers(60, 68))
def test_brackets_in_text_are_not_nesting(text, depth):
    value = text * 30
    for level in range(depth):
        value = [text, value] if level % 2 else {text: value}
    assert limits._is_too_deep(json.dumps(value).encode()) == (depth > limits.MOST_NESTING)


def test_one_users_rate_is_not_anothers():
    with serving(serve_requests_per_minute=3) as served:
        ana, again, bo = map(served.client, ("ana", "ana", "bo"))
        assert [ana.get("/v1/tags").status_code for _ in range(3)] == [200] * 3
        assert "3 requests a minute" in refused(response := again.get("/v1/tags"), 429)
        assert 1 <= int(response.headers["Retry-After"]) <= 20
        ok(bo.get("/v1/tags"))
        ok(served.stranger.get("/readyz"))


def test_wrong_sign_in_codes_count_with_wrong_tokens(monkeypatch):
    monkeypatch.setattr(gate, "_REFUSALS_PER_MINUTE", 2)
    with serving() as served:
        refused(served.stranger.get("/v1/tags"), 401)
        refused(served.stranger.post("/sign-in", json={"code": "wrong"}), 403)
        refused(served.stranger.post("/sign-in", json={"code": "wrong"}), 429)
        ok(served.client().get("/v1/tags"))


def test_each_mistake_is_named(served):
    ana = served.client("ana")
    assert "/openapi.json" in refused(ana.get("/v1/memories/"), 404)
    assert "Allow" in refused(response := ana.put("/v1/memories"), 405)
    assert response.headers["Allow"] == "GET, POST"
    refused(ana.get("/mcp"), 405)
    assert "Content-Type" in refused(ana.post("/v1/recall", data={"query": "x"}), 415)
    assert "not valid JSON" in refused(ana.post("/v1/recall", content=b"{", headers=AS_JSON), 422)
    refused(ana.post("/v1/recall", content=b'{"query": "\xff"}', headers=AS_JSON), 400)
    assert "body.limit" in refused(ana.post("/v1/recall", json={"query": "x", "limit": 10**30}), 422)
    assert "8,000" in refused(ana.post("/v1/memories", json={"content": "x" * 8_001}), 422)
    assert "Message 1" in refused(ana.post("/v1/observe", json={"messages": [{"role": "king", "content": "x"}]}), 422)


@pytest.mark.sqlite_only
def test_a_failure_tells_nothing_of_the_server_and_logs_no_query(served, machine, monkeypatch, logged):
    ana, broken = served.client("ana"), served.client("broken")
    served.people.drop("broken")
    (machine.store / "users" / "broken.db").write_bytes(b"not a store" * 500)
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "recall", "arguments": {}}}
    through_mcp = broken.post("/mcp", json=call, headers={"Accept": "application/json, text/event-stream"})
    incident = re.search(r"incident (\w+)", refused(response := broken.get("/v1/status"), 503))[1]
    assert "incident" in through_mcp.text and str(machine.root) not in response.text + through_mcp.text
    assert any(incident in line and "broken.db" in line for line in logged)

    def fail(self, query, **filters):
        raise KeyError(query)

    private = {"query": "my divorce"}
    ok(ana.post("/v1/recall", json=private))
    refused(ana.get("/v1/my divorce", params=private), 404)
    monkeypatch.setattr(Holdover, "recall", fail)
    assert "divorce" not in refused(ana.post("/v1/recall", json=private), 500)
    assert "KeyError" in (text := "\n".join(logged)) and "POST /v1/recall 500" in text
    assert "divorce" not in text and ana.headers["Authorization"][-32:] not in text


def test_status_and_doctor_name_no_place_on_the_server(served, machine):
    with served.people.open("ana", machine.repository("shop")) as memory:
        memory.remember("We use npm.")
        jobs = memory._store.jobs
        with memory._store.writing():
            jobs.add("embed")
        jobs.fail(jobs.claim(["embed"], 1), f"Cannot reach http://10.1.2.3/v1, nor write {memory.file} and/or a log.")
    ana = served.client("ana")
    texts = [ana.get(f"/v1/{path}").text for path in ("status", "doctor", "projects")]
    assert all("Cannot reach [on the server], nor write [on the server] and/or a log." in text for text in texts[:2])
    assert Path(machine.root).name not in "".join(texts)


def test_the_server_is_alive_but_not_ready_without_its_store(served, monkeypatch):
    def fail(self, secret):
        raise StoreError("The database is down.")

    ana = served.client("ana")
    monkeypatch.setattr(Tokens, "user_of", fail)
    ok(served.stranger.get("/healthz"))
    refused(served.stranger.get("/readyz"), 503)
    refused(ana.get("/v1/status"), 503)  # and not 401, on which a client would give its token up


def test_no_request_adds_a_series_of_its_own(served):
    ana = served.client("ana")
    for number in range(3):
        ana.get(f"/v1/memories/abcd{number}", params={"project": f"p{number}"})
        ana.get(f"/other{number}")
        ana.request(f"VERB{'X' * number}", "/v1/tags")
    families = {family.name: family for family in text_string_to_metric_families(ana.get("/metrics").text)}
    counted = [each for each in families["holdover_requests"].samples if each.name.endswith("_total")]
    assert {(*each.labels.values(), each.value) for each in counted} == {
        ("GET", "/v1/memories/{id}", "404", 3),
        ("GET", "none", "404", 3),
        ("other", "/v1/tags", "405", 3),
    }
