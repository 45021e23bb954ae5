"""The nested comparison against a plain scikit-learn loop, and on tables whose answer is known."""

import numpy as np
import pandas as pd
import pytest
from curve_oracles import METHODS, SEARCHES, fold_error, fold_errors, pipeline, problem
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LassoCV, LinearRegression, Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits

from hdreg import TunedRegressor, compare_methods, cv_curve
from hdreg._numerics import threads
from hdreg.comparison import Comparison
from hdreg.datasets import load_credit, load_gasoline
from hdreg.methods import METHODS as DEFINITIONS
from hdreg.methods import penalties

MSE = "neg_mean_squared_error"


def tuned_plainly(X, y, method, grid, splits, scale):
    if method in SEARCHES:
        return grid[fold_errors(X, y, splits, method, grid).mean(axis=1).round(10).argmin()]
    model = pipeline(method, grid[0], scale)
    name = f"{model.steps[1][0]}__{'n_components' if method in ('pls', 'pcr') else 'alpha'}"
    return GridSearchCV(model, {name: grid}, cv=splits, scoring=MSE).fit(X, y).best_params_[name]


@pytest.mark.parametrize(
    ("cv", "groups", "scale"),
    [
        (KFold(3, shuffle=True, random_state=0), None, True),
        (TimeSeriesSplit(2), None, False),
        (GroupKFold(2), np.arange(90) % 9, True),
    ],
)
def test_against_a_nested_scikit_learn_loop(cv, groups, scale, monkeypatch):
    monkeypatch.setattr(penalties, "PENALTIES", 9)
    X, y = problem(n=90, p=4)
    result = compare_methods(X, y, ["baseline", "ols", *METHODS], cv, cv, groups, scale=scale)
    for name, model in {"baseline": DummyRegressor(), "ols": LinearRegression()}.items():
        expected = -cross_val_score(model, X, y, groups=groups, cv=cv, scoring=MSE)
        assert_allclose(result.folds[name], expected, rtol=1e-7)
    for fold, (train, test) in enumerate(cv.split(X, y, groups), start=1):
        inner = list(cv.split(train, groups=None if groups is None else groups[train]))
        for method in METHODS:
            grid = cv_curve(X[train], y[train], method, scale=scale).table.index.tolist()
            value = tuned_plainly(X[train], y[train], method, grid, inner, scale)
            assert result.chosen.at[fold, method] == pytest.approx(value)
            expected = fold_error(X, y, train, test, method, value, scale)
            assert result.folds.at[fold, method] == pytest.approx(expected, rel=1e-7)


def test_held_out_rows_have_no_say_in_tuning():
    X, y = problem()
    before = compare_methods(X, y, cv=5).chosen
    X[:12], y[:12] = 50 * X[:12], -100 * y[:12]
    after = compare_methods(X, y, cv=5).chosen
    assert after.loc[1].equals(before.loc[1])
    assert not after.loc[2].equals(before.loc[2])


def test_methods_share_folds_even_when_the_shuffle_is_unseeded():
    X, y = problem(p=1)
    folds = compare_methods(X, y, ["ols", "pcr", "pls"], KFold(5, shuffle=True)).folds
    assert_allclose(folds[["pcr", "pls"]], folds[["ols", "ols"]])


@pytest.mark.parametrize("p", [6, 200])
def test_nothing_is_found_in_pure_noise(p):
    tables = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        tables.append(compare_methods(rng.normal(size=(40, p)), rng.normal(size=40), cv=5).table)
    assert all(table.at["baseline", "within_noise"] for table in tables)
    mse = sum(table["mse"] for table in tables)
    assert mse.min() > 0.97 * mse["baseline"]


def test_a_real_signal_is_found_in_a_table_with_categories():
    data = load_credit()
    result = compare_methods(data.X, data.y, cv=3, inner_cv=3)
    assert not result.left_out
    assert result.table["within_noise"].tolist() == [False] + 7 * [True]


def test_an_exact_fit_is_a_tie():
    X, _ = problem()
    result = compare_methods(X, X.sum(axis=1), ["baseline", "ols", "forward", "pls", "pcr"])
    assert result.table["within_noise"].tolist() == [False] + 4 * [True]


def test_methods_that_do_not_apply_are_named():
    data = load_gasoline()
    result = compare_methods(data.X, data.y, cv=2, inner_cv=2, scale=False)
    assert list(result.table.index) == ["baseline", "forward", "pcr", "pls", "ridge", "lasso"]
    assert set(result.left_out) == {"ols", "best"}
    for reason in result.left_out.values():
        assert "401 columns" in reason
        assert reason in repr(result)
        assert reason in result._repr_html_()


def test_a_method_that_fails_in_a_later_fold_is_left_out_of_all():
    X, y = problem(n=40, p=7)
    result = compare_methods(X, y, cv=[(range(30), range(30, 40)), (range(10), range(10, 20))])
    assert list(result.left_out) == ["best"]
    assert "best" not in [*result.folds, *result.chosen]


@pytest.fixture
def by_hand():
    errors = {"baseline": [19.0, 41, 60], "ols": [10.0, 22, 34], "pls": [10.0, 20, 30]}
    folds, chosen = pd.DataFrame(errors), pd.DataFrame({"pls": [2, 7, 3]})
    return Comparison(
        folds,
        chosen,
        {},
        0.5,
        folds["baseline"],
        _methods={m.name: m for m in DEFINITIONS if m.name in errors},
    )


def test_differences_are_paired(by_hand):
    table = by_hand.table
    assert by_hand.best == "pls"
    assert_allclose(table["mse"], [40, 22, 20])
    assert_allclose(table["se"], np.sqrt([421, 144, 100]) / np.sqrt(3))
    assert_allclose(table["difference"], [20, 2, 0])
    assert_allclose(table["difference_se"], np.sqrt([111, 4, 0]) * np.sqrt(1 / 3 + 1 / 2))
    gaps = np.array([0, 2 / 21, 4 / 32])
    assert table.at["ols", "gap"] == pytest.approx(gaps.mean())
    assert table.at["ols", "gap_se"] == pytest.approx(gaps.std(ddof=1) * np.sqrt(1 / 3 + 1 / 2))
    assert_allclose(table["rmse"], np.sqrt([40, 22, 20]))
    assert_allclose(table["r2"], [0, 0.45, 0.5])
    assert table["within_noise"].tolist() == [False, True, True]
    assert_allclose(table["typical"], [np.nan, np.nan, 3])


def test_plot_agrees_with_the_table(by_hand):
    ax = by_hand.plot(Figure().subplots())
    assert [label.get_text() for label in ax.get_yticklabels()] == [
        "PLS",
        "Least squares",
        "Baseline",
    ]
    intervals = np.array([bar[2][0].get_segments()[0][:, 0] for bar in ax.containers])
    assert_allclose(intervals.mean(axis=1), 100 * by_hand.table["gap"][::-1])
    assert (intervals[:, 0] <= 0).tolist() == [True, True, False]


def test_a_distant_baseline_does_not_squash_the_plot(by_hand):
    by_hand.folds["baseline"] += 1000
    ax = by_hand.plot(Figure().subplots())
    assert ax.get_xlim()[1] < 40
    assert [text.get_text() for text in ax.texts] == ["193% ± 14% →"]


def test_sentences_do_not_call_a_method_best():
    assert "folds: best subset." in repr(compare_methods(*problem(), ["best"], cv=3))
    assert "folds: best." in repr(compare_methods(*problem(), {"best": "ols"}, cv=3))


def test_untuned_methods_alone():
    result = compare_methods(*problem(), ["baseline", "ols"])
    assert result.chosen.shape == (10, 0)
    assert "Lowest error on 10 folds: ols" in repr(result)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"methods": ["rige"]}, "Did you mean 'ridge'"),
        ({"methods": []}, "empty"),
        ({"methods": ["ols"], "X": problem(p=54)[0]}, "no single answer"),
        ({"methods": ["backward"], "X": problem(p=45)[0]}, "undefined"),
        ({"cv": [(range(40), range(40, 60))]}, "at least two"),
        ({"inner_cv": [(range(20), range(20, 30))]}, "number or a splitter"),
        ({"cv": KFold(3), "groups": np.arange(60) % 6}, "ignores groups"),
    ],
)
def test_bad_input_is_named(arguments, message):
    X, y = problem()
    with pytest.raises(ValueError, match=message):
        compare_methods(**{"X": X, "y": y} | arguments)


def test_a_readers_own_estimators_are_the_ones_scored():
    credit = load_credit()
    coded = pd.get_dummies(credit.X, drop_first=True, dtype=float)
    own_coding = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["Student"])), LinearRegression()
    )
    methods = {"ridge": Ridge(1e9), "$<b>": own_coding, "ours": "ridge"}
    result = compare_methods(credit.X, credit.y, methods, cv=3)
    for name, X in [("ridge", coded), ("$<b>", credit.X)]:
        expected = -cross_val_score(methods[name], X, credit.y, cv=3, scoring=MSE)
        assert_allclose(result.folds[name], expected)
    assert result.table["parameter"].tolist() == ["", "", "alpha"]
    assert result.table["folds_won"].tolist() == [0, 0, 3]
    assert "<b>" not in result._repr_html_()
    labels = result.plot(Figure().subplots()).get_yticklabels()
    assert [label.get_text() for label in labels] == ["ours", "ridge", r"\$<b>"]


def test_an_estimator_that_takes_groups_gets_them():
    X, y = problem()
    groups = np.arange(60) % 10
    search = GridSearchCV(Ridge(), {"alpha": [1, 10]}, cv=GroupKFold(2))
    methods = {"ours": "ridge", "wrapped": TunedRegressor("ridge"), "search": search}
    folds = compare_methods(X, y, methods, cv=3, groups=groups).folds
    assert_allclose(folds["wrapped"], folds["ours"])


@pytest.mark.parametrize("routing", [False, True])
def test_groups_reach_a_splitter_inside_a_readers_estimator(routing):
    X, y = problem()
    groups, folds = np.arange(60) % 10, GroupKFold(3)
    lasso = LassoCV(alphas=[0.01, 0.3], cv=folds)
    methods = {
        "ours": "ridge",
        "piped": make_pipeline(StandardScaler(), TunedRegressor("ridge")),
        "lasso": make_pipeline(StandardScaler(), lasso),
        "alone": lasso,
    }
    with config_context(enable_metadata_routing=routing):
        result = compare_methods(X, y, methods, cv=folds, groups=groups).folds
    assert_allclose(result["piped"], result["ours"])
    for number, (train, test) in enumerate(folds.split(X, y, groups), start=1):
        inner = list(folds.split(train, groups=groups[train]))
        model = LassoCV(alphas=[0.01, 0.3], cv=inner).fit(X[train], y[train])
        expected = np.mean((y[test] - model.predict(X[test])) ** 2)
        assert result.at[number, "alone"] == pytest.approx(expected)


def test_the_best_method_is_fitted_as_it_was_scored():
    X, y = problem()
    options = {"rule": "best_1se", "scale": False, "include": ["x1"]}
    rows = {"groups": np.arange(60) % 10, "sample_weight": 1 + np.arange(60) % 3}
    result = compare_methods(X, y, ["baseline", "ridge", "pcr"], **options, **rows)
    expected = {m: TunedRegressor(m, **options).fit(X, y, **rows).coef_ for m in ["ridge", "pcr"]}
    X[:], y[:] = 0, 0  # the comparison has its own copy
    assert_allclose(result.fit_best().coef_, expected[result.best])
    assert_allclose(result.fit_best("pcr").coef_, expected["pcr"])
    with pytest.raises(ValueError, match="Did you mean 'ridge'"):
        result.fit_best("rigde")


def test_fitting_a_method_that_did_not_beat_the_baseline_warns():
    rng = np.random.default_rng(0)
    result = compare_methods(rng.normal(size=(40, 6)), rng.normal(size=40), ["baseline", "ols"])
    with pytest.warns(UserWarning, match="did not clearly beat the baseline"):
        assert result.fit_best().method == "ols"


def test_threads_change_no_result(monkeypatch):
    X, y = problem(p=45)
    alone, curve = compare_methods(X, y, cv=3), cv_curve(X, y, "ridge")
    monkeypatch.setattr(threads, "LONG", 1)
    with threadpool_limits(2):
        together = compare_methods(X, y, cv=3)
        assert_allclose(cv_curve(X, y, "ridge").folds, curve.folds)
    assert_allclose(together.folds, alone.folds)
    assert together.left_out == alone.left_out


def test_an_exact_search_that_proves_slow_is_left_out():
    data = load_gasoline()
    spectra = data.X.to_numpy()[:, ::80]
    X = np.array([np.interp(np.linspace(0, 5, 26), range(6), row) for row in spectra])
    result = compare_methods(X, data.y)
    assert "too long" in result.left_out["best"]
    assert "pls" in result.folds and "best" not in result.folds
