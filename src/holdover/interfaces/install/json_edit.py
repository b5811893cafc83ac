"""Changes a JSON text to hold a new value, and leaves the spelling of every unchanged part as its author had it."""

import json
import re
from typing import Any, NamedTuple

_decoder = json.JSONDecoder()
_SPACE = re.compile(r"\s*")


class _Member(NamedTuple):
    gap: str  # the white space before it
    label: str  # its quoted name and the colon, in an object
    name: str | None
    text: str


def edited(text: str, new: Any) -> str:
    body = text.strip()
    if not body:
        return json.dumps(new, indent=2, ensure_ascii=False) + "\n"
    step = re.search(r"\n([ \t]+)", body)
    return text.replace(body, _value(body, new, "\r\n" if "\r\n" in text else "\n", step[1] if step else "  "), 1)


def _value(text: str, new: Any, margin: str, step: str) -> str:
    """`margin` is the line break and indentation that start this value's lines."""
    old = json.loads(text)
    if old == new:
        return text
    if not (old and new and type(old) is type(new) and isinstance(new, dict | list)):
        return _fresh(new, margin, step)
    members, closing = _members(text)
    gap = members[-1].gap
    margin = line_start[0] if (line_start := re.search(r"\r?\n[ \t]*\Z", gap)) else margin
    if isinstance(new, dict):
        named = {member.name: member for member in members}
        parts = [
            (member.gap, member.label + _value(member.text, value, margin, step))
            if (member := named.get(name))
            else (gap, f"{json.dumps(name, ensure_ascii=False)}: {_fresh(value, margin, step)}")
            for name, value in new.items()
        ]
    else:
        parts = [
            (members[old.index(item)].gap, members[old.index(item)].text)
            if item in old
            else (gap, _fresh(item, margin, step))
            for item in new
        ]
    parts[0] = (members[0].gap, parts[0][1])
    return text[0] + ",".join(map("".join, parts)) + closing


def _members(text: str) -> tuple[list[_Member], str]:
    """Those of an object or a list that is not empty, and what closes it."""
    members, place = [], 0
    while True:
        start = value_start = _skip_space(text, place + 1)
        name = None
        if text[0] == "{":
            name, name_end = _decoder.raw_decode(text, start)
            value_start = _skip_space(text, text.index(":", name_end) + 1)
        end = _decoder.raw_decode(text, value_start)[1]
        members.append(_Member(text[place + 1 : start], text[start:value_start], name, text[value_start:end]))
        if text[place := _skip_space(text, end)] != ",":
            return members, text[end:]


def _skip_space(text: str, place: int) -> int:
    space = _SPACE.match(text, place)
    return space.end() if space else place


def _fresh(value: Any, margin: str, step: str) -> str:
    return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", margin)
