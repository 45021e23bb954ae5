"""Write `upload/`: the class list with the marks filled in, and the feedback in a zip."""

import csv
import io
import re
from collections import defaultdict
from dataclasses import dataclass
from zipfile import ZIP_DEFLATED, ZipFile

import nbformat
from nbgrader.api import SubmittedAssignment

from hdreg._errors import CourseError
from hdreg._spreadsheets import as_text
from hdreg.book.manifest import write_atomically
from hdreg.grading.download import Received
from hdreg.grading.exports import NAME_COLUMNS, POINTS_POSSIBLE, Export, Person
from hdreg.grading.feedback import Feedback
from hdreg.grading.marking_folder import MarkingFolder
from hdreg.grading.marks import final_score, standing
from hdreg.grading.reports import write_for_spreadsheet
from hdreg.grading.senders import is_called, is_zip, plain

UPLOAD = "upload"


@dataclass
class Marked:
    """A submission with a grade, and the file that it came as, if it came by --from."""

    submission: SubmittedAssignment
    file: Received | None


def write_upload(
    folder: MarkingFolder, export: Export, feedback: Feedback, marked: list[Marked], out_of: float
) -> list[str]:
    """Write both files for all work that is fully marked, and return what there is to say."""
    said: list[str] = []
    by_row = _by_row(folder, export, marked, said)
    final = {row: m for row, m in by_row.items() if standing(folder, m.submission).is_final}

    upload = folder.root / UPLOAD
    write_atomically(upload / ".gitignore", b"*\n")
    csv.writer(text := io.StringIO()).writerows(_sheet(folder, export, final, out_of, said))
    write_for_spreadsheet(upload / f"{folder.name}.csv", text.getvalue())

    with ZipFile(packed := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for person in (person for person in export.people if person.row in final):
            if entry := _feedback_file(export, person, final[person.row], feedback):
                archive.writestr(*entry)
            else:
                page = folder.feedback_page(final[person.row].submission.student_id)
                where = page.relative_to(folder.root).as_posix()
                said.append(f"Send {where} yourself, since that work did not come by Canvas.")
    write_atomically(upload / f"{folder.name}-feedback.zip", packed.getvalue())
    return [f"{UPLOAD}/ has marks for {len(final)} of {len(export.people)} students.", *said]


def _sheet(
    folder: MarkingFolder, export: Export, final: dict[int, Marked], out_of: float, said: list[str]
) -> list[list[str]]:
    """Return the export with a mark in each row of `final`."""
    table = [list(row) for row in export.table]
    column = _column(folder, export, table, out_of, said)
    maximum = _maximum(export, table, column) or out_of
    if maximum != out_of:
        said.append(f"Marks are scaled from {out_of:g} to {export.system}'s {maximum:g}.")
    for row, work in final.items():
        if table[row][column].upper() == "EX":
            said.append(f"{work.submission.student_id} is excused, and stays so.")
            continue
        score = round(final_score(work.submission) * maximum / out_of, 2)
        table[row][column] = f"{score:g}"
        if export.system == "Moodle" and score > maximum:
            said.append(f"Moodle will refuse {work.submission.student_id}'s mark, as too high.")
    # Only names are escaped. The rest must go back as it came: -1 is a mark, and - an empty date.
    for names in (c for c, heading in enumerate(table[0]) if heading in NAME_COLUMNS):
        for cells in table:
            cells[names] = as_text(cells[names])
    return table


def _by_row(
    folder: MarkingFolder, export: Export, marked: list[Marked], said: list[str]
) -> dict[int, Marked]:
    """Find each submission's row. Where there is doubt the row stays as it is."""
    rows = defaultdict(list)
    for work in marked:
        if person := _person(folder, export, work):
            rows[person.row].append(work)
        else:
            said.append(f"{work.submission.student_id} is not on {export.system}'s list.")
    for rivals in (rivals for rivals in rows.values() if len(rivals) > 1):
        students = " and ".join(work.submission.student_id for work in rivals)
        said.append(f"{students} are one student in {export.system}, who is left empty.")
    return {row: rivals[0] for row, rivals in rows.items() if len(rivals) == 1}


def _person(folder: MarkingFolder, export: Export, work: Marked) -> Person | None:
    by_id = export.who_has(work.submission.student_id)
    if work.file is None:
        return by_id
    who = work.file.sender
    if work.file.key in folder.record.corrected:
        return by_id or export.who_sent(who)
    if person := export.who_sent(who):
        return person
    # Someone who has left the course must not mark a classmate's row by typing their ID.
    is_named = who.system == export.system and who.name != "anon"
    return None if by_id and is_named and not is_called(who, by_id.name) else by_id


def _column(
    folder: MarkingFolder, export: Export, table: list[list[str]], out_of: float, said: list[str]
) -> int:
    """Find the set's column. Canvas heads it like "ps1 (12)", and can be given a new one."""
    if export.system == "Moodle":
        return table[0].index("Grade")
    headings = (re.fullmatch(r"(.+) \(\d+\)", heading) for heading in table[0])
    titles = {column: found[1] for column, found in enumerate(headings) if found}
    title = folder.handout.cells[0].source.lstrip("# ").partition("\n")[0]
    names = {plain(folder.name), plain(title), plain(title.partition(":")[0])} - {""}
    exact = [column for column, text in titles.items() if plain(text) in names]
    begun = [c for c, text in titles.items() if plain(re.split(r":| - ", text)[0]) in names]
    if len(found := exact or begun) == 1:
        return found[0]
    said.append(
        f"No one column is called {folder.name}, so it is added. Canvas will ask which assignment "
        "it is."
    )
    for row in table:
        row.append(f"{out_of:g}" if _is_points_row(row) else "")
    table[0][-1] = folder.name
    return len(table[0]) - 1


def _is_points_row(row: list[str]) -> bool:
    return POINTS_POSSIBLE in row


def _maximum(export: Export, table: list[list[str]], column: int) -> float:
    """Return what the system marks this set out of, or 0 if it does not say."""
    if export.system == "Moodle":
        maxima = (export.cell(person.row, "Maximum Grade") for person in export.people)
        text = next(filter(None, maxima), "")
    else:
        text = next((row[column] for row in table if _is_points_row(row)), "")
    # Either system writes two decimals, after a point or a comma.
    if found := re.fullmatch(r"([\d., ]+?)(?:[.,](\d\d?))?", text):
        return float(re.sub(r"\D", "", found[1]) + "." + (found[2] or "0"))
    if text:
        raise CourseError(
            f"{UPLOAD}/ is not brought up to date, since {export.system}'s list gives the maximum "
            f"mark as {text!r}. Export it again."
        )
    return 0.0


def _feedback_file(
    export: Export, person: Person, work: Marked, feedback: Feedback
) -> tuple[str, bytes] | None:
    """Return the name by which the system knows whose a file is, and what the file holds."""
    page = feedback.folder.feedback_page(work.submission.student_id)
    page_name = f"{feedback.folder.name}-feedback.html"
    if export.system == "Moodle":
        name = re.sub(r'[_/\\<>:"|?*]', " ", person.name).lstrip(".~ ") or "Participant"
        return f"{name}_{person.number}_assignsubmission_file_{page_name}", page.read_bytes()
    if work.file is None or work.file.sender.system != "Canvas":
        return None
    # Canvas hands a file back under the name of the one handed in, so it must be of that kind.
    handed_in = work.file.name.partition("/")[0]
    if not is_zip(handed_in):
        return handed_in, nbformat.writes(feedback.notebook(work.submission)).encode()
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.write(page, page_name)
    return handed_in, packed.getvalue()
