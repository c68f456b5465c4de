"""Files that are damaged or made up get one clear line."""

import io
import json
import pickle
import zipfile

import numpy as np
import pytest
from numpy.lib import format as npy

import kinlearn
from kinlearn.kernels import Gaussian

FIRST = {"type": "array", "name": "0.npy"}


def array_bytes(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def claim(shape, descr="<f8"):
    file = io.BytesIO()
    npy.write_array_header_1_0(file, {"descr": descr, "fortran_order": False, "shape": shape})
    return file.getvalue()


def write(path, *, state=None, members=(), tag="linear", version=1, compression=zipfile.ZIP_STORED):
    model = {"type": "object", "tag": tag, "parameters": {}, "state": state or {}}
    with zipfile.ZipFile(path, "w", compression) as archive:
        document = {"format": "kinlearn model", "version": version, "model": model}
        archive.writestr("model.json", json.dumps(document))
        for number, content in enumerate(members):
            archive.writestr(f"{number}.npy", content)


def refusal(path):
    with pytest.raises(ValueError, match=r"\ACannot load [^\n]*\.\Z") as caught:
        kinlearn.load(path)
    return str(caught.value)


def with_array(content):
    return {"state": {"a_": FIRST}, "members": [content]}


def with_sparse(indices, indptr):
    parts = {"data": np.ones(len(indices)), "indices": np.array(indices, int), "indptr": indptr}
    names = {part: {"type": "array", "name": f"{i}.npy"} for i, part in enumerate(parts)}
    return {
        "state": {"a_": {"type": "csr_array", "shape": [2, 3], **names}},
        "members": [array_bytes(array) for array in parts.values()],
    }


def with_random_position(position):
    inner = {"type": "dict", "items": [["key", FIRST], ["pos", position]]}
    state = {"type": "dict", "items": [["bit_generator", "MT19937"], ["state", inner]]}
    return {
        "state": {"a_": {"type": "random", "state": state}},
        "members": [array_bytes(np.ones(624, np.uint32))],
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"version": 4}, "newer"),
        ({"version": 0}, "no version 0"),
        ({"version": "one"}, "malformed"),
        ({"tag": "os.system"}, "'os.system', that this kinlearn does not know"),
        ({"compression": zipfile.ZIP_DEFLATED}, "compressed"),
        ({"state": {"encoder": 1}}, "not state"),
        ({"state": {"__class__": 1}}, "not state"),
        ({"state": {"a_": {"type": "code"}}}, "does not know"),
        ({"state": {"a_": FIRST}}, "missing"),
        ({"state": {"a_": [FIRST, FIRST]}, "members": [array_bytes([1])]}, "twice"),
        ({"state": {"a_": {"type": "objects", "shape": [10**12], "items": []}}}, "shape"),
        (with_array(claim((10**6, 10**6))), "claims shape"),
        (with_array(claim((10**15, 0))), "claims shape"),
        (with_array(claim((2**32, 0))), "claims shape"),
        (with_array(claim((40_000_000, 0), "<U1")), "claims shape"),
        (with_array(claim((2**20, 2**20, 0))), "claims shape"),
        (with_array(claim((10**9,), "<U0")), "type"),
        (with_array(claim((1,), "<U1") + b"\xff" * 4), "not Unicode"),
        (with_array(array_bytes(np.array([print], dtype=object))), "type object"),
        (with_sparse([3], [0, 1, 1]), "out of range"),
        (with_sparse([-1], [0, 1, 1]), "out of range"),
        (with_sparse([], [0, 10**9, 0]), "out of range"),
        (with_random_position(10**9), "out of range"),
    ],
)
def test_made_up_files(content, cause, tmp_path):
    write(tmp_path / "m", **content)
    assert cause in refusal(tmp_path / "m")


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", pickle.dumps(Gaussian())])
def test_other_files(content, tmp_path):
    (tmp_path / "m").write_bytes(content)
    assert "not a kinlearn model file" in refusal(tmp_path / "m")


def test_endless_nesting(tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("model.json", "[" * 100_000)
    assert "malformed" in refusal(tmp_path / "m")


def test_a_member_larger_than_the_file(tmp_path):
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("model.json", "{}")
        archive.getinfo("model.json").file_size = 10**12
    assert "claims 1,000,000,000,000 bytes" in refusal(tmp_path / "m")


def test_every_cut_is_refused_and_no_changed_byte_changes_the_model(tmp_path):
    path, model = tmp_path / "m", Gaussian(gamma=np.float32(0.25))
    kinlearn.save(model, path)
    whole = path.read_bytes()
    for at in range(len(whole)):
        path.write_bytes(whole[:at])
        assert "cut short" in refusal(path)
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        try:
            loaded = kinlearn.load(path)
        except ValueError:
            continue
        assert repr(loaded) == repr(model)
