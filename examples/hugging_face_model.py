"""
Explain a Hugging Face classifier
=================================

Pass a name or a folder as the argument. The default model is a download of 270 MB.
"""

import sys

from skxai import EIExplainer, LRPExplainer, TransformersTextModel
from skxai.display import plot_heatmap, print_heatmap

name = sys.argv[1] if sys.argv[1:] else "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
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
