"""The steps of the site's build, which `hdreg build` and `jupyter-book build .` both go through."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from hdreg.book.course import Course
from hdreg.book.edition import run_edition
from hdreg.book.exports.downloads import write_downloads
from hdreg.book.exports.slides import DECKS, write_slides
from hdreg.book.publish import check_destination
from hdreg.book.receipts import publish_with_receipt, recorder
from hdreg.book.site import Site


@contextmanager
def building_site(course: Course, out: Path) -> Iterator[Site]:
    """Do every step but Sphinx's, which the caller does in the `with` block."""
    check_destination(out, course.edition, "html", course.build_dir)
    with course.lock, recorder(course, out, "build") as everything:
        for folder in {*course.page_folders, "instructor", "instructor/notes", "keys"}:
            everything.note(course.root / folder / ("*.py" if folder == "keys" else "*.md"))

        # 1. Run the chapters, and keep only what this edition's readers may see.
        site = Site(course, run_edition(course), course.staging)

        # 2. Sphinx writes every page, but parses only those that differ from the last good build.
        site.restore_parsed_pages()
        with recorder(course, out, "sphinx") as sphinx:
            yield site
        site.keep_parsed_pages(sphinx.reads().inputs)

        # 3. Derive the notebooks and an instructor's decks. Jupyter Book's other builders give
        # neither, so what they write gets an empty receipt, and never counts as up to date.
        inputs = set()
        if site.builder == "html":
            write_downloads(site)
            if course.edition == "instructor":
                write_slides(course, site.folder, site.folder / DECKS)
            inputs = site.without_searches(everything.reads().inputs)
            inputs |= site.edition.inputs | site.frame  # which include those of reused work

        # 4. Move the files into place.
        publish_with_receipt(course, "html", site.folder, out, inputs)
    print(site.edition.report())
