"""Time the lasso, elastic-net and logistic curves beside the fastest peer, at equal accuracy.

Each peer is timed at the loosest tolerance, in steps of ten from its default, that brings every
point of its curve within ACCURACY of the converged one. The speed-up against the fastest peer at
its default tolerance, however far off that leaves it, is given too. Every trial goes to stderr.

A peer that is not installed is left out. glmnet needs Rscript on PATH, and adelie needs
ADELIE_PYTHON to name a Python that has it. PEERS may list the ones to run, as in "glmnet adelie",
SHAPES the tables, as in "400x900 3000x300", and CURVES some of "lasso elastic_net logistic".
"""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import peers
from racing import FOLDS, fold_numbers, penalties, tables, timed
from threadpoolctl import threadpool_limits

from hdreg import cv_curve

SHAPES = [(333, 130), (100, 6_000), (600, 3_000), (2_000, 1_000), (5_000, 200)]
# The label, the method, its l1_ratio, whether y is two classes, and the target.
CURVES = {
    "lasso": ("Lasso", "lasso", 1.0, False, 3),
    "elastic_net": ("Elastic net", "elastic_net", 0.5, False, 2),
    "logistic": ("Logistic lasso", "lasso", 1.0, True, 2),
}
ACCURACY = 1e-4  # relative, at every penalty
LOOSEST, TIGHTEST = -3, 9  # rungs of the ladder: each divides the default tolerance by ten
HERE = Path(__file__).parent
ONE_THREAD = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


class Trial(NamedTuple):
    """One peer at one tolerance. One that was stopped for being slow has an infinite time."""

    seconds: float
    error: float
    peer: str
    loosening: float

    def __str__(self):
        found = f"{self.seconds:.3f} s, off by {self.error:.0e}" if self.error >= 0 else "slower"
        return f"{self.peer} at {self.loosening:g} × default: {found}"


NOT_RUN = Trial(np.inf, np.nan, "none", 1)


def in_its_own_process(stack, *command):
    """Start a peer once, and return a function that sends it a request. See glmnet.R."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    file = Path(stack.enter_context(tempfile.TemporaryDirectory()), "table")
    process = stack.enter_context(subprocess.Popen(command, env=ONE_THREAD, **pipes))

    def run(X, y, folds, alphas, l1_ratio, classes, loosening, limit):
        np.concatenate([X.ravel("F"), y, folds, alphas]).tofile(file)
        request = file, *X.shape, len(alphas), l1_ratio, int(classes), loosening, limit
        print(shlex.join(map(str, request)), file=process.stdin, flush=True)
        seconds, *curve = map(float, process.stdout.readline().split())
        return seconds, np.array(curve)

    return run


def installed(stack):
    """The usual winners come first, so that the others can be stopped early."""
    wanted = os.environ.get("PEERS", "adelie glmnet scikit-learn celer skglm glum").split()
    found = {}
    if "glmnet" in wanted and shutil.which("Rscript"):
        found["glmnet"] = in_its_own_process(stack, "Rscript", HERE / "glmnet.R")
    if "adelie" in wanted and (python := os.environ.get("ADELIE_PYTHON")):
        found["adelie"] = in_its_own_process(stack, python, HERE / "peers.py")
    for name in ("scikit-learn", "celer", "skglm", "glum"):
        module = "sklearn" if name == "scikit-learn" else name
        if name in wanted and find_spec(module):
            found[name] = partial(peers.cross_validate, getattr(peers, f"{module}_path"))
    return found


def applies(peer, columns, l1_ratio, classes):
    return {
        "scikit-learn": not classes,
        "celer": l1_ratio == 1 and not classes,
        "glum": columns <= 1_000,  # it forms the p × p Hessian, and one fold would take minutes
    }.get(peer, True)


def climb(peer, run, converged, limit):
    """Return a peer's trial at its default tolerance, and its quickest that is accurate enough."""

    @cache
    def attempt(rung):
        with threadpool_limits(1):
            seconds, curve = run(loosening=10.0**-rung, limit=limit)
        trial = Trial(seconds, np.abs(curve / converged - 1).max(), peer, 10.0**-rung)
        print(f"    {trial}", file=sys.stderr)
        return trial

    def repeated(trial):  # a short time is noisy, so take the least of several, as for ours
        times = [trial.seconds]
        while sum(times) < 0.5 or (len(times) < 2 and trial.seconds < min(1.5, limit)):
            with threadpool_limits(1):
                times.append(run(loosening=trial.loosening, limit=np.inf)[0])
        return trial._replace(seconds=min(times))

    default = repeated(attempt(0))
    if default.seconds > limit:  # another peer is both accurate and quicker
        return default, NOT_RUN
    # The error falls about as the root of the tolerance. From that guess, step down to a rung
    # that is too loose, and then up to the first that is not.
    rung = int(np.clip(2 * np.log10(default.error / ACCURACY), LOOSEST, TIGHTEST))
    while not attempt(rung).error > ACCURACY and rung > LOOSEST:
        rung -= 1
    while attempt(rung).error > ACCURACY and attempt(rung).seconds < limit and rung < TIGHTEST:
        rung += 1
    return default, repeated(attempt(rung)) if attempt(rung).error <= ACCURACY else NOT_RUN


def errors_of(curve):
    return curve.folds.mean(axis=1).sort_index(ascending=False).to_numpy()


def glmnets_elastic_net(X, y, alphas, l1_ratio):
    """Return the converged curve of glmnet, which divides ridge's part by each fold's SD of y."""
    curves = []
    for train, test in FOLDS.split(X):
        both = l1_ratio + (1 - l1_ratio) / y.iloc[train].std(ddof=0)
        grid = {"alpha": alphas * both, "l1_ratio": [l1_ratio / both]}
        curves.append(errors_of(cv_curve(X, y, "elastic_net", [(train, test)], grid)))
    return np.mean(curves, axis=0)


def row(kind, name, X, y, runners):
    label, method, l1_ratio, classes, target = CURVES[kind]
    y = y > y.median() if classes else y / y.std()
    alphas = penalties(X, y.astype(float)) / l1_ratio
    grid = alphas if l1_ratio == 1 else {"alpha": alphas, "l1_ratio": [l1_ratio]}
    seconds, curve = timed(lambda: cv_curve(X, y, method, FOLDS, grid))
    print(f"{label}, {name}: hdreg {seconds:.3f} s", file=sys.stderr)

    problem = X.to_numpy(float), y.to_numpy(float, copy=True), fold_numbers(X), alphas
    at_default = accurate = NOT_RUN
    for peer, run in runners.items():
        if not applies(peer, X.shape[1], l1_ratio, classes):
            continue
        differs = peer == "glmnet" and l1_ratio < 1
        converged = glmnets_elastic_net(X, y, alphas, l1_ratio) if differs else errors_of(curve)
        run = partial(run, *problem, l1_ratio, classes)
        default, enough = climb(peer, run, converged, limit=accurate.seconds)
        at_default, accurate = min(at_default, default), min(accurate, enough)

    peer, ratio = accurate.peer, at_default.seconds / seconds
    if at_default is not NOT_RUN:
        peer += f" (at defaults: {ratio:.2g}× {at_default.peer}, off by {at_default.error:.0e})"
    theirs = np.nan if accurate is NOT_RUN else accurate.seconds
    result = {"work": f"{label}: {name}", "ours": seconds, "peer": peer, "theirs": theirs}
    return result | {"target": target}


def rows():
    with ExitStack() as stack:
        runners = installed(stack)
        for kind in os.environ.get("CURVES", " ".join(CURVES)).split():
            for name, X, y in tables(SHAPES, real=kind == "lasso"):
                yield row(kind, name, X, y, runners)
