"""The user's own torch module, written in the many ways that people write one."""

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose
from torch import nn
from torch.nn import functional as F
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from skxai import BaselineExplainer, EIExplainer, LRPExplainer, SensitivityExplainer, TorchTextModel
from tests import zoo

TEXTS = [
    "the cast was not very good",
    "a dull story set in the desert but superb music",
    "bad slow plot",
]
IDS = [torch.tensor([[zoo.VOCABULARY[word] for word in text.split()]]) for text in TEXTS]
CLASSES = ["a", "b", "c"]
DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]


class Net(nn.Module):
    """An embedding of 4 dimensions, and a `body` that turns its vectors into 3 logits."""

    def __init__(self, body):
        super().__init__()
        self.body = body
        self.embedding = nn.Embedding(len(zoo.WORDS), 4)
        self.dense, self.head, self.wide = nn.Linear(4, 4), nn.Linear(4, 3), nn.Linear(8, 3)
        self.same = nn.Conv1d(4, 4, 3, padding="same")
        self.strided = nn.Conv1d(4, 4, 2, stride=2, padding=2, dilation=2, groups=2)
        self.image = nn.Conv2d(1, 4, (2, 4))
        self.norm, self.layer_norm = nn.BatchNorm1d(4), nn.LayerNorm(4)
        self.norm.running_mean.normal_(), self.norm.running_var.uniform_(0.5, 2)
        self.relu, self.dropout = nn.ReLU(inplace=True), nn.Dropout(0.5)
        self.matrix, self.shift = nn.Parameter(torch.randn(4, 3)), nn.Parameter(torch.randn(3))
        self.positions = nn.Embedding(50, 4)

    def forward(self, ids):
        return self.body(self, self.embedding(ids), ids)


def in_place_residual(n, x, ids):
    y = n.dense(x)
    y += x
    return n.head(y.relu_().sum(1))


def masked_mean(n, x, ids):
    mask = (ids != zoo.VOCABULARY["the"]).unsqueeze(-1).to(x.dtype)
    return n.head((n.dense(x).relu() * mask).sum(1) / mask.sum(1).clamp(min=1))


def filled_buffer(n, x, ids):
    features = x.new_zeros(len(x), 8)
    features[:, :4], features[:, 4:] = x.amax(1), x.mean(1)
    return n.wide(features)


RELU_NETS = {
    "mean": lambda n, x, ids: n.head(n.dropout(x.mean(1))),
    "deep": lambda n, x, ids: n.head(n.strided(n.relu(n.norm(n.same(x.mT)))).relu().amax(2)),
    "conv2d": lambda n, x, ids: n.head(
        F.max_pool1d(y := F.relu(n.image(x.unsqueeze(1)).squeeze(3)), y.size(2)).squeeze(2)
    ),
    "residual": lambda n, x, ids: n.head((x + F.leaky_relu(n.dense(x))).max(1)[0]),
    "in place": in_place_residual,
    "concatenated pools": lambda n, x, ids: n.wide(
        torch.cat([F.adaptive_max_pool1d(x.mT, 1), F.adaptive_avg_pool1d(x.mT, 1)], 1).flatten(1)
    ),
    "constant mask": masked_mean,
    "masked_fill": lambda n, x, ids: n.head(x.masked_fill((ids % 2 == 0)[..., None], -9).amax(1)),
    "functional": lambda n, x, ids: (
        torch.matmul(F.conv1d(x.mT, n.same.weight).relu().sum(2), n.matrix) + n.shift
    ),
    "einsum": lambda n, x, ids: torch.einsum("bte,ec->bc", x.relu(), n.matrix),
    "addmm": lambda n, x, ids: torch.addmm(n.shift, x.sum(1), n.matrix),
    "positions": lambda n, x, ids: n.head(
        (2 * x + n.positions(torch.arange(x.shape[1], device=x.device))).relu().mean(1)
    ),
    "buffer": filled_buffer,
    "top k": lambda n, x, ids: n.head(n.dense(x).topk(2, dim=1).values.mean(1)),
    "circular": lambda n, x, ids: n.head(n.same(F.pad(x.mT, (1, 1), mode="circular")).amax(2)),
}


def wrap(module, **settings):
    return TorchTextModel(module, zoo.VOCABULARY, **{"classes": CLASSES, **settings})


def gradients(module, ids, target):
    ids = ids.to(module.embedding.weight.device)
    x = module.eval().embedding(ids).detach().requires_grad_()
    with torch.backends.cudnn.flags(enabled=False):
        [gradient] = torch.autograd.grad(module.body(module, x, ids)[0, target], x)
    return x.detach()[0].cpu(), gradient[0].cpu()


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("name", RELU_NETS)
def test_relu_nets_against_autograd(name, dtype, device):
    module = zoo.seeded(Net, RELU_NETS[name]).to(device, dtype)
    before, model = zoo.weights(module), wrap(module)
    lrp = LRPExplainer(model, epsilon=1e-12, bias_factor=0).fit(TEXTS).explain(TEXTS, target="b")
    sensitivity = SensitivityExplainer(model).fit(TEXTS).explain(TEXTS, target="b")
    assert zoo.weights(module) == before
    tolerance = 1e-4 if dtype == torch.float32 else 1e-8
    for ids, relevances, squares in zip(IDS, lrp, sensitivity, strict=True):
        x, gradient = gradients(module, ids, 1)
        assert_allclose(relevances.scores, (gradient * x).sum(1), atol=tolerance)
        assert_allclose(squares.scores, gradient.square().sum(1), atol=tolerance)


@pytest.mark.parametrize(
    "name", ["mean", "conv2d", "residual", "in place", "buffer", "einsum", "addmm", "positions"]
)
def test_nothing_is_lost_with_the_biases_shared(name):
    model = wrap(zoo.seeded(Net, RELU_NETS[name]).double())
    for why in LRPExplainer(model, bias_factor=1).fit(TEXTS).explain_classes(TEXTS):
        assert why.scores.sum() == pytest.approx(why.value, abs=1e-9)


class Recurrent(nn.Module):
    def __init__(self, kind, layout):
        super().__init__()
        self.layout, self.embedding = layout, nn.Embedding(len(zoo.WORDS), 4)
        self.rnn = kind(4, 3, 2, bidirectional=True, batch_first=layout != "time first")
        self.head = nn.Linear(12, 3)

    def forward(self, ids, lengths):
        if self.layout == "time first":
            states, last = self.rnn(self.embedding(ids.t()))
            states = states.transpose(0, 1)
        elif self.layout == "batch first":
            states, last = self.rnn(self.embedding(ids))
        else:
            ids = F.pad(ids, (0, 3))  # so that packing has something to leave out
            packed = pack_padded_sequence(self.embedding(ids), lengths, True, enforce_sorted=False)
            states, last = self.rnn(packed)
            states = pad_packed_sequence(states, batch_first=True)[0]
        last = last[0] if isinstance(last, tuple) else last
        return self.head(torch.cat([last[-2], last[-1], states.sum(1)], dim=1))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
@pytest.mark.parametrize("explainer", [LRPExplainer, SensitivityExplainer, EIExplainer])
def test_the_layout_of_a_recurrent_net_changes_nothing(explainer, kind, device):
    texts = [*TEXTS, "very good film"]  # two of one length share a batch
    results = []
    for layout in ("batch first", "time first", "packed"):
        module = zoo.seeded(Recurrent, kind, layout).to(device, torch.float64)
        fitted = explainer(wrap(module, forward=zoo.with_lengths)).fit(texts)
        explanations = fitted.explain(texts)
        results.append(
            [
                *np.concatenate([why.scores for why in explanations]),
                *fitted.transform(texts).ravel(),
            ]
        )
        logits = module(IDS[0].to(device), torch.tensor([6]))[0]
        expected = logits.softmax(0) if explainer is EIExplainer else logits
        assert explanations[0].value == pytest.approx(expected.max().item())
    assert_allclose(results[1], results[0], atol=1e-10)
    assert_allclose(results[2], results[0], atol=1e-10)


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_stacked_bidirectional_relevance_is_conserved(kind):
    module = zoo.seeded(Recurrent, kind, "packed").double()
    for name, weight in module.named_parameters():
        if "bias" in name:
            nn.init.zeros_(weight)
    lrp = LRPExplainer(wrap(module, forward=zoo.with_lengths), epsilon=0).fit(TEXTS)
    for why in lrp.explain_classes(TEXTS):
        assert why.scores.sum() == pytest.approx(why.value, abs=1e-9)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("mask_id", [None, 5])
def test_ei_equals_masking_and_calling_the_module(mask_id, device):
    module = zoo.seeded(Net, RELU_NETS["mean"]).to(device, torch.float64).eval()
    explainer = EIExplainer(wrap(module, mask_id=mask_id), scale="difference").fit(TEXTS)
    for ids, why in zip(IDS, explainer.explain(TEXTS, target="c"), strict=True):
        x = module.embedding(ids.to(device)).detach()
        for (start, stop), score in zip(why.spans, why.span_scores, strict=True):
            masked = x.clone()
            masked[:, start:stop] = 0 if mask_id is None else module.embedding.weight[mask_id]
            whole, without = (module.body(module, v, None).softmax(1)[0, 2] for v in (x, masked))
            assert score == pytest.approx((whole - without).item(), abs=1e-12)


def test_id_0_may_be_a_real_word():
    module = zoo.seeded(Net, RELU_NETS["mean"]).eval()
    first, unknown = EIExplainer(wrap(module)).fit(TEXTS).explain([zoo.WORDS[0], "zzqx"])
    assert first.value == pytest.approx(module(torch.tensor([[0]])).softmax(1).max().item())
    assert unknown.value == pytest.approx(module.head.bias.softmax(0).max().item())
    assert (first.unknown[0], unknown.unknown[0], unknown.scores[0]) == (False, True, 0)


def test_a_module_of_fixed_length_is_served_through_forward():
    def flat():
        return nn.Sequential(nn.Embedding(len(zoo.WORDS), 4), nn.Flatten(), nn.Linear(48, 3))

    module = zoo.seeded(flat).double()
    with pytest.raises(ValueError, match="forward="):
        EIExplainer(wrap(module)).fit(TEXTS)
    model = wrap(module, forward=lambda module, ids, n: module(F.pad(ids, (12 - ids.shape[1], 0))))
    [why] = LRPExplainer(model, epsilon=0, bias_factor=0).fit(TEXTS).explain(TEXTS[:1], target="a")
    expected = module[0](IDS[0])[0] * module[2].weight[0].view(12, 4)[-6:]
    assert_allclose(why.scores, expected.sum(1).detach())


@pytest.mark.parametrize("squash", [F.softmax, F.log_softmax])
@pytest.mark.parametrize("explainer", [LRPExplainer, SensitivityExplainer, EIExplainer])
def test_a_final_softmax_is_not_taken_for_logits(explainer, squash):
    plain = zoo.seeded(Net, RELU_NETS["mean"])
    squashed = zoo.seeded(Net, lambda n, x, ids: squash(n.head(x.mean(1)), dim=1))
    first, second = (explainer(wrap(m)).fit(TEXTS).explain(TEXTS) for m in (plain, squashed))
    assert first == second


def test_one_logit_with_two_classes_is_binary_and_without_is_a_regressor():
    module = zoo.seeded(Net, lambda n, x, ids: n.head(x.mean(1))[:, 0])
    logit = module(IDS[0]).item()
    binary = wrap(module, classes=["no", "yes"])
    assert binary.predict_proba(TEXTS)[0, 1] == pytest.approx(1 / (1 + np.exp(-logit)))
    no, yes = LRPExplainer(binary).fit(TEXTS).explain_classes(TEXTS[:1])
    assert_allclose(no.scores, -yes.scores)
    assert yes.value == pytest.approx(logit) == wrap(module, classes=None).predict(TEXTS)[0]


class Reversal(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.clone()

    @staticmethod
    def backward(ctx, gradient):
        return gradient


NO_RULE = {
    "exp": lambda n, x, ids: n.head(x.exp().mean(1)),
    "div": lambda n, x, ids: n.head(x.mean(1) / x.sum(1).amax(1, keepdim=True)),
    "einsum": lambda n, x, ids: n.head(torch.einsum("bte,bte,bte->be", x, x, x)),
    "pow": lambda n, x, ids: n.head((x.abs() ** 0.3).mean(1)),
    "norm": lambda n, x, ids: n.head(x.norm(dim=1)),
    "group_norm": lambda n, x, ids: n.head(F.group_norm(x.mT, 2).amax(2)),
    "Reversal": lambda n, x, ids: n.head(Reversal.apply(x).mean(1)),
}


@pytest.mark.parametrize("name", NO_RULE)
def test_an_operation_with_no_rule_is_refused_by_name(name):
    module = zoo.seeded(Net, NO_RULE[name]).train()
    before = zoo.weights(module)
    with pytest.raises(ValueError, match=f"no rule for .*{name}.* Use EIExplainer or Sensitivity"):
        LRPExplainer(wrap(module)).fit(TEXTS)
    assert zoo.weights(module) == before
    [why] = SensitivityExplainer(wrap(module)).fit(TEXTS).explain(TEXTS[:1], target="a")
    assert_allclose(why.scores, gradients(module, IDS[0], 0)[1].square().sum(1), atol=1e-6)


def test_an_embedding_bag_is_refused_except_by_ei_with_a_mask_id():
    def bag():
        return nn.Sequential(nn.EmbeddingBag(len(zoo.WORDS), 4), nn.Linear(4, 3))

    module = zoo.seeded(bag)
    with pytest.raises(ValueError, match="does not come from an Embedding"):
        LRPExplainer(wrap(module)).fit(TEXTS)
    with pytest.raises(ValueError, match="Pass mask_id"):
        EIExplainer(wrap(module)).fit(TEXTS)
    explainer = EIExplainer(wrap(module, mask_id=0, unknown_id=0)).fit(TEXTS)
    assert explainer.transform(TEXTS).shape == (3, len(zoo.WORDS))


@pytest.mark.parametrize("explainer", [EIExplainer, LRPExplainer, BaselineExplainer])
def test_the_module_is_left_as_it_was_even_after_an_error(explainer):
    def body(n, x, ids):
        if ids.shape[1] > 20:
            raise RuntimeError("too long")
        return RELU_NETS["deep"](n, x, ids)

    module = zoo.seeded(Net, body).train()
    module.embedding.max_norm = 0.5  # which makes torch rescale the table in place
    module.dense.eval()
    module.head.weight.grad = torch.ones(3, 4)
    module.same.requires_grad_(False)
    before, random = zoo.weights(module), torch.get_rng_state()
    fitted = explainer(wrap(module)).fit(TEXTS)
    with torch.no_grad():
        fitted.explain(TEXTS)
    with pytest.raises(RuntimeError, match="too long"):
        fitted.explain(["good " * 30])
    assert zoo.weights(module) == before
    assert (module.head.weight.grad == 1).all()
    assert torch.equal(torch.get_rng_state(), random)
    assert torch.is_grad_enabled()


@pytest.mark.parametrize(
    ("body", "settings", "message"),
    [
        (lambda n, x, ids: (n.head(x.mean(1)), x), {}, "Pick them out with forward="),
        (lambda n, x, ids: n.head(x), {}, "returned shape"),
        (RELU_NETS["mean"], {"classes": None}, "one label in classes for each logit"),
        (RELU_NETS["mean"], {"classes": ["a", "a", "b"]}, "different labels"),
        (RELU_NETS["mean"], {"tokenizer": str.lower}, "list of strings"),
        (lambda n, x, ids: n.head(F.dropout(x.mean(1))), {}, "training=self.training"),
    ],
)
def test_mistakes_show_at_fit(body, settings, message):
    with pytest.raises((TypeError, ValueError), match=message):
        EIExplainer(wrap(zoo.seeded(Net, body), **settings)).fit(TEXTS)


def test_a_bare_module_is_pointed_to_its_wrapper():
    with pytest.raises(TypeError, match="TorchTextModel"):
        LRPExplainer(zoo.KimCNN()).fit(TEXTS)
