"""
Explain a scikit-learn pipeline
===============================

The pipeline is trained already, and needs no wrapper.
"""

from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from skxai import EIExplainer, LRPExplainer
from skxai.datasets import make_reviews
from skxai.display import plot_heatmap, print_heatmap

reviews = make_reviews(2000, random_state=0)  # generated
pipeline = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression(C=10))
pipeline.fit(reviews.data, reviews.target)

# No wrapper is needed, and fit leaves the pipeline as it is.
for explainer in (EIExplainer(pipeline), LRPExplainer(pipeline)):
    [why] = explainer.fit(reviews.data).explain(["The plot was not bad, but the music was awful."])
    print_heatmap(why)
plot_heatmap(why)
