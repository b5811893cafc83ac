"""Imports Holdover's own Markdown: carries out what the person changed in it, and nothing else."""

from itertools import batched
from typing import Any

from holdover.capture import edit, intake, lifecycle
from holdover.capture.drafts import Draft
from holdover.capture.reconcile import reconcile
from holdover.errors import InputError
from holdover.memory import Memory
from holdover.sources.export_markdown import fingerprint, is_export
from holdover.sources.inputs import Input
from holdover.sources.markdown_bullets import Bullet, MarkdownFile
from holdover.store.arrivals import Arrivals
from holdover.store.imported import ImportedEntries
from holdover.upkeep.importing.run import Format, Run
from holdover.upkeep.projects import is_excluded

_READ_AT_ONCE = 200
_NOTHING_NEW = "bullet that is unchanged, or was imported before"


def _check(run: Run, source: Input) -> None:
    lines_by_id: dict[str, int] = {}
    for bullet in MarkdownFile(source):
        try:
            if bullet.id and (first := lines_by_id.setdefault(bullet.id, bullet.line)) != bullet.line:
                raise InputError(f"its id is also on line {first}. If it is a new memory, remove its comment")
            if bullet.is_ticked and bullet.type != "todo":
                raise InputError("only a todo can be ticked. To forget this, strike it through: ~~like this~~")
            if bullet.content and not bullet.is_as_exported():
                _checked(run, bullet)
        except InputError as error:
            raise source.error(f"line {bullet.line}", error) from None


def _checked(run: Run, bullet: Bullet) -> dict[str, Any]:
    if bullet.project:
        intake.label(bullet.project, "A project's name")
    return edit.checked(run.space, content=bullet.content, tags=bullet.tags, importance=bullet.importance)


def _take(run: Run, source: Input) -> None:
    file = MarkdownFile(source)
    for bullets in batched(file, _READ_AT_ONCE, strict=False):
        known = {memory.id for memory in run.space.store.memories.by_ids([each.id for each in bullets if each.id])}
        for bullet in bullets:
            if reason := _Line(run, bullet, file.stamp).carry_out(bullet.id in known):
                run.skip(reason, f"{source.name}, line {bullet.line}")
        run.advance(source.share_read)
    if file.prose:
        run.skip("line that is not a bullet", f"{source.name}, line {file.prose[0]}", len(file.prose))


class _Line:
    """One bullet. Each method returns the reason if it is passed over."""

    def __init__(self, run: Run, bullet: Bullet, stamp: str) -> None:
        self._run, self._bullet, self._stamp = run, bullet, stamp
        self._store = run.space.store
        self._taken = self._store.table(ImportedEntries)

    def carry_out(self, is_known: bool) -> str | None:
        bullet = self._bullet
        if not bullet.content:
            return "bullet with no text"
        if is_known and bullet.is_as_exported() and not (bullet.is_ticked or bullet.is_struck):
            return _NOTHING_NEW
        project = bullet.project and intake.label(bullet.project, "A project's name")
        if not is_known and (project or not bullet.has_project):
            project = self._run.space.project or project
        if project and is_excluded(self._store, self._run.space.settings, project):
            return "bullet of an excluded project"
        self._space = self._run.space._replace(project=project)
        return self._change(self._store.memories.get(bullet.id)) if is_known and bullet.id else self._add()

    def _key(self, *parts: object) -> str:
        """What a file has done is noted, so that importing it again cannot undo what has been done since."""
        return intake.digest("markdown", self._stamp, self._bullet.id, *parts)

    def _line_key(self) -> str:
        return self._key("line", self._space.project, self._bullet.fingerprint())

    def _state_key(self, memory: Memory) -> str:
        return self._key("state", fingerprint(memory._asdict()))

    def _add(self) -> str | None:
        bullet = self._bullet
        if bullet.is_struck:
            return "struck bullet that names no memory here"
        if bullet.id and self._store.table(Arrivals).erased([bullet.id]):
            return "memory that has been erased here"
        if self._taken.has_any([self._line_key()]):
            return _NOTHING_NEW
        self._run.projects.add(self._space.project)
        if self._run.dry_run:
            self._run.memories += 1
            return None
        new = self._draft()
        new = new._replace(memory=new.memory._replace(id=bullet.id or new.memory.id))
        self._store.memory_index.catch_up()  # first, so that other writers do not wait for it
        with self._run.writing():
            memory = reconcile(self._space, new)
            if bullet.is_ticked and memory.type == "todo":
                lifecycle.finish(self._space, memory.id)
            self._taken.add([self._line_key(), self._state_key(memory)] if bullet.id else [self._line_key()])
        self._run.memories += memory.id == new.memory.id
        return None if memory.id == new.memory.id else "bullet that a memory here says already"

    def _draft(self) -> Draft:
        """A new bullet is the person's word now. One from another store is as old as it says, and revives nothing."""
        bullet, is_old = self._bullet, self._bullet.is_as_exported()
        return edit.new_draft(
            self._space,
            bullet.content,
            "import" if is_old else "person",
            bullet.said if is_old else None,
            type=bullet.type,
            tags=bullet.tags,
            importance=bullet.importance,
            scope="project" if self._space.project else "global",
        )

    def _change(self, memory: Memory) -> str | None:
        bullet, was_taken = self._bullet, self._taken.has_any
        if memory.status == "superseded" or memory.reason in ("forgotten", "done"):
            return "bullet whose memory has since been replaced, forgotten or done"
        is_of_this_file = was_taken([self._state_key(memory)])  # an earlier import of it made the memory what it is
        is_spent = (
            bullet.is_as_exported() or bullet.is_struck or (was_taken([self._line_key()]) and not is_of_this_file)
        )
        changes = {} if is_spent else self._differences(memory)
        mark = "struck" if bullet.is_struck else "ticked" if bullet.is_ticked and memory.type == "todo" else None
        if mark and was_taken([self._key(mark)]):
            mark = None
        if not (changes or mark):
            return _NOTHING_NEW
        if not is_of_this_file and fingerprint(memory._asdict()) != bullet.was and (changes or mark == "struck"):
            return self._ask(memory, changes)
        self._run.changed += 1
        if not self._run.dry_run:
            self._apply(memory, changes, mark)
        return None

    def _differences(self, memory: Memory) -> dict[str, Any]:
        bullet = self._bullet
        given = _checked(self._run, bullet) | {"type": bullet.type or memory.type}
        changes = {name: value for name, value in given.items() if value != getattr(memory, name)}
        if bullet.has_project and self._space.project != memory.project:
            changes["scope"] = "project" if self._space.project else "global"
        return changes

    def _apply(self, memory: Memory, changes: dict[str, Any], mark: str | None) -> None:
        if changes:
            memory = edit.revise(self._space, memory.id, **changes)
        with self._store.writing():
            if changes:
                self._taken.add([self._line_key(), self._state_key(memory)])
            if mark:
                (lifecycle.forget if mark == "struck" else lifecycle.finish)(self._space, memory.id)
                self._taken.add([self._key(mark)])

    def _ask(self, memory: Memory, changes: dict[str, Any]) -> str:
        """It has been changed in the store too. Neither change overwrites the other."""
        wordings = {each.content for each in self._store.memories.chain(memory)}
        if changes.get("content", memory.content) in wordings:
            return "bullet whose memory has changed since the export (export again to edit it)"
        if not self._run.dry_run:
            rival = self._draft()
            with self._store.writing():
                self._store.memories.add(rival.memory._replace(status="pending", project=memory.project), rival.encoded)
                self._store.reviews.add("conflict", memory.id, rival.memory.id)
                self._store.audit.record("remember", [rival.memory.id])
                self._taken.add([self._line_key()])
        return "rewording of a memory that has changed since the export (it waits in `holdover review`)"


MARKDOWN = Format("Holdover Markdown", is_export, _check, _take)
