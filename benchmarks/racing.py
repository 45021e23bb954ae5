"""What the library's benchmarks share: a clock, a race, and synthetic tables."""

import os
import warnings
from time import process_time

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.linear_model import Lasso, LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from hdreg.datasets import load_gasoline, load_plant, load_riboflavin

FOLDS = KFold(5)


def timed(call):
    """Return the least CPU time of two or more calls on one thread, and the result."""
    times = []
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the peers' coordinate descent does not always converge
        while len(times) < 2 or sum(times) < 0.5:  # the first may compile
            start = process_time()
            result = call()
            times.append(process_time() - start)
    return min(times), result


def race(work, ours, peer, theirs, target=None, rtol=None):
    """Time two calls. With `rtol`, they must also give the same answer."""
    (our_time, our_answer), (their_time, their_answer) = timed(ours), timed(theirs)
    if rtol:
        assert_allclose(our_answer, their_answer, rtol=rtol, err_msg=work)
    return {"work": work, "ours": our_time, "peer": peer, "theirs": their_time, "target": target}


def synthetic(n, p):
    """Normal columns plus 0.6 of a common factor, with 20 true features and noise of SD 3."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p)) + 0.6 * rng.normal(size=(n, 1))
    return pd.DataFrame(X), pd.Series(X[:, :20].sum(axis=1) + 3 * rng.normal(size=n))


def tables(shapes, real=True):
    """Yield the real tables and synthetic ones, or only those in SHAPES, as in "400x900 90x50"."""
    if asked := os.environ.get("SHAPES"):
        shapes = [map(int, shape.split("x")) for shape in asked.split()]
    elif real:
        yield from real_tables()
    for n, p in shapes:
        yield f"{n:,} × {p:,}", *synthetic(n, p)


def real_tables():
    named = {"plant": load_plant(), "riboflavin": load_riboflavin(), "gasoline": load_gasoline()}
    for name, data in named.items():
        yield f"{name}, {len(data.X):,} × {data.X.shape[1]:,}", data.X, data.y


def fold_numbers(X):
    return np.repeat(range(5), [len(test) for _, test in FOLDS.split(X)])


def penalties(X, y, count=100):
    """Run from the largest useful lasso penalty down to a hundredth of it."""
    top = np.abs((y - y.mean()).to_numpy() @ StandardScaler().fit_transform(X)).max() / len(y)
    return top * np.geomspace(1, 0.01, count)


def grid_search(method, grid, refit=True):
    """Return scikit-learn's way to tune one of the book's methods."""
    name, model, last = {
        "pls": ("n_components", PLSRegression(scale=False), []),
        "pcr": ("n_components", PCA(), [("ols", LinearRegression(tol=1e-12))]),
        "ridge": ("alpha", Ridge(), []),
        "lasso": ("alpha", Lasso(), []),
    }[method]
    steps = Pipeline([("scale", StandardScaler()), ("model", model), *last])
    values = {f"model__{name}": list(grid)}
    return GridSearchCV(steps, values, scoring="neg_mean_squared_error", cv=FOLDS, refit=refit)
