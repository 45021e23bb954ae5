"""The lasso and the elastic net for every penalty. `alpha` means what it does in scikit-learn."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from hdreg._numerics.algebra import Floats
from hdreg._solvers.columns import Columns, GramColumns, TableColumns
from hdreg._solvers.homotopy import homotopy_path
from hdreg._solvers.objective import GramLoss, Loss, Stalled
from hdreg._solvers.screening import screened_path
from hdreg._solvers.training import Training

# With up to this many columns, the homotopy takes a few milliseconds in plain Python, and spares
# a small table the wait for Numba.
SMALL = 48
# A penalty below this share of the largest possible pull is too near the pulls' rounding error for
# cross-products to say which columns are active.
FAINT = 1e-9
# Cross-products are used as they stand if they have lost under one digit to the rows held out.
MOST_CANCELLATION = 3


class Path(NamedTuple):
    """A column of coefficients and an intercept for each penalty, and how they were found."""

    coef: Floats
    intercept: Floats
    route: str


def training_path(training: Training, alphas: Floats, l1_ratio: float = 1.0) -> Path:
    """Find a training set's `elastic_net_path`, if possible without factorising or copying it."""
    n, no_intercept = training.total_weight, np.zeros(len(alphas))
    loss, source = _loss_in_place(training)
    if loss and not _is_faint(loss, n * alphas.min()):
        with suppress(Stalled):
            _, coef, route = screened_path(loss, n * alphas, l1_ratio)
            return Path(coef.T, no_intercept, f"{source}, {route}")
        if l1_ratio == 1:  # the active columns are too nearly collinear
            coef = homotopy_path(training.A, training.b, n * alphas)
            return Path(coef.T, no_intercept, f"{training.compact.route}, homotopy")
    compact = training.compact
    path = elastic_net_path(training.A, training.b, n, alphas, l1_ratio, compact.well_conditioned)
    return path._replace(route=f"{compact.route}, {path.route}")


def _loss_in_place(training: Training) -> tuple[Loss | None, str]:
    """Return the loss on the set's cross-products or on the table's rows, and which of the two."""
    if training.n_columns <= SMALL or len(training.included):
        return None, ""
    if training.gram and training.gram.cancellation < MOST_CANCELLATION:
        X = GramColumns(training)
        y = X.take(np.array([-1]))[0]
        return GramLoss(X, y, free=np.empty((len(y), 0))), "cross-products"
    if training.n_rows <= training.n_columns and TableColumns.suit(training):
        y = training.table.shifted[training.split.train, -1] - training.centring.means[-1]
        return Loss(TableColumns(training), y, free=np.empty((len(y), 0))), "rows"
    return None, ""


def elastic_net_path(
    A: Floats,
    b: Floats,
    n: float,
    alphas: Floats,
    l1_ratio: float = 1.0,
    well_conditioned: bool = False,
) -> Path:
    """Minimise ‖b − Aβ‖² / 2n + alpha (l1_ratio ‖β‖₁ + (1 − l1_ratio) ‖β‖² / 2), for each alpha.

    A and b are centred, or have the cross-products of columns that are. The lasso is exact but for
    rounding, and the elastic net's fitted values have about seven digits. `well_conditioned`
    promises that A's columns are far from collinear, which spares checking that.
    """
    penalties, no_intercept = n * np.asarray(alphas, dtype=float), np.zeros(len(alphas))
    loss = Loss(Columns(A, well_conditioned), np.array(b, dtype=float), free=np.empty((len(b), 0)))
    if l1_ratio == 1:
        if A.shape[1] > SMALL and not _is_faint(loss, penalties.min()):
            with suppress(Stalled):  # the active columns are too nearly collinear
                _, coef, route = screened_path(loss, penalties, 1.0)
                return Path(coef.T, no_intercept, route)
        return Path(homotopy_path(A, b, penalties).T, no_intercept, "homotopy")

    if penalties.all():
        _, coef, route = screened_path(loss, penalties, l1_ratio)
        return Path(coef.T, no_intercept, route)
    # Without a penalty, every l1_ratio gives least squares, which is where the lasso's path ends.
    coef, route = np.repeat(homotopy_path(A, b, np.zeros(1)), len(alphas), axis=0), "homotopy"
    if (positive := penalties > 0).any():
        _, coef[positive], route = screened_path(loss, penalties[positive], l1_ratio)
    return Path(coef.T, no_intercept, route)


def _is_faint(loss: Loss, penalty: float) -> bool:
    return bool(penalty <= FAINT * loss.X.lengths.max() * loss.first_residual)
