"""Make links land well: at the top of a chapter, and on a work that is listed by its author."""

from docutils import nodes
from pybtex.plugin import register_plugin
from pybtex.style.formatting.plain import Style
from sphinx.application import Sphinx
from sphinx.util import docname_join

from hdreg.book.web.trees import fragment_of, is_section


class SurnameFirst(Style):
    """The bibliography's style. Chapters cite by surname, so each work begins with one."""

    default_name_style = "lastfirst"


def note_title(app: Sphinx, doctree: nodes.document) -> None:
    top = [section for section in doctree.findall(is_section) if not fragment_of(section)]
    app.env.metadata[app.env.docname]["title_ids"] = top[0]["ids"] if top else []


def drop_title_fragments(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Link to a whole page with no fragment. With one, Back would lose the reader's place there."""
    for link in doctree.findall(nodes.reference):
        address, _, fragment = link.get("refuri", "").partition("#")
        target = docname_join(page, address.removesuffix(".html"))
        if address and fragment in app.env.metadata.get(target, {}).get("title_ids", ()):
            link["refuri"] = address


def setup(app: Sphinx) -> None:
    register_plugin("pybtex.style.formatting", "surname-first", SurnameFirst)
    app.connect("doctree-read", note_title)
    app.connect("doctree-resolved", drop_title_fragments, priority=800)
