"""Time `hdreg build` against a stock serial Jupyter Book build of the same chapters."""

import json
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import yaml

from hdreg.book.scaffold import init_course
from hdreg.datasets.locate import plant_workbook

ROOT = Path(__file__).resolve().parents[1]
EDITED = "chapters/08-pcr.md"
# nbgrader looks for alembic on PATH.
ACTIVATED = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}


def timed(folder, program, *arguments):
    """Return a command's wall time, and how many chapters it says that it ran."""
    started = time.perf_counter()
    command = [Path(sys.executable).with_name(program), *arguments]
    done = subprocess.run(command, cwd=folder, env=ACTIVATED, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return time.perf_counter() - started, len(re.findall(r"(?m)^Ran ", done.stdout))


def serve_latency(folder, saves=3):
    """Return the median time from saving a prose edit until `hdreg serve` has the new page."""
    command = [Path(sys.executable).with_name("hdreg"), "serve", "--port", "0"]
    times = []
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        builds = (line.split()[1] for line in server.stdout if line.startswith("Serving"))
        page = next(builds) + EDITED.replace(".md", ".html")
        ask = Request(page, headers={"Accept": "application/json"})  # as an open page does

        def version():
            return json.load(build_opener(ProxyHandler({})).open(ask))["version"]

        time.sleep(10)  # an author is not ready to save the moment that the server starts
        for _ in range(saves):
            before, started = version(), time.perf_counter()
            with (folder / EDITED).open("a", encoding="utf-8") as chapter:
                chapter.write("\nOne more sentence.\n")
            while version() == before:
                time.sleep(0.05)
            times.append(time.perf_counter() - started)
            next(builds)
        server.terminate()
    return statistics.median(times)


def make_stock(folder):
    """Take hdreg out of the build, leaving only the quiz directive that the chapters use."""
    config = yaml.safe_load((folder / "_config.yml").read_bytes())
    extensions = config["sphinx"]["config"]["extensions"]
    extensions[extensions.index("hdreg.book.web.extension")] = "hdreg.book.web.quiz"
    config["execute"] = {"execute_notebooks": "force", "timeout": 300}
    config["sphinx"]["config"]["nb_execution_raise_on_error"] = True
    config["parse"]["myst_substitutions"] = {"plant": "process", "title": "Stock"}
    (folder / "_config.yml").write_text(yaml.safe_dump(config), "utf-8")
    for page in folder.glob("chapters/*.md"):
        text = re.sub(r"(?m)^:(kind|difficulty|objective|style):.*\n", "", page.read_text("utf-8"))
        text = re.sub(r"(?ms)^(`{3,}|:{3,})\{slide\}.*?^\1$", "", text)
        page.write_text(text, "utf-8")


def rows():
    """Yield each case. A target is the ratio of stock's time to ours."""
    with tempfile.TemporaryDirectory() as scratch:
        ours, stock = Path(scratch, "ours"), Path(scratch, "stock")
        init_course(ROOT, ours)
        if workbook := plant_workbook(ROOT):
            shutil.copy(workbook, ours / "data")
        shutil.copytree(ours, stock)
        make_stock(stock)
        theirs, _ = timed(stock, "jupyter-book", "build", ".")
        cold = None
        for work, addition, options, share in [
            ("Cold build", "", [], 0.5),
            ("Nothing changed", "", [], 0.03),
            ("Prose edit", "\nOne more sentence.\n", [], 0.1),
            ("Code edit in one chapter", "\n```{code-cell}\nprint(1)\n```\n", [], 0.2),
            ("Instructor edition", "", ["--edition", "instructor"], None),
            ("Slides", "", ["--format", "slides"], None),
            ("PDF", "", ["--format", "pdf"], None),
        ]:
            with (ours / EDITED).open("a", encoding="utf-8") as chapter:
                chapter.write(addition)
            seconds, ran = timed(ours, "hdreg", "build", *options)
            cold = cold or seconds
            yield {
                "work": f"{work} ({ran} chapters run)",
                "ours": seconds,
                "peer": "Stock Jupyter Book",
                "theirs": theirs,
                "target": share and 1 / share,
            }
        yield {
            "work": "Prose edit shown by `hdreg serve`",
            "ours": serve_latency(ours),
            "peer": "Our cold build",
            "theirs": cold,
            "target": 20,
        }
