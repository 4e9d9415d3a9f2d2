"""From the name of a model on the command line to an explainer."""

import re
from pathlib import Path
from typing import Any, NamedTuple

import joblib

from skxai._adapters import (
    GenerativeTextModel,
    LabelledPyfunc,
    TransformersTextModel,
    generates_text,
    inspect_model,
    unwrap,
)
from skxai._cli.catalogue import EXPLAINERS, make_explainer
from skxai._explainers import protocol
from skxai._utils import is_instance

# The flags that set an explainer's parameter of the same name.
SETTINGS = """threshold search budget max_phrase_length granularity response attention contrastive
check""".split()
_EI_SETTINGS = "search", "max_phrase_length", "granularity", "response"
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")
_SAVED_SUFFIXES = ".joblib", ".pkl", ".pickle", ".gz"


class Loading(NamedTuple):
    """The options that say how to load a model."""

    store: str | None
    device: str | None
    classes: str | None


def load_explainer(name: str, where: Loading, method: str | None, settings: dict[str, Any]) -> Any:
    """Load a model or an explainer. `method` overrules the one that is saved, or the default."""
    saved = _load(name, where)
    if not protocol.is_explainer(saved) or (method and not isinstance(saved, EXPLAINERS[method])):
        method = method or _default_method(name, settings)
        saved = make_explainer(method, protocol.as_model(saved), prefit=True, random_state=0)
    _configure(saved, {name: value for name, value in settings.items() if value is not None})
    try:
        inspect_model(protocol.model_of(saved))
    except TypeError as error:
        raise ValueError(f"{name} cannot explain plain texts: {error}") from error
    return saved


def load_model(name: str, where: Loading) -> Any:
    """Load a model, or take that of an explainer."""
    return protocol.as_model(_load(name, where))


def load_text_model(name: str, where: Loading) -> Any:
    """Load a model that has fixed classes, or gives one number."""
    model = load_model(name, where)
    try:
        inspect_model(model).task.require_fixed_outputs("this command")
    except TypeError as error:
        raise ValueError(f"{name} is not a model of plain texts: {error}") from error
    return model


def load_generator(name: str, where: Loading, settings: dict[str, Any]) -> GenerativeTextModel:
    """Load a model that generates text, and give it the settings that are not None."""
    model = load_model(name, where)
    if is_instance(model, "transformers", "TextGenerationPipeline"):
        model = GenerativeTextModel(model)
    if not isinstance(model, GenerativeTextModel):
        raise ValueError(f"{name} does not generate text. To explain it, use skxai explain.")
    return model.set_params(**{key: value for key, value in settings.items() if value is not None})


def _default_method(name: str, settings: dict[str, Any]) -> str:
    """Take EI, which serves all models. On a transformer it would take minutes a text."""
    asks_for_ei = any(settings.get(setting) is not None for setting in _EI_SETTINGS)
    return "auto" if is_hugging_face(Path(name)) and not asks_for_ei else "ei"


def _configure(explainer: Any, settings: dict[str, Any]) -> None:
    parameters = explainer.get_params(deep=False) if hasattr(explainer, "get_params") else {}
    for setting in settings:
        if setting not in parameters:
            methods = [
                method
                for method, kind in EXPLAINERS.items()
                if setting in kind(None).get_params(deep=False)
            ]
            flag = setting.replace("_", "-")
            raise ValueError(f"--{flag} goes with --explainer {' or '.join(methods)}.")
    implies_search = "budget" in settings and "search" in parameters
    if implies_search and settings.setdefault("search", "guided") != "guided":
        raise ValueError("--budget goes with --search guided.")
    if settings:
        explainer.set_params(**settings)


def _load(name: str, where: Loading) -> Any:
    saved = unwrap(_read(name, where.store, where.device))
    if where.classes is None:
        return saved
    if not is_instance(saved, "mlflow", "PyFuncModel"):
        raise ValueError("--classes is for an MLflow pyfunc model that returns only labels.")
    classes = list(dict.fromkeys(label.strip() for label in where.classes.split(",")))
    if len(classes) < 2:
        raise ValueError("--classes needs two or more labels, with commas between them.")
    return LabelledPyfunc(saved, classes)


def _read(name: str, store: str | None, device: str | None) -> Any:
    if is_hugging_face(Path(name)):
        return _load_hugging_face(name, device)
    if device is not None:
        raise ValueError("--device is for a Hugging Face name or folder.")
    if not Path(name).is_file():
        from skxai.tracking._internal import find_model

        return find_model(name, store)
    try:
        return joblib.load(name)
    except Exception as error:  # unpickling can raise anything
        raise ValueError(
            f"{name} is not a model that joblib can load here ({type(error).__name__}: {error}). "
            "The model comes first, and then the text or the file."
        ) from error


def is_hugging_face(path: Path) -> bool:
    """Take a folder with a configuration, or "owner/model" unless it looks like a mistyped path."""
    if path.exists():
        return any((path / name).is_file() for name in ("config.json", "adapter_config.json"))
    is_path = path.parent.is_dir() or path.suffix in _SAVED_SUFFIXES
    return bool(_HUB_NAME.fullmatch(path.as_posix())) and not is_path


def _load_hugging_face(name: str, device: str | None) -> Any:
    try:
        wrapper = GenerativeTextModel if generates_text(name) else TransformersTextModel
        model = wrapper(name, device=device)
        _ = model._loaded
    except OSError as error:
        reason = str(error).splitlines()[0]
        raise OSError(
            f"There is no file {name}, and no such Hugging Face model: {reason}"
        ) from error
    except (RuntimeError, AssertionError) as error:  # torch's two ways to refuse a device
        if device is None:
            raise
        raise ValueError(f"The model cannot run on {device}: {error}") from error
    return model
