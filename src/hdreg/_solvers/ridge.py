"""Least squares, and ridge regression for every penalty. `alpha` is scikit-learn's."""

import numpy as np
from scipy.linalg import lapack

from hdreg._numerics.algebra import Floats
from hdreg._solvers.on_axes import OnAxes
from hdreg._solvers.solution import Solution
from hdreg._solvers.training import Training


def least_squares(training: Training) -> Solution:
    """Return the coefficients, the shortest if there are many, as a grid of one."""
    if training.compact.well_conditioned:
        # A is a triangle above some rows of zeros, which LAPACK passes over without a copy.
        coef, _ = lapack.dtrtrs(training.A, training.B[: training.n_columns])
        return Solution(coef[:, None], training.compact.route)
    return ridge(training, np.zeros(1)).solution()


def ridge(training: Training, alphas: Floats) -> OnAxes:
    """Return the models that minimise RSS + alpha ‖β‖²."""
    s, C = training.spectrum.s, training.spectrum.C
    factors = s[:, None] / (s[:, None] ** 2 + alphas)
    return OnAxes(training, lambda axes: np.tensordot(axes, factors[:, :, None] * C[:, None], 1))


def leave_one_out(whole: Training, alphas: Floats) -> Floats | None:
    """Return each row's residual from the ridge fit without it, in a row for each penalty.

    That is e / (1 − h), from the one fit to all the rows. It needs unscaled columns, since each
    fold would have scales of its own. Return None where the formula fails or would lose digits.
    """
    table = whole.table
    plain = not (whole.scale or table.weighted or len(whole.included) or whole.n_responses > 1)
    if not plain or not alphas.all():
        return None
    s, C, V = whole.spectrum.s, whole.spectrum.C, whole.spectrum.V
    n, c = table.n, C[:, 0]
    saturated = len(s) == n - 1  # least squares leaves nothing, so all rests on the penalty's part
    if not len(s) or s[-1] < (1e-6 if saturated else 1e-9) * s[0]:  # U would be inaccurate
        return None
    rows = table.shifted - table.sums / n
    U = (V / s).T @ rows[:, :-1].T
    # Both e and 1 − h are what least squares leaves, plus what the penalty gives back.
    given_back = alphas[:, None] / (s**2 + alphas[:, None])
    residuals, room = given_back * c @ U, given_back @ (squares := U**2)
    if not saturated:
        left = 1 - 1 / n - squares.sum(axis=0)
        if left.min() < 1e-4:  # a row of so much leverage that 1 − h is mostly rounding error
            return None
        residuals += rows[:, -1] - c @ U
        room += left
    residuals /= room
    return residuals
