import subprocess
import sys
import time

import numpy as np
import pytest
from support.mock_embeddings import MockEmbeddings

from holdover.errors import ModelError
from holdover.models import endpoint, loader

TEXTS = ["The zebra mascot wears boots.", "A zebra mascot, in boots!", "Deploys happen on Fridays.", "数据库连接池"]
BACKGROUND = 80


@pytest.fixture
def server():
    with MockEmbeddings() as mock:
        yield mock


@pytest.fixture
def embedder(server):
    return loader.endpoint(server.url, "small", "echo the-own-key")


def as_in_another_process(server, embedder):
    return endpoint.EndpointEmbedder(server.url, "small", "", loader.centres_file(embedder.name))


@pytest.mark.parametrize("width", [64, endpoint.MAX_WIDTH])
def test_vectors_are_centred_scaled_and_of_the_endpoints_width(server, embedder, width):
    server.width = width
    rows = np.array([np.frombuffer(each, np.int8) for each in embedder.embed(TEXTS)], float)
    assert rows.shape == (len(TEXTS), width)
    assert set(np.abs(rows).max(axis=1)) == {127}
    assert (rows.min(axis=1) < 0).all()  # the server's are counts
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    assert rows[0] @ rows[1] > 0.4 > abs(rows[0] @ rows[2])


def test_order_is_kept_across_batches(server, embedder):
    alone = [embedder.embed([text])[0] for text in TEXTS]
    assert embedder.embed(TEXTS * 20) == alone * 20
    assert max(len(body["input"]) for body in server.requests) == endpoint.BATCH


def test_there_is_one_for_each_url_and_model_and_making_it_sends_nothing(server, embedder, model):
    assert loader.endpoint(f"{server.url}/", "small", "") is embedder
    others = [loader.endpoint(server.url, "大", ""), loader.endpoint(f"{server.url}2", "small", ""), model]
    assert len({each.name for each in (embedder, *others)}) == 4
    assert (embedder.embed([]), server.requests) == ([], [])


def test_the_name_is_stable():
    assert loader.endpoint_name("http://localhost:11434/v1/", "small") == "api-b1891decba7d"


@pytest.mark.parametrize("ending", ["/", "/embeddings"])
def test_the_url_may_be_given_in_other_ways(server, ending):
    assert loader.endpoint(server.url + ending, "small", "").embed(["hello"])


def test_the_centres_are_asked_for_once_unless_their_file_is_damaged(server, embedder):
    vectors = embedder.embed(TEXTS)
    assert as_in_another_process(server, embedder).embed(TEXTS) == vectors
    assert len(server.inputs) == BACKGROUND + 2 * len(TEXTS)
    loader.centres_file(embedder.name).write_bytes(b"")
    assert as_in_another_process(server, embedder).embed(TEXTS) == vectors


def test_it_works_where_the_centres_cannot_be_cached(server, embedder, tmp_path):
    (tmp_path / "file").touch()
    uncached = endpoint.EndpointEmbedder(server.url, "small", "", tmp_path / "file" / "name.npy")
    assert uncached.embed(TEXTS) == embedder.embed(TEXTS)


def test_texts_are_redacted_then_cut_and_never_empty(server, embedder):
    texts = ["The password is swordfish", "<private>x</private>", "a " * 1018 + "ghp_" + "b1" * 20, "", " \n", "\ud800"]
    assert len(embedder.embed([*texts, "long " * 9000])) == 7
    assert server.inputs[:2] == ["The password is [redacted]", "[private]"]
    assert server.inputs[2].endswith("a [redacted]")
    assert max(map(len, server.inputs)) <= 2048


def test_the_key_comes_only_from_the_command(server, monkeypatch):
    for name in ("OPENAI_API_KEY", "HOLDOVER_LLM_KEY"):
        monkeypatch.setenv(name, "for-another")
    for command, header in (("", None), ("echo one", "Bearer one"), ("echo two", "Bearer two")):
        loader.endpoint(server.url, "small", command).embed(["hello"])
        assert server.headers[-1]["authorization"] == header


def test_the_key_is_fetched_again_only_after_a_failure(server, machine, monkeypatch):
    monkeypatch.setattr(endpoint, "PAUSE_SECONDS", 0)
    embedder = loader.endpoint(server.url, "small", "echo key | tee -a asked")
    embedder.embed(TEXTS)
    server.failure = 401
    with pytest.raises(ModelError):
        embedder.embed(TEXTS)
    server.failure = None
    embedder.embed(TEXTS)
    assert (machine.home / "asked").read_text().split() == ["key", "key"]


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (401, "401. Check its key"),
        (429, "429. It is rate-limited"),
        (500, "500"),
        ("drop", "Cannot reach"),
        ("prose", "not a list of embeddings"),
        ("count", "3 vectors for 4 texts"),
        ("index", "not numbered"),
        ("nan", "NaN"),
        ("zero", "zero vector"),
        ("same", "same vector"),
        ("ragged", "width"),
    ],
)
def test_a_failure_is_named_and_the_next_call_fails_without_a_request(server, embedder, failure, cause):
    server.failure = failure
    with pytest.raises(ModelError, match=cause) as raised:
        embedder.embed(TEXTS)
    assert not any(secret in str(raised.value) for secret in ("zebra", "the-own-key"))
    server.failure, asked = None, len(server.requests)
    with pytest.raises(ModelError, match=cause):
        embedder.embed(TEXTS)
    assert len(server.requests) == asked
    assert not loader.centres_file(embedder.name).exists()


def test_a_prompt_waits_about_three_seconds(server, embedder):
    server.failure, start = "hang", time.monotonic()
    with pytest.raises(ModelError, match=r"No answer .* in 3 seconds"):
        embedder.embed(["Which port?"])
    assert time.monotonic() - start < 10


def test_a_changed_width_is_noticed_here_and_by_a_later_process(server, embedder):
    embedder.embed(TEXTS)
    server.width = 32
    for each in (embedder, as_in_another_process(server, embedder)):
        with pytest.raises(ModelError, match="from 64 to 32"):
            each.embed(TEXTS)


def test_too_wide_is_refused(server, embedder):
    server.width = endpoint.MAX_WIDTH + 1
    with pytest.raises(ModelError, match="limit is 4096"):
        embedder.embed(TEXTS)


def test_a_server_that_is_not_running_is_named():
    with MockEmbeddings() as gone:
        pass
    with pytest.raises(ModelError, match=r"Cannot reach .* 127\.0\.0\.1"):
        loader.endpoint(gone.url, "small", "").embed(TEXTS)


@pytest.mark.parametrize(
    ("url", "command", "cause"),
    [
        ("{}/wrong", "", "404. Check its URL"),
        ("{}", "exit 3", "exit code 3"),
        ("{}", r"printf 'hush\nhush'", "Cannot reach"),
        ("{}", "echo hushé", "Cannot reach"),
        ("http://[", "", "Cannot reach"),
        ("", "", "Cannot reach"),
    ],
)
def test_a_setup_that_cannot_work_is_named(server, url, command, cause):
    with pytest.raises(ModelError, match=cause) as raised:
        loader.endpoint(url.format(server.url), "small", command).embed(TEXTS)
    assert "hush" not in str(raised.value)


def test_importing_the_loader_is_light():
    code = "import sys, holdover.models.loader; print(*{'httpx2', 'numpy', 'onnxruntime'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
