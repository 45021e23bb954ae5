"""The elastic net when far more columns are active than there are rows.

At the minimum, each coefficient follows from its column's pull, or product with the residual r:
β = shrink(Xᵀr, l1) / l2. So it is enough to find r, which has only one entry for each row. For
squared error, r minimises the dual function

    ‖r‖² / 2 − rᵀy + ‖shrink(Xᵀr, l1)‖² / 2 l2,

which is quadratic while the same columns are active, so Newton's method ends in a few steps. Log
loss is minimised by a series of weighted least-squares problems of that kind.
"""

import numpy as np
from scipy.linalg import lapack

from hdreg._numerics.algebra import Floats
from hdreg._solvers.objective import Loss, Stalled

STEPS = 200  # of Newton's method, which needs a handful from the previous penalty's solution
HALVINGS = 40  # of one step, after which it is rounding error
# Newton's method doubles its digits at each step, so the one after this would change nothing.
SETTLED = 1e-7


def dual_path(loss: Loss, l1s: Floats, l2s: Floats, fit: Floats) -> tuple[Floats, Floats]:
    """Return the unpenalised and the penalised coefficients, a row for each pair of penalties.

    `fit` has the fitted values of a nearby solution.
    """
    dual = _Dual(loss, loss.residuals(fit), l1s[0])
    free, coef = np.zeros((len(l1s), loss.free.shape[1])), np.zeros((len(l1s), loss.X.shape[1]))
    for row, (l1, l2) in enumerate(zip(l1s, l2s, strict=True)):
        for _ in range(STEPS):
            # Near this fit, the loss is least squares on a working response.
            curvatures = loss.curvatures(fit)
            slopes = loss.residuals(fit)
            free[row] = dual.solve(fit + slopes / curvatures, 1 / curvatures, l1, l2)
            change = (slopes - dual.residual) / curvatures
            fit = fit + change / max(1.0, np.sqrt(curvatures @ change**2 / curvatures.sum()))
            if loss.weights is None or curvatures @ change**2 <= SETTLED * loss.value(fit):
                break
        else:
            raise Stalled
        coef[row] = _shrink(dual.pull, l1) / l2
    return free, coef


def _shrink(pull: Floats, l1: float) -> Floats:
    return pull - np.clip(pull, -l1, l1)


class _Dual:
    """A residual, the pulls that it gives, and the products of the columns that it makes active."""

    def __init__(self, loss: Loss, residual: Floats, l1: float) -> None:
        self.X, self.free = loss.X.matrix, loss.free
        self.residual, self.pull = residual, residual @ self.X
        n, p = loss.X.shape
        self.signs = np.zeros(p)
        self.kernel = np.zeros((n, n))  # the sum of x xᵀ over the active columns
        self.signed_sum = np.zeros(n)  # the sum of ±x
        self._activate(np.sign(_shrink(self.pull, l1)))

    def solve(self, y: Floats, variances: Floats, l1: float, l2: float) -> Floats:
        """Solve least squares with weights 1 / variances. Return the free coefficients."""

        def value(residual: Floats, pull: Floats) -> float:
            shrunk = _shrink(pull, l1)
            return float(residual @ (variances * residual / 2 - y) + shrunk @ shrunk / (2 * l2))

        for attempt in range(STEPS):
            residual, free = self._newton(y, variances, l1, l2)
            pull = residual @ self.X
            signs = np.sign(_shrink(pull, l1))
            if np.array_equal(signs, self.signs):
                self.residual, self.pull = residual, pull
                return free
            if attempt > 0:  # the first step only carries the old active set to the new problem
                before = value(self.residual, self.pull)
                for _ in range(HALVINGS):
                    if value(residual, pull) < before:
                        break
                    residual, pull = (residual + self.residual) / 2, (pull + self.pull) / 2
                else:
                    return free
                signs = np.sign(_shrink(pull, l1))
            self.residual, self.pull = residual, pull
            self._activate(signs)
        raise Stalled

    def _newton(self, y: Floats, variances: Floats, l1: float, l2: float) -> tuple[Floats, Floats]:
        """Return the residual and the free coefficients, if the active set is the right one."""
        hessian = self.kernel / l2
        hessian.reshape(-1)[:: len(y) + 1] += variances
        sides = np.column_stack([y + l1 / l2 * self.signed_sum, self.free])
        _, solved, failed = lapack.dposv(hessian.T, sides, lower=True, overwrite_a=True)
        if failed:
            raise Stalled
        residual, effects = solved[:, 0], solved[:, 1:]
        if not effects.size:
            return residual, np.zeros(0)
        # The free coefficients are those that leave their columns no pull.
        free = np.linalg.solve(self.free.T @ effects, residual @ self.free)
        return residual - effects @ free, free

    def _activate(self, signs: Floats) -> None:
        (changed,) = np.nonzero(signs != self.signs)
        columns, new, old = self.X.T[changed], signs[changed], self.signs[changed]
        self.kernel += columns.T * (np.abs(new) - np.abs(old)) @ columns
        self.signed_sum += (new - old) @ columns
        self.signs = signs
