"""Lay the built pages out as one book, and print it with Chromium."""

import io
import shutil
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import matplotlib
from bs4 import Tag
from sphinx.util import docname_join

from hdreg._errors import CourseError
from hdreg.book.course import Course
from hdreg.book.edition import PLANT_NAMES
from hdreg.book.exports.article import (
    STATIC,
    fragment,
    read_article,
    remove,
    render,
    separate_answers,
)
from hdreg.book.launcher import room_for_sockets

NAME = "book.pdf"
_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "chrome", "msedge")


def find_browser() -> str | None:
    """Return the Chromium on PATH, if there is one."""
    return next(filter(None, map(shutil.which, _BROWSERS)), None)


def write_pdf(course: Course, site: Path, out: Path) -> None:
    """Write the whole book to `out`."""
    articles = [_for_paper(read_article(site, name), site, name) for name in course.pages]
    # A snap-packaged Chromium can read neither /tmp nor a hidden folder in the user's home, where
    # hdreg may be installed. So all that it needs is put beside the site.
    with tempfile.TemporaryDirectory(prefix="print-", dir=course.build_dir) as folder:
        shutil.copy(STATIC / "print.css", folder)
        for pattern in ("STIXGeneral*.ttf", "DejaVuSansMono*.ttf"):
            for font in Path(matplotlib.get_data_path(), "fonts", "ttf").glob(pattern):
                shutil.copy(font, folder)
        html = render(
            "print.html",
            book=course.settings.title,
            edition=course.edition,
            plant=PLANT_NAMES[course.plant_kind],
            articles=articles,
            site=site.as_uri(),
            logo=next((logo.as_uri() for logo in (course.root / "images").glob("logo.*")), None),
        )
        (page := Path(folder, "book.html")).write_text(html, "utf-8")
        with room_for_sockets():
            (out / NAME).write_bytes(_print(page))


def _for_paper(article: Tag, site: Path, docname: str) -> Tag:
    """Move answers to the end of the chapter, and make its links work inside one document."""
    remove(article, "details.above-input, .toctree-wrapper, .screen-only")
    answers = [separate_answers(quiz, n) for n, quiz in enumerate(article.select(".quiz"), 1)]
    for title, parts in [("Solutions", article.select(".solution")), ("Quiz answers", answers)]:
        if parts:
            article.append(
                section := fragment(f"<section class='answers'><h2>{title}</h2></section>")
            )
            section.extend(parts)
    for number, heading in enumerate(article.find_all(["h1", "h2"])):
        heading["id"] = f"heading-{number}"
    for element in article.find_all(id=True):
        element["id"] = _anchor(docname, str(element["id"]))
    article["id"] = _anchor(docname, "")
    for link in article.find_all("a", href=True):
        address = urlsplit(str(link["href"]))
        page = docname_join(docname, address.path)
        if not address.scheme and (not address.path or page.endswith(".html")):
            target = page.removesuffix(".html") if address.path else docname
            link["href"] = f"#{_anchor(target, address.fragment)}"
        elif not address.scheme:  # a download
            link.unwrap()
    for image in article.find_all("img"):
        image["src"] = ((site / docname).parent / str(image["src"])).resolve().as_uri()
    return article


def _anchor(docname: str, name: str) -> str:
    return f"{docname}--{name}".encode().hex()  # a PDF would escape anything else


def _print(html: Path) -> bytes:
    """Print twice: the first printing gives the page numbers for the contents."""
    try:
        from playwright.sync_api import Error, sync_playwright
        from pypdf import PdfReader
    except ImportError as error:
        raise CourseError("A PDF needs more: python -m pip install playwright pypdf") from error
    with sync_playwright() as playwright:
        try:
            browser = playwright.chromium.launch(executable_path=find_browser())
        except Error as error:
            raise CourseError(
                "A PDF needs Chromium on PATH, or else: python -m playwright install chromium"
            ) from error
        page = browser.new_page()
        page.emulate_media(media="print")
        page.goto(html.as_uri(), timeout=0)
        page.evaluate("MathJax.startup.promise.then(() => document.fonts.ready).then(shrinkToFit)")
        draft = PdfReader(io.BytesIO(page.pdf(prefer_css_page_size=True)))
        numbers = {
            name.lstrip("/"): (draft.get_destination_page_number(place) or 0) + 1
            for name, place in draft.named_destinations.items()
        }
        page.evaluate("numberContents", numbers)
        return page.pdf(prefer_css_page_size=True, print_background=True, outline=True, tagged=True)
