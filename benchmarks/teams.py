"""What a team costs: python benchmarks/teams.py [OWN_MEMORIES] [SHARED_MEMORIES]

Each line gives median CPU time, and its ratio to the same call for a person in no team.
"""

import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from functools import partial

from holdover import Holdover, teams

SUBJECTS = ["cart", "search", "billing", "email", "login", "export", "report", "upload", "audit", "refund"]
PARTS = ["worker", "queue", "cache", "schema", "gateway", "client", "dashboard", "scheduler", "index", "proxy"]


def statement(number):
    subject, part = SUBJECTS[number % 10], PARTS[number // 10 % 10]
    return f"Move the {subject} {part} of region {number} to the new cluster"


def milliseconds(call, times=40):
    spent = []
    for number in range(times + 3):
        start = time.process_time()
        call(number)
        spent.append(1000 * (time.process_time() - start))
    return statistics.median(spent[3:])


def calls(memory):
    def asked(verb, number):  # never the same twice, so that no cache answers
        return f"{verb} what is left to do for the {SUBJECTS[number % 10]} queue in week {number}?"

    return {
        "brief": lambda number: memory.brief(),
        "context": lambda number: memory.context(asked("Say", number)),
        "recall": lambda number: memory.recall(asked("List", number)),
        "edit": lambda number: memory.forget(memory.remember(statement(10**6 + number), type="todo").id),
    }


def main(own=300, shared=300):
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        opened = partial(Holdover, folder, project="shop", key="0" * 64, upkeep=False, backup_days=0)
        alone, ana, ben = (stack.enter_context(opened(user=name)) for name in ("alone", "ana", "ben"))
        team = ana.create_team()
        ana.add_member("ben")
        ben.join_team(team.id)
        for number in range(own):
            for memory in (alone, ben):
                memory.remember(statement(number), type="todo")
        ids = [ana.remember(statement(own + number), type="todo").id for number in range(shared)]
        print(f"share, up to {shared:,}: {milliseconds(lambda number: ana.share(ids[number]), shared - 3):.1f} ms")
        print(f"finding that one has no team: {milliseconds(lambda number: teams.of(alone._space)):.3f} ms")
        for name, call in calls(alone).items():
            floor, member, author = (milliseconds(each) for each in (call, calls(ben)[name], calls(ana)[name]))
            print(f"{name:8} no team {floor:5.1f} ms   member {member / floor:.2f}x   author {author / floor:.2f}x")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
