"""The one form in which a column's texts are compared."""

import unicodedata
from collections.abc import Sequence

import numpy as np

from kinlearn.data.arrays import Labels
from kinlearn.tables.table import Column

# A column of names has an odd "McCoy". One of chemical formulas has mixed case in most cells.
_SHARE_OF_FORMULAS = 0.25

_SAMPLE = 2_000


def can_fold(texts: Sequence[str]) -> bool:
    """Tell that case is a matter of style, as in prose or DNA. In "CCc1ccccc1" it has a meaning."""
    sample = [text for text in texts[:_SAMPLE] if text]
    n_formulas = sum(
        text.isascii()
        and " " not in text
        and text not in (text.lower(), text.upper(), text.title(), text.capitalize())
        for text in sample
    )
    return n_formulas <= _SHARE_OF_FORMULAS * len(sample)


def plain_text(text: str, *, folded: bool) -> str:
    """Return a text with its accents and spaces in one form and, if `folded`, in one case."""
    if folded:
        return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    return unicodedata.normalize("NFC", text).replace("\xa0", " ")


def read_texts(column: Column, *, folded: bool = False) -> Labels:
    """Return the cells as string kernels take them."""
    texts, codes = column.cells.distinct
    plain = (plain_text(text, folded=folded) for text in texts)
    return np.fromiter(plain, dtype=object, count=len(texts))[codes]
