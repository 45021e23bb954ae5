"""A progress bar that only long work shows."""

import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from time import monotonic
from typing import TypeVar

from hdreg._numerics.threads import in_worker

PATIENCE = 1.5  # seconds
Item = TypeVar("Item")
_the_bar = threading.Lock()  # held by whoever shows one, as a notebook cannot draw two


def tracked(items: Sequence[Item], what: str, unit: str) -> Iterator[Item]:
    """Pass on the items, and show how many are done once the work on them has proved slow."""
    for done in with_progress(range(1, len(items) + 1), what, unit, len(items)):
        yield items[done - 1]


def with_progress(
    counts: Iterable[int], what: str, unit: str, total: int | None = None
) -> Iterator[int]:
    """Pass on a rising count of work done, and show it once the work has proved slow.

    There is one bar at a time. Work inside other work shows its own only until the outer bar
    appears, and never from a worker thread, which could keep the outer bar from appearing.
    """
    counts, deadline = iter(counts), monotonic() + PATIENCE
    for done in counts:
        yield done
        is_slow = monotonic() > deadline and done != total
        if is_slow and not in_worker.get() and _the_bar.acquire(blocking=False):
            try:
                yield from _with_bar(counts, what, unit, total, done)
            finally:
                _the_bar.release()


def _with_bar(
    counts: Iterator[int], what: str, unit: str, total: int | None, done: int
) -> Iterator[int]:
    from tqdm import tqdm

    # Jupyter paints standard error red, and keeps the empty red band after the bar has gone.
    in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
    stream = sys.stdout if in_notebook else sys.stderr
    with tqdm(None, what, total, leave=False, file=stream, initial=done, unit=f" {unit}") as bar:
        for done in counts:
            bar.update(done - bar.n)
            yield done
