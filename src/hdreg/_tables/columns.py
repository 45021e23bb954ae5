"""Read one column as numbers or as categories, or say what stands in the way."""

import re
import reprlib
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from hdreg._numerics.algebra import Floats, Indices
from hdreg._tables.distinct import distinct, rows_with_each
from hdreg._tables.gaps import MISSING, gaps_in
from hdreg._tables.identifiers import has_few_rows_each, looks_like_an_identifier
from hdreg._tables.matching import find, in_one_spelling

MAX_LEVELS = 200
_FAULTS_EXPLAINED = 8  # a wrong decimal mark spoils every column, all for one reason
_Read = TypeVar("_Read")

# What pandas calls a column that holds only numbers, or only dates, whatever its dtype.
_NUMBERS = {"floating", "integer", "mixed-integer-float", "decimal", "boolean", "empty"}
_DATES = {"datetime64", "datetime", "date", "timedelta64", "timedelta", "time", "period"}
_NUMBER_AS_TEXT = re.compile(r"[-+−<>$£€\s]*[.,]?\d[\d.,\s]*([eE][-+]?\d+)?\s*%?")
_MONTH = r"""(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?
    |sep(t|tember)?|oct(ober)?|nov(ember)?|dec(ember)?)"""
_DAY, _YEAR, _BREAK = r"\d\d?(st|nd|rd|th)?", r"(\d\d|\d{4})", r"[-/.,\ ]"
_DATE_AS_TEXT = re.compile(
    rf"""
    ((mon|tue|wed|thu|fri|sat|sun)[a-z]*{_BREAK}+)?
    ( \d{{1,4}}[-/.]\d\d?[-/.]\d{{1,4}}                        # 31/12/2020
    | ({_DAY}{_BREAK}*)?{_MONTH}{_BREAK}*{_YEAR}               # 31-Dec-20, December 2020
    | {_MONTH}{_BREAK}*{_DAY}{_BREAK}+{_YEAR}                  # Dec 31, 2020
    | \d{{4}}{_BREAK}*{_MONTH}({_BREAK}*{_DAY})?               # 2020 Dec 31
    | (19|20)\d\d[-/](0[1-9]|1[0-2])                           # 2020-12
    | (0[1-9]|1[0-2])[-/](19|20)\d\d                           # 12/2020
    )
    ((,?\ |T).*)?                                              # a time of day
    """,
    re.VERBOSE | re.IGNORECASE,
)
_HAVE_THEM_FILLED = (
    "Drop those rows, or use TunedRegressor, cv_curve or compare_methods, which fill them inside "
    "each fold."
)


def _refuse_rows(column: pd.Series, bad: Any, name: str, what: str, remedy: str) -> None:
    """Raise an error that points to the first ``bad`` row, if there is one."""
    if bad.any():
        raise ValueError(
            f"{name} has {what} in {bad.sum()} of {len(bad)} rows, "
            f"first in row {column.index[np.argmax(bad)]}. {remedy}"
        )


def _refuse_missing(column: pd.Series, missing: Any, name: str) -> None:
    remedy = _HAVE_THEM_FILLED if name.startswith("Column") else "Drop those rows from X and y."
    _refuse_rows(column, missing, name, "a missing value (NaN or blank)", remedy)


def refuse_gaps(column: pd.Series) -> None:
    """Raise an error that points to a column's first gap, if it has any."""
    _refuse_missing(column, gaps_in(column), f"Column {column.name!r}")


def numbers(column: pd.Series, name: str, gaps: bool = False) -> Floats:
    """Return a column as finite numbers, and NaN if it may have `gaps`. Errors call it `name`."""
    if column.dtype.kind not in "fiub":
        column = column.astype(object).mask(gaps_in(column), np.nan)
        if (kind := infer_dtype(column.dropna())) not in _NUMBERS:
            raise ValueError(
                f"{name} must hold real numbers, but holds {kind} values{_an_example(column)}. "
                "If they are numbers stored as text, convert them with pd.to_numeric. "
                "If they are labels, this needs numbers in their place."
            )
    values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    if not np.isfinite(values).all():
        if not gaps:
            _refuse_missing(column, np.isnan(values), name)
        remedy = "Look for a division by zero or the log of zero, or drop those rows."
        _refuse_rows(column, np.isinf(values), name, "an infinite value", remedy)
    return values


def _an_example(column: pd.Series) -> str:
    """Point to the first text that does not read as a number, if there is any."""
    is_text = column.map(lambda cell: isinstance(cell, str)).to_numpy(dtype=bool)
    text = column[is_text]
    odd = text[pd.to_numeric(text, errors="coerce").isna().to_numpy()]
    return f", such as {odd.iloc[0]!r} in row {odd.index[0]}" if len(odd) else ""


def coded(levels: tuple[Any, ...]) -> tuple[Any, ...]:
    """The levels that get a column: all but the first. A lone level gives a constant column."""
    return levels[1:] or levels


def level_numbers(column: pd.Series, levels: tuple[Any, ...]) -> Indices:
    """Return the position of each cell's level, or -1 if it is none of them."""
    codes, values = distinct(column)
    codes = np.where(gaps_in(column), len(values), codes)
    return find([*values, MISSING], levels)[codes]


def dummies(column: pd.Series, levels: tuple[Any, ...], unknown: Floats | None = None) -> Floats:
    """Return a 0/1 column for each coded level. Any other level gets `unknown`, or is refused."""
    positions, width = level_numbers(column, levels), len(coded(levels))
    if unknown is None and (new := positions < 0).any():
        name = f"Column {column.name!r}"
        _refuse_missing(column, new & gaps_in(column), name)
        what = f"a level that the fit never saw, such as {column[new].tolist()[0]!r},"
        _refuse_rows(column, new, name, what, f"Its levels are {reprlib.repr(levels)}.")
    rows = np.eye(len(levels))[:, -width:]
    return rows[positions] if unknown is None else np.vstack([rows, unknown])[positions]


def levels_of(column: pd.Series, gaps: bool = False, strict: bool = True) -> tuple[Any, ...]:
    """Return the levels that occur in a categorical column, or none for a column of numbers.

    If it may have `gaps`, they make a last level. Unless `strict`, text may have many levels with
    few rows each, as a sound category can within one fold.
    """
    name, missing = f"Column {column.name!r}", gaps_in(column)
    known = column[~missing] if missing.any() else column
    kind = infer_dtype(known)
    if kind in _NUMBERS or kind == "complex" or known.empty:
        return ()
    if kind in _DATES:
        raise _dates_error(column.name)
    if not gaps:
        refuse_gaps(column)
    if kind == "categorical":
        levels = known.cat.remove_unused_categories().cat.categories.tolist()
    else:
        levels = _text_levels(known, len(column), strict)
        if kind != "string":
            raise ValueError(f"{name} holds {kind} values. Give it only numbers or only text.")
    if len(levels) > MAX_LEVELS:
        raise ValueError(
            f"{name} has {len(levels)} levels, and the limit is {MAX_LEVELS}. "
            "Merge the rare ones, or drop the column."
        )
    return (*levels, MISSING) if missing.any() and MISSING not in levels else tuple(levels)


def with_levels_merged(table: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Spell each level of each text category in one way, and say where that changed anything."""
    changed = {}
    for j, column in _text_columns(table).items():
        merged = in_one_spelling(column)
        # Text that is not a category is refused later, or is for a reader's own step to read.
        if merged is not column and _is_category(column):
            changed[j] = merged
    if not changed:
        return table, ""
    table = table.copy()
    for j, merged in changed.items():
        table.isetitem(j, merged.array)
    names = ", ".join(map(repr, table.columns[list(changed)].tolist()))
    return table, (
        f"In {names}, levels that differ only in case or spaces were read as one. To keep them "
        'apart, use .astype("category").'
    )


def has_identifiers(table: pd.DataFrame) -> bool:
    """Say whether any text column has too few rows for each of its values to be a category."""
    sizes = (np.array([*rows_with_each(text).values()]) for text in _text_columns(table).values())
    return any(
        looks_like_an_identifier(len(counts), counts.sum()) or has_few_rows_each(counts)
        for counts in sizes
    )


def _text_columns(table: pd.DataFrame) -> dict[int, pd.Series]:
    """Return the columns that hold text, by their positions."""
    kinds = [dtype.kind for dtype in table.dtypes.tolist()]
    others = {j: table.iloc[:, j] for j, kind in enumerate(kinds) if kind == "O"}
    return {j: column for j, column in others.items() if infer_dtype(column.dropna()) == "string"}


def _is_category(column: pd.Series) -> bool:
    try:
        return bool(levels_of(column, gaps=True))
    except ValueError:
        return False


def read_each(table: pd.DataFrame, read: Callable[[pd.Series], _Read]) -> list[_Read]:
    """Read every column. If any cannot be read, one error names them all."""
    results, faults = [], {}
    for name, column in table.items():
        try:
            results.append(read(column))
        except ValueError as error:
            faults[name] = error
    if len(faults) == 1:
        raise next(iter(faults.values()))
    if faults:
        lines = [str(error) for error in faults.values()][:_FAULTS_EXPLAINED]
        if others := list(faults)[_FAULTS_EXPLAINED:]:
            lines.append(f"The others are {', '.join(map(repr, others))}.")
        raise ValueError("\n- ".join([f"{len(faults)} columns cannot be used.", *lines]))
    return results


def _dates_error(name: Any) -> ValueError:
    return ValueError(
        f"Column {name!r} holds dates or times. Before you take X and y from the table, make them "
        f"its index, which keeps the folds in time order: table = table.set_index(pd.to_datetime("
        f"table.pop({name!r}))), with dayfirst=True if the day comes before the month. Or turn "
        "them into a number, such as the days since the start."
    )


def _text_levels(known: pd.Series, n_rows: int, strict: bool) -> list[str]:
    """Return the levels of a text column, unless reading it so gives a plausible but wrong fit."""
    name = f"Column {known.name!r}"
    otherwise = 'If these really are categories, say so with .astype("category").'
    counts = rows_with_each(in_one_spelling(known.astype(str)))
    values = sorted(" ".join(value.split()) for value in counts)
    if all(_DATE_AS_TEXT.fullmatch(value) for value in values):
        raise _dates_error(known.name)
    numbers = [value for value in values if _NUMBER_AS_TEXT.fullmatch(value)]
    if 2 * len(numbers) >= len(values):
        words = sorted(set(values) - set(numbers))
        raise ValueError(
            f"{name} holds numbers stored as text, such as {numbers[0]!r}"
            + (f", and entries such as {words[0]!r}" if words else "")
            + f". Convert it with pd.to_numeric, or read the file with the right decimal, "
            f"thousands and na_values settings. {otherwise}"
        )
    if strict and looks_like_an_identifier(len(values), n_rows):
        raise ValueError(
            f"{name} has {len(values)} different values in {n_rows} rows, so it looks like "
            f"an identifier. Drop it, or make it the index with set_index. {otherwise}"
        )
    if strict and has_few_rows_each(np.array([*counts.values()])):
        raise ValueError(
            f"{name} has {len(values)} different values in {n_rows} rows, only a few rows for "
            "each, so it looks like an identifier. Drop it from X. If it says which rows share a "
            f"patient, sample or batch, pass it as groups=. {otherwise}"
        )
    # If case is all that varies, it may be what is meant, as in the genotypes AA, Aa and aa.
    if len(values) == 1 and (ways := len({" ".join(str(v).split()) for v in known.unique()})) > 1:
        raise ValueError(
            f"{name} writes {values[0]!r} in {ways} ways that differ only in case or spaces, and "
            f"holds nothing else. If they mean the same, drop it. {otherwise}"
        )
    return values
