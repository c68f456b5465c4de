"""Files of each format version: every release opens them, and survives any edit to them."""

import contextlib
import io
import json
import random
import warnings
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from persistence.record import as_dense
from sklearn.preprocessing import MaxAbsScaler

import kinlearn
from kinlearn.persistence.tags import CLASSES

FOLDER = Path(__file__).parent
RECORDS = {
    f"{listing.parent.name}/{name}": record
    for listing in sorted(FOLDER.glob("version_*/answers.json"))
    for name, record in json.loads(listing.read_text()).items()
}

ODD_VALUES = [None, True, 0, -1, 1, 3, 2**31, 2**63, 0.5, -1e308, "", "auto", [], [[]], [0], {}]


def answers(path, name):
    model, queries = kinlearn.load(path), RECORDS[name]["queries"]
    rows = pd.DataFrame(queries) if isinstance(queries, dict) else queries
    return {method: as_dense(getattr(model, method)(rows)) for method in RECORDS[name]["answers"]}


@pytest.fixture(params=RECORDS)
def name(request):
    if request.param.endswith("ridge_pipeline") and not hasattr(MaxAbsScaler(), "clip"):
        pytest.skip("The file has a scaler from a newer scikit-learn than this one.")
    return request.param


def test_answers_are_those_recorded(name):
    for method, found in answers(FOLDER / f"{name}.kin", name).items():
        expected = np.array(RECORDS[name]["answers"][method])
        if expected.dtype.kind == "f":
            np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-12)
        else:
            assert found.tolist() == expected.tolist()


def test_these_files_have_every_class_and_the_table_has_all_their_fields():
    unseen = {tag for tag, saved in CLASSES.items() if saved.home.startswith("kinlearn")}

    def check(node):
        if node.get("type") == "object" and CLASSES[node["tag"]].home.startswith("kinlearn"):
            unseen.discard(node["tag"])
            assert node["state"].keys() <= set(CLASSES[node["tag"]].fitted.split())
        return node

    for name in RECORDS:
        with zipfile.ZipFile(FOLDER / f"{name}.kin") as archive:
            json.loads(archive.read("model.json"), object_hook=check)
    assert not unseen


def places(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places(node[key])


def edit_document(content, draw):
    document = json.loads(content)
    every = list(places(document))
    (node, key), (other, other_key) = draw.choice(every), draw.choice(every)
    if draw.random() < 0.1:
        del node[key]
    else:
        node[key] = json.loads(json.dumps(draw.choice([*ODD_VALUES, *[other[other_key]] * 4])))
    return json.dumps(document)


def edit_array(content, draw):
    array = np.load(io.BytesIO(content))
    noise = np.frombuffer(draw.randbytes(array.nbytes), array.dtype).reshape(array.shape)
    edits = [
        lambda: noise,
        lambda: np.atleast_1d(array)[: draw.randrange(3)],
        lambda: np.atleast_1d(array)[..., 1:],
        lambda: np.atleast_1d(array)[::-1],
        lambda: np.repeat(np.atleast_1d(array), 3, axis=draw.choice([0, -1])),
        lambda: array.T,
        lambda: array[None],
        lambda: np.full(array.shape, draw.choice([0, -1, 1000, 2**40, np.nan, np.inf, "a"])),
    ]
    file = io.BytesIO()
    np.save(file, draw.choice(edits)())
    return file.getvalue()


def edit_bytes(content, draw):
    at = draw.randrange(min(len(content), 128))
    return content[:at] + draw.randbytes(draw.randrange(3)) + content[at + 1 :]


def write_edited(name, path, draw):
    """Copy a file with one member changed, and with checksums that are right."""
    with zipfile.ZipFile(FOLDER / f"{name}.kin") as source, zipfile.ZipFile(path, "w") as target:
        chosen = draw.choice(["model.json", draw.choice(source.namelist())])
        edit = edit_document if chosen == "model.json" else edit_array
        edit = edit_bytes if draw.random() < 0.1 else edit
        for member in source.namelist():
            content = source.read(member)
            target.writestr(member, edit(content, draw) if member == chosen else content)


def try_edit(name, path, seed):
    """Return whether the edited file loads. Whatever it then answers, the process must live."""
    write_edited(name, path, random.Random(seed))
    try:
        kinlearn.load(path)
    except ValueError:
        return False
    with contextlib.suppress(Exception), warnings.catch_warnings(action="ignore"):
        answers(path, name)
    return True


def test_an_edited_file_is_refused_or_harmless(name, tmp_path):
    loaded = {try_edit(name, tmp_path / "edited.kin", f"{name} {seed}") for seed in range(40)}
    assert loaded == {True, False}
