"""Write the text of every section to a script, which the search page reads even from disk.

The browser does the indexing and the ranking, in `static/ranking.js`.
"""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx_exercise.nodes import is_exercise_node, solution_node

from hdreg.book.site import current_build
from hdreg.book.web.glossary import entries
from hdreg.book.web.text import plain_text
from hdreg.book.web.trees import ancestors, fragment_of, is_section, section_number

INDEX = "searchindex.js"
# An excerpt from these would give away an answer, or repeat the contents.
_SKIPPED = nodes.Text | nodes.Invisible | nodes.title | nodes.hint | solution_node
_SKIPPED_CLASSES = {"quiz", "toctree-wrapper", "alphabet"}

# What can be found in a block of code: the functions that Python calls, and any word of a command.
_CALLS = r"(\w{3,})\("
_NAMES = dict.fromkeys(["text", "sh", "bash"], r"[A-Za-z]{2,}")


@dataclass
class Record:
    """One result: a section, an exercise, a glossary entry, or a function of ours or another's."""

    kind: str
    anchor: str
    title: str
    number: str = ""
    terms: list[str] = field(default_factory=list)  # the glossary's names for what it teaches
    bold: list[str] = field(default_factory=list)
    text: list[str] = field(default_factory=list)
    code: list[str] = field(default_factory=list)  # names that can be found, but are not quoted


def _begin(app: Sphinx, page: str, node: nodes.Element) -> Record | None:
    """Start a record, if a search may lead to this node."""
    if is_section(node):
        anchor = fragment_of(node)
        taught = [e for e in entries(app) if e.taught and e.taught.page == page]
        terms = [n for e in taught if e.taught and e.taught.anchor == anchor for n in e.names]
        number = section_number(app.env, page, anchor)
        return Record("section", anchor, plain_text(node[0]), number, terms)
    if is_exercise_node(node):
        numbers = app.env.toc_fignumbers.get(page, {}).get("exercise", {}).get(node["ids"][0], ())
        title = f"Exercise {'.'.join(map(str, numbers))} {plain_text(node[0])}".strip()
        return Record("exercise", node["ids"][0], title, code=[node["label"]])
    if isinstance(node, addnodes.desc) and node[0]["ids"]:
        name = node[0]["fullname"]
        return Record("object", node[0]["ids"][0], name, terms=[name])
    if isinstance(node, nodes.definition_list_item) and "glossary" in node.parent["classes"]:
        entry = next(e for e in entries(app) if e.anchor == node[0]["ids"][0])
        title = ", ".join(map(plain_text, node.findall(nodes.term)))
        return Record(
            "entry", entry.anchor, title, terms=list(entry.names), text=[entry.definition]
        )
    if isinstance(node, nodes.row) and isinstance(node.parent, nodes.tbody):
        boxes = list(ancestors(node))
        if any("translations" in box["classes"] for box in boxes):
            # A topic, and then its functions in R and in Python.
            names = [name.astext() for cell in node[1:3] for name in cell.findall(nodes.literal)]
            anchor = fragment_of(next(filter(is_section, boxes)))
            return Record("function", anchor, plain_text(node[0]), terms=names, text=[_row(node)])
    return None


def _row(row: nodes.row) -> str:
    return " · ".join(filter(None, map(plain_text, row.children)))


def _records(app: Sphinx, page: str, node: nodes.Node, into: Record) -> Iterator[Record]:
    """Add a node's words to a record, and yield the records that begin inside it."""
    if isinstance(node, _SKIPPED) or _SKIPPED_CLASSES.intersection(node["classes"]):
        return
    if begun := _begin(app, page, node):
        yield (into := begun)
        if begun.text:
            return
    if isinstance(node, nodes.literal_block):
        names = re.findall(_NAMES.get(node.get("language"), _CALLS), node.astext())
        into.code = sorted({*into.code, *names})
    elif isinstance(node, nodes.row):
        into.text.append(_row(node))
    elif isinstance(node, nodes.paragraph | nodes.caption | nodes.math_block):
        # A sentence may run through an equation, so only a new sentence begins a new paragraph.
        text = plain_text(node)
        continues = isinstance(node, nodes.math_block) or text[:1].islower()
        if continues and into.text and not into.text[-1].endswith("."):
            text = f"{into.text.pop()} {text}"
        into.text.append(text)
        into.bold += map(plain_text, node.findall(nodes.strong))
    else:
        for child in node.children:
            yield from _records(app, page, child, into)


def read_page(app: Sphinx, doctree: nodes.document, page: str) -> None:
    found = list(_records(app, page, doctree, Record("page", "", "")))
    app.env.metadata[page]["search"] = {
        "address": app.builder.get_target_uri(page),
        "title": plain_text(app.env.titles[page]),
        "number": section_number(app.env, page, ""),
        "records": [vars(record) for record in found if record.text or record.terms],
    }


def write_index(app: Sphinx, exception: Exception | None) -> None:
    site = current_build(app)
    if exception is None and not site.draft:
        pages = [app.env.metadata[name]["search"] for name in site.course.pages]
        text = json.dumps(pages, ensure_ascii=False, separators=(",", ":"))
        Path(app.outdir, INDEX).write_text(f"const BOOK = {text};\n", "utf-8")


def setup(app: Sphinx) -> None:
    for script in ("words.js", "highlight.js"):
        app.add_js_file(script, loading_method="defer")
    app.connect("builder-inited", lambda app: setattr(app.builder, "search", False))  # Sphinx's own
    app.connect("doctree-resolved", read_page, priority=950)  # once the page's words are final
    app.connect("html-collect-pages", lambda app: [("search", {}, "search.html")])
    app.connect("build-finished", write_index)
