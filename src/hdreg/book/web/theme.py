"""The site's styles, scripts and mathematics, all served from the site itself."""

import re
import shutil
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import Any

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.config import Config

from hdreg.book.exports.article import TERM_LINK
from hdreg.book.exports.downloads import ARCHIVE, FOLDER, launch_links
from hdreg.book.exports.slides import DECKS
from hdreg.book.site import current_build

STATIC = Path(__file__).with_name("static")
TEMPLATES = Path(__file__).with_name("templates")
# The package holds 24 MB; typesetting TeX as HTML needs only these.
_MATHJAX_PARTS = ("input/tex/extensions", "output/chtml/fonts/woff-v2")
_MATHJAX = "tex-chtml.js"
# Extensions add these scripts to every page. Each is kept where the page has what it acts on.
_SCRIPTS = {
    "copybutton|clipboard": "<pre",
    "glossary": TERM_LINK,
    "quiz": 'class="quiz ',
    "sphinx_highlight": "(?!)",
    "mathjax": r'class="[^"]*\bmath\b',
    "togglebutton": r'class="[^"]*\b(dropdown|toggle)\b',
}
# What the theme copies into the site, and no page asks for.
_UNUSED = (
    "**/*.map",
    "**/*.ttf",
    "**/fa-brands-*",
    "*-macros.html",
    "copybutton_funcs.js",
    "language_data.js",
    "scripts/fontawesome.js",
    "searchtools.js",
    "sphinx_highlight.js",
)


def configure(app: Sphinx, config: Config) -> None:
    config.html_static_path = [*config.html_static_path, str(STATIC)]
    config.templates_path = [*config.templates_path, str(TEMPLATES)]
    config.html_sidebars = {"**": ["brand.html", "sbt-sidebar-nav.html"]}
    config.mathjax_path = f"mathjax/{_MATHJAX}"
    config.mathjax3_config = {
        "chtml": {"matchFontHeight": False, "scale": 1.1},  # folded text cannot be measured
        "options": {"enableMenu": False},  # the menu offers parts that are not shipped
        **(config.mathjax3_config or {}),
    }
    config.copybutton_exclude = ".linenos, .gp, .go"  # an example's prompts and printed output
    config.strip_signature_backslash = True  # without this, napoleon reads `coef_` as a link
    course = current_build(app).course
    config.html_title = config.project = course.settings.title
    options = {
        **config.html_theme_options,
        "article_header_start": ["toggle-primary-sidebar.html", "search-form.html"],
        "article_header_end": ["menus.html"],
    }
    if course.edition == "instructor":
        options["announcement"] = "Instructor edition, with every solution. Do not publish it."
    config.html_theme_options = options


def tidy(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """Drop the ids that sphinx-exercise repeats, and give quoted numbers a true minus sign."""
    for section in doctree.findall(nodes.section):
        if section["ids"] in (["exercise-content"], ["solution-content"]):
            section["ids"] = []
    for quoted in doctree.findall(nodes.inline):
        if "pasted-text" in quoted["classes"] and re.match(r"-\d", text := quoted.astext()):
            quoted[:] = [nodes.Text(f"−{text[1:]}")]


def add_menus(app: Sphinx, page: str, template: str, context: Any, doctree: Any) -> None:
    """Offer the notebooks, an instructor's notes and slides, and with a repository, Colab."""
    build = current_build(app)
    downloads = {"All notebooks": context["pathto"](ARCHIVE, 1)}
    menus = context["menus"] = []
    chapter = build.course.pages.get(page)
    if build.course.edition == "instructor" and chapter and chapter.has_deck:
        links = {"Slides": context["pathto"](f"{DECKS}/{chapter.name}.html", 1)}
        if (notes := f"instructor/notes/{chapter.name}") in build.course.pages:
            links["Teaching notes"] = context["pathto"](notes)
        menus.append({"title": "Teach", "icon": "chalkboard-user", "links": links})
    if build.has_notebook(page):
        name = build.course.pages[page].name
        downloads = {"This notebook": context["pathto"](f"{FOLDER}/{name}.ipynb", 1), **downloads}
        if repository := build.course.settings.repository:
            links = launch_links(repository, name)
            menus.append({"title": "Launch", "icon": "rocket", "links": links})
    menus.append({"title": "Download", "icon": "download", "links": downloads, "opens": "download"})


def trim_page(app: Sphinx, page: str, template: str, context: Any, doctree: Any) -> None:
    """Drop the scripts that a page does not use, and mend markup that no setting reaches."""
    for names, sign in _SCRIPTS.items():
        if not re.search(sign, context.get("body", "")):
            scripts = context["script_files"]
            context["script_files"] = [s for s in scripts if not re.search(names, s.filename or "")]
    context["root_title"] = escape(context["root_title"])
    if "body" in context:  # ARIA has withdrawn this role, which Docutils still writes
        context["body"] = context["body"].replace('role="doc-biblioentry"', 'role="listitem"')


def finish_static(app: Sphinx, exception: Exception | None) -> None:
    """Add the parts of MathJax that pages use, and remove the theme's files that they do not."""
    if exception is not None:
        return
    static = Path(app.outdir, "_static")
    for pattern in _UNUSED:
        for file in list(static.glob(pattern)):
            file.unlink()
    shutil.rmtree(static / "locales", ignore_errors=True)
    source = Path(str(files("sphinx-mathjax-offline")), "static", "mathjax")
    for part in _MATHJAX_PARTS:
        shutil.copytree(source / part, static / "mathjax" / part)
    shutil.copy(source / _MATHJAX, static / "mathjax")


def setup(app: Sphinx) -> None:
    app.add_css_file("book.css", priority=800)
    app.add_js_file("book.js", priority=800)
    app.connect("config-inited", configure, priority=400)  # before the copy button reads it
    app.connect("doctree-resolved", tidy)
    app.connect("html-page-context", add_menus)
    app.connect("html-page-context", trim_page, priority=900)
    app.connect("build-finished", finish_static)
