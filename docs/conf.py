"""Builds the manual: python -m sphinx docs build/docs, or make docs."""

import importlib
import inspect
import os
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_PROGRESS_BARS"] = "1"

import skxai

project = "skxai"
release = skxai.__version__
copyright = "The skxai developers"
extensions = [
    "myst_parser",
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
html_theme_options = {"header_links_before_dropdown": 6}
html_sidebars = {"benchmarks": []}

MODULES = [
    "skxai",
    *(f"skxai.{name}" for name in "audit metrics models display tracking datasets".split()),
]
CHECKPOINT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


def can_download() -> bool:
    """Tell whether the example with a pretrained model can run."""
    try:
        from huggingface_hub import hf_hub_download

        return bool(hf_hub_download(CHECKPOINT, "config.json"))
    except Exception:  # the package may be missing, and the network may fail in any way
        return False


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


write_reference(Path(__file__).with_name("reference"))
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "gallery",
    "filename_pattern": r"\.py$" if can_download() else r"(?<!hugging_face_model)\.py$",
    "download_all_examples": False,
    "write_computation_times": False,
    "show_signature": False,
    "abort_on_example_error": True,
}
