"""How hdreg uses the cores: BLAS on one thread, and long work spread across folds.

BLAS's own threads gain little on matrices of a fold's size, and they wait for each other at every
call, so beside one busy process they can be many times slower than a single thread. Folds never
wait for each other. They get as many threads as the user allowed BLAS, so OMP_NUM_THREADS and
threadpoolctl's `threadpool_limits` still set the limit.
"""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache
from typing import Any, TypeVar

import psutil
import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, which must be loaded to be found
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

# Multiplications for one item. Below this, most of its time is spent in Python, which runs one
# thread at a time, and threads only get in each other's way.
LONG = 3e7

in_worker = ContextVar("in_worker", default=False)


class _Limit:
    """Holds BLAS to one thread from the first call that enters until the last one leaves."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.calls = 0
        self.allowed: list[int] = []  # the threads that each BLAS had before

    def enter(self) -> None:
        with self.lock:
            if not self.calls:
                self.allowed = [library.get_num_threads() or 1 for library in _libraries()]
                for library in _libraries():
                    library.set_num_threads(1)
            self.calls += 1

    def leave(self) -> None:
        with self.lock:
            self.calls -= 1
            if not self.calls:
                for library, threads in zip(_libraries(), self.allowed, strict=True):
                    library.set_num_threads(threads)


_limit = _Limit()


@cache
def _libraries() -> list[Any]:
    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS on one thread, in a `with` block or as a decorator. These may be nested."""
    _limit.enter()
    try:
        yield
    finally:
        _limit.leave()


def across(
    function: Callable[[Item], Result], items: Iterable[Item], work: float, memory: float = 0
) -> Iterator[Result]:
    """Yield `function(item)` for each item in order, using the cores if the work is long.

    `work` is about the number of multiplications for one item, and `memory` the bytes that it
    needs. The function must change nothing that another item reads.
    """
    threads = _threads_for(memory) if work >= LONG and not in_worker.get() else 1
    if threads == 1:
        yield from map(function, items)
        return

    def run(item: Item) -> Result:
        in_worker.set(True)
        with one_thread():
            return function(item)

    pool = ThreadPoolExecutor(threads)
    started: deque[Future[Result]] = deque()
    try:
        for item in items:
            # The context carries NumPy's error settings into the thread.
            started.append(pool.submit(copy_context().run, run, item))
            if len(started) > threads:  # one waits its turn, so that no thread is idle
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
    finally:  # after an error or Ctrl-C, start nothing more
        pool.shutdown(wait=False, cancel_futures=True)


def _threads_for(memory: float) -> int:
    """Return as many threads as the user allows, and as fit in half of the free memory."""
    with one_thread():
        allowed = min(_limit.allowed, default=1)
    if memory and allowed > 1:
        allowed = min(allowed, int(psutil.virtual_memory().available / 2 / memory))
    return max(1, allowed)
