"""A user's `prepare` step: a scikit-learn transformer, fitted to training rows alone."""

from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from hdreg._numerics.algebra import Floats
from hdreg._tables.columns import (
    MAX_LEVELS,
    dummies,
    level_numbers,
    levels_of,
    numbers,
)
from hdreg._tables.frames import as_table, has_names
from hdreg._tables.gaps import gaps_in, gaps_of
from hdreg._tables.identifiers import has_few_rows_each, looks_like_an_identifier
from hdreg._tables.matching import pick


def check_prepare(prepare: Any) -> None:
    """Refuse what is not a transformer."""
    if prepare is not None and (isinstance(prepare, type) or not hasattr(prepare, "transform")):
        raise ValueError(
            f"prepare must be a scikit-learn transformer, such as SimpleImputer(), not {prepare!r}."
            " Wrap a function in FunctionTransformer, and join several steps with make_pipeline."
        )


@dataclass(frozen=True, eq=False)
class Preparation:
    """A fitted transformer, with the names of the columns that go in and that come out."""

    transformer: Any
    inputs: pd.Index
    outputs: pd.Index
    words: dict[Hashable, tuple[Any, ...]]  # the levels of each input that is not numbers
    named: bool  # whether the transformer takes a table, and not an array
    # What fills the gaps of new rows first, if the transformer was not made to meet any.
    fills: dict[Hashable, Any] | None = None

    @classmethod
    def fit(
        cls, prepare: Any, table: pd.DataFrame, y: Floats, named: bool, strict: bool = True
    ) -> tuple[Self, pd.DataFrame]:
        """Fit a copy of ``prepare``, and return it with the rows that it made.

        `strict` is as in `levels_of`.
        """
        transformer, others = clone(prepare), _not_numbers(table)
        try:
            made = transformer.fit_transform(_copy(table, others, named), y.copy())
        except ValueError as error:
            if others:
                error.add_note(
                    f"prepare was given columns that are not numbers, such as {others[0]!r}. To "
                    "act on the numbers alone, use make_column_transformer((step, "
                    'make_column_selector(dtype_include="number")), remainder="passthrough").'
                )
            raise
        rows = as_table(made)
        if not has_names(made):
            rows.columns = _names(transformer, table.columns, rows.columns)
        for name in others:
            values = tuple(table[name].dropna().unique())
            # An encoder would turn an identifier, or numbers stored as text, into dummies.
            coded = (f"{name}_{values[0]}", f"{name}_{values[-1]}") if values else ()
            if any(str(column).endswith(coded) for column in rows.columns):
                levels_of(table[name].dropna(), strict=strict)
        rows = rows.infer_objects().astype(_declared(table, rows))
        return cls(transformer, table.columns, rows.columns, words_of(table), named), rows

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        """Transform other rows, whose columns are in the order of ``inputs``."""
        others = _not_numbers(table)
        try:
            made = self.transformer.transform(_copy(table, others, self.named))
        except ValueError:
            for name in others:  # scikit-learn's errors do not name the column
                if name not in self.words:
                    numbers(table[name].dropna(), f"Column {name!r}")
                elif self.words[name]:
                    dummies(table[name].dropna(), self.words[name])
            raise
        rows = as_table(made)
        same = rows.columns.equals(self.outputs) or not has_names(made)
        if not same or rows.shape != (len(table), len(self.outputs)):
            raise ValueError(
                "prepare must keep every row, and give new rows the columns that it gave the "
                "training rows. To code categories, use OneHotEncoder or leave them as text."
            )
        return rows.set_axis(self.outputs, axis="columns").infer_objects()

    def apply_to_new(self, table: pd.DataFrame) -> pd.DataFrame:
        """Transform new rows, which need only the columns that the transformer asks for."""
        present = self.inputs[self.inputs.isin(table.columns)]
        table = pick(table, present if self.picks_columns else self.inputs)
        return self.apply(as_in_training(table, self.words, self.fills))

    @property
    def picks_columns(self) -> bool:
        """Whether the transformer takes its columns by name, and so knows which it needs."""
        first = self.transformer[0] if isinstance(self.transformer, Pipeline) else self.transformer
        return isinstance(first, ColumnTransformer) and hasattr(first, "feature_names_in_")


def as_in_training(
    table: pd.DataFrame, words: dict[Hashable, tuple[Any, ...]], fills: dict[Hashable, Any] | None
) -> pd.DataFrame:
    """Spell the levels of new rows as the training rows did, and fill gaps if there are `fills`."""
    table = table.copy()
    for name, levels in words.items():
        if levels and name in table.columns and not table[name].isin(levels).all():
            known, positions = np.array(levels, dtype=object), level_numbers(table[name], levels)
            cells = table[name].astype(object).mask(gaps_in(table[name]), np.nan)
            table[name] = cells.mask(positions >= 0, known[positions])
    if fills:
        gaps = gaps_of(table)
        for j in np.flatnonzero(gaps.any(axis=0)).tolist():
            if (name := table.columns[j]) in fills:
                cells = table.iloc[:, j].astype(object).mask(gaps[:, j], fills[name])
                table.isetitem(j, cells.infer_objects())
    return table


def words_of(table: pd.DataFrame) -> dict[Hashable, tuple[Any, ...]]:
    """Return the levels of each column that is not numbers, as they are spelt there."""
    words: dict[Hashable, tuple[Any, ...]] = {}
    for name in _not_numbers(table):
        known = table[name].dropna()
        sizes = known.value_counts().to_numpy()
        words[name] = () if has_few_rows_each(sizes) else tuple(known.unique())
    return levels_only(words, len(table))


def levels_only(
    words: dict[Hashable, tuple[Any, ...]], n_rows: int
) -> dict[Hashable, tuple[Any, ...]]:
    """Forget the values of each column that identifies rows, so that no model carries them."""
    return {
        name: ()
        if len(values) > MAX_LEVELS or looks_like_an_identifier(len(values), n_rows)
        else values
        for name, values in words.items()
    }


def stacked(training: pd.DataFrame, others: pd.DataFrame) -> pd.DataFrame:
    """Join prepared rows. A category in the training rows stays one, though it is numbers."""
    rows = pd.concat([training, others])
    for name, dtype in training.select_dtypes("category").dtypes.items():
        new = pd.Index(others[name].dropna().unique().tolist()).difference(dtype.categories)
        rows[name] = pd.Categorical(rows[name], [*dtype.categories, *new])
    return rows


def _declared(table: pd.DataFrame, made: pd.DataFrame) -> dict[Hashable, Any]:
    """Find the outputs that are categories, which scikit-learn hands on as plain values."""
    kinds = {str(name): kind for name, kind in table.select_dtypes("category").dtypes.items()}
    return {
        name: kind
        for name in (made.columns if kinds else ())
        if (kind := kinds.get(str(name).rpartition("__")[2])) is not None
        and made[name].dropna().isin(kind.categories).all()
    }


def _not_numbers(table: pd.DataFrame) -> list[Hashable]:
    return table.columns[[dtype.kind == "O" for dtype in table.dtypes.to_numpy()]].tolist()


def _copy(table: pd.DataFrame, names: list[Hashable], named: bool) -> Any:
    """Return a copy in which these columns mark a gap as scikit-learn does, not by None or NA."""
    table = table.copy()
    for name in names:
        if (gaps := table[name].isna()).any():
            table[name] = table[name].astype(object).mask(gaps, np.nan)
    return table if named else table.to_numpy(copy=True)


def _names(transformer: Any, inputs: pd.Index, numbered: pd.Index) -> pd.Index:
    """Name an array's columns as the transformer does, if it can."""
    try:
        given = {str(name): name for name in inputs.tolist()}  # it knows names only as text
        names = transformer.get_feature_names_out(np.array(list(given), dtype=object))
        return pd.Index([given.get(name, name) for name in names], tupleize_cols=False)
    except (AttributeError, ValueError):  # not to be mistaken for inputs called x0, x1, ...
        return pd.Index([f"output {j}" for j in range(len(numbered))])
