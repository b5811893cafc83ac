"""Trains the networks that tell a prompt's situation and those in which a memory applies, and writes their weights.

python training/situations.py DATA_FOLDER

DATA_FOLDER is as docs/benchmarks.md describes. Memora's small talk joins the examples, less what a gate set there asks.
"""

import gzip
import json
import re
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from fitting import Examples, Recipe, fit

from examples import memora_sessions
from holdover.models import loader
from holdover.models.network import directions
from holdover.models.situations import IDLE, SOFTWARE, numbers_of
from holdover.text.terms import terms

FOLDER = Path(__file__).parent / "situations"
WEIGHTS = Path(__file__).parent.parent / "src" / "holdover" / "models"
PROMPTS = Recipe(
    epochs=24,
    rate=0.004,
    sign_rate=0.01,
    decay=0.1,
    least_seen=2,
    sign_dropout=0.3,
    number_dropout=0.3,
    dropout=0.3,
    standard_spread=None,
    sign_size=32,
    without_model=0,
)
_LOOKUP = "lookup"
_MOST_SMALL_TALK = 1_000
_DECAY, _NOISE, _STEPS = 1e-5, 0.3, 600


class Line(NamedTuple):
    kind: str
    labels: list[str]
    text: str
    is_software: bool | None  # none where it cannot be told


def situations() -> dict[str, bool]:
    """Each name, and whether it is about software, as the README's tables have them."""
    everyday, software = (FOLDER / "README.md").read_text(encoding="utf-8").split("## Software")
    return {
        name: part is software for part in (everyday, software) for name in re.findall(r"(?m)^\| ([a-z]+) \|", part)
    }


def lines() -> list[Line]:
    known, found = situations(), []
    for path in sorted(FOLDER.glob("*.txt")):
        for kind, labels, text in re.findall(r"(?m)^(ask|fact) ([\w,]+): (.+)", path.read_text(encoding="utf-8")):
            names = labels.split(",")
            by_file = path.name.startswith("software")
            found.append(Line(kind, names, text, None if names == [_LOOKUP] else known.get(names[0], by_file)))
    return found


def small_talk(data: Path) -> list[Line]:
    stores = [
        json.loads(line) for path in data.glob("gate/*.gz") for line in gzip.decompress(path.read_bytes()).splitlines()
    ]
    asked = {prompt["text"] for store in stores for prompt in store["prompts"]}
    sessions = [session["turns"] for session in memora_sessions(data) if session["kind"] == "none"]
    texts = sorted({turn["text"] for turns in sessions for turn in turns if turn["role"] == "user"} - asked)
    return [Line("ask", [IDLE], text, False) for text in texts[:: 1 + len(texts) // _MOST_SMALL_TALK]]


def labels_of(line: Line, names: list[str]) -> dict[str, float]:
    labels = {name: float(name in line.labels) for name in names}
    return labels | {SOFTWARE: 0.5 if line.is_software is None else float(line.is_software)}


def vectors_of(examples: list[Line]) -> np.ndarray:
    return directions(loader.load(download=True).embed([line.text for line in examples]))


def train_prompts(asks: list[Line]) -> None:
    numbers, names = numbers_of(vectors_of(asks)), [*situations(), IDLE]
    labels = [labels_of(line, names) for line in asks]
    examples = Examples([list(terms(line.text)) for line in asks], numbers, numbers, labels)
    fit(examples, PROMPTS, [*names, SOFTWARE]).save(WEIGHTS / "prompts.npz")


def train_memories(facts: list[Line]) -> None:
    torch.manual_seed(0)
    known, numbers = situations(), torch.from_numpy(numbers_of(vectors_of(facts)))
    wanted = torch.tensor([list(labels_of(line, list(known)).values()) for line in facts])
    layer = torch.nn.Linear(numbers.shape[1], wanted.shape[1])
    layer.bias.data[:] = wanted.mean(0).logit()
    optimiser = torch.optim.Adam(layer.parameters(), weight_decay=_DECAY)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.03, _STEPS)
    for _ in range(_STEPS):
        odds = layer(torch.nn.functional.dropout(numbers, _NOISE))
        optimiser.zero_grad()
        torch.nn.functional.binary_cross_entropy_with_logits(odds, wanted).backward()
        optimiser.step()
        schedule.step()
    np.savez_compressed(
        WEIGHTS / "memories.npz",
        names=[*known, SOFTWARE],
        software=[*known.values(), True],
        weights=numbers_of(layer.weight.detach().numpy()).astype(np.float16),
        biases=layer.bias.detach().numpy(),
    )


if __name__ == "__main__":
    train_prompts([line for line in lines() if line.kind == "ask"] + small_talk(Path(sys.argv[1])))
    train_memories([line for line in lines() if line.kind == "fact"])
