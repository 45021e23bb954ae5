"""The result of comparing methods: who is ahead, and whether by more than the noise."""

import warnings
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from hdreg._engine.data import Data
from hdreg._engine.grid import describe, short
from hdreg._engine.losses import LogLoss, Loss, SquaredError
from hdreg._engine.method import Method
from hdreg._engine.splits import Plan
from hdreg._errors import suggest
from hdreg.comparison.verdict import ROUNDING, Gap, beats, corrected_se, gap
from hdreg.methods import METHODS
from hdreg.methods.baseline import Baseline
from hdreg.methods.estimator import Estimator
from hdreg.methods.subsets import BestSubset, QuickBestSubset

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Recipe(NamedTuple):
    """What it takes to fit a method to all the rows as it was scored."""

    data: Data
    cv: Any
    rule: str
    outer: Plan  # the folds that scored it, which its report uses too


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """The held-out errors of several methods on the same folds.

    Every verdict comes from one test. In each fold, the *gap* between two errors is their
    difference as a share of their average. A method *beats* another if its mean error is lower and
    the 95% t interval for the mean gap excludes zero. Folds share training rows, so its standard
    error is SD × √(1/K + held-out rows / training rows), from Nadeau and Bengio (2003).

    Attributes
    ----------
    folds : DataFrame
        The error that `cv_curve` would use, with a row for each outer fold and a column for each
        method.
    chosen : DataFrame
        The value chosen in each outer fold, for the methods that are tuned.
    left_out : dict
        The methods that do not apply to this table, each with the reason.
    held_out_ratio : float
        Held-out rows for each training row, over all the outer folds.
    baseline : Series
        The error of the training mean in each fold, whether or not it is among the methods.
    note : str
        Which folds were used.
    """

    folds: pd.DataFrame
    chosen: pd.DataFrame
    left_out: dict[str, str]
    held_out_ratio: float
    baseline: pd.Series
    note: str = ""
    _: KW_ONLY
    _methods: dict[str, Method] = field(default_factory=dict)
    _loss: Loss = field(default_factory=SquaredError)
    _gap_note: str = ""
    _column_note: str = ""
    _by_response: pd.DataFrame | None = None
    _auc: list[float] | None = None
    _recipe: Recipe | None = None

    @property
    def best(self) -> str:
        """The method with the lowest mean error."""
        return str(self.folds.mean().idxmin())

    @property
    def beats_baseline(self) -> bool:
        """Whether the best method beats the training mean, or for classes the base rate."""
        return self._beats(self.folds[self.best], self.baseline)

    @property
    def by_response(self) -> pd.DataFrame:
        """Each method's mean error for each response, in that response's own units."""
        return self.folds.mean().to_frame() if self._by_response is None else self._by_response

    @cached_property
    def table(self) -> pd.DataFrame:
        """One row for each method.

        ``mse`` or ``log_loss``, ``se``
            The mean of the K fold errors, and their SD over √K.
        ``rmse``, ``r2``
            The root of ``mse``, if there is one response, and 1 − ``mse`` / the baseline's.
        ``auc``
            For classes: of the pairs of rows that share a fold and differ in class, the share
            that are ranked rightly. The baseline's is 0.5.
        ``difference``, ``difference_se``
            The mean excess over the best method's error, and its corrected standard error.
        ``gap``, ``gap_se``
            The same for the gaps from the best method, on which the test rests. 0.1 is 10%.
        ``within_noise``
            Whether the best method fails to beat it. That means these folds cannot tell the two
            apart, and not that they are equally good. If the best beats the baseline, it also
            beats any method that is worse than the baseline.
        ``beats_baseline``
            Whether it beats the baseline.
        ``folds_won``
            The number of folds in which it had the lowest error. A tie counts for each.
        ``parameter``, ``typical``
            What was tuned, and the median (the lower, if there are two) of the values chosen.
        """
        folds, best, errors = self.folds, self.folds[self.best], self.folds.mean()
        columns: dict[str, Any] = {self._loss.name: errors, "se": folds.sem()}
        if isinstance(self._loss, LogLoss):
            columns["auc"] = self._auc
        else:
            if len(self._loss.units) == 1:
                columns["rmse"] = np.sqrt(errors)
            columns["r2"] = 1 - errors / (self.baseline.mean() or np.nan)
        excess, gaps = folds.sub(best, axis=0), self._gaps.values()
        beaten = np.array([self._beats(best, folds[label]) for label in folds])
        if self.beats_baseline:
            beaten |= (errors >= self.baseline.mean()).to_numpy()
        lowest = np.maximum(folds.min(axis=1) * (1 + ROUNDING), self._floor)
        columns |= {
            "difference": excess.mean(),
            "difference_se": [corrected_se(d, self.held_out_ratio) for d in excess.to_numpy().T],
            "gap": [each.mean for each in gaps],
            "gap_se": [each.se for each in gaps],
            "within_noise": ~beaten,
            "beats_baseline": [self._beats(folds[label], self.baseline) for label in folds],
            "folds_won": folds.le(lowest, axis=0).sum(),
            "parameter": [", ".join(self._parameters(label)) for label in folds],
            "typical": [self._typical(label) for label in folds],
        }
        return pd.DataFrame(columns, index=folds.columns)

    def fit_best(self, method: str | None = None, **options: Any) -> Any:
        """Tune and fit the best method on all the rows, as it was scored.

        It gets the same `prepare`, `groups`, weights, `include`, `scale` and `rule`. The baseline
        is passed over, and there is a warning if the method does not beat it.

        Parameters
        ----------
        method : str, optional
            Another row of `table`, such as a simpler method that is within the noise.
        **options
            Further arguments for the estimator, such as ``response="log"``.

        Returns
        -------
        TunedRegressor or TunedClassifier
        """
        from hdreg import models

        candidates = self.folds.mean().drop(self._baselines)
        if self._recipe is None or candidates.empty:
            raise ValueError("This comparison has no method to fit, other than the baseline.")
        label = str(candidates.idxmin()) if method is None else method
        if not isinstance(label, str) or label not in candidates.index:
            raise ValueError(
                f"This comparison has no model called {label!r}. "
                + suggest(str(label), candidates.index)
            )
        if not self.table.at[label, "beats_baseline"]:
            warnings.warn(
                f"{self._in_words(label)} did not clearly beat the baseline on held-out rows, so "
                f"this model may predict no better than {self._baseline_in_words}.",
                stacklevel=2,
            )
        data, cv, rule, outer = self._recipe
        settings = {"cv": cv, "rule": rule, "scale": data.scale, "prepare": data.prepare}
        settings["include"] = list(data.include) or None
        kind = getattr(models, "TunedClassifier" if data.has_classes else "TunedRegressor")
        model = kind(_as_argument(self._methods[label]), **settings | options)
        model.fit(*data.as_given(), groups=data.groups, sample_weight=data.weights)
        return model if "cv" in options else model._score_on(outer)

    def plot(self, ax: "Axes | None" = None) -> "Axes":
        """Draw each method's gap from the best: by fold, and as a mean with its 95% interval.

        The best method does not beat one whose interval reaches the dashed line. A baseline so far
        behind that it would hide the other gaps is given as a number.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default, the current axes.
        """
        from hdreg.comparison.picture import draw_gaps

        order = self.folds.mean().sort_values(kind="stable").index
        gaps = {label: self._gaps[label] for label in order}
        return draw_gaps(ax, gaps, self._methods, self._baselines, self._loss)

    @property
    def _floor(self) -> float:
        """An error this small beside the baseline's is an exact fit, and all such are equal."""
        return float(1e-20 * self.baseline.mean())

    @property
    def _gaps(self) -> dict[str, Gap]:
        best, ratio = self.folds[self.best], self.held_out_ratio
        return {label: gap(self.folds[label], best, ratio, self._floor) for label in self.folds}

    @property
    def _baselines(self) -> list[str]:
        return [label for label, method in self._methods.items() if isinstance(method, Baseline)]

    def _beats(self, errors: pd.Series, other: pd.Series) -> bool:
        return beats(errors.to_numpy(), other.to_numpy(), self.held_out_ratio, self._floor)

    def _parameters(self, label: str) -> list[str]:
        return [p.name for p in self._methods[label].parameters] if label in self._methods else []

    def _typical(self, label: str) -> Any:
        """Return the median choice. Those with several values are ordered by the first."""
        if label not in self.chosen:
            return np.nan
        values = self.chosen[label].tolist()
        values.sort(key=lambda value: tuple(value.values()) if isinstance(value, dict) else value)
        return values[(len(values) - 1) // 2]

    def _rows_shown(self) -> pd.DataFrame:
        table = self.table
        rows = table.filter([self._loss.name, "se", "rmse"]).map(short)
        for name in table.filter(["r2", "auc"]):
            rows[name] = table[name].map("{:z.3f}".format)
        rows["gap"] = [f"{gap.mean:z.1%} ± {gap.reach:.1%}" for gap in self._gaps.values()]
        rows["within_noise"] = np.where(table["within_noise"], "yes", "no")
        rows["typical"] = [
            describe(self._parameters(label), value) for label, value in table["typical"].items()
        ]
        return rows.rename_axis(index=None)

    def _in_words(self, label: str) -> str:
        """Name a method in a sentence, where a bare "best" would be read as a verdict."""
        is_search = label in self.left_out or isinstance(self._methods.get(label), BestSubset)
        return "best subset" if label == "best" and is_search else label

    @property
    def _baseline_in_words(self) -> str:
        return "the base rate" if isinstance(self._loss, LogLoss) else "the training mean"

    def _sentences(self) -> list[str]:
        best, table, kind = self.best, self.table, self._baseline_in_words
        baseline = f"the baseline, {kind}, whose error is {short(self.baseline.mean())}"
        sentences = [f"Lowest error on {len(self.folds)} folds: {self._in_words(best)}."]
        if best in self._baselines:
            sentences.append(f"No method beats {baseline}.")
        elif self.beats_baseline:
            ties = map(self._in_words, table.index[table["within_noise"]].drop(best))
            sentences[0] += f" Within the noise: {', '.join(ties) or 'none'}."
            sentences.append(f"It beats {baseline}.")
        else:
            sentences.append(f"It does not clearly beat {baseline}.")
        sentences.append("gap is the excess over the lowest error, with its 95% interval.")
        if len(self._loss.units) > 1:
            sentences.append("mse combines the responses; .by_response has each one's.")
        sentences += filter(None, [self.note, self._gap_note, self._column_note])
        for label, reason in self.left_out.items():
            sentences.append(f"Left out {self._in_words(label)}. {reason}")
        return sentences

    def __repr__(self) -> str:
        return "\n".join([self._rows_shown().to_string(), *self._sentences()])

    def _repr_html_(self) -> str:
        paragraphs = "".join(f"<p>{escape(sentence)}</p>" for sentence in self._sentences())
        return self._rows_shown().to_html(border=0) + paragraphs


def _as_argument(method: Method) -> Any:
    """Return a method as a user would give it: by name, or as their own object."""
    if isinstance(method, Estimator):
        return method.estimator
    return method.name if method in METHODS or isinstance(method, QuickBestSubset) else method
