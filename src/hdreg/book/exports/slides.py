"""Make a deck from each chapter's slides, and from what they show of its built page."""

import json
import re
import shutil
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from pathlib import Path

from bs4 import Tag

from hdreg.book.course import Course
from hdreg.book.exports.article import (
    STATIC,
    fragment,
    has_class,
    one,
    read_article,
    remove,
    render,
    words,
)

DECKS = "slides"  # their folder inside the instructor's site
# What stands alone, for a chapter that has no slides written.
_OUTLINE = ".objectives > ol, figure, .key-point, .exercise, .quiz, #summary > ul"


@dataclass
class Slide:
    """One screen: what it shows of the page, its own words, and its section of the book."""

    title: str
    shown: list[Tag]
    text: list[Tag]
    section: Tag

    @property
    def kind(self) -> str:
        """Name the layout."""
        for kind in ("exercise", "quiz"):
            if any(has_class(part, kind) for part in self.shown):
                return f"task {kind}-slide"
        return "pictured" if any(part.find("img") for part in self.shown) else "plain"

    @property
    def notes(self) -> list[Tag]:
        return self.section.select(":scope > p, :scope > ul, :scope > ol, :scope > div.math")


def slides_file(site: Path, docname: str) -> Path:
    """Name the file where the build leaves a page's slides. No page loads it."""
    return site / ".slides" / f"{docname}.jsonl"


def write_slides(course: Course, site: Path, out: Path) -> None:
    """Write a deck for each page that has slides or objectives, and an index of the decks."""
    shutil.copytree(site / "_static" / "mathjax", out / "static" / "mathjax")
    for file in (STATIC / "slides.css", STATIC / "slides.js"):
        shutil.copy(file, out / "static")
    for name in ("quiz.js", "pygments.css", "figures.js", "figures.css", "vega.js"):
        if (file := site / "_static" / name).is_file():  # Vega is there only if a page needs it
            shutil.copy(file, out / "static")
    decks, about = {}, {"book": course.settings.title, "edition": course.edition}
    for docname, page in course.pages.items():
        if not page.has_deck:
            continue
        written = slides_file(site, docname)
        article = _unlink(read_article(site, docname))
        remove(article, ".solution")
        slides = list(_written(article, written) if written.is_file() else _outline(article))
        for part in (part for slide in slides for part in (*slide.shown, *slide.text)):
            for image in part.select("img") if part.name != "img" else [part]:
                if (source := (site / docname).parent / str(image["src"])).is_file():
                    image["src"] = f"static/{source.name}"
                    shutil.copy(source, out / "static")
        title = decks[f"{page.name}.html"] = words(one(article, "h1"))
        charts, notices = _charts(site, docname), article.select(".data-notice")
        parts = {"title": title, "slides": slides, "charts": charts, "notices": notices}
        html = render("slides.html", **parts, **about)
        (out / f"{page.name}.html").write_text(html, "utf-8")
    (out / "index.html").write_text(render("decks.html", decks=decks, **about), "utf-8")


def _charts(site: Path, docname: str) -> str:
    """Return the element that describes a page's interactive figures, if it has any."""
    page = (site / f"{docname}.html").read_text("utf-8")
    return "".join(re.findall(r'(?s)<script [^>]*class="live-charts">.*?</script>', page))


def _written(article: Tag, file: Path) -> Iterator[Slide]:
    for record in map(json.loads, file.read_text("utf-8").splitlines()):
        own = _unlink(fragment(f"<div>{record['html']}</div>"))
        title, *text = own.find_all(recursive=False)
        shown = [_taken(one(article, selector)) for selector in record["show"]]
        for part in shown if text else []:  # the slide's words take the caption's place
            remove(part, "figcaption .caption-text, figcaption .legend")
        section = article.find("section", id=record["section"]) or one(article, "section")
        yield Slide(title.decode_contents(), shown, text, section)


def _outline(article: Tag) -> Iterator[Slide]:
    for part in article.select(_OUTLINE):
        if not part.find_parent(class_=["exercise", "dropdown"]):
            section = part.find_parent("section") or article
            heading = one(section, "h1, h2, h3, h4, h5, h6")
            yield Slide(heading.decode_contents(), [_taken(part)], [], section)


def _taken(part: Tag) -> Tag:
    """Copy part of the page, without its folded hints."""
    remove(part := copy(part), ".dropdown, .data-notice")
    return part


def _unlink(part: Tag) -> Tag:
    """Turn links into the book, which a deck travels without, into plain text."""
    for link in part.select("a:not([href^='http'])"):
        link.unwrap()
    return part
