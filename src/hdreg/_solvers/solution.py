"""What a solver hands back."""

from typing import NamedTuple

from hdreg._numerics.algebra import Floats


class Solution(NamedTuple):
    """The coefficients of a whole grid of models, and how they were found."""

    coef: Floats  # (columns, grid), or (columns, grid, responses)
    route: str


class Predicted(NamedTuple):
    """What a whole grid of models predicts for the held-out rows, less the training mean."""

    values: Floats  # (rows, grid), or (rows, grid, responses)
    route: str
