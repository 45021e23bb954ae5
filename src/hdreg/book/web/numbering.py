"""Keep numbers and references steady when a chapter is left out or a solution is withheld."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import count
from typing import Any

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.domains.std import StandardDomain
from sphinx.environment import BuildEnvironment
from sphinx.transforms.post_transforms import SphinxPostTransform
from sphinx.util import docname_join
from sphinx_exercise.nodes import solution_node

from hdreg.book.chapter import Chapter
from hdreg.book.site import current_build

# How a page's source labels each thing that it numbers, and how a reference words the number.
_NUMBERED = {
    r"(?m)^\s*:?name: *(fig\S+)": "Figure {}",
    r"(?m)^\s*:?name: *(tab\S+)": "Table {}",
    r"\$\$ *\((\S+)\)": "({})",
}
_HEADING = re.compile(r"(?m)^(?:\((\S+)\)=\s+)?(#{1,6}) +(.*)")


def skip_left_out_numbers(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Number the chapters around those that are left out, whose numbers stay unused."""
    unused = {page.number for page in current_build(app).course.left_out.values()}
    free = (number for number in count(1) if number not in unused)
    moved = dict(zip(range(1, len(env.tocs) + 1), free, strict=False))

    def renumber(number: Any) -> Any:
        return number and type(number)([moved.get(number[0], number[0]), *number[1:]])

    for docname, sections in env.toc_secnumbers.items():
        for table in (sections, *env.toc_fignumbers.get(docname, {}).values()):
            table.update({name: renumber(number) for name, number in table.items()})
        for node in (env.titles[docname], *env.tocs[docname].findall(nodes.reference)):
            node["secnumber"] = renumber(node.get("secnumber"))
    return []


def number_withheld_last(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """Number what only instructors see after the rest of its chapter, as students have it."""
    site = current_build(app)
    withheld = site.course.withheld_from_students
    for docname, cells in site.cells.items():
        if any(cell.in_solution and cell.exercise in withheld for cell in cells):
            private = {
                name
                for solution in env.get_doctree(docname).findall(solution_node)
                if solution["target_label"] in withheld
                for node in solution.findall(nodes.Element)
                for name in node["ids"]
            }
            for table in env.toc_fignumbers.get(docname, {}).values():
                order = sorted(table, key=private.__contains__)
                table.update(dict(zip(order, table.values(), strict=True)))
    return []


class NameLeftOutTargets(SphinxPostTransform):
    """Turn each reference into a chapter that is left out into plain words that say so."""

    default_priority = 4  # before anything tries to resolve it

    def run(self, **_: Any) -> None:
        left_out = current_build(self.app).course.left_out
        targets = {t[0].lower(): t[1:] for item in left_out.items() for t in _targets(*item)}
        labels = self.env.domaindata["std"]["anonlabels"] | self.env.domaindata["math"]["objects"]
        for node in list(self.document.findall(addnodes.pending_xref)):
            target = node["reftarget"]
            if node["reftype"] == "doc":
                target = docname_join(node.get("refdoc", self.env.docname), target)
            if target not in labels and target.lower() in targets:
                name, number = targets[target.lower()]
                if node.get("refexplicit"):
                    name = re.sub(r"%s|\{number\}", number, node.astext())
                text = f"{name} (not in this course)"
                node.replace_self(nodes.inline(text, text, classes=["left-out"]))


def _targets(docname: str, page: Chapter) -> Iterator[tuple[str, str, str]]:
    """Yield each label of a page that Sphinx never reads, what it is called, and its number."""
    prefix = f"{page.number}." if page.number else ""
    place: list[int] = []
    prose = "\n".join(c.node.source for c in page.cells if not (c.is_code or c.directive))
    for label, marks, title in _HEADING.findall(prose):
        if depth := len(marks) - 1:
            place = [*place, *[0] * depth][:depth]
            place[-1] += 1
        number = f"{prefix}{'.'.join(map(str, place))}".rstrip(".")
        yield from ((name, title, number) for name in ([label] if depth else [label, docname]))
    text = page.path.read_text("utf-8")
    series = {words: re.findall(pattern, text) for pattern, words in _NUMBERED.items()}
    series["Exercise {}"] = [exercise.label for exercise in page.exercises]
    for words, names in series.items():
        for position, name in enumerate(names, 1):
            yield name, words.format(number := f"{prefix}{position}"), number


class QuickStandardDomain(StandardDomain):
    """Sphinx loads a whole page for each `numref` to it, to read the target. Load it only once.

    The shared copies serve references alone, since writing a page alters the copy that it is given.
    """

    def __init__(self, env: BuildEnvironment) -> None:
        super().__init__(env)
        self.load_once = cache(env.get_doctree)

    def resolve_xref(self, env: BuildEnvironment, *args: Any, **kwargs: Any) -> Any:
        vars(env)["get_doctree"] = self.load_once
        try:
            return super().resolve_xref(env, *args, **kwargs)
        finally:
            del vars(env)["get_doctree"]


def setup(app: Sphinx) -> None:
    for step in (skip_left_out_numbers, number_withheld_last):
        app.connect("env-get-updated", step, priority=900)  # once Sphinx has numbered everything
    app.add_post_transform(NameLeftOutTargets)
    app.add_domain(QuickStandardDomain, override=True)
