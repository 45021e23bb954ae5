"""`hdreg grade`: take in, repair and mark a class, and write its feedback and grades."""

import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from multiprocessing.pool import ThreadPool
from pathlib import Path

import click
import nbformat
from filelock import FileLock
from nbgrader.api import Gradebook
from nbgrader.utils import rmtree

from hdreg._errors import CourseError
from hdreg.book.manifest import write_atomically
from hdreg.grading import lateness, marks
from hdreg.grading.cells import role
from hdreg.grading.download import receive
from hdreg.grading.exports import Export
from hdreg.grading.feedback import Feedback
from hdreg.grading.guard import gradebook_watched
from hdreg.grading.intake import Arrival, identify, read_arrivals
from hdreg.grading.jobs import Job, gather
from hdreg.grading.marking_folder import MarkingFolder, locked_sources, remove_with_empty_folders
from hdreg.grading.markup import for_formgrader
from hdreg.grading.names import is_usable_id, plain_id
from hdreg.grading.placing import carry_out_plan, forget_deleted_files, place
from hdreg.grading.record import Outcome
from hdreg.grading.repair import Repaired
from hdreg.grading.reports import GRADES, class_list, write_grades
from hdreg.grading.roster import Roster, files_named, read_roster
from hdreg.grading.running import Run, Runner, other_files
from hdreg.grading.sandbox import why_no_sandbox
from hdreg.grading.upgrade import upgrade
from hdreg.grading.upload import Marked, write_upload

_Result = tuple[Job, Run | None]


def grade(
    root: Path,
    name: str,
    download: Path | None = None,
    roster: Path | None = None,
    fresh: bool = False,
    sandbox: bool = True,
    extensions: Sequence[tuple[str, float]] = (),
) -> None:
    """Mark the set `name` in the marking folder `root`.

    With `fresh`, unchanged work is run too. `extensions` gives some students more days.
    """
    folder = MarkingFolder(root, name)
    feedback = Feedback(folder)
    with FileLock(root / ".hdreg-grade.lock"):
        arrivals = take_in(folder, download, roster)
        lateness.extend(folder, extensions)
        outcomes, jobs = gather(folder, arrivals)
        if not (outcomes or arrivals or extensions):
            where = folder.path("submitted", "ID")
            raise CourseError(f"There is nothing to mark. Give --from, or put work in {where}.")
        stamps = folder.record.stamps
        pending = [j for j in jobs if fresh or stamps.get(j.outcome.student) != j.stamp(folder)]
        click.echo(f"Running {len(pending)} of {len(outcomes)} submissions")
        for count, (job, run) in enumerate(_results(folder, pending, sandbox), 1):
            said = _save(folder, job, run)
            click.echo(f"[{count}/{len(pending)}] {job.outcome.student}: {said}")
        _finish(folder, feedback, outcomes, jobs)


# Taking in.


def take_in(folder: MarkingFolder, download: Path | None, roster: Path | None) -> list[Arrival]:
    """Keep a download and a roster, and put each student's work in `submitted/`."""
    new_roster = read_roster(roster) if roster else None
    upgrade(folder)
    carry_out_plan(folder)
    forget_deleted_files(folder)
    marks.remember_marked_work(folder)
    if download:
        ours = (folder.received, folder.path("submitted", "ID"), folder.path("autograded", "ID"))
        if any(place.is_relative_to(download) for place in ours):
            raise CourseError(f"{download} holds the marking's own files. Leave out --from.")
        receive(download, folder.received)
    arrivals = read_arrivals(folder)
    if new_roster is not None:
        _adopt(folder, new_roster, arrivals)
    identify(folder, arrivals)
    place(folder, arrivals)
    if arrivals and (download or roster):
        _list_files(arrivals)
    return arrivals


def _adopt(folder: MarkingFolder, roster: Roster | Export, arrivals: list[Arrival]) -> None:
    if isinstance(roster, Export):
        roster.choose_id_column([*(a.typed_id for a in arrivals), *folder.students()])
        folder.record.export = roster
        return
    for name, student in roster:
        meant = files_named(name, [arrival.file for arrival in arrivals])
        if len(meant) > 1 and (name, student) not in folder.record.roster:
            choices = " or ".join(file.key for file in meant)
            raise CourseError(f"Several files are called {name}. In the roster, write {choices}.")
    folder.record.roster = roster


def _list_files(arrivals: list[Arrival]) -> None:
    rows = [("File", "ID in it", "Marked as")]
    for arrival in arrivals:
        fate = arrival.student if arrival.is_marked else f"({arrival.passed_over or 'no grade'})"
        rows.append((arrival.file.label, arrival.typed_id[:70] or "-", fate))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(c.ljust(w) for c, w in zip(row, widths, strict=True)).rstrip())


# Running.


def _results(folder: MarkingFolder, jobs: list[Job], sandbox: bool) -> Iterable[_Result]:
    """Run the jobs in a sandbox. Failing that, enter nothing until all have run."""
    if not jobs:
        return []
    reason = why_no_sandbox(folder.root) if sandbox else "--no-sandbox was given"
    if not reason:
        return _run_all(folder, jobs, confined=True)
    click.echo(
        f"No sandbox, since {reason}. Students' code can use the network, and read or change "
        "whatever you can."
    )
    with gradebook_watched(folder):
        return list(_run_all(folder, jobs, confined=False))


def _run_all(folder: MarkingFolder, jobs: list[Job], confined: bool) -> Iterator[_Result]:
    """Run the jobs on every core, and yield none until the set's own solutions have passed."""

    def attempt(job: Job) -> _Result:
        try:
            return job, runner.run(job.work.notebook, job.data_id, job.files)
        except Exception as error:  # whatever one notebook does, the class goes on
            job.outcome.problem = _reason(error)
            return job, None

    # This pool's threads are daemons, so Ctrl-C does not wait for a notebook to finish.
    with closing(Runner(folder, confined)) as runner, ThreadPool(os.cpu_count()) as pool:
        trial = pool.map_async(attempt, _solutions(folder))
        results = pool.imap_unordered(attempt, jobs)
        for job, run in trial.get():
            if fault := job.outcome.problem or _first_failure(run):
                advice = "\nIf they need the network or your files, see --no-sandbox." * confined
                raise CourseError(
                    f"Nobody was marked, since the solutions in {folder.notebook('source')} fail "
                    f"here, and right answers would too. {fault}{advice}"
                )
        yield from results


def _solutions(folder: MarkingFolder) -> list[Job]:
    """Return the set's own solutions as a job, if they are the ones that the handout came from."""
    if not (source := folder.notebook("source")).is_file():
        return []
    work = Repaired(nbformat.read(source, 4), [])
    if locked_sources(work.notebook) != folder.locked_sources:
        click.echo(
            f"{folder.name} has changed since its handout was made. To mark with the new tests, "
            f"run `nbgrader generate_assignment {folder.name} --force`, and then this again."
        )
        return []
    data_id = work.typed_id if is_usable_id(work.typed_id) else "instructor"
    return [Job(Outcome("", ""), work, data_id, other_files(folder, ""))]


def _first_failure(run: Run | None) -> str:
    cells = run.notebook.cells if run else []
    errors = [(c, o) for c in cells for o in c.get("outputs", []) if o.output_type == "error"]
    if not any(role(cell) == "test" for cell, _ in errors):
        return ""
    cell, error = errors[0]
    return f"In the cell {cell.get('id')}: {error.ename}: {error.evalue}"


def _reason(error: Exception) -> str:
    first_line = str(error).partition("\n")[0][:200]
    return str(error) if isinstance(error, CourseError) else f"{type(error).__name__}: {first_line}"


def _save(folder: MarkingFolder, job: Job, run: Run | None) -> str:
    """Keep one run for Formgrader, enter it beside any hand marks, and say how it went."""
    student, said = job.outcome.student, "no grade"
    folder.record.stamps.pop(student, None)
    if run is not None:
        try:
            _keep_for_formgrader(folder, job, run)
            said = marks.enter(folder, student, run.notebook, run.notes)
            folder.record.stamps[student] = job.stamp(folder)
        except Exception as error:
            job.outcome.problem = _reason(error)
    folder.save_record()
    return said


def _keep_for_formgrader(folder: MarkingFolder, job: Job, run: Run) -> None:
    content = nbformat.writes(for_formgrader(run.notebook, folder.handout)).encode()
    if (place := folder.path("autograded", job.outcome.student)).exists():
        rmtree(str(place))  # nbgrader's own files are read-only
    write_atomically(folder.notebook("autograded", job.outcome.student), content)
    for name, file in job.files.items():
        (place / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, place / name)


# Reporting.


def _finish(
    folder: MarkingFolder, feedback: Feedback, outcomes: list[Outcome], jobs: list[Job]
) -> None:
    """Bring the penalties, feedback and grades up to date, and list what needs the instructor."""
    graded = {job.outcome.student: job for job in jobs if not job.outcome.problem}
    with folder.gradebook() as book:
        submissions = {s.student_id: s for s in book.assignment_submissions(folder.name)}
        for student, job in graded.items():
            lateness.set_time(folder, submissions[student], job.sent, job.lateness(folder))
        _name_students(folder, book)
        folder.save_record()
        lateness.grant_extensions(folder, book)
        lateness.apply_penalties(folder, book)

        for student, job in graded.items():
            job.outcome.notes += lateness.note(submissions[student], job.sent, job.lateness(folder))
            job.outcome.notes += folder.record.memos[submissions[student].id].notes
            feedback.write(submissions[student])
        gone = submissions.keys() - {outcome.student for outcome in outcomes}
        outcomes += [Outcome(s, "", "its submission is no longer here") for s in sorted(gone)]
        for student in {o.student for o in (*outcomes, *folder.record.outcomes)} - {"", *graded}:
            remove_with_empty_folders(folder.feedback_page(student))
        folder.record.outcomes = outcomes
        folder.save_record()
        write_grades(folder)

        standings = {s: marks.standing(folder, submissions[s]) for s in graded}
        _summarise(folder, outcomes, standings)
        if export := folder.record.export:
            marked = [Marked(submissions[s], job.came_as) for s, job in graded.items()]
            out_of = book.find_assignment(folder.name).max_score
            click.echo("\n  ".join(write_upload(folder, export, feedback, marked, out_of)))


def _name_students(folder: MarkingFolder, book: Gradebook) -> None:
    """Give Formgrader the names that an export has, and a roster's where it has none."""
    names = {plain_id(student): name for student, name in class_list(folder.record).items()}
    export = folder.record.export
    for student in book.students:
        if (export and export.who_has(student.id)) or not student.last_name:
            for column, text in names.get(plain_id(student.id), {}).items():
                setattr(student, column, text)


def _summarise(
    folder: MarkingFolder, outcomes: list[Outcome], standings: dict[str, marks.Standing]
) -> None:
    noted, failed = [], []
    for outcome in outcomes:
        if outcome.problem:
            who = ", ".join(filter(None, [outcome.student, outcome.file]))
            failed.append(f"  {who}: {outcome.problem}")
        elif notes := standings[outcome.student].notes + outcome.notes:
            noted.append(f"  {outcome.student}: {'; '.join(notes)}")
    seen = {plain_id(outcome.student) for outcome in outcomes}
    absent = [
        f"  {student} {', '.join(filter(None, name.values()))}".rstrip()
        for student, name in class_list(folder.record).items()
        if plain_id(student) not in seen
    ]
    for heading, lines in [
        ("Marked, with notes:", noted),
        ("No grade:", failed),
        ("On the roster, but with no file:", absent),
    ]:
        if lines:
            click.echo("\n".join([heading, *lines]))
    click.echo(f"Marked {len(standings)} of {len(outcomes)}. Wrote feedback/ and {GRADES}.")
    if waiting := sum(len(standing.unmarked) for standing in standings.values()):
        click.echo(
            f"Written answers to mark: {waiting}. Mark them and run this again, or they count as 0."
        )
    if outdated := sum(len(standing.outdated) for standing in standings.values()):
        click.echo(
            f"Hand marks that were for earlier work: {outdated}. Change each, or press Resolve."
        )
