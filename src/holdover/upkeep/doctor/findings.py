"""What a check says."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple


class Finding(NamedTuple):
    is_fault: bool  # otherwise it is only worth knowing
    problem: str
    fix: str


class Check(NamedTuple):
    topic: str
    state: str
    findings: Sequence[Finding] = ()


def fault(problem: str, fix: str) -> Finding:
    return Finding(True, problem, fix)


def note(problem: str, fix: str) -> Finding:
    return Finding(False, problem, fix)


def findings_of(checks: Sequence[Check]) -> list[Finding]:
    """Faults first."""
    return sorted((finding for check in checks for finding in check.findings), key=lambda each: not each.is_fault)


def when(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else "never"
