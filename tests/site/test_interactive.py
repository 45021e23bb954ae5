"""The interactive figures, as a reader meets them on the built site."""

import base64
import io
import json
import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from browsing import FRAMES, PHONE
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from playwright.sync_api import expect
from scipy.spatial import KDTree
from sklearn.linear_model import lars_path
from sklearn.preprocessing import scale

from hdreg import interactive
from hdreg.book.exports.article import read_article
from hdreg.book.exports.downloads import FOLDER
from hdreg.book.records import transcript
from hdreg.datasets import load_diabetes, load_plant
from hdreg.interactive.chart import layer
from hdreg.page import CHART_MIME

EMBEDDED = re.compile(r'<script type="application/json" class="live-charts">(.*?)</script>')
# Everything that is drawn, in an order that does not depend on the order of drawing.
DRAWING = """figure => [...figure.querySelectorAll('.role-mark > *')]
    .map(mark => [...mark.attributes].map(a => a.name + a.value).sort().join()).sort().join()"""
# With a panel just below the top bar, whether all of it and every control can be seen.
TOGETHER = """panel => {
    const bar = document.querySelector(".bd-header-article").offsetHeight;
    scrollBy({ top: panel.getBoundingClientRect().top - bar, behavior: "instant" });
    const parts = [...panel.closest("figure").querySelectorAll("input, select, [role=status]")];
    const boxes = parts.map((part) => part.getBoundingClientRect());
    const foot = panel.getBoundingClientRect().bottom;
    return boxes.every(({ top, bottom }) => top >= foot && bottom <= innerHeight + 1);
}"""


@pytest.fixture(scope="module")
def charts(site):
    """Each page's charts, by the page's name."""
    found = {p.stem: EMBEDDED.search(p.read_text("utf-8")) for p in site.glob("chapters/*.html")}
    return {name: json.loads(match[1]) for name, match in sorted(found.items()) if match}


@pytest.fixture(scope="module")
def visit(open_page):
    """Open a chapter on a small phone."""

    def open_chapter(name, **options):
        page = open_page(f"chapters/{name}.html", PHONE, 640, **options)
        return page, page.errors

    return open_chapter


def chart_of(function, *arguments, **options):
    """Return what a function of `hdreg.interactive` displays."""
    InteractiveShell.instance()
    try:
        with capture_output() as captured:
            function("fig-example", *arguments, **options)
    finally:
        InteractiveShell.clear_instance()
    (output,) = captured.outputs
    return output.data


def drawing(figure):
    figure.page.evaluate(FRAMES)
    return figure.evaluate(DRAWING)


def live(page, name):
    page.wait_for_selector(f"#{name}.is-live")
    return page.locator(f"#{name}")


def having(part, charts):
    """Yield each page's name with those of its charts that have `part`, if there are any."""
    for name, found in charts.items():
        if some := [chart for chart in found if part in chart]:
            yield name, some


def tables(chart):
    layers = [each for panel in chart.get("panels", []) for each in panel["spec"]["layer"]]
    return [pd.read_csv(io.StringIO(each["data"]["values"])) for each in layers]


def test_there_are_at_least_eight(charts):
    assert len({chart["name"] for found in charts.values() for chart in found}) >= 8


def test_every_control_moves_its_drawing_by_keyboard_and_moves_it_back(charts, visit):
    for name, found in having("controls", charts):
        page, faults = visit(name)
        for chart in found:
            figure = live(page, chart["name"])
            expect(figure.locator("img")).to_be_hidden()
            assert figure.get_by_role("img").first.get_attribute("aria-label")
            for number, control in enumerate(chart["controls"]):
                widget = figure.get_by_label(control["label"], exact=True)
                page.keyboard.press("Tab") if number else widget.focus()
                expect(widget).to_be_focused()
                page.keyboard.press("Home")
                first, said = drawing(figure), figure.get_by_role("status").inner_text()
                page.keyboard.press("End")
                assert drawing(figure) != first, (chart["name"], control["label"])
                assert figure.get_by_role("status").inner_text() not in ("", said)
                if not control["menu"]:
                    expect(widget).to_have_attribute("aria-valuetext", control["values"][-1])
                page.keyboard.press("Home")
                assert drawing(figure) == first, (chart["name"], control["label"])
                page.keyboard.press("End")
            for part in figure.locator(".live-panels svg, input, select").all():
                box = part.bounding_box()
                assert box["x"] >= 0 and box["x"] + box["width"] <= PHONE, chart["name"]
            for panel in figure.locator(".live-panels > div").all():
                assert panel.evaluate(TOGETHER), chart["name"]
        assert not faults, name
        page.close()


def test_next_and_back_go_through_every_step_without_moving(charts, visit):
    pages = dict(having("steps", charts))
    assert {"09-pls", "10-shrinkage"} <= set(pages)
    for name, found in pages.items():
        page, faults = visit(name)
        for chart in found:
            figure = live(page, chart["name"])
            expect(figure.locator("img")).to_be_hidden()
            back, forward = (figure.get_by_role("button", name=n) for n in ("Back", "Next"))
            status, heights = figure.get_by_role("status"), set()
            expect(back).to_be_disabled()
            forward.focus()
            for step in chart["steps"]:
                expect(status).to_have_text(f"{step['title']}. {step['sentence']}")
                picture = figure.locator(".live-pictures:visible")
                assert picture.get_attribute("aria-label").startswith(step["title"])
                heights.add(round(figure.locator(".live").bounding_box()["height"]))
                page.keyboard.press("Enter")
            assert len(heights) == 1, chart["name"]
            expect(forward).to_be_disabled()
            expect(forward).to_be_focused()
            back.click()
            expect(status).to_contain_text(chart["steps"][-2]["sentence"])
            page.keyboard.press("Home")
            page.keyboard.press("ArrowRight")  # which must not turn the page as well
            expect(status).to_contain_text(chart["steps"][1]["sentence"])
            for part in figure.locator(".live-pictures > div, .live-buttons button").all():
                box = part.bounding_box()
                assert box["x"] >= 0 and box["x"] + box["width"] <= PHONE, chart["name"]
        assert not faults, name
        page.close()


def test_each_step_has_its_own_picture_and_readable_numbers():
    table = pd.DataFrame({"t": [-2.8, 100.0, -1e-9, np.nan]}, index=[1, 2, 3, 4])
    steps = [interactive.Step("One", "w is (-0.6, 0.8).", table), interactive.Step("Two", "Done.")]

    def draw(ax, number):
        ax.plot([0, 1], [0, number])

    data = chart_of(interactive.step_through, steps, draw)
    first, second = data[CHART_MIME]["steps"]
    assert first["sentence"] == "w is (−0.6, 0.8)."
    assert first["table"]["rows"] == [["1", "−2.8"], ["2", "100"], ["3", "0"], ["4", ""]]
    assert first["pictures"] != second["pictures"]
    assert data == chart_of(interactive.step_through, steps, draw)  # the same in every build
    with pytest.raises(ValueError, match="at least two steps"):
        interactive.step_through("fig-example", steps[:1], draw)


def test_after_back_a_slider_and_its_picture_agree(visit):
    page, _ = visit("08-pcr", disk=True)
    figure = live(page, "fig-pcr-path")
    slider, pictures = figure.get_by_role("slider"), {}
    for key in ("Home", "End"):
        slider.press(key)
        pictures[slider.input_value()] = drawing(figure)
    page.locator("a.right-next").click()
    page.wait_for_url("**/09-pls.html")
    page.go_back()
    assert drawing(live(page, "fig-pcr-path")) == pictures[slider.input_value()]
    page.close()


def test_the_constrained_solutions_are_read_out_to_the_last_digit():
    data = load_diabetes()
    Z, y = scale(data.X[["bmi", "s6"]]), data.y.to_numpy() - data.y.mean()
    gram, radii = Z.T @ Z, range(1, 61)
    centre = np.linalg.solve(gram, Z.T @ y)
    angles = np.linspace(0, 2 * np.pi, 721)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    edges = {"ridge": circle, "lasso": circle / np.abs(circle).sum(axis=1, keepdims=True)}

    def rise(b):
        return ((b - centre) @ gram * (b - centre)).sum(axis=-1)

    chart = chart_of(interactive.budget, pd.Series(centre, ["a", "b"]), rise, edges, radii, 1)
    texts = chart[CHART_MIME]["readouts"][0]["texts"].values()
    said = np.array([re.findall(r"\d+\.\d", text) for text in texts], dtype=float)
    ridge = [np.linalg.solve(gram + lam * np.eye(2), Z.T @ y) for lam in np.logspace(5, -3, 4000)]
    exact = [
        np.interp(radii, np.linalg.norm(path, order, axis=0), coefficient)
        for path, order in [(np.transpose(ridge), 2), (lars_path(Z, y, method="lasso")[2], 1)]
        for coefficient in path
    ]
    assert np.abs(said - np.transpose(exact)).max() < 0.055  # 0.05 is rounding


def test_pointing_at_a_flower_chooses_it(visit):
    page, _ = visit("07-pca")
    figure = live(page, "fig-pca-biplots")
    slider = figure.get_by_label("Flower", exact=True)
    assert "virginica" in slider.get_attribute("aria-valuetext")
    figure.locator("[class*=hover0] > path").first.hover()
    expect(slider).to_have_attribute("aria-valuetext", re.compile("setosa"))
    page.close()


def test_the_image_shows_on_paper_and_without_scripts(visit, site):
    page, _ = visit("08-pcr")
    figure = live(page, "fig-pcr-path")
    page.emulate_media(media="print")
    expect(figure.locator("img")).to_be_visible()
    expect(figure.locator(".live")).to_be_hidden()
    page.close()
    page = page.context.browser.new_page(java_script_enabled=False)
    page.goto((site / "chapters" / "08-pcr.html").as_uri())
    expect(page.locator("#fig-pcr-path img")).to_be_visible()
    page.close()


def test_only_pages_with_a_chart_load_the_scripts(site, charts):
    loading = {p.stem for p in site.rglob("*.html") if "_static/vega.js" in p.read_text("utf-8")}
    assert loading == set(charts)


def test_the_exports_get_the_image_and_none_of_the_chart(site, charts):
    for name, found in charts.items():
        article = read_article(site, f"chapters/{name}")  # what the PDF and the slides are made of
        notebook = nbformat.read(site / FOLDER / f"{name}.ipynb", 4)
        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        images = {"".join(o.get("data", {}).get("image/png", "").split()) for o in outputs}
        for chart in found:
            file = site / "chapters" / article.select_one(f"#{chart['name']} img")["src"]
            assert base64.b64encode(file.read_bytes()).decode() in images
        for text in (str(article), json.dumps(notebook)):
            assert not re.search(r"live-charts|hdreg\.chart|interactive\.\w+\(", text)


def test_no_sensor_is_embedded(charts):
    """No twelve successive readings of a sensor appear in a column, in any units."""

    def runs(values):
        steps = np.diff(np.asarray(values, dtype=float))
        if len(steps) < 11:
            return np.empty((0, 11))
        windows = np.lib.stride_tricks.sliding_window_view(steps, 11)
        windows = windows[np.array([len(set(w.round(9))) == 11 for w in windows])]
        shapes = np.nan_to_num(windows / np.linalg.norm(windows, axis=1, keepdims=True))
        return shapes[np.abs(shapes).max(axis=1) < 0.9]  # one jump looks like any other

    def leaks(columns):
        return sensors.query(np.vstack([runs(c) for c in columns]), distance_upper_bound=0.01)[0]

    X = load_plant().X
    sensors = KDTree(np.vstack([runs(X[name]) for name in X]))
    assert np.isfinite(leaks([(X.iloc[:, 0] - X.iloc[:, 0].mean()).head(50) / 3])).any()
    embedded = [table for found in charts.values() for chart in found for table in tables(chart)]
    assert not np.isfinite(leaks([t[c] for t in embedded for c in t.select_dtypes("number")])).any()
    assert max(table.shape[1] for table in embedded) <= 6  # four corners, and two controls


def test_the_records_keep_only_the_name():
    gains = pd.DataFrame([[7.25, 1.5], [31.75, 0.5]], index=[50, 100], columns=[1, 2])
    data = chart_of(interactive.tolls, gains, pd.DataFrame({"BIC": [1, 1]}))
    assert "31.75" in json.dumps(data[CHART_MIME])
    shown = nbformat.v4.new_output("display_data", data)
    assert transcript([shown]) == ["interactive: fig-example"]


def test_a_layer_cannot_overwrite_its_own_data():
    with pytest.raises(ValueError, match="cannot replace"):
        layer("point", {"x": [1]}, derive={"x": "2 * datum.x"})


def test_a_chart_without_a_static_figure_fails_the_build(mini):
    chapter = mini.root / "chapters" / "02-two.md"
    code = "from hdreg.interactive.chart import show\nshow('fig-absent', [], [], [])"
    cell = f"\n```{{code-cell}} ipython3\n:tags: [remove-cell]\n{code}\n```\n"
    chapter.write_text(chapter.read_text("utf-8") + cell, "utf-8")
    assert "fig-absent, but the page has no such figure" in mini.build(fails=True)
