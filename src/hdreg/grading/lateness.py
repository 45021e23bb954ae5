"""Work out late penalties afresh on every run, from nbgrader's due dates, policy and extensions."""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta

import click
from nbgrader.api import Gradebook, SubmittedAssignment
from nbgrader.preprocessors import AssignLatePenalties
from nbgrader.utils import parse_utc

from hdreg._errors import CourseError
from hdreg.grading.marking_folder import QUIET, MarkingFolder
from hdreg.grading.names import plain_id
from hdreg.grading.record import Memo

# Canvas says that a file was late but not by how much, so the student gets the benefit.
JUST_LATE = timedelta(seconds=1)
_LONGEST_EXTENSION = 366  # days; more is a slip, such as a date


def set_time(
    folder: MarkingFolder,
    submission: SubmittedAssignment,
    sent: datetime | None,
    late: timedelta | None,
) -> None:
    """Enter when work came in: by its timestamp.txt, or `sent`, or `late` after the due date."""
    memo = folder.record.memos.setdefault(submission.id, Memo())
    file = folder.path("submitted", submission.student_id) / "timestamp.txt"
    due = submission.assignment.duedate
    if written := file.read_text("utf-8-sig").strip() if file.is_file() else "":
        try:
            submission.timestamp, memo.timestamp_is_ours = parse_utc(written), False
        except (ValueError, OverflowError) as error:
            raise CourseError(f"{file} should hold a time like 2027-01-15 23:10:00 UTC.") from error
    elif sent:
        submission.timestamp = sent.astimezone(UTC).replace(tzinfo=None)
        memo.timestamp_is_ours = True
    elif late and due:
        submission.timestamp, memo.timestamp_is_ours = due + late, True
    elif memo.timestamp_is_ours:
        submission.timestamp = None


def extend(folder: MarkingFolder, extensions: Iterable[tuple[str, float]]) -> None:
    """Note each student's extra days, in place of any that they had. Their work may come later."""
    for student, days in extensions:
        if not abs(days) <= _LONGEST_EXTENSION:
            raise CourseError(f"{student}'s extension must be in days, and at most a year.")
        folder.record.extensions[plain_id(student)] = days
    folder.save_record()


def grant_extensions(folder: MarkingFolder, book: Gradebook) -> None:
    """Move each extension to the gradebook, which can hold one only once there is marked work."""
    record = folder.record
    students = {
        plain_id(s.student_id): s.student_id for s in book.assignment_submissions(folder.name)
    }
    for student, days in list(record.extensions.items()):
        marked_as = students.get(student)
        if not marked_as and record.export and (person := record.export.who_has(student)):
            marked_as = students.get(plain_id(record.export.id_of(person)))
        if marked_as:
            book.grant_extension(folder.name, marked_as, days=days)
        if marked_as or not days:
            del record.extensions[student]
        else:
            click.echo(f"{student} has no marked work yet. Their {days:g}-day extension is kept.")
    folder.save_record()


def apply_penalties(folder: MarkingFolder, book: Gradebook) -> None:
    """Bring every set's penalties into line with its marks, which may have changed by hand."""
    settings = AssignLatePenalties(config=folder.config, log=QUIET)
    policy = settings.plugin_class(parent=settings, log=QUIET)
    for submission in (s for assignment in book.assignments for s in assignment.submissions):
        seconds = seconds_late(submission)
        for notebook in submission.notebooks:
            penalty = None
            if seconds:
                asked = policy.late_submission_penalty(
                    submission.student_id, notebook.score, seconds
                )
                penalty = max(0.0, min(asked or 0.0, notebook.score))
            notebook.late_submission_penalty = penalty
    book.db.commit()


def seconds_late(submission: SubmittedAssignment) -> float:
    # nbgrader fails on an extension to a set that has no due date.
    return submission.total_seconds_late if submission.assignment.duedate else 0.0


def note(
    submission: SubmittedAssignment, sent: datetime | None, late: timedelta | None
) -> list[str]:
    if late and not submission.assignment.duedate:
        return ["late, with no penalty since the set has no due date"]
    if not (seconds := seconds_late(submission)):
        return []
    is_known = seconds != JUST_LATE.total_seconds()
    by = f" by {timedelta(seconds=round(seconds))}" if is_known else ""
    if sent and sent == submission.timestamp.replace(tzinfo=UTC):
        by += f" (its name's {sent:%H:%M} is taken as {sent:%Z})"
    return [f"late{by}, which costs {submission.late_submission_penalty:g}"]
