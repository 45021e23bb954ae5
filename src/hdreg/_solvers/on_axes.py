"""A grid of models that are combinations of a training set's principal axes."""

from collections.abc import Callable
from typing import NamedTuple

from hdreg._numerics.algebra import Floats
from hdreg._solvers.solution import Predicted, Solution
from hdreg._solvers.training import Training


class OnAxes(NamedTuple):
    """The models, as the way to `combine` the columns of a matrix that has one for each axis.

    Combining the axes gives coefficients, and combining rows' scores on them gives predictions.
    Either has shape (the matrix's rows, grid), or (the matrix's rows, grid, responses).
    """

    training: Training
    combine: Callable[[Floats], Floats]

    def solution(self) -> Solution:
        spectrum = self.training.spectrum
        combined = self.combine(spectrum.W)
        coef = spectrum.F_times(combined.reshape(len(combined), -1))
        return Solution(coef.reshape(-1, *combined.shape[1:]), self._route)

    def predicted(self) -> Predicted:
        return Predicted(self.combine(self.training.held_out_scores), self._route)

    @property
    def _route(self) -> str:
        return f"{self.training.compact.route}, {self.training.spectrum.route}"
