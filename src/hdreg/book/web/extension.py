"""The Sphinx extension that hands a prepared site to Sphinx, and holds it to no warnings.

Under `jupyter-book build .` Sphinx comes first, so the extension runs the build's other steps.
"""

import glob
import logging
import os
import re
import string
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from contextvars import ContextVar
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml
from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import SphinxError
from sphinx.util.logging import getLogger
from sphinx_exercise.nodes import solution_node

from hdreg._errors import CourseError
from hdreg.book.course import Course
from hdreg.book.edition import PLANT_NAMES
from hdreg.book.site import Site, current_build
from hdreg.book.steps import building_site

PREPARED: ContextVar[Site | None] = ContextVar("site", default=None)  # set by `run_sphinx`
_PARTS = ("figures", "numbering", "quiz", "slide", "glossary", "search", "links", "theme")


class BookError(SphinxError):
    """A `CourseError` that Sphinx prints without a traceback."""

    category = "The book cannot be built"


@contextmanager
def _around_sphinx(app: Sphinx) -> Iterator[Site]:
    """Run the steps on both sides of Sphinx, unless `hdreg build` is running them."""
    course = Course(Path(app.srcdir), Path(app.doctreedir).parent)
    try:
        prepared = PREPARED.get()
        with nullcontext(prepared) if prepared else building_site(course, Path(app.outdir)) as site:
            yield site
    except CourseError as error:
        raise BookError(str(error)) from error


def configure(app: Sphinx, config: Config) -> None:
    steps = vars(app)["hdreg_steps"] = ExitStack()
    site = vars(app)["hdreg"] = steps.enter_context(_around_sphinx(app))
    course = site.course
    app.outdir = type(app.outdir)(site.folder)
    app.doctreedir = type(app.outdir)(site.staging / "doctrees")
    (contents := site.staging / "_toc.yml").write_text(yaml.safe_dump(course.contents), "utf-8")
    config.external_toc_path = contents.as_posix()
    config.myst_substitutions = {
        **config.myst_substitutions,
        "plant": PLANT_NAMES[course.plant_kind],
        "title": re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", course.settings.title),
    }
    if multitoc := app.extensions.get("sphinx_multitoc_numbering"):
        multitoc.parallel_read_safe = True  # it acts after reading, but does not say so
    config.html_copy_source = False  # the sources hold every solution
    config.nb_execution_mode = "off"
    config.nb_custom_formats = {".md": ["nbformat.reads", {"as_version": 4}]}
    for folder in config.templates_path:  # listed so that the build notices a new template
        list(os.walk(course.root / folder))
    _confine_search(app, course)


def forget_contents_path(app: Sphinx, config: Config) -> None:
    """Each draft has a folder of its own, and at a new path Sphinx would parse every page again."""
    config.external_toc_path = "_toc.yml"


def _confine_search(app: Sphinx, course: Course) -> None:
    """Keep Sphinx's search for pages out of all other folders, which may be huge or may loop."""
    config, usual = app.config, app.config.exclude_patterns
    inside = [path for folder in course.page_folders for path in (course.root / folder).iterdir()]
    folders = {path.relative_to(course.root).as_posix() for path in inside if os.path.isdir(path)}
    config.external_toc_exclude_missing = False  # which would search them all again
    config.include_patterns = [glob.escape(f"{name}.md") for name in course.pages]
    config.exclude_patterns = [*usual, *map(glob.escape, sorted(folders - course.page_folders))]
    # The same patterns would also filter the static files.
    app.connect("write-started", lambda *_: setattr(config, "exclude_patterns", usual))


def substitute_notebook(app: Sphinx, docname: str, source: list[str]) -> None:
    """Hand Sphinx the edition's executed notebook in place of the page's source."""
    source[0] = current_build(app).source(docname)


def refuse_stray_solutions(app: Sphinx, doctree: nodes.document) -> None:
    """Fail on a solution that the edition did not see, such as one inside another directive."""
    seen = {cell.exercise for cell in current_build(app).cells[app.env.docname] if cell.in_solution}
    for solution in doctree.findall(solution_node):
        if (label := solution["target_label"]) not in seen:
            getLogger(__name__).warning(
                f"the solution to {label} cannot be withheld. Put it between solution-start and "
                "solution-end, outside any other directive.",
                location=app.env.docname,
            )


def note_warnings(app: Sphinx) -> None:
    """Note whether Sphinx prints a warning. Its own `-W` would fail a build only after `finish`."""

    def note(warning: logging.LogRecord) -> bool:
        vars(app)["hdreg_warned"] = True
        return True

    for handler in logging.getLogger("sphinx").handlers:
        if handler.level == logging.WARNING:
            handler.addFilter(note)


def finish(app: Sphinx, exception: Exception | None) -> None:
    """Let the steps after Sphinx run, but only if it ended without an error or a warning."""
    if exception is None:
        with vars(app)["hdreg_steps"]:
            if vars(app).get("hdreg_warned"):
                raise BookError("A warning fails the build, so the site is as it was.")
            current_build(app).builder = app.builder.name


def setup(app: Sphinx) -> dict[str, Any]:
    note_warnings(app)
    for part in _PARTS:
        import_module(f"{__package__}.{part}").setup(app)
    app.add_js_file("download.js", loading_method="defer")
    app.connect("config-inited", configure, priority=100)
    app.connect("config-inited", forget_contents_path, priority=950)  # once it has been read
    # A page's outputs can change although its file does not.
    app.connect("env-get-outdated", lambda app, *_: current_build(app).edited)
    app.connect("source-read", substitute_notebook)
    app.connect("doctree-read", refuse_stray_solutions)
    app.connect("build-finished", finish, priority=900)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
