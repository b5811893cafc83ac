"""The words of a statement that could hardly turn up elsewhere by chance."""

import re

from holdover.text.dates import without_dates
from holdover.text.terms import terms
from holdover.text.vocabulary import SPELLINGS

_PARTICULAR = re.compile(
    r"(?<=[a-z,] )[A-Z]\w+|(?<=[\u4e00-\u9fff])\s?[A-Za-z]\w{2,}|\w*\d\w{2,}|\w+[_./]\w[\w./]+|[a-z]+[A-Z]\w*", re.A
)


def particulars(statement: str) -> set[str]:
    """As terms: names, tools, identifiers and numbers of some length."""
    tools = (word for word in re.findall(r"[\w+#.-]+\w", statement.lower(), re.A) if word in SPELLINGS)
    return {next(terms(word), "") for word in [*_PARTICULAR.findall(without_dates(statement)), *tools]} - {""}
