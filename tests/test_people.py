"""The cache of open memories that servers and apps use."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from holdover import InputError, StoreError
from holdover.facade.people import People


def is_open(memory):
    try:
        memory.memories()
    except StoreError:
        return False
    return True


def visit(people, user):
    with people.open(user) as memory:
        return memory


def test_the_least_recently_used_is_closed():
    with People(most_users=2, embedding=False) as people:
        ana, bo = visit(people, "ana"), visit(people, "bo")
        assert visit(people, "ana") is ana
        visit(people, "cy")
        assert people.users() == ["ana", "cy"]
        assert (is_open(ana), is_open(bo)) == (True, False)
    assert not is_open(ana)
    with pytest.raises(StoreError, match="closed"):
        visit(people, "ana")


def test_large_indexes_make_room_for_the_latest():
    with People(most_rows=3, embedding=False) as people:
        for user in ("ana", "bo"):
            with people.open(user, "shop") as memory:
                memory.remember("The cache is Redis")
                memory.remember("Invoices go out on Fridays")
                assert memory.recall("Redis")[0].memory.project == "shop"
        assert people.users() == ["bo"]


@pytest.mark.parametrize("remove", [lambda p: visit(p, "bo"), lambda p: p.drop("ana"), People.close])
def test_one_in_use_is_never_closed(remove):
    with People(most_users=1, embedding=False) as people:
        with people.open("ana") as ana:
            remove(people)
            assert is_open(ana)
        assert not is_open(ana)


@pytest.mark.parametrize("user", [None, "", 7, "x" * 100])
def test_a_bad_name_never_means_the_default_user(user):
    with People(embedding=False) as people:
        with pytest.raises(InputError, match="user's name"):
            visit(people, user)
        assert people.users() == []


def test_threads_each_get_their_own_user():
    users = [f"user{number}" for number in range(5)]

    def read(user):
        with people.open(user) as memory:
            return memory.memories()[0].content

    with People(most_users=2, embedding=False) as people, ThreadPoolExecutor(6) as pool:
        for user in users:
            with people.open(user) as memory:
                memory.remember(f"My login is {user}")
        asked = random.Random(1).choices(users, k=100)
        assert list(pool.map(read, asked)) == [f"My login is {user}" for user in asked]
        assert len(people.users()) <= 2
