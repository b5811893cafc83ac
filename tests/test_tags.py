import pytest
from support.sessions import contents

from holdover import InputError, NotFoundError


def waiting(mem):
    return [review.tag for review in mem.reviews()]


def test_aliases_in_both_languages_are_one_tag(mem):
    assert mem.remember("The ledger is append-only", tags=["DB", "数据库", "#database"]).tags == ["database"]
    assert mem.reviews() == []


@pytest.mark.parametrize("accept", [True, False])
def test_an_unknown_tag_waits_and_the_memory_does_not(mem, accept):
    first, second = (mem.remember(text, tags=["Point of sale"]) for text in ("Tills print twice", "Refunds need a PIN"))
    (review,) = mem.reviews()
    assert (review.tag, review.memory_ids, first.status) == ("point-of-sale", [first.id, second.id], "active")
    assert ("point-of-sale", False, 2, []) in mem.tags()
    mem.resolve(review.id, accept=accept)
    assert (mem.get(first.id).tags, mem.reviews()) == (["point-of-sale"] * accept, [])
    assert ("point-of-sale" in mem.remember("The point of sale runs offline").tags) == accept


def test_renaming_and_merging_reach_every_memory_and_leave_an_alias(mem):
    till, card = mem.remember("Tills print twice", tags=["pos"]), mem.remember("Cards need a PIN", tags=["pay", "pos"])
    mem.forget(till.id)
    mem.merge_tags("pos", into="retail")
    mem.merge_tags("retail", "pay", into="Money")
    assert [mem.get(each.id).tags for each in (till, card)] == [["money"], ["money"]]
    assert (mem.remember("Gift cards never expire", tags=["pos"]).tags, waiting(mem)) == (["money"], [])
    assert mem.recall("finance")[0].signals["keywords"] > 0


def test_a_starter_tag_can_take_the_name_of_its_alias(mem):
    saved = mem.remember("The ledger is append-only", tags=["database"])
    mem.merge_tags("database", into="db")
    assert mem.get(saved.id).tags == mem.remember("Backups are nightly", tags=["数据库"]).tags == ["db"]
    mem.merge_tags("db", into="database")
    assert mem.get(saved.id).tags == ["database"]


def test_a_bad_name_changes_nothing(mem):
    mem.remember("Tills print twice", tags=["pos"])
    with pytest.raises(NotFoundError, match="nope"):
        mem.merge_tags("pos", "nope", into="retail")
    with pytest.raises(InputError):
        mem.approve_tags("pos", " ")
    assert waiting(mem) == ["pos"]


def test_erasing_a_memory_takes_its_waiting_tag_too(mem, machine):
    mem.erase(mem.remember("Tills print twice", tags=["zanzibar"]).id)
    assert (mem.reviews(), contents(mem.memories())) == ([], [])
    assert b"zanzibar" not in machine.decrypted()


def test_the_command(machine):
    machine.ok("remember", "Tills print twice", "--tag", "pos,收银")
    assert "waiting" in machine.ok("tags")
    machine.ok("tags", "approve", "pos")
    machine.ok("tags", "merge", "收银", "pos")
    assert {"name": "retail", "approved": True, "memories": 1, "aliases": ["pos", "收银"]} in machine.json(
        "tags", "rename", "pos", "retail"
    )
    assert "OLD NEW" in machine.error("tags", "rename", "retail")
    machine.ok("tags", "reject", "retail")
    assert machine.json("list")[0]["tags"] == []
