"""Hugging Face models, against calling them directly."""

import pytest
import torch
from numpy.testing import assert_allclose

from skxai import EIExplainer, SensitivityExplainer, TransformersTextModel
from tests import zoo

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"


@pytest.fixture(scope="module", params=["tiny", "distilbert"])
def pair(request):
    if request.param == "tiny":
        model, tokenizer = zoo.tiny_bert()
        return model.eval(), tokenizer
    try:
        return TransformersTextModel(DISTILBERT)._loaded
    except OSError:
        pytest.skip(f"{DISTILBERT} cannot be downloaded")


def places(encoding, why, start, stop):
    """Mark the tokens inside the characters of the words [start, stop)."""
    first, last = encoding["offset_mapping"][0].T
    return (first < last) & (first >= why.offsets[start, 0]) & (last <= why.offsets[stop - 1, 1])


TEXT = "Dullness, not slowly superbness!"


def test_ei_masks_all_subwords_of_a_word_and_no_special_token(pair):
    model, tokenizer = pair
    explainer = EIExplainer(TransformersTextModel(*pair), response="score", max_phrase_length=None)
    why = explainer.fit([TEXT]).explain_classes([TEXT])[1]
    assert why.tokens == ("Dullness", ",", "not", "slowly", "superbness", "!")
    encoding = tokenizer(TEXT, return_offsets_mapping=True, return_tensors="pt")
    ids = encoding["input_ids"]
    assert ids.shape[1] > len(why.tokens) + 2
    copies = [
        ids.masked_fill(places(encoding, why, *s), tokenizer.mask_token_id) for s in why.spans
    ]
    with torch.no_grad():
        logits = model(input_ids=torch.cat([ids, *copies])).logits[:, 1]
    assert_allclose(why.span_scores, logits[0] - logits[1:], atol=1e-4)


def test_sensitivity_and_its_summary_equal_autograd(pair):
    model, tokenizer = pair
    explainer = SensitivityExplainer(TransformersTextModel(*pair), output="elementwise").fit([TEXT])
    [why] = explainer.explain([TEXT])
    encoding = tokenizer(TEXT, return_offsets_mapping=True, return_tensors="pt")
    x = model.get_input_embeddings()(encoding["input_ids"]).detach().requires_grad_()
    squares = torch.autograd.grad(model(inputs_embeds=x).logits.max(), x)[0][0].square()
    expected = [squares[places(encoding, why, i, i + 1)].sum() for i in range(len(why.tokens))]
    assert_allclose(why.scores, expected, rtol=1e-3)
    summary = (squares * x.detach()[0])[1:-1].sum(0)
    assert_allclose(explainer.transform([TEXT])[0], summary, atol=1e-3 * summary.abs().max())


def test_text_beyond_the_limit_is_marked(pair):
    limit = pair[0].config.max_position_embeddings
    explainer = SensitivityExplainer(TransformersTextModel(*pair)).fit([TEXT])
    fits, longer = explainer.explain(["good " * (limit - 2), "good " * limit])
    assert (fits.truncated, longer.truncated) == (False, True)
    assert len(longer.tokens) == limit - 2
    assert "not read by the model" in longer.to_html()


def test_a_saved_regressor_loads_from_its_folder(tmp_path):
    model, tokenizer = zoo.tiny_bert(n_labels=1)
    model.save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    [why] = EIExplainer(TransformersTextModel(tmp_path)).fit([TEXT]).explain([TEXT])
    expected = model.eval()(**tokenizer(TEXT, return_tensors="pt")).logits.item()
    assert (why.target, why.prediction) == (None, pytest.approx(expected, abs=1e-5))
