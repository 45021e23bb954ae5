"""Arithmetic as plain loops, which Numba compiles into the penalised paths' inner loop.

The first vector sets the length. Four rows are taken at a time where that spares reading or
writing a vector for each. R is upper triangular, and may have room for more than is in use.
"""

import numpy as np

from hdreg._numerics.algebra import Floats, Indices


def solve(R: Floats, x: Floats) -> None:
    """Replace x by R⁻¹x."""
    for end in range(len(x), 0, -4):
        start = max(end - 4, 0)
        if end - start == 4:
            known = four_dots(x[end:], R, start, end)
            for i in range(4):
                x[start + i] -= known[i]
        stop = end if end - start == 4 else len(x)
        for i in range(end - 1, start - 1, -1):
            x[i] = (x[i] - dot(x[i + 1 : stop], R[i, i + 1 :])) / R[i, i]


def solve_transposed(R: Floats, vectors: Floats, k: int) -> None:
    """Replace x by R⁻ᵀx, for the first k entries x of each vector, reading R only once."""
    for start in range(0, k, 4):
        end = min(start + 4, k)
        for turn in range(len(vectors)):
            x = vectors[turn]
            for i in range(start, end):
                x[i] /= R[i, i]
                for j in range(i + 1, end):
                    x[j] -= x[i] * R[i, j]
            if end == k:
                continue
            rest, ma, mb, mc, md = x[end:k], x[start], x[start + 1], x[start + 2], x[start + 3]
            a, b, c, d = R[start, end:], R[start + 1, end:], R[start + 2, end:], R[start + 3, end:]
            if abs(ma) + abs(mb) + abs(mc) + abs(md) != 0:
                for i in range(len(rest)):
                    rest[i] -= ma * a[i] + mb * b[i] + mc * c[i] + md * d[i]


def subtract_rows(total: Floats, rows: Floats, multiples: Floats, which: Indices) -> None:
    """Subtract a multiple of each of some rows, four at a time to spare writing the total."""
    fours = len(which) - len(which) % 4
    for start in range(0, fours, 4):
        a, b, c, d = which[start], which[start + 1], which[start + 2], which[start + 3]
        ma, mb, mc, md = multiples[a], multiples[b], multiples[c], multiples[d]
        for i in range(len(total)):
            total[i] -= ma * rows[a, i] + mb * rows[b, i] + mc * rows[c, i] + md * rows[d, i]
    for j in which[fours:]:
        add_multiple(total, -multiples[j], rows[j])


def four_dots(x: Floats, rows: Floats, row: int, column: int) -> tuple[float, float, float, float]:
    """Multiply x by four rows, from this row and column on."""
    a, b = rows[row, column:], rows[row + 1, column:]
    c, d = rows[row + 2, column:], rows[row + 3, column:]
    with_a = with_b = with_c = with_d = 0.0
    for i in range(len(x)):
        with_a += x[i] * a[i]
        with_b += x[i] * b[i]
        with_c += x[i] * c[i]
        with_d += x[i] * d[i]
    return with_a, with_b, with_c, with_d


def dot(x: Floats, y: Floats) -> float:
    total = 0.0
    for i in range(len(x)):
        total += x[i] * y[i]
    return total


def add_multiple(total: Floats, multiple: float, x: Floats) -> None:
    for i in range(len(total)):
        total[i] += multiple * x[i]


def copy(target: Floats, source: Floats) -> None:
    for i in range(len(target)):
        target[i] = source[i]


def log_loss(values: Floats, y: Floats, weights: Floats, odds: Floats) -> tuple[float, float]:
    """Replace `values`, which are minus the log-odds, by the residuals.

    Return the loss, and the sum over the rows of its second derivative.
    """
    loss = curvature = 0.0
    for i in range(len(values)):
        side = 2 * y[i] - 1
        margin = -side * values[i]  # the log-odds of the row's own class
        odds[i] = lesser = decay(abs(margin))  # of the less likely class, so nothing overflows
        loss += weights[i] * (abs(margin) - margin) / 2
        chance = 1 / (1 + lesser)  # of the likelier class
        values[i] = side * weights[i] * (lesser if margin > 0 else 1.0) * chance
        curvature += weights[i] * lesser * chance * chance
    product = 1.0  # logarithms are slow, so a run of rows of equal weight shares one
    for i in range(len(values)):
        product *= 1 + odds[i]
        if i + 1 == len(values) or weights[i + 1] != weights[i] or product > 1e300:
            loss, product = loss + weights[i] * np.log(product), 1.0
    return loss, curvature


def decay(x: float) -> float:
    """Return exp(−x) for x ≥ 0 to 13 digits, or a negligible 1e-35 if it is less than that.

    The processor can do this for several rows at once, which it cannot do with `np.exp`. Taylor's
    series gives the 256th root, which is then squared eight times.
    """
    small, value = (x if x < 80 else 80.0) * (-1 / 256), 1.0
    for power in range(12, 0, -1):
        value = 1 + value * (small * (1 / power))
    for _ in range(8):
        value *= value
    return value


HELPERS = (
    *(solve, solve_transposed, subtract_rows, four_dots),
    *(dot, add_multiple, copy, log_loss, decay),
)
