"""The parts of an interactive figure: layers, panels, controls and the sentences beneath them."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.colors import to_hex
from matplotlib.markers import MarkerStyle
from matplotlib.transforms import Affine2D

from hdreg.page import CHART_MIME

Spec = dict[str, Any]

_DASHES = {"-": [], "--": [6, 4], ":": [2, 3], "-.": [7, 3, 2, 3]}
_THEME = {
    "aria": False,  # the figure has its alt text, and its readout says the rest
    "font": "sans-serif",
    "view": {"stroke": None},
    "title": {"anchor": "start", "frame": "group", "fontSize": 13},
    "axis": {
        **{"labelFontSize": 12, "titleFontSize": 13, "titleFontWeight": "normal"},
        **{"gridColor": "#e8e8e8", "domainColor": "#555555", "tickCount": 5},
    },
}


@dataclass
class Control:
    """A slider, or a menu. Expressions know its position, counted from zero, as `name`."""

    name: str
    label: str
    values: list[str]
    start: int = 0
    menu: bool = False


@dataclass
class Layer:
    """One kind of mark, and its entry in the key if it has one."""

    spec: Spec
    key: Spec | None


def layer(
    mark: str,
    data: Spec,
    *,
    where: str = "true",
    derive: dict[str, str] | None = None,
    label: str | None = None,
    color: str = "black",
    marker: str | None = None,
    linestyle: str = "-",
    **properties: Any,
) -> Layer:
    """Draw the rows of `data` for which `where` holds. Columns x, y, x2, y2 and text are drawn.

    `derive` adds columns by Vega expression. The keywords that `hdreg.plots.look` gives mean what
    they do in Matplotlib, and the others are properties of the Vega-Lite `mark`.
    """
    table = pd.DataFrame({name: np.asarray(column) for name, column in data.items()})
    derive = derive or {}
    if twice := sorted(derive.keys() & set(table)):  # Vega would apply it again at every move
        raise ValueError(f"A derived column cannot replace a column of the data: {twice}.")
    style: Spec = {"type": mark, "color": to_hex(color), "opacity": 1, "clip": True}
    if mark == "point":
        style |= {"shape": _shape(marker or "o"), "filled": True, "size": 60}
    elif mark in ("line", "rule"):
        style |= {"strokeDash": _DASHES[linestyle], "strokeWidth": 1.8 if mark == "line" else 1}
        style |= {"order": False}
    style |= properties
    channels = [c for c in ("x", "y", "x2", "y2", "text", "detail") if c in [*table, *derive]]
    numbers = dict.fromkeys(table.select_dtypes("number"), "number")
    spec = {
        "data": {
            "values": table.to_csv(index=False, float_format="%.4g", lineterminator="\n"),
            "format": {"type": "csv", "parse": numbers},
        },
        "transform": [{"filter": where}, *({"calculate": e, "as": c} for c, e in derive.items())],
        "mark": style,
        "encoding": {channel: {"field": channel} for channel in channels},
    }
    return Layer(spec, {"label": label, **style} if label else None)


def axis(title: str | None, domain: Sequence[Any], scale: str = "linear", **options: Any) -> Spec:
    """Describe an axis. Its limits are fixed, so that only the data move."""
    return {
        "type": "temporal" if scale == "utc" else "quantitative",
        "scale": {"type": scale, "domain": list(domain), "nice": False},
        "axis": {"title": title, "labelFlush": False, **options},
    }


def named_axis(title: str | None, names: Sequence[str], **options: Any) -> Spec:
    """Describe an axis on which 0, 1, 2, ... stand for `names`."""
    labels: Spec = {"labelExpr": f"{json.dumps(list(names))}[datum.value]", "grid": False}
    places: Spec = {"values": list(range(len(names))), "tickCount": len(names)}
    return axis(title, (-0.6, len(names) - 0.4), **labels, **places, **options)


def span(*series: Any) -> tuple[float, float]:
    """Return limits that hold all the values, with a margin."""
    values = np.concatenate([np.ravel(each) for each in series])
    low, high = np.nanmin(values), np.nanmax(values)
    return float(low - 0.06 * (high - low)), float(high + 0.06 * (high - low))


def panel(
    layers: Iterable[Layer],
    x: Spec,
    y: Spec,
    *,
    title: str | None = None,
    equal: bool = False,
    wide: bool = False,
    foot: int = 42,
) -> Spec:
    """Put layers on one pair of axes: of `equal` scales, or `wide` enough to fill a row."""
    layers = list(layers)
    for channel, shared in {"x": x, "y": y}.items():
        users = [e[channel] for each in layers if channel in (e := each.spec["encoding"])]
        for encoding in users:
            encoding["type"] = shared["type"]
        users[0] |= shared  # layers share their scales and axes
    spec = {
        "layer": [each.spec for each in layers],
        "autosize": "none",
        "padding": {"left": 54, "right": 14, "top": 24 if title else 10, "bottom": foot},
        "config": _THEME,
        **({"title": title} if title else {}),
    }
    aspect = np.ptp(y["scale"]["domain"]) / np.ptp(x["scale"]["domain"]) if equal else None
    keys = [each.key for each in layers if each.key]
    return {"spec": spec, "aspect": aspect, "wide": wide, "keys": keys}


def readout(say: Callable[..., str], *controls: Control) -> Spec:
    """Write a sentence for every position of some controls; `say` is given the positions."""
    positions = product(*(range(len(control.values)) for control in controls))
    texts = {",".join(map(str, at)): true_minus(say(*at)) for at in positions}
    return {"by": [control.name for control in controls], "texts": texts}


def true_minus(text: str) -> str:
    """Write negative numbers with a minus sign, where Python writes a hyphen."""
    return re.sub(r"(?<!\w)-(?=\d)", "−", text)


def show(name: str, panels: list[Spec], controls: list[Control], readouts: list[Spec]) -> None:
    """Offer the site a chart to put in place of the image in the figure called `name`."""
    params = [{"name": control.name, "value": int(control.start)} for control in controls]
    keys = {key["label"]: key for each in panels for key in each.pop("keys")}
    chart = {
        "name": name,
        "panels": [{**each, "spec": {**each["spec"], "params": params}} for each in panels],
        "keys": list(keys.values()),
        "controls": [vars(control) for control in controls],
        "readouts": readouts,
    }
    publish(chart)


def publish(chart: Spec) -> None:
    """Display a chart's description, for the site's builder to find among the cell's outputs."""
    plain = json.loads(json.dumps(chart, allow_nan=False, default=np.generic.item))
    display({CHART_MIME: plain, "text/plain": f"interactive: {chart['name']}"}, raw=True)


def _shape(marker: str) -> str:
    """Trace a Matplotlib marker as an SVG path, so that a method keeps its own."""
    if marker in "o.":
        return "M-1,0A1,1 0 0 0 1,0A1,1 0 0 0 -1,0Z"
    style = MarkerStyle(marker)
    corners = style.get_path().to_polygons(style.get_transform() + Affine2D().scale(2, -2))[0]
    return "M" + "L".join(f"{x:.2f},{y:.2f}" for x, y in np.asarray(corners)) + "Z"
