"""benchmarks/outage.py, small."""

from pathlib import Path

from support.cluster import Cluster

from holdover.store.postgres import server


def test_no_write_is_lost_or_doubled_when_a_server_and_the_database_die(postgres_programs, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent.parent / "benchmarks")
    monkeypatch.setenv("HOLDOVER_EMBEDDING", "false")
    import outage

    with Cluster(postgres_programs, "fsync=off") as cluster:
        done, _, faults = outage.run(cluster, ["ana", "bo", "cy"], requests=150, clients=4)
        server.close_all()
    assert (len(done), faults) == (150, {})
    assert any(each.tries > 1 for each in done)
