"""Weights, included terms, several responses and the two-parameter methods, against peers."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from curve_oracles import METHODS, fold_errors, problem
from numpy.testing import assert_allclose
from scipy.special import logit
from sklearn import linear_model as lm
from sklearn import model_selection as ms
from sklearn.cross_decomposition import PLSRegression
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from hdreg import compare_methods, cv_curve
from hdreg._engine.data import Data
from hdreg._engine.nesting import fit_at
from hdreg.methods import find_method

R = json.loads((Path(__file__).parent / "reference" / "options.json").read_text())
ALL = [*METHODS, "elastic_net", "relaxed_lasso"]


def fitted(X, y, method, value, **options):
    data = Data.of(X, y, **options)
    return fit_at(data.whole, find_method(method, data), value)


def by_pipeline(X, y, model, scale=True):
    return ms.cross_val_predict(make_pipeline(StandardScaler(with_std=scale), model), X, y, cv=5)


class TestAgainstR:
    i, j = np.ogrid[1:61, 1:9]
    X = j * (np.sin(i * j + i**2) + 0.5 * np.cos(3 * i))
    y = X[:, 0] - X[:, 1] + X[:, 2] / 3 + np.sin(i[:, 0] ** 3)
    cv = ms.PredefinedSplit(np.arange(60) % 4)
    options = {"sample_weight": 1 + i[:, 0] % 3, "include": ["x3"]}  # noqa: RUF012

    def test_the_lasso_with_weights_and_an_unpenalised_column(self):
        curve = cv_curve(self.X, self.y, "lasso", self.cv, R["alphas"], **self.options)
        assert_allclose([curve.predictions(a)[:8] for a in R["alphas"]], R["lasso"], atol=1e-6)

    def test_the_relaxed_lasso(self):
        curve = cv_curve(self.X, self.y, "relaxed_lasso", self.cv, R["alphas"])
        found = [curve.predictions({"alpha": a, "gamma": 0.25})[:8] for a in R["alphas"]]
        assert_allclose(found, R["relaxed"], atol=1e-6)

    @pytest.mark.parametrize("method", ["ridge", "lasso", "elastic_net"])
    def test_logistic_regression(self, method):
        more = {"l1_ratio": [0.5]} if method == "elastic_net" else {}
        grid = {"alpha": R["alphas"], **more}
        curve = cv_curve(self.X, self.y > 0, method, self.cv, grid, **self.options)
        found = [logit(curve.predictions(value)[:8]) for value in curve.table.index]
        assert_allclose(found, R["logistic"][method], atol=1e-4)

    @pytest.mark.parametrize("method", ["pls", "pcr"])
    def test_several_responses(self, method):
        X = self.X
        Y = np.c_[self.y, X[:, 4] * X[:, 0], np.cos(np.arange(1, 61)) + X[:, 7]]
        curve = cv_curve(X, Y, method, self.cv, range(1, 5), scale=False)
        assert_allclose(curve.by_response, R[method], rtol=1e-7)
        assert_allclose(curve.table["mse"], curve.by_response.mean(axis=1))


@pytest.mark.parametrize("shape", [(60, 5), (30, 70)])
def test_the_elastic_net_is_scikit_learns(shape):
    X, y = problem(*shape)
    curve = cv_curve(X, y, "elastic_net", grid={"alpha": [0.05, 1], "l1_ratio": [0, 0.3, 1]})
    for alpha, ratio in curve.table.index:
        peer = lm.ElasticNet(alpha, l1_ratio=ratio, tol=1e-12, max_iter=10**6)
        peer = peer if ratio else lm.Ridge(0.8 * len(y) * alpha)
        found = curve.predictions({"alpha": alpha, "l1_ratio": ratio})
        assert_allclose(found, by_pipeline(X, y, peer), atol=1e-5)


@pytest.mark.parametrize("unit", [1e-5, 1e5])
def test_the_default_elastic_net_does_not_depend_on_the_units_of_y(unit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(40, 12)) + rng.normal(size=(40, 1))
    y = X[:, :6].sum(axis=1) + 3 * rng.normal(size=40)
    plain, scaled = (cv_curve(X, y * factor, "elastic_net").table["mse"] for factor in (1, unit))
    assert_allclose(scaled / unit**2, plain, rtol=1e-6)


@pytest.mark.parametrize("unit", [1e-4, 1, 1e5])
@pytest.mark.parametrize("method", ["elastic_net", "relaxed_lasso"])
def test_a_default_grid_holds_the_lasso_and_reaches_least_squares(method, unit):
    X, y = problem()
    errors = cv_curve(X, unit * y, method).table["mse"]
    assert errors.min() <= cv_curve(X, unit * y, "lasso").table["mse"].min() * 1.001
    least_squares = cv_curve(X, unit * y, "ridge", grid=[0]).table["mse"].item()
    assert_allclose(errors.sort_index().groupby(level=1).first(), least_squares, rtol=0.02)


@pytest.mark.parametrize("shape", [(45, 5), (30, 130)])
@pytest.mark.parametrize("method", ALL)
def test_whole_weights_equal_repeated_rows(method, shape):
    if shape[1] > 5 and method in ("backward", "best"):
        return pytest.skip("undefined on a wide table")
    X, y = problem(*shape)
    n, weights = len(y), np.random.default_rng(0).integers(0, 4, len(y))
    X = pd.DataFrame(X).assign(shift=np.array(list("abc"))[np.arange(n) // 3 % 3])
    X.iloc[::7, 0] = np.nan if method in ("ridge", "lasso") else 0
    rows, fold = np.repeat(np.arange(n), weights), np.arange(n) % 3
    grid = [1, 2, 4] if method in ("pls", "pcr", "forward") else None
    weighted = cv_curve(X, y, method, ms.PredefinedSplit(fold), grid, sample_weight=weights)
    repeated = cv_curve(X.iloc[rows], y[rows], method, ms.PredefinedSplit(fold[rows]), grid)
    assert_allclose(weighted.folds.reset_index(), repeated.folds.reset_index(), rtol=1e-5)
    assert_allclose(weighted.pooled_rmse, repeated.pooled_rmse, rtol=1e-5)


def test_weights_reach_a_comparison_and_a_readers_estimator():
    X, y = problem()
    weights, fold = 1 + np.arange(60) % 3, np.arange(60) % 4
    rows = np.repeat(np.arange(60), weights)
    methods = ["baseline", "ols", "ridge", make_pipeline(StandardScaler(), lm.Ridge(30))]
    weighted = compare_methods(X, y, methods, ms.PredefinedSplit(fold), sample_weight=weights)
    repeated = compare_methods(X[rows], y[rows], methods, ms.PredefinedSplit(fold[rows]))
    assert_allclose(weighted.folds, repeated.folds)
    with pytest.raises(ValueError, match="'PLSRegression' takes no sample_weight"):
        compare_methods(X, y, [PLSRegression()], sample_weight=weights)


@pytest.mark.parametrize("shape", [(50, 6), (24, 120)])
@pytest.mark.parametrize("method", ["pls", "pcr", "ridge", "lasso", "forward"])
def test_included_terms_are_fitted_by_least_squares_beside_the_rest(method, shape):
    X, y = problem(*shape)
    value, splits = 0.1 if method == "lasso" else 2, list(ms.KFold(3).split(X))
    expected = []
    for train, test in splits:
        both = np.c_[X[:, 2:] / X[train, 2:].std(axis=0), y]
        included = np.c_[np.ones(len(y)), X[:, :2]]
        left = both - included @ np.linalg.lstsq(included[train], both[train])[0]
        expected += [
            fold_errors(left[:, :-1], left[:, -1], [(train, test)], method, [value], False)
        ]
    curve = cv_curve(X, y, method, splits, [value], include=["x0", "x1"])
    assert_allclose(curve.folds, np.hstack(expected), rtol=1e-6)


def test_an_included_category_survives_any_penalty_and_a_copy_of_it_adds_nothing():
    X, y = problem()
    level = np.arange(60) % 3
    table = pd.DataFrame(X).assign(shift=np.array(list("abc"))[level], copy=5.0 * (level == 1))
    means = pd.Series(y).groupby(level).mean()
    fit = fitted(table, y, "lasso", 1e6, include="shift")
    assert_allclose(fit.coef, [0, 0, 0, 0, 0, means[1] - means[0], means[2] - means[0], 0])
    assert fit.intercept == pytest.approx(means[0])
    assert fitted(table, y, "ridge", 0, include="shift").coef[-1] == pytest.approx(0, abs=1e-12)


def responses(X, y):
    return pd.DataFrame(
        {"yield": y, "purity": 1e4 * np.sin(y) + 1e3 * X[:, 1], "mass": X[:, 0] - y}
    )


@pytest.mark.parametrize("shape", [(60, 5), (30, 130)])
def test_several_responses_against_scikit_learn(shape):
    X, y = problem(*shape)
    Y = responses(X, y)
    peers = {"pls": PLSRegression(3, tol=1e-28, max_iter=10**4), "ridge": lm.Ridge(3)}
    for method, peer in peers.items():
        curve, expected = cv_curve(X, Y, method, grid=[3]), by_pipeline(X, Y, peer)
        assert_allclose(curve.predictions(), expected, rtol=1e-6)
        assert list(curve.predictions()) == list(curve.by_response) == list(Y)
        assert_allclose(curve.by_response.loc[3], ((Y - expected) ** 2).mean(), rtol=1e-6)
        assert_allclose(curve.table["mse"], (curve.by_response / Y.var(ddof=0)).mean(axis=1))


def test_the_units_of_one_response_do_not_decide_a_comparison():
    X, y = problem()
    Y = responses(X, y)
    result = compare_methods(X, Y, cv=3)
    assert list(result.folds) == ["baseline", "ols", "pcr", "pls", "ridge"]
    assert_allclose(compare_methods(X, Y * [1e6, 1, 1], cv=3).folds, result.folds)
    alone = compare_methods(X, Y["mass"], ["ols"], 3).table.at["ols", "mse"]
    assert result.by_response.at["ols", "mass"] == pytest.approx(alone)


@pytest.mark.parametrize("include", [None, ["x1"]])
@pytest.mark.parametrize("method", ["pls", "pcr"])
def test_components_give_back_the_model(method, include):
    X, y = problem()
    fit = fitted(X, responses(X, y), method, 3, include=include)
    found = fit.components()
    scores = (X - fit.fold.means) * fit.fold.multipliers @ found.rotations
    assert_allclose(scores.T @ scores, np.diag(found.score_squares), atol=1e-9)
    assert_allclose(found.weights.T @ found.weights, np.eye(3), atol=1e-12)
    coef = found.y_loadings @ found.rotations.T * fit.fold.multipliers
    assert_allclose(np.delete(coef, 1, axis=1), np.delete(fit.coef, 1, axis=1))


def test_gaps_are_filled_from_the_training_rows_alone():
    X, y = problem()
    X[np.random.default_rng(0).random(X.shape) < 0.1] = np.nan
    peer = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), lm.Ridge(2))
    curve = cv_curve(X, y, "ridge", grid=[2])
    assert_allclose(curve.predictions(), ms.cross_val_predict(peer, X, y))
    assert f"Filled {np.isnan(X).sum()} missing values" in repr(curve)
    own = make_pipeline(SimpleImputer(strategy="constant"), lm.LinearRegression())
    folds = compare_methods(X, y, {"ols": "ols", "plain": own[1], "own": own}, 5).folds
    assert_allclose(folds["plain"], folds["ols"])
    assert_allclose(folds["own"], -ms.cross_val_score(own, X, y, scoring="neg_mean_squared_error"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sample_weight": [1, 2]}, "each of the 60 rows"),
        ({"sample_weight": np.r_[-1, np.ones(59)]}, "negative in 1 of 60 rows"),
        ({"sample_weight": np.r_[np.nan, np.ones(59)]}, "sample_weight has a missing"),
        ({"sample_weight": np.r_[np.inf, np.ones(59)]}, "sample_weight has an infinite"),
        ({"sample_weight": np.zeros(60)}, "at least two non-zero"),
        ({"sample_weight": np.arange(60) < 5}, "zero for so many rows"),
        ({"sample_weight": ["1"] * 60}, "must hold real numbers"),
        ({"sample_weight": pd.Series(range(60))[::-1]}, "different indexes"),
        ({"include": ["flows"]}, "Did you mean 'flow'"),
        ({"include": ["flow", *"bcde"]}, "every column"),
        ({"include": list("bcde"), "cv": [(range(5), range(5, 9))]}, "Include fewer terms"),
        ({"method": "lasso", "y": np.ones((60, 2))}, "cannot fit several responses.*'pls'"),
        ({"y": pd.DataFrame({"a": 1.0, "b": ["x", "y"] * 30})}, "must all be numbers"),
        ({"y": [f"{v},5" for v in range(60)]}, "stored as text"),
        ({"method": "elastic_net", "grid": {"l1_ratio": [2]}}, "from 0 to 1"),
    ],
)
def test_bad_input_is_named(arguments, message):
    X, y = problem()
    with pytest.raises(ValueError, match=message):
        cv_curve(**{"X": pd.DataFrame(X, columns=["flow", *"bcde"]), "y": y} | arguments)
