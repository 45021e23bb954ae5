"""Identifiers, dates and stray spellings are found by their values, whatever they are called."""

import pickle

import numpy as np
import pandas as pd
import pytest
from model_tables import runs
from numpy.testing import assert_allclose
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from hdreg import TunedClassifier, TunedRegressor, compare_methods, cv_curve, load
from hdreg._tables.design import design
from hdreg._tables.identifiers import counters, is_sorted_along

X, Y = runs()
N = len(Y)
SHUFFLED = np.random.default_rng(0).permutation(N)
PATIENTS = [f"PAT{i // 2:04}" for i in range(N)]
TOWNS = [start + end for start in ("Ash", "Elm", "Oak") for end in "abcdefghij"]


def encoder(*columns):
    step = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return make_column_transformer((step, list(columns)), ("passthrough", ["flow", "heat"]))


def misspelt(column):
    ways = [str, str, str.upper, " {} ".format, str]
    return pd.Series([ways[i % 5](text) for i, text in enumerate(column)], column.index)


def test_every_result_names_a_row_counter(tmp_path):
    result = compare_methods(X.assign(key=SHUFFLED + 7001), Y, ["ridge"], cv=3)
    model = result.fit_best()
    report = (model.save(tmp_path) / "report.html").read_text("utf-8").replace("&#39;", "'")
    for text in (repr(result), repr(model.curve_), report):
        assert "Column 'key' counts the rows. If it is only an ID, drop it" in text
    assert "counts the rows" not in repr(cv_curve(X, Y))


@pytest.mark.parametrize(
    ("values", "counts"),
    [
        (np.arange(20), True),
        (np.arange(50.0)[::-1], True),
        (pd.array(SHUFFLED, dtype="Int64"), True),
        (SHUFFLED[:90], True),
        (np.arange(19), False),
        (np.arange(50) * 2, False),
        (np.arange(50) % 24, False),
        (np.linspace(0, 10, 50), False),
        ([*range(49), np.inf], False),
        (pd.array([None, *range(49)], dtype="Int64"), False),
    ],
)
def test_what_counts_the_rows(values, counts):
    for table in (pd.DataFrame({"a": values}), pd.DataFrame({"site": "A", "a": values})):
        assert counters(table) == (["a"] if counts else [])


def numbered_in_order_of(*keys):
    table = X.assign(y=Y).sort_values(list(keys)).assign(Id=range(1, N + 1))
    return table.drop(columns="y"), table["y"]


@pytest.mark.parametrize(
    "change",
    [
        lambda X, y: (X, y),
        lambda X, y: (X, -y),
        lambda X, y: (X, y.round(-1)),
        lambda X, y: (X, y > y.median()),
        lambda X, y: (X.astype({"Id": float}), y),
        lambda X, y: (X.iloc[SHUFFLED[:90]], y.iloc[SHUFFLED[:90]]),
        lambda X, y: numbered_in_order_of("crew", "y"),
    ],
    ids=["rising", "falling", "ties", "classes", "floats", "split afterwards", "within crews"],
)
def test_the_row_number_of_a_sorted_table_is_refused(change):
    with pytest.raises(ValueError, match=r"'Id' numbers the rows in the order of y.*Drop it"):
        compare_methods(*change(*numbered_in_order_of("y")))


@pytest.mark.parametrize(
    "model",
    [TunedRegressor(prepare=StandardScaler()), TunedRegressor(HistGradientBoostingRegressor())],
)
def test_a_row_number_is_refused_on_its_way_through_a_readers_own_step(model):
    table, y = numbered_in_order_of("y")
    with pytest.raises(ValueError, match="'Id' numbers the rows"):
        model.fit(table[["flow", "Id"]], y)
    with pytest.raises(ValueError, match="'Id' numbers the rows"):
        compare_methods(table[["flow", "Id"]], y, [model.method], prepare=model.prepare)


def test_a_counter_is_used_if_it_is_included_or_alone_and_ignored_if_prepare_drops_it():
    table, y = numbered_in_order_of("y")
    assert TunedRegressor("ridge", include=["Id"]).fit(table, y).coef_[-1] > 0
    assert TunedRegressor("ols").fit(table[["Id"]], y).coef_[0] > 0
    model = TunedRegressor("ols", prepare=encoder("crew"))
    assert_allclose(model.fit(table, y).predict(X), model.fit(X, Y).predict(X))


@pytest.mark.parametrize("noise", [0, 0.1, 1, 10])
@pytest.mark.parametrize("start", [1, 1990])
def test_a_dose_or_a_year_is_an_input(start, noise):
    table = X[["heat", "noise"]].head(30).assign(dose=np.arange(30) + start)
    y = 2 * table["dose"] + noise * np.random.default_rng(0).normal(size=30)
    assert TunedRegressor("ols").fit(table, y).coef_[-1] == pytest.approx(2, abs=noise / 20 + 1e-9)


def test_sorted_samples_are_told_from_lines_and_curves():
    random, count = np.random.default_rng(0), np.arange(1.0, 41)
    found = []
    for _ in range(50):
        noise = random.normal(size=40)
        for sample in (noise, np.exp(noise), random.random(40), random.poisson(3, 40)):
            found.append(is_sorted_along(count, np.sort(sample)))
        for curve in (count, 3 * count, count**2, 10 * 1.2**count, 1e4 * count / (5 + count)):
            assert not is_sorted_along(count, curve + noise)
    assert np.mean(found) > 0.97  # a short sorted sample can lie on a smooth curve by chance


@pytest.mark.parametrize("prepare", [None, encoder("who")])
@pytest.mark.parametrize("kind", [str, "category"])
@pytest.mark.parametrize("levels", [4, 8])
def test_a_category_that_names_the_groups_is_refused(levels, kind, prepare):
    table = X.assign(who=np.repeat(TOWNS[:levels], N // levels)).astype({"who": kind})
    with pytest.raises(ValueError, match="'who' names the groups"):
        TunedRegressor("ols", prepare=prepare).fit(table, Y, groups=np.arange(N) // 30)


def test_what_describes_a_group_is_an_input():
    patient = np.arange(N) // 10
    table = X.assign(age=30 + 3 * patient, sex=np.where(patient % 2, "F", "M"), visit=patient)
    assert {"age", "sex_M", "visit"} < set(
        TunedRegressor("ridge").fit(table, Y, groups=patient).columns_
    )


@pytest.mark.parametrize("grouped", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        TunedRegressor("ols", prepare=encoder("crew")),
        TunedRegressor(make_pipeline(encoder("crew"), Ridge())),
    ],
)
def test_labels_that_a_readers_step_drops_are_not_saved(model, grouped, tmp_path):
    who = np.repeat(TOWNS[:12], 10)
    model.fit(X.assign(who=who), Y, groups=who if grouped else None)
    assert "Ash" not in (model.save(tmp_path) / "model.json").read_text("utf-8")
    assert b"Ash" not in pickle.dumps(model)
    assert_allclose(load(tmp_path).predict(X), model.predict(X.assign(who="new")))


def test_a_pipeline_that_encodes_the_groups_is_not_saved(tmp_path):
    who = np.repeat(TOWNS[:12], 10)
    model = TunedRegressor(make_pipeline(encoder("who"), Ridge()))
    with pytest.raises(ValueError, match=r"cannot be saved.*'who', which holds identifiers"):
        model.fit(X.assign(who=who), Y, groups=who).save(tmp_path)


@pytest.mark.parametrize("each", [2, 3, 4])
@pytest.mark.parametrize("prepare", [None, encoder("who")])
def test_repeated_identifiers_are_refused(each, prepare):
    table = X.assign(who=[f"PAT{i // each:04}" for i in range(N)])
    with pytest.raises(ValueError, match=r"'who'.*identifier.*groups="):
        TunedRegressor("ols", prepare=prepare).fit(table, Y)


def test_an_identifier_that_prepare_drops_is_not_kept():
    model = TunedRegressor("ols", prepare=encoder("crew")).fit(X.assign(who=PATIENTS), Y)
    assert b"PAT00" not in pickle.dumps(model)


@pytest.mark.parametrize("sizes", [[2] * 4, [2] * 20, [5] * 24, [40, 30] + [1] * 25])
def test_small_factorials_and_rare_levels_are_categories(sizes):
    site = pd.Series(np.repeat([f"site {i}" for i in range(len(sizes))], sizes), name="site")
    assert len(design(site, np.arange(len(site))).coding.levels["site"]) == len(sizes)


def test_a_category_is_not_refused_for_having_fewer_rows_in_a_fold():
    table = X.assign(site=[f"site {i % 24}" for i in range(N)])
    result = compare_methods(table, Y, ["ridge"], cv=3, inner_cv=2, prepare=encoder("site"))
    assert result.beats_baseline


@pytest.mark.parametrize("prepare", [None, encoder("crew")])
def test_levels_in_other_spellings_give_the_clean_fit(prepare):
    untidy = X.assign(crew=misspelt(X["crew"]))
    before = untidy.copy()
    clean, merged = (TunedRegressor("ridge", prepare=prepare).fit(t, Y) for t in (X, untidy))
    pd.testing.assert_frame_equal(merged.equation(), clean.equation())
    assert_allclose(merged.predict(untidy), clean.predict(X))
    assert "In 'crew', levels that differ only in case" in merged.curve_.remarks()
    pd.testing.assert_frame_equal(untidy, before)


def test_only_declared_levels_may_differ_by_case():
    crew = misspelt(X["crew"])
    assert design(crew, Y).coding.levels["x0"] == ("day", "late", "night")
    assert len(design(crew.astype("category"), Y).coding.levels["x0"]) == 9


@pytest.mark.parametrize("dtype", [str, "category"])
def test_labels_in_other_spellings_are_one_class(dtype):
    y = (Y.median() < Y).map({True: "yes", False: "no"})
    untidy = misspelt(y).astype(dtype)
    clean, merged = (TunedClassifier("ridge", grid=[1]).fit(X, labels) for labels in (y, untidy))
    assert merged.classes_.tolist() == ["no", "yes"]
    assert_allclose(merged.coef_, clean.coef_)
    assert merged.score(X, untidy) == np.mean(clean.predict(X) == y)
    with pytest.raises(ValueError, match=r"only one class.*case or spaces"):
        cv_curve(X, pd.Series(["Yes", "yes"] * (N // 2), X.index, dtype), "ridge")


DAYS = pd.date_range("2020-01-13", periods=12, freq="35D").repeat(10)


@pytest.mark.parametrize(
    "form",
    ["%d %b %Y", "%d-%b-%y", "%b %d, %Y", "%B %Y", "%Y-%m", "%m/%Y", "%a, %d %B %Y %H:%M"],
)
def test_repeated_text_dates_get_the_advice_for_dates(form):
    with pytest.raises(ValueError, match=r"'when' holds dates.*set_index"):
        design(X.assign(when=DAYS.strftime(form)), Y)


@pytest.mark.parametrize("form", ["%B", "%b", "%A", "Mark %m", "%m-%d", "line %Y"])
def test_names_of_months_and_days_are_categories(form):
    assert "when" in design(X.assign(when=DAYS.strftime(form)), Y).coding.levels


def test_one_error_names_every_bad_column():
    table = X.assign(who=PATIENTS, when=DAYS, ratio=np.inf, mass="1,5")
    with pytest.raises(ValueError, match=r"(?s)4 columns.*'who'.*'when'.*'ratio'.*'mass'"):
        compare_methods(table, Y)
    with pytest.raises(ValueError, match=r"(?s)30 columns.*The others are 'x8'.*'x29'"):
        cv_curve(pd.DataFrame(np.full((N, 30), "1,5"), X.index).add_prefix("x"), Y)
    with pytest.raises(ValueError, match=r"(?s)'flow'.*'heat'"):
        TunedRegressor("ols").fit(X, Y).predict(X.assign(flow="?", heat="?"))


def test_refitting_a_loaded_model_asks_for_its_class(tmp_path):
    model = load(TunedRegressor(Ridge()).fit(X, Y).save(tmp_path))
    with pytest.raises(ValueError, match="pass an instance of that class again"):
        model.fit(X, Y)
    assert_allclose(model.predict(X), model.set_params(method=Ridge()).fit(X, Y).predict(X))
