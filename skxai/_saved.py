"""What lets a pickle outlive a release: public paths, a format version, and migrations."""

from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")
State = dict[str, Any]

FORMAT_VERSION = 3
_VERSION_KEY = "_skxai_format"  # format 1 has none


def _add(**old_behaviour: Any) -> Callable[[State], State]:
    """Make the migration for new attributes, with the values that behave as before."""
    return lambda state: {**old_behaviour, **state}


def _mark_counterfactual(state: State) -> State:
    is_one = state["method"] == "counterfactual"
    return {**state, "is_counterfactual": is_one, "optimises_deletion": is_one}


def _read_single_texts(state: State) -> State:
    return {**state, "segments_": ()} if "vocabulary_" in state else state


# MIGRATIONS[n] lists the steps from format n - 1 to n. A step also runs for subclasses.
MIGRATIONS: dict[int, list[tuple[str, Callable[[State], State]]]] = {
    2: [
        ("CounterfactualExplainer", _add(search="exhaustive")),
        ("EIExplainer", _add(budget="auto", word_scores="left_to_right", boundaries=None)),
        ("LRPExplainer", _add(attention="auto", n_masks=0, random_state=None)),
        ("EPIResult", _add(ceiling=1.0)),
        ("Explanation", _add(segments=(), unread=(), note="", conserved=True)),
        ("Explanation", _add(errors=None, likeliest=(), likeliest_unit="")),
        ("Explanation", _mark_counterfactual),
        ("Explainer", _add(_fitted_names=())),
        ("FunctionTextModel", _add(task="auto", batch_size=None)),
        ("Report", _add(terms=None, summary="")),
        ("TorchTextModel", _add(task="auto")),
        ("TransformersTextModel", _add(task="auto", batch_size=None, device=None, dtype="auto")),
        ("WordEncoder", _read_single_texts),
        ("WordVectorizer", _read_single_texts),
    ],
    3: [
        ("AutoExplainer", _add(check=False)),
        ("Explanation", _add(deletions=(), classes=())),
        ("Report", _add(mistakes=None, confusions=None, slices=None)),
        ("TermRemover", _add(_leaves_spaces=True)),
        ("TransformersTextModel", _add(classes=None)),
    ],
}


class Versioned:
    """Stamps the format on a pickled object, and migrates an older one when it is loaded."""

    def __getstate__(self) -> State:
        state: Any = super().__getstate__()
        return {**(state or {}), _VERSION_KEY: FORMAT_VERSION}

    def __setstate__(self, state: State) -> None:
        state = dict(state)
        version = state.pop(_VERSION_KEY, 1)
        if version > FORMAT_VERSION:
            raise ValueError(
                f"This {type(self).__name__} was saved in format {version}, and this release of "
                f"skxai reads formats up to {FORMAT_VERSION}. Upgrade skxai to load it."
            )
        ours = {cls.__name__ for cls in type(self).__mro__ if issubclass(cls, Versioned)}
        for newer in range(version + 1, FORMAT_VERSION + 1):
            for class_name, migrate in MIGRATIONS[newer]:
                if class_name in ours:
                    state = migrate(state)
        restore = getattr(super(), "__setstate__", vars(self).update)
        restore(state)


class _PublicPath(str):
    """A class's ``__module__``, which is spelled as the public path but looks up the private one.

    A pickle stores ``__module__`` as text, and must get the public path. ``inspect.getsource`` uses
    it as a key of ``sys.modules``, and must find the module that defines the class. With a plain
    string, ``Class??`` in a notebook and the manual's links to the source would fail.
    """

    defining_module: str

    def __hash__(self) -> int:
        return hash(self.defining_module)

    def __eq__(self, other: object) -> bool:
        return other in (str(self), self.defining_module)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return str, (str(self),)


def public(module: str) -> Callable[[type[T]], type[T]]:
    """Give a class its public module path, so that pickles outlive a move of its file."""

    def rename(cls: type[T]) -> type[T]:
        path = _PublicPath(module)
        path.defining_module = cls.__module__
        first_line = vars(cls).get("__firstlineno__")
        cls.__module__ = path
        if first_line is not None:  # Python 3.13 forgets it when the module changes
            cls.__firstlineno__ = first_line  # type: ignore[attr-defined]
        return cls

    return rename
