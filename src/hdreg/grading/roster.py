"""Read a roster: a list of names and IDs, or the class list that Canvas or Moodle exports."""

import csv
import io
from pathlib import Path

from hdreg._errors import CourseError
from hdreg.grading.download import Received
from hdreg.grading.exports import Export, as_export, is_written_as_a_number
from hdreg.grading.names import is_usable_id
from hdreg.grading.senders import Sender, is_called, plain

SKIP = "skip"
Roster = list[tuple[str, str]]  # a name, number or file, and its ID

_WHO = {"name", "file", "student", "fullname", "studentname"}
_FAMILY_NAME, _GIVEN_NAME = {"lastname", "surname"}, {"firstname"}
_ID = {"id", "studentid", "idnumber", "studentnumber"}


def read_roster(path: Path) -> Roster | Export:
    try:
        text = path.read_text("utf-8-sig")
        tables = [list(csv.reader(io.StringIO(text), delimiter=mark)) for mark in ",;\t"]
    except (UnicodeDecodeError, csv.Error) as error:
        raise CourseError(f"{path.name} cannot be read. Save it as CSV UTF-8.") from error
    for table in tables:
        table = [[cell.strip() for cell in row] for row in table]
        for top, header in enumerate(table):
            below = enumerate(table[top + 1 :], top + 2)
            rows = ((line, row) for line, row in below if any(row) and row != header)
            heads = [plain(cell) for cell in header]
            if "identifier" in heads or _columns(heads, _ID):
                numbered = dict(rows)
                found = as_export(path.name, header, numbered) or _entries(path, heads, numbered)
                if found is not None:
                    return found
    raise CourseError(
        f"{path.name} needs a header with the columns name and id. Or give Canvas's gradebook or "
        "Moodle's grading worksheet, exported in English."
    )


def _columns(heads: list[str], names: set[str]) -> list[int]:
    return [column for column, head in enumerate(heads) if head in names]


def _entries(path: Path, heads: list[str], rows: dict[int, list[str]]) -> Roster | None:
    """Read the rows below a header, or return None if it lacks the columns."""
    whole_names, ids = _columns(heads, _WHO), _columns(heads, _ID)
    who = whole_names or _columns(heads, _FAMILY_NAME) + _columns(heads, _GIVEN_NAME)
    if not (who and ids):
        return None
    if len(whole_names) > 1 or len(ids) > 1:
        raise CourseError(f"{path.name} must have one column of names, and one of IDs.")
    roster = []
    for line, row in rows.items():
        row = [" ".join(cell.split()) for cell in row] + [""] * len(heads)
        name = ", ".join(filter(None, (row[column] for column in who)))
        student = row[ids[0]].replace(" ", "")
        if any(row[len(heads) :]):
            fault = "has more cells than the header. Put a name with a comma in quotes"
        elif not name or not student:
            fault = f"needs a name and an ID, or {SKIP} to leave a file out"
        elif not is_usable_id(student) or is_written_as_a_number(student):
            fault = (
                f"has the ID {student!r}. Write it as text that can name a folder on any system, "
                "with letters, digits and . @ + - _"
            )
        else:
            roster.append((name, SKIP if student.casefold() == SKIP else student))
            continue
        raise CourseError(f"{path.name}, line {line}, {fault}.")
    return roster


def files_named(name: str, files: list[Received]) -> list[Received]:
    """Find the files that a roster's entry could mean, the oldest first."""
    name = name.replace("\\", "/").casefold()
    spellings = ((file, (file.key, file.name, file.path.name)) for file in files)
    return [
        file for file, names in spellings if name in (" ".join(n.split()).casefold() for n in names)
    ]


def matching(roster: Roster, files: list[Received]) -> dict[str, Roster]:
    """Return each file's entries: by its own name, or else by its sender's number or name."""
    by_file: dict[str, Roster] = {}
    for entry in roster:
        # An entry made for one "ps1.ipynb" says nothing of the next one to come in.
        for file in files_named(entry[0], files)[:1]:
            by_file.setdefault(file.key, []).append(entry)
    found = {}
    for file in files:
        who = file.sender
        found[file.key] = (
            by_file.get(file.key)
            or _by_number(roster, who)
            or [entry for entry in roster if is_called(who, entry[0])]
        )
    return found


def _by_number(roster: Roster, who: Sender) -> Roster:
    """Blackboard's "number" is a username, and may begin with the end of the assignment's title."""
    words = who.number.split("_") if who.number else []
    for number in ("_".join(words[start:]) for start in range(len(words))):
        if entries := [entry for entry in roster if entry[0] in (number, f"Participant {number}")]:
            return entries
    return []


def is_a_persons_name(entry: str) -> bool:
    """Tell a name from the other things that a roster's first column may hold."""
    return not any(c.isdigit() or c in "/\\" for c in entry) and ".ipynb" not in entry.lower()
