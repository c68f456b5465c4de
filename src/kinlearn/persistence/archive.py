"""The model file: a ZIP archive of one JSON document and the arrays that it names."""

import json
import math
import os
import zipfile
from typing import Any, BinaryIO

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from kinlearn.persistence.atomic import replacing
from kinlearn.persistence.migrations import VERSION
from kinlearn.persistence.values import ARRAY_KINDS, ValueDecoder, ValueEncoder

FORMAT = "kinlearn model"
DOCUMENT = "model.json"

# An empty array takes no room in the file whatever its shape, so the shape is limited. The limit
# on rows is the lower one, because a model may loop over them.
_LONGEST_AXIS = 2**32
_MOST_EMPTY_ROWS = 2**20


def save(model: Any, path: str | os.PathLike[str]) -> None:
    """Write an estimator to a file that holds arrays and JSON, and no code.

    The file appears whole or not at all: a failed or interrupted call leaves the old one in place.

    Parameters
    ----------
    model : estimator
        Any kinlearn estimator or kernel, or a `Pipeline` of them and scikit-learn's scalers.
    path : str or path
        Where to write.

    Raises
    ------
    ValueError
        If a part of the model, such as a Python function as kernel, cannot be held as data.

    Examples
    --------
    >>> import tempfile
    >>> import kinlearn
    >>> model = kinlearn.SVC().fit([[0], [1], [4], [5]], ["low", "low", "high", "high"])
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     kinlearn.save(model, f"{folder}/model.kin")
    ...     kinlearn.load(f"{folder}/model.kin").predict([[4.5]]).tolist()
    ['high']
    """
    encoder = ValueEncoder()
    document = {"format": FORMAT, "version": VERSION, "model": encoder.encode_object(model)}
    text = json.dumps(document, ensure_ascii=False, allow_nan=False)
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(zipfile.ZipInfo(DOCUMENT), text.encode("utf-8", "surrogatepass"))
        for name, array in encoder.arrays.items():
            with archive.open(name, "w", force_zip64=True) as member:
                npy.write_array(member, array, version=(1, 0), allow_pickle=False)


def load(path: str | os.PathLike[str]) -> Any:
    """Read a model that `save` or `kinlearn train` wrote. No code in the file can run.

    Parameters
    ----------
    path : str or path
        The model file.

    Returns
    -------
    estimator
        A model that predicts exactly what the saved one did.

    Raises
    ------
    ValueError
        If the file is damaged, is not a model file, or is of a newer format.

    See Also
    --------
    save : Writes the file, and has an example of both.
    """
    with open(path, "rb") as file:
        try:
            return _read_model(file)
        except MemoryError:
            raise
        except zipfile.BadZipFile as error:
            reason = "it is cut short, damaged or not a kinlearn model file"
            raise ValueError(f"Cannot load {os.fspath(path)}: {reason}.") from error
        except Exception as error:
            # Four parsers and a constructor see the file's content, and each fails in its own ways.
            reason = str(error) if isinstance(error, ValueError) else f"it is malformed ({error!r})"
            line = reason.partition("\n")[0][:300].rstrip(".")
            raise ValueError(f"Cannot load {os.fspath(path)}: {line}.") from error


def _read_model(file: BinaryIO) -> Any:
    with zipfile.ZipFile(file) as archive:
        members = _Members(archive, os.fstat(file.fileno()).st_size)
        document = members.document()
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ValueError("it is not a kinlearn model file")
        if document["version"] > VERSION:
            raise ValueError(
                f"its format is version {document['version']}, which is newer than this kinlearn "
                f"reads (version {VERSION}). Upgrade kinlearn"
            )
        if document["version"] not in range(1, VERSION + 1):
            raise ValueError(f"there is no version {document['version']} of the format")
        return ValueDecoder(members.array, document["version"]).decode_object(document["model"])


class _Members:
    """Hands out each member of an archive once, so that no more is read than the file holds."""

    def __init__(self, archive: zipfile.ZipFile, file_size: int) -> None:
        self._archive = archive
        self._unread = {member.filename: member for member in archive.infolist()}
        if DOCUMENT not in self._unread:
            raise ValueError("it is not a kinlearn model file")
        if any(member.compress_type != zipfile.ZIP_STORED for member in self._unread.values()):
            raise ValueError("its members are compressed, which the format does not allow")
        claimed = sum(max(m.file_size, m.compress_size) for m in self._unread.values())
        if claimed > file_size:
            raise ValueError(f"it claims {claimed:,} bytes, but holds {file_size:,}")

    def document(self) -> Any:
        return json.loads(self._archive.read(self._take(DOCUMENT)))

    def array(self, name: str) -> NDArray[Any]:
        entry = self._take(name)
        with self._archive.open(entry) as member:
            if npy.read_magic(member) != (1, 0):
                raise ValueError(f"array {name!r} is not in version 1.0 of NumPy's format")
            shape, _, dtype = npy.read_array_header_1_0(member)
            if dtype.kind not in ARRAY_KINDS or dtype.itemsize == 0:
                raise ValueError(
                    f"array {name!r} has type {dtype}, which the format does not allow"
                )
            held = entry.file_size - member.tell()
            if math.prod(shape) * dtype.itemsize != held or _is_huge_and_empty(shape):
                raise ValueError(f"array {name!r} claims shape {shape}, but holds {held:,} bytes")
            member.seek(0)
            array = npy.read_array(member, allow_pickle=False)
        array = array.astype(dtype.newbyteorder("="), copy=False)
        if dtype.kind == "U" and array.ravel().view(np.uint32).max(initial=0) > 0x10FFFF:
            raise ValueError(f"array {name!r} holds text that is not Unicode")
        return array

    def _take(self, name: str) -> zipfile.ZipInfo:
        if name not in self._unread:
            raise ValueError(f"array {name!r} is missing, or is named twice")
        return self._unread.pop(name)


def _is_huge_and_empty(shape: tuple[int, ...]) -> bool:
    others = math.prod(filter(None, shape))
    return 0 in shape and (shape[0] > _MOST_EMPTY_ROWS or others > _LONGEST_AXIS)
