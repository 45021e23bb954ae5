"""The penalised paths, against glmnet, scikit-learn and their definitions."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import ElasticNet, LogisticRegression

from hdreg._engine.data import Data
from hdreg._engine.fold import Fold
from hdreg._solvers.columns import TableColumns
from hdreg._solvers.homotopy import homotopy_path
from hdreg._solvers.logistic import largest_logistic_penalty, logistic_path
from hdreg._solvers.loops import decay
from hdreg._solvers.penalised import elastic_net_path, training_path
from hdreg._solvers.relaxed import refit_supports
from hdreg._solvers.table import Split
from hdreg.datasets import load_gasoline

GLMNET = json.loads(Path(__file__).with_name("reference").joinpath("glmnet.json").read_text())
KINDS = [
    *("tall", "square", "wide", "copies", "near copies", "dummies", "low rank", "units"),
    *("constant columns", "rare flags", "spike", "spectra", "one column", "three rows"),
]


def table(kind, seed=0):
    """Return centred X and y."""
    rng = np.random.default_rng(seed)
    shapes = {"tall": (300, 60), "square": (70, 70), "one column": (30, 1), "three rows": (3, 60)}
    n, p = shapes.get(kind, (40, 400) if kind == "wide" else (60, 170))
    X = rng.normal(size=(n, p)) + 0.6 * rng.normal(size=(n, 1))
    if kind == "copies":
        X[:, 85:] = X[:, :85] * rng.choice([-1, 1], 85)
    elif kind == "near copies":
        X[:, 85:] = X[:, :85] + 1e-7 * X[:, 85:]
    elif kind == "dummies":
        X = np.hstack([np.eye(5)[rng.integers(5, size=n)] for _ in range(12)])
    elif kind == "low rank":
        X = X[:, :6] @ rng.normal(size=(6, p))
    elif kind == "constant columns":
        X[:, 1::2] = 0
    elif kind == "rare flags":
        X = (X > 2).astype(float)
    y = X[:, :5].sum(axis=1) + rng.normal(size=n)
    if kind == "units":
        X *= 10.0 ** rng.integers(-2, 3, p)
    elif kind == "spike":
        X[3, 1] = 1e4
    elif kind == "spectra":
        gasoline = load_gasoline()
        X, y = gasoline.X.to_numpy(), gasoline.y.to_numpy()
    return X - X.mean(axis=0), y - y.mean()


def assert_optimal(X, residuals, coef, alphas, l1_ratio, within):
    """The slope of the smooth part is ±l1 for a column in the model, and no more for any other."""
    slopes = X.T @ residuals - alphas * (1 - l1_ratio) * coef
    l1 = alphas * l1_ratio
    excess = np.where(coef != 0, np.abs(slopes - l1 * np.sign(coef)), np.abs(slopes) - l1)
    largest_pull = np.linalg.norm(X, axis=0)[:, None] * np.linalg.norm(residuals, axis=0).max()
    assert (excess <= within * largest_pull).all()


@pytest.mark.parametrize("fit", GLMNET["fits"], ids=lambda f: str(list(f.values())[:4]))
def test_coefficients_are_glmnets(fit):
    (n, p), alphas, l1_ratio = fit["shape"], np.array(fit["alphas"]), fit["l1_ratio"]
    i, j = np.arange(1, n + 1)[:, None], np.arange(1, p + 1)
    X, i = np.sin(i * j + i**2) + 0.5 * np.cos(3 * i), i[:, 0]
    y, expected = X[:, :3] @ [1, -2, 1] + np.sin(i**3), np.array(fit["coef"]).T
    if fit["family"] == "gaussian":  # glmnet divides y by its standard deviation
        b, sd = y - y.mean(), y.std()
        coef = sd * elastic_net_path(X - X.mean(axis=0), b / sd, n, alphas / sd, l1_ratio).coef
        assert_allclose(coef, expected[1:], atol=2e-6)
    else:
        extras = (1 + i % 3, np.array([3])) if fit["weighted"] else ()
        path = logistic_path(X, y > 0, alphas, l1_ratio, *extras)
        assert_allclose(np.vstack([path.intercept, path.coef]), expected, atol=2e-6)


@pytest.mark.parametrize("kind", ["tall", "wide"])
@pytest.mark.parametrize("l1_ratio", [0.05, 0.5, 1])
def test_elastic_net_is_scikit_learns(kind, l1_ratio):
    X, y = table(kind)
    alphas = np.array([0.1, 50, 0.7])  # in no order, and far apart
    peers = [ElasticNet(a, l1_ratio=l1_ratio, tol=1e-13, max_iter=10**5).fit(X, y) for a in alphas]
    coef = elastic_net_path(X, y, len(y), alphas, l1_ratio).coef
    assert_allclose(coef.T, [peer.coef_ for peer in peers], atol=1e-6)


@pytest.mark.parametrize("kind", ["tall", "wide"])
def test_ridge_logistic_regression_is_scikit_learns(kind):
    X, y = table(kind)
    peer = LogisticRegression(C=1 / (0.03 * len(y)), solver="newton-cholesky", tol=1e-12)
    peer.fit(X, y > 0)
    path = logistic_path(X, y > 0, [0.03], 0.0)
    assert_allclose(X @ path.coef[:, 0] + path.intercept, peer.decision_function(X), atol=1e-5)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("l1_ratio", [1, 0.999, 0.5, 0.02])
def test_least_squares_paths_are_optimal(kind, l1_ratio):
    X, y = table(kind)
    alphas = np.abs(y @ X).max() / len(y) / l1_ratio * np.geomspace(1.1, 1e-5, 40)
    coef = elastic_net_path(X, y, len(y), alphas, l1_ratio).coef
    residuals = (y[:, None] - X @ coef) / len(y)
    assert_optimal(X, residuals, coef, alphas, l1_ratio, 1e-11 if l1_ratio == 1 else 1e-6)
    assert not coef[:, 0].any()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("l1_ratio", [1, 0.5, 0.02, 0])
def test_logistic_paths_are_optimal(kind, l1_ratio):
    X, y = table(kind)
    labels, weights = y > 0, np.random.default_rng(1).uniform(0.1, 3, len(y))
    free = np.arange(2 if len(y) > 30 else 0)
    top = largest_logistic_penalty(X, labels, weights, free) / max(l1_ratio, 0.01)
    alphas = top * np.geomspace(1.001, 1e-5, 30)
    coef, intercept, _ = logistic_path(X, labels, alphas, l1_ratio, weights, free)
    residuals = (labels[:, None] - expit(X @ coef + intercept)) * weights[:, None] / weights.sum()
    k = len(free)
    assert_optimal(X[:, k:], residuals, coef[k:], alphas, l1_ratio, 1e-6)
    unpenalised = np.column_stack([np.ones(len(y)), X[:, free]])
    assert_optimal(unpenalised, residuals, np.ones((k + 1, 1)), 0 * alphas, 1, 1e-6)
    if l1_ratio:
        assert not coef[k:, 0].any() and coef[k:, 1].any()


@pytest.mark.parametrize("kind", ["tall", "square", "wide", "units", "spectra"])
def test_the_two_lasso_routes_agree_to_nine_digits(kind):
    X, y = table(kind)
    alphas = np.abs(y @ X).max() / len(y) * np.geomspace(0.9, 1e-4, 60)
    path, exact = elastic_net_path(X, y, len(y), alphas), homotopy_path(X, y, len(y) * alphas).T
    assert path.route == "active set"
    assert_allclose(path.coef, exact, atol=1e-9 * np.abs(exact).max())
    assert np.array_equal(path.coef != 0, exact != 0)


def training_of(X, y, scale):
    """Return a training set of all but every fifth row."""
    return Fold(Data.of(X, y, scale=scale), Split(len(y), np.arange(0, len(y), 5))).training


@pytest.mark.parametrize("scale", [True, False])
@pytest.mark.parametrize("l1_ratio", [1, 0.5])
@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "three rows"])
def test_paths_that_leave_the_columns_in_their_table_are_optimal(kind, l1_ratio, scale):
    X, y = table(kind)
    training = training_of(X + 50, y + 50, scale)
    Z, y, n = training.Z, training.y, training.n_rows
    alphas = np.abs(y @ Z).max() / n / l1_ratio * np.geomspace(1.1, 1e-4, 30)
    coef = training_path(training, alphas, l1_ratio).coef
    residuals = (y[:, None] - Z @ coef) / n
    assert_optimal(Z, residuals, coef, alphas, l1_ratio, 1e-11 if l1_ratio == 1 else 1e-6)


@pytest.mark.parametrize("kind", ["tall", "wide", "units", "copies", "constant columns"])
def test_logistic_paths_are_the_same_on_columns_left_in_their_table(kind):
    X, y = table(kind)
    training = training_of(X + 50, y, scale=True)
    assert TableColumns.suit(training)
    labels, Z, alphas = training.y > 0, training.standardised, np.geomspace(0.3, 0.003, 20)
    left, copied = (logistic_path(X, labels, alphas).coef for X in (TableColumns(training), Z))
    assert_allclose(Z @ left, Z @ copied, atol=1e-5)


def test_the_compiled_loops_exponential_has_thirteen_digits():
    x = np.append(0, np.geomspace(1e-12, 80, 500))
    assert_allclose([decay(value) for value in x], np.exp(-x), rtol=1e-13)
    assert 0 < decay(np.inf) < 1e-34


def test_a_tall_path_that_fills_up_is_optimal_to_its_end():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 201)) + 0.6 * rng.normal(size=(300, 1))
    y = X[:, :20].sum(axis=1) + 3 * rng.normal(size=300)
    alphas = np.geomspace(10, 1e-3, 60)
    path = elastic_net_path(X, y, 300, alphas, well_conditioned=True)
    assert path.route == "active set"
    assert_allclose(path.coef, homotopy_path(X, y, 300 * alphas).T, atol=1e-9)


def test_each_kind_of_problem_takes_its_route():
    def route(X, y, alpha, l1_ratio=1.0):
        return elastic_net_path(X, y, len(y), np.array([alpha]), l1_ratio).route

    X, y = table("tall")
    assert route(X[:, :10], y, 0.1) == "homotopy"  # no wait for the compiler
    assert route(X, y, 0) == route(X, y, 0, 0.5) == "homotopy"
    gap = X[:, 1].copy()
    X[:, 1] = X[:, 0] + 1e-5 * gap
    assert route(X, y + 100 * gap, 1e-6) == "homotopy"  # both twins are needed
    X, y = table("wide")
    assert route(X, y, 0.1, 0.02) == logistic_path(X, y > 0, [0.01], 0.01).route == "dual"


def test_the_lasso_keeps_only_one_of_two_copies():
    X, y = table("copies")
    coef = elastic_net_path(X, y, len(y), np.geomspace(1, 0.01, 20)).coef
    assert coef.any() and not (coef[:85] * coef[85:]).any()


def test_no_penalty_gives_least_squares():
    X, y = table("tall")
    coef = elastic_net_path(X, y, len(y), np.array([0.3, 0]), 0.5).coef
    assert_allclose(coef[:, 1], np.linalg.lstsq(X, y)[0], atol=1e-12)
    with pytest.raises(ValueError, match="above 0"):
        logistic_path(X, y > 0, [0.1, 0])


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("free", [None, np.array([0])])
def test_separable_classes_get_finite_coefficients(l1_ratio, free):
    X, _ = table("square")
    path = logistic_path(X, X[:, 0] > 0, np.geomspace(1, 1e-10, 11), l1_ratio, free=free)
    assert np.isfinite(path.coef).all()
    assert np.array_equal(X @ path.coef[:, -1] + path.intercept[-1] > 0, X[:, 0] > 0)


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_whole_weights_are_repeated_rows(l1_ratio):
    X, y = table("square")
    counts, alphas = np.arange(len(y)) % 4, np.geomspace(0.3, 0.003, 9)
    rows = np.repeat(np.arange(len(y)), counts)
    weighted = logistic_path(X, y > 0, alphas, l1_ratio, counts)
    assert_allclose(
        weighted.coef, logistic_path(X[rows], y[rows] > 0, alphas, l1_ratio).coef, atol=1e-6
    )


@pytest.mark.parametrize("kind", ["tall", "wide", "units", "spectra", "one column"])
def test_a_refit_is_least_squares_on_the_columns_kept(kind):
    X, y = table(kind)
    alphas = np.abs(y @ X).max() / len(y) * np.geomspace(2, 1e-3, 15)
    coef = elastic_net_path(X, y, len(y), alphas).coef
    for kept, refit in zip(coef.T != 0, refit_supports(X, y, coef).T, strict=True):
        assert_allclose(refit[kept], np.linalg.lstsq(X[:, kept], y)[0], rtol=1e-6, atol=1e-9)
        assert not refit[~kept].any()


def test_a_refit_keeps_its_digits_on_nearly_collinear_columns():
    X, y = table("near copies")
    X = X[:, [0, 1, 85]]
    assert_allclose(
        refit_supports(X, y, np.ones((3, 1)))[:, 0], np.linalg.lstsq(X, y)[0], rtol=1e-6
    )


@pytest.mark.parametrize("seed", range(4))
def test_classes_on_repeated_rare_flags_converge_and_keep_one_copy(seed):
    rng = np.random.default_rng(seed)
    flags = (rng.random((120, 150)) < rng.uniform(0.01, 0.2, 150)).astype(float)
    flags = flags[:, flags.any(axis=0)]
    X = np.tile((flags - flags.mean(axis=0)) / flags.std(axis=0), 2)
    labels = X[:, :8].sum(axis=1) + rng.normal(size=120) > 0
    alphas = largest_logistic_penalty(X, labels) * np.geomspace(1, 1e-4, 60)
    coef, intercept, _ = logistic_path(X, labels, alphas)
    assert_optimal(X, (labels[:, None] - expit(X @ coef + intercept)) / 120, coef, alphas, 1, 1e-6)
    assert not np.multiply(*np.split(coef, 2)).any()
