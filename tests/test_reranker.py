import json
import os
import socket
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from holdover.errors import ModelError
from holdover.models import loader
from holdover.models.prepare import check_reranker
from holdover.models.runtime import shipped

QUERY = "When does the backup run?"
TEXTS = ["My brother plays the violin.", "The backup runs every night at two.", "备份每天凌晨两点运行。", "word " * 900]


@pytest.fixture(scope="module")
def reranker():
    loaded = loader.load_reranker(download=True)
    assert loaded, loader.last_reranker_failure()
    return loaded


def in_another_process(code, **env):
    code = f"import sys\nfrom holdover.models import loader\n{code}"
    done = subprocess.run([sys.executable, "-c", code], env=os.environ | env, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done


def test_scores_match_the_reference_and_other_scores_do_not(reranker):
    check_reranker(reranker)

    class Shuffled:
        def scores(self, query, texts):
            return reranker.scores(query, texts[::-1])

    with pytest.raises(ModelError, match="reference"):
        check_reranker(Shuffled())


def test_an_answer_in_either_language_scores_higher_whatever_its_batch(reranker):
    violin, english, chinese, words = together = reranker.scores(QUERY, TEXTS)
    assert min(english, chinese) > 0 > max(violin, words)
    assert together == pytest.approx([reranker.scores(QUERY, [text])[0] for text in TEXTS], abs=0.3)


def test_the_query_is_cut_to_64_tokens_and_the_pair_to_256(reranker):
    def score(query_tokens, text_tokens):
        return reranker.scores("the " * query_tokens, ["a " * text_tokens])

    assert score(63, 5) != score(64, 5) == score(900, 5)
    assert score(64, 187) != score(64, 188) == score(64, 900)


def test_any_text_gets_a_score(reranker):
    assert reranker.scores(QUERY, []) == []
    assert np.isfinite(reranker.scores("", ["", " ", "\0", "\ud800", "🙂" * 50])).all()


def test_the_tokenizer_splits_as_the_published_one_does(reranker):
    published = Tokenizer.from_file(hf_hub_download(loader.RERANKER, "tokenizer.json", local_files_only=True)).compile()
    rng = np.random.default_rng(1)
    mixed = [published.decode(rng.integers(4, 250_000, 30).tolist()) for _ in range(500)]
    texts = [*TEXTS, *mixed, *(text.replace(" ", "") for text in mixed), "ｆｕｌｌ\tﬁ  e\u0301\n", "a𓀀𓀁b 𓀀", "a▁b ▁"]
    for text in texts + [each for part in json.loads(shipped("background.json")).values() for each in part]:
        assert reranker._tokenizer.token_ids(text) == published.encode(text, add_special_tokens=False).ids, text
    assert min(reranker._tokenizer.token_ids("<s> a </s> <pad>")) > 3  # markers in a text are only text


def test_first_use_converts_it_and_it_is_held_until_released(reranker, tmp_path):
    code = f"""
import weakref
assert loader.load_reranker(download=False) is None
held = weakref.ref(loader.load_reranker(download=True))
assert held() is loader.load_reranker(download=False)
loader.release()
assert held() is None
print(loader.load_reranker(download=False).scores({QUERY!r}, {TEXTS[:2]!r}))
assert not {{"onnx", "torch"}} & set(sys.modules)
"""
    done = in_another_process(code, HF_ASSETS_CACHE=str(tmp_path / "assets"))
    assert json.loads(done.stdout) == pytest.approx(reranker.scores(QUERY, TEXTS[:2]), abs=0.01)


@pytest.mark.parametrize("cause", ["is not available", "does not load"])
def test_a_failure_is_logged_once(tmp_path, cause):
    if cause == "does not load":
        (tmp_path / "holdover" / loader.reranker_folder().name).mkdir(parents=True)
    with closing(socket.create_server(("127.0.0.1", 0))) as hub:
        env = {"HF_ENDPOINT": f"http://127.0.0.1:{hub.getsockname()[1]}", "HF_HUB_CACHE": str(tmp_path / "hub")}
    code = "assert not any(loader.load_reranker(download=True) for _ in range(3)) and not loader.last_failure()"
    done = in_another_process(code, HF_ASSETS_CACHE=str(tmp_path), **env)
    assert done.stderr.count(f"The reranking model {cause}") == 1
