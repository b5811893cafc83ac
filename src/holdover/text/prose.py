"""Finds the sentences that a person wrote, among the code, logs and quotations that they pasted."""

import re
from collections.abc import Iterator

_FENCE = re.compile(r"\s*(?:```|~~~|\"\"\")")
_PASTED_LINE = re.compile(
    r"""^(?: \s*(?:>|\$\s|\#\s?[a-z!\#]|\#\s|//|/\*|--\s|@@|\||<[a-z/!]|\+\s?\S|[\[{]\s*["\d{]|\*\s+@)
         | (?:\ {4}|\t)\s*+(?![-*•]\s|\d+[.)]\s)
         | \s*\[?\d{1,4}[-/:]\d\d[-/:]\d\d[\sT.,\]]\s*(?:\d|[A-Z]{4})
         | \s*\[?(?:ERROR|WARN(?:ING)?|INFO|DEBUG|TRACE|FATAL|FAILED|PASSED)\b
         | \s*(?:(?i:error|warning|fatal|hint|panic)(?:\[[\w-]+\]|\ \w+\d+)?:|npm\ (?:ERR|WARN|warn|error))
         | \s*(?:Traceback|File\ "|at\ \S+\ \(|[\w.]{1,80}(?:Error|Exception|Warning):)
       ) | [{}]\s*$ | \);\s*$""",
    re.X,
)
# A line that introduces someone else's words.
_INTRODUCES_QUOTE = re.compile(
    r"(?:\b(?:says?|said|wrote|writes|reads|sent|translate|summari[sz]e|proofread|rewrite|rephrase|reword|pasted?"
    r"|output|logs?|error|e-?mail|message|readme|article|excerpt|transcript|ticket|review|post|page|docs?)\b"
    r"|翻译|总结|润色|写道|写着|写的|说|原文|日志|报错|输出|邮件|文档|消息)[^:：.。]{0,50}[:：](?:\s*$|\s*[\"“「'])"
    r"|^\W*(?:(?:please|can you|could you) )?(?:translate|summari[sz]e|proofread|rewrite|rephrase)\b[^:]{0,60}:"
    r"|\b(?:this|following|an) (?:error|warning|message|output)\b[^:.]{0,30}:|(?:报错|提示)(?:如下)?[:：]"
    r"|(?:翻译|润色|总结|写一?[篇首段封])[^:：。]{0,20}[:：]|\bwrite an? (?:\w+ )?(?:story|essay|poem|letter"
    r"|bio)\b[^:]{0,60}:",
    re.I,
)
_ASKS_TO_KEEP = re.compile(r"(?:please |请)?(?:remember|记住)", re.I)
_INTRODUCED_BLOCK = re.compile(
    r"^([^\n]{1,200}[:：])[\s\\]{1,20}?^(?:```[^\n]*+\n((?:(?!```)[^\n]*+\n)++)|((?:>[^\n]*+\n?)++))", re.M
)
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)、])\s+(?:\[ \]\s*)?")
_SENTENCE_END = re.compile(
    r"(?<=[。！？])|(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!vs\.)(?<!etc\.)(?<!\b[A-Z]\.)(?<![DM]r\.)(?<!\bSt\.)"
    r"(?<!Mrs\.)(?<!\bMs\.)\s+"
)
_QUOTATION = re.compile(r'"[^"]{25,600}"|“[^”]{10,600}”|「[^」]{10,600}」')
_LONGEST_LINE = 8_000
# People type a page or two at most. The middle of a longer message is something they pasted.
TYPED_CHARACTERS = 8_000
_TYPED_EDGE = 600


def own_lines(text: str) -> list[str]:
    lines = list(_unquoted(text.splitlines()))
    if sum(map(len, lines)) <= TYPED_CHARACTERS:
        return lines
    head = _leading(lines)
    return head + _leading(lines[len(head) :][::-1])[::-1]


def sentences(line: str) -> list[str]:
    line = _BULLET.sub("", line)
    # Masked at the same length, so that a full stop inside a quotation ends nothing.
    ends = [end.end() for end in _SENTENCE_END.finditer(_QUOTATION.sub(lambda quoted: "_" * len(quoted[0]), line))]
    parts = (line[start:end].strip() for start, end in zip([0, *ends], [*ends, len(line)], strict=True))
    return [part for part in parts if part]


def own_sentences(text: str) -> list[str]:
    return [sentence for line in own_lines(text) for sentence in sentences(line)]


def introduced_blocks(text: str) -> Iterator[tuple[str, str]]:
    """Each fenced or quoted block that follows a line of the person's own ending in a colon, with that line."""
    own = set(own_lines(text))
    for found in _INTRODUCED_BLOCK.finditer(text):
        if found[1] in own:
            yield found[1], (found[2] or re.sub(r"(?m)^> ?", "", found[3])).strip()


def without_quotations(sentence: str) -> str:
    return _QUOTATION.sub("…", sentence)


def joined(first: str, second: str) -> str:
    """Two sentences as one text."""
    if not first[-1:].isascii():
        return f"{first}{'。' * first[-1].isalnum()}{second}"
    return f"{first}{'.' * first[-1:].isalnum()} {second}".strip()


def is_list_item(line: str) -> bool:
    return bool(_BULLET.match(line))


def _unquoted(lines: list[str]) -> Iterator[str]:
    fenced = introduced = False
    for line in lines:
        if not (line := line.removesuffix("\\").rstrip()):  # a backslash is how a terminal types a new line
            continue
        fence = _FENCE.match(line)
        if introduced and not fence and not line.startswith(">"):
            return  # an unmarked paste has no visible end, so all the rest is taken to be part of it
        introduced = False
        if fence:
            fenced ^= line.count(fence[0].strip()) % 2 == 1
        elif fenced or len(line) > _LONGEST_LINE:
            continue
        elif _ASKS_TO_KEEP.match(line):  # it may well end as code does
            yield line
        elif not _PASTED_LINE.search(line):
            introduction = _INTRODUCES_QUOTE.search(line)
            introduced = introduction is not None and introduction.end() == len(line)
            yield line[: introduction.end()] if introduction else line


def _leading(lines: list[str]) -> list[str]:
    kept: list[str] = []
    for line in lines:
        if kept and sum(map(len, kept)) + len(line) > _TYPED_EDGE:
            break
        kept.append(line)
    return kept
