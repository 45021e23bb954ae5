"""Keys for the chapter on multilinear regression."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LinearRegression
from sklearn.metrics import root_mean_squared_error

from hdreg.datasets import load_diabetes, load_plant
from hdreg.exercises.marking import Key

from ._shared import least_squares

ON_PAPER = 0.01  # accepts an answer rounded to two decimal places


def paper_line() -> Key:
    x, y = np.array([1, 1, 3, 5, 5]), np.array([6, 13, 14, 21, 26])
    slope, intercept = np.polyfit(x, y, deg=1)
    rss = ((y - intercept - slope * x) ** 2).sum()
    return Key(
        {"slope": slope, "intercept": intercept, "rss": rss},
        {
            "Centre both columns before you multiply them.": {"slope": x @ y / (x @ x)},
            "Divide by the feature's sum of squares, not the response's.": {
                "slope": slope * x.var() / y.var()
            },
            "That is the mean response. Subtract the slope times the feature's mean.": {
                "intercept": y.mean()
            },
            "Subtract the slope times the feature's mean. You added it.": {
                "intercept": y.mean() + slope * x.mean()
            },
            "The RSS is a sum. Do not divide it by the number of rows.": {"rss": rss / len(y)},
        },
        atol=ON_PAPER,
    )


def paper_plane() -> Key:
    X = np.array([[1, 1], [1, 3], [3, 3], [5, 3], [5, 5]])
    y = np.array([6, 13, 14, 21, 26])
    fit = LinearRegression().fit(X, y)
    alone = [np.polyfit(column, y, deg=1)[0] for column in X.T]
    uncentred = np.linalg.lstsq(X, y)[0]
    return Key(
        {"beta_1": fit.coef_[0], "beta_2": fit.coef_[1], "intercept": fit.intercept_},
        {
            "That is the slope of x₁ alone. Solve the two equations together.": {
                "beta_1": alone[0]
            },
            "That is the slope of x₂ alone. Solve the two equations together.": {
                "beta_2": alone[1]
            },
            "Centre the columns before you compute the inner products.": {"beta_2": uncentred[1]},
            "You swapped the two coefficients.": {"beta_1": fit.coef_[1], "beta_2": fit.coef_[0]},
            "That is the mean response. Subtract each coefficient times its feature's mean.": {
                "intercept": y.mean()
            },
        },
        atol=ON_PAPER,
    )


def paper_measures() -> Key:
    y, predicted = np.array([2, 7, 4, 9, 8]), np.array([3, 6, 5, 10, 6])
    n, p = len(y), 2
    rss, tss = ((y - predicted) ** 2).sum(), ((y - y.mean()) ** 2).sum()
    return Key(
        {"r2": 1 - rss / tss, "rmse": np.sqrt(rss / n), "rse": np.sqrt(rss / (n - p - 1))},
        {
            "That is the unexplained fraction. Subtract it from 1.": {"r2": rss / tss},
            "Subtract the mean from y before you compute the TSS.": {"r2": 1 - rss / (y @ y)},
            "That is the MSE. Take its square root.": {"rmse": rss / n},
            "The intercept uses a degree of freedom too.": {"rse": np.sqrt(rss / (n - p))},
            "That is the squared RSE. Take its square root.": {"rse": rss / (n - p - 1)},
        },
        atol=ON_PAPER,
    )


def rse() -> Key:
    data = load_diabetes()
    X, n = data.X[["bmi", "bp", "s5"]], len(data.y)
    rss = ((data.y - least_squares(X, data.y).predict(X)) ** 2).sum()
    return Key(
        np.sqrt(rss / (n - 4)),
        {
            "You divided by n, which gives the RMSE.": np.sqrt(rss / n),
            "You divided by n − 2, which is right only for one feature.": np.sqrt(rss / (n - 2)),
            "The intercept uses a degree of freedom too.": np.sqrt(rss / (n - 3)),
            "You used the degrees of freedom of the ten-feature model.": np.sqrt(rss / (n - 11)),
            "That estimates the variance. Take its square root.": rss / (n - 4),
        },
    )


def flawed_report() -> Key:
    X_train, X, y_train, y = load_plant().split()
    half = len(X) // 2
    early, late, everything = slice(half), slice(half, None), slice(None)

    def rmse(fitted: slice, tested: slice) -> float:
        model = least_squares(X.iloc[fitted], y.iloc[fitted])
        return root_mean_squared_error(y.iloc[tested], model.predict(X.iloc[tested]))

    original = least_squares(X_train, y_train).predict(X.iloc[late])
    return Key(
        rmse(early, late),
        {
            "You tested on the rows that you fitted.": rmse(early, early),
            "Your fit used the second half. Fit the first half only.": rmse(everything, late),
            "You predicted the past from the future. Swap the halves.": rmse(late, early),
            "That is the MSE. Take its square root.": rmse(early, late) ** 2,
            "You tested the chapter's model. Fit a new one.": root_mean_squared_error(
                y.iloc[late], original
            ),
        },
    )


def raw_against_scaled() -> Key:
    X, _, y, _ = load_plant().split()
    scaler, regression = least_squares(X, y)
    scaled = pd.Series(regression.coef_, index=X.columns)
    raw = scaled / scaler.scale_
    right = {
        "top_raw": set(raw.abs().nlargest(10).index),
        "top_scaled": set(scaled.abs().nlargest(10).index),
        "coefficients": raw,
        "intercept": regression.intercept_ - raw @ scaler.mean_,
    }
    signed = {"top_raw": set(raw.nlargest(10).index), "top_scaled": set(scaled.nlargest(10).index)}
    return Key(
        right,
        {
            "Rank by absolute value: a large negative coefficient counts too.": signed,
            "Those coefficients are still per standard deviation.": {"coefficients": scaled},
            "You multiplied by the standard deviations.": {"coefficients": scaled * scaler.scale_},
            "Use `scaler.scale_`: pandas' `std` divides by n − 1, and the scaler by n.": {
                "coefficients": scaled / X.std()
            },
            "That is the intercept for centred features. Correct it for their means.": {
                "intercept": regression.intercept_
            },
        },
    )


def sign_change() -> Key:
    data = load_diabetes()
    s1, rest = data.X["s1"], data.X.drop(columns="s1")
    slope = s1.cov(data.y) / s1.var()
    r2 = least_squares(rest, s1).score(rest, s1)
    in_full = LinearRegression().fit(data.X, data.y).coef_[data.X.columns.get_loc("s1")]
    return Key(
        {"slope_alone": slope, "vif": 1 / (1 - r2)},
        {
            "That slope comes from the full model. Fit s1 alone.": {"slope_alone": in_full},
            "Give the slope in raw units.": {"slope_alone": slope * s1.std(ddof=0)},
            "That is the R² of s1 on the other features. One step remains.": {"vif": r2},
            "A VIF regresses s1 on the other features; it does not use the response.": {
                "vif": 1 / (1 - s1.corr(data.y) ** 2)
            },
        },
    )
