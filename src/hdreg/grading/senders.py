"""Tell from a file's name who handed it in, as each learning system spells that."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import datetime
from functools import cache

# These name a folder for each student, or begin each file's name.
_FOLDERS_OR_FILES = {
    # "Jane Doe_4006831_assignsubmission_file"
    "Moodle": [r"(?P<name>.+?)_(?P<number>\d+)_assignsubmission_"],
    "Brightspace": [
        # "51234-90817 - Jane Doe - Jan 15, 2027 1022 PM". Some put a username before the name.
        r"(?P<number>\d+)-\d+ - (\S*\d\S* (- )?)?(?P<name>.+?) ?- (?P<sent>[^-]*\d{4},? \d[^-]*)",
        # The same, with a date in a form that is not read.
        r"(?P<number>\d+)-\d+ - (?P<name>.+?) ?- .*\d{4}",
    ],
}
# These name only files, so a folder such as "CHE_4745_2026_ps1" is nobody.
_FILES = {
    # "Problem set 1_jdoe3_attempt_2027-01-15-22-10-05_ps1.ipynb"
    # A title and a username may both hold underscores. All that follows the first is taken for the
    # student, so that j_doe and a_doe are never one.
    "Blackboard": [r".*?_(?P<number>(.*_)?(?P<name>[^_]+))_attempt_(?P<sent>20\d\d(-\d\d){5})"],
    "Canvas": [
        # "anon_x7Gh2_208490284_ps1.ipynb", if it is marked anonymously
        r"(?P<late>LATE_)?(?P<name>anon)_(?P<number>[A-Za-z\d]{5})_(\d+_|text\.|link\.)",
        # "doejane_LATE_340934_208490284_ps1.ipynb". Not \w, which lacks Hindi's and Thai's vowels.
        r"(?P<name>[^\s.]*?)_(?P<late>LATE_|late_)?"
        r"(?!20\d\d_\d\d?_|(?<=_20\d\d_))"  # a date in a student's own file name
        r"(?P<number>\d+)_(\d+_|text\.html|link\.html)",
    ],
}
# Brightspace follows the instructor's settings, and mostly drops the colon: "Jan 15, 2027 105 PM",
# "15 January 2027 1:05 p.m." or "15 January, 2027 1305". A saved name has _ for a colon.
_BRIGHTSPACE_TIME = re.compile(
    r"(?i)((?P<day_first>\d\d?) )?(?P<month>[a-z]{3})[a-z]*\.?,? ((?P<day>\d\d?),? )?"
    r"(?P<year>20\d\d),? (?P<hour>\d\d?)[:_]?(?P<minute>\d\d)([\s_]?(?P<half>[ap])\.?m\.?)?"
)


@dataclass(frozen=True)
class Sender:
    """Whoever handed a file in. A file from no known system is its own sender."""

    name: str
    system: str = ""
    number: str = ""  # by which the system knows the student
    late: bool = False
    sent: str = ""  # the local time in ISO form, which sorts, or "" if it is not known
    part: int = 0  # of the file's path, the one that says all this

    @property
    def key(self) -> tuple[str, str]:
        """What stays the same when one sender hands in again."""
        return self.system, self.number or self.name


def sender(path: str) -> Sender:
    """Read a path within a download, such as "Jane Doe_13_assignsubmission_file/ps1.ipynb"."""
    parts = path.split("/")
    files = [i for i, part in enumerate(parts) if i == len(parts) - 1 or is_zip(part)]
    for systems, places in [(_FOLDERS_OR_FILES, range(len(parts))), (_FILES, files)]:
        for place in places:
            for system, patterns in systems.items():
                for found in filter(None, (re.match(p, parts[place]) for p in patterns)):
                    said = found.groupdict()
                    late, sent = bool(said.get("late")), _iso_time(said.get("sent") or "")
                    return Sender(said["name"], system, said["number"], late, sent, place)
    return Sender(path)


def _iso_time(text: str) -> str:
    """Read the time in a name. One that cannot be read is "", since as text it would missort."""
    form = "%Y-%m-%d-%H-%M-%S"  # Blackboard's
    if found := _BRIGHTSPACE_TIME.fullmatch(text.strip()):
        date = f"{found['year']} {found['month']} {found['day'] or found['day_first']}"
        text, form = f"{date} {found['hour']}:{found['minute']}", "%Y %b %d %H:%M"
        if found["half"]:
            text, form = f"{text} {found['half']}m", "%Y %b %d %I:%M %p"
    try:
        return datetime.strptime(text, form).isoformat()
    except ValueError:
        return ""


def is_notebook(file_name: str) -> bool:
    """Go by the name, to which a browser may have added .json or .txt."""
    return bool(re.search(r"(?i)\.ipynb(\.json|\.txt)?$", file_name))


def is_zip(file_name: str) -> bool:
    return file_name.lower().endswith(".zip")


def is_called(who: Sender, name: str) -> bool:
    """Compare names. Canvas runs one together with the family name first; Moodle puts that last."""
    written = plain(re.sub(r"(?i)\.ipynb.*", "", who.name.rpartition("/")[2]))
    words = name.replace(",", " ").split()
    turns = {plain("".join(words[cut:] + words[:cut])) for cut in range(len(words))}
    return written in turns - {""}


@cache  # a class of 300 asks for each name 300 times
def plain(text: str) -> str:
    """Keep a text's letters and digits, without case or accents. Hindi's vowels are kept."""
    bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text).casefold())
    return "".join(c for c in bare if unicodedata.category(c)[0] in "LMN")
