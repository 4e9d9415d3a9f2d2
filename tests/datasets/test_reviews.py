import re

import numpy as np

from skxai.datasets import make_reviews
from skxai.datasets._reviews import _PRAISE


def test_seeds():
    first, again, other = (make_reviews(20, random_state=seed).data for seed in (0, 0, 1))
    assert first == again != other


def test_rationales_give_the_label_except_for_the_noise():
    reviews, praise = make_reviews(1500, random_state=0), {*_PRAISE[1.0], *_PRAISE[1.5]}
    verdicts = []
    for text, spans in zip(reviews.data, reviews.rationales, strict=True):
        opinions = [text[start:stop].split() for start, stop in spans]
        [verdict] = {(o[-1] in praise) != (o[0] in ("not", "never", "hardly")) for o in opinions}
        verdicts.append(verdict)
    assert 0.03 < np.mean(verdicts != (reviews.target == "positive")) < 0.07
    assert np.mean(verdicts == (reviews.rating > 5.5)) > 0.95
    assert any(re.search(r"not \w+, but", text) for text in reviews.data)
