"""Hand marks, late penalties and feedback, through a term."""

import hashlib
import json
import time

import nbformat
import pytest
from bs4 import BeautifulSoup
from classroom import (
    configure,
    downloaded,
    feedback,
    gradebook,
    mark_by_hand,
    roster,
    rows,
    scores,
    submit,
    work,
)
from nbconvert.filters import markdown2html
from submissions import add

from hdreg._errors import CourseError
from hdreg.grading.grading import grade


def test_a_second_run_keeps_hand_marks_and_refreshes_what_changed(stubbed, capsys):
    submit(stubbed, "a1", work(stubbed, "a1", double="double = 1"))
    grade(stubbed, "quick")
    mark_by_hand(stubbed, "a1", 1.5)
    grade(stubbed, "quick")
    assert "Running 0 of 1" in capsys.readouterr().out
    assert scores(stubbed) == {"a1": "1.5"} and "Score: 1.5 / 5" in feedback(stubbed, "a1")

    submit(stubbed, "a1", work(stubbed, "a1"))
    grade(stubbed, "quick")
    assert scores(stubbed) == {"a1": "4.5"} and "Score: 4.5 / 5" in feedback(stubbed, "a1")
    assert rows(stubbed)["a1"]["note"] == ""  # the written answer is as it was

    submit(stubbed, "a1", {})
    grade(stubbed, "quick")
    assert scores(stubbed) == {"a1": ""} and not (stubbed / "feedback" / "a1").exists()


def test_a_hand_mark_for_earlier_work_is_flagged_until_that_mark_is_looked_at(stubbed):
    submit(stubbed, "a1", work(stubbed, "a1", double="double = 1"))
    grade(stubbed, "quick")
    mark_by_hand(stubbed, "a1", 1, "double-test")
    mark_by_hand(stubbed, "a1", 2)
    submit(stubbed, "a1", work(stubbed, "a1", why="I forget.", double="double = 3"))
    grade(stubbed, "quick")
    assert rows(stubbed)["a1"]["note"].count("has changed since it was marked by hand") == 2
    mark_by_hand(stubbed, "a1", 0.5)
    grade(stubbed, "quick", fresh=True)
    assert rows(stubbed)["a1"]["note"] == "double-test has changed since it was marked by hand"
    mark_by_hand(stubbed, "a1", 1, "double-test")  # Resolve
    grade(stubbed, "quick")
    assert (scores(stubbed), rows(stubbed)["a1"]["note"]) == ({"a1": "1.5"}, "")


def test_a_pass_replaces_an_overruling_which_returns_with_its_work(stubbed):
    submit(stubbed, "a1", wrong := work(stubbed, "a1", double="double = 1"))
    grade(stubbed, "quick")
    assert "Doubling: 0 / 3\nNo marks: Wrong." in feedback(stubbed, "a1")
    mark_by_hand(stubbed, "a1", 2, "double-test")
    grade(stubbed, "quick")
    assert "Doubling: 2 / 3" in feedback(stubbed, "a1") and "No marks" not in feedback(
        stubbed, "a1"
    )

    submit(stubbed, "a1", work(stubbed, "a1"))
    grade(stubbed, "quick")
    mark_by_hand(stubbed, "a1", 1)
    grade(stubbed, "quick")
    assert scores(stubbed) == {"a1": "4.0"} and "replaces the 2" in rows(stubbed)["a1"]["note"]

    submit(stubbed, "a1", wrong)
    grade(stubbed, "quick")
    assert (scores(stubbed), rows(stubbed)["a1"]["note"]) == ({"a1": "3.0"}, "")


def test_marks_taken_off_by_hand_do_not_return_with_a_resubmission(stubbed):
    submit(stubbed, "a1", work(stubbed, "a1"))
    grade(stubbed, "quick")
    mark_by_hand(stubbed, "a1", 0, "double-test")
    submit(stubbed, "a1", work(stubbed, "a1", double="double = 2 * z  # my own"))
    grade(stubbed, "quick")
    assert (
        scores(stubbed) == {"a1": "0.0"}
        and "double-test has changed" in rows(stubbed)["a1"]["note"]
    )


def test_only_a_written_answer_that_is_surely_missing_needs_no_marking(stubbed):
    submit(stubbed, "blank", work(stubbed, "blank", why="YOUR ANSWER HERE"))
    prose = {"cell_type": "markdown", "metadata": {}, "source": "Because."}
    for student, after in [("below", "why-answer"), ("above", "double-test")]:
        add(notebook := work(stubbed, student, why="YOUR ANSWER HERE"), after, prose)
        submit(stubbed, student, notebook)
    grade(stubbed, "quick")
    notes = {student: row["note"] for student, row in rows(stubbed).items()}
    waiting = "1 to mark by hand"
    assert notes == {"blank": "no answer to why", "below": waiting, "above": waiting}
    submit(stubbed, "blank", work(stubbed, "blank"))
    grade(stubbed, "quick")
    assert rows(stubbed)["blank"]["note"] == waiting


def test_a_written_answer_stays_text_and_formulas_need_no_network(stubbed):
    answer = (
        "We have s<n but p>n, **always**.\n\n<script>wallaby()</script>\n\n"
        r"$\beta_1 < \text{<img src=x>} \href{javascript:wallaby()}{y}$ [z](javascript:wallaby())"
    )
    submit(stubbed, "a1", work(stubbed, "a1", why=answer))
    grade(stubbed, "quick")
    marked = nbformat.read(stubbed / "autograded/a1/quick/quick.ipynb", 4)
    formgrader = "".join(markdown2html(c.source) for c in marked.cells if c.cell_type == "markdown")
    page = (stubbed / "feedback/a1/quick/quick.html").read_text("utf-8")
    for markup in (formgrader, page):
        soup = BeautifulSoup(markup, "lxml")
        assert "We have s<n but p>n, always." in soup.text and "<script>wallaby()" in soup.text
        assert [math.text[:3] for math in soup.select("math")] == ["z1", "β1<"]
        assert not soup.select("script, img, link, [href^=javascript]")
    assert "Doubling" in page and "Question A: not yet marked" in page and "Test cell" not in page
    assert "wombat" in formgrader and "wombat" not in page


@pytest.fixture
def strict(stubbed):
    """A set with a due date, and no marks for late work."""
    configure(stubbed, 'c.LateSubmissionPlugin.penalty_method = "zero"')
    with gradebook(stubbed) as book:
        book.update_or_create_assignment("quick", duedate="2027-01-15 12:00:00 UTC")
    return stubbed


def extend(stubbed, student, days):
    with gradebook(stubbed) as book:
        book.grant_extension("quick", student, days=days)


def test_a_penalty_follows_hand_marks_and_extensions(strict):
    submit(strict, "a1", work(strict, "a1"))
    (strict / "submitted/a1/quick/timestamp.txt").write_text("2027-01-17 11:00:00 UTC")
    grade(strict, "quick")
    mark_by_hand(strict, "a1", 2)
    for days, score in [(0, "0.0"), (1, "0.0"), (2, "5.0"), (0, "0.0")]:
        extend(strict, "a1", days)
        grade(strict, "quick")
        assert scores(strict) == {"a1": score}
    assert "Score: 0 / 5" in feedback(strict, "a1") and "Handed in late" in feedback(strict, "a1")


def test_canvas_says_what_is_late(strict):
    files = {f"s_LATE_{n}_90_q.ipynb": work(strict, f"s{n}") for n in (1, 2, 3)}
    grade(strict, "quick", downloaded(strict, files))
    assert scores(strict) == {"s1": "0.0", "s2": "0.0", "s3": "0.0"}
    in_time = downloaded(strict, {"s_3_90_q.ipynb": work(strict, "s3")})
    grade(strict, "quick", in_time, extensions=[("S2", 0.5)])
    assert scores(strict) == {"s1": "0.0", "s2": "3.0", "s3": "3.0"}


def test_moodles_worksheet_says_how_late(strict):
    sheet = (
        "Identifier,Full name,ID number,Status,Grade,Last modified (grade)\n"
        "Participant 13,Jo Ng,a1,Submitted for grading - 1 day 3 hours late,,-\n"
    )
    file = {"Jo Ng_13_assignsubmission_file/q.ipynb": work(strict, "a1")}
    grade(strict, "quick", downloaded(strict, file), roster(strict, sheet))
    assert "late by 1 day, 3:00:00, which costs 3" in rows(strict)["a1"]["note"]


@pytest.fixture
def six_hours_behind_utc():
    if not hasattr(time, "tzset"):
        pytest.skip("The time zone cannot be set here.")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", "CST6")
        time.tzset()
        yield
    time.tzset()


def test_blackboards_and_brightspaces_names_say_how_late(strict, six_hours_behind_utc):
    with gradebook(strict) as book:
        book.update_or_create_assignment("quick", duedate="2027-01-15 23:59:00 America/Chicago")
    files = {
        "Quick_jo_attempt_2027-01-15-23-58-00_q.ipynb": work(strict, "a1"),
        "Quick_al_attempt_2027-01-16-00-59-00_q.ipynb": work(strict, "b2"),
        "51-908 - Di Ng - Jan 15, 2027 1159 PM/q.ipynb": work(strict, "c3"),
        "52-908 - Mo Ek - Jan 15, 2027 1100 PM/q.ipynb": work(strict, "d4", why="So."),
        "52-908 - Mo Ek - Jan 16, 2027 1205 AM/late.ipynb": work(strict, "d4"),
    }
    grade(strict, "quick", downloaded(strict, files))
    assert scores(strict) == {"a1": "3.0", "b2": "0.0", "c3": "3.0", "d4": "0.0"}
    assert "late by 1:00:00 (its name's 00:59 is taken as CST)" in rows(strict)["b2"]["note"]
    skipping = roster(strict, "name,id\nlate.ipynb,skip\n")
    grade(strict, "quick", roster=skipping, extensions=[("b2", 1)])
    assert set(scores(strict).values()) == {"3.0"}


def test_an_extension_may_be_given_before_the_work_comes_in(strict, capsys):
    grade(strict, "quick", extensions=[("A1", 2), ("b2", 2)])
    assert "a1 has no marked work yet" in capsys.readouterr().out
    grade(strict, "quick", extensions=[("b2", 0)])
    files = {f"s_LATE_{s[1]}_90_q.ipynb": work(strict, s) for s in ("a1", "b2")}
    grade(strict, "quick", downloaded(strict, files))
    assert scores(strict) == {"a1": "3.0", "b2": "0.0"}


def test_an_extension_may_name_any_of_a_students_ids(strict):
    sheet = "Student,ID,SIS User ID,SIS Login ID,Section\nJo,11,0071,jd1,A\n"
    file = downloaded(strict, {"jo_LATE_11_90_q.ipynb": work(strict, "jd1")})
    grade(strict, "quick", file, roster(strict, sheet), extensions=[("0071", 1)])
    assert scores(strict) == {"jd1": "3.0"}


@pytest.mark.parametrize("days", [20270117, float("nan")])
def test_an_extension_that_is_no_number_of_days_is_refused(strict, days):
    with pytest.raises(CourseError, match="must be in days"):
        grade(strict, "quick", extensions=[("a1", days)])


def test_a_folder_of_version_2_keeps_its_marks_its_owners_and_its_warnings(stubbed):
    """The files are laid out, and the record is written, as version 2 did it."""
    notebook = work(stubbed, "a11")
    submit(stubbed, "a1", notebook)
    grade(stubbed, "quick")
    mark_by_hand(stubbed, "a1", 2)
    (stubbed / "received/quick").mkdir(parents=True)
    content = json.dumps(notebook).encode()
    (stubbed / "received/quick/Jo Ng_13_assignsubmission_file_q.ipynb").write_bytes(content)
    record = {
        "roster": [["Jo Ng", "a1"]],
        "placed": {"a1": hashlib.sha256(content).hexdigest()},
        "senders": {"a1": "Jo Ng 13"},
        "stamps": {"a1": "0"},
        "works": {"a1": "0"},
        "outdated": {"a1": {"why": 2.0}},
        "outcomes": [{"student": "a1", "file": "q.ipynb", "problem": "", "notes": []}],
    }
    (stubbed / "submitted/.quick.json").write_text(json.dumps(record))
    again = downloaded(stubbed, {"Jo Ng_13_assignsubmission_file/q.ipynb": notebook})
    grade(stubbed, "quick", again)
    assert scores(stubbed) == {"a1": "5.0"} and "why has changed" in rows(stubbed)["a1"]["note"]
    grade(stubbed, "quick", roster=roster(stubbed, "name,id\nJo Ng,b2\n"))
    assert scores(stubbed)["b2"] == "5.0" and not (stubbed / "submitted/a1").exists()
