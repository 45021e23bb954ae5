"""Linear algebra as plain loops, which Numba compiles into the penalised paths' inner loop.

The first vector sets the length. Four rows are taken at a time where that spares reading or
writing a vector for each. R is upper triangular, and may have room for more than is in use.
"""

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


def solve_transposed(R: Floats, x: Floats) -> None:
    """Replace x by R⁻ᵀx."""
    for start in range(0, len(x), 4):
        end = min(start + 4, len(x))
        for i in range(start, end):
            x[i] /= R[i, i]
            for j in range(i + 1, end):
                x[j] -= x[i] * R[i, j]
        if end < len(x) and (x[start] or x[start + 1] or x[start + 2] or x[start + 3]):
            rest, ma, mb, mc, md = x[end:], x[start], x[start + 1], x[start + 2], x[start + 3]
            a, b, c, d = R[start, end:], R[start + 1, end:], R[start + 2, end:], R[start + 3, end:]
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


HELPERS = (solve, solve_transposed, subtract_rows, four_dots, dot, add_multiple, copy)
