"""Pictures of explanations and of their metrics. For HTML, see ``Explanations.to_html``."""

from skxai.display._curves import plot_deletion_curves, plot_epi_curves
from skxai.display._figure import plot_heatmap
from skxai.display._overviews import plot_summary_vectors, plot_top_words
from skxai.display._terminal import print_heatmap

__all__ = [
    "plot_deletion_curves",
    "plot_epi_curves",
    "plot_heatmap",
    "plot_summary_vectors",
    "plot_top_words",
    "print_heatmap",
]
