"""One use of every route, MCP tool and library verb, aimed at someone's things.

Each list is in an order in which it succeeds on a user's own things. What is missing here fails test_user_isolation.py.
"""

import io
import json
from pathlib import Path
from typing import NamedTuple

from holdover.capture.once import Attempt
from holdover.upkeep.relay import Clone, Parcel
from support.sessions import said

QUERY = "Which package manager and database do we use?"
RIVAL = "We use yarn as the package manager."
KEY = "the-same-key"


class Things(NamedTuple):
    """All that an onlooker could have learnt of a user, short of their text and their token."""

    user: str
    memory: str
    todo: str
    spare: str
    turn: object
    review: str
    run: str
    team: str  # which the user owns, for the project "shop"
    invitation: str  # to another team
    answer: str
    tag_review: str
    code: str = "spent"  # that signs in


def routes(at):
    """By the route's name: its path parameter, its body, and its query."""
    shop, blog = {"project": "shop"}, {"project": "blog"}
    search = {"query": QUERY, "all_projects": True}
    in_shop = {"clone": {"name": "shop"}, "session": "s1"}
    relayed = {"id": "t9", "key": at.turn.key, "role": "user", "content": RIVAL, "at": "2026-05-08T12:00:00Z"}
    return {
        "live": (),
        "ready": (),
        "openapi": (),
        "metrics": (),
        "status": (),
        "doctor": (),
        "projects": (),
        "audit": (),
        "backups": (),
        "export": (),
        "tags": (),
        "reviews": (None, None, {"spot_checks": True}),
        "list_memories": (None, None, {"status": "all", "all_projects": True}),
        "get": (at.memory,),
        "history": (at.memory,),
        "sources": (at.memory,),
        "expand": (at.memory,),
        "around": (at.turn.key,),
        "recall": (None, search | {"status": "all"}, shop),
        "search_history": (None, search, shop),
        "why": (None, {"query": QUERY, "memory_id": at.memory}, shop),
        "brief": (None, {"session": "s1"}, shop),
        "context": (None, {"prompt": QUERY, "session": "s1"}, shop),
        "sign_in": (None, {"code": at.code}),
        "sign_out": (),
        "outline": (),
        "pulse": (),
        "warm_up": (),
        "trends": (),
        "browse": (None, search | {"status": "all"}),
        "life": (at.memory,),
        "preview": (None, {"prompt": QUERY}, shop),
        "marks": (None, None, shop),
        "mark_of": (None, {"prompt": QUERY}, shop),
        "mark": (None, {"prompt": QUERY, "memory_ids": [at.memory]}, shop),
        "undo_answer": (at.answer,),
        "answer": (None, {"review": at.tag_review, "accept": True}),
        "past_sessions": (None, None, {"all_projects": True}),
        "session_turns": (None, None, shop | {"session": "s1"}),
        "session_memories": (None, None, shop | {"session": "s1"}),
        "back_up": (),
        "tidy_reports": (),
        "tidy_report": (at.run,),
        "undo_tidy": (at.run,),
        "tidy": (),
        "resolve": (at.review, {"accept": False}),
        "teams": (None, None, {"all_projects": True}),
        "add_member": (None, {"member": "guest"}, shop),
        "remove_member": (None, None, shop | {"member": "guest"}),
        "share": (at.memory,),
        "shared": (None, None, shop),
        "unshare": (at.memory,),
        "join_team": (None, {"team": at.invitation}, blog),
        "leave_team": (None, None, blog),
        "create_team": (None, None, blog),
        "revise": (at.memory, {"content": RIVAL, "importance": 5}),
        "done": (at.todo,),
        "forget": (at.memory,),
        "restore": (at.memory,),
        "erase": (at.spare,),
        "remember": (None, {"content": RIVAL}, shop),
        "observe": (None, {"messages": _talk(), "session": "s1"}, shop),
        "approve_tags": (None, {"names": ["stack"]}),
        "merge_tags": (None, {"names": ["tooling"], "into": "kit"}),
        "reject_tags": (None, {"names": ["database"]}),
        "move_project": (None, {"old": "plans", "new": "ideas"}),
        "erase_project": (None, None, {"name": "drafts"}),
        "relay_project": (None, {"clone": {"name": "shop", "id": "c1", "remote": "example.com/acme/shop"}}),
        "relay_turns": (None, in_shop | {"turns": [relayed]}),
        "relay_event": (None, in_shop | {"name": "UserPromptSubmit", "prompt": QUERY}),
        "relay_write": (None, in_shop | {"verb": "revise", "memory_id": at.memory, "content": RIVAL}),
    }


def tools(at):
    return {
        "recall": {"query": QUERY, "ids": [at.memory]},
        "search_history": {"query": QUERY, "surrounding": 5},
        "remember": {"content": RIVAL},
        "revise": {"id": at.memory, "content": RIVAL},
        "done": {"id": at.todo},
        "forget": {"id": at.memory},
    }


def verbs(mem, at):
    blog, attempt = mem.in_project("blog"), Attempt(KEY, "a request")
    return {
        "project": lambda: mem.project,
        "file": lambda: mem.file,
        "status": mem.status,
        "doctor": mem.doctor,
        "checkup": mem.checkup,
        "export": lambda: (mem.export(file := io.BytesIO()), file.getvalue()),
        "is_empty": mem.is_empty,
        "is_excluded": lambda: mem.is_excluded("shop"),
        "projects": mem.projects,
        "tags": mem.tags,
        "audit": lambda: mem.audit() + mem.audit(at.memory),
        "reviews": lambda: mem.reviews(spot_checks=True),
        "memories": lambda: mem.memories(None, all_projects=True),
        "page": lambda: mem.page(status=None, all_projects=True, tags=["tooling"]),
        "get": lambda: mem.get(at.memory),
        "get_many": lambda: mem.get_many([at.memory, at.todo]),
        "tier": lambda: mem.tier(mem.get(at.memory)),
        "history": lambda: mem.history(at.memory),
        "sources": lambda: mem.sources(at.memory),
        "expand": lambda: mem.expand(at.memory),
        "turn": lambda: mem.turn(at.turn.key),
        "around": lambda: mem.around(at.turn._replace(content="")),
        "recall": lambda: mem.recall(QUERY, status="all", all_projects=True),
        "search_history": lambda: mem.search_history(QUERY, all_projects=True),
        "why": lambda: mem.why(QUERY, at.memory),
        "brief": lambda: mem.brief("s1"),
        "context": lambda: mem.context(QUERY, "s1"),
        "in_project": lambda: blog.memories(),
        "during": lambda: mem.during("s1").memories(),
        "sessions": lambda: mem.sessions.catch_up("s1"),
        "evaluate_recall": lambda: mem.evaluate_recall(_file("q.jsonl", {"query": QUERY, "expected": [at.memory]})),
        "evaluate_capture": lambda: mem.evaluate_capture(_file("c.jsonl", {"text": RIVAL, "keep": True})),
        "outline": mem.outline,
        "pulse": mem.pulse,
        "trends": mem.trends,
        "browse": lambda: mem.browse(QUERY, status=None, all_projects=True),
        "life": lambda: mem.life(at.memory),
        "preview": lambda: mem.preview(QUERY),
        "marked_prompts": mem.marked_prompts,
        "marked_prompt": lambda: mem.marked_prompt(QUERY),
        "mark_prompt": lambda: mem.mark_prompt(QUERY, [at.memory]),
        "undo_answer": lambda: mem.undo_answer(at.answer),
        "answer": lambda: mem.answer(at.tag_review, accept=True),
        "past_sessions": lambda: mem.past_sessions(all_projects=True),
        "session_turns": lambda: mem.session_turns("s1"),
        "session_memories": lambda: mem.session_memories("s1"),
        "back_up_sparingly": lambda: mem.settings.database or mem.back_up_sparingly(),
        "tidy_reports": mem.tidy_reports,
        "tidy_report": lambda: mem.tidy_report(at.run),
        "undo_tidy": lambda: mem.undo_tidy(at.run),
        "tidy": mem.tidy,
        "resolve": lambda: mem.resolve(at.review, accept=False),
        "teams": lambda: mem.teams(all_projects=True),
        "add_member": lambda: mem.add_member("guest"),
        "remove_member": lambda: mem.remove_member("guest"),
        "share": lambda: mem.share(at.memory),
        "shared": mem.shared,
        "was_shared": lambda: mem.was_shared(at.memory),
        "unshare": lambda: mem.unshare(at.memory),
        "join_team": lambda: blog.join_team(at.invitation),
        "leave_team": blog.leave_team,
        "create_team": blog.create_team,
        "remember_once": lambda: mem.remember_once(attempt, RIVAL),
        "once": lambda: mem.once(attempt, lambda: None),
        "as_model": lambda: mem.as_model("s1", "Forget that.").forget(at.spare),
        "revise": lambda: mem.revise(at.memory, RIVAL),
        "done": lambda: mem.done(at.todo),
        "forget": lambda: mem.forget(at.memory),
        "restore": lambda: mem.restore(at.memory),
        "erase": lambda: mem.erase(at.spare),
        "remember": lambda: mem.remember(RIVAL),
        "observe": lambda: mem.observe(_talk(), "s1"),
        "import_from": lambda: mem.import_from(_transcript()),
        "import_transcripts": lambda: mem.import_transcripts(_transcript()),
        "approve_tags": lambda: mem.approve_tags("stack"),
        "merge_tags": lambda: mem.merge_tags("tooling", into="kit"),
        "reject_tags": lambda: mem.reject_tags("database"),
        "separate_project": lambda: _separate(mem),
        "queue_embedding": mem.queue_embedding,
        "has_work": mem.has_work,
        "has_slow_work": mem.has_slow_work,
        "users_with_work": mem.users_with_work,
        "retry_now": mem.retry_now,
        "warm_up": mem.warm_up,
        "work": mem.work,
        "move_project": lambda: mem.move_project("plans", "ideas"),
        "erase_project": lambda: mem.erase_project("drafts"),
        "for_client": lambda: mem.for_client(Clone("shop", "c1"), {"history": False}).memories(),
        "receive": lambda: mem.receive(Parcel("s1", [at.turn._replace(id="t9", content=RIVAL)], [], {})),
        "note_event": lambda: mem.note_event("s1", ends=True, closes_batch=True),
        # On PostgreSQL the next four are the administrator's, for the whole database.
        "back_up": lambda: mem.settings.database or mem.back_up(),
        "backups": lambda: mem.settings.database or mem.backups(),
        "restore_backup": lambda: mem.settings.database or mem.restore_backup(),
        "rotate_key": lambda: mem.settings.database or mem.rotate_key(),
        "close": lambda: type(mem)(user=mem.settings.user).close(),
        "erase_user": lambda: mem.erase_user(at.user),
    }


def _talk():
    """With the id that the other user's turn has."""
    return [said("We've switched to bun.")[0] | {"id": "t1"}]


def _file(name, *lines):
    Path(name).write_text("".join(f"{json.dumps(line)}\n" for line in lines))
    return name


def _transcript():
    line = {"type": "user", "uuid": "t1", "sessionId": "s1", "timestamp": "2026-05-01T00:00:00Z", "cwd": "/gone/shop"}
    return _file("s1.jsonl", line | {"message": {"role": "user", "content": RIVAL}})


def _separate(mem):
    for clone in ("one", "two"):
        Path(clone, ".git").mkdir(parents=True, exist_ok=True)
        Path(clone, ".git", "HEAD").write_text("ref: refs/heads/main\n")
        Path(clone, ".git", "config").write_text('[remote "origin"]\n\turl = git@example.com:a/template.git\n')
        mem.in_project(Path(clone))
    return mem.separate_project("two")
