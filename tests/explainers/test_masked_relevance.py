"""LRP over masked copies, against plain LRP of texts that are masked by hand."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

from skxai import LRPExplainer, TorchTextModel
from tests import zoo

TEXT = "the cast was superb but my aunt found the plot dull"


@pytest.mark.parametrize(("name", "filler"), [("cnn", "zzqx"), ("lstm", "zzqx"), ("sentence", "")])
def test_three_masks_hide_a_growing_top_of_the_ranking(name, filler):
    model, words = zoo.model(name), np.array(TEXT.split())
    [why] = LRPExplainer(model, n_masks=3).fit([TEXT]).explain([TEXT])
    plain = LRPExplainer(model).fit([TEXT])
    rows = [plain.explain([TEXT])[0].scores]
    for share in (0.1, 0.3, 0.5):
        hidden = np.argsort(-np.nanmean(rows, axis=0))[: int(np.ceil(share * len(words)))]
        is_kept = ~np.isin(range(len(words)), hidden)
        [copy] = plain.explain([" ".join(np.where(is_kept, words, filler))], target=why.target)
        rows.append(np.full(len(words), np.nan))
        rows[-1][is_kept] = copy.scores[is_kept] if filler else copy.scores
    assert_allclose(why.scores, np.nanmean(rows, axis=0), atol=1e-5)
    assert (why.conserved, why.optimises_deletion) == (False, True)


class Loudest(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(torch.tensor([[0.0], [3.0], [2.9]]))

    def forward(self, ids):
        return self.embedding(ids).amax(dim=1)


@pytest.mark.parametrize("n_masks", [2, 4, 12])
def test_a_word_that_comes_second_is_found(n_masks):
    model = TorchTextModel(Loudest(), {"and": 0, "boring": 1, "dull": 2})
    texts = ["boring" + " and" * 20 + " dull"]
    [plain] = LRPExplainer(model).fit(texts).explain(texts)
    [why] = LRPExplainer(model, n_masks=n_masks, random_state=0).fit(texts).explain(texts)
    assert plain.scores[-1] == 0
    assert why.scores[[0, -1]].min() > 0.5
    assert not why.scores[1:-1].any()


def test_the_seed_decides_the_random_masks():
    first, again, other = (
        LRPExplainer(zoo.model("cnn"), n_masks=9, random_state=seed).fit([TEXT]).explain([TEXT])
        for seed in (0, 0, 1)
    )
    assert first == again != other


def test_a_linear_model_needs_no_masks():
    plain, masked = (LRPExplainer(zoo.model("svm"), n_masks=n).fit([TEXT]) for n in (0, 5))
    assert plain.explain([TEXT]) == masked.explain([TEXT])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_masks": -1}, "n_masks must be"),
        ({"n_masks": 1.5}, "n_masks must be"),
        ({"n_masks": 2, "output": "elementwise"}, "no element-wise vectors"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        LRPExplainer(zoo.model("cnn"), **settings).fit([TEXT])
