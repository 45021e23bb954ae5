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

from typing import Any, NamedTuple

import numpy as np

from hdreg._numerics.algebra import Floats, Indices
from hdreg._solvers.loops import (
    add_multiple,
    copy,
    dot,
    four_dots,
    solve,
    solve_transposed,
    subtract_rows,
)

SOLVED, SLOW, OVERSHOT = 0, 1, 2  # why `follow` returned
# With a Hessian that is nearly right, a penalty takes under ten rounds.
PATIENCE = 25
# A column lies in the span of the active ones if they leave less than this share of its square.
# Cross-products cannot tell anything smaller from rounding error.
DEPENDENT = 1e-13
NEARLY_DEPENDENT = 1e-9  # as a new factor, which is padded against rounding, may show such a column


class Problem(NamedTuple):
    """The loss, on the columns that may be active. Arrays may have room for more than `size`."""

    size: int
    n_free: int  # the first columns are unpenalised, and always active
    logistic: bool
    trusted: bool  # the lasso, on columns so far from collinear that a step needs no check
    columns: Floats  # a row for each
    y: Floats
    weights: Floats  # of the rows, for log loss
    hessian: Floats  # of the loss: exact for squared error, and from an earlier point for log loss
    targets: Floats  # for squared error, each column's product with y
    rounding: Floats  # the pull that counts as zero, for each column
    null_loss: float
    tolerance: float  # stop when a step promises less than this share of the objective


class Point(NamedTuple):
    """Where the search stands. Of `active` and `factor`, only the first k entries are in use."""

    coef: Floats
    pull: Floats
    signs: Floats  # ±1 for an active column that is penalised, and otherwise 0
    active: Indices
    factor: Floats  # upper triangular R, with RᵀR = the active columns' Hessian, ridge included
    ridge: float  # the l2 in that factor


class Scratch(NamedTuple):
    """Room to work in. The history is a ring, with a row for each recent step."""

    residual: Floats
    slope: Floats  # downhill on the objective, for each column
    direction: Floats  # for each column
    packed: Floats  # for each active column, in the factor's order
    last_coef: Floats
    last_pull: Floats
    steps: Floats  # history: the change in the coefficients
    responses: Floats  # history: the fall in the slope that it caused
    shares: Floats  # history: two numbers that L-BFGS keeps between its loops


def follow(
    problem: Problem,
    point: Point,
    scratch: Scratch,
    k: int,
    l1s: Floats,
    l2s: Floats,
    damping: float,
    found: Floats,
) -> tuple[int, int, int]:
    """Solve for each pair of penalties in turn, and write the coefficients in the rows of `found`.

    Return how many were solved, the number of active columns, and why it stopped. Unless that is
    SOLVED, only the coefficients of `point` still hold, and it needs a new factor. The first step
    is multiplied by `damping`, which doubles after each step until it is 1.
    """
    size, coef = problem.size, point.coef
    loss = measure(problem, point, k, scratch.residual)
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
            k, promise = take_step(problem, point, k, scratch, remembered, damping)
            enough = problem.tolerance * max(objective, 1e-6 * problem.null_loss)
            if promise <= enough and attempt > 0:
                break

            if problem.trusted and 2 * k > size:
                loss = measure_inactive(problem, point, l1)
            else:
                loss = measure(problem, point, k, scratch.residual)
            rise = loss + penalty(problem, coef, l1, l2) - objective
            if not rise <= 1e-11 * problem.null_loss:  # more than rounding error
                copy(coef[:size], scratch.last_coef)
                return done, k, OVERSHOT
            if len(scratch.steps) and promise > enough:
                remember(problem, point, l2, scratch, remembered % len(scratch.steps))
                remembered += 1
            damping = min(1.0, 2 * damping)
        copy(found[done], coef)
    return len(l1s), k, SOLVED


# The objective and its slope


def measure(problem: Problem, point: Point, k: int, residual: Floats) -> float:
    """Set every column's pull at the current coefficients, and return the loss."""
    size, coef, pull = problem.size, point.coef, point.pull
    if not problem.logistic:
        copy(pull[:size], problem.targets)
        subtract_rows(pull[:size], problem.hessian, coef, point.active[:k])
        return squared_error(problem, point)

    for i in range(len(residual)):
        residual[i] = 0.0
    subtract_rows(residual, problem.columns, coef, point.active[:k])
    loss, y, weights, columns = 0.0, problem.y, problem.weights, problem.columns
    product = 1.0  # logarithms are slow, so a run of rows of equal weight shares one
    for i in range(len(residual)):
        side = 2 * y[i] - 1
        margin = -side * residual[i]  # the log-odds of the row's own class
        odds = np.exp(-abs(margin))  # of the less likely class, so that nothing overflows
        loss += weights[i] * max(-margin, 0.0)
        product *= 1 + odds
        if i + 1 == len(residual) or weights[i + 1] != weights[i] or product > 1e300:
            loss, product = loss + weights[i] * np.log(product), 1.0
        residual[i] = side * weights[i] * (odds if margin > 0 else 1.0) / (1 + odds)
    for j in range(0, size - 3, 4):
        pull[j], pull[j + 1], pull[j + 2], pull[j + 3] = four_dots(residual, columns, j, 0)
    for j in range(size - size % 4, size):
        pull[j] = dot(residual, columns[j])
    return loss


def measure_inactive(problem: Problem, point: Point, l1: float) -> float:
    """Do the work of `measure` after an exact step, which leaves each active pull at ±l1."""
    coef = point.coef[: problem.size]
    for j in range(problem.size):
        if point.signs[j] == 0:
            point.pull[j] = problem.targets[j] - dot(coef, problem.hessian[j])
        else:
            point.pull[j] = l1 * point.signs[j]
    return squared_error(problem, point)


def squared_error(problem: Problem, point: Point) -> float:
    coef = point.coef[: problem.size]
    return problem.null_loss - (dot(coef, problem.targets) + dot(coef, point.pull)) / 2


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
    problem: Problem, point: Point, k: int, scratch: Scratch, remembered: int, damping: float
) -> tuple[int, float]:
    """Move towards the minimum, dropping each column whose coefficient reaches zero on the way.

    Return the number of active columns, and the step's product with the slope.
    """
    coef, signs, active, direction = point.coef, point.signs, point.active, scratch.direction
    left, promise = damping, 0.0  # the share of the slope that is still to be descended
    while True:
        find_direction(problem.size, point, k, scratch, remembered)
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


def find_direction(size: int, point: Point, k: int, scratch: Scratch, remembered: int) -> None:
    """Multiply the slope by the inverse Hessian, as the recent steps have corrected it."""
    direction, packed, shares = scratch.direction[:size], scratch.packed[:k], scratch.shares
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
    solve_transposed(point.factor, packed)
    solve(point.factor, packed)
    for j in range(size):
        direction[j] = 0.0
    for position in range(k):
        direction[point.active[position]] = packed[position]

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


# Columns that come and go


def admit(problem: Problem, point: Point, k: int, l1: float, scratch: Scratch) -> int:
    """Make active the columns whose pull is above l1, strongest first. Return the new count."""
    pull, signs, factor, hessian = point.pull, point.signs, point.factor, problem.hessian
    excess, before = scratch.direction, k
    for j in range(problem.size):
        excess[j] = abs(pull[j]) - l1 - problem.rounding[j] if signs[j] == 0 else 0.0
    while True:
        new, largest = -1, 0.0
        for j in range(problem.n_free, problem.size):
            if excess[j] > largest + problem.rounding[j] * (new >= 0):  # a tie goes to the first
                new, largest = j, excess[j]
        if new < 0:
            return k
        excess[new] = 0.0

        overlap = scratch.packed[:k]
        for position in range(k):
            overlap[position] = hessian[new, point.active[position]]
        solve_transposed(factor, overlap)
        square = hessian[new, new] + point.ridge
        unexplained = square - dot(overlap, overlap)
        if unexplained <= NEARLY_DEPENDENT * square:
            # It can only replace an active column, which a step with so small a pivot will do.
            # If others have just entered, they may be all that is needed, so it waits.
            if k > before or not would_stay(problem, point, new, overlap, l1, scratch.last_coef):
                continue
            unexplained = max(unexplained, DEPENDENT * square)
        for position in range(k):
            factor[position, k] = overlap[position]
        factor[k, k] = np.sqrt(unexplained)
        point.active[k], signs[new] = new, 1.0 if pull[new] > 0 else -1.0
        k += 1


def would_stay(
    problem: Problem, point: Point, new: int, overlap: Floats, l1: float, room: Floats
) -> bool:
    """Say whether a combination of active columns will still pull above l1 once they are solved."""
    shares = room[: len(overlap)]
    copy(shares, overlap)
    solve(point.factor, shares)
    pull, unsettled = point.pull[new], 0.0
    for position in range(len(shares)):
        j = point.active[position]
        settled = l1 * point.signs[j] + point.ridge * point.coef[j] if j >= problem.n_free else 0.0
        pull -= shares[position] * (point.pull[j] - settled)
        unsettled = max(unsettled, abs(point.pull[j] - settled))
    doubt = problem.rounding[new] + 1e-3 * unsettled  # the shares have only a few digits
    return pull * np.sign(point.pull[new]) > l1 + doubt


def drop(point: Point, k: int, position: int) -> None:
    """Take one column out of the factor, and make it triangular again by Givens rotations."""
    factor, active = point.factor, point.active
    for row in range(k):
        start = max(position, row - 1)
        copy(factor[row, start : k - 1], factor[row, start + 1 : k])
    for row in range(position, k - 1):
        active[row] = active[row + 1]
        upper, lower = factor[row, row : k - 1], factor[row + 1, row : k - 1]
        length = np.hypot(upper[0], lower[0])
        cos, sin = upper[0] / length, lower[0] / length
        for i in range(len(upper)):
            upper[i], lower[i] = cos * upper[i] + sin * lower[i], cos * lower[i] - sin * upper[i]


HELPERS = (
    *(measure, measure_inactive, squared_error, penalty, find_slope),
    *(take_step, find_direction, remember, forget, admit, would_stay, drop),
)
