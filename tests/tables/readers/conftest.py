import pytest

from kinlearn.tables.notes import Notes
from kinlearn.tables.readers.options import Expectation, ReadingOptions
from kinlearn.tables.readers.reading import read_table


@pytest.fixture
def read(tmp_path):
    def read(content, name="data.csv", expected=None, **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        read.said = []
        notes = Notes(read.said.append)
        return read_table(path, ReadingOptions(**options), expected or Expectation(), notes)

    return read
