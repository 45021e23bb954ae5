"""The inner loop of the penalised paths, in Python plain enough for Numba to compile.

It minimises loss(β) + l1 ‖β‖₁ + l2 ‖β‖² / 2, for squared error or log loss. Once it is known which
columns are *active*, and with which signs, that function is smooth, and Newton's method applies.
So each round has three parts:

1. Admit the columns whose *pull*, their product with the residual, is above l1.
2. Take a Newton step. Where a coefficient reaches zero, drop its column, and go on without it.
3. Measure the pulls at the new point.

The Hessian is held as a Cholesky factor, which is updated as columns come and go. For the lasso it
is exact, so one step solves the problem on the active columns. Otherwise it dates from an earlier
point or another l2, and the last few steps correct it, by the L-BFGS formula.
"""

from typing import Any

import numpy as np

from hdreg._numerics.algebra import Floats
from hdreg._solvers import loops, membership
from hdreg._solvers.loops import (
    add_multiple,
    copy,
    dot,
    four_dots,
    log_loss,
    solve,
    solve_transposed,
    subtract_rows,
)
from hdreg._solvers.membership import admit, drop
from hdreg._solvers.search_state import Point, Problem, Scratch

SOLVED, SLOW, OVERSHOT = 0, 1, 2  # why `follow` returned
# With a Hessian that is nearly right, a penalty takes under ten rounds.
PATIENCE = 25
MOST_GAIN = 2.0  # beyond this a few rows hold all the curvature, and directions differ too much


def follow(
    problem: Problem,
    point: Point,
    scratch: Scratch,
    k: int,
    l1s: Floats,
    l2s: Floats,
    damping: float,
    found: Floats,
    residuals: Floats,
) -> tuple[int, int, int]:
    """Solve for each pair of penalties in turn, and write the coefficients in the rows of `found`.

    For log loss, write in `residuals` those from before the last step, which was negligible.
    Return how many were solved, the number of active columns, and why it stopped. Unless that is
    SOLVED, only the coefficients of `point` still hold, and it needs a new factor. The first step
    is multiplied by `damping`, which doubles after each step until it is 1.
    """
    size, coef = problem.size, point.coef
    loss, gain = measure(problem, point, k, np.nan, scratch)
    remembered: Any = np.intp(0)  # Numba would compile the helpers twice for a literal 0
    for done in range(len(l1s)):
        l1, l2 = l1s[done], l2s[done]
        for attempt in range(PATIENCE + 1):
            if attempt == PATIENCE:
                return done, k, SLOW
            if attempt > 0:  # until then, the pulls are those of the previous penalty
                k = admit(problem, point, k, l1, scratch)
            if not find_slope(problem, point, k, l1, l2, scratch.slope) and attempt > 0:
                break
            objective = loss + penalty(problem, coef, l1, l2)
            copy(scratch.last_coef[:size], coef)
            copy(scratch.last_pull[:size], point.pull)
            k, promise = take_step(problem, point, k, scratch, remembered, damping, gain)
            enough = problem.tolerance * max(objective, 1e-6 * problem.null_loss)
            if promise <= enough and attempt > 0:
                break

            loss, gain = measure(problem, point, k, l1 if problem.trusted else np.nan, scratch)
            rise = loss + penalty(problem, coef, l1, l2) - objective
            if not rise <= 1e-11 * problem.null_loss:  # more than rounding error
                copy(coef[:size], scratch.last_coef)
                return done, k, OVERSHOT
            if len(scratch.steps) and promise > enough:
                remember(problem, point, l2, scratch, remembered % len(scratch.steps))
                remembered += 1
            damping = min(1.0, 2 * damping)
        copy(found[done], coef)
        copy(residuals[done], scratch.residual)
    return len(l1s), k, SOLVED


# The objective and its slope


def measure(
    problem: Problem, point: Point, k: int, settled: float, scratch: Scratch
) -> tuple[float, float]:
    """Set every column's pull at the current coefficients. Return the loss, and the *gain*.

    As a logistic fit sharpens, its loss flattens about equally in most directions. The gain is how
    much longer that makes a Newton step than the old Hessian would say.

    Unless it is NaN, `settled` is the size of each active column's pull, after an exact step.
    """
    size, coef, pull = problem.size, point.coef[: problem.size], point.pull
    if not problem.logistic:
        if settled >= 0 and 2 * k > size:  # then the inactive columns are the fewer to read
            for j in range(size):
                if point.signs[j] == 0:
                    pull[j] = problem.targets[j] - dot(coef, problem.hessian[j])
                else:
                    pull[j] = settled * point.signs[j]
        else:
            copy(pull[:size], problem.targets)
            subtract_rows(pull[:size], problem.hessian, coef, point.active[:k])
        return problem.null_loss - (dot(coef, problem.targets) + dot(coef, pull)) / 2, 1.0

    residual, columns = scratch.residual, problem.columns
    for i in range(len(residual)):
        residual[i] = 0.0
    subtract_rows(residual, columns, coef, point.active[:k])
    loss, curvature = log_loss(residual, problem.y, problem.weights, scratch.odds)
    for j in range(0, size - 3, 4):
        pull[j], pull[j + 1], pull[j + 2], pull[j + 3] = four_dots(residual, columns, j, 0)
    for j in range(size - size % 4, size):
        pull[j] = dot(residual, columns[j])
    flattening = problem.curvature / (curvature + 1e-300)
    return loss, min(flattening, MOST_GAIN) if point.ridge == 0 else 1.0  # ridge does not flatten


def penalty(problem: Problem, coef: Floats, l1: float, l2: float) -> float:
    total = 0.0
    for j in range(problem.n_free, problem.size):
        total += l1 * abs(coef[j]) + l2 * coef[j] * coef[j] / 2
    return total


def find_slope(problem: Problem, point: Point, k: int, l1: float, l2: float, slope: Floats) -> bool:
    """Set the downhill slope along each active column. Say whether any is more than rounding."""
    for j in range(problem.size):
        slope[j] = 0.0
    sloping = False
    for position in range(k):
        j = point.active[position]
        slope[j] = point.pull[j]
        if j >= problem.n_free:
            slope[j] -= l1 * point.signs[j] + l2 * point.coef[j]
        sloping |= abs(slope[j]) > problem.rounding[j]
    return sloping


# The Newton step


def take_step(
    problem: Problem,
    point: Point,
    k: int,
    scratch: Scratch,
    remembered: int,
    damping: float,
    gain: float,
) -> tuple[int, float]:
    """Move towards the minimum, dropping each column whose coefficient reaches zero on the way.

    Return the number of active columns, and the step's product with the slope.
    """
    coef, signs, active, direction = point.coef, point.signs, point.active, scratch.direction
    left, promise = damping, 0.0  # the share of the slope that is still to be descended
    while True:
        find_direction(problem.size, point, k, scratch, remembered, gain)
        length, leaving = left, -1
        for position in range(k):
            j = active[position]
            if signs[j] * (coef[j] + length * direction[j]) < 0:
                length, leaving = max(-coef[j] / direction[j], 0.0), position
        add_multiple(coef[: problem.size], length, direction)
        promise += length * dot(direction[: problem.size], scratch.slope)
        if leaving < 0:
            return k, promise / damping
        j = active[leaving]
        coef[j] = signs[j] = 0.0
        forget(problem, point, j, scratch, remembered)
        drop(point, k, leaving)
        k, left = k - 1, left - length


def find_direction(
    size: int, point: Point, k: int, scratch: Scratch, remembered: int, gain: float
) -> None:
    """Multiply the slope by the inverse Hessian, as the recent steps have corrected it."""
    direction, packed, shares = scratch.direction[:size], scratch.packed[0, :k], scratch.shares
    steps, responses = scratch.steps, scratch.responses
    recent = min(remembered, len(steps))
    copy(direction, scratch.slope)
    for age in range(recent):
        row = (remembered - 1 - age) % len(steps)
        curvature = dot(steps[row, :size], responses[row])
        shares[row, 0] = 1 / curvature if curvature > 0 else 0.0
        shares[row, 1] = shares[row, 0] * dot(direction, steps[row])
        add_multiple(direction, -shares[row, 1], responses[row])

    for position in range(k):
        packed[position] = direction[point.active[position]]
    solve_transposed(point.factor, scratch.packed, k)
    solve(point.factor, packed)
    for j in range(size):
        direction[j] = 0.0
    for position in range(k):
        direction[point.active[position]] = gain * packed[position]

    for age in range(recent - 1, -1, -1):
        row = (remembered - 1 - age) % len(steps)
        excess = shares[row, 0] * dot(direction, responses[row])
        add_multiple(direction, shares[row, 1] - excess, steps[row])


def remember(problem: Problem, point: Point, l2: float, scratch: Scratch, row: int) -> None:
    """Record the step just taken, and how the slope responded."""
    for j in range(problem.size):
        step = point.coef[j] - scratch.last_coef[j]
        response = scratch.last_pull[j] - point.pull[j]
        is_free = j < problem.n_free
        scratch.steps[row, j] = step if is_free or point.signs[j] != 0 else 0.0
        scratch.responses[row, j] = response if is_free else response + l2 * step


def forget(problem: Problem, point: Point, j: int, scratch: Scratch, remembered: int) -> None:
    """Take a dropped column out of the history, and discard any step that leant on it."""
    for row in range(min(remembered, len(scratch.steps))):
        step = scratch.steps[row, : problem.size]
        part = step[j] * step[j] * (problem.hessian[j, j] + point.ridge)
        if part > 0.01 * dot(step, scratch.responses[row]):
            for i in range(len(step)):
                step[i] = 0.0
        step[j] = 0.0


HELPERS = (
    *(measure, penalty, find_slope),
    *(take_step, find_direction, remember, forget),
    *loops.HELPERS,
    *membership.HELPERS,
)
