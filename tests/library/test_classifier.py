"""TunedClassifier: a penalised logistic regression, as a member of scikit-learn."""

import numpy as np
import pandas as pd
import pytest
from model_tables import runs
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

from hdreg import TunedClassifier, TunedRegressor, compare_methods, cv_curve


def two_classes():
    X, y = runs(200)
    chance = expit((y - y.mean()) / 5)
    return X[["flow", "heat", "noise"]], chance > np.random.default_rng(1).random(200)


@parametrize_with_checks([TunedClassifier("ridge", cv=2, grid=[0.01])])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("method", "l1_ratio"), [("ridge", 0), ("lasso", 1), ("elastic_net", 0.4)])
def test_probabilities_are_scikit_learns_with_alpha_as_glmnets_lambda(method, l1_ratio):
    X, y = two_classes()
    grid = {"alpha": [0.03], "l1_ratio": [l1_ratio]} if method == "elastic_net" else [0.03]
    model = TunedClassifier(method, grid=grid).fit(X, y)
    peer = LogisticRegression(C=1 / (200 * 0.03), l1_ratio=l1_ratio, solver="saga", tol=1e-10)
    peer.set_params(max_iter=10_000, random_state=0).fit(scale(X), y)
    assert_allclose(model.predict_proba(X), peer.predict_proba(scale(X)), atol=1e-5)
    assert_allclose(model.decision_function(X), X @ model.coef_ + model.intercept_)


@pytest.mark.parametrize("labels", [[False, True], ["no", "yes"], [-1, 1], [0.0, 1.0]], ids=str)
def test_predictions_are_the_labels_that_were_given(labels):
    X, y = two_classes()
    model = TunedClassifier().fit(X, np.array(labels)[y.astype(int)])
    assert model.classes_.tolist() == labels
    assert model.predict(X.loc[[X["flow"].idxmin(), X["flow"].idxmax()]]).tolist() == labels
    assert model.value_ == cv_curve(X, y, "lasso").best


def test_separable_classes_get_finite_coefficients():
    X, _ = two_classes()
    model = TunedClassifier().fit(X, X["flow"] > 50)
    assert np.isfinite(model.coef_).all() and model.score(X, X["flow"] > 50) > 0.98


def test_a_comparison_of_classes_finishes_as_a_classifier():
    X, y = two_classes()
    model = compare_methods(X, y, ["baseline", "ridge"], cv=5).fit_best()
    assert_allclose(model.predict_proba(X), TunedClassifier("ridge").fit(X, y).predict_proba(X))


def test_each_estimator_refuses_the_others_response():
    X, y = two_classes()
    for labels in (y, y.map({True: "yes", False: "no"})):
        with pytest.raises(ValueError, match="TunedClassifier"):
            TunedRegressor().fit(X, labels)
    with pytest.warns(UserWarning, match="only 0 or 1.*TunedClassifier"):
        TunedRegressor().fit(X, y.astype(int)).predict_interval(X)
    with pytest.raises(ValueError, match=r"(?i)3 (classes|labels|different)"):
        TunedClassifier().fit(X, pd.qcut(X["flow"], 3, labels=list("abc")))
    with pytest.raises(ValueError, match=r"(one|1) row"):
        TunedClassifier().fit(X, np.arange(200) == 5)


@pytest.mark.parametrize("labels", [[0, 1], [0.0, 1.0], [1, 2]], ids=str)
def test_two_numbers_are_classes_unless_the_methods_are_named(labels):
    X, classes = two_classes()
    y = np.array(labels)[classes.astype(int)]
    model, expected = (compare_methods(X, each).fit_best() for each in (y, classes))
    assert model.classes_.tolist() == labels
    assert_allclose(model.predict_proba(X), expected.predict_proba(X))
    assert "mse" in compare_methods(X, y, ["pls"], cv=3).table
