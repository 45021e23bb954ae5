"""A saved or pickled model: the same answers, no training row, and no other file harmed."""

import json
import pickle
import re
import shutil
import subprocess
from copy import deepcopy
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from model_tables import awkward_rows, runs
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import HuberRegressor
from sklearn.model_selection import LeaveOneOut
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    QuantileTransformer,
    StandardScaler,
)

from hdreg import TunedClassifier, TunedRegressor, compare_methods, load

pytestmark = pytest.mark.filterwarnings("ignore::hdreg.models.ValidityWarning")
STORED = Path(__file__).parent / "stored"
NUMBERS = ["flow", "heat", "noise"]


def fitted(kind):
    X, y = runs(gaps=True)
    if kind == "classes":
        return TunedClassifier("ridge").fit(X, y.gt(73).map({True: "pass", False: "fail"}))
    if kind == "two responses":
        return TunedRegressor("pls").fit(X, pd.DataFrame({"a": y, "b": y / 3 + X["noise"]}))
    if kind == "log":
        return TunedRegressor("lasso", response="log").fit(X, y)
    if kind == "own estimator":
        return TunedRegressor(make_pipeline(StandardScaler(), HuberRegressor())).fit(X, y)
    if kind == "prepare":
        steps = make_column_transformer(
            (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler(), PCA(3)), NUMBERS),
            (OneHotEncoder(handle_unknown="ignore"), ["crew"]),
        )
        return TunedRegressor("ridge", prepare=steps).fit(X.assign(who=X.index), y)
    X, y = runs(400, gaps=True)  # enough for the width to follow the prediction
    y = y + np.random.default_rng(0).normal(size=400) * np.exp((y - 73) / 10)
    return TunedRegressor("elastic_net").fit(X, y)


KINDS = ["plain", "log", "two responses", "classes", "prepare", "own estimator"]


def answers(model, rows):
    if isinstance(model, TunedClassifier):
        return model.predict_proba(rows)
    limits = [model.predict_interval(rows, level) for level in (0.6, 0.9)]
    return np.column_stack([model.predict(rows), *limits])


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_or_pickled_model_gives_the_same_answers_and_holds_no_row(kind, tmp_path):
    model, rows = fitted(kind), awkward_rows()
    folder = model.save(str(tmp_path / "new" / "model"))
    assert {file.name for file in folder.iterdir()} == {"model.json", "model.xlsx", "report.html"}
    pickled = pickle.dumps(model)
    for copy in (load(folder), load(folder / "model.json"), pickle.loads(pickled)):
        assert type(copy) is type(model)
        assert_allclose(answers(copy, rows), answers(model, rows), rtol=1e-9)
        assert_frame_equal(copy.check(rows), model.check(rows))

    X, y = runs(400 if kind == "plain" else 120, gaps=True)
    text = (folder / "model.json").read_text("utf-8") + (folder / "report.html").read_text("utf-8")
    assert "patient" not in text and b"patient" not in pickled
    cells = np.r_[y, np.log(y), X["flow"], X["noise"]]
    assert not any(v.tobytes() in pickled or v.tobytes()[::-1] in pickled for v in cells)
    assert not any(repr(value) in text for value in cells.tolist())


def test_pickling_leaves_the_model_in_memory_whole():
    model = TunedRegressor("ridge").fit(*runs())
    loaded = pickle.loads(pickle.dumps(model))
    assert len(model.curve_.predictions()) == 120 and len(model.importance(5)) == 5
    assert_frame_equal(loaded.curve_.table, model.curve_.table)
    with pytest.raises(ValueError, match="does not hold"):
        loaded.importance()


def test_a_copy_in_memory_keeps_all_that_a_pickle_would_refuse():
    X, y = runs()
    model = TunedRegressor(KNeighborsRegressor()).fit(X, y)
    assert_allclose(answers(deepcopy(model), X), answers(model, X))


def test_a_single_test_set_is_enough_for_a_verdict(tmp_path):
    model = TunedRegressor("ols", [(np.arange(90), np.arange(90, 120))]).fit(*runs())
    assert "beats the baseline" in report(model, tmp_path).get_text()


def test_leaving_one_row_out_keeps_no_rows_error(tmp_path):
    model = TunedRegressor("ridge", LeaveOneOut(), grid=[1, 1e9]).fit(*runs(20))
    assert pickle.loads(pickle.dumps(model)).curve_ is None
    saved = json.loads((model.save(tmp_path) / "model.json").read_text("utf-8"))
    evidence = saved["responses"][0]["assessment"]["evidence"]
    assert evidence["folds"] == [] and min(band["rows"] for band in evidence["bands"]) == 5


@pytest.mark.parametrize(
    ("options", "pickles"),
    [
        ({"method": KNeighborsRegressor()}, False),
        ({"prepare": KNNImputer()}, False),
        ({"prepare": QuantileTransformer(n_quantiles=50)}, False),
        ({"prepare": FunctionTransformer(np.square)}, True),
        ({"prepare": MinMaxScaler(clip=True)}, True),  # linear on the training rows alone
        ({"prepare": SimpleImputer(missing_values=0)}, True),
    ],
    ids=str,
)
def test_steps_that_are_no_equation_are_refused_with_the_reason(options, pickles, tmp_path):
    X, y = runs()
    model = TunedRegressor(**options).fit(X[NUMBERS], y)
    with pytest.raises(ValueError, match=r"cannot be saved.*not linear"):
        model.save(tmp_path / "model")
    assert not (tmp_path / "model").exists()
    if pickles:
        assert_allclose(answers(pickle.loads(pickle.dumps(model)), X), answers(model, X))
    else:
        with pytest.raises(pickle.PicklingError, match="training rows"):
            pickle.dumps(model)


def test_a_step_that_was_fitted_before_it_was_passed_in_does_not_carry_its_rows():
    X, y = runs()
    step = MinMaxScaler().fit(X[NUMBERS] + 1000)
    pickled = pickle.dumps(TunedRegressor(prepare=step).fit(X[NUMBERS], y))
    assert step.data_max_.tobytes() not in pickled


def test_fit_best_finishes_a_readers_own_estimator():
    X, y = runs(200)
    X, y = X[["flow"]], 10 * np.sin(X["flow"] / 2) + y / 50
    model = compare_methods(X, y, ["ols", KNeighborsRegressor()], cv=3).fit_best()
    assert_allclose(model.predict(X), KNeighborsRegressor().fit(X, y).predict(X))
    limits = model.predict_interval(X)
    assert y.between(limits["lower"], limits["upper"]).mean() > 0.85
    assert np.diff(model.predict_interval({"flow": None})) > 3 * np.diff(limits).mean()


def test_the_report_of_fit_best_has_the_comparisons_own_folds(tmp_path):
    result = compare_methods(*runs(gaps=True), ["pls"])
    saved = json.loads((result.fit_best().save(tmp_path) / "model.json").read_bytes())
    folds = saved["responses"][0]["assessment"]["evidence"]["folds"]
    assert_allclose([fold["error"] ** 2 for fold in folds], result.folds["pls"])


def test_wavelengths_survive_csv_and_json(tmp_path):
    X, y = runs()
    X = X[NUMBERS].set_axis([900.0, 902.5, 905.0], axis="columns")
    model = TunedRegressor("pls").fit(X, y)
    X.set_axis(["900", "902.5", "905"], axis="columns").to_csv(tmp_path / "new.csv")
    again, loaded = pd.read_csv(tmp_path / "new.csv"), load(model.save(tmp_path))
    assert_allclose(loaded.predict(again), model.predict(X))
    assert_allclose(loaded.transform(again), model.transform(X), atol=1e-12)


@pytest.mark.skipif(
    pd.__version__.startswith("2."), reason="pandas 2 cannot read pandas 3's pickles"
)
@pytest.mark.parametrize("name", ["template", "plain"])
def test_a_pickle_of_release_0_2_0_predicts_as_it_did(name):
    expected = json.loads((STORED / "pickles-0.2.0.json").read_text())[name]
    old, rows = (STORED / f"{name}-0.2.0.pkl").read_bytes(), pd.DataFrame(expected["rows"])
    again = pickle.dumps(pickle.loads(old))
    assert b"run-007" in old and b"run-007" not in again
    for model in map(pickle.loads, (old, again)):
        assert_allclose(model.predict(rows), expected["predicted"], rtol=1e-12)
        assert_allclose(model.predict_interval(rows), expected["limits"], rtol=1e-12)
        not_zero = [value for value in expected["coefficients"] if value]
        assert_allclose(model.equation()["coefficient"], not_zero)
        assert model.value_ == model.curve_.best == expected["value"]
        assert "0.2.0" in model._repr_html_()
        with pytest.raises(ValueError, match="Fit it again"):
            model.check(rows)


@pytest.mark.parametrize("kind", ["plain", "log", "two responses", "classes"])
def test_format_1_loads_to_the_answers_that_it_gave_when_it_was_written(kind):
    model = load(STORED / f"format-1-{kind.replace(' ', '-')}.json")
    expected = json.loads((STORED / "format-1-answers.json").read_text())[kind]
    assert_allclose(answers(model, awkward_rows()), expected, rtol=1e-12)
    assert model.check(awkward_rows())["outside"].tolist() == ["", "", "", "", "flow", ""]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:500], "damaged.*not JSON"),
        (lambda text: "", "damaged.*not JSON"),
        (lambda text: re.sub(r'"intercept": -?', '"intercept": 1', text), "damaged.*checksum"),
        (lambda text: text.replace('"format": 1', '"format": 2'), "format 2.*newer hdreg"),
        (lambda text: "[1, 2]", "not a model"),
    ],
)
def test_a_damaged_or_newer_file_is_explained(change, message, tmp_path):
    (tmp_path / "model.json").write_text(change((STORED / "format-1-log.json").read_text("utf-8")))
    with pytest.raises(ValueError, match=message):
        load(tmp_path)


def test_a_file_that_an_editor_has_laid_out_afresh_still_loads(tmp_path):
    original = STORED / "format-1-plain.json"
    text = json.dumps(json.loads(original.read_bytes()), indent=4, sort_keys=True)
    (tmp_path / "model.json").write_text(text.replace(".0,", ","), "utf-8-sig", newline="\r\n")
    assert_allclose(*(answers(load(path), awkward_rows()) for path in (tmp_path, original)))


@pytest.mark.parametrize("name", ["model.json", "model.xlsx", "report.html"])
def test_saving_replaces_only_what_it_wrote(name, tmp_path):
    first, second = (load(STORED / f"format-1-{kind}.json") for kind in ("plain", "log"))
    (tmp_path / "notes.txt").write_text("mine")
    first.save(tmp_path)
    assert load(second.save(tmp_path)).response == "log"
    (tmp_path / name).write_text("a colleague's work")
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    with pytest.raises(FileExistsError, match=name):
        first.save(tmp_path)
    with pytest.raises(NotADirectoryError):
        first.save(tmp_path / "notes.txt")
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before and len(before) == 4


def report(model, folder):
    return BeautifulSoup((model.save(folder) / "report.html").read_text("utf-8"), "html.parser")


def test_names_stay_text_and_the_report_needs_nothing_else(tmp_path):
    X, y = runs()
    X = X.rename(columns={"flow": "=1+1", "heat": "<script>x</script>"}).replace("late", "=2+2")
    page = report(TunedRegressor("forward", grid=[4]).fit(X, y.rename("$a_$ <b>")), tmp_path)
    assert not page.select("script, link, b") and "<script>x</script>" in page.get_text()
    assert all(image["src"].startswith("data:") for image in page.select("img"))
    assert "beats the baseline" in page.get_text() and "noise" not in page.get_text()
    book = openpyxl.load_workbook(tmp_path / "model.xlsx")
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert [cell.data_type for cell in cells if cell.value in ("=1+1", "=2+2")] == ["s", "s"]


def test_the_report_says_when_a_baseline_is_not_beaten(tmp_path):
    X, y = runs(300)
    verdict = report(TunedRegressor("ols").fit(X[["noise"]], y), tmp_path).select_one(".poor")
    assert "does not beat the baseline of the training mean" in verdict.get_text()
    slow = pd.Series(10 * np.sin(np.arange(300) / 8), X.index)
    model = TunedRegressor("ols").fit(X[["noise"]].add(slow / 4, axis=0), slow)
    verdict = report(model, tmp_path).select_one(".poor")
    assert "should also beat the previous value, and it does not" in verdict.get_text()


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_the_workbooks_formulas_predict_in_libreoffice(tmp_path):
    rows, cases = awkward_rows(), {}
    rows.loc[6] = [50.0, 300.0, "la*", True, 0.0]
    for kind in ("plain", "log", "classes"):
        model = load(STORED / f"format-1-{kind}.json")
        folder = model.save(tmp_path / kind)
        book = openpyxl.load_workbook(folder / "model.xlsx")
        for number, row in rows.astype(object).iterrows():
            sheet = book.copy_worksheet(book["Predict"])
            sheet.title = str(number)
            for name, entry in sheet.iter_rows(min_row=13, max_col=2):
                entry.value = None if pd.isna(row[name.value]) else row[name.value]
        book["Predict"]["B13"] = "9,5 kg"
        book.save(tmp_path / f"{kind}.xlsx")
        cases[kind] = model
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    files = [f"{kind}.xlsx" for kind in cases]
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", *files]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, timeout=180)

    for kind, model in cases.items():
        book = openpyxl.load_workbook(tmp_path / "out" / f"{kind}.xlsx", data_only=True)
        assert book["Predict"]["B4"].value == "check the inputs"
        sheets = [book[str(number)] for number in rows.index]
        results = [[sheet[f"B{r}"].value for r in (4, 5, 6)] for sheet in sheets]
        if kind == "classes":
            assert_allclose([r[0] for r in results], model.predict_proba(rows)[:, 1], atol=1e-12)
            assert [r[1] for r in results] == model.predict(rows).tolist()
        else:
            expected = np.column_stack([model.predict(rows), model.predict_interval(rows)])
            finite = np.isfinite(expected).all(axis=1)
            assert_allclose(np.array(results, object)[finite].astype(float), expected[finite])
        for sheet, (_, found) in zip(sheets, model.check(rows).iterrows(), strict=True):
            flags = {row[2].value: row[0].value for row in sheet.iter_rows(min_row=13)}
            assert [flags.get(k, "") for k in ("filled", "new level", "outside")] == found.tolist()
