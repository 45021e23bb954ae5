"""What the browser tests share."""

import re
import runpy
from types import SimpleNamespace

from sandbox import ROOT

BENCHMARK = SimpleNamespace(**runpy.run_path(str(ROOT / "benchmarks" / "pages.py")))
DESKTOP, PHONE = 1280, 360
WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"]
CHAPTERS = re.findall(r"file: (\S+)", (ROOT / "_toc.yml").read_text("utf-8"))
LESSON = "chapters/07-pca.html"
FRAMES = "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))"
AXE = """async (runOnly) => {
    // Preloading would fetch the theme's imported style sheet from the wrong folder.
    const { violations } = await axe.run({ runOnly, preload: false, resultTypes: ["violations"] });
    return violations.flatMap(({ id, nodes }) => nodes.map(
        (node) => `${id}: ${node.html.slice(0, 120)} ${node.failureSummary}`));
}"""
# What sticks out of the article, or of a box in it, and cannot be scrolled into view.
CLIPPED = """() => [...document.querySelectorAll("html, article, article div.admonition")]
    .filter((box) => box.scrollWidth > box.clientWidth + 1)
    .map((box) => `${box.tagName} ${box.innerText.slice(0, 60)}`)"""


def show(page, width, scheme="light"):
    page.set_viewport_size({"width": width, "height": 900})
    page.emulate_media(color_scheme=scheme)
    page.wait_for_function("scheme => document.documentElement.dataset.theme == scheme", arg=scheme)
    page.evaluate(BENCHMARK.SETTLED)
    page.evaluate(FRAMES)
    # The theme waits a moment before it lets wide code take the focus.
    page.wait_for_function(
        """() => [...document.querySelectorAll("pre")]
            .every((pre) => pre.scrollWidth <= pre.clientWidth || pre.tabIndex === 0)"""
    )
