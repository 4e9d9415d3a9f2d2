"""The rules of docs/architecture.md that import-linter does not check."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
FILES = sorted((ROOT / "skxai").rglob("*.py"))
PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")


def imported_modules(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("skxai."):
            yield ROOT.joinpath(*node.module.split("."))


def test_a_package_is_imported_through_its_init_or_its_internal_module():
    bypasses = [
        f"{file.relative_to(ROOT)} imports {module.relative_to(ROOT)}"
        for file in FILES
        for module in imported_modules(file)
        if not file.is_relative_to(module.parent) and module.name != "_internal"
    ]
    assert bypasses == []


@pytest.mark.parametrize("file", sorted(set(re.findall(r"`([\w/]+\.(?:py|js|html|css))`", PAGE))))
def test_each_file_that_the_page_names_exists(file):
    assert (ROOT / "skxai" / file).exists() or (ROOT / file).exists()


def test_the_page_names_each_folder():
    folders = {file.parent.name for file in FILES} - {"skxai"}
    assert {name for name in folders if not re.search(rf"\b{name}/", PAGE)} == set()


def test_no_two_classes_have_the_same_name():
    """Otherwise a name in a traceback or on the page could mean either."""
    modules = (ast.parse(file.read_text(encoding="utf-8")) for file in FILES)
    classes = [node for module in modules for node in module.body if isinstance(node, ast.ClassDef)]
    counts = Counter(node.name.lstrip("_") for node in classes)
    assert [name for name, count in counts.items() if count > 1] == []
