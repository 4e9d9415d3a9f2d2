"""The same work done with other libraries, from raw text to scores."""

import copy

import numpy as np
import torch
from scipy.special import softmax
from sklearn.model_selection import ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from torch import nn


def feature_ablation(model, texts, batch_size):
    """Return each word's effect on the predicted class's logit, or on a regressor's output."""
    from captum.attr import FeatureAblation

    module = model[-1].module_

    def forward(ids):
        return module(ids, torch.full((len(ids),), ids.shape[1]))

    results = []
    with torch.no_grad():
        for ids in model[0].transform(texts):
            ids = torch.from_numpy(ids)[None]
            target = int(forward(ids).argmax())
            ablation = FeatureAblation(forward)
            results.append(ablation.attribute(ids, 0, target, perturbations_per_eval=batch_size)[0])
    return results


class PlainCNN(nn.Module):
    """The layers of a trained CNN as Captum's LRP needs them: modules, from word vectors on."""

    def __init__(self, module):
        super().__init__()
        self.convolution, self.output = copy.deepcopy((module.convolution, module.output))
        self.relu = nn.ReLU()

    def forward(self, vectors):
        return self.output(self.relu(self.convolution(vectors)).amax(dim=2))


def captum_lrp(model, texts, batch_size):
    """Return relevances of shape (n_documents, n_classes, n_words), for texts of one length."""
    from captum.attr import LRP
    from captum.attr._utils.lrp_rules import EpsilonRule

    module = model[-1].module_
    net, results = PlainCNN(module).eval(), []
    for ids in torch.from_numpy(np.stack(model[0].transform(texts))).split(batch_size):
        vectors = module.embedding(ids).detach().transpose(1, 2).requires_grad_()
        classes = []
        for target in range(len(model.classes_)):
            net.convolution.rule = EpsilonRule()  # Captum has none for Conv1d, and removes it again
            classes.append(LRP(net).attribute(vectors, target=target).detach().sum(dim=1))
        results.append(torch.stack(classes, dim=1))
    return torch.cat(results)


def lime(model, texts):
    from lime.lime_text import LimeTextExplainer

    def probabilities(texts):
        return softmax(model.decision_function(texts), axis=1)

    explainer = LimeTextExplainer(random_state=0)
    return [explainer.explain_instance(text, probabilities, top_labels=1) for text in texts]


def shap(model, texts):
    import shap

    explainer = shap.Explainer(model.decision_function, shap.maskers.Text())
    return explainer(texts, outputs=shap.Explanation.argsort.flip[:1], silent=True)


def eli5(model, texts):
    import eli5

    return [eli5.explain_prediction(model[-1], text, vec=model[0], top_targets=1) for text in texts]


def knn_for_each_k(vectors, y):
    """Return the mean accuracy for K = 1 to 30 over ten splits."""
    accuracies = [
        [
            KNeighborsClassifier(k, metric="cosine")
            .fit(vectors[known], y[known])
            .score(vectors[asked], y[asked])
            for k in range(1, 31)
        ]
        for known, asked in ShuffleSplit(10, test_size=0.5, random_state=0).split(y)
    ]
    return np.mean(accuracies, axis=0)


def plain_forward(module, ids, lengths):
    """Train the CNN's weights the usual way: a dense convolution, forwards and backwards."""
    ids = nn.functional.pad(ids, (0, max(module.window - ids.shape[1], 0)))
    ids = ids.masked_fill(torch.rand(ids.shape) < module.word_dropout, 0)
    responses = module.convolution(module.embedding(ids).transpose(1, 2))
    return module.output(module.dropout(responses.max(dim=2).values.relu()))
