"""LRP through attention, against the explicit rules of `slow_attention`."""

import threading

import numpy as np
import pytest
import torch
import transformers
from numpy.testing import assert_allclose
from torch import nn
from torch.nn import functional as F

from skxai import LRPExplainer, TorchTextModel, TransformersTextModel
from skxai.display._heatmap import Heatmap
from tests import zoo
from tests.relevance import slow_attention as slow

TEXT = "the cast was not very good but I found the story moving"
RULES = pytest.mark.parametrize("rules", ["attnlrp", "cp"])
RELATIVE = {
    "relative_attention": True,
    "position_biased_input": False,
    "share_att_key": True,
    "pos_att_type": ["c2p", "p2c"],
    "norm_rel_ebd": "layer_norm",
    "pooler_hidden_size": 8,
}
# MiniLM is a BERT; tests/adapters/test_sentences.py has it with its pooling.
ARCHITECTURES = {
    "bert": {},
    "distilbert": {"hidden_dim": 12},
    "roberta": {},
    "xlm-roberta": {},
    "mpnet": {},
    "deberta-v2": RELATIVE,
    "modernbert": {"local_attention": 4, "cls_token_id": 2, "sep_token_id": 3},
    "gpt2": {},
    "llama": {"num_key_value_heads": 1},
    "qwen2": {"num_key_value_heads": 1},
}
KERNELS = [
    (name, kernel)
    for name in ARCHITECTURES
    for kernel in ("eager", "sdpa")
    if kernel == "eager" or name not in ("mpnet", "deberta-v2")
]


def redrawn(module, *, biases=True):
    """Draw every weight, since norms start as identities and biases as zeros."""
    random = torch.Generator().manual_seed(0)
    for name, weight in module.double().named_parameters():
        is_dropped = not biases and ("bias" in name or "wpe" in name)
        weight.data.normal_(0, 0.5, generator=random).mul_(not is_dropped)
    return module.eval()


def classifier(architecture, kernel="sdpa", **settings):
    tokenizer = zoo.tiny_bert()[1]
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    ids = {"pad_token_id": 0, "bos_token_id": 2, "eos_token_id": 3, "vocab_size": len(tokenizer)}
    config = transformers.AutoConfig.for_model(
        architecture, num_labels=3, **zoo.SIZES, **ids, **ARCHITECTURES[architecture]
    )
    loader = transformers.AutoModelForSequenceClassification
    return redrawn(loader.from_config(config, attn_implementation=kernel), **settings), tokenizer


def assert_close(ours, expected):
    """Allow for the models that take their norms and softmax in float32."""
    assert np.abs(expected).max() > 1e-4
    assert_allclose(ours, expected, atol=1e-4 * np.abs(expected).max())


@RULES
@pytest.mark.parametrize(("architecture", "kernel"), KERNELS)
def test_hugging_face_models_equal_the_explicit_rules(architecture, kernel, rules):
    model, tokenizer = classifier(architecture, kernel)
    before = zoo.weights(model)
    explainer = LRPExplainer(TransformersTextModel(model, tokenizer), attention=rules).fit([TEXT])
    # The longer text makes the batch pad this one.
    why = explainer.explain([TEXT, f"{TEXT} and good"], target="LABEL_2", against="LABEL_0")[0]

    ids = tokenizer(TEXT, return_tensors="pt")["input_ids"]
    forward = getattr(slow.Slow(rules), architecture.replace("-", "_"))
    vectors = model.get_input_embeddings()(ids[0])
    logits, expected = slow.relevances(lambda x: forward(model, x), vectors, [-1, 0, 1])
    assert_close(logits, model(ids).logits[0].detach().numpy())
    assert_close(why.scores, expected[1:-1])
    assert why.value == pytest.approx(logits[2] - logits[0], abs=1e-4)
    assert zoo.weights(model) == before


@pytest.mark.parametrize("architecture", ["llama", "gpt2", "modernbert"])
def test_cp_lrp_conserves_relevance_without_biases(architecture):
    model, tokenizer = classifier(architecture, biases=False)
    model.get_input_embeddings().weight.data[2:4] = 0  # the markers then take no share
    wrapped = TransformersTextModel(model, tokenizer)
    for why in LRPExplainer(wrapped, attention="cp").fit([TEXT]).explain_classes([TEXT]):
        assert abs(why.value) > 1e-2
        assert why.scores.sum() == pytest.approx(why.value, rel=1e-4)
    [why] = LRPExplainer(wrapped).fit([TEXT]).explain([TEXT])
    assert why.scores.sum() != pytest.approx(why.value, rel=1e-2)


class Own(nn.Module):
    def __init__(self, body):
        super().__init__()
        self.body, self.embedding = body, nn.Embedding(len(zoo.WORDS), 8)
        self.dense, self.other, self.head = nn.Linear(8, 8), nn.Linear(8, 8), nn.Linear(8, 3)
        self.scorer, self.query = nn.Linear(8, 1), nn.Parameter(torch.zeros(1, 8))
        self.norm, self.rms = nn.LayerNorm(8), nn.RMSNorm(8, eps=1e-6)
        self.attention = nn.MultiheadAttention(8, 2, batch_first=True)
        self.lstm = nn.LSTM(8, 8, batch_first=True)
        self.encoders = nn.ModuleList(
            nn.TransformerEncoder(
                nn.TransformerEncoderLayer(
                    8, 2, 12, activation=f, norm_first=first, batch_first=not first
                ),
                2,
                enable_nested_tensor=not first,
            )
            for f, first in [("relu", False), ("gelu", True)]
        )

    def forward(self, ids):
        x = self.body(self, self.embedding(ids))
        return self.head(x.mean(1) if x.dim() == 3 else x)


def pooled(n, x):
    return (n.scorer(n.dense(x).tanh()).softmax(1) * x).sum(1)


def slow_pooled(s, n, x):
    scores = slow.layer(slow.passing(torch.tanh, slow.layer(x, n.dense)), n.scorer)
    return slow.product(s.softmax(scores.T), x, s.shares)


def written_layer_norm(n, x):
    centred = x - x.mean(-1, keepdim=True)
    deviation = (x.var(-1, unbiased=False, keepdim=True) + 1e-5) ** 0.5
    return n.norm.weight * centred / deviation + n.norm.bias


def swish_in_place(n, x):
    z = n.dense(x)
    return z.mul_(torch.sigmoid(1.702 * z))


def slow_activation(f):
    return lambda s, n, x: slow.passing(f, slow.layer(x, n.dense))


def slow_unit_length(s, n, x):
    return slow.passing(lambda v: v / v.norm(dim=1, keepdim=True), x)


def slow_sigmoid_gate(s, n, x):
    """Take the sigmoid's value at zero for a bias."""
    rise = slow.passing(lambda z: z.sigmoid() - 0.5, slow.layer(x, n.dense))
    return s.gated(
        slow.add(rise, torch.tensor(0.5)), slow.passing(torch.tanh, slow.layer(x, n.other))
    )


def erf_gelu(z):
    return z * 0.5 * (1 + torch.erf(z / 2**0.5))


OWN = {
    "encoder": (
        lambda n, x: n.encoders[0](x, src_key_padding_mask=x.new_zeros(x.shape[:2]).bool()),
        lambda s, n, x: s.torch_encoder(n.encoders[0], x),
    ),
    "encoder with norms first": (
        lambda n, x: n.encoders[1](x.transpose(0, 1)).transpose(0, 1),
        lambda s, n, x: s.torch_encoder(n.encoders[1], x),
    ),
    "multi-head attention": (
        lambda n, x: n.attention(x, x, x)[0],
        lambda s, n, x: s.multi_head(n.attention, x, x),
    ),
    "a learned query": (
        lambda n, x: n.attention(n.query.expand(len(x), 1, 8), x, x, need_weights=False)[0],
        lambda s, n, x: s.multi_head(n.attention, n.query.detach(), x),
    ),
    "einsum attention": (
        lambda n, x: torch.einsum("bqk,bke->bqe", (x @ n.dense(x).mT / 8**0.5).softmax(2), x),
        lambda s, n, x: s.attend(x[None], slow.layer(x, n.dense)[None], x[None]),
    ),
    "attention pooling": (pooled, slow_pooled),
    "LSTM with attention pooling": (
        lambda n, x: pooled(n, n.lstm(x)[0]),
        lambda s, n, x: slow_pooled(s, n, s.lstm(n.lstm, x)),
    ),
    "layer norm": (lambda n, x: n.norm(x), lambda s, n, x: slow.layer_norm(x, n.norm)),
    "written layer norm": (written_layer_norm, lambda s, n, x: slow.layer_norm(x, n.norm)),
    "RMS norm": (lambda n, x: n.rms(x), lambda s, n, x: slow.rms_norm(x, n.rms.weight, 1e-6)),
    "normalize": (lambda n, x: F.normalize(x, dim=2), slow_unit_length),
    "divided by its norm": (
        lambda n, x: x / x.norm(dim=2).clamp(min=1e-9).unsqueeze(2),
        slow_unit_length,
    ),
    "times one over its length": (
        lambda n, x: x * (1 / (x * x).sum(2, keepdim=True).sqrt()),
        slow_unit_length,
    ),
    "written GELU": (lambda n, x: erf_gelu(n.dense(x)), slow_activation(F.gelu)),
    "swish in place": (swish_in_place, slow_activation(lambda z: z * torch.sigmoid(1.702 * z))),
    "written softsign": (
        lambda n, x: (z := n.dense(x)) / (1 + z.abs()),
        slow_activation(F.softsign),
    ),
    "sigmoid gate": (lambda n, x: n.other(x).tanh() * n.dense(x).sigmoid(), slow_sigmoid_gate),
}


def own_model(body):
    module = redrawn(Own(body))
    return module, TorchTextModel(module, zoo.VOCABULARY, classes=["a", "b", "c"])


@RULES
@pytest.mark.parametrize("name", OWN)
def test_own_modules_equal_the_explicit_rules(name, rules):
    body, slow_body = OWN[name]
    module, model = own_model(body)
    [why] = LRPExplainer(model, attention=rules).fit([TEXT]).explain([TEXT], target="b")
    ids = torch.tensor([zoo.VOCABULARY[word] for word in TEXT.lower().split()])

    def forward(x):
        return slow.layer(slow.mean(slow_body(slow.Slow(rules), module, x)), module.head)

    logits, expected = slow.relevances(forward, module.embedding(ids), [0, 1, 0])
    assert why.value == pytest.approx(logits[1])
    assert_allclose(why.scores, expected, atol=1e-8)


def attention_weights_as_features(n, x):
    return n.attention(x, x, x)[1].mean(1)[..., None] * x


@pytest.mark.parametrize(
    ("body", "rules", "message"),
    [
        (lambda n, x: n.dense(x) * n.other(x), "cp", "'mul' of two tensors of which neither"),
        (lambda n, x: x * x.norm(dim=2, keepdim=True), "attnlrp", "'norm'"),
        (lambda n, x: n.norm(x).cumsum(1), "attnlrp", "'cumsum'"),
        (lambda n, x: x.exp() / x.exp().sum(1, keepdim=True), "attnlrp", "'div' by a tensor"),
        (attention_weights_as_features, "attnlrp", "weights that MultiheadAttention returns"),
    ],
)
def test_what_has_no_rule_is_refused_by_name(body, rules, message):
    with pytest.raises(ValueError, match=f"no rule for .*{message}"):
        LRPExplainer(own_model(body)[1], attention=rules).fit([TEXT])


def test_the_residual_is_kept_but_not_shown_as_a_share():
    [why] = LRPExplainer(zoo.model("bert")).fit([TEXT]).explain([TEXT])
    assert why.scores.sum() + why.residual == pytest.approx(why.value)
    assert abs(why.residual) > 0.01 * abs(why.value)
    assert (why.conserved, why.unit) == (False, "relevance for the logit")
    assert "residual" not in Heatmap(why).caption


def test_settings_of_the_other_kind_of_rules():
    with pytest.raises(ValueError, match="bias_factor must be 'auto' or 0"):
        LRPExplainer(zoo.model("bert"), bias_factor=1).fit([TEXT])
    with pytest.raises(ValueError, match="attention must be one of"):
        LRPExplainer(zoo.model("bert"), attention="rollout").fit([TEXT])
    for name in ("cnn", "lstm", "torch-cnn", "svm"):
        plain, chosen = (
            LRPExplainer(zoo.model(name), attention=rules).fit([TEXT]).explain([TEXT])
            for rules in ("auto", "cp")
        )
        assert plain == chosen
        assert plain[0].conserved


def test_another_thread_keeps_plain_gradients_during_a_pass():
    found = []

    def differentiate():
        x = torch.tensor([1.0], requires_grad=True)
        found.append(torch.autograd.grad(F.gelu(x).sum(), x)[0].item())

    def body(n, x):
        thread = threading.Thread(target=differentiate)
        thread.start()
        thread.join()
        return n.norm(F.gelu(x))

    LRPExplainer(own_model(body)[1]).fit([TEXT])
    assert_allclose(found, 1.0833, atol=1e-4)  # the rule's slope would be 0.8413
