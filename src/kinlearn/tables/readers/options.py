"""The options that override what the readers would work out for themselves."""

from dataclasses import dataclass

FORMATS = ("csv", "xlsx", "parquet", "libsvm")

# "None" and "-" are absent because they are common as labels.
MISSING = (
    *("?", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "NaT"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"),
    *("#SPILL!", "#CALC!", "#FIELD!", "#BLOCKED!", "#CONNECT!", "#BUSY!", "#UNKNOWN!", "#PYTHON!"),
    "#GETTING_DATA",
)


@dataclass(frozen=True)
class ReadingOptions:
    """The command line's options of the same names. `None` leaves a matter to the readers."""

    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool | None = None
    sheet: str | None = None
    skip_rows: int | None = None
    header: bool | None = None
    all_rows: bool = False
    decimal: str | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = MISSING


@dataclass(frozen=True)
class Expectation:
    """What the caller knows of a file before it is read."""

    # A row that holds any of these names is the header.
    names: tuple[str, ...] = ()
    # Whether a first row that shows no sign either way is the header.
    header: bool = True
    # Whether the file may hold just one column, in which commas divide nothing.
    lone_column: bool = False
    # Whether that column is text, which may come as a plain list with no name above it.
    lone_text: bool = False
    # Whether the file should be in LIBSVM format.
    sparse: bool = False
