import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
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
    legend = ax.get_legend()
    assert [text.get_text() for text in legend.get_texts()] == sorted(set(y))
    assert len({(key.get_color(), key.get_marker()) for key in legend.legend_handles}) == 20
    # Each document is drawn once, in its class's colour.
    points = np.abs(np.vstack([cloud.get_offsets() for cloud in ax.collections]))
    colours = np.vstack([cloud.get_facecolor()[:, :3] for cloud in ax.collections])
    expected = np.abs(left * sizes)[:, :2]
    theirs = np.repeat([to_rgb(key.get_color()) for key in legend.legend_handles], 3, axis=0)
    drawn, wanted = np.hstack([points, colours]), np.hstack([expected, theirs])
    assert_allclose(drawn[drawn[:, 0].argsort()], wanted[wanted[:, 0].argsort()], atol=1e-8)


def test_top_words_stay_text_and_unseen_ones_are_marked():
    ax = plot_top_words(WORDS, seen={"$x_$"}, ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert [bar.get_width() for bar in ax.patches] == [2, -1]
    assert [label.get_text() for label in ax.get_yticklabels()] == ["$x_$", "new *"]
    assert ax.get_title() == "$a_$"


def test_the_words_of_several_classes_are_refused():
    with pytest.raises(ValueError, match="the table has 2"):
        plot_top_words(WORDS.assign(target=["a", "b"]))
