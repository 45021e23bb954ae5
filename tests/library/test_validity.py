"""Gaps, new levels and wild values in new rows: predicted as they were scored, and reported."""

import warnings
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from model_tables import awkward_rows, runs
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder

from hdreg import TunedRegressor, cv_curve
from hdreg.models import ValidityWarning
from hdreg.models.validity import range_of_validity

pytestmark = pytest.mark.filterwarnings("ignore::hdreg.models.ValidityWarning")


def test_gaps_are_the_median_and_a_level_of_their_own():
    X, y = runs(gaps=True)
    model = TunedRegressor("ols").fit(X, y)
    by_hand = X.fillna({"heat": X["heat"].median(), "crew": "zz"})
    assert_allclose(model.predict(X), TunedRegressor("ols").fit(by_hand, y).predict(by_hand))
    assert f"Filled {X.isna().sum().sum()} missing values" in model._repr_html_()
    with pytest.raises(ValueError, match=r"'purity'.*missing value"):
        model.fit(X, y.mask(y > 80))


def test_a_new_level_or_a_gap_is_predicted_as_cross_validation_scored_it():
    X, y = runs(gaps=True)
    X.iloc[-3:, X.columns.get_loc("crew")] = "weekend"
    train, test = np.arange(100), np.arange(100, 120)
    scored = cv_curve(X, y, "ridge", [(train, test)], [2.0]).predictions()
    model = TunedRegressor("ridge", grid=[2.0]).fit(X[:100], y[:100])
    assert_allclose(model.predict(X[100:]), scored)


def test_check_names_the_inputs_and_predict_warns_once():
    model, rows = TunedRegressor("ols").fit(*runs()), awkward_rows()
    assert model.check(rows).to_dict("list") == {
        "filled": ["", "flow", "", "heat", "", "crew"],
        "new_level": ["", "", "crew", "", "", ""],
        "outside": ["", "", "", "", "flow", ""],
    }
    for call in (model.predict, model.predict_interval):
        with pytest.warns(ValidityWarning, match=r"5 of 6 rows.*validity: 1 row, in 'flow'") as got:
            call(rows)
        assert [warning.filename for warning in got] == [__file__]


def test_ordinary_rows_and_inputs_that_are_not_used_give_no_warning():
    X, y = runs(gaps=True)
    model = TunedRegressor("forward", grid=[3]).fit(X, y)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        model.predict(runs(500, seed=1, gaps=True)[0].assign(noise=1e9))


@pytest.mark.parametrize("factor", [1000, 1 / 1000, 0, -1])
def test_a_wrong_unit_or_a_dead_sensor_is_outside(factor):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"income": rng.lognormal(4, 0.7, 200)})
    model = TunedRegressor("ols").fit(X, X["income"] + rng.normal(size=200))
    assert (model.check(X * factor)["outside"] == "income").all()


@pytest.mark.parametrize("sign", [1, -1])
def test_values_around_zero_are_ordinary_if_the_training_values_come_near_it(sign):
    X = sign * pd.DataFrame({"rain": np.linspace(0.1, 30, 100), "visits": np.arange(100) % 40 + 1})
    model = TunedRegressor("ols").fit(X, X.sum(axis=1))
    rows = sign * pd.DataFrame({"rain": [0.005, 0, -0.2, -8, 5], "visits": [0, 0, 0, 0, -1]})
    assert model.check(rows)["outside"].tolist() == ["", "", "", "rain", "visits"]


def test_a_range_holds_every_training_value_and_is_not_one_of_them():
    rng = np.random.default_rng(0)
    cells = (rng.normal(size=(80, 200)) + rng.normal(size=200) * 5) * 10.0 ** rng.integers(
        -9, 9, 200
    )
    low, high = range_of_validity(cells)
    assert (low < cells.min(axis=0)).all() and (high > cells.max(axis=0)).all()
    assert (high - low < 2 * np.ptp(cells, axis=0)).all()


def test_a_prepare_step_gets_known_spellings_and_no_gap_that_it_was_not_made_for():
    X, y = runs()
    numbers = ["flow", "heat", "noise"]
    steps = make_column_transformer((PCA(), numbers), (OneHotEncoder(drop="first"), ["crew"]))
    model = TunedRegressor("ols", prepare=steps).fit(X.assign(run=range(120)), y)
    rows = X.head(2).assign(run=10**6)
    untidy = rows.assign(crew=rows["crew"].str.upper(), flow=np.nan)
    assert_allclose(model.predict(untidy), model.predict(rows.assign(flow=X["flow"].median())))
    assert model.check(untidy).iloc[0].tolist() == ["flow", "", ""]


def test_a_readers_imputer_fills_its_own_gaps():
    X, y = runs()
    X = X[["flow", "heat"]]
    model = TunedRegressor("ols", prepare=SimpleImputer(strategy="mean")).fit(X, y)
    row = X.head(1)
    assert_allclose(*(model.predict(row.assign(flow=v)) for v in (np.nan, X["flow"].mean())))


def test_the_advice_for_a_text_date_gives_folds_in_time_order():
    X, y = runs()
    days = pd.date_range("2020-01-01", periods=120).strftime("%Y-%m-%d")
    table = X.assign(day=days, purity=y).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="holds dates") as error:
        cv_curve(table.drop(columns="purity"), table["purity"])
    table = eval(str(error.value).split("table = ")[1].split(", with")[0])
    assert "blocks of time" in cv_curve(table.drop(columns="purity"), table["purity"]).note


def test_an_accent_matches_however_it_is_encoded_and_a_misread_file_is_explained():
    X, y = runs()
    X = X.replace("late", "soir\u00e9e")
    model = TunedRegressor("ols").fit(X, y)
    assert_allclose(model.predict(X.replace("soir\u00e9e", "soire\u0301e")), model.predict(X))
    with pytest.raises(ValueError, match="right sep and header"):
        model.predict(pd.read_csv(StringIO(X.to_csv(sep=";"))))
    with pytest.raises(ValueError, match=r"'flow'.*'#N/A' in row patient-0001"):
        model.predict(X.head(2).assign(flow=["48.5", "#N/A"]))
