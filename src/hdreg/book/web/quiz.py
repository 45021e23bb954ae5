"""The `quiz` directive: one question, as plain form controls."""

from html import escape
from typing import ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from myst_nb.core.variables import RetrievalError
from myst_nb.ext.glue.utils import retrieve_glue_data
from sphinx.application import Sphinx
from sphinx.util.docutils import SphinxDirective

from hdreg.book.web.text import plain_text

_MARKS = {"[x] ": True, "[ ] ": False}


class Quiz(SphinxDirective):
    """A question and then its options, or with `:answer:` a question and then its reason."""

    has_content = True
    option_spec: ClassVar = {"answer": directives.unchanged_required, "tolerance": float}

    def run(self) -> list[nodes.Node]:
        parsed = nodes.Element()
        self.state.nested_parse(self.content, self.content_offset, parsed)
        if len(parsed) < 2:
            raise self.error("A quiz needs a question, and then its options or its reason.")
        *question, last = parsed.children
        name = f"quiz-{self.env.docname.replace('/', '-')}-{self.env.new_serialno('quiz')}"
        controls = (
            self._number(name, last) if "answer" in self.options else self._choices(name, last)
        )
        quiz = nodes.container(classes=["quiz"])
        quiz += _html(f'<form><fieldset aria-labelledby="{name}">')
        quiz += nodes.container("", *question, ids=[name], classes=["quiz-question"])
        quiz += controls
        quiz += _html(
            '</fieldset><button type="submit">Check</button>'
            '<div class="quiz-feedback" role="status"></div></form>'
        )
        return [quiz]

    def _choices(self, name: str, options: nodes.Node) -> list[nodes.Node]:
        controls: list[nodes.Node] = []
        marks = [_MARKS.get(item.astext()[:4]) for item in options.children]
        if not isinstance(options, nodes.bullet_list) or None in marks or marks.count(True) != 1:
            raise self.error("List the options as `- [ ] ...`, with `- [x] ...` for exactly one.")
        for item, right in zip(options.children, marks, strict=True):
            label, *reason = item.children
            if not reason:
                raise self.error("Follow each option with a paragraph that gives the reason.")
            first, *rest = label.children
            option = nodes.container(classes=["quiz-option", *(["quiz-right"] if right else [])])
            option += _html(f'<label><input type="radio" name="{name}"{_spoken(label)}>')
            option += nodes.inline("", "", nodes.Text(first.astext()[4:]), *rest)
            option += _html("</label>")
            option += nodes.container("", *reason, classes=["quiz-reason"])
            controls.append(option)
        return controls

    def _number(self, name: str, reason: nodes.Node) -> list[nodes.Node]:
        try:
            glued = retrieve_glue_data(self.state.document, self.options["answer"])
            key = float(glued.data["text/plain"])
        except (RetrievalError, ValueError) as error:
            raise self.error(f":answer: must name a quoted number. {error}") from error
        tolerance = self.options.get("tolerance", 0.0)
        box = _html(
            f'<label>Your answer <input type="text" autocomplete="off" name="{name}" '
            f'data-key="{key:.10g}" data-tolerance="{tolerance:.10g}"></label>'
        )
        return [box, nodes.container("", reason, classes=["quiz-reason"])]


def _spoken(label: nodes.Element) -> str:
    """Name an option that has mathematics, which browsers leave out of a control's name."""
    if label.next_node(nodes.math) is None:
        return ""
    return f' aria-label="{escape(plain_text(label)[4:])}"'


def _html(text: str) -> nodes.raw:
    return nodes.raw("", text, format="html")


def setup(app: Sphinx) -> None:
    app.add_directive("quiz", Quiz)
    app.add_js_file("quiz.js", loading_method="defer")
