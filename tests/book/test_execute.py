"""What runs again, and what fails the run."""

import shutil

import pytest
from sandbox import ROOT, Sandbox
from workbooks import save, simulated_rows

from hdreg._errors import CourseError
from hdreg.book.execute import execute, load

ONE, TWO = "chapters/01-one", "chapters/02-two"
OWN_FILES = {
    "helpers/lab.py": "from hdreg.datasets import load_plant as plant  # old",
    "helpers/unused.py": "# old",
    "chapters/beside.csv": "old",
    "data/batches/1.csv": "old",
    "data/native.parquet": "old",
    "data/unused.csv": "old",
    "../outside.txt": "old",
}
READS_THEM = """\
import os, pathlib
from helpers import lab
from hdreg.plots import use_style

use_style()
plant = lab.plant()
folder = pathlib.Path.cwd()
for file in [folder / "chapters" / "beside.csv", *folder.glob("data/batches/*.csv")]:
    file.read_text()
pathlib.Path(os.pardir, "outside.txt").read_text()
os.path.getsize("data/native.parquet")
pathlib.Path("scratch.txt").write_text("old")
pathlib.Path("scratch.txt").read_text()
try:
    import extras
except ImportError:
    pass
"""


def stale(mini):
    course = mini.course()
    return [name for name in (ONE, TWO) if not load(course, course.pages[name])]


def run(mini, name=ONE):
    course = mini.course()
    execute(course, [course.pages[name]])
    return course.pages[name]


@pytest.fixture(scope="module")
def already_run(tmp_path_factory):
    mini = Sandbox.mini(tmp_path_factory.mktemp("run") / "course")
    for name, text in OWN_FILES.items():
        mini.write(name, text)
    mini.edit(
        f"{TWO}.md", "from hdreg.datasets import load_plant\n\nplant = load_plant()", READS_THEM
    )
    assert [run(mini, name).reads.plant for name in (ONE, TWO)] == [False, True]
    return mini


@pytest.fixture
def moved(already_run, tmp_path):
    """A course that has been run, and then moved with its cache."""
    return Sandbox(shutil.copytree(already_run.root.parent, tmp_path / "moved") / "course")


@pytest.mark.parametrize(
    ("file", "old", "new", "affected"),
    [
        (f"{ONE}.md", "Twice that", "Double", []),
        ("settings/course.yml", "A small course", "Mine", []),
        (f"{ONE}.md", "1 / 3", "1 / 4", [ONE]),
        ("keys/mini.py", "6 * 7", "42", [ONE]),
        ("settings/plot_style.mplstyle", "font.size: 11", "font.size: 12", [TWO]),
        ("scratch.txt", "old", "new", []),
        *((name, "old", "new", [] if "unused" in name else [TWO]) for name in OWN_FILES),
    ],
)
def test_an_edit_makes_stale_just_the_chapters_that_read_it(moved, file, old, new, affected):
    moved.edit(file, old, new)
    assert stale(moved) == affected


@pytest.mark.parametrize(
    ("file", "affected"),
    [("data/batches/2.csv", [TWO]), ("extras.py", [TWO]), ("other.py", []), ("keys/new.py", [])],
)
def test_a_new_file_makes_stale_the_chapters_that_looked_for_it(moved, file, affected):
    moved.write(file, "")
    assert stale(moved) == affected


def test_a_chapter_depends_on_the_modules_and_data_of_hdreg_that_it_used(mini):
    code = "import hdreg; hdreg.datasets.load_credit(); hdreg.check('ols-rse', ...)"
    mini.edit(f"{ONE}.md", 'print("The end")', code)
    read = {mini.root / name for name in run(mini).reads.files}
    used = ["src/hdreg/datasets/tables.py", "src/hdreg/book/kernel.py", "data/credit.csv"]
    unused = ["src/hdreg/variants.py", "src/hdreg/book/build.py", "data/gasoline.csv"]
    assert [n for n in used + unused if ROOT / n in read] == used
    mini.write("keys/ols.py", "")  # which takes the packaged module's place
    assert ONE in stale(mini)


def test_a_folder_that_a_run_made_is_no_input(mini):
    code = "import os, tempfile\nwith tempfile.TemporaryDirectory() as made: os.listdir(made)"
    mini.edit(f"{ONE}.md", 'print("The end")', code)
    run(mini)
    assert ONE not in stale(mini)


def test_a_new_library_version_makes_everything_stale(moved, monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "numpy-9.0.dist-info").mkdir()
    assert stale(moved) == [ONE, TWO]


def test_other_process_data_make_stale_a_chapter_that_loads_them_through_a_helper(moved):
    moved.edit("settings/course.yml", "use: simulation", "workbook: mine.xlsx")
    save(moved.root / "mine.xlsx", simulated_rows())
    assert stale(moved) == [TWO]
    run(moved, TWO)
    assert stale(moved) == []
    save(moved.root / "mine.xlsx", simulated_rows()[:-1])
    assert stale(moved) == [TWO]


def test_a_corrupt_cache_entry_is_run_again(moved):
    (entry,) = (moved.course().runs_folder / "01-one").iterdir()
    entry.write_bytes(entry.read_bytes().replace(b"0.333", b"0.999"))
    assert "0.333" in run(moved).code[0].node.outputs[0].text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("1 / 3", "1 / 0", r"01-one.md:\d+ \(code cell 1\): ZeroDivisionError"),
        ("third < 1", "third > 1", r"code cell 2.*False claim: A third is less than one"),
        ('print("The end")', "import warnings; warnings.warn('old')", "code cell 5.*warned.*old"),
        ('print("The end")', "print(echidna)", "code cell 5.*solution assigns is deleted"),
        ('", ...)', '", 42)', "code cell 3.*starter that passes"),
        ("echidna = 6 * 7", "echidna = 6 + 7", "code cell 4.*fails its check.*You added"),
        ('print("The end")', "import os; os._exit(1)", "code cell 5.*kernel died"),
    ],
)
def test_a_fault_names_its_chapter_and_cell_and_is_not_cached(mini, old, new, message):
    mini.edit(f"{ONE}.md", old, new)
    with pytest.raises(CourseError, match=message):
        run(mini)
    assert ONE in stale(mini)


def test_a_false_claim_about_the_plant_fails_on_dow(mini, dow):
    workbook = Sandbox(ROOT).course(plant="dow").workbook
    mini.edit("settings/course.yml", "use: simulation", f"workbook: '{workbook}'")
    mini.edit(f"{TWO}.md", "> 1000", "< 1000")
    with pytest.raises(CourseError, match="False claim"):
        run(mini, TWO)
