"""What `TunedRegressor` and `TunedClassifier` share: all that a finished model can do."""

import os
import pickle
from copy import copy, deepcopy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from hdreg._engine.data import Data
from hdreg._engine.splits import Plan
from hdreg._numerics.algebra import Floats
from hdreg._numerics.threads import one_thread
from hdreg._tables.regressor import TableEstimator
from hdreg.methods import METHODS
from hdreg.models.evidence import FEWEST_POOLED, Assessment
from hdreg.models.fitted import FittedModel, Scale
from hdreg.models.privacy import keeps_rows
from hdreg.models.training import Training

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from hdreg.models.saving.document import Saved


class TunedModel(TableEstimator):
    """A fitted record, and for as long as it stays in memory, the rows that it was fitted to.

    Intervals and held-out errors cost several fits, so they wait until they are wanted. Saving or
    pickling the model works them out, and leaves the rows behind.
    """

    __metadata_request__fit: ClassVar = {"groups": True}  # as a group splitter does
    method: Any
    cv: Any
    rule: str
    grid: Any
    prepare: Any

    _fitted: FittedModel
    _training: Training | None
    _assessments: tuple[Assessment, ...] | None
    _why_unassessed = ""

    def _tune(self, data: Data, scale: Scale) -> Self:
        self._refuse_a_bare_name()
        data = data.copy()  # the reader may change their table before an interval is wanted
        training = Training(data, data.plan(self.cv), self.method, self.rule, self.grid, scale)
        self._take_on(training.model, data.named)
        self._training, self._assessments, self.curve_ = training, None, training.curve
        return self

    def _refuse_a_bare_name(self) -> None:
        """Refuse to refit a loaded model whose file could only name the reader's own method."""
        name = self._fitted.about.method if hasattr(self, "_fitted") else None
        is_bare = isinstance(self.method, str) and self.method == name
        if is_bare and all(method.name != name for method in METHODS):
            raise ValueError(
                f"This model was fitted by a method of your own, {name!r}, and a saved model holds "
                "no code. To refit it, pass an instance of that class again, as in "
                f"{type(self).__name__}(YourMethod()).fit(X, y)."
            )

    def _score_on(self, folds: Plan) -> Self:
        """Measure errors on a comparison's outer folds, so that the two give the same verdict."""
        assert self._training is not None
        self._training.plan = folds
        about = replace(self._fitted.about, folds=folds.note)
        self._fitted = self._training.model = replace(self._fitted, about=about)
        return self

    def _take_on(self, model: FittedModel, named: bool) -> None:
        """Take on a finished fit. Until then, a fit that fails leaves the last one whole."""
        for name in ("coef_", "intercept_", "columns_", "estimator_", "_old_intervals"):
            self.__dict__.pop(name, None)
        self._remember_inputs(model.inputs.names, named)
        self._fitted, self.value_, self._why_unassessed = model, model.about.value, ""
        if equations := model.equations:
            self.columns_ = equations[0].coding.columns
            self.coef_: Any = np.array([equation.coef for equation in equations])
            self.intercept_: Any = np.array([equation.intercept for equation in equations])
            if len(equations) == 1:
                self.coef_, self.intercept_ = self.coef_[0], self.intercept_.item()
        else:
            self.estimator_ = model.predictors[0].estimator  # type: ignore[attr-defined]

    def _on_scale_of_fit(self, X: Any) -> Floats:
        """Predict a column for each response, and warn once of doubtful inputs."""
        table = self._new_rows(X)
        with one_thread():
            predicted = self._fitted.predict(table)
        self._fitted.inputs.warn(self._fitted.inputs.flags(table))
        return predicted

    def check(self, X: Any) -> pd.DataFrame:
        """Say, for each new row, which of the inputs that the model uses are in doubt.

        Returns
        -------
        DataFrame
            Three columns of text, each empty or naming inputs. ``filled``: missing, and filled as
            in training. ``new_level``: a level that the fit never saw, predicted as the average
            level. ``outside``: beyond the range of validity, which is the training range with a
            margin. A row can be inside every range and still be unusual: see `Monitor`.
        """
        table = self._new_rows(X)
        if hasattr(self, "_old_intervals"):
            raise ValueError(self._why_unassessed)
        self._fitted.predict(table)  # so that a row that passes can be predicted
        return self._fitted.inputs.check(table)

    def equation(self) -> pd.DataFrame:
        """Return the model as a table of ``term``, ``level`` and ``coefficient``.

        A prediction is the intercept, plus each number times its coefficient, plus the
        coefficient of each category's level. That sum is the logarithm or the square root if you
        asked for one, and for classes the log-odds. Several responses add a column ``response``.
        Terms and levels that add nothing are left out, such as the level from which the others are
        measured. A name that a spreadsheet would take for a formula gets an apostrophe in front.

        After `prepare`, the terms are its output columns, and one that has an input's name but
        not its values is called "prepared" and that name.
        """
        check_is_fitted(self)
        model = self._fitted if self._fitted.equations else self._plain("has no equation")
        tables = [_without_zeros(each.equation(set(model.altered))) for each in model.equations]
        if len(tables) == 1:
            return tables[0]
        joined = pd.concat(tables, keys=model.responses, names=["response"])
        return joined.reset_index("response").reset_index(drop=True)

    @one_thread()
    def importance(self, resamples: int = 100, random_state: int = 0) -> pd.DataFrame:
        """Say how much each term moves the prediction, and how stable that is.

        The model is refitted, at the value that was tuned, to bootstrap resamples. They draw whole
        `groups` if you gave any, and runs of neighbours if the rows may be in time order. Nothing
        here is a p-value, nor the effect of changing an input on purpose.

        Returns
        -------
        DataFrame
            A row for each term, the largest effect first.

            ``effect``
                The standard deviation of what the term adds, over that of the response; for
                classes, in log-odds. For a number this is its standardised coefficient. A
                category of three levels or more has no sign.
            ``kept``, ``same_sign``
                The share of resamples that use the term, and that give it the final model's sign.
            ``twins``
                Terms that are perfectly correlated with it, which the data cannot tell from it.
                Each shows the figures of the whole set, whichever of them the method took.
        """
        check_is_fitted(self)
        if self._training is None:
            raise ValueError(
                "importance resamples the training rows, which a saved or pickled model does not "
                "hold. Call it on the model that you fitted."
            )
        return self._training.importance(resamples, random_state)

    def plot(self, response: Any = None) -> "Figure":
        """Draw how the model did on held-out rows, and return the figure.

        For a number: predicted against measured, residuals against the prediction and against
        leverage, and the coverage of 90% intervals in each fifth of the predictions. For classes:
        the ROC curve and calibration. A saved or pickled model holds no rows, and draws the pooled
        figures of its report.

        Parameters
        ----------
        response : optional
            Which of several responses to draw. By default, the first.
        """
        import matplotlib.pyplot as plt

        from hdreg.models.pictures import ShownOnce, draw_rows, draw_summary

        assessments, names = self._assessed("has nothing to plot"), self._fitted.responses
        if response is not None and str(response) not in names:
            raise ValueError(f"No response is called {response!r}. Choose from {', '.join(names)}.")
        number = 0 if response is None else names.index(str(response))
        name, evidence = self._fitted.plotted_name(number), assessments[number].evidence
        figure = plt.figure(FigureClass=ShownOnce)
        if training := self._training:
            draw_rows(figure, name, evidence, training.assessed[number][1], training.leverage())
        else:
            draw_summary(figure, name, evidence)
        return figure

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write model.json, model.xlsx and report.html in a folder, and return its path.

        `hdreg.load` reads model.json, in this and every later release. The workbook predicts by
        live formulas, and the report says how well the model did. None holds code, or any
        training row, response or label.

        An earlier save is replaced. Any other file stays, and if one is in the way, or someone has
        changed the workbook or the report, nothing is written. A `prepare` step or an estimator of
        your own is saved as the equation that it amounts to, and is refused if there is none.
        """
        from hdreg.models.saving.document import Saved
        from hdreg.models.saving.folder import save

        check_is_fitted(self)
        model = self._plain("cannot be saved")
        if self._training:
            model = replace(model, about=replace(model.about, twins=self._training.twins()))
        return save(Saved(model, self._assessed("cannot be saved"), self._named), folder)

    @classmethod
    def _from_saved(cls, saved: "Saved") -> Self:
        model = cls()
        model.method, model.rule = saved.model.about.method, saved.model.about.rule
        model._take_on(saved.model, saved.named)
        model._training, model._assessments, model.curve_ = None, saved.assessments, None
        return model

    def _assessed(self, otherwise: str) -> tuple[Assessment, ...]:
        """Return what the folds show, or say why the model `otherwise`."""
        check_is_fitted(self)
        self._assess()
        if self._assessments is None:
            raise ValueError(f"This model {otherwise}. {self._why_unassessed}")
        return self._assessments

    @one_thread()
    def _assess(self) -> None:
        if self._training and self._assessments is None and not self._why_unassessed:
            try:
                self._assessments = tuple(kept for kept, _ in self._training.assessed)
            except ValueError as error:
                self._why_unassessed = f"Refitting it inside a fold failed: {error}"

    def _plain(self, otherwise: str) -> FittedModel:
        """Return the model as equations in its raw inputs, or say why it `otherwise`."""
        if hasattr(self, "_old_intervals"):
            raise ValueError(f"This model {otherwise}. {self._why_unassessed}")
        if self._fitted.is_plain:
            return self._fitted
        if self._training is None:
            raise ValueError(
                f"This model {otherwise}, since it has been pickled, and turning its prepare step "
                "into an equation needs the training rows. Save the model that you fitted."
            )
        if self._training.flattened is None:
            raise ValueError(f"This model {otherwise}. {self._why_no_equation()}")
        return self._training.flattened

    def _why_no_equation(self) -> str:
        inputs = self._fitted.inputs
        unkept = inputs.used & ~inputs.is_number & ~inputs.names.isin(list(inputs.levels))
        if unkept.any():
            return (
                f"It is given the column {inputs.names[unkept].tolist()[0]!r}, which holds "
                "identifiers or dates, and is not linear in the other inputs alone. Drop that "
                "column, or turn it into a number, before the fit."
            )
        if self._fitted.equations:
            return (
                "Its prepare step is not linear in the inputs, so it cannot be stored without "
                "code. Either make the columns that it needs before the fit, as logarithms or "
                "row-by-row corrections can be, or pickle the model."
            )
        return (
            f"{type(self.estimator_).__name__} is not linear in the inputs, so it cannot be stored "
            "without code, and such estimators often hold training rows or responses. Fit one of "
            "hdreg's methods, or pickle model.estimator_ if whoever gets it may see the data."
        )

    def __copy__(self) -> Self:
        """A copy stays in memory, so it keeps the training rows that a pickle does not."""
        twin = type(self).__new__(type(self))
        twin.__dict__.update(self.__dict__)
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        training = getattr(self, "_training", None)
        memo[id(training)] = training  # nothing changes it, so it can be shared
        twin = copy(self)
        twin.__dict__.update(deepcopy(self.__dict__, memo))
        return twin

    def __getstate__(self) -> dict[str, Any]:
        """Keep what intervals and reports need, in place of the training rows."""
        if getattr(self, "_training", None) is None:
            return dict(super().__getstate__())
        self._assess()
        twin = copy(self)
        twin._training = None
        # The estimators that were passed in may themselves have been fitted before.
        twin.method, twin.prepare = clone(self.method, safe=False), clone(self.prepare, safe=False)
        if self._own_steps_keep_rows():
            twin._take_on(self._without_own_steps(), self._named)
        if curve := self.curve_:  # the error of a very small fold is that of a row
            twin.curve_ = curve.without_rows() if min(curve.fold_sizes) >= FEWEST_POOLED else None
        return twin.__getstate__()

    def _own_steps_keep_rows(self) -> bool:
        if not self._fitted.equations:
            return True  # there is no telling what an estimator keeps
        if step := self._fitted.equations[0].preparation:
            widths = {len(step.inputs), len(step.outputs)}
            return keeps_rows(step.transformer, self._fitted.about.rows, widths)
        return False

    def _without_own_steps(self) -> FittedModel:
        assert self._training is not None
        if self._training.flattened:
            return self._training.flattened
        why = (
            "Its prepare step holds training rows, as KNNImputer and KernelPCA do, and they would "
            "go with it. Use a step that keeps only summaries, or let hdreg fill missing values."
            if self._fitted.equations
            else self._why_no_equation()
        )
        raise pickle.PicklingError(f"This model cannot be pickled. {why}")

    def _shown(self) -> tuple[str, pd.DataFrame | None]:
        about, equations = self._fitted.about, self._fitted.equations
        heading = " ".join(filter(None, [about.summary, about.folds, about.gaps]))
        if not equations:
            return heading, None
        support = np.any([equation.support for equation in equations], axis=0)
        return f"{heading} It uses {support.sum()} of {len(support)} terms.", self.equation()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _without_zeros(equation: pd.DataFrame) -> pd.DataFrame:
    """Keep the intercept, which comes first, and the rows that add something to it."""
    kept = (equation["coefficient"] != 0) | (equation.index == 0)
    return equation[kept].reset_index(drop=True)
