"""Erasure, backups and doctor where they meet the stores of teams and tokens."""

import shutil
from pathlib import Path

import pytest
from support.safekeeping import changes_a_file, command, damage, everything, killed_at_each_step, opened
from support.sessions import contents

from holdover import InputError, NotFoundError, Rescue, StoreError
from holdover.facade.people import People
from holdover.facade.tokens import Tokens
from holdover.upkeep.backups import daily

NARWHAL, KEPT = "The vault's codename is narwhal.", "Receipts are printed twice."


@pytest.fixture
def team():
    """Ana owns it. She and Ben have each shared something, and all is backed up."""
    with opened(user="ana") as ana, opened(user="ben") as ben:
        team = ana.create_team()
        ana.add_member("ben")
        ben.join_team(team.id)
        ana.share(ana.remember(KEPT, scope="project").id)
        ben.share(ben.remember(NARWHAL, scope="project").id)
        daily(ben._space)
    return team.id


def file_of(machine, name):
    [file] = machine.store.glob(f"users/*{name}.db")
    return file


def faults(user):
    return [each for each in Rescue(user=user, embedding=False).doctor() if each.is_fault]


def follow(fix):
    return command(*fix.split("`")[1].split()[1:])


@pytest.mark.sqlite_only
def test_an_erasure_killed_at_any_step_still_reaches_the_teams_backups(machine, team):
    def erase():
        with opened(user="ben") as ben:
            for memory in ben.memories():
                ben.erase(memory.id)

    shutil.copytree(machine.store, machine.root / "before")
    for _ in killed_at_each_step(erase, changes_a_file):
        command("backup", "--user", "ben")
        erase()  # if it was killed before it began, the memory is still there to be seen
        assert b"narwhal" not in everything(machine)
        shutil.rmtree(machine.store)
        shutil.copytree(machine.root / "before", machine.store)
    assert b"narwhal" not in everything(machine)


@pytest.mark.sqlite_only
def test_a_user_whose_store_will_not_open_takes_their_shares_along(machine, team):
    file_of(machine, "ben").write_bytes(b"damage")
    Rescue(user="ben").erase_user("ben")
    assert b"narwhal" not in everything(machine)
    with opened(user="ana") as ana:
        assert (contents(ana.shared()), [each.name for each in ana.teams()[0].members]) == ([KEPT], ["ana"])


@pytest.mark.both_stores
def test_an_erased_users_invitation_is_not_left_for_a_namesake(team):
    with opened(user="ana") as ana:
        ana.add_member("cy")
    Rescue(user="cy").erase_user("cy")
    with opened(user="cy") as namesake, pytest.raises(NotFoundError, match="no invitation"):
        namesake.join_team(team)


@pytest.mark.sqlite_only
def test_a_team_that_erasure_cannot_read_is_named_and_reached_once_restored(machine, team):
    (file := file_of(machine, team)).write_bytes(b"damage")
    with pytest.raises(StoreError, match=file.name):
        Rescue(user="ben").erase_user("ben")
    follow(faults("ana")[0].fix)
    Rescue(user="ben").erase_user("ben")
    assert b"narwhal" not in everything(machine)


@pytest.mark.sqlite_only
@pytest.mark.parametrize("harm", [Path.unlink, lambda file: damage(file, 0)])
def test_a_lost_team_is_restored_by_following_doctor_and_a_removed_member_stays_out(machine, team, harm):
    with opened(user="ana") as ana:
        ana.remove_member("ben")
    harm(file_of(machine, team))
    with pytest.raises(InputError, match="ana, ben"):
        Rescue(user="cy").restore_backup(team=team)
    assert "still belong: ben" in follow(faults("ana")[0].fix)
    with opened(user="ana") as ana, opened(user="ben") as ben:
        assert (sorted(contents(ana.shared())), faults("ana")) == ([KEPT, NARWHAL], [])
        assert not ben.recall("receipts printed twice")


@pytest.mark.sqlite_only
def test_restoring_a_sound_team_takes_back_neither_members_nor_what_was_unshared(team):
    with opened(user="ana") as ana, opened(user="ben") as ben:
        ben.unshare(ben.memories()[0].id)
        ana.remove_member("ben")
        members = ana.add_member("cy").members
        assert "daily" in command("backup", "list", "--team", team.upper())
        assert not Rescue().restore_backup(team=team).to_invite
        assert (contents(ana.shared()), ana.teams()[0].members) == ([KEPT], members)
        with pytest.raises(NotFoundError):
            Rescue().restore_backup(team="")


@pytest.mark.sqlite_only
def test_doctor_says_how_to_replace_damaged_tokens(machine):
    with People(embedding=False) as people:
        Tokens(people).create("ana")
    (file := file_of(machine, "tokens")).write_bytes(b"damage")
    assert f"Delete {file}" in faults("ana")[0].fix
    file.unlink()
    with People(embedding=False) as people:
        assert (Tokens(people).user_of(Tokens(people).create("ana").secret), faults("ana")) == ("ana", [])
