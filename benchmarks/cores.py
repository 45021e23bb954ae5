"""Time each public call on default threads, beside itself on one. Leave OMP_NUM_THREADS unset."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from time import perf_counter

import numpy as np
from racing import penalties, synthetic
from threadpoolctl import threadpool_limits

from hdreg import TunedClassifier, TunedRegressor, compare_methods, cv_curve, subset_path
from hdreg.diagnostics import Monitor

METHODS = ["pls", "pcr", "ridge", "lasso", "elastic_net", "relaxed_lasso", "forward"]
FIRST_CALL = """
import time, numpy, hdreg
X, curve = numpy.random.default_rng(0).normal(size=(60, 100)), hdreg.cv_curve
start = time.process_time()
curve(X, X[:, 0] + X[:, 1], "lasso")
print(time.process_time() - start)
"""


def calls():
    for shape in [(333, 130), (400, 2_000)]:
        X, y = synthetic(*shape)
        name = f"{shape[0]:,} × {shape[1]:,}"
        for method in METHODS:
            yield f"{method} curve: {name}", partial(cv_curve, X, y, method)
        yield f"TunedClassifier: {name}", partial(TunedClassifier("lasso").fit, X, y > 0)
    for shape in [(100, 6_000), (2_000, 1_000)]:
        X, y = synthetic(*shape)
        name, grid = f"{shape[0]:,} × {shape[1]:,}", penalties(X, y)
        yield f"Short lasso curve: {name}", partial(cv_curve, X, y, "lasso", grid=grid)
        yield f"Short PLS curve: {name}", partial(cv_curve, X, y, "pls", grid=range(1, 21))
        yield f"ridge curve: {name}", partial(cv_curve, X, y, "ridge")
    X, y = synthetic(333, 130)
    weights, several = 1 + np.arange(len(y)) % 3, np.column_stack([y, y + X[0]])
    yield "Weights, include", partial(cv_curve, X, y, "lasso", sample_weight=weights, include=[0])
    yield "Several responses", partial(cv_curve, X, several, "pls")
    yield "compare_methods", partial(compare_methods, X, y)
    yield "subset_path", partial(subset_path, X, y, "forward")
    yield "Fit and interval", lambda: TunedRegressor("pls").fit(X, y).predict_interval(X)
    yield "Fit and importance", lambda: TunedRegressor("lasso").fit(X, y).importance()
    yield "Fit and check", lambda: TunedRegressor("ridge").fit(X, y).check(X)
    yield "Monitor: 40 × 250", partial(Monitor, synthetic(40, 250)[0], 3)


def wall_time(call):
    start = perf_counter()
    call()
    return perf_counter() - start


def rows():
    with tempfile.TemporaryDirectory() as cache:
        for state in ("compiled", "loaded from the cache"):
            command, empty = [sys.executable, "-c", FIRST_CALL], {"NUMBA_CACHE_DIR": cache}
            seconds = float(subprocess.check_output(command, env=os.environ | empty))
            print(f"First lasso call, {state}: {seconds:.2g} s", file=sys.stderr)
    for work, call in calls():
        default, one = [], []
        while len(one) < 2 or sum(one) < 0.5:  # in turns, so that both meet the same noise
            default.append(wall_time(call))
            with threadpool_limits(1):
                one.append(wall_time(call))
        yield {"work": work, "ours": min(default), "peer": "one thread", "theirs": min(one)} | {
            "target": None
        }
