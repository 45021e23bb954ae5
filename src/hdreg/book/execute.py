"""Run chapters, in parallel, and keep their outputs until something that they read changes."""

import json
import os
import re
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.pool import ThreadPool
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError, CellTimeoutError, DeadKernelError
from nbformat import NotebookNode

from hdreg._config.paths import KEYS, PACKAGED_COURSE
from hdreg._errors import CourseError
from hdreg.book import kernel, launcher
from hdreg.book.cache import digest, keep, recall
from hdreg.book.chapter import Cell, Chapter
from hdreg.book.course import Course
from hdreg.book.reads import Reads, is_unchanged, signature
from hdreg.book.tracebacks import failing_line
from hdreg.exercises.verdict import NOT_YET, RIGHT

CELL_TIMEOUT = 300  # seconds; a chapter can set its own with `mystnb: {execution_timeout: ...}`
_KEPT = 12  # runs of each chapter, so that a switch of data or edition runs nothing twice
Outputs = list[list[NotebookNode]]  # of each code cell
Keys = Mapping[str, bytes] | None  # modules of answer keys, to stand in for the course's own


@dataclass
class _Run:
    """A chapter's outputs, and all that they came from besides the code."""

    outputs: Outputs
    reads: Reads
    plant_digest: str
    keys: dict[str, bytes]  # the stand-ins that it imported

    def holds(self, course: Course, keys: Keys) -> bool:
        return (
            (not self.reads.plant or self.plant_digest == course.plant_digest)
            and self.keys.items() <= (keys or {}).items()
            and is_unchanged(course.root, self.reads.inputs)
        )


def execute(course: Course, chapters: Sequence[Chapter], keys: Keys = None, how: str = "") -> None:
    """Fill in the chapters' outputs and reads, running only those that the cache lacks.

    `how` tells the user what sets these runs apart.
    """
    chapters = [chapter for chapter in chapters if chapter.code]
    pending = [chapter for chapter in chapters if not load(course, chapter, keys)]
    if not pending:
        return
    # The longest go first, so that no worker is left alone with one at the end.
    pending.sort(key=lambda chapter: -sum(len(cell.node.source) for cell in chapter.code))
    environment = os.environ | launcher.ONE_THREAD | kernel.environment(course.workbook is None)

    def attempt(chapter: Chapter) -> str:
        started = time.perf_counter()
        try:
            _store(course, chapter, keys, _run(course, chapter, keys, environment))
        except CourseError as error:
            return f"When run{how}: {error}" if how else str(error)
        seconds = time.perf_counter() - started
        print(f"Ran {chapter.name}{how} in {seconds:.1f} s\n", end="", flush=True)
        return ""

    print(f"Running {len(pending)} of {len(chapters)} chapters{how}", flush=True)
    with launcher.room_for_sockets():
        launcher.warm_up("\n".join(c.node.source for p in pending for c in p.code), environment)
        # This pool's threads are daemons, so Ctrl-C does not wait for a chapter to finish.
        with ThreadPool() as pool:
            failures = list(filter(None, pool.map(attempt, pending, chunksize=1)))
    if failures:
        raise CourseError("\n".join(failures))


def load(course: Course, chapter: Chapter, keys: Keys = None) -> bool:
    """Attach the results of a cached run of the same code, if nothing that it read has changed."""
    for entry in (course.runs_folder / chapter.name).glob(f"{_key(course, chapter, keys)}-*"):
        if (run := recall(entry)) and run.holds(course, keys):
            _attach(chapter, run)
            entry.touch()
            return True
    return False


def _key(course: Course, chapter: Chapter, keys: Keys) -> str:
    cells = [[c.node.source, c.exercise, c.in_solution, _tags(c)] for c in chapter.code]
    return digest([course.libraries_digest, json.dumps([keys is None, cells])])


def _tags(cell: Cell) -> list[str]:
    """Return the tags that change how a cell runs."""
    return [tag for tag in cell.tags if tag in ("raises-exception", "skip-execution")]


def _store(course: Course, chapter: Chapter, keys: Keys, run: _Run) -> None:
    inputs = digest([*sorted(map(repr, run.reads.inputs)), run.plant_digest, *run.keys.values()])
    folder = course.runs_folder / chapter.name
    keep(folder / f"{_key(course, chapter, keys)}-{inputs}", run)
    with suppress(FileNotFoundError):  # `hdreg serve` may be tidying too
        for old in sorted(folder.iterdir(), key=os.path.getmtime)[:-_KEPT]:
            old.unlink()
    _attach(chapter, run)


def _attach(chapter: Chapter, run: _Run) -> None:
    chapter.reads = run.reads
    for cell, outputs in zip(chapter.code, run.outputs, strict=True):
        cell.node.outputs = outputs


def _run(course: Course, chapter: Chapter, keys: Keys, environment: dict[str, str]) -> _Run:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        log, stand_ins = Path(scratch, "reads"), Path(scratch, KEYS)
        environment = environment | {"IPYTHONDIR": os.path.join(scratch, "ipython")}
        if keys is not None:
            stand_ins.mkdir()
            for name, source in keys.items():
                (stand_ins / name).write_bytes(source)
            environment["HDREG_KEYS"] = str(stand_ins)
        outputs = _drive(course, chapter, log, environment)
        reads = Reads.from_log(log)
    for cell, shown in zip(chapter.code, outputs, strict=True):
        if fault := _fault(cell, shown):
            raise CourseError(f"{chapter.where(cell)} {fault}")

    imported = {}
    for name, was in list(reads.inputs):
        file = course.root / name
        if file.is_relative_to(scratch) or (reads.plant and file.resolve() == course.workbook):
            reads.inputs.remove((name, was))
        if keys and was and file.parent == stand_ins and file.name in keys:
            imported[file.name] = keys[file.name]
        elif file.parent == PACKAGED_COURSE / KEYS:  # a course's own module would replace it
            reads.inputs.add((f"{KEYS}/{file.name}", signature(course.root / KEYS / file.name)))
    plant = course.plant_digest if reads.plant else ""
    return _Run(outputs, reads, plant, imported)


def _drive(course: Course, chapter: Chapter, log: Path, environment: dict[str, str]) -> Outputs:
    """Run a chapter in a new kernel, and blame any failure on the cell that was running."""
    timeout = chapter.metadata.get("mystnb", {}).get("execution_timeout", CELL_TIMEOUT)
    client = NotebookClient(
        nbformat.v4.new_notebook(),
        km=launcher.kernel_manager(str(log.parent)),
        timeout=timeout,
        coalesce_streams=True,
        record_timing=False,
        shutdown_kernel="immediate",
    )

    def run(code: str, tags: Sequence[str] = ()) -> list[NotebookNode]:
        cells = client.nb.cells
        cells.append(nbformat.v4.new_code_cell(code, metadata={"tags": [*tags]}))
        return client.execute_cell(cells[-1], len(cells) - 1).outputs

    cell, exercise, outputs = chapter.code[0], None, []
    try:
        with client.setup_kernel(cwd=course.root, env=environment, cleanup_kc=True):
            run(f"{kernel.START}\n{kernel.RECORD.format(str(log))}")
            for cell in chapter.code:
                if exercise and exercise != cell.exercise:
                    run(kernel.LEAVE_EXERCISE)
                if cell.exercise and exercise != cell.exercise:
                    run(kernel.ENTER_EXERCISE)
                exercise = cell.exercise
                outputs.append(run(cell.node.source, _tags(cell)))
    except CellExecutionError as error:
        raise CourseError(f"{chapter.where(cell)}: {_explain(error, chapter)}") from error
    except CellTimeoutError as error:
        raise CourseError(f"{chapter.where(cell)} ran over {timeout} s.") from error
    except DeadKernelError as error:
        raise CourseError(f"{chapter.where(cell)}: the kernel died.") from error
    return outputs


def _explain(error: CellExecutionError, chapter: Chapter) -> str:
    line = failing_line(error.traceback)
    message = f"{error.ename}: {error.evalue}" + (f" (at `{line}`)" if line else "")
    name = re.match(r"name '(\w+)'", error.evalue) if error.ename == "NameError" else None
    exercises = "\n".join(cell.node.source for cell in chapter.code if cell.exercise)
    if name and re.search(
        rf"(?m)^(?:\w+, )*{name[1]}(?:, \w+)* = |import .*\b{name[1]}\b", exercises
    ):
        message += ". A name that an exercise or its solution assigns is deleted after it."
    return message


def _fault(cell: Cell, outputs: list[NotebookNode]) -> str | None:
    """Find what fails the build although it raised no exception."""
    streams = {o.name: o.text for o in outputs if o.output_type == "stream"}
    printed = streams.get("stdout", "")
    if "stderr" in streams:
        return f"warned: {streams['stderr'].strip()}"
    if cell.is_starter and RIGHT in printed:
        return "is a starter that passes its check untouched."
    if cell.in_solution and NOT_YET in printed:
        return f"is a solution that fails its check: {printed[printed.index(NOT_YET) :].strip()}"
    return None
