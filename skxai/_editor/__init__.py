"""The page of `skxai try`, on which a user edits a text and watches the explanation follow."""

from skxai._editor.editor import Editor
from skxai._editor.server import make_app

__all__ = ["Editor", "make_app"]
