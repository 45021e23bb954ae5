"""Penalised logistic regression for every penalty. `alpha` is glmnet's lambda."""

from dataclasses import replace

import numpy as np
from scipy import linalg

from hdreg._numerics.algebra import REDUNDANT, Floats, Indices, svd, unit_columns
from hdreg._solvers.columns import Columns
from hdreg._solvers.objective import Loss
from hdreg._solvers.penalised import Path
from hdreg._solvers.screening import null_fit, screened_path


def logistic_path(
    X: Floats | Columns,
    y: Floats,
    alphas: Floats,
    l1_ratio: float = 1.0,
    weights: Floats | None = None,
    free: Indices | None = None,
) -> Path:
    """Minimise the mean log loss + alpha (l1_ratio ‖β‖₁ + (1 − l1_ratio) ‖β‖² / 2), for each alpha.

    X is centred, and scaled as the penalty should see it, and y is 0 or 1. The intercept is not
    penalised, nor are the columns that `free` lists or masks. The log-odds have about six digits.
    `Columns` cannot have free columns, or rows of weight zero.
    """
    alphas = np.asarray(alphas, dtype=float)
    if not (alphas > 0).all():
        raise ValueError(
            "For classes, every alpha must be above 0. Without a penalty, the coefficients are "
            "infinite whenever the classes can be separated."
        )
    loss, is_free, from_basis = _loss(X, y, weights, free)
    if l1_ratio == 0 and loss.X.shape[1] > len(loss.y):
        # Ridge's coefficients are a combination of the rows, so n columns can stand in for all.
        Q, R = linalg.qr(loss.X.matrix.T, mode="economic", check_finite=False)
        on_basis, coef, route = screened_path(replace(loss, X=Columns(R.T)), alphas, 0.0)
        coef = coef @ Q.T * (loss.X.lengths > 0)  # a constant column gets exactly zero
    else:
        on_basis, coef, route = screened_path(loss, alphas, l1_ratio)

    unpenalised = on_basis @ from_basis
    if is_free.any():
        penalised, coef = coef, np.empty((len(alphas), len(is_free)))
        coef[:, ~is_free], coef[:, is_free] = penalised, unpenalised[:, 1:]
    return Path(coef.T, unpenalised[:, 0], route)


def largest_logistic_penalty(
    X: Floats | Columns, y: Floats, weights: Floats | None = None, free: Indices | None = None
) -> float:
    """Return the smallest alpha at which the lasso keeps every penalised column out."""
    loss, _, _ = _loss(X, y, weights, free)
    _, residual = null_fit(loss)
    return float(np.abs(loss.X.pulls(residual)).max(initial=0))


def _loss(
    X: Floats | Columns, y: Floats, weights: Floats | None, free: Indices | None
) -> tuple[Loss, np.ndarray, Floats]:
    """Return the loss, a mask of the free columns, and a map back to their coefficients.

    The solvers get an orthonormal basis of the intercept and the free columns, which may repeat
    each other.
    """
    y = np.array(y, dtype=float)
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, dtype=float)
    is_free = np.zeros(X.shape[1], dtype=bool)
    if free is not None and len(free):
        is_free[free] = True
    unpenalised = np.ones((len(y), 1))
    if not isinstance(X, Columns):
        if not (counts := weights > 0).all():
            X, y, weights = X[counts], y[counts], weights[counts]
        unpenalised = np.column_stack([np.ones(len(y)), X[:, is_free]])
        X = Columns(X[:, ~is_free] if is_free.any() else X)
    unpenalised, lengths = unit_columns(unpenalised)
    U, s, Vt = svd(unpenalised)
    kept = s > REDUNDANT
    loss = Loss(X, y, U[:, kept], weights / weights.sum())
    return loss, is_free, Vt[kept] / s[kept, None] / lengths
