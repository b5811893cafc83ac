"""Small cuts and measures for text that is shown."""


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(text.split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def client_length(text: str) -> int:
    """Length as JavaScript counts it, where an emoji is two."""
    return len(text.encode("utf-16-le", errors="replace")) // 2


def estimated_tokens(text: str) -> int:
    """Errs high: three ASCII characters to a token, and a token and a half for any other."""
    plain = len(text.encode("ascii", errors="ignore"))
    return (2 * plain + 9 * (len(text) - plain) + 5) // 6
