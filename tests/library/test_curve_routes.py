"""The quick routes are taken where they should be, and give what the plain route does."""

import numpy as np
import pytest
from curve_oracles import fold_errors, problem
from numpy.testing import assert_allclose
from sklearn import model_selection as ms
from sklearn.linear_model import RidgeCV
from sklearn.preprocessing import FunctionTransformer

from hdreg import cv_curve
from hdreg._numerics import progress

KINDS = [
    "plain",
    "large means",
    "units",
    "spike",
    "jump",
    "constant",
    "copies",
    "low rank",
    "exact",
]


def table(kind, n, p):
    X, y = problem(n, p)
    rng = np.random.default_rng(1)
    if kind == "large means":
        X, y = X + 1e8, y + 1e8
    elif kind == "units":
        X = X * np.geomspace(1e-4, 1e4, p)
    elif kind == "spike":
        X[3, 1] = 1e9
    elif kind == "jump":
        X[n // 4 :, 1] += 1e7
    elif kind == "constant":
        X[:, 0], X[5:, 1] = 0.1, 0.7
    elif kind == "copies":
        X[:, 1::2] = X[:, ::2]
    elif kind == "low rank":
        X = X[:, :4] @ rng.normal(size=(4, p))
    elif kind == "exact":
        y = X[:, 1] - 2 * X[:, 3]
    return X, y


@pytest.mark.parametrize(
    ("shape", "method", "grid", "route"),
    [
        ((300, 20), "pls", [1, 5], "cross-products, Krylov steps"),
        ((300, 20), "pls", None, "cross-products, eigenvectors"),
        ((300, 20), "pcr", None, "cross-products, eigenvectors"),
        ((300, 20), "ridge", None, "cross-products, eigenvectors"),
        ((300, 20), "lasso", None, "cross-products"),
        ((300, 20), "forward", None, "cross-products"),
        ((60, 400), "pls", [1, 5], "shared products"),
        ((400, 200), "pls", [1, 5], "shared products"),
        ((400, 200), "pls", [1, 20], "cross-products, kernel steps"),
        ((60, 400), "ridge", None, "rows, eigenvectors"),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_an_ordinary_table_takes_the_quick_route(shape, method, grid, route, weighted):
    weights = 1 + np.arange(shape[0]) % 3 if weighted else None
    routes = cv_curve(*problem(*shape), method, grid=grid, sample_weight=weights).routes
    assert len(routes) == 5
    assert all(taken.startswith(route) for taken in routes)


@pytest.mark.parametrize(("kind", "route"), [("copies", "QR, SVD"), ("units", "Jacobi SVD")])
def test_a_hard_table_takes_the_sure_route(kind, route):
    curve = cv_curve(*table(kind, 80, 30), "ridge", grid=[1], scale=kind == "copies")
    assert all(taken.endswith(route) for taken in curve.routes)


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("shape", [(60, 240), (80, 30), (400, 160)])
@pytest.mark.parametrize("kind", KINDS)
def test_quick_routes_agree_with_the_plain_one(kind, shape, scale):
    X, y = table(kind, *shape)
    grids = {"pls": range(1, 6), "lasso": np.geomspace(1e-2, 10, 6), "pcr": [3], "forward": [3]}
    # Training on every row twice changes no model, but no quick route can share its sums. A
    # constant column then rules out cross-products.
    twice = [(np.tile(train, 2), test) for train, test in ms.KFold(3).split(X)]
    for method, grid in grids.items():
        quick = cv_curve(X, y, method, ms.KFold(3), grid, scale=scale)
        plain = cv_curve(np.c_[X, np.ones(len(y))], y, method, twice, grid, scale=scale)
        assert all(route.startswith(("QR", "rows")) for route in plain.routes)
        assert_allclose(quick.folds, plain.folds, rtol=1e-7, atol=1e-18 * y.var(), err_msg=method)


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("method", "grid"), [("pls", range(1, 31)), ("forward", range(141))])
def test_long_paths_from_cross_products_agree_with_the_plain_route(method, grid, kind, scale):
    X, y = table(kind, 400, 140)
    twice = [(np.tile(train, 2), test) for train, test in ms.KFold(2).split(X)]
    quick = cv_curve(X, y, method, ms.KFold(2), grid, scale=scale)
    plain = cv_curve(np.c_[X, np.ones(len(y))], y, method, twice, grid, scale=scale)
    assert_allclose(quick.folds, plain.folds, rtol=1e-7, atol=1e-18 * y.var())


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("shape", [(330, 160), (90, 160)])
@pytest.mark.parametrize("kind", ["plain", "large means", "units", "copies"])
def test_long_grids_scored_without_coefficients_agree_with_the_plain_route(kind, shape, scale):
    X, y = table(kind, *shape)
    weights = 1 + np.arange(len(y)) % 3
    counts = range(1, min(shape[1] // 2 + 1, 2 * shape[0] // 3 - 1) + 1)
    grids = {"pcr": counts, "pls": counts, "forward": counts, "ridge": np.geomspace(1, 1e4, 50)}
    twice = [(np.tile(train, 2), test) for train, test in ms.KFold(3).split(X)]
    options = {"scale": scale, "sample_weight": weights}
    for method, grid in grids.items():
        quick = cv_curve(X, y, method, ms.KFold(3), grid, **options).folds
        some = np.array(grid)[[0, 7, 40]]  # too short a grid to be scored that way
        doubled = 2 * some if method == "ridge" else some
        plain = cv_curve(np.c_[X, np.ones(len(y))], y, method, twice, doubled, **options).folds
        assert_allclose(quick.loc[some], plain, rtol=1e-7, err_msg=method)


@pytest.mark.parametrize("method", ["pcr", "ridge"])
def test_several_responses_scored_without_coefficients(method):
    X, y = problem(330, 160)
    Y, grid = np.c_[y, X[:, 9] - y], np.arange(1, 61)
    long, short = (cv_curve(X, Y, method, 3, values).folds for values in (grid, grid[::10]))
    assert_allclose(long.loc[grid[::10]], short, rtol=1e-10)


@pytest.mark.parametrize("cv", [ms.TimeSeriesSplit(2, gap=3), ms.ShuffleSplit(2, random_state=0)])
@pytest.mark.parametrize("shape", [(90, 500), (400, 180)])
def test_large_tables_against_scikit_learn(shape, cv):
    X, y = problem(*shape)
    for method, grid in {"pls": [1, 2, 8], "lasso": [3, 1, 0.3], "ridge": [10]}.items():
        expected = fold_errors(X, y, cv.split(X), method, grid)
        assert_allclose(cv_curve(X, y, method, cv, grid).folds, expected, rtol=1e-7)


@pytest.mark.parametrize("shape", [(14, 4), (12, 30)])
@pytest.mark.parametrize("kind", KINDS)
def test_the_formula_for_leave_one_out_ridge(kind, shape):
    X, y = table(kind, *shape)
    arguments = X, y, "ridge", ms.LeaveOneOut(), [1e-4, 1, 1e3]
    quick = cv_curve(*arguments, scale=False)
    plain = cv_curve(*arguments, scale=False, prepare=FunctionTransformer())
    assert "leave-one-out formula" not in plain.routes
    assert_allclose(quick.table, plain.table, rtol=1e-7)
    assert_allclose(quick.predictions(1), plain.predictions(1), rtol=1e-7)


def test_leave_one_out_ridge_is_ridge_cvs():
    X, y = problem(300, 8)
    curve = cv_curve(X, y, "ridge", ms.LeaveOneOut(), scale=False)
    assert set(curve.routes) == {"leave-one-out formula"}
    peer = RidgeCV(curve.table.index.to_numpy(), store_cv_results=True).fit(X, y)
    assert_allclose(curve.folds.T, peer.cv_results_, rtol=1e-6)


def test_only_a_slow_curve_shows_progress(monkeypatch, capsys):
    cv_curve(*problem(), "lasso")
    assert capsys.readouterr() == ("", "")
    monkeypatch.setattr(progress, "PATIENCE", -1)
    cv_curve(*problem(), "lasso")
    assert "Cross-validating" in capsys.readouterr().err


def test_work_inside_a_progress_bar_shows_no_bar_of_its_own(monkeypatch, capsys):
    monkeypatch.setattr(progress, "PATIENCE", -1)
    for _ in range(2):  # the second time shows that the first gave up its bar
        for _ in progress.tracked(range(3), "Outer", "folds"):
            assert list(progress.tracked(range(3), "Inner", "folds")) == [0, 1, 2]
        before, _, after = capsys.readouterr().err.partition("Outer")
        assert "Inner" in before and after and "Inner" not in after
