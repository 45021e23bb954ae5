"""Follow a penalised path among the columns nearest to entering, and check the rest afterwards.

A solution is the true one if no column that was left out has a *pull*, or product with the
residual, above the l1 penalty. One pass over X checks a whole stretch of penalties. Where a
column fails, it joins the working set, and the stretch is solved again from there.
"""

from typing import NamedTuple

import numpy as np

from hdreg._numerics.algebra import Floats, Indices
from hdreg._solvers.dual import dual_path
from hdreg._solvers.objective import Loss, Stalled
from hdreg._solvers.working_set import WorkingSet

STRETCH = 8  # penalties that share a working set, a Hessian and a check
FEW = 150  # columns that cost less to keep than to screen
CANDIDATES = 60  # inactive columns in a working set, or more if many are active
# With this share of a tall table's columns active, and the penalty still to fall by this factor,
# most of the rest will enter, too fast to forecast. For squared error, it costs less to hold all.
CROWDED, FAR = 0.2, 5
NEAR = 0.9  # a column is a candidate if its pull is forecast to reach this share of the penalty
STEEPEST = 0.8  # each penalty is at least this share of the last, whose solution it starts from


class Solutions(NamedTuple):
    """A row for each penalty."""

    free: Floats
    coef: Floats
    route: str


def null_fit(loss: Loss, has_ridge: bool = False) -> tuple[WorkingSet, Floats]:
    """Fit the unpenalised columns alone, and return the residual."""
    working = WorkingSet(loss, has_ridge)
    found = working.solve(np.zeros(1), np.zeros(1))[0] if working.size else np.zeros(0)
    return working, loss.residuals(working.fits(found))


def screened_path(loss: Loss, penalties: Floats, l1_ratio: float) -> Solutions:
    """Minimise loss + penalty (l1_ratio ‖β‖₁ + (1 − l1_ratio) ‖β‖² / 2), for penalties above 0."""
    n, p = loss.X.shape
    working, residual = null_fit(loss, has_ridge=l1_ratio < 1)
    screen = _Screen(loss, residual)
    # Ridge keeps no column out, but from here up its solution is near enough to zero to start.
    top = screen.l1 / max(l1_ratio, 1e-3)
    route, steps = "active set", _with_stepping_stones(penalties, top)
    l1s, l2s = l1_ratio * steps, (1 - l1_ratio) * steps
    free, coef = np.zeros((len(steps), working.n_free)), np.zeros((len(steps), p))
    done, is_stuck = 0, False
    # The lasso on a few columns has nothing to check, and no Hessian to renew.
    length = 3 * STRETCH if p <= FEW and working.is_exact else STRETCH

    while done < len(steps):
        stretch = slice(done, min(done + length, len(steps)))
        is_filling = working.k > CROWDED * p and steps[done] > FAR * steps[-1]
        if p <= FEW or (p <= n and (not l1_ratio or (is_filling and not working.logistic))):
            wanted = np.arange(p)
        else:
            wanted = screen.candidates(l1s[stretch][-1], working.active_columns)
        if l1_ratio < 1 and p > n and working.k > max(2 * n, FEW):
            rest, fit = slice(done, None), working.fits(working.coef[: working.size])
            free[rest], coef[rest] = dual_path(loss, l1s[rest], l2s[rest], fit)
            route = "dual"
            break
        if is_stuck:  # give up no column, so that the same ones cannot fail again
            wanted = np.concatenate([wanted, working.held])
        working.hold(wanted)
        if working.is_exact and is_filling:  # one check of all the columns now spares many
            working.well_conditioned = loss.X.are_well_conditioned()
        found = working.solve(l1s[stretch], l2s[stretch])
        if working.is_exact and not working.keeps_digits():
            raise Stalled
        if len(working.held) < p:
            n_sound = screen.check(working.residuals(found), l1s[stretch], working.held)
            found = found[:n_sound]
            is_stuck = n_sound == 0
        sound = slice(done, done + len(found))
        free[sound] = found[:, : working.n_free]
        coef[sound, working.held] = found[:, working.n_free :]
        done += len(found)

    asked = np.searchsorted(-steps, -penalties)
    if not np.array_equal(asked, np.arange(len(steps))):
        free, coef = free[asked], coef[asked]
    return Solutions(free, coef, route)


def _with_stepping_stones(penalties: Floats, top: float) -> Floats:
    """Return the penalties in falling order, with more in any wide gap below the top."""
    falling = np.unique(penalties)[::-1]
    above = np.minimum(np.append(top, falling[:-1]), top)
    steps = [falling]
    for gap in np.flatnonzero(falling < STEEPEST * above):
        count = int(np.log(falling[gap] / above[gap]) / np.log(STEEPEST))
        steps.append(np.geomspace(above[gap], falling[gap], count + 2)[1:-1])
    return np.sort(np.concatenate(steps))[::-1]


class _Screen:
    """Each column's pull at the last penalty that was checked, and its trend."""

    def __init__(self, loss: Loss, residual: Floats) -> None:
        self.loss, self.pull = loss, loss.X.pulls(residual)
        self.l1 = float(np.abs(self.pull).max(initial=0))
        self.trend = self.pull / (2 * self.l1 or 1.0)  # a first guess: half the penalty's speed
        self.failed = np.arange(0)  # columns that were wrongly left out

    def candidates(self, l1: float, active: Indices) -> Indices:
        """Return the inactive columns that are likeliest to enter before the penalty is l1."""
        expected = np.abs(self.pull + (l1 - self.l1) * self.trend)
        expected[active] = 0
        expected[self.failed] = np.inf
        (near,) = np.nonzero(expected > NEAR * l1)
        most = max(CANDIDATES, len(active) // 2, min(len(self.failed), len(active)))
        return near if len(near) <= most else near[np.argpartition(expected[near], -most)[-most:]]

    def check(self, residuals: Floats, l1s: Floats, held: Indices) -> int:
        """Count the solutions, each a row of residuals, that no column left out would change.

        A rough bound clears nearly every column. Those that it does not are checked in full.
        """
        X, per_penalty = self.loss.X, residuals / l1s[:, None]
        bounds, last = X.rough_pulls(per_penalty)
        bounds[held] = 0
        (suspects,) = np.nonzero(bounds > 1)
        self.failed, n_sound = suspects, len(l1s)
        if len(suspects):
            exceeds = np.abs(X.products(per_penalty, suspects, X.take(suspects))) > 1
            self.failed = suspects[exceeds.any(axis=0)]
            if len(self.failed):
                n_sound = int(exceeds.any(axis=1).argmax())

        pull = last * l1s[-1]
        if self.l1 > l1s[-1]:
            self.trend = (self.pull - pull) / (self.l1 - l1s[-1])
        self.pull, self.l1 = pull, l1s[-1]
        return n_sound
