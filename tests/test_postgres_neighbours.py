"""The HNSW index, which nominates a large table's rows on PostgreSQL."""

import numpy as np
import pytest

from holdover import Holdover, Turn
from holdover.store.index import vectors
from holdover.store.index.graph import GraphProbe
from holdover.store.searchable import Encoded, Filter

ROWS = 200
EVERYTHING = Filter(None, ("user",))


@pytest.fixture(autouse=True)
def small_is_large(monkeypatch):
    monkeypatch.setattr(vectors, "_ALL_COMPARED", 10)


def vector(seed, width):
    """In a topic of ten."""
    topic, own = (np.random.default_rng(each).normal(size=width) for each in ([0, seed // 10], [1, seed]))
    return ((topic + own / 2) * 20).clip(-127, 127).astype(np.int8).tobytes()


def add(mem, seeds, width, project="shop", more=None):
    store = mem._store
    with store.writing():
        for seed in seeds:
            turn = Turn(str(seed), "user", "Text.", store.now(), "s1", project, str(seed))
            store.turns.add(turn, Encoded(b"", vector(seed, width), f"of {width}", more))


def extend(mem):
    while behind := mem._store.graphs_behind():
        behind[0].extend()


def nearest(mem, seed, width, wanted=EVERYTHING):
    index = mem._store.turn_index
    with index.current():
        probe = index.probe(Encoded(b"", vector(seed, width), f"of {width}"))
        assert isinstance(probe, GraphProbe) == bool(mem.settings.hnsw_rows)
        return [int(index.keys[slot]) for slot in probe.leading(index.view(wanted).mask, 5)]


def entries(postgres):
    return postgres.sql("SELECT count(*) FROM neighbours")[0][0]


@pytest.mark.parametrize(("width", "padded"), [(384, 512), (1_536, 2_048)])
def test_the_index_finds_what_the_scan_does(postgres, width, padded, monkeypatch):
    url = f"{postgres.url}&options=-c%20enable_sort%3Doff"  # among so few rows the planner would rather sort
    with (
        Holdover(url, "bo", hnsw_rows=50) as bo,
        Holdover(url, hnsw_rows=50) as mem,
        Holdover(url, hnsw_rows=0) as scan,
    ):
        add(bo, range(50), width)
        add(mem, range(ROWS - 1), width)
        add(mem, [ROWS - 1], width, more=vector(5_000, width) + vector(6_000, width))
        extend(bo)
        extend(mem)
        seeds = [*range(0, ROWS, 25), 6_000]
        expected = [nearest(scan, seed, width)[: 1 if seed > ROWS else 5] for seed in seeds]
        monkeypatch.delattr(vectors._Matrix, "agreement")  # no scan can stand in
        with mem._store.writing():
            found = [nearest(mem, seed, width)[: 1 if seed > ROWS else 5] for seed in seeds]
            scans = mem._store.database.rows(f"SELECT pg_stat_get_xact_numscans(to_regclass('neighbours_of_{padded}'))")
    assert found == expected
    assert found[-1] == [ROWS - 1]
    assert scans[0][0] >= len(seeds)


def test_rows_that_the_index_lacks_or_a_filter_picks_are_still_found(postgres):
    with Holdover(postgres.url, hnsw_rows=100) as mem:
        add(mem, range(99), 384)
        assert mem._store.graphs_behind() == []
        add(mem, [99], 384, project="garden")
        assert nearest(mem, 7, 384)[0] == 7
        extend(mem)
        assert entries(postgres) == 100
        add(mem, range(100, 140), 384)
        assert [nearest(mem, seed, 384)[0] for seed in (7, 100, 139)] == [7, 100, 139]
        assert nearest(mem, 7, 384, Filter(("garden",), ("user",))) == [99]

        mem._store.turns.blank("7")
        assert entries(postgres) == 99
        assert 7 not in nearest(mem, 7, 384)


@pytest.mark.postgres
def test_queued_work_fills_the_index(machine, model):
    with Holdover(hnsw_rows=50, upkeep=False) as mem:
        with mem._store.writing():
            for number in range(50):
                turn = Turn(str(number), "user", "Text.", mem._store.now(), "s1", None, str(number))
                mem._store.turns.add(turn, Encoded(b"", vector(number, 384), model.name))
        assert mem.queue_embedding()
        mem.work()
        assert (entries(machine.postgres), mem.queue_embedding()) == (50, False)
