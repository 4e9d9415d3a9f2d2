"""Every public name has an example, and it runs."""

import doctest
import importlib
import inspect
import re

import pytest
from numpydoc.docscrape import NumpyDocString

MODULES = [
    "skxai",
    *(f"skxai.{name}" for name in "audit datasets display metrics models tracking".split()),
]
PUBLIC = [
    (module, name)
    for module in MODULES
    for name in importlib.import_module(module).__all__
    if name != "__version__"
]
# Users get these from skxai and do not construct them, so their docstrings list attributes.
RESULTS = {
    "Explanation",
    "Deletion",
    "Phrase",
    "Span",
    "Citation",
    "CitedAnswer",
    "Claim",
    "Report",
    "DeletionCurve",
    "EPIResult",
    "ModelCheck",
    "DataInspection",
    "ModelComparison",
}


@pytest.mark.slow
@pytest.mark.parametrize(("module", "name"), PUBLIC)
def test_example(module, name, workspace):
    public = getattr(importlib.import_module(module), name)
    if isinstance(public, type):
        assert public.__module__ == module  # the path that a pickle stores
    test = doctest.DocTestParser().get_doctest(public.__doc__, {}, name, None, 0)
    result = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test)
    assert result.attempted > 0
    assert result.failed == 0


@pytest.mark.parametrize(("module", "name"), PUBLIC)
def test_each_parameter_is_documented_in_place(module, name):
    public = getattr(importlib.import_module(module), name)
    assert not re.search(r"[Aa]s in :", public.__doc__)
    sections = NumpyDocString(inspect.getdoc(public))
    documented = {
        it.lstrip("*") for entry in sections["Parameters"] for it in entry.name.split(", ")
    }
    arguments = inspect.signature(public).parameters.keys()
    if name in RESULTS:
        attributes = {it for entry in sections["Attributes"] for it in entry.name.split(", ")}
        assert {it for it in arguments if not it.startswith("_")} <= attributes
    elif "kwargs" in documented:  # a network takes all of skorch's arguments
        assert documented <= arguments
    else:
        assert documented == arguments
