"""What a fitted model says about itself: importance, components and pictures."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from model_tables import runs
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.cross_decomposition import PLSRegression
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.preprocessing import scale

from hdreg import TunedClassifier, TunedRegressor
from hdreg.diagnostics import vip

NUMBERS = ["flow", "heat", "noise"]


def test_effects_are_standardised_and_only_real_ones_keep_their_sign():
    X, y = runs()
    model = TunedRegressor("ols").fit(X, y)
    table, coef = model.importance(), dict(zip(model.columns_, model.coef_, strict=True))
    assert table.index.tolist() == ["flow", "crew", "heat", "open", "noise"]
    assert table.at["heat", "effect"] == pytest.approx(coef["heat"] * X["heat"].std() / y.std())
    added = X["crew"].map({"day": 0, "late": coef["crew_late"], "night": coef["crew_night"]})
    assert table.at["crew", "effect"] == pytest.approx(added.std() / y.std())
    assert (table["same_sign"][:4] == 1).all() and table.at["noise", "same_sign"] < 0.98


def test_twins_are_named_and_the_order_of_the_columns_does_not_matter():
    X, y = runs()
    X = X.assign(shut=~X["open"], fahrenheit=1.8 * X["heat"] + 32, flat=1.0, level=2.0)
    model = TunedRegressor("lasso", grid=[0.2])
    table = model.fit(X, y).importance(20).sort_index()
    assert_frame_equal(table, model.fit(X.iloc[:, ::-1], y).importance(20).sort_index())
    assert table["twins"][table["twins"] != ""].to_dict() == {
        "fahrenheit": "heat",
        "heat": "fahrenheit",
        "open": "shut",
        "shut": "open",
    }
    assert table.at["open", "effect"] == -table.at["shut", "effect"] > 0
    assert table.loc[["open", "shut", "flat"], "kept"].tolist() == [1, 1, 0]


def test_resamples_draw_whole_groups():
    rng, groups = np.random.default_rng(0), np.arange(600) % 20
    X, y = rng.normal(size=(20, 6))[groups], rng.normal(size=20)[groups]
    model = TunedRegressor("ridge", "shuffle", grid=[30])
    by_group, by_row = (
        model.fit(X, y, groups=g).importance(40) for g in (np.arange(600) % 20, None)
    )
    assert by_group["same_sign"].mean() < 0.9 < by_row["same_sign"].mean()


def test_a_selection_in_prepare_is_resampled_too():
    X, y = runs()
    X = X[["flow"]].join(pd.DataFrame(np.random.default_rng(1).normal(size=(120, 9)), X.index))
    model = TunedRegressor("ols", prepare=SelectKBest(f_regression, k=2))
    kept = model.fit(X.rename(columns=str), y).importance(20)["kept"]
    assert kept.iloc[0] == 1 and kept.iloc[1] < 0.9


@pytest.mark.parametrize("method", ["pls", "pcr"])
def test_scores_and_loadings_are_scikit_learns(method):
    X, y = runs()
    Z, model = scale(X[NUMBERS]), TunedRegressor(method, grid=[2]).fit(X[NUMBERS], y)
    peer = (PLSRegression(2, scale=False) if method == "pls" else PCA(2)).fit(Z, y)
    loadings = peer.x_loadings_ if method == "pls" else peer.components_.T
    signs = np.sign(np.sum(loadings * model.x_loadings_, axis=0))
    assert_allclose(model.x_loadings_ * signs, loadings, atol=1e-10)
    assert_allclose(model.transform(X) * signs, peer.transform(Z), atol=1e-10)
    assert_allclose(model.transform(X) @ model.y_loadings_[0] + y.mean(), model.predict(X))
    assert np.mean(vip(model) ** 2) == pytest.approx(1) and vip(model).index.tolist() == NUMBERS
    if method == "pls":
        assert_allclose(vip(model), vip(peer))


def test_other_methods_have_no_components():
    model = TunedRegressor("ridge").fit(*runs())
    assert not hasattr(model, "transform") and not hasattr(model, "x_loadings_")
    with pytest.raises(TypeError, match="'pls' or 'pcr'"):
        vip(model)


def test_the_plot_draws_nested_held_out_predictions_and_true_leverages():
    X, y = runs()
    X, model = X[NUMBERS], TunedRegressor("ridge", KFold(5))
    parity, _, _, unusual = model.fit(X, y).plot().axes
    expected = np.column_stack([y, cross_val_predict(model, X, y, cv=KFold(5))])
    assert_allclose(parity.collections[0].get_offsets(), expected)
    leverages = np.concatenate([dots.get_offsets()[:, 0] for dots in unusual.collections])
    A = np.column_stack([np.ones(120), X])
    assert_allclose(np.sort(leverages), np.sort(np.diag(A @ np.linalg.pinv(A))))
    pooled, _ = pickle.loads(pickle.dumps(model)).plot().axes
    assert not pooled.collections and len(pooled.lines[0].get_xdata()) == 5
    plt.close("all")


def test_classes_get_a_roc_curve_and_calibration():
    X, y = runs()
    roc, calibration = TunedClassifier("ridge").fit(X, y > 73).plot().axes
    assert float(roc.get_title(loc=plt.rcParams["axes.titlelocation"]).split()[-1]) > 0.95
    assert calibration.lines[0].get_ydata()[[0, -1]].tolist() == [0, 1]
    plt.close("all")


@pytest.mark.parametrize("lone", [None, "a first level"])
def test_a_row_that_is_alone_in_its_level_has_the_leverage_of_its_other_inputs(lone):
    X, y = runs()
    X.loc[X.index[7], "crew"] = lone
    unusual = TunedRegressor("ols").fit(X, y).plot().axes[-1]
    leverages = np.concatenate([dots.get_offsets()[:, 0] for dots in unusual.collections])
    crews = pd.get_dummies(X["crew"], dtype=float)[["late", "night"]]
    crews.iloc[7] = crews.drop(X.index[7]).mean()
    A = np.column_stack([np.ones(120), X.drop(columns="crew"), crews]).astype(float)
    assert_allclose(np.sort(leverages), np.sort(np.diag(A @ np.linalg.pinv(A))))
    plt.close("all")


def test_the_equation_lists_only_the_levels_that_add_something():
    X, y = runs()
    model = TunedRegressor("lasso", grid=[0.5]).fit(X[["flow", "crew"]], y)
    equation = model.equation()
    assert equation["level"].tolist() == ["", "", "late"]
    terms = np.column_stack([np.ones(120), X["flow"], X["crew"] == "late"])
    assert_allclose(terms @ equation["coefficient"], model.predict(X))
