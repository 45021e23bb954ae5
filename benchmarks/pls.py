"""Time the PLS curve beside ikpls, and leave-one-out ridge beside RidgeCV."""

import sys
from contextlib import redirect_stdout
from functools import partial
from io import StringIO

import numpy as np
from ikpls.fast_cross_validation.numpy import PLS
from racing import FOLDS, fold_numbers, race, tables, timed
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import LeaveOneOut

from hdreg import cv_curve
from hdreg.datasets import load_plant

SHAPES = [(100, 6_000), (600, 3_000), (2_000, 1_000), (3_000, 700), (3_000, 50)]
COMPONENTS = range(1, 21)


def ours(X, y):
    return cv_curve(X, y, "pls", FOLDS, COMPONENTS).table["mse"]


def ikpls(X, y):
    def mse(measured, predicted):
        return np.mean((predicted - measured) ** 2, axis=(1, 2))

    model = PLS(algorithm=2 if len(X) > X.shape[1] else 1)  # the faster one for the shape
    with redirect_stdout(StringIO()):
        errors = model.cross_validate(
            X, y, max(COMPONENTS), fold_numbers(X), mse, n_jobs=1, verbose=0
        )
    return np.mean(list(errors.values()), axis=0)


def rows():
    for name, X, y in tables(SHAPES):
        A, b = X.to_numpy(), y.to_numpy()
        if len(A) > A.shape[1]:  # no method of cross-products can be quicker than this
            seconds, _ = timed(partial(np.matmul, A.T, A))
            print(f"One XᵀX, {name}: {1000 * seconds:.3g} ms", file=sys.stderr)
        yield race(f"PLS: {name}", partial(ours, X, y), "ikpls", partial(ikpls, A, b), 2, 1e-4)

    plant = load_plant()
    grid = cv_curve(plant.X, plant.y, "ridge", scale=False).table.index.to_numpy()
    yield race(
        "Leave-one-out ridge: plant",
        lambda: cv_curve(plant.X, plant.y, "ridge", LeaveOneOut(), grid, scale=False).best,
        "RidgeCV",
        lambda: RidgeCV(grid).fit(plant.X, plant.y).alpha_,
        target=2,
    )
