"""Keeps a spreadsheet from running a cell as a formula, by an apostrophe in front of it."""

import re

# With the apostrophes before it, so that a reader can always take exactly one away.
_FORMULA = re.compile(r"'*(\s*[=+\-@＝＋－＠]|[\t\r\n])")


def guarded(cell: str) -> str:
    return f"'{cell}" if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
