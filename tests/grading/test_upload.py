"""Canvas's and Moodle's class lists, read as rosters and written back with marks."""

import csv
import io
import json
import re
from zipfile import ZipFile

import nbformat
import pytest
from classroom import (
    downloaded,
    mark_by_hand,
    roster,
    rows,
    submit,
    work,
    zipped,
)

from hdreg._errors import CourseError
from hdreg.grading.grading import grade
from hdreg.grading.roster import read_roster

CANVAS = """\
Student,ID,SIS User ID,SIS Login ID,Section,Essay (7),quick (12),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,5.00,(read only)
"Doe, Jane",11,0071,jd1,A,-1,,50
"Bo, Al",12,0072,ab2,A,7.5,,75
"Ng, Zoë",13,0073,zn3,A,,,
"Li, Wei",14,0074,wl4,A,,EX,
"Ek, Mo",15,0075,me5,A,,,
"""
MOODLE = """\
Identifier,Full name,ID number,Email address,Status,Grade,Maximum Grade,Last modified (grade)
Participant 13,Jane Doe,0071,jd1@example.edu,Submitted for grading,,10.00,-
Participant 14,=Al_Bo,0072,ab2@example.edu,Submitted for grading,,10.00,-
Participant 15,Zoë Ng,0073,zn3@example.edu,No submission,,10.00,-
"""


def table(text):
    return list(csv.reader(io.StringIO(text)))


def uploaded(stubbed):
    with ZipFile(stubbed / "upload/quick-feedback.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    return table((stubbed / "upload/quick.csv").read_text("utf-8-sig")), files


def test_canvas_gets_its_own_sheet_back_with_only_finished_marks(stubbed):
    files = {
        "doejane_11_901_quick-1.ipynb": work(stubbed, "jd1"),
        "boal_12_902_quick.ipynb": work(stubbed, "ab2"),
        "liwei_14_904_quick.ipynb": work(stubbed, "wl4"),
        "ekmo_15_905_w.zip": zipped({"q.ipynb": work(stubbed, "jd1", double="1")}),
    }
    grade(stubbed, "quick", downloaded(stubbed, files), roster(stubbed, CANVAS))
    assert uploaded(stubbed) == (table(CANVAS), {})
    for student, mark in [("jd1", 1.5), ("wl4", 2), ("me5", 0)]:
        mark_by_hand(stubbed, student, mark)
    grade(stubbed, "quick")
    sheet, handed_back = uploaded(stubbed)
    assert sheet == table(CANVAS.replace("-1,,", "-1,4.5,").replace("me5,A,,,", "me5,A,,0,"))
    assert handed_back.keys() == files.keys() - {"boal_12_902_quick.ipynb"}
    notebook = handed_back["doejane_11_901_quick-1.ipynb"].decode()
    nbformat.validate(json.loads(notebook))
    assert "Score: 4.5 / 5" in notebook and not re.search("wombat|BEGIN|expect", notebook)
    assert ZipFile(io.BytesIO(handed_back["ekmo_15_905_w.zip"])).namelist() == [
        "quick-feedback.html"
    ]
    absent = rows(stubbed)["zn3"]
    assert (absent["last_name"], absent["first_name"], absent["score"]) == ("Ng", "Zoë", "")

    submit(stubbed, "jd1", work(stubbed, "jd1", why="Something else."))
    grade(stubbed, "quick")
    assert uploaded(stubbed)[0][3][6] == ""


def test_moodle_gets_marks_on_its_own_scale(stubbed):
    files = {
        "Jane Doe_13_assignsubmission_file/q.ipynb": work(stubbed, "71"),
        "q.ipynb": work(stubbed, "ab2"),
    }
    grade(stubbed, "quick", downloaded(stubbed, files), roster(stubbed, MOODLE))
    mark_by_hand(stubbed, "0071", 1)
    mark_by_hand(stubbed, "0072", 2)
    grade(stubbed, "quick")
    sheet, handed_back = uploaded(stubbed)
    assert [row[5] for row in sheet[1:]] == ["8", "10", ""]
    assert sheet[2][1] == "'=Al_Bo" and sheet[2][-1] == "-"
    # Moodle splits a name at its underscores, and takes the second part for the participant.
    assert [name.split("_")[1:4] for name in handed_back] == [
        [number, "assignsubmission", "file"] for number in ("13", "14")
    ]


def test_a_sender_who_is_not_on_the_list_marks_nobodys_row(stubbed, capsys):
    file = {"gonejo_99_901_q.ipynb": work(stubbed, "zn3", why="")}
    grade(stubbed, "quick", downloaded(stubbed, file), roster(stubbed, CANVAS))
    assert uploaded(stubbed) == (table(CANVAS), {})
    assert "zn3 is not on Canvas's list" in capsys.readouterr().out


def test_a_set_that_canvas_calls_something_else_gets_a_column_of_its_own(stubbed):
    sheet = CANVAS.replace("quick (12)", "quick2 (12)")
    file = {"doejane_11_901_q.ipynb": work(stubbed, "jd1", why="")}
    grade(stubbed, "quick", downloaded(stubbed, file), roster(stubbed, sheet))
    assert [row[:-1] for row in uploaded(stubbed)[0]] == table(sheet)
    assert [row[-1] for row in uploaded(stubbed)[0]][:5] == ["quick", "", "5", "3", ""]


@pytest.mark.parametrize("clean", [CANVAS, MOODLE], ids=["Canvas", "Moodle"])
def test_an_export_is_read_as_a_spreadsheet_saves_it(clean, tmp_path):
    header, *body = table(clean)
    header = [h if "(" in h or h == "Current Score" else h.upper() for h in header]
    saved = [["Class list"], [], header, *body[:3], [""] * 8, *body[3:]]
    csv.writer(text := io.StringIO(), delimiter=";").writerows([*row, ""] for row in saved)
    expected = read_roster(roster(tmp_path / "marking", clean))
    assert read_roster(roster(tmp_path / "marking", "\ufeff" + text.getvalue())) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CANVAS.replace("0072", "1.23E+11"), "line 5, has the SIS User ID"),
        (CANVAS.replace(",12,", ",11,"), "two rows for Canvas's student 11"),
        (MOODLE.replace("Last modified (grade)", "When"), "lacks the column"),
        ("Identifiant,Nom complet,Note\nParticipant 1,Jo,\n", "exported in English"),
    ],
)
def test_a_faulty_export_is_refused(text, message, tmp_path):
    with pytest.raises(CourseError, match=message):
        read_roster(roster(tmp_path / "marking", text))


def test_a_comment_in_the_worksheet_goes_back_as_it_was_typed(stubbed):
    header, *body = table(MOODLE)
    comment = "See me.\n\n    x  = 1"
    sheet = [[*header, "Feedback comments"], *([*row, comment] for row in body)]
    csv.writer(text := io.StringIO()).writerows(sheet)
    submit(stubbed, "0071", work(stubbed, "0071"))
    grade(stubbed, "quick", roster=roster(stubbed, text.getvalue()))
    assert [row[-1] for row in uploaded(stubbed)[0][1:]] == [comment] * 3


def test_marks_are_never_sent_on_a_guessed_scale(stubbed):
    submit(stubbed, "0072", work(stubbed, "0072", why=""))
    with pytest.raises(CourseError, match="gives the maximum mark as '###'"):
        grade(stubbed, "quick", roster=roster(stubbed, MOODLE.replace("10.00", "###")))
    assert not (stubbed / "upload/quick.csv").exists()
    grade(stubbed, "quick", roster=roster(stubbed, MOODLE.replace("10.00", "", 1)))
    assert uploaded(stubbed)[0][2][5] == "6"
