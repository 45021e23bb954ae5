"""Link each chapter's first use of a term to the glossary, and each entry to where it is taught.

Nothing is marked up by hand. A term is taught by the section that has it in bold.
"""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.builders import Builder
from sphinx.environment import BuildEnvironment
from sphinx.util.nodes import make_refnode
from sphinx_exercise.nodes import solution_node

from hdreg.book.exports.article import TERM_LINK
from hdreg.book.site import current_build
from hdreg.book.web.text import plain_text
from hdreg.book.web.trees import ancestors, fragment_of, is_section, section_number

_TECHNICAL = "technical"  # follows a headword of one word that the book uses in no other sense
_PROSE = (nodes.section, nodes.Sequential, nodes.list_item, nodes.Admonition, nodes.document)


@dataclass(frozen=True)
class Place:
    """A section, with its heading and the words that its own prose has in bold."""

    page: str
    anchor: str
    heading: str
    bold: frozenset[str]


@dataclass(frozen=True)
class Entry:
    """A glossary entry. Of its `names`, those in `safe` mean the same wherever they stand."""

    page: str
    anchor: str
    names: tuple[str, ...]
    safe: tuple[str, ...]
    definition: str
    label: str | None  # of the chapter or section that the definition ends by naming
    taught: Place | None = None


def _key(name: str) -> str:
    """Ignore case, hyphens, plurals and an abbreviation in brackets."""
    name = unicodedata.normalize("NFKC", re.sub(r" \(.*\)", "", name)).lower()
    return re.sub(r"[-–\s]+", " ", name).replace("’", "'").removesuffix("s")


def _is_abbreviation(name: str) -> bool:
    return " " not in name and name[:2].isupper() and name[1:2] != "-"


def _pattern(names: list[str]) -> re.Pattern[str]:
    """Match any of the names as whole words, the longest first. An abbreviation keeps its case."""
    forms = [
        re.escape(name) if _is_abbreviation(name) else f"(?i:{re.escape(name)})"
        for name in sorted(names, key=len, reverse=True)
    ]
    spaced = re.sub(r"\\[- ]", r"[-\\s]", "|".join(forms) or "(?!)")
    return re.compile(rf"(?<![\w-])(?:{spaced})s?(?![\w-])")


def _prose(doctree: nodes.document, skip: set[str]) -> Iterator[tuple[nodes.paragraph, str]]:
    """Yield the paragraphs of running text, outside boxes of the given classes, by section."""
    for paragraph in doctree.findall(nodes.paragraph):
        boxes = list(ancestors(paragraph))
        if (section := next(filter(is_section, boxes), None)) and all(
            isinstance(box, _PROSE)
            and not isinstance(box, solution_node | nodes.definition_list | addnodes.desc)
            and skip.isdisjoint(box["classes"])
            for box in boxes
        ):
            yield paragraph, fragment_of(section)


def _items(doctree: nodes.document) -> list[nodes.definition_list_item]:
    glossaries = doctree.findall(addnodes.glossary)
    return [item for each in glossaries for item in each.findall(nodes.definition_list_item)]


def _read_entry(item: nodes.definition_list_item, page: str) -> Entry:
    """Read an entry, and take out any reference at its end: `link_entries` writes that link."""
    names, safe, terms = [], [], list(item.findall(nodes.term))
    for term in terms:
        marked = term.next_node(addnodes.index)["entries"][0][4] == _TECHNICAL
        headword, _, bracket = plain_text(term).removesuffix(")").partition(" (")
        for name in [headword, *filter(_is_abbreviation, [bracket])]:
            names.append(name)
            if marked or _is_abbreviation(name) or re.search("[- ]", name):
                safe.append(name)
    label, last = None, list(item[-1].findall(addnodes.pending_xref))[-1:]
    if last and last[0]["reftype"] == "ref" and last[0].parent[-1] is last[0]:
        label = last[0]["reftarget"]
        last[0].parent.pop()
    definition = " ".join(map(plain_text, item[-1].children))
    return Entry(page, terms[0]["ids"][0], tuple(names), tuple(safe), definition, label)


def read_page(app: Sphinx, doctree: nodes.document) -> None:
    """Note a page's entries and bold terms where Sphinx keeps them until it is read again."""
    page, bold = app.env.docname, dict[str, set[str]]()
    for paragraph, anchor in _prose(doctree, {"objectives"}):
        found = {_key(plain_text(words)) for words in paragraph.findall(nodes.strong)}
        bold.setdefault(anchor, set()).update(found)
    sections = {fragment_of(section): section for section in doctree.findall(is_section)}
    app.env.metadata[page]["glossary_entries"] = [_read_entry(i, page) for i in _items(doctree)]
    app.env.metadata[page]["glossary_places"] = [
        Place(page, anchor, plain_text(section[0]), frozenset(bold.get(anchor, ())))
        for anchor, section in sections.items()
    ]


def _teaching_place(entry: Entry, places: list[Place], env: BuildEnvironment) -> Place | None:
    """Prefer a section with the term in bold, then one with it in the heading, then the first."""
    named = None
    if target := env.domaindata["std"]["labels"].get(entry.label):
        page, _, heading = target
        places = env.metadata[page]["glossary_places"]
        named = next((place for place in places if place.heading == heading), None)
        if named and named is not places[0]:
            return named
    keys, pattern = {_key(name) for name in entry.names}, _pattern(list(entry.safe))
    bold = [place for place in places if keys & place.bold]
    titled = [place for place in bold or places if pattern.search(place.heading)]
    return next(iter(titled + bold), named)


def _chapters(app: Sphinx) -> list[str]:
    """Return the numbered pages in order, or all the pages of a book that numbers none."""
    pages = list(current_build(app).course.pages)
    return [page for page in pages if app.env.toc_secnumbers.get(page)] or pages


def gather(app: Sphinx, builder: Builder) -> None:
    env = app.env
    places = [place for page in _chapters(app) for place in env.metadata[page]["glossary_places"]]
    vars(app)["hdreg_glossary"] = [
        replace(entry, taught=_teaching_place(entry, places, env))
        for page in current_build(app).course.pages
        for entry in env.metadata[page]["glossary_entries"]
    ]


def entries(app: Sphinx) -> list[Entry]:
    """Return the book's glossary, which is empty if it has none."""
    return vars(app)["hdreg_glossary"]


def link_entries(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """End each definition with a link to the section that teaches the term."""
    taught = {entry.anchor: entry.taught for entry in entries(app)}
    for item in _items(doctree):
        if (place := taught.get(item[0]["ids"][0])) and item[-1].children:
            number = section_number(app.env, place.page, place.anchor)
            text = f"{'Section' if '.' in number else 'Chapter'}\xa0{number}"
            words = nodes.inline("", text if number else place.heading)
            link = make_refnode(app.builder, page, place.page, place.anchor, words, place.heading)
            link["classes"].append("taught-in")
            item[-1][-1] += [nodes.Text(" "), link]


def add_alphabet(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Head the glossary with a link to the first entry under each letter."""
    if items := _items(doctree):
        first = {plain_text(item[0])[0].upper(): item[0]["ids"][0] for item in reversed(items)}
        links = [nodes.reference("", letter, refid=first[letter]) for letter in sorted(first)]
        glossary = items[0].parent.parent
        alphabet = nodes.paragraph("", "", *links, classes=["alphabet", "screen-only"])
        glossary.parent.insert(glossary.parent.index(glossary), alphabet)


def link_first_uses(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Link each term once, unless the page has already come to the section that teaches it."""
    if page not in _chapters(app):
        return
    glossary = entries(app)
    by_key = {_key(name): entry for entry in glossary for name in entry.safe}
    pattern, met = _pattern([name for entry in glossary for name in entry.safe]), set[Entry]()

    def linked(text: str) -> Iterator[nodes.Node]:
        end = 0
        for match in pattern.finditer(text):
            if (entry := by_key.get(_key(match[0]))) and entry not in met:
                met.add(entry)
                words = nodes.Text(match[0])
                link = make_refnode(app.builder, page, entry.page, entry.anchor, words)
                link["reftitle"], link["classes"] = entry.definition, [TERM_LINK]
                yield from (nodes.Text(text[end : match.start()]), link)
                end = match.end()
        yield nodes.Text(text[end:])

    for paragraph, anchor in _prose(doctree, {"objectives", "dropdown", "data-notice"}):
        met |= {e for e in glossary if (at := e.taught) and (at.page, at.anchor) == (page, anchor)}
        # Each line of the source is a node of its own, and a term may run over two.
        paragraph[:] = [
            part
            for is_text, run in groupby(paragraph.children, lambda n: isinstance(n, nodes.Text))
            for part in (linked("".join(map(str, run))) if is_text else run)
        ]


def setup(app: Sphinx) -> None:
    app.add_js_file("glossary.js", loading_method="defer")
    app.connect("doctree-read", read_page)
    app.connect("write-started", gather)
    app.connect("doctree-resolved", link_entries, priority=600)
    app.connect("doctree-resolved", add_alphabet)
    app.connect("doctree-resolved", link_first_uses)
