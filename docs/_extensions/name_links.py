"""Links each public name in the manual's prose to its page in the reference."""

import re

from docutils import nodes
from sphinx.addnodes import desc_signature
from sphinx.application import Sphinx
from sphinx.util.nodes import make_refnode

_NAME = re.compile(r"(?:skxai\.)?(?:(?:audit|metrics|models|display|tracking)\.)?(\w+)(?:\(.*\))?")


def _link_names(app: Sphinx, tree: nodes.document, page: str) -> None:
    objects = app.env.get_domain("py").objects
    public = {
        name.rpartition(".")[2]: entry
        for name, entry in objects.items()
        if entry.objtype in ("class", "function")
    }
    for literal in list(tree.findall(nodes.literal)):
        match = _NAME.fullmatch(literal.astext())
        entry = public.get(match[1]) if match else None
        is_free = not isinstance(literal.parent, nodes.reference | nodes.title | desc_signature)
        if entry is not None and entry.docname != page and is_free:
            target = entry.docname, entry.node_id
            literal.replace_self(make_refnode(app.builder, page, *target, literal.deepcopy()))


def setup(app: Sphinx) -> dict[str, bool]:
    """Register the extension."""
    app.connect("doctree-resolved", _link_names)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
