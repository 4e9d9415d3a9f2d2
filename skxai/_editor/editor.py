"""What the page can ask of a model. Each answer is plain data."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from skxai._adapters import inspect_model
from skxai._editor.draft import Draft
from skxai._explainers import TRIAL_TEXT, AutoExplainer, MaskingExplainer
from skxai._explanation import Explanation
from skxai._tasks import Span, spans_in
from skxai._text import Parts, join_segments
from skxai._utils import Array, counted
from skxai.audit._internal import edited_versions
from skxai.display._internal import Heatmap, listed, position_names


class _Predictor(MaskingExplainer):
    """Gives the model's words and its prediction, and no scores."""

    def score_words(self, words: Sequence[str], output: Callable[[Array], Array]) -> Array:
        return np.zeros(len(words))


class Editor:
    """One model, for one thread."""

    def __init__(self, model: Any) -> None:
        """Check the model, so that a problem shows before any page is served."""
        adapter = inspect_model(model)
        self.model, self.task, self.columns = model, adapter.task, adapter.text_columns
        self._fitted: dict[int, tuple[_Predictor, AutoExplainer]] = {}
        self.fewest_texts = len(self.columns) or 1
        self.most_texts = len(self.columns) or 1 + adapter.takes_segments
        try:
            self.heatmap(Draft((TRIAL_TEXT,) * self.fewest_texts), "")
        except Exception as error:  # a model of pairs may refuse one text in any way
            if self.fewest_texts == self.most_texts:
                raise
            self.fewest_texts = 2
            try:
                self.heatmap(Draft((TRIAL_TEXT,) * 2), "")
            except Exception:
                raise error from None

    def settings(self) -> dict[str, Any]:
        """Name the boxes into which the user types, and say how many are needed and shown."""
        names = [str(name) for name in self.columns if isinstance(name, str)]
        if not names:
            known = self.task.competing_labels
            names = position_names(self.most_texts, known, has_spans=self.task.has_spans)
        # A second text that is optional is hidden at first, unless the model seems to be for pairs.
        shown = self.most_texts if names[0] == "premise" else self.fewest_texts
        names = names if shown > 1 or self.columns else ["text", *names[1:]]
        return {"names": names, "fewest": self.fewest_texts, "shown": shown}

    def prediction(self, draft: Draft, choice: str) -> dict[str, Any]:
        """Return the prediction, what can be explained, and the words without colours."""
        [why] = self._predict([draft.parts])
        targets = self._targets(draft, why)
        if choice in targets and not self.task.has_spans:  # the verdict then gives its output too
            [why] = self._predict([draft.parts], target=targets[choice])
        return {
            "verdict": Heatmap(why).verdict or f"The model predicts {self._describe(why)}.",
            "choices": [(key, str(target)) for key, target in targets.items()],
            **draft.heatmap(why),
        }

    def heatmap(self, draft: Draft, choice: str) -> dict[str, Any]:
        """Explain the chosen class or entity, or the default if the text has no such choice."""
        target = None
        if choice:
            target = self._targets(draft, *self._predict([draft.parts])).get(choice)
        explainer = self._explainers(len(draft.typed))[1]
        [why] = explainer.explain(self._as_X([draft.parts]), target=target)
        return {"unit": why.unit, **draft.heatmap(why)}

    def edits(self, draft: Draft, choice: str) -> dict[str, Any]:
        """Make each edit of `try_edits`, and show a version whose answer differs if one does."""
        [whole], rows = self._predict([draft.parts]), []
        for name, versions in edited_versions(draft.parts).items():
            answers = self._predict(versions) if versions else []
            changes = [self._change(whole, why) for why in answers]
            row = {"name": name, "outcome": self._outcome(changes), "differs": False}
            if versions:
                shown = int(np.argmax(changes))
                row["texts"], row["prediction"] = versions[shown], self._describe(answers[shown])
                row["differs"] = bool(changes[shown]) and not self._is_regressor
            rows.append(row)
        return {"prediction": self._describe(whole), "rows": rows}

    @property
    def _is_regressor(self) -> bool:
        return not (self.task.has_classes or self.task.has_spans)

    def _change(self, before: Explanation, after: Explanation) -> float:
        """Return the distance between two numbers, or 1 for answers that differ."""
        if self._is_regressor:
            return abs(after.prediction - before.prediction)
        if not self.task.has_spans:
            return float(after.prediction != before.prediction)
        # An edit may respell or replace a name, so entities are compared by their labels.
        old, new = (
            [span.label or span.text.casefold() for span in spans_in(why.prediction)]
            for why in (before, after)
        )
        return float(old != new)

    def _outcome(self, changes: list[float]) -> str:
        if not changes:
            return "Not tested: it does not apply to this text."
        if self._is_regressor:
            return f"It moves the prediction by {'up to ' * (len(changes) > 1)}{max(changes):.3g}."
        if len(changes) == 1:
            return "It changes the answer." if changes[0] else "The answer stays."
        return f"{sum(changes):.0f} of {len(changes)} replacements change the answer."

    def _describe(self, why: Explanation) -> str:
        if self.task.has_spans:
            return listed(list(map(str, spans_in(why.prediction)))) or "no entity"
        return self.task.describe(why.prediction)

    def _targets(self, draft: Draft, why: Explanation) -> dict[str, Any]:
        """Return each target under a key that stays the same when other words are taken out."""
        if not self.task.has_spans:
            labels = self.task.labels if self.task.has_classes else []
            return {str(column): label for column, label in enumerate(labels)}
        entities: tuple[Span, ...] = why.prediction if isinstance(why.prediction, tuple) else ()
        return {f"at {draft.origins[span.start]}": span for span in entities}

    def _predict(self, documents: list[Parts], target: Any = None) -> Sequence[Explanation]:
        predictor = self._explainers(len(documents[0]))[0]
        return predictor.explain(self._as_X(documents), target=target)

    def _explainers(self, n_texts: int) -> tuple[_Predictor, AutoExplainer]:
        if not self.fewest_texts <= n_texts <= self.most_texts:
            raise ValueError(f"The model does not read {counted(n_texts, 'text')} at once.")
        if n_texts not in self._fitted:
            X = self._as_X([(TRIAL_TEXT,) * n_texts])
            self._fitted[n_texts] = _Predictor(self.model).fit(X), AutoExplainer(self.model).fit(X)
        return self._fitted[n_texts]

    def _as_X(self, documents: list[Parts]) -> Any:
        import pandas as pd

        if self.columns:
            return pd.DataFrame(documents, columns=list(self.columns), dtype=object)
        return documents if len(documents[0]) > 1 else list(map(join_segments, documents))
