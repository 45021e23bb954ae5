"""The arrays that the compiled inner loop of the penalised paths reads and writes."""

from typing import NamedTuple

from hdreg._numerics.algebra import Floats, Indices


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
    curvature: float  # for log loss, the sum of the rows' weights in that Hessian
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

    residual: Floats  # for log loss
    odds: Floats  # for log loss: of each row's less likely class
    slope: Floats  # downhill on the objective, for each column
    direction: Floats  # for each column
    packed: Floats  # one row, with an entry for each active column, in the factor's order
    entrants: Indices  # columns that are about to be admitted together
    overlaps: Floats  # a row for each of them, which becomes its column of the factor
    last_coef: Floats
    last_pull: Floats
    steps: Floats  # history: the change in the coefficients
    responses: Floats  # history: the fall in the slope that it caused
    shares: Floats  # history: two numbers that L-BFGS keeps between its loops
