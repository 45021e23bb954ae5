"""Write only the edited pages, so that `hdreg serve` can show them before the whole site is built.

Run as a module, it imports what it needs and then waits for a line that names a folder to work in.
"""

import sys
from importlib import import_module
from pathlib import Path

from sphinx.application import builtin_extensions

from hdreg._errors import CourseError
from hdreg.book.course import Course
from hdreg.book.edition import run_edition
from hdreg.book.receipts import last_inputs
from hdreg.book.site import Site
from hdreg.book.web.runner import run_sphinx

_SLOW = ("myst_nb.sphinx_ext", "sphinx_book_theme", "sphinxcontrib.bibtex", "IPython.lib.lexers")


def write_draft(course: Course, staging: Path) -> None:
    """Write the pages that differ from the last good build, unless more than pages has changed."""
    if not last_inputs(course):  # the first build is still running the chapters
        return
    site = Site(course, run_edition(course), staging, draft=True)
    if site.restore_parsed_pages() and site.edited:
        run_sphinx(site)


def main(root: str, build_dir: str, edition: str) -> None:
    for module in (*builtin_extensions, *_SLOW):
        import_module(module)
    if staging := sys.stdin.readline().rstrip("\n"):
        try:
            write_draft(Course(Path(root), Path(build_dir), edition=edition), Path(staging))
        except (CourseError, OSError) as error:
            sys.exit(f"Error: {error}")


if __name__ == "__main__":
    main(*sys.argv[1:])
