"""The two losses that the penalised paths minimise, as their solvers see them."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from hdreg._numerics.algebra import Floats
from hdreg._solvers.columns import Columns
from hdreg._solvers.lazy import lazy


class Stalled(ArithmeticError):
    """A solver cannot reach the minimum, or cannot reach it with enough digits."""

    def __str__(self) -> str:
        return (
            "The penalised fit did not converge. Leave the smallest values of alpha out of the "
            "grid, or drop columns that nearly repeat others."
        )


@dataclass(eq=False)
class Loss:
    """Half the RSS of y on X or, if there are `weights`, the weighted log loss of a 0/1 y.

    A fit is `free @ γ + X @ β`, and only β is penalised.
    """

    X: Columns
    y: Floats
    free: Floats  # orthonormal columns; for squared error there are none
    weights: Floats | None = None  # they sum to 1

    @lazy
    def first_residual(self) -> float:
        """The length of the residual when every coefficient is zero."""
        return float(np.linalg.norm(self.residuals(np.zeros(len(self.y)))))

    @lazy
    def at_zero(self) -> float:
        """The loss when every coefficient is zero."""
        return self.first_residual**2 / 2 if self.weights is None else float(np.log(2))

    def targets(self, columns: Floats) -> Floats:
        """Return the product with y of each of these columns, which `X.take` gave."""
        return columns @ self.y

    def residuals(self, fits: Floats) -> Floats:
        """Return the loss's downhill slope for each fitted value. Each row may be a fit."""
        if self.weights is None:
            return self.y - fits
        side = 2 * self.y - 1
        return side * self.weights * expit(-side * fits)

    def curvatures(self, fit: Floats) -> Floats:
        """Return the loss's second derivative for each fitted value."""
        if self.weights is None:
            return np.ones(len(fit))
        # A row that is fitted with certainty keeps a trace of weight, so that none is ever zero.
        return self.weights * np.maximum(expit(fit) * expit(-fit), 1e-30)

    def value(self, fit: Floats) -> float:
        if self.weights is None:
            return float(np.sum((self.y - fit) ** 2) / 2)
        return float(self.weights @ np.logaddexp(0, (1 - 2 * self.y) * fit))


class GramLoss(Loss):
    """Half the RSS on `GramColumns`, whose vectors, y among them, end in their product with y."""

    @lazy
    def first_residual(self) -> float:
        return float(np.sqrt(self.y[-1]))

    def targets(self, columns: Floats) -> Floats:
        return columns[:, -1]
