"""Users' text as CSV fields that stay text in a spreadsheet."""

import re

# A sign is harmless alone or before a number. Some spreadsheets also act on full-width signs.
_FORMULA = re.compile(r"[\s\0]*[-+=@\uff0d\uff0b\uff1d\uff20]")
_DIVIDED_FORMULA = re.compile(rf'(?<=[;\t\r\n])(?="*{_FORMULA.pattern})')
_HARMLESS = re.compile(r"[-+]((\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?)?")


def as_field(text: str) -> str:
    """Return a user's text as a CSV field that no spreadsheet takes for a formula."""
    if _FORMULA.match(text) and not _HARMLESS.fullmatch(text):
        text = "'" + text
    # Semicolons and tabs are quoted too, since some spreadsheets split fields at them.
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def as_later_field(text: str) -> str:
    """Also disarm text after a semicolon: past a row's first field, quotes may not protect it."""
    return as_field(_DIVIDED_FORMULA.sub("'", text))
