"""Find each student's notebook in `submitted/`, and say what running it will depend on."""

import json
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from hdreg import __version__
from hdreg.book.cache import digest
from hdreg.book.manifest import checksum
from hdreg.grading.download import Received
from hdreg.grading.intake import Arrival, forgiven_slips
from hdreg.grading.lateness import JUST_LATE
from hdreg.grading.marking_folder import CONFIG, MarkingFolder
from hdreg.grading.names import plain_id
from hdreg.grading.record import VERSION, Outcome
from hdreg.grading.repair import Repaired, Unmarkable, repair
from hdreg.grading.running import other_files


@dataclass
class Job:
    """A submission that can be run."""

    outcome: Outcome
    work: Repaired
    data_id: str
    files: dict[Path, Path]
    came_as: Received | None = None

    def stamp(self, folder: MarkingFolder) -> str:
        """Cover what the marks depend on, and the marked notebook, which nbgrader may replace."""
        marked = checksum(folder.notebook("autograded", self.outcome.student))
        inputs = [self.work.notebook, folder.locked_sources, self.data_id, marked]
        versions = f"{__version__} {VERSION}"
        return digest([json.dumps(inputs), versions, folder.root / CONFIG, *self.files.values()])

    def lateness(self, folder: MarkingFolder) -> timedelta | None:
        """Return how late the learning system says that it was."""
        if self.came_as is None:
            return None
        if self.came_as.sender.late:
            return JUST_LATE
        export = folder.record.export
        person = export.who_sent(self.came_as.sender) if export else None
        return person.late if person else None

    @property
    def sent(self) -> datetime | None:
        """The time in the file's name. That has no time zone, so this computer's is taken."""
        time = self.came_as.sender.sent if self.came_as else ""
        return datetime.fromisoformat(time).astimezone() if time else None


def gather(folder: MarkingFolder, arrivals: list[Arrival]) -> tuple[list[Outcome], list[Job]]:
    """Give every submission an outcome, and a job if it can be run."""
    marked = {arrival.student: arrival for arrival in arrivals if arrival.is_marked}
    slips, students = forgiven_slips(folder, arrivals), folder.submitters()
    spellings = Counter(map(plain_id, students))
    outcomes, jobs = {}, []
    for student in students:
        arrival = marked.get(student)
        outcomes[student] = outcome = Outcome(student, "")
        if arrival:
            outcome.file, outcome.notes = arrival.file.label, list(arrival.notes)
        try:
            if spellings[plain_id(student)] > 1:
                raise Unmarkable("another folder has the same ID, spelt differently")
            work = _choose(folder, outcome)
        except (Unmarkable, OSError) as error:
            outcome.problem = str(error)
            continue
        data_id = _data_id(work, outcome, slips.get(student))
        outcome.notes += work.repairs
        came_as = arrival.file if arrival else None
        jobs.append(Job(outcome, work, data_id, other_files(folder, student), came_as))

    listed = []
    for arrival in (arrival for arrival in arrivals if arrival.problem):
        if arrival.student not in outcomes:
            listed.append(Outcome(arrival.student, arrival.file.label, arrival.problem))
            continue
        # An ID with a grade gets no second row, which a spreadsheet's lookup might find first.
        outcomes[arrival.student].notes.append(f"{arrival.file.label} is not marked")
        listed.append(Outcome("", arrival.file.label, arrival.problem))
    return [*outcomes.values(), *listed], jobs


def _data_id(work: Repaired, outcome: Outcome, slip: str | None) -> str:
    """Say whose data to mark against, and note any other ID that the notebook gives."""
    student = outcome.student
    if slip and slip == "".join(work.typed_id.split()):
        outcome.notes.append(f"marked against the data of the ID that it gives, {slip}")
        return slip
    if not work.typed_id:
        work.supply_id(student)
        outcome.notes.append("the notebook gives no ID")
    elif plain_id(work.typed_id) != plain_id(student):
        outcome.notes.append(f"the notebook gives the ID {work.typed_id[:70]!r}")
    return student


def _choose(folder: MarkingFolder, outcome: Outcome) -> Repaired:
    """Find the one notebook in a student's folder that is their answer to this set."""
    found, faults = {}, []
    for file in folder.notebooks_of(outcome.student):
        try:
            found[file] = repair(file.read_bytes(), folder.handout)
        except Unmarkable as error:
            faults.append(f"{file.name}: {error}")
    if not found:
        raise Unmarkable("; ".join(faults) or "no notebook was handed in")
    blank = tuple(cell.source for cell in folder.handout.cells)
    found = {file: work for file, work in found.items() if work.work != blank} or found
    chosen = usual if (usual := folder.copy_of(outcome.student)) in found else next(iter(found))
    if others := [file.name for file, work in found.items() if work.work != found[chosen].work]:
        if chosen != usual:
            raise Unmarkable(f"{chosen.name} and {others[0]} differ. Name one {usual.name}")
        outcome.notes.append(f"{', '.join(others)} was not marked")
    outcome.file = outcome.file or chosen.name
    return found[chosen]
