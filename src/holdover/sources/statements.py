"""Splits Markdown or plain text into statements that stand alone, each led by the headings that it came under."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from holdover.capture.intake import clean
from holdover.sources.found import Entry, Skipped
from holdover.sources.thoughts import is_statement, plain, thoughts
from holdover.sources.times import time_or_none

_TITLED_HEADINGS = 2  # any deeper, and the document's title is left out
_LONGEST_CONTEXT = 120
_LONGEST_COMMAND = 200
_CODE = ("fence", "code_block")
_BOLD_HEADING = 7  # a line in bold ranks below every real heading
_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w-]+:)(.*?)\n---[ \t]*(?:\n|$)", re.S)
_FIELD = re.compile(r"^[ \t]*([\w-]+):[ \t]*(\S.*)$", re.M)
_HIDDEN = re.compile(r"(?<!`)<!--.{0,5000}?-->|^[ \t]*</?[A-Za-z][\w-]*(?:\s[^<>\n]*)?>[ \t]*$", re.S | re.M)
_OTHER_BULLET = re.compile(r"^([ \t]*)(?:[•·▪◦–]|\d{1,2}、)[ \t]*", re.M)
_BOLD_LINE = re.compile(r"\*\*([^*\n]{1,80}?)(?<![.!:。！：])\*\*(?:\n|$)")
_SAYS_NOTHING = re.compile(r"\S+\.(?:md|txt)|(?:my |project )?(?:notes?|memory|memories)|笔记|备忘|", re.I)
_TODO_LABEL = re.compile(r"(?:to[ -]?dos?|待办(?:事项)?)(?:[:：]|$)", re.I)
_STRUCK = re.compile(r"(`+)[^`]*\1|~~([^~]+)~~\s*")
_CHECKBOX = re.compile(r"\[([ xX])\]\s+")
_DATE = r"\d{4}(?:[-/]\d\d?[-/]\d\d?|年\d\d?月\d\d?日)"
_DATED = re.compile(rf"\[({_DATE})\]\s*[-–—:：]?\s*|({_DATE})(?:\s*[:：]\s*|\s+[-–—]\s+|$)")
_DATED_HEADING = re.compile(rf"\[({_DATE})\]|({_DATE})(?!\d)")
_PREAMBLE = re.compile(r"This file (?:provides|gives|contains) (?:guidance|instructions)\b")  # as /init writes it
_INDEX_LINE = re.compile(r"\[[^\]]*\]\((?!\w+://)[^)]*\.md\)")


def front_matter(text: str) -> tuple[dict[str, str], str]:
    """The simple fields, and the rest. It is seldom valid YAML, as its values go unquoted."""
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    fields = {name.lower(): value.strip().strip("\"'") for name, value in _FIELD.findall(found[1])}
    return fields, "\n" * found[0].count("\n") + text[found.end() :]


def entries(text: str, like: Entry, *, title: str = "", is_index: bool = False) -> Iterator[Entry | Skipped]:
    """`like` holds what they share. Where it has no place, each gets its line."""
    # Secrets and private spans go first: cut into statements, they could no longer be recognised.
    fields, text = front_matter(clean(text).replace("\xa0", " "))
    text = _OTHER_BULLET.sub(r"\1- ", _HIDDEN.sub(lambda hidden: "\n" * hidden[0].count("\n"), text))
    document = _Document(like, title or fields.get("title") or fields.get("name", ""), is_index)
    return document.blocks(SyntaxTreeNode(_parser().parse(text)).children, ())


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table").disable(["inline", "text_join"])


class _Document:
    def __init__(self, like: Entry, title: str, is_index: bool) -> None:
        self._like, self._is_index = like._replace(is_note=True), is_index
        self._headings = {0: title}

    def blocks(self, nodes: list[SyntaxTreeNode], leads: tuple[str, ...]) -> Iterator[Entry | Skipped]:
        """`leads` are the words that introduce them, such as "Never do these:" or the item that they are under."""
        lead: tuple[str, ...] = ()
        for node, following in zip(nodes, [*nodes[1:], None], strict=False):
            said = self._thoughts(node) if node.type == "paragraph" else []
            if node.type == "heading":
                self._enter(int(node.tag[1]), _text(node))
            elif node.type != "paragraph":
                yield from self._block(node, (*leads, *lead))
            around = (*leads, *lead)
            if not (following and _is_list(node) and _is_list(following)):  # a new kind of bullet starts a new list
                lead = ()
            if said and following and _introduces(said[-1], following):
                lead = (said.pop(),) if _is_only_a_lead(said[-1], following) else (said[-1],)
            yield from (self._entry(node, around, text.rstrip(":：")) for text in said)

    def _block(self, node: SyntaxTreeNode, leads: tuple[str, ...]) -> Iterator[Entry | Skipped]:
        if node.type == "table":
            header, *rows = (row for part in node.children for row in part.children)
            for row in rows:
                cells = zip(*([plain(_text(cell)) for cell in each.children] for each in (header, row)), strict=True)
                yield self._entry(row, leads, "; ".join(f"{name}: {cell}".lstrip(": ") for name, cell in cells if cell))
        elif node.type in _CODE:
            if (command := _command(node)) and self._context(leads):
                yield self._entry(node, leads, f"`{command}`")
            else:
                yield Skipped("block of code", self._place(node))
        else:
            yield from self.blocks(node.children, leads)

    def _thoughts(self, node: SyntaxTreeNode) -> list[str]:
        text, is_on_top = _text(node), node.level == 0
        if is_on_top and (bold := _BOLD_LINE.match(text)):
            self._enter(_BOLD_HEADING, bold[1])
            text = text[bold.end() :]
        return thoughts(text) if is_on_top else thoughts(" ".join(text.split("\n")))

    def _enter(self, level: int, heading: str) -> None:
        self._headings = {rank: text for rank, text in self._headings.items() if rank < level}
        self._headings[level] = plain(heading)

    def _entry(self, node: SyntaxTreeNode, leads: tuple[str, ...], text: str) -> Entry | Skipped:
        entry = self._like._replace(place=self._place(node))
        if box := _CHECKBOX.match(text):
            entry, text = entry._replace(type="todo"), text[box.end() :]
            if box[1] != " ":
                entry = entry._replace(standing="done", passed_over="todo that is ticked off")
        elif any(map(_TODO_LABEL.match, (*self._headings.values(), *leads, text))):
            entry = entry._replace(type="todo")
        if self._is_index and _INDEX_LINE.search(text):
            return Skipped("line of an index, which points to another file", entry.place)
        days = (*map(_DATED_HEADING.match, self._headings.values()), *map(_DATED.match, (*leads, text)))
        dates = [at for day in days if day and (at := time_or_none(day[1] or day[2]))]
        entry = entry._replace(said_at=dates[-1], created_at=dates[-1]) if dates else entry
        text, context = _undated(text), self._context(leads)
        if any(map(_is_struck, (*context, text))):
            entry = entry._replace(standing="forgotten", passed_over="line that is struck through")
        *context, text = (each.replace("~~", "") if _is_struck(each) else _unstruck(each) for each in (*context, text))
        if _PREAMBLE.match(text) or not is_statement(text, in_full=not context):
            return Skipped("line that states nothing", entry.place)
        return entry._replace(content=": ".join([*context, text]), bare=text)

    def _context(self, leads: tuple[str, ...]) -> list[str]:
        headings = [each for each in map(_undated, self._headings.values()) if not _SAYS_NOTHING.fullmatch(each)]
        parts = (
            _undated(_CHECKBOX.sub("", each)).rstrip(":：.。 ")
            for each in (*headings[len(headings) > _TITLED_HEADINGS :], *leads)
        )
        kept = (part for part, _ in groupby(parts) if part)
        return [each if len(each) <= _LONGEST_CONTEXT else f"{each[:_LONGEST_CONTEXT]}…" for each in kept]

    def _place(self, node: SyntaxTreeNode) -> str:
        return self._like.place or f"line {node.map[0] + 1 if node.map else 1}"


def _text(node: SyntaxTreeNode) -> str:
    return node.children[0].content if node.children else ""


def _is_list(node: SyntaxTreeNode) -> bool:
    return node.type.endswith("_list")


def _introduces(text: str, following: SyntaxTreeNode) -> bool:
    is_under_an_item = following.level > 0 and following.type != "paragraph"
    return following.type not in ("heading", "hr") and (is_under_an_item or text.endswith((":", "：")))


def _is_only_a_lead(text: str, following: SyntaxTreeNode) -> bool:
    """It needs no memory of its own if it is a label, and what follows will carry the whole of it."""
    is_carried = len(text) <= _LONGEST_CONTEXT and (following.type not in _CODE or bool(_command(following)))
    return not is_statement(text, in_full=True) or (is_carried and text.endswith((":", "：")))


def _command(node: SyntaxTreeNode) -> str:
    """A block of one line is most often the very command that the text is about."""
    code = node.content.strip()
    return code if "\n" not in code and len(code) <= _LONGEST_COMMAND else ""


def _unstruck(text: str) -> str:
    return _STRUCK.sub(lambda found: found[0] if found[1] else "", text).strip()


def _is_struck(text: str) -> bool:
    """All of it, but for a remark in brackets."""
    return text.startswith("~~") and not re.search(r"\w", re.sub(r"[(（][^()（）]*[)）]", "", _unstruck(text)))


def _undated(text: str) -> str:
    return text[dated.end() :] if (dated := _DATED.match(text)) else text
