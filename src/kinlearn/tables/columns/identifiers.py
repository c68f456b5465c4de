"""Which columns only label their rows. A name adds to what the cells show, and never suffices."""

import re
from collections import Counter

import numpy as np

from kinlearn.data.arrays import Floats

# The row labels that pandas and R save.
_ROW_LABELS = re.compile(r"__index_level_\d+__|column 1|Unnamed: 0")
_ID = re.compile(r"(?i:(^|[\W_])(id|uuid|guid)$)|[a-z]I[dD]$")
# These also end or start the names of measurements, such as votes_no and id_checks.
_PERHAPS_ID = re.compile(r"(?i)(^|[\W_])(key|nr|no\.?)$|^id[\W_]|^(index|row)$")
_CONTACT = re.compile(r"(?i)(^|[\W_])(name|e-?mail|phone)$")
_WORD = re.compile(r"[^\W\d_]{2,}")

# Where chance would give this many repeats, it is telling that there are next to none.
_TELLING_REPEATS = 10
# A word in this share of the rows, and in three at least, is common enough to learn from.
_COMMON_WORD = 0.02
_PROSE_WORDS = 5


def is_named_as_id(name: str) -> bool:
    """Tell a name such as store_id."""
    return bool(_ID.search(name) or _ROW_LABELS.fullmatch(name))


def numbers_label_rows(name: str, values: Floats) -> bool:
    """Tell whether whole numbers avoid repeating, as serial numbers do and measurements do not."""
    if not (is_named_as_id(name) or _PERHAPS_ID.search(name)):
        return False
    n_repeats = len(values) - len(np.unique(values))
    span = np.ptp(values) + 1
    by_chance = len(values) + span * np.expm1(-len(values) / span)
    is_telling = is_named_as_id(name) or by_chance >= _TELLING_REPEATS
    return bool(is_telling and n_repeats <= max(by_chance / 4, 0))


def texts_label_rows(name: str, texts: list[str]) -> bool:
    """Tell whether texts, most of which differ, are codes, or names that share no common words."""
    lengths = np.array([len(text) for text in texts])
    is_one_word = np.mean([len(text.split()) for text in texts]) < 2
    is_named = is_named_as_id(name) or _PERHAPS_ID.search(name) or _CONTACT.search(name)
    # Serial numbers, hashes and addresses, as against messages, DNA and chemical formulas.
    has_digits = np.mean([bool(re.search(r"[\d@]", text)) for text in texts]) > 0.5
    if has_digits and is_one_word and (lengths.mean() < 20 or lengths.std() < 2):
        return True
    if not is_named:
        return False
    if is_one_word and np.mean(["@" in text for text in texts]) > 0.5:
        return True
    rows = Counter(word for text in texts for word in set(_WORD.findall(text.casefold())))
    in_common = sum(n for n in rows.values() if n >= max(3, _COMMON_WORD * len(texts)))
    is_prose = rows.total() >= _PROSE_WORDS * len(texts) and not is_one_word
    return not is_prose and in_common < len(texts) / 2
