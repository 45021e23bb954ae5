"""What one run of `hdreg grade` leaves for the next, beside nbgrader's gradebook."""

from dataclasses import dataclass, field

from pydantic import BaseModel

from hdreg.grading.exports import Export

VERSION = 3


@dataclass
class Outcome:
    """What became of one submission. With a problem, it has no grade."""

    student: str
    file: str
    problem: str = ""
    notes: list[str] = field(default_factory=list)


class Memo(BaseModel):
    """What the gradebook has no column for, about one submission. Its tests and questions are
    known by name."""

    work: dict[str, str] = {}  # the digest of the work that each mark is for
    outdated: dict[str, float] = {}  # hand marks whose work has changed since
    replaced: dict[str, tuple[str, float]] = {}  # overrulings that a pass made needless: work, mark
    notes: list[str] = []  # on how it last ran
    timestamp_is_ours: bool = False  # worked out from a download, and not given


class Plan(BaseModel):
    """Changes to the gradebook and `submitted/`. It is saved first, and is safe to do twice."""

    cleared: list[str] = []  # submissions to delete, by key, since nobody has marked them by hand
    moves: dict[str, str] = {}  # the new ID of each submission, by key
    stale: list[str] = []  # IDs whose marked notebook and feedback are someone else's
    copies: dict[str, str] = {}  # the received file that each ID's copy should be, or "" for none


class Record(BaseModel):
    """One set's record. Files are known by `Received.key`, and submissions by the gradebook's."""

    version: int = 2  # which did not say
    roster: list[tuple[str, str]] = []
    export: Export | None = None
    corrected: dict[str, str] = {}  # the ID that a roster last gave each file
    exported: dict[str, str] = {}  # the ID that an export last gave each file
    holders: dict[str, str] = {}  # the file that each ID's marks are for
    placed: dict[str, str | None] = {}  # the checksum of each copy that was put in submitted/
    stamps: dict[str, str] = {}  # all that each ID's automatic marks depend on
    memos: dict[str, Memo] = {}
    extensions: dict[str, float] = {}  # the days given to each ID that has no marked work yet
    plan: Plan | None = None  # if a run was interrupted in the middle of one
    outcomes: list[Outcome] = []
    # Version 2's, which `upgrade` empties.
    senders: dict[str, str] = {}
    outdated: dict[str, dict[str, float]] = {}
