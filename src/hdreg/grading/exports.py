"""The class lists that Canvas and Moodle export, and read back with the marks in them."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Literal

from pydantic import BaseModel

from hdreg._errors import CourseError
from hdreg.grading.names import is_usable_id
from hdreg.grading.senders import Sender, plain
from hdreg.variants import normalise_id

POINTS_POSSIBLE = "    Points Possible"  # as Canvas writes it
NAME_COLUMNS = ("Student", "LastName", "FirstName", "Full name")
_MAILBOX = "Email address before the @"
# Where a student's ID may be, the likeliest first.
_ID_COLUMNS = {
    "Canvas": ("SIS User ID", "SIS Login ID", "Integration ID", "ID"),
    "Moodle": ("ID number", "Username", _MAILBOX, "Email address"),
}
# The importers mind the case of these, though a spreadsheet's user may not.
_HEADINGS = (
    *NAME_COLUMNS,
    *_ID_COLUMNS["Canvas"],
    *_ID_COLUMNS["Moodle"],
    *("Section", "Identifier", "Status", "Grade", "Maximum Grade", "Last modified (grade)"),
)
_SECONDS_IN = {"year": 365 * 86400, "day": 86400, "hour": 3600, "min": 60, "sec": 1}


@dataclass
class Person:
    """One student's row."""

    row: int
    name: str
    number: str  # as in the names of a download's files
    ids: dict[str, str]  # by column, those that are nobody else's
    late: timedelta | None


class Export(BaseModel):
    """A class list, with its header as the first row."""

    system: Literal["Canvas", "Moodle"]
    table: list[list[str]]
    id_column: str = ""

    def cell(self, row: int, heading: str) -> str:
        """Read a cell with its spacing tidied. The table keeps that, as it goes back."""
        if heading == _MAILBOX:
            return self.cell(row, "Email address").partition("@")[0]
        header = self.table[0]
        return " ".join(self.table[row][header.index(heading)].split()) if heading in header else ""

    @cached_property
    def people(self) -> list[Person]:
        rows = [row for row in range(1, len(self.table)) if self._number(row)]
        ids = {row: self._ids(row) for row in rows}
        uses = Counter(i for row in rows for i in set(map(normalise_id, ids[row].values())))
        people = []
        for row in rows:
            own = {column: i for column, i in ids[row].items() if uses[normalise_id(i)] == 1}
            name = ", ".join(filter(None, (self.cell(row, column) for column in NAME_COLUMNS)))
            people.append(Person(row, name, self._number(row), own, self._lateness(row)))
        return people

    def id_of(self, person: Person) -> str:
        """Return the ID under which a person is marked, or "" if the list is anonymous."""
        return person.ids.get(self.id_column) or next(iter(person.ids.values()), "")

    def choose_id_column(self, typed: Iterable[str]) -> None:
        """Take the column that holds most of the IDs that the students have used."""
        used = set(map(normalise_id, filter(is_usable_id, typed)))

        def matches(column: str) -> int:
            return sum(normalise_id(p.ids[column]) in used for p in self.people if column in p.ids)

        self.id_column = max(_ID_COLUMNS[self.system], key=matches)

    def who_sent(self, sender: Sender) -> Person | None:
        if sender.system != self.system:
            return None
        return next((person for person in self.people if person.number == sender.number), None)

    def who_has(self, student: str) -> Person | None:
        return self._by_id.get(normalise_id(student)) if is_usable_id(student) else None

    @cached_property
    def _by_id(self) -> dict[str, Person]:
        return {normalise_id(i): person for person in self.people for i in person.ids.values()}

    def _number(self, row: int) -> str:
        if self.system == "Canvas":
            return self.cell(row, "ID")
        return re.sub(r"\D", "", self.cell(row, "Identifier"))

    def _ids(self, row: int) -> dict[str, str]:
        cells = {c: self.cell(row, c).replace(" ", "") for c in _ID_COLUMNS[self.system]}
        return {column: text for column, text in cells.items() if is_usable_id(text)}

    def _lateness(self, row: int) -> timedelta | None:
        """Read Moodle's "Submitted for grading - 2 days 3 hours late"."""
        status = self.cell(row, "Status").lower()
        if not (found := re.search(r"((?:\d+ [a-z]+ )+)late\b", status)):
            return None
        amounts = re.findall(rf"(\d+) ({'|'.join(_SECONDS_IN)})", found[1])
        return timedelta(seconds=sum(int(count) * _SECONDS_IN[unit] for count, unit in amounts))


def is_written_as_a_number(text: str) -> bool:
    """Spot an ID that a spreadsheet has turned into 1234.0 or 1.23E+11."""
    return bool(re.fullmatch(r"(?i)\d+[.,](0+|\d+e\+\d+)", text))


def as_export(file: str, header: list[str], rows: dict[int, list[str]]) -> Export | None:
    """Recognise a class list by its header. `rows` are those below that, by line."""
    spelling = {plain(heading): heading for heading in _HEADINGS}
    header = [spelling.get(plain(heading), heading) for heading in header]
    has_points = any(plain(POINTS_POSSIBLE) in map(plain, row) for row in rows.values())
    system: Literal["Canvas", "Moodle"]
    if "Identifier" in header:
        system, needed = "Moodle", ["Grade", "Last modified (grade)"]
    elif "ID" in header and (has_points or "SIS Login ID" in header or "SIS User ID" in header):
        system, needed = "Canvas", ["Section"]
    else:
        return None
    if missing := [heading for heading in needed if heading not in header]:
        raise CourseError(f"{file} lacks the column {missing[0]!r}, which {system} needs.")

    # A spreadsheet may add empty columns on either side.
    named = [column for column, heading in enumerate(header) if heading]
    export = Export(system=system, table=[[header[column] for column in named]])
    for line, row in rows.items():
        if any(row[len(header) :]):
            raise CourseError(f"{file}, line {line}, has more cells than the header.")
        row = row + [""] * len(header)
        row = [POINTS_POSSIBLE if plain(cell) == plain(POINTS_POSSIBLE) else cell for cell in row]
        export.table.append([row[column] for column in named])
        if fault := _fault(export, len(export.table) - 1):
            raise CourseError(f"{file}, line {line}, {fault}. Export it from {system} again.")
    numbers = Counter(person.number for person in export.people)
    if repeated := [number for number, count in numbers.items() if count > 1]:
        raise CourseError(f"{file} has two rows for {system}'s student {repeated[0]}.")
    if not numbers:
        raise CourseError(f"{file} lists no students.")
    return export


def _fault(export: Export, row: int) -> str:
    for column in _ID_COLUMNS[export.system]:
        text = export.cell(row, column)
        if is_written_as_a_number(text) or (column == "ID" and text and not text.isdecimal()):
            return f"has the {column} {text!r}, which a spreadsheet seems to have changed"
    return ""
