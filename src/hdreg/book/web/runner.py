"""Run Sphinx over a site, with the configuration that Jupyter Book would give it."""

import atexit
import gc
import io
import os
import sys
from contextlib import redirect_stderr

from jupyter_book.sphinx import build_sphinx
from sphinx.util.console import nocolor

from hdreg._errors import CourseError
from hdreg.book.launcher import CAN_FORK
from hdreg.book.site import Site
from hdreg.book.web.extension import PREPARED, BookError


def run_sphinx(site: Site) -> None:
    """Write the pages in `site.folder`, or raise a `CourseError`."""
    course = site.course
    course.read_yaml("_config.yml")  # Jupyter Book would answer a slip with a traceback
    gc.set_threshold(1_000_000)  # by default, Python keeps searching Sphinx's trees for garbage
    atexit.register(gc.freeze)  # and spends seconds taking them apart as it exits
    nocolor()
    PREPARED.set(site)
    with redirect_stderr(io.StringIO()) as log:
        failure = build_sphinx(
            course.root,
            site.folder,
            noconfig=True,
            path_config=course.root / "_config.yml",
            confoverrides={"latex_individualpages": False},
            quiet=True,
            filenames=[str(course.root / f"{name}.md") for name in site.edited if site.draft],
            jobs=os.cpu_count() if CAN_FORK else 1,
        )
    # Sphinx logs its warnings, and then repeats our own error under a heading.
    if warnings := log.getvalue().partition(BookError.category)[0].strip():
        print(warnings, file=sys.stderr)
    if isinstance(failure, KeyboardInterrupt):
        raise failure
    if failure:
        raise CourseError(str(failure))
