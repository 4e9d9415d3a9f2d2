"""Builds the manual: python -m sphinx docs build/docs, or make docs."""

import importlib
import inspect
import os
import re
import sys
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"
os.environ["MLFLOW_LOGGING_LEVEL"] = "ERROR"
os.environ["TRANSFORMERS_VERBOSITY"] = "error"
sys.path.insert(0, str(Path(__file__).with_name("_extensions")))

from downloads import has_models, has_newsgroups

import skxai

project = "skxai"
release = skxai.__version__
copyright = "The skxai developers"
extensions = [
    "myst_nb",
    "name_links",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "numpydoc",
    "sphinx_gallery.gen_gallery",
]
myst_heading_anchors = 3
default_role = "literal"
autodoc_typehints = "none"
autosummary_generate = False
numpydoc_show_class_members = False
html_theme = "pydata_sphinx_theme"
html_title = "skxai"
html_theme_options = {
    "header_links_before_dropdown": 7,
    "secondary_sidebar_items": {"**": [], "benchmarks": ["page-toc"]},
    "show_nav_level": 1,
}
html_sidebars = {"benchmarks": [], "installation": []}
html_static_path = ["_static"]
html_css_files = ["manual.css"]
exclude_patterns = ["gallery/*.ipynb"]

MODULES = [
    "skxai",
    *(f"skxai.{name}" for name in "audit metrics models display tracking datasets".split()),
]
HERE = Path(__file__).parent
HAS_MODELS = has_models()
HAS_NEWSGROUPS = has_newsgroups(HERE.parent / "build" / "scikit-learn-data")


def can_run(page: Path) -> bool:
    """Tell whether a page has code, and whether what that code downloads is to be had."""
    code = "".join(re.findall(r"^```python\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
    needs_model = re.search(r'"(distilbert|dslim|HuggingFaceTB|sentence-transformers)/', code)
    needs_posts = "fetch_20newsgroups" in code
    return bool(code) and (HAS_MODELS or not needs_model) and (HAS_NEWSGROUPS or not needs_posts)


nb_custom_formats = {".md": ["notebooks.read", {}, False]}
nb_execution_mode = "force"
nb_execution_excludepatterns = [page.as_posix() for page in HERE.rglob("*.md") if not can_run(page)]
nb_execution_in_temp = nb_execution_show_tb = nb_merge_streams = True
nb_execution_timeout = 900
nb_output_stderr = "remove"
# A cell of prose may start below a heading of any level.
suppress_warnings = ["myst.header"]


def write_reference(folder: Path) -> None:
    """Write a page for each module, and one for each of its public names."""
    (folder / "names").mkdir(parents=True, exist_ok=True)
    for module_name in MODULES:
        module = importlib.import_module(module_name)
        names = [name for name in module.__all__ if name != "__version__"]
        for name in names:
            write_page(folder / "names", module_name, name, getattr(module, name))
        lines = [module_name, "=" * len(module_name), "", f".. automodule:: {module_name}", ""]
        lines += [".. autosummary::", "   :nosignatures:", "", *(f"   {name}" for name in names)]
        lines += ["", ".. toctree::", "   :hidden:", ""]
        lines += [f"   names/{module_name}.{name}" for name in names]
        (folder / f"{module_name}.rst").write_text("\n".join(lines) + "\n", encoding="utf-8")


def write_page(folder: Path, module_name: str, name: str, public: object) -> None:
    """Document a function, or a class with the methods that skxai gives it."""
    lines = [name, "=" * len(name), "", f".. currentmodule:: {module_name}", ""]
    if not inspect.isclass(public):
        lines.append(f".. autofunction:: {name}")
    else:
        ours = [base for base in public.__mro__ if base.__module__.startswith("skxai")]
        members = {
            member: None
            for base in ours
            for member, value in vars(base).items()
            if not member.startswith(("_", "set_"))
            and (inspect.isfunction(value) or isinstance(value, property))
        }
        lines.append(f".. autoclass:: {name}")
        for member in members:
            kind = "property" if isinstance(getattr(public, member), property) else "method"
            lines += ["", f"   .. auto{kind}:: {member}"]
    (folder / f"{module_name}.{name}.rst").write_text("\n".join(lines) + "\n", encoding="utf-8")


write_reference(HERE / "reference")
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "filename_pattern": r"\.py$" if HAS_MODELS else r"(?<!hugging_face_model)\.py$",
    "download_all_examples": False,
    "write_computation_times": False,
    "show_signature": False,
    "abort_on_example_error": True,
}
