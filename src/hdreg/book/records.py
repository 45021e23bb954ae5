"""The recorded outputs that nbval holds each chapter to."""

import difflib
import json
import math
import re
from pathlib import Path
from typing import Any

from hdreg.book.chapter import Chapter
from hdreg.book.kernel import FIGURE_MIME
from hdreg.book.myst import glued
from hdreg.page import CLAIM_MIME

RTOL, ATOL = 1e-6, 1e-9
Record = list[list[str]]  # the lines of output of each code cell

_PLANTS = ("dow", "simulation")
_NUMBER = re.compile(r"(-?\d+\.\d+(?:e[-+]?\d+)?|-?\d+e[-+]?\d+)")


def plants(root: Path, chapter: Chapter) -> tuple[str, ...]:
    """Return the process data to test a chapter on; "any" if its recorded run used none."""
    return _PLANTS if any(record_path(root, chapter, p).exists() for p in _PLANTS) else ("any",)


def record_path(root: Path, chapter: Chapter, plant: str) -> Path:
    return root / "tests" / "records" / f"{chapter.name}.{plant}.json"


def read_record(path: Path) -> Record:
    return json.loads(path.read_text("utf-8")) if path.is_file() else []


def transcript(outputs: list[Any]) -> list[str]:
    """Reduce a cell's outputs to lines of text: prints, tables, quotes, claims and figures."""
    lines = []
    for output in outputs:
        data = output.get("data", {})
        if quoted := glued(output):
            lines.append(f"{quoted['name']} = {data[quoted['mime_prefix'] + 'text/plain']}")
        elif CLAIM_MIME in data:
            lines.append("claim {holds}: {statement}".format(**data[CLAIM_MIME]))
        elif FIGURE_MIME in data:
            lines += [f"figure: {panel}" for panel in data[FIGURE_MIME]]
        elif "<table" in data.get("text/html", ""):  # the plain form may be cut short, or absent
            html = " ".join(re.sub(r"(?s)<style.*?</style>", "", data["text/html"]).split())
            lines += re.sub(r"<[^>]*>", " ", html.replace("</tr>", "\n")).splitlines()
        elif output["output_type"] == "error":
            lines.append(f"{output['ename']}: {output['evalue']}")
        else:
            lines += output.get("text", data.get("text/plain", "")).splitlines()
    return [" ".join(line.split()) for line in lines if line.strip()]


def differences(recorded: list[str], current: list[str]) -> list[str]:
    """Return the lines that moved by more than rounding noise, as a diff."""
    if len(recorded) == len(current) and all(map(_alike, recorded, current)):
        return []
    settled = [next((old for old in recorded if _alike(old, new)), new) for new in current]
    return [line for line in difflib.ndiff(recorded, settled) if line[0] in "+-"]


def rerecord(path: Path, chapter: Chapter) -> list[str]:
    """Store an executed chapter's outputs, and return a report of what moved."""
    old, new = read_record(path), [transcript(cell.node.outputs) for cell in chapter.code]
    moved = differences([*(x for cell in old for x in cell)], [*(x for cell in new for x in cell)])
    for index, (before, after) in enumerate(zip(old, new, strict=False)):
        if not differences(before, after):
            new[index] = before  # so that noise never shows in a commit
    path.parent.mkdir(parents=True, exist_ok=True)
    for plant in ("any",) if chapter.reads.plant else _PLANTS:  # it may have changed its data
        path.with_name(f"{chapter.name}.{plant}.json").unlink(missing_ok=True)
    path.write_text(json.dumps(new, indent=1, ensure_ascii=False) + "\n", "utf-8", newline="\n")
    return moved + ([f"{len(old)} cells became {len(new)}"] if len(old) != len(new) else [])


def _alike(old: str, new: str) -> bool:
    """Words and integers must be equal; decimals, close."""
    before, after = _NUMBER.split(old), _NUMBER.split(new)
    return before[::2] == after[::2] and all(
        math.isclose(float(a), float(b), rel_tol=RTOL, abs_tol=ATOL)
        for a, b in zip(before[1::2], after[1::2], strict=True)
    )
