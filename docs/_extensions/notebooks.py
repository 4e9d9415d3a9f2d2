"""Runs each page of the manual as a notebook, so that its output and pictures are real.

A block marked "python" is a cell, and one marked "py" is only shown. A comment of the form
<!-- check: CONDITION --> is a hidden cell, which fails the build if the prose around it is no
longer true.
"""

import re

import nbformat

_CELL = re.compile(r"^```python\n(.*?)^```\n|^<!-- check: ([^\n]*) -->\n", re.MULTILINE | re.DOTALL)
_KERNEL = {"name": "python3", "display_name": "Python 3", "language": "python"}


def read(text: str) -> nbformat.NotebookNode:
    """Turn a page into a notebook."""
    cells, start = [], 0
    for match in _CELL.finditer(text):
        cells.append(nbformat.v4.new_markdown_cell(text[start : match.start()]))
        if match[1] is None:
            hidden = {"tags": ["remove-cell"]}
            cells.append(nbformat.v4.new_code_cell(f"assert {match[2]}", metadata=hidden))
        else:
            cells.append(nbformat.v4.new_code_cell(match[1].rstrip()))
        start = match.end()
    cells.append(nbformat.v4.new_markdown_cell(text[start:]))
    return nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": _KERNEL})
