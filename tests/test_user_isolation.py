"""Whatever one user does, by any way in, another's private data is not read, not changed and not ranked otherwise."""

import random
import re
from datetime import timedelta
from functools import partial

import pytest
from fastapi.routing import iter_route_contexts
from support import every_way_in
from support.every_way_in import KEY, QUERY, Things
from support.served import ok, serving
from support.sessions import said

from holdover import Holdover, HoldoverError, StoreError
from holdover.capture.once import Attempt
from holdover.facade.sign_in import SignIn
from holdover.store.migrations import MIGRATIONS

TABLES = re.findall(r"CREATE TABLE (\w+) \(\s*user_id", "".join(MIGRATIONS))
SECRET = "quokka"  # in everything of Ana's that is private
ACCEPT = {"Accept": "application/json, text/event-stream"}


def furnish(mem, word):
    """Each user has the same project, session, turn id and idempotency key, and much the same words."""
    talk = [
        {"role": "user", "content": f"Remember: we use pnpm as the {word} package manager.", "id": "t1"},
        {"role": "assistant", "content": f"Noted, for the {word} database too.", "id": word},
    ]
    [memory] = mem.observe(talk, "s1").memories
    mem.observe(said(f"Remember: I take insulin for my diabetes, says Dr {word}."), "s2")
    todo = mem.remember(f"Upgrade the {word} database.", type="todo", tags=["database", word])
    spare = mem.remember_once(Attempt(KEY, "a request"), f"The {word} demo is on stage two.")
    for project in ("plans", "drafts", word):
        mem.in_project(project).remember(f"The {word} budget is private.")
    with Holdover(user=f"friend of {mem.settings.user}", project="blog", embedding=False) as friend:
        friend.create_team()
        invitation = friend.add_member(mem.settings.user).id
    review = next(each for each in mem.reviews() if each.kind == "sensitive")
    turn = mem.search_history("Noted", role="assistant")[0].turn
    ids = memory.id, todo.id, spare.id, turn, review.id, mem.tidy().id, mem.create_team().id, invitation
    mem.mark_prompt(f"What about the {word}?", [memory.id])
    mem.context(QUERY, "s1")
    answer = mem.answer(mem.in_project("notes").remember(f"The {word} lunch is at noon.").id, accept=True)
    return Things(mem.settings.user, *ids, answer, next(each.id for each in mem.reviews() if each.tag))


class Intruder:
    """A user with a token. Each of `steps` returns whether it succeeded, and all that it was told."""

    def __init__(self, served, mem):
        self._client, self._mem = served.client(mem.settings.user), mem
        found = [each for each in iter_route_contexts(served.app.routes) if each.path != "/mcp"]
        self.routes = {each.name: each for each in found}
        assert len(self.routes) == len(found), "two routes have one name, so one would go untested"

    def steps(self, way, at):
        if way == "route":
            return {name: partial(self._request, name, *given) for name, given in every_way_in.routes(at).items()}
        if way == "tool":
            return {name: partial(self._tool, name, given) for name, given in every_way_in.tools(at).items()}
        return {name: partial(self._verb, verb) for name, verb in every_way_in.verbs(self._mem, at).items()}

    def offered(self, way):
        if way == "tool":
            return {tool["name"] for tool in self._mcp("tools/list", {})["tools"]}
        return set(self.routes) if way == "route" else {name for name in dir(Holdover) if not name.startswith("_")}

    def _request(self, name, subject=None, body=None, query=None):
        route = self.routes[name]
        path = re.sub(r"\{\w+\}", subject or "", route.path)
        response = self._client.request(min(route.methods), path, json=body, params=query)
        assert response.status_code in (200, 204, 403, 404, 422), response.text
        is_the_databases = name == "back_up" and bool(self._mem.settings.database)
        return response.is_success or is_the_databases, response.text

    def _tool(self, name, arguments):
        result = self._mcp("tools/call", {"name": name, "arguments": arguments})
        return not result["isError"], str(result)

    def _mcp(self, method, params):
        call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return ok(self._client.post("/mcp?project=shop&session=s1", json=call, headers=ACCEPT))["result"]

    def _verb(self, verb):
        try:
            return True, repr(verb())
        except StoreError:
            raise
        except HoldoverError as error:
            return False, str(error)


def rows_of(mem):
    database, user = mem._store.database, {"user": mem.settings.user}
    return {table: set(database.rows(f"SELECT * FROM {table} WHERE user_id = :user", user)) for table in TABLES}


def rankings(mem):
    """Every score, worked out afresh. Asking why leaves no trace."""
    for index in (mem._store.memory_index, mem._store.turn_index):
        index.clear()
    return [mem.why(QUERY, history=history).fates for history in (False, True)]


@pytest.mark.both_stores
@pytest.mark.parametrize("way", ["route", "tool", "verb"])
def test_no_user_reads_changes_or_reranks_anothers_private_data(way, clock):
    now, rng = clock() + timedelta(hours=1), random.Random(way)
    options = {"clock": lambda: now, "embedding": way == "route"}  # the three share the code that ranks
    with serving(**options) as served, served.people.open("ana", "shop") as ana:
        hers = furnish(ana, SECRET)
        with Holdover(user="bo", project="shop", **options) as bo:
            his, intruder = furnish(bo, "wombat"), Intruder(served, bo)
            his = his._replace(code=SignIn(served.people).new_code("bo"))
            # Being in a team with her, for another project, and inviting her to his own, must give him nothing.
            ana.in_project("atlas").create_team()
            bo.in_project("atlas").join_team(ana.in_project("atlas").add_member("bo").id)
            bo.add_member("ana")
            rows, ranked = rows_of(ana), rankings(ana)
            assert all(ranked) and SECRET in str(rows["memories"])

            own, foreign = intruder.steps(way, his), intruder.steps(way, hers)
            assert set(own) == intruder.offered(way), "give each new one a use in support/every_way_in.py"
            # At his own things each must succeed, or it would prove nothing. At hers they come in any order.
            steps = [(name, step, True) for name, step in own.items()]
            aimed = [(name, foreign[name], False) for name in rng.sample(list(foreign), len(foreign))]
            steps[-1:-1] = aimed  # before the last, which may be his own end
            for name, step, must_succeed in steps:
                succeeded, told = step()
                assert succeeded or not must_succeed, (name, told)
                assert SECRET not in told.lower(), name
            assert rows_of(ana) == rows  # her change counter would show even a write that was undone
            assert rankings(ana) == ranked
