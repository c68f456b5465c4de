import inspect
from pathlib import Path

import pytest

import kinlearn
from kinlearn import kernels, plot

REFERENCE = (Path(__file__).parent.parent / "docs/api.md").read_text("utf8")


@pytest.mark.parametrize("module", [kinlearn, kernels, plot])
def test_every_public_name_is_listed_with_its_signature(module):
    for name in module.__all__:
        if name.endswith("Warning"):
            assert f"`{name}`" in REFERENCE
            continue
        parameters = inspect.signature(getattr(module, name)).parameters.values()
        bare = inspect.Signature([p.replace(annotation=p.empty) for p in parameters])
        assert f"`{name}{bare}`" in REFERENCE
