"""The few columns that a stretch of a penalised path is solved among, and the search's state."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy.linalg import lapack

from hdreg._numerics.algebra import WORST_CONDITION, Floats, Indices, condition
from hdreg._numerics.compiling import machine_code
from hdreg._solvers import active_set
from hdreg._solvers.active_set import OVERSHOT, SOLVED
from hdreg._solvers.membership import DEPENDENT
from hdreg._solvers.objective import Loss, Stalled
from hdreg._solvers.search_state import Point, Problem, Scratch

# A step that promises this share of the objective would change the fit in its seventh digit.
TOLERANCE = 1e-14
# The lasso's steps are exact, so it goes on until only rounding error is left.
EXACT = 1e-22
HISTORY = 8  # steps that correct the Hessian
ENTRANTS = 8  # columns that are admitted in one pass over the factor
LIFETIME = 2  # stretches, after which a new Hessian of log loss saves more steps than it costs
RESTARTS = 200  # with a new Hessian, for one stretch. A sound problem needs a few at most.


@cache
def _follow() -> Callable[..., Any]:
    return machine_code(active_set.follow, active_set.HELPERS, reorder_sums=True)


class WorkingSet:
    """Columns in numbered slots, the unpenalised ones first.

    A column keeps its slot while it is wanted, so its cross-products are computed only once.
    """

    def __init__(self, loss: Loss, has_ridge: bool) -> None:
        self.loss = loss
        self.logistic = loss.weights is not None
        self.is_exact = not (self.logistic or has_ridge)
        self.well_conditioned = False  # whether all the columns together are known to be
        self.is_padded = False  # whether the factor was made afresh, with padding against rounding
        self.size = self.n_free = self.k = loss.free.shape[1]
        self.held = np.arange(0)  # the column of X in each slot after the free ones
        self.columns = np.ascontiguousarray(loss.free.T)
        self.hessian, self.factor = np.zeros((2, self.size, self.size))
        self.coef, self.signs, self.targets = np.zeros((3, self.size))
        self.active = np.arange(self.size)
        # For log loss: the rows' weights in the Hessian, and the stretches that it has served.
        self.curvatures, self.age = np.empty(0), LIFETIME
        self._residuals = np.empty((0, 0))  # for log loss, those of the last stretch
        # A pull is a sum of products of a column and a residual, and has errors in proportion.
        self.noise = 1e-14 * loss.first_residual
        self.rounding = np.full(self.size, self.noise)

    @property
    def active_columns(self) -> Indices:
        """The columns of X that are active."""
        return self.held[self.signs[self.n_free : self.size] != 0]

    def hold(self, wanted: Indices) -> None:
        """Bring in these columns of X, in place of any that are neither wanted nor active."""
        is_new = np.zeros(self.loss.X.shape[1], dtype=bool)
        is_new[wanted] = True
        is_spare = ~is_new[self.held] & (self.signs[self.n_free : self.size] == 0)
        is_new[self.held] = False
        (new,) = is_new.nonzero()
        if not len(new):
            return
        reused = self.n_free + is_spare.nonzero()[0][: len(new)]
        before = self.size
        self._grow(before + len(new) - len(reused))
        added = np.arange(before, self.size)
        slots = np.concatenate([reused, added])
        self.held = np.concatenate([self.held, added])
        self.held[slots - self.n_free] = new

        self.columns[slots] = columns = self.loss.X.take(new)
        self.rounding[slots] = self.noise * self.loss.X.lengths[new]
        if self.logistic and self.age >= LIFETIME:
            return  # the whole Hessian is about to be renewed
        weighted = columns * self.curvatures if self.logistic else columns
        products = self.loss.X.products(weighted, self.held, self.columns[: self.size])
        self.hessian[slots, : self.size] = products
        self.hessian[: self.size, reused] = products[: len(reused)].T
        self.hessian[:before, before : self.size] = products[len(reused) :, :before].T
        self.targets[slots] = self.loss.targets(columns)

    def _grow(self, size: int) -> None:
        used, self.size = self.size, size
        if size <= len(self.coef):
            return
        room = min(2 * size + 100, self.n_free + self.loss.X.shape[1])
        room += (8 - room) % 16  # rows that are a power of two apart would clash in the cache

        def enlarged(array: Any, *shape: int) -> Any:
            larger = np.zeros(shape, array.dtype) if len(shape) == 1 else np.empty(shape)
            part = tuple(slice(used if length == room else None) for length in shape)
            larger[part] = array[part]
            return larger

        columns, self.columns = self.columns, np.empty((room, len(self.loss.y)))
        self.columns[:used] = columns[:used]
        self.hessian, self.factor = (enlarged(a, room, room) for a in (self.hessian, self.factor))
        vectors = self.coef, self.signs, self.targets, self.rounding, self.active
        self.coef, self.signs, self.targets, self.rounding, self.active = (
            enlarged(vector, room) for vector in vectors
        )

    def solve(self, l1s: Floats, l2s: Floats) -> Floats:
        """Return a row of coefficients, one for each slot, for each pair of penalties."""
        found, done, damping = np.empty((len(l1s), self.size)), 0, 1.0
        ridge = float(l2s[len(l2s) // 2])  # one factor serves the whole stretch
        if not self.is_exact:
            self._factorise(ridge, renew=self.age >= LIFETIME)
        self.age += 1
        self._residuals = np.empty((len(l1s), len(self.curvatures)))
        for _ in range(RESTARTS):
            point = Point(
                self.coef, np.empty(self.size), self.signs, self.active, self.factor, ridge
            )
            solved, self.k, outcome = _follow()(
                self._problem(), point, self._scratch(), self.k,
                l1s[done:], l2s[done:], damping, found[done:], self._residuals[done:],
            )  # fmt: skip
            if outcome == SOLVED:
                return found
            done += solved
            damping = damping / 4 if outcome == OVERSHOT and not solved else 1.0
            ridge, self.is_padded = float(l2s[done]), True
            self._factorise(ridge, renew=True)
        raise Stalled

    def fits(self, coefficients: Floats) -> Floats:
        """Return the fitted values for each row of coefficients."""
        return coefficients @ self.columns[: self.size]

    def residuals(self, found: Floats) -> Floats:
        """Return the residuals of the solutions that `solve` has just found."""
        return self._residuals if self.logistic else self.loss.residuals(self.fits(found))

    def keeps_digits(self) -> bool:
        """Say whether the active columns are far enough from collinear for cross-products."""
        if self.well_conditioned or not self.k:
            return True
        lengths = np.sqrt(self.hessian.diagonal()[self.active[: self.k]])
        with np.errstate(all="ignore"):  # below the diagonal is anything
            lower = (self.factor[: self.k, : self.k] / lengths).T
        return condition(lower, lower=True) < WORST_CONDITION

    def _factorise(self, ridge: float, renew: bool) -> None:
        """Start afresh from the current coefficients and, to `renew` it, with the Hessian there."""
        size, n_free = self.size, self.n_free
        if self.logistic and renew:
            self.curvatures, self.age = self.loss.curvatures(self.fits(self.coef[:size])), 0
            weighted = self.columns[:size] * np.sqrt(self.curvatures)
            self.hessian[:size, :size] = weighted @ weighted.T
        self.signs[n_free:size] = np.sign(self.coef[n_free:size])
        active = np.concatenate([np.arange(n_free), self.signs.nonzero()[0]])
        self.k = k = len(active)
        self.active[:k] = active
        if not k:
            return
        hessian = self.hessian[active, :size].take(active, axis=1)
        diagonal = hessian.reshape(-1)[:: k + 1]
        diagonal[n_free:] += ridge
        diagonal *= 1 + k * DEPENDENT  # enough that rounding cannot make a pivot negative
        lower, failed = lapack.dpotrf(hessian.T, lower=True, overwrite_a=True, clean=False)
        if failed:
            raise Stalled
        self.factor[:k, :k] = lower.T

    def _problem(self) -> Problem:
        loss = self.loss
        return Problem(
            size=self.size,
            n_free=self.n_free,
            logistic=self.logistic,
            trusted=self.is_exact and self.well_conditioned and not self.is_padded,
            columns=self.columns,
            y=loss.y,
            weights=np.empty(0) if loss.weights is None else loss.weights,
            hessian=self.hessian,
            curvature=float(self.curvatures.sum()),
            targets=self.targets,
            rounding=self.rounding,
            null_loss=loss.at_zero,
            tolerance=EXACT if self.is_exact else TOLERANCE,
        )

    def _scratch(self) -> Scratch:
        history = 0 if self.is_exact else HISTORY
        return Scratch(
            residual=np.empty(len(self.curvatures)),
            odds=np.empty(len(self.curvatures)),
            slope=np.empty(self.size),
            direction=np.empty(self.size),
            packed=np.empty((1, self.size)),
            entrants=np.empty(ENTRANTS, dtype=np.intp),
            overlaps=np.empty((ENTRANTS, self.size)),
            last_coef=np.empty(self.size),
            last_pull=np.empty(self.size),
            steps=np.empty((history, self.size)),
            responses=np.empty((history, self.size)),
            shares=np.empty((history, 2)),
        )
