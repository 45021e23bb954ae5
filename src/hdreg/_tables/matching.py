"""Match the names and levels of new rows to those of the fit, however they are spelt."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hdreg._numerics.algebra import Indices
from hdreg._tables.distinct import rows_with_each
from hdreg._tables.frames import as_table


class MissingColumn(ValueError):
    """New rows lack a column that a model needs."""


def spelling(label: Any) -> str:
    """Return what is left of a name or a level without its case, its spaces and its type.

    Examples
    --------
    >>> spelling(" Night  shift"), spelling(900) == spelling("900.0")
    ('night shift', True)
    """
    text = " ".join(unicodedata.normalize("NFKC", str(label)).split()).casefold()
    try:
        return repr(float(text))
    except ValueError:
        return text


def find(labels: Sequence[Any], known: Sequence[Any]) -> Indices:
    """Return the position of each label among those known, or -1.

    A label that is not there as it stands is the one known label that has its `spelling`.
    """
    exact = {label: position for position, label in enumerate(known)}
    positions = np.array([exact.get(label, -1) for label in labels], dtype=np.intp)
    if (positions < 0).any():
        spellings = [spelling(label) for label in known]
        counts = Counter(spellings)
        loose = {text: position for position, text in enumerate(spellings) if counts[text] == 1}
        for i in np.flatnonzero(positions < 0).tolist():
            positions[i] = loose.get(spelling(labels[i]), -1)
    return positions


def in_one_spelling(column: pd.Series) -> pd.Series:
    """Write texts that have the same `spelling` in the way that most rows do.

    Returns the column itself if that changes nothing.

    Examples
    --------
    >>> in_one_spelling(pd.Series(["day", "Day ", "night", "day"])).tolist()
    ['day', 'day', 'night', 'day']
    """
    found = rows_with_each(column).items()
    counts = {text: count for text, count in found if isinstance(text, str) and text.strip()}
    usual: dict[str, str] = {}
    changes = {}
    for text in sorted(counts, key=lambda text: (-counts[text], text)):
        if usual.setdefault(spelling(text), text) != text:
            changes[text] = usual[spelling(text)]
    if not changes:
        return column
    cells = column.astype(object)
    return cells.mask(cells.isin(list(changes)), cells.map(changes).to_numpy())


def under_known_names(table: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """Return those of the columns `names` that the table has, spelt and ordered as there."""
    if table.columns.equals(names):
        return table
    wanted, given = names.tolist(), table.columns.tolist()
    positions = find(wanted, given)
    # With inputs "T" and "t", a table that has only "T" must not supply both.
    claims = Counter(positions.tolist())
    found = np.array(
        [
            position >= 0 and (claims[position] == 1 or given[position] == name)
            for name, position in zip(wanted, positions.tolist(), strict=True)
        ],
        dtype=bool,
    )
    return table.iloc[:, positions[found]].set_axis(names[found], axis="columns")


def pick(table: pd.DataFrame, names: pd.Index) -> pd.DataFrame:
    """Return the columns with these names, in this order, from a table `under_known_names`."""
    if table.columns.equals(names):
        return table
    positions = table.columns.to_flat_index().get_indexer(names.to_flat_index())
    if missing := names[positions < 0].tolist():
        more = f", nor {len(missing) - 1} more" if len(missing) > 1 else ""
        advice = ""
        if table.columns.empty:
            advice = " It has none of the inputs. Was its file read with the right sep and header?"
        raise MissingColumn(f"X has no column {missing[0]!r}{more}, which the model needs.{advice}")
    return table.iloc[:, positions].set_axis(names, axis="columns")


def named_rows(X: Any, inputs: pd.Index) -> pd.DataFrame:
    """Return new rows as a table of inputs. One row may be a dict, or a Series of its cells."""
    if isinstance(X, pd.Series):
        could_be_the_column = len(inputs) == 1 and X.name in (None, inputs[0])
        if could_be_the_column and not X.index.equals(inputs):
            return pd.DataFrame({inputs[0]: X})
        table = X.to_frame().T.infer_objects()
    elif isinstance(X, Mapping) and not any(map(np.ndim, X.values())):
        table = pd.DataFrame([X])
    else:
        table = as_table(X)
    return under_known_names(table, inputs)
