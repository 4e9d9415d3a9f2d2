import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy import sparse

from skxai.display import plot_summary_vectors, plot_top_words

WORDS = pd.DataFrame({"target": "$a_$", "word": ["$x_$", "new"], "score": [2.0, -1.0], "count": 1})


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_matrix])
def test_the_map_shows_the_principal_components_of_unit_vectors(container):
    random = np.random.default_rng(0)
    vectors, y = random.normal(size=(60, 5)), np.repeat([f"_$c{n:02}_$" for n in range(20)], 3)
    ax = plot_summary_vectors(container(vectors), y, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    unit = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    left, sizes, _ = np.linalg.svd(unit - unit.mean(axis=0), full_matrices=False)
    points = np.vstack([cloud.get_offsets() for cloud in ax.collections])
    assert_allclose(np.abs(points), np.abs(left * sizes)[:, :2], atol=1e-8)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == sorted(set(y))
    looks = {
        (c.get_facecolor().tobytes(), c.get_paths()[0].vertices.tobytes()) for c in ax.collections
    }
    assert len(looks) == 20


def test_top_words_stay_text_and_unseen_ones_are_marked():
    ax = plot_top_words(WORDS, seen={"$x_$"}, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert [bar.get_width() for bar in ax.patches] == [2, -1]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["$x_$", "new *"]
    assert ax.get_title() == "$a_$"


def test_the_words_of_several_classes_are_refused():
    with pytest.raises(ValueError, match="the table has 2"):
        plot_top_words(WORDS.assign(target=["a", "b"]))
