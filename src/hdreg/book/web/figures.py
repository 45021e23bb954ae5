"""Put a chapter's interactive charts in its page, where a script swaps them in for the images."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

from docutils import nodes
from jinja2.utils import htmlsafe_json_dumps
from sphinx.application import Sphinx
from sphinx.util.logging import getLogger

from hdreg.book.cache import digest, keep, recall
from hdreg.book.site import current_build
from hdreg.page import CHART_MIME

_VEGA = "vega.js"
# The function keeps the bundle's short names from colliding with Sphinx's.
_WRAPPER = b"""/* Vega and Vega-Lite: University of Washington Interactive Data Lab, BSD-3-Clause */
(() => {"use strict";
%b
})();
"""


def charts(app: Sphinx, page: str) -> list[dict[str, Any]]:
    """Return the charts that a page's cells described."""
    cells = current_build(app).cells.get(page, [])
    shown = [output.get("data", {}) for cell in cells for output in cell.node.get("outputs", [])]
    return [data[CHART_MIME] for data in shown if CHART_MIME in data]


def check_names(app: Sphinx, doctree: nodes.document) -> None:
    """Insist on a static figure for each chart, since paper and the notebooks show that."""
    figures = {name for figure in doctree.findall(nodes.figure) for name in figure["ids"]}
    for chart in charts(app, app.env.docname):
        if chart["name"] not in figures:
            message = (
                f"An interactive chart is for {chart['name']}, but the page has no such figure."
            )
            getLogger(__name__).warning(message, location=app.env.docname)


def add_charts(app: Sphinx, page: str, template: str, context: Any, doctree: Any) -> None:
    if doctree and (found := charts(app, page)):
        text = htmlsafe_json_dumps(found, separators=(",", ":"), ensure_ascii=False)
        context["body"] += f'<script type="application/json" class="live-charts">{text}</script>'
        app.add_css_file("figures.css")
        for script in (_VEGA, "figures.js"):
            app.add_js_file(script, loading_method="defer")


def copy_vega(app: Sphinx) -> None:
    """Write the script that draws the charts. Bundling it takes seconds, so it is kept."""
    course = current_build(app).course
    if any(charts(app, page) for page in course.pages):
        key = digest([version("vl-convert-python"), Path(__file__)])
        if (script := recall(entry := course.build_dir / ".cache" / f"vega-{key}")) is None:
            from vl_convert import javascript_bundle

            keep(entry, script := javascript_bundle("window.vegaEmbed = vegaEmbed;"))
        (static := Path(app.outdir, "_static")).mkdir(exist_ok=True)
        (static / _VEGA).write_bytes(_WRAPPER % script.encode())


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", copy_vega)
    app.connect("doctree-read", check_names)
    app.connect("html-page-context", add_charts)
