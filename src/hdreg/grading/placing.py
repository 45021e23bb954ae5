"""Choose the file that is marked under each ID, and copy it to where nbgrader looks for it.

An ID's marks are for one file, its holder. So that none is lost or changes owner:

1. Only a later file from the same sender, with the same ID, takes a holder's place.
2. Marks move only when a roster gives their holder another ID, and never onto other marks.
3. Whatever else claims the ID is listed, and changes nothing.
"""

from collections import Counter, defaultdict
from contextlib import suppress
from itertools import count

import click
from nbgrader.utils import rmtree

from hdreg.book.manifest import checksum, write_atomically
from hdreg.grading.download import received_files
from hdreg.grading.intake import Arrival
from hdreg.grading.marking_folder import MarkingFolder, remove_with_empty_folders
from hdreg.grading.marks import is_marked_by_hand
from hdreg.grading.record import Plan
from hdreg.grading.roster import SKIP
from hdreg.grading.senders import is_notebook


def place(folder: MarkingFolder, arrivals: list[Arrival]) -> None:
    """Decide what becomes of every arrival, and make the gradebook and `submitted/` agree."""
    placing = _Placing(folder, arrivals)
    placing.follow_corrections()
    claims = defaultdict(list)
    for arrival in (arrival for arrival in arrivals if arrival.can_be_marked):
        claims[arrival.student].append(arrival)
    for student, rivals in claims.items():
        placing.settle(student, rivals)
    _account_for_the_rest(arrivals)

    folder.record.holders = {student: a.file.key for student, a in placing.holders.items()}
    folder.record.plan = placing.plan
    folder.save_record()
    carry_out_plan(folder)


def forget_deleted_files(folder: MarkingFolder) -> None:
    """Drop all mention of files that were deleted by hand, since a new one may get the same key."""
    record, keys = folder.record, {file.key for file in received_files(folder.received)}
    record.corrected = {key: student for key, student in record.corrected.items() if key in keys}
    record.exported = {key: student for key, student in record.exported.items() if key in keys}
    record.holders = {student: key for student, key in record.holders.items() if key in keys}
    # A copy whose original is gone is now the instructor's, and is never removed.
    record.placed = {s: written for s, written in record.placed.items() if s in record.holders}
    folder.save_record()


def _same_sender(one: Arrival, other: Arrival) -> bool:
    """A roster may say that an e-mailed file is by the sender of another."""
    first, second = one.file.sender, other.file.sender
    both_vouched_for = one.is_vouched_for and other.is_vouched_for and one.student == other.student
    return first.key == second.key or (both_vouched_for and not (first.system and second.system))


class _Placing:
    """The decisions of one run, which change nothing on disk until they are all made."""

    def __init__(self, folder: MarkingFolder, arrivals: list[Arrival]) -> None:
        self.folder, self.arrivals, self.plan = folder, arrivals, Plan()
        by_key = {arrival.file.key: arrival for arrival in arrivals}
        self.holders = {student: by_key[key] for student, key in folder.record.holders.items()}
        with folder.gradebook() as book:
            submissions = book.assignment_submissions(folder.name)
            self.submissions = {s.student_id: s.id for s in submissions}
            self.marked_by_hand = {
                s.student_id for s in submissions if is_marked_by_hand(folder, s)
            }

    def follow_corrections(self) -> None:
        """Release each ID whose holder a roster has skipped, or given another ID."""
        for student, holder in self.holders.items():
            if holder.student == SKIP:
                self.plan.copies[student] = ""
                self.plan.stale.append(student)
        moves = {s: h.student for s, h in self.holders.items() if h.student not in (s, SKIP, "")}
        while blocked := {old: why for old in moves if (why := self._obstacle(old, moves))}:
            for old, why in blocked.items():
                self._stay(old, moves.pop(old), why)

        leaving = {old: self.holders.pop(old) for old in moves}
        carried = {old: self.submissions.pop(old) for old in moves if old in self.marked_by_hand}
        self.marked_by_hand -= carried.keys()
        for old in moves:
            self.plan.copies[old] = ""
            self._vacate(old)
        for old in carried:
            self._vacate(moves[old])
        for old, submission in carried.items():
            new = moves[old]
            self.plan.moves[submission], self.submissions[new] = new, submission
            self.holders[new] = leaving[old]
            self.marked_by_hand.add(new)
            click.echo(f"The marks for {leaving[old].file.label} move from {old} to {new}.")

    def _obstacle(self, old: str, moves: dict[str, str]) -> str:
        new = moves[old]
        if self._instructors_copies(old):
            return f"{self._where(old)} holds a copy of your own. Move that away"
        if old not in self.marked_by_hand:
            return ""  # it has nothing to carry, and claims the ID as any other file would
        staying = None if new in moves else self.holders.get(new)
        is_held = (
            staying is not None
            and staying.student != SKIP
            and (new in self.marked_by_hand or not _same_sender(staying, self.holders[old]))
        )
        comers = Counter(moves[student] for student in moves if student in self.marked_by_hand)
        if is_held or comers[new] > 1 or self._instructors_copies(new):
            return f"other work has that ID. Correct or {SKIP} one of them"
        return ""

    def _stay(self, old: str, new: str, why: str) -> None:
        holder = self.holders[old]
        for arrival in self.arrivals:
            is_theirs = arrival.file.sender.key == holder.file.sender.key
            goes_with_it = is_theirs and arrival.file.age <= holder.file.age
            if arrival.student == new and goes_with_it and arrival is not self.holders.get(new):
                arrival.student, arrival.is_vouched_for = old, False
                arrival.notes.append(f"not moved to {new}, since {why}")

    def _vacate(self, student: str) -> None:
        """Empty an ID's place in the gradebook. Hand marks are kept, under an ID made for them."""
        submission, holder = self.submissions.pop(student, None), self.holders.pop(student, None)
        self.plan.stale.append(student)
        if submission and student in self.marked_by_hand:
            self.marked_by_hand.remove(student)
            taken = {*self.folder.students(), *self.submissions, *self.holders}
            names = (f"{student}-skipped-{number}" for number in count(1))
            aside = next(name for name in names if name not in taken)
            self.plan.moves[submission], self.submissions[aside] = aside, submission
            if holder:
                self.holders[aside] = holder
            click.echo(f"The hand marks for {student}'s skipped work are kept under {aside}.")
        elif submission:
            self.plan.cleared.append(submission)

    def settle(self, student: str, rivals: list[Arrival]) -> None:
        """Choose at most one of the files that have this ID."""
        holder = self.holders.get(student)
        rivals = self._without_spares(rivals, holder)
        is_held = holder is not None and holder.student != SKIP
        sender = holder if holder and is_held else rivals[0]
        own = [arrival for arrival in rivals if _same_sender(arrival, sender)]
        strangers = [arrival for arrival in rivals if arrival not in own]
        if strangers and not is_held:
            own, strangers = [], rivals
        chosen = self._latest(own, holder)
        theirs = self._instructors_copies(student)
        if theirs and chosen and chosen is not holder and checksum(chosen.file.path) not in theirs:
            chosen.problem = (
                f"{self._where(student)} holds other work. Move that away, or {SKIP} this in a "
                "roster"
            )
            chosen = holder if holder in own else None
        for stranger in strangers:
            other = chosen or next(a for a in (sender, *rivals) if a is not stranger)
            stranger.problem = (
                f"{other.file.label} also has the ID {student}. In a roster, correct or {SKIP} "
                "one, or give both this ID to have the later marked"
            )
        if not chosen:
            return
        if holder and not is_held and not _same_sender(holder, chosen):
            self._vacate(student)
        for earlier in (a for a in own if a is not chosen and a.can_be_marked):
            earlier.passed_over = f"replaced by {chosen.file.label}"
        if holder and holder is not chosen and is_held:
            click.echo(f"For {student}, {chosen.file.label} replaces {holder.file.label}.")
        chosen.is_marked, chosen.passed_over, self.holders[student] = True, "", chosen
        if not theirs:
            self.plan.copies[student] = chosen.file.key

    def _without_spares(self, rivals: list[Arrival], holder: Arrival | None) -> list[Arrival]:
        """Pass over an untouched handout, and an e-mailed copy of work that came another way."""
        blank = tuple(cell.source for cell in self.folder.handout.cells)
        kept: list[Arrival] = []

        def precedence(arrival: Arrival) -> tuple[bool, ...]:
            is_blank = bool(arrival.work and arrival.work.work == blank)
            return is_blank, arrival is not holder, not arrival.file.sender.system

        for arrival in sorted(rivals, key=precedence):
            twin = next((other for other in kept if _same_work(other, arrival)), None)
            if kept and precedence(arrival)[0] and arrival is not holder:
                arrival.passed_over = "an untouched handout"
            elif twin and not arrival.file.sender.system and not _same_sender(twin, arrival):
                arrival.passed_over = f"the same as {twin.file.label}"
            else:
                kept.append(arrival)
        return kept

    def _latest(self, own: list[Arrival], holder: Arrival | None) -> Arrival | None:
        """Return one sender's latest work. If that is in doubt, whatever was marked stays."""
        has_times = all(arrival.file.sender.sent for arrival in own)
        ages = {a: a.file.age if has_times else ("", a.file.download) for a in own}
        latest = [arrival for arrival in own if ages[arrival] == max(ages.values())]
        if all(_same_work(arrival, latest[0]) for arrival in latest):
            return next(iter(latest), None)
        for arrival in (arrival for arrival in latest if arrival is not holder):
            other = next(other for other in latest if not _same_work(other, arrival))
            arrival.problem = f"it came with {other.file.label}. In a roster, {SKIP} one of them"
        return holder if holder in own else None

    def _instructors_copies(self, student: str) -> set[str | None]:
        """Return the checksums of the notebooks under an ID that someone else put or changed."""
        there = {checksum(file) for file in self.folder.notebooks_of(student)}
        return there - {self.folder.record.placed.get(student)}

    def _where(self, student: str) -> str:
        return self.folder.path("submitted", student).relative_to(self.folder.root).as_posix()


def _same_work(one: Arrival, other: Arrival) -> bool:
    return bool(one.work and other.work and one.work.work == other.work.work)


def _claim_to_stand_for_its_sender(arrival: Arrival) -> tuple[object, ...]:
    """Rank the latest first, then whatever is most like work. Blackboard adds a .txt receipt."""
    name = arrival.file.name
    is_receipt = name.endswith(".txt")
    return (
        arrival.file.age,
        arrival.is_marked,
        bool(arrival.work),
        is_notebook(name),
        not is_receipt,
    )


def _account_for_the_rest(arrivals: list[Arrival]) -> None:
    """Pass over what a sender's marked work makes needless, and tell of anything later."""
    marked_from = {a.student: a.file.download for a in arrivals if a.is_marked}
    for arrival in (arrival for arrival in arrivals if arrival.problem and not arrival.work):
        if marked_from.get(arrival.student, -1) > arrival.file.download:
            arrival.problem, arrival.passed_over = "", "its student sent another"
    by_sender = defaultdict(list)
    for arrival in arrivals:
        by_sender[arrival.file.sender.key].append(arrival)
    for files in by_sender.values():
        if not files[0].file.sender.system:
            continue  # files with the same name need not be from the same person
        marked = [arrival for arrival in files if arrival.is_marked]
        unread = [arrival for arrival in files if arrival.problem and not arrival.work]
        best = max(
            (arrival for arrival in files if arrival.is_marked or arrival.problem),
            key=_claim_to_stand_for_its_sender,
            default=None,
        )
        if best is None:
            continue
        for arrival in (arrival for arrival in unread if arrival is not best):
            arrival.problem, arrival.passed_over = "", f"{best.file.label} stands for its sender"
        for arrival in marked:
            others = [other.student for other in marked if other is not arrival]
            arrival.notes += [f"its sender also has work under {other}" for other in others]
            if best.problem:
                arrival.notes.append(f"{best.file.label} came later, and is not marked")


def carry_out_plan(folder: MarkingFolder) -> None:
    """Make the changes that the record plans. After an interruption, the next run does."""
    record, plan = folder.record, folder.record.plan
    if plan is None:
        return
    if plan.moves or plan.cleared:
        _change_gradebook(folder, plan)
    for student in plan.stale:
        record.stamps.pop(student, None)
        remove_with_empty_folders(folder.feedback_page(student))
        if (marked := folder.path("autograded", student)).is_dir():
            rmtree(str(marked))  # nbgrader's own files are read-only
            with suppress(OSError):  # it holds other sets
                marked.parent.rmdir()
    files = {file.key: file.path for file in received_files(folder.received)}
    for student, key in plan.copies.items():
        copy = folder.copy_of(student)
        is_ours = checksum(copy) in (None, record.placed.get(student))
        if not key:
            if is_ours:
                remove_with_empty_folders(copy)
            record.placed.pop(student, None)
        if key not in files:
            continue
        if is_ours and checksum(copy) != checksum(files[key]):
            write_atomically(copy, files[key].read_bytes())
        record.placed[student] = checksum(files[key])
    record.plan = None
    folder.save_record()


def _change_gradebook(folder: MarkingFolder, plan: Plan) -> None:
    with folder.gradebook() as book:
        submissions = {s.id: s for s in book.assignment_submissions(folder.name)}
        moves = dict(plan.moves)
        for key in (key for key in plan.cleared if key in submissions):
            if is_marked_by_hand(folder, submissions[key]):  # since the plan was made
                moves[key] = f"{submissions[key].student_id}-skipped-{key[:6]}"
            else:
                book.remove_submission(folder.name, submissions[key].student_id)
        for student in moves.values():
            book.update_or_create_student(student)
        for prefix in ("/", ""):  # by way of IDs that nobody has, since two may swap
            for key, student in moves.items():
                submissions[key].student_id = prefix + student
            book.db.flush()
        book.db.commit()
        for student in [student for student in book.students if student.id in plan.stale]:
            if not (student.submissions or student.last_name or student.email):
                book.remove_student(student.id)
