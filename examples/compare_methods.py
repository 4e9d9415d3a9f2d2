"""
Compare methods by deleting words
=================================

If an explanation is faithful, deleting its top words soon changes the prediction. The faster a line
falls, the better its method.
"""

from skxai import BaselineExplainer, EIExplainer, LRPExplainer, SensitivityExplainer
from skxai.datasets import make_reviews
from skxai.display import plot_deletion_curves, print_heatmap
from skxai.metrics import deletion_curve
from skxai.models import make_cnn

reviews = make_reviews(800, random_state=0)  # generated
cnn = make_cnn(n_filters=100, random_state=0).fit(reviews.data[200:], reviews.target[200:])
X = reviews.data[:200]

explainers = {
    "Layer-wise relevance propagation": LRPExplainer(cnn, contrastive=True),
    "Exclusion-Inclusion": EIExplainer(cnn),
    "Sensitivity": SensitivityExplainer(cnn),
    "A random order": BaselineExplainer(cnn, weights="random_known", random_state=0),
}
explanations = {name: explainer.fit(X).explain(X) for name, explainer in explainers.items()}
plot_deletion_curves(
    {name: deletion_curve(cnn, own, max_words=8) for name, own in explanations.items()}
)

# %%
# One of the explanations behind the first line.
why = explanations["Layer-wise relevance propagation"][0]
print_heatmap(why)
