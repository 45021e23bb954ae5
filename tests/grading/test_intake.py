"""Downloads and rosters as they really come."""

import json
import shutil

import pytest
from classroom import downloaded, emailed, mark_by_hand, roster, rows, scores, submit, work, zipped

from hdreg._errors import CourseError
from hdreg.grading import download
from hdreg.grading.grading import grade, take_in
from hdreg.grading.marking_folder import MarkingFolder
from hdreg.grading.names import is_usable_id
from hdreg.grading.roster import read_roster


def taken_in(stubbed, files=None, listed=None):
    """Return the ID or the problem of each file that is not passed over."""
    arrivals = take_in(
        MarkingFolder(stubbed, "quick"),
        files and downloaded(stubbed, files),
        listed and roster(stubbed, listed),
    )
    return {a.file.label: a.problem or a.student for a in arrivals if not a.passed_over}


def test_canvas_and_moodle_names_are_understood(stubbed):
    result = taken_in(
        stubbed,
        {
            "submissions/doejane_LATE_11_901_quick (1).ipynb": work(stubbed, "A 1"),
            "submissions/doejane_LATE_11_902_plot.png": b"png",
            "anon_x7Gh2_903_quick.ipynb.json": work(stubbed, "a2"),
            "Zoë Ng_13_assignsubmission_file/quick.ipynb": work(stubbed, "a3"),
            "Li Wei_14_assignsubmission_file_work.zip": zipped({"w/q.ipynb": work(stubbed, "004")}),
            "Al Bo_15_assignsubmission_file_/quick.pdf": b"pdf",
            "__MACOSX/._doejane_LATE_11_901_quick (1).ipynb": b"",
            "index.html": b"",
        },
    )
    assert sorted(result.values()) == ["004", "A1", "a2", "a3", "no notebook was handed in"]
    assert MarkingFolder(stubbed, "quick").submitters() == ["004", "A1", "a2", "a3"]


def test_a_date_in_a_file_name_does_not_make_two_students_one(stubbed):
    taken_in(stubbed, {"quick_2027_01_15_jo.ipynb": work(stubbed, "a1")})
    result = taken_in(stubbed, {"quick_2027_01_15_al.ipynb": work(stubbed, "b2")})
    assert sorted(result.values()) == ["a1", "b2"]


def test_nothing_is_written_outside_the_folders(stubbed, monkeypatch):
    monkeypatch.setattr(download, "LARGEST", 2**20)
    before = set(stubbed.parent.rglob("*"))
    result = taken_in(
        stubbed,
        {
            "../../up.ipynb": work(stubbed, "a1"),
            "C:\\..\\drive.ipynb": work(stubbed, "../../a2"),
            "big_1_2_quick.ipynb": b" " * 2**21,
        },
    )
    assert result["up.ipynb"] == "a1" and "gives the ID '../../a2'" in result["C_/drive.ipynb"]
    assert "big_1_2_quick.ipynb (over 1 MB)" in result
    new = set(stubbed.parent.rglob("*")) - before - {stubbed.parent / "download.zip"}
    assert {path.relative_to(stubbed).parts[0] for path in new} == {"received", "submitted"}


def test_a_later_download_replaces_its_senders_work_and_keeps_the_earlier(stubbed):
    taken_in(
        stubbed,
        {"a_1_10_quick.ipynb": work(stubbed, "a1"), "b_2_11_quick.ipynb": work(stubbed, "b2")},
    )
    newer = work(stubbed, "a1", double="double = 1")
    assert sorted(taken_in(stubbed, {"a_1_12_quick-1.ipynb": newer}).values()) == ["a1", "b2"]
    assert json.loads((stubbed / "submitted/a1/quick/quick.ipynb").read_bytes()) == newer
    assert len(list(stubbed.glob("received/quick/1/a_1_10_quick.ipynb"))) == 1


def test_an_instructors_edit_to_a_submission_is_never_overwritten(stubbed):
    files = {"a_1_10_quick.ipynb": work(stubbed, "a1")}
    taken_in(stubbed, files)
    submit(stubbed, "a1", edited := work(stubbed, "a1", double="double = 2"))
    assert taken_in(stubbed, files) == {"a_1_10_quick.ipynb": "a1"}
    result = taken_in(stubbed, {"a_1_11_q.ipynb": work(stubbed, "a1", double="3")})
    assert "holds other work" in result["a_1_11_q.ipynb"]
    assert json.loads((stubbed / "submitted/a1/quick/quick.ipynb").read_bytes()) == edited


def test_every_file_is_marked_or_listed(stubbed, capsys):
    inner = {"deep_31_7_quick.ipynb": work(stubbed, "e5"), "notes.docx": b"notes"}
    files = {
        "doejane_11_901_quick.ipynb": work(stubbed, "a1"),
        "Quick_bbo2_attempt_2027-01-15-22-10-05_quick.ipynb": work(stubbed, "b2"),
        "Quick_bbo2_attempt_2027-01-15-09-00-00_quick.ipynb": work(stubbed, "b2", double="1"),
        "Quick_bbo2_attempt_2027-01-15-22-10-05.txt": b"Name: Bo",
        "Quick_cli3_attempt_2027-01-15-22-10-05_quick.pdf": b"pdf",
        "51-908 - Di Ng - Jan 15, 2027 1022 PM/work.zip": zipped({"q.ipynb": work(stubbed, "d4")}),
        "51-908 - Di Ng - Jan 15, 2027 905 PM/q.ipynb": work(stubbed, "d4", double="1"),
        "late ones.zip": zipped(inner),
        "broken.zip": b"PK",
    }
    grade(stubbed, "quick", downloaded(stubbed, files))
    assert scores(stubbed) == {
        **dict.fromkeys(["a1", "b2", "d4", "e5"], "3.0"),
        "Quick_cli3_attempt_2027-01-15-22-10-05_quick.pdf": "",
        "late ones.zip/notes.docx (not kept)": "",
        "broken.zip (unreadable)": "",
    }
    said = capsys.readouterr().out
    assert "Marked 4 of 7" in said
    assert all(name in said for name in files)


@pytest.mark.parametrize("name", ["शर्मा, प्रिया", "สุขใจ, สมศักดิ์"])
def test_a_name_with_combining_marks_keeps_its_sender(stubbed, name):
    file = f"{name.replace(', ', '')}_LATE_11_901_quick.ipynb"
    assert taken_in(stubbed, {file: work(stubbed, "")}, f'name,id\n"{name}",a1\n') == {file: "a1"}


def test_two_students_who_email_the_same_name_keep_their_own_marks(stubbed):
    grade(stubbed, "quick", emailed(stubbed, work(stubbed, "a1")))
    mark_by_hand(stubbed, "a1", 2)
    grade(stubbed, "quick", emailed(stubbed, work(stubbed, "b2")))
    assert scores(stubbed) == {"a1": "5.0", "b2": "3.0"}
    with pytest.raises(CourseError, match=r"write 1/quick\.ipynb or 2/quick\.ipynb"):
        grade(stubbed, "quick", roster=roster(stubbed, "name,id\nquick.ipynb,c3\n"))


@pytest.mark.parametrize("within", ["CHE_4745_2026_ps1/", "che_4745_2026_"])
def test_a_course_code_is_not_a_sender_who_hands_in_again(stubbed, within):
    grade(
        stubbed, "quick", downloaded(stubbed, {f"{within}al_11_901_q.ipynb": work(stubbed, "a1")})
    )
    mark_by_hand(stubbed, "a1", 2)
    grade(
        stubbed, "quick", downloaded(stubbed, {f"{within}bo_12_902_q.ipynb": work(stubbed, "b2")})
    )
    assert scores(stubbed) == {"a1": "5.0", "b2": "3.0"}


def test_a_roster_entry_for_one_file_says_nothing_of_the_next_by_that_name(stubbed):
    listed = roster(stubbed, "name,id\nquick.ipynb,a1\n")
    grade(stubbed, "quick", emailed(stubbed, work(stubbed, "")), listed)
    grade(stubbed, "quick", emailed(stubbed, work(stubbed, "b2", double="1")), listed)
    assert scores(stubbed) == {"a1": "3.0", "b2": "0.0"}


def test_a_download_that_was_deleted_leaves_nothing_to_the_next(stubbed):
    grade(stubbed, "quick", emailed(stubbed, work(stubbed, "a1")))
    mark_by_hand(stubbed, "a1", 2)
    shutil.rmtree(stubbed / "received/quick/1")
    grade(stubbed, "quick", emailed(stubbed, work(stubbed, "b2")))
    assert scores(stubbed) == {"a1": "5.0", "b2": "3.0"}


def test_an_old_download_given_again_does_not_undo_a_resubmission(stubbed):
    for double in ("1", "double = 2 * z", "1"):
        file = {"Jo Ng_13_assignsubmission_file/q.ipynb": work(stubbed, "a1", double=double)}
        grade(stubbed, "quick", downloaded(stubbed, file))
    assert scores(stubbed) == {"a1": "3.0"}


def test_a_later_file_that_cannot_be_marked_leaves_the_earlier_marked(stubbed):
    grade(stubbed, "quick", downloaded(stubbed, {"jo_11_901_q.ipynb": work(stubbed, "a1")}))
    grade(stubbed, "quick", downloaded(stubbed, {"jo_11_902_q.pdf": b"pdf"}))
    assert scores(stubbed) == {"a1": "3.0", "jo_11_902_q.pdf": ""}
    assert "jo_11_902_q.pdf came later" in rows(stubbed)["a1"]["note"]


def test_a_newcomer_with_a_marked_id_is_listed_until_a_roster_settles_it(stubbed):
    grade(
        stubbed,
        "quick",
        downloaded(stubbed, {"jo_11_901_q.ipynb": work(stubbed, "a1", double="1")}),
    )
    mark_by_hand(stubbed, "a1", 2)
    grade(stubbed, "quick", emailed(stubbed, work(stubbed, "a1"), "again.ipynb"))
    assert scores(stubbed) == {"a1": "2.0", "again.ipynb": ""}
    grade(stubbed, "quick", roster=roster(stubbed, "name,id\n11,a1\nagain.ipynb,a1\n"))
    assert scores(stubbed) == {"a1": "5.0"}


def test_a_skipped_copiers_hand_marks_go_to_nobody_else_and_come_back(stubbed):
    grade(stubbed, "quick", downloaded(stubbed, {"copier_12_902_q.ipynb": work(stubbed, "a1")}))
    mark_by_hand(stubbed, "a1", 2)
    owner = downloaded(stubbed, {"owner_11_901_q.ipynb": work(stubbed, "a1")})
    grade(stubbed, "quick", owner, roster(stubbed, "name,id\nCopier,skip\n"))
    assert scores(stubbed) == {"a1": "3.0", "a1-skipped-1": ""}
    grade(stubbed, "quick", roster=roster(stubbed, "name,id\nCopier,b2\n"))
    assert scores(stubbed) == {"a1": "3.0", "b2": "5.0"}


def test_two_students_who_typed_each_others_id_swap_marks(stubbed):
    files = {"al_11_901_q.ipynb": work(stubbed, "b2"), "bo_12_902_q.ipynb": work(stubbed, "a1")}
    grade(stubbed, "quick", downloaded(stubbed, files))
    mark_by_hand(stubbed, "b2", 1)
    mark_by_hand(stubbed, "a1", 2)
    grade(stubbed, "quick", roster=roster(stubbed, "name,id\nAl,a1\nBo,b2\n"))
    assert scores(stubbed) == {"a1": "4.0", "b2": "5.0"}


@pytest.mark.parametrize("name", ["aux", "NUL", "con.1", "com1", "Lpt9", "prn"])
def test_a_name_that_windows_reserves_is_no_id_and_no_folder(stubbed, name):
    assert not is_usable_id(name) and is_usable_id(f"{name[:3]}el")
    (problem,) = taken_in(stubbed, {f"{name}/{name}.ipynb": work(stubbed, name)}).values()
    assert "Give the right one in a roster" in problem
    assert (stubbed / f"received/quick/1/_{name}/_{name}.ipynb").is_file()
    with pytest.raises(CourseError, match="can name a folder on any system"):
        read_roster(roster(stubbed, f"name,id\nJo,{name}\n"))


@pytest.mark.parametrize(
    "text",
    [
        'name,id\n"Doe, Jane",007\n',
        "\ufeffClass list\r\n\r\nStudent ID;Full name;Email\r\n 007 ;Jane Doe;j@x\r\n;;\r\n",
        "First name,Surname,ID number\nJane,Doe,007\n",
        "ID\tName\n007\t11\n",
    ],
)
def test_a_roster_is_read_as_people_save_it(stubbed, text):
    other = {"doejanet_111_9_q.ipynb": work(stubbed, "b2")}
    for file in ("doejane_11_9_q.ipynb", "Jane Doe_11_assignsubmission_file_q.ipynb"):
        shutil.rmtree(stubbed / "received", ignore_errors=True)
        shutil.rmtree(stubbed / "submitted", ignore_errors=True)
        assert sorted(taken_in(stubbed, {file: work(stubbed, "")} | other, text).values()) == [
            "007",
            "b2",
        ]


def test_everyone_on_a_roster_has_a_row_with_their_name(stubbed):
    listed = roster(stubbed, 'name,id\nJane Doe,a1\n"Ng, Zoë",b2\n=Eve,c3\n')
    grade(stubbed, "quick", emailed(stubbed, work(stubbed, "a1")), listed)
    found = {
        s: (row["last_name"], row["first_name"], row["score"]) for s, row in rows(stubbed).items()
    }
    assert found == {"a1": ("Doe", "Jane", "3.0"), "b2": ("Ng", "Zoë", ""), "c3": ("'=Eve", "", "")}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"who,id\nJo,1", "columns name and id"),
        (b"name,id\nJo,", "line 2, needs a name and an ID"),
        (b"name,id\nDoe, Jo,1", "line 2, has more cells"),
        (b"name,id\nJo,1.23E+11", "Write it as text"),
        (b"name,id\nZo\xeb,1", "CSV UTF-8"),
    ],
)
def test_a_faulty_roster_is_refused(content, message, tmp_path):
    (path := tmp_path / "roster.csv").write_bytes(content)
    with pytest.raises(CourseError, match=message):
        read_roster(path)


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("Oct 9, 2027 930 PM", "Oct 10, 2027 1022 AM"),
        ("October 9, 2027 930 PM", "October 10, 2027 1022 AM"),
        ("Sept. 9, 2027 9:30 p.m.", "Sept. 10, 2027 10:22 a.m."),
        ("13 September 2027 1210 AM", "13 September 2027 110 AM"),
        ("13 September, 2027 930", "13 September, 2027 1510"),
        ("Jan 15, 2027 1110\u202fAM", "Jan 15, 2027 310\u202fPM"),
    ],
)
@pytest.mark.parametrize("joint", ["/", " - "], ids=["folders", "files"])
def test_brightspaces_latest_attempt_is_marked_however_it_is_dated(stubbed, earlier, later, joint):
    files = {
        f"51-908 - Di Ng - {earlier}{joint}q.ipynb": work(stubbed, "d4", double="1"),
        f"51-908 - Di Ng - {later}{joint}q - final.ipynb": work(stubbed, "d4"),
    }
    ((file, student),) = taken_in(stubbed, files).items()
    assert file.endswith("final.ipynb") and student == "d4"


def test_attempts_whose_dates_cannot_be_read_are_not_guessed_at(stubbed):
    files = {
        "51-908 - Di Ng - Okt 9, 2027 930 PM/q.ipynb": work(stubbed, "d4", double="1"),
        "51-908 - Di Ng - Okt 10, 2027 930 PM/q.ipynb": work(stubbed, "d4"),
    }
    assert ["skip one of them" in fate for fate in taken_in(stubbed, files).values()] == [True] * 2


@pytest.mark.parametrize("who", ["Di Ng-Li ", "dng01 Di Ng-Li ", "N0123456 - Di Ng-Li"])
def test_a_username_before_a_brightspace_name_is_no_part_of_it(stubbed, who):
    file = f"51-908 - {who}- Jan 15, 2027 905 PM - q.ipynb"
    assert taken_in(stubbed, {file: work(stubbed, "")}, "name,id\nDi Ng-Li,d4\n") == {file: "d4"}


@pytest.mark.parametrize("title", ["Set 1", "set_1"])
def test_blackboard_usernames_that_end_alike_are_different_students(stubbed, title):
    jo, al = (f"{title}_{user}_attempt_2027-01-15-22-10-05" for user in ("j_doe", "a_doe"))
    files = {f"{jo}_q.ipynb": work(stubbed, ""), f"{al}.txt": b"Name: Al", f"{al}_q.pdf": b"pdf"}
    assert taken_in(stubbed, files, "name,id\nj_doe,a1\n") == {
        f"{jo}_q.ipynb": "a1",
        f"{al}_q.pdf": "no notebook was handed in",
    }
