import socket
from contextlib import closing

import numpy as np
import onnx
import pytest
from build_graph import FOLDER, GRAPHS
from huggingface_hub import hf_hub_download
from support.sessions import Session
from tokenizers import Tokenizer

from holdover import Holdover, ModelError
from holdover.models import loader
from holdover.models.prepare import check_against_reference

TEXTS = [
    "We use pnpm.",
    "数据库连接池",
    "x = f(a_b)[0]; // ünïcode 🙂 <|return|>",
    "A longer sentence, repeated. " * 80,
]


def test_vectors_match_the_reference_and_other_vectors_do_not(model):
    check_against_reference(model._encoder)

    class Shuffled:
        def encode(self, texts):
            return model._encoder.encode(texts[::-1])

    with pytest.raises(ModelError, match="reference"):
        check_against_reference(Shuffled())


@pytest.mark.parametrize("file", GRAPHS)
def test_the_shipped_graph_is_the_one_that_its_script_builds(file):
    shipped, built = onnx.load(FOLDER / file, load_external_data=False).graph, GRAPHS[file]().graph
    assert list(shipped.node) == list(built.node)
    assert [(each.name, each.dims) for each in shipped.initializer] == [
        (each.name, each.dims) for each in built.initializer
    ]


def test_a_vector_does_not_depend_on_its_batch(model):
    alone = np.concatenate([model._encoder.encode([text]) for text in TEXTS])
    assert (alone * model._encoder.encode(TEXTS)).sum(axis=1).min() > 0.999


def test_the_slimmed_tokenizer_splits_as_the_published_one_does():
    published = Tokenizer.from_file(hf_hub_download(loader.MODEL, "tokenizer.json", local_files_only=True)).compile()
    slimmed = Tokenizer.from_file(loader.model_folder() / "tokenizer.json").compile()
    rng = np.random.default_rng(1)
    glued = [published.decode(rng.integers(0, 179_000, 30).tolist()).replace(" ", "") for _ in range(500)]
    assert all(published.encode(text).ids == slimmed.encode(text).ids for text in TEXTS + glued)


def test_first_use_converts_the_downloaded_weights_to_the_same_model(model, machine):
    env = {"HF_ASSETS_CACHE": str(machine.root / "assets")}
    assert "happens once" in machine.run("remember", "The mascot is a zebra.", env=env).stderr
    assert machine.run("recall", "mascot", env=env).stderr == ""
    assert [path.read_text() for path in (machine.root / "assets").glob("holdover/*/name")] == [model.name]


def test_one_model_serves_every_store(model, machine):
    with Holdover(machine.root / "a") as first, Holdover(machine.root / "b") as second:
        assert first._space.embedder() is second._space.embedder() is loader.load(download=False)


@pytest.mark.parametrize("written_by", ["", "other weights"])
def test_missing_and_outdated_vectors_are_made_again(machine, written_by):
    with Holdover(project="shop", embedding=False) as mem:
        for number in range(40):
            mem.remember(f"Uploaded image {number} is kept in a bucket.")
        mem._store.database.rows("UPDATE memories SET embedder = :name", {"name": written_by})
    assert machine.json("status")["without_vectors"] == 40
    machine.ok("work")
    assert machine.json("status")["without_vectors"] == 0
    assert machine.json("recall", "photos", "--project", "shop")[0]["signals"]["meaning"] > 0


def test_no_hook_downloads_and_without_the_model_keywords_work(machine):
    with closing(socket.create_server(("127.0.0.1", 0))) as hub:
        env = {"HF_HOME": str(machine.root / "empty"), "HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}"}
        env |= {"HF_HUB_CACHE": str(machine.root / "empty" / "hub")}
        first = Session(machine, machine.home).user("The kiosk runs on port 8080.")
        machine.hook(first.event("Stop"), env=env)
        machine.settle()
        assert "8080" in machine.hook(Session(machine, machine.home).prompt("Which kiosk port?"), env=env)[0]
        assert "keywords only" in machine.ok("status", env=env)
        hub.setblocking(False)
        with pytest.raises(BlockingIOError):
            hub.accept()
    done = machine.run("recall", "kiosk", env=env)  # the hub's port is now closed
    assert "8080" in done.stdout
    assert "not available" in done.stderr
