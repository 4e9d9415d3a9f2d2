"""For models that skxai cannot take as they are: the lines that would wrap each."""

from typing import Any

from skxai._adapters.pipelines import flatten
from skxai._utils import is_instance

_WRAP = "model = skxai.FunctionTextModel(predict, classes=classes)  # the labels, in column order"
# Each is the body of `predict(texts)`. The user's object is called `trained` in it.
_RECIPES = {
    ("keras", "Model"): (
        "return trained.predict(encode(texts), verbose=0)  # encode as in training"
    ),
    ("onnxruntime", "InferenceSession"): (
        "inputs = {trained.get_inputs()[0].name: encode(texts)}  # encode as in training\n"
        "    return trained.run(None, inputs)[-1]  # the output with the probabilities"
    ),
    ("fasttext", "_FastText"): (
        'labels, scores = trained.predict([" ".join(text.split()) for text in texts], k=-1)\n'
        "    return [dict(zip(*row)) for row in zip(labels, scores)]"
    ),
    ("lightgbm", "Booster"): "return trained.predict(encode(texts))  # encode as in training",
    ("xgboost", "Booster"): (
        "return trained.inplace_predict(encode(texts))  # encode as in training"
    ),
}
_ANY_MODEL = "return ...  # call your model, for one row of probabilities for each text"


def refuse_with_recipe(model: Any) -> None:
    """Raise for an object that is not a scikit-learn model of text, and show what would work."""
    steps = [] if isinstance(model, type) else flatten(model)
    last = steps[-1] if steps else model
    known = [body for kind, body in _RECIPES.items() if is_instance(last, *kind)]
    # A bare skorch net has `predict`, but reads ids.
    reads_text = bool(steps) and not hasattr(steps[0], "initialize_module")
    if reads_text and hasattr(last, "predict") and not known:
        return
    wrappers = (
        "Wrap a torch module or skorch net in TorchTextModel, a Hugging Face classifier in "
        "TransformersTextModel, and a language model in PromptTextModel or "
        "GenerativeTextModel. Wrap any function in FunctionTextModel, as here:"
    )
    advice = "With `trained` for your object, wrap it in FunctionTextModel:" if known else wrappers
    raise TypeError(
        "estimator must be a model that predicts from raw text, but got "
        f"{type(model).__name__ if known else format(repr(model), '.80')}. {advice}\n\n"
        f"def predict(texts):\n    {known[0] if known else _ANY_MODEL}\n\n{_WRAP}"
    )
