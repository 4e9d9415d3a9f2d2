"""Integrated gradients against a sum over autograd's gradients."""

import copy

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn

from skxai import IntegratedGradientsExplainer, LRPExplainer, TorchTextModel
from tests import zoo

TEXT = "the cast was not good"


class Wavy(nn.Module):
    """LRP has no rule for a sine."""

    def __init__(self, frequency=1):
        super().__init__()
        self.embedding, self.head = nn.Embedding(len(zoo.WORDS), 6), nn.Linear(6, 3)
        self.frequency = frequency

    def forward(self, ids):
        return self.head(torch.sin(self.frequency * self.embedding(ids).cumsum(dim=1)).mean(dim=1))


def wavy(**settings):
    return TorchTextModel(zoo.seeded(Wavy, **settings), zoo.VOCABULARY, classes=["a", "b", "c"])


def by_midpoints(table, ids, start_ids, output, n_steps=400):
    """Put each point of the way in the place of the table's output, by a hook."""
    end = table(ids).detach()
    start = 0 * end if start_ids is None else table(start_ids).detach()
    total = 0
    for step in range(n_steps):
        point = (start + (step + 0.5) / n_steps * (end - start)).requires_grad_()
        hook = table.register_forward_hook(lambda *_, point=point: point)
        total += torch.autograd.grad(output(), point)[0]
        hook.remove()
    return (total * (end - start)).sum(dim=2)[0].numpy() / n_steps


def test_a_net_that_lrp_refuses():
    model = wavy()
    with pytest.raises(ValueError, match="no rule for the operation"):
        LRPExplainer(model).fit([TEXT])
    explainer = IntegratedGradientsExplainer(model).fit([TEXT])
    [why] = explainer.explain([TEXT], target="b", against="c")
    module, ids = model.module, torch.tensor([[zoo.VOCABULARY[word] for word in TEXT.split()]])
    expected = by_midpoints(module.embedding, ids, None, lambda: module(ids)[0, 1:].diff().neg())
    assert_allclose(why.scores, expected, atol=1e-4)
    assert why.residual == pytest.approx(-module.head.bias[1:].diff().item(), abs=1e-5)
    assert why.note == ""


def test_a_transformer_starts_from_its_mask_token_and_keeps_its_markers():
    model = zoo.model("bert")
    module, tokenizer = copy.deepcopy(model._loaded)
    [why] = IntegratedGradientsExplainer(model, n_steps=64).fit([TEXT]).explain([TEXT])
    ids = tokenizer(TEXT, return_tensors="pt")["input_ids"]
    masked = tokenizer("[MASK] " * 5, return_tensors="pt")["input_ids"]
    column, table = model.classes_.tolist().index(why.target), module.get_input_embeddings()
    expected = by_midpoints(table, ids, masked, lambda: module.eval()(ids).logits[0, column])
    assert_allclose(why.scores, expected[1:-1], atol=1e-3)


@pytest.mark.parametrize("name", ["lstm", "torch-gru", "tags-lstm", "sentence", "prompt"])
def test_the_scores_converge(name):
    fine, finer = (
        IntegratedGradientsExplainer(zoo.model(name), n_steps=n_steps, contrastive=True)
        .fit([TEXT])
        .explain([TEXT])[0]
        for n_steps in (200, 400)
    )
    assert_allclose(fine.scores, finer.scores, atol=1e-2 * np.abs(finer.scores).max())
    assert (finer.note, finer.scores.any()) == ("", True)


def test_too_few_steps_are_said_to_be():
    [why] = IntegratedGradientsExplainer(wavy(frequency=30), n_steps=2).fit([TEXT]).explain([TEXT])
    assert "Raise n_steps" in why.note


@pytest.mark.parametrize(
    ("name", "message"),
    [("svm", "or LRPExplainer"), ("function", "ShapleyExplainer"), ("prompt-t5", "encoder-dec")],
)
def test_other_models_are_refused_at_fit(name, message):
    with pytest.raises(ValueError, match=f"Integrated gradients cannot explain .*{message}"):
        IntegratedGradientsExplainer(zoo.model(name)).fit([TEXT])
