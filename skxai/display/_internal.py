"""What other packages of skxai may import from this one. None of it is public."""

from skxai.display._axes import COLOURS
from skxai.display._heatmap import Heatmap, position_names, printable
from skxai.display._html import (
    Page,
    make_environment,
    render_html,
    save_page,
    stream_html,
    writable,
)
from skxai.display._interactive import (
    SEGMENT_MARK,
    STEPS,
    DocumentSets,
    as_json,
    compressed,
    data_element,
    heatmap_view,
    interactive_style,
    list_entry,
    script_element,
    word_layout,
)
from skxai.display._overviews import project
from skxai.display._prose import listed, summarise
from skxai.display._records import as_plain, as_record, as_rows, column_names
from skxai.display._terminal import draw_heatmap

__all__ = [
    "COLOURS",
    "SEGMENT_MARK",
    "STEPS",
    "DocumentSets",
    "Heatmap",
    "Page",
    "as_json",
    "as_plain",
    "as_record",
    "as_rows",
    "column_names",
    "compressed",
    "data_element",
    "draw_heatmap",
    "heatmap_view",
    "interactive_style",
    "list_entry",
    "listed",
    "make_environment",
    "position_names",
    "printable",
    "project",
    "render_html",
    "save_page",
    "script_element",
    "stream_html",
    "summarise",
    "word_layout",
    "writable",
]
