"""Settings for `make docs`."""

import inspect

import kinlearn

project, release = "kinlearn", kinlearn.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "numpydoc"]
html_theme, html_title = "furo", f"kinlearn {release}"
html_show_copyright = False
templates_path = exclude_patterns = ["templates"]
default_role = "code"
myst_heading_anchors = 3

autodoc_typehints = "none"
autosummary_ignore_module_all = False
# Without this, the names that `kinlearn` loads lazily are left out.
autosummary_imported_members = True
# Some file systems would take this for the page of `Hubness`.
autosummary_filename_map = {"kinlearn.hubness": "kinlearn.hubness-function"}
numpydoc_show_class_members = False

_INTERNAL = ("fit_by", "search", "similar_places", "sweep")


def is_foreign(app, what, name, member, skip, options):
    """Leave out the plumbing that every class inherits, such as `set_fit_request`."""
    module = getattr(inspect.unwrap(member), "__module__", None) or "kinlearn"
    return skip or not module.startswith("kinlearn") or name in _INTERNAL


def setup(app):
    app.connect("autodoc-skip-member", is_foreign)
