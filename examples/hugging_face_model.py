"""
Explain a Hugging Face classifier
=================================

This model is a download of 270 MB. The name or the folder of your own works too.
"""

from skxai import EIExplainer, LRPExplainer, TransformersTextModel
from skxai.display import plot_heatmap, print_heatmap

name = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
texts = ["The cast is wonderful, but the story is an unwatchable mess."]
model = TransformersTextModel(name)

# One pass forwards and one backwards score every word.
[why] = LRPExplainer(model).fit(texts).explain(texts)
print_heatmap(why)

# A confident model's probability hardly moves, so watch its logit.
explainer = EIExplainer(model, search="guided", response="score")
[why] = explainer.fit(texts).explain(texts)
print_heatmap(why)
plot_heatmap(why)
