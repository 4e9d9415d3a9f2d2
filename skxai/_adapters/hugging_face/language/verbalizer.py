"""The verbalizer of a prompted model, which maps each class to the tokens of its answers."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from scipy.special import logsumexp
from torch import Tensor

from skxai._utils import Array

AnswerIds = tuple[int, ...]


def check_answers(classes: Any) -> dict[Any, list[str]]:
    """Return each label's spellings, or say what is wrong with `classes`."""
    advice = "as in {'neg': ' negative', 'pos': [' positive', ' Positive']}"
    if not isinstance(classes, Mapping) or len(classes) < 2:
        raise ValueError(
            f"classes must map two or more labels to their answers, {advice}; got {classes!r:.80}."
        )
    answers = {}
    for label, answer in classes.items():
        spellings = list(answer) if isinstance(answer, list | tuple) else [answer]
        if not spellings or not all(isinstance(text, str) and text for text in spellings):
            raise ValueError(
                f"The answer for {label!r} must be a text or a list of texts, {advice}; got "
                f"{answer!r:.80}."
            )
        answers[label] = spellings
    return answers


class Verbalizer:
    """The spellings of all classes.

    To score a spelling, the model has to read its *prefix*, which is all of its tokens but the
    last. A prefix also serves every spelling whose own prefix it starts with. Answers of one token
    have an empty prefix.
    """

    def __init__(self, answers: Mapping[Any, Sequence[str]], tokenizer: Any, ending: str) -> None:
        """Tokenize each spelling as it would follow `ending`, the end of the prompt."""
        label_of: dict[AnswerIds, Any] = {}
        spelled: dict[AnswerIds, str] = {}
        for label, spellings in answers.items():
            for spelling in spellings:
                tokens = _tokens_after(tokenizer, ending, spelling)
                if label_of.setdefault(tokens, label) != label:
                    raise ValueError(
                        f"The model reads {spelled[tokens]!r} and {spelling!r} alike, so it cannot "
                        f"tell {label_of[tokens]!r} from {label!r}. Choose other answers."
                    )
                spelled[tokens] = spelling
        self.spellings = [tokens for tokens in label_of if _is_distinct(tokens, label_of, spelled)]
        labels = list(answers)
        self.columns = np.array([labels.index(label_of[tokens]) for tokens in self.spellings])
        self.prefixes: dict[AnswerIds, list[int]] = {}  # the spellings that each serves
        for index in np.argsort([-len(tokens) for tokens in self.spellings], kind="stable"):
            needed = self.spellings[index][:-1]
            prefix = next(
                (prefix for prefix in self.prefixes if prefix[: len(needed)] == needed), needed
            )
            self.prefixes.setdefault(prefix, []).append(int(index))
        self.longest_prefix = max(map(len, self.prefixes))

    def sums(self, prefix: AnswerIds, values: Tensor) -> Tensor:
        """Add up the values of each spelling's tokens.

        `values` has shape (batch, len(prefix) + 1, n_vocabulary), and the result (batch, n_served).
        """
        spellings = [self.spellings[index] for index in self.prefixes[prefix]]
        picked = [values[:, list(range(len(tokens))), list(tokens)] for tokens in spellings]
        return torch.stack([tokens.sum(dim=1) for tokens in picked], dim=1)

    def log_probabilities(self, prefix: AnswerIds, logits: Tensor) -> Array:
        """Return the log-probability of each spelling that the prefix serves."""
        return self.sums(prefix, logits.detach().cpu().double().log_softmax(dim=2)).numpy()

    def class_scores(self, log_probabilities: Array) -> Array:
        """Return the logarithm of the summed probability of each class's spellings."""
        by_class = [self.columns == column for column in range(self.columns.max() + 1)]
        return np.column_stack(
            [logsumexp(log_probabilities[:, members], axis=1) for members in by_class]
        )


def _tokens_after(tokenizer: Any, ending: str, spelling: str) -> AnswerIds:
    texts = [ending, ending + spelling, spelling]
    before, together, alone = tokenizer(texts, add_special_tokens=False)["input_ids"]
    # Where the answer would merge with the prompt's last token, it is read on its own.
    tokens = together[len(before) :] if together[: len(before)] == before else alone
    is_lost = tokenizer.unk_token_id in tokens and str(tokenizer.unk_token) not in spelling
    if not tokens or is_lost:
        raise ValueError(f"The model cannot spell the answer {spelling!r}. Choose another.")
    return tuple(tokens)


def _is_distinct(
    tokens: AnswerIds, label_of: dict[AnswerIds, Any], spelled: dict[AnswerIds, str]
) -> bool:
    """Tell whether no shorter spelling starts this one, and so includes its probability."""
    for length in range(1, len(tokens)):
        start = tokens[:length]
        if start not in label_of:
            continue
        if label_of[start] != label_of[tokens]:
            raise ValueError(
                f"The answer {spelled[start]!r} is the start of {spelled[tokens]!r}, so the longer "
                "one could never win. End both with a full stop, or choose other answers."
            )
        return False
    return True
