"""Admit columns to the active set and drop them, and keep its Cholesky factor up to date.

This is part of the compiled loop in `active_set`.
"""

import numpy as np

from hdreg._numerics.algebra import Floats
from hdreg._solvers.loops import copy, dot, solve, solve_transposed
from hdreg._solvers.search_state import Point, Problem, Scratch

# A column lies in the span of the active ones if they leave less than this share of its square.
# Cross-products cannot tell anything smaller from rounding error.
DEPENDENT = 1e-13
NEARLY_DEPENDENT = 1e-9  # as a new factor, which is padded against rounding, may show such a column


def admit(problem: Problem, point: Point, k: int, l1: float, scratch: Scratch) -> int:
    """Make active the columns whose pull is above l1, strongest first. Return the new count."""
    excess, before = scratch.direction, k
    for j in range(problem.size):
        excess[j] = abs(point.pull[j]) - l1 - problem.rounding[j] if point.signs[j] == 0 else 0.0
    count = len(scratch.entrants)
    while count == len(scratch.entrants):  # a shorter line is the last
        count = line_up(problem, point, k, excess, scratch)
        for turn in range(count):
            new, overlap = scratch.entrants[turn], scratch.overlaps[turn, :k]
            square = problem.hessian[new, new] + point.ridge
            unexplained = square - dot(overlap, overlap)
            if unexplained <= NEARLY_DEPENDENT * square:
                # It can only replace an active column, which a step with so small a pivot will do.
                # If others have just entered, they may be all that is needed, so it waits.
                if k > before or not would_stay(problem, point, new, overlap, l1, scratch):
                    continue
                unexplained = max(unexplained, DEPENDENT * square)
            for position in range(k):
                point.factor[position, k] = overlap[position]
            point.factor[k, k] = pivot = np.sqrt(unexplained)
            point.active[k], point.signs[new] = new, 1.0 if point.pull[new] > 0 else -1.0
            for later in range(turn + 1, count):
                product = problem.hessian[new, scratch.entrants[later]]
                scratch.overlaps[later, k] = (
                    product - dot(overlap, scratch.overlaps[later])
                ) / pivot
            k += 1
    return k


def line_up(problem: Problem, point: Point, k: int, excess: Floats, scratch: Scratch) -> int:
    """List a few columns of the largest `excess` as entrants, with their overlaps. Count them."""
    count = 0
    while count < len(scratch.entrants):
        new, largest = -1, 0.0
        for j in range(problem.n_free, problem.size):
            if excess[j] > largest + problem.rounding[j] * (new >= 0):  # a tie goes to the first
                new, largest = j, excess[j]
        if new < 0:
            break
        excess[new], scratch.entrants[count] = 0.0, new
        for position in range(k):
            scratch.overlaps[count, position] = problem.hessian[new, point.active[position]]
        count += 1
    solve_transposed(point.factor, scratch.overlaps[:count], k)
    return count


def would_stay(
    problem: Problem, point: Point, new: int, overlap: Floats, l1: float, scratch: Scratch
) -> bool:
    """Say whether a combination of active columns will still pull above l1 once they are solved."""
    shares = scratch.packed[0, : len(overlap)]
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


HELPERS = (admit, line_up, would_stay, drop)
