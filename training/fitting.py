"""Fits one network, and saves it as holdover.models.network reads it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from holdover.models.network import BUCKETS, buckets

_BATCH = 128


class Recipe(NamedTuple):
    epochs: int
    rate: float
    sign_rate: float
    decay: float
    least_seen: int  # a rarer sign would only serve to memorise its examples
    sign_dropout: float
    number_dropout: float
    dropout: float
    standard_spread: float | None  # if given, the numbers are centred and scaled to it
    sign_size: int = 24
    hidden_size: int = 192
    without_model: float = 0.25  # the share of rows that are shown as if there were no embedding model


class Examples(NamedTuple):
    signs: Sequence[Sequence[str]]
    numbers: np.ndarray
    numbers_without_model: np.ndarray
    labels: Sequence[dict[str, float]]


class Model(nn.Module):
    def __init__(self, recipe: Recipe, numbers: torch.Tensor, outputs: list[str]) -> None:
        super().__init__()
        self.recipe, self.outputs = recipe, outputs
        self.signs = nn.EmbeddingBag(BUCKETS, recipe.sign_size, mode="sum")
        nn.init.zeros_(self.signs.weight)
        self.first = nn.Linear(recipe.sign_size + numbers.shape[1], recipe.hidden_size)
        self.last = nn.Linear(recipe.hidden_size, len(outputs))
        self.centre, self.factor = torch.zeros(numbers.shape[1]), torch.ones(numbers.shape[1])
        if recipe.standard_spread:
            self.centre[:-1], self.factor[:-1] = (
                numbers[:, :-1].mean(0),
                recipe.standard_spread / numbers[:, :-1].std(0),
            )

    def standardised(self, numbers: torch.Tensor) -> torch.Tensor:
        """The last number says whether the others are there."""
        return (numbers - self.centre * numbers[:, -1:]) * self.factor

    def forward(self, ids: torch.Tensor, weights: torch.Tensor, numbers: torch.Tensor) -> torch.Tensor:
        def drop(values: torch.Tensor, share: float) -> torch.Tensor:
            return nn.functional.dropout(values, share, self.training)

        bags = self.signs(ids, per_sample_weights=drop(weights, self.recipe.sign_dropout))
        inputs = torch.hstack([bags, drop(self.standardised(numbers), self.recipe.number_dropout)])
        return self.last(drop(torch.relu(self.first(inputs)), self.recipe.dropout))

    def chances(self, signs: Sequence[Sequence[str]], numbers: np.ndarray, output: str) -> np.ndarray:
        with torch.no_grad():
            odds = self.eval()(*_bags(signs), torch.from_numpy(numbers))
        return odds[:, self.outputs.index(output)].sigmoid().numpy()

    def save(self, path: Path) -> None:
        weights = {name: value.numpy().copy() for name, value in self.state_dict().items()}
        of_numbers = weights["first.weight"][:, self.recipe.sign_size :]  # takes in the standardising
        of_numbers *= self.factor.numpy()
        of_numbers[:, -1] -= of_numbers @ self.centre.numpy()
        scale = np.abs(weights["signs.weight"]).max() / 63
        layers = {
            f"{layer}{suffix}": weights[f"{layer}.{part}"].T.astype(np.float16)
            for layer in ("first", "last")
            for part, suffix in (("weight", ""), ("bias", "_bias"))
        }
        signs = np.rint(weights["signs.weight"] / scale).astype(np.int8)
        np.savez_compressed(path, outputs=self.outputs, signs=signs, scale=np.float32(scale), **layers)


def fit(examples: Examples, recipe: Recipe, main_outputs: Sequence[str], seed: int = 0) -> Model:
    """Outputs other than the main ones count for a third as much."""
    torch.manual_seed(seed)
    outputs = list(dict.fromkeys(name for labels in examples.labels for name in labels))
    wanted = torch.tensor([[float(labels.get(name, -1)) for name in outputs] for labels in examples.labels])
    worth = (wanted >= 0) * torch.tensor([1 if name in main_outputs else 1 / 3 for name in outputs])
    ids, weights = _bags(examples.signs, least_seen=recipe.least_seen)
    numbers, bare = torch.from_numpy(examples.numbers), torch.from_numpy(examples.numbers_without_model)
    model = Model(recipe, numbers, outputs)
    layers = [*model.first.parameters(), *model.last.parameters()]
    rates = [recipe.sign_rate, recipe.rate]
    optimiser = torch.optim.AdamW(
        [{"params": [model.signs.weight]}, {"params": layers}], weight_decay=recipe.decay, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rates, recipe.epochs * -(-len(ids) // _BATCH))
    for _ in range(recipe.epochs):
        for rows in torch.randperm(len(ids)).split(_BATCH):
            shown = torch.where(torch.rand(len(rows), 1) < recipe.without_model, bare[rows], numbers[rows])
            odds = model(ids[rows], weights[rows], shown)
            loss = nn.functional.binary_cross_entropy_with_logits(
                odds, wanted[rows].clamp(0), worth[rows], reduction="sum"
            )
            optimiser.zero_grad()
            (loss / len(rows)).backward()
            optimiser.step()
            schedule.step()
    return model


def _bags(signs: Sequence[Sequence[str]], least_seen: int = 1) -> tuple[torch.Tensor, torch.Tensor]:
    """Padded to one width. A sign that is too rare to learn from gets no weight, but counts towards the length."""
    rows = [buckets(each) for each in signs]
    seen = Counter(bucket for row in rows for bucket in row)
    ids, weights = (np.zeros((len(rows), max(map(len, rows))), kind) for kind in (np.int64, np.float32))
    for place, row in enumerate(rows):
        ids[place, : len(row)] = row
        weights[place, : len(row)] = [(seen[bucket] >= least_seen) / len(row) ** 0.5 for bucket in row]
    return torch.from_numpy(ids), torch.from_numpy(weights)
