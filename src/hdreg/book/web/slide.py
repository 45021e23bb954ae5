"""The `slide` directive: the words of one lecture slide, and what it shows from its page.

A slide is parsed and rendered with its page, so that its numbers and references are the page's
and a fault in it fails every build. Its HTML then goes to a file of its own, for the decks.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective
from sphinx.util.logging import getLogger
from sphinx.writers.html5 import HTML5Translator
from sphinx_exercise.nodes import is_exercise_node, solution_node

from hdreg._errors import suggest
from hdreg.book.chapter import Cell
from hdreg.book.exports.slides import slides_file
from hdreg.book.myst import glued
from hdreg.book.site import current_build
from hdreg.book.web.trees import ancestors

_NAME_TAG = "tag_name-"


class slide(nodes.Invisible, nodes.General, nodes.Element):
    """A title, and then the body. It is no part of the page, so search passes over it."""


class Slide(SphinxDirective):
    required_arguments = 1
    final_argument_whitespace = True
    has_content = True
    option_spec: ClassVar = {"show": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        title, messages = self.state.inline_text(self.arguments[0], self.lineno)
        node = slide(show=self.options.get("show", "").replace(",", " ").split())
        self.set_source_info(node)
        node += nodes.paragraph("", "", *title)
        self.state.nested_parse(self.content, self.content_offset, node)
        return [node, *messages]


def _showable(doctree: nodes.document) -> dict[str, str]:
    """Map each name that `:show:` takes to a CSS selector for it in the built page."""
    found: dict[str, str] = {}
    questions = 0
    for node in doctree.findall(nodes.Element):
        classes, names = node.get("classes", []), {}
        if isinstance(node, nodes.figure | nodes.table) or is_exercise_node(node):
            names = {name: f'[id="{name}"]' for name in node["ids"]}
        elif isinstance(node, nodes.math_block) and node.get("label"):
            names = {node["label"]: f'[id="{node["ids"][0]}"]'}
        elif "objectives" in classes:
            names = {"objectives": ".objectives > ol"}
        elif "quiz-question" in classes:
            questions += 1
            names = {f"quiz-{questions}": f'.quiz:has([id="{node["ids"][0]}"])'}
        for tag in (tag for tag in classes if tag.startswith(_NAME_TAG)):
            for kind, part in [("code", "cell_input"), ("output", "cell_output")]:
                if any(part in box["classes"] for box in node.findall(nodes.container)):
                    names[f"{kind}-{tag.removeprefix(_NAME_TAG)}"] = f'[class~="{tag}"] .{part}'
        if names and not any(isinstance(up, solution_node | slide) for up in ancestors(node)):
            found |= names
    return found


def _faults(node: slide, showable: dict[str, str]) -> Iterator[str]:
    *boxes, _ = ancestors(node)
    if {type(box) for box in boxes} != {nodes.section}:
        yield "must stand below the page's title, outside exercises and other directives."
    if not node["show"] and len(node) == 1:
        yield "needs a body, or something to :show:."
    for name in node["show"]:
        if name not in showable:
            yield (
                f"shows {name!r}, but outside its solutions the page has nothing of that name. "
                f"{suggest(name, showable)}"
            )
    numbered = (nodes.figure, nodes.table, nodes.math_block)
    if any(isinstance(part, numbered) and part["ids"] for part in node.findall()):
        yield "numbers a figure, table or equation. Put that on the page, and :show: it."


def _source_faults(cells: list[Cell]) -> Iterator[tuple[Cell, str]]:
    """Find the slides that would depend on a solution, withheld in this course or not."""
    secret = {
        quoted["name"]
        for cell in cells
        for output in cell.node.get("outputs", [])
        if cell.in_solution and (quoted := glued(output))
    }
    for cell in cells:
        if cell.directive and cell.directive.name == "slide":
            names = re.findall(r"\{glue(?::\w+)?\}`([^`:]+)", cell.node.source)
            for name in sorted(secret.intersection(names)):
                yield cell, f"a slide quotes {name}, which only a solution computes."
        elif not cell.is_code and re.search(r"(?m)^`+\{slide\}.*`", cell.node.source):
            yield cell, "a slide with backticks in its title must be fenced with ::: instead."


def check_slides(app: Sphinx, doctree: nodes.document) -> None:
    """Find what each slide shows, and refuse one that could not be shown in every edition."""
    log, docname = getLogger(__name__), app.env.docname
    for cell, fault in _source_faults(current_build(app).cells[docname]):
        log.warning(fault, location=(docname, cell.line))
    showable = _showable(doctree)
    for node in doctree.findall(slide):
        for fault in _faults(node, showable):
            log.warning(f"the slide {node[0].astext()!r} {fault}", location=node)
        node["selectors"] = [showable.get(name) for name in node["show"]]


def _begin(writer: HTML5Translator, node: slide) -> None:
    node["start"] = len(writer.body)


def _end(writer: HTML5Translator, node: slide) -> None:
    """Move what was written for a slide out of the page."""
    html = "".join(writer.body[node["start"] :])
    del writer.body[node["start"] :]
    record = {"html": html, "show": node["selectors"], "section": node.parent["ids"][:1]}
    file = slides_file(Path(writer.builder.outdir), writer.docnames[-1])
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("a", encoding="utf-8") as lines:
        print(json.dumps(record), file=lines)


def setup(app: Sphinx) -> None:
    app.add_directive("slide", Slide)
    app.add_node(slide, html=(_begin, _end))
    app.connect("doctree-read", check_slides)
