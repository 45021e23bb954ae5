import re
import shutil
import subprocess
import sys

import pytest
from sandbox import ROOT, Sandbox, snapshot

from hdreg.book.exports.wheel import write_reader_wheel


@pytest.mark.parametrize("option", ["--help", "--version"])
def test_help_and_version_load_nothing_heavy(option):
    command = [sys.executable, "-X", "importtime", "-m", "hdreg", option]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "hdreg" in done.stdout
    assert not [name for name in ("numpy", "pandas", "sphinx", "numba") if name in done.stderr]


def test_data_names_each_source(dow):
    output = Sandbox(ROOT).run("data")
    for fact in ("ISLR2", "Kalivas", "Efron", "Fisher", dow.source, "20 for text in a cell"):
        assert fact in output


def test_init_copies_the_course_but_no_workbook_and_refuses_a_used_folder(mini, tmp_path):
    (mini.root / "settings" / "plant.xlsx").touch()
    mini.run("init", tmp_path / "new")
    files = snapshot(tmp_path / "new")
    assert {"chapters/01-one.md", "keys/mini.py", "keys/ols.py", "instructor/plans.md"} <= set(
        files
    )
    assert not [name for name in files if name.endswith(".xlsx")]
    assert "is not empty" in mini.run("init", tmp_path / "new", fails=True)
    assert snapshot(tmp_path / "new") == files


def test_the_librarys_tests_load_no_builder_and_no_browser():
    options = ["-p", "no:nbval", "--collect-only", "--capture=no", "tests/library"]
    imports = Sandbox(ROOT, {"PYTHONPROFILEIMPORTTIME": "1"}).run(*options, module="pytest")
    modules = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "sklearn" in modules
    assert not modules & {"sphinx", "playwright", "nbformat", "hdreg.book.course"}


def test_mypy_sees_real_types_in_the_students_wheel(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    packages = next(tmp_path.glob("env/**/site-packages"))
    shutil.unpack_archive(write_reader_wheel(tmp_path, {}, {}), packages, "zip")
    code = """\
import hdreg
from hdreg import subset_path
reveal_type(subset_path)
reveal_type(hdreg.datasets.load_credit())
reveal_type(hdreg.__version__)
"""
    python = next(tmp_path.glob("env/[bS]*/python*"))
    reader = Sandbox(tmp_path, {"PYTHONPATH": ""})
    seen = reader.run("--python-executable", python, "-c", code, module="mypy")
    assert re.search(r'(?s)-> hdreg.subsets.path.\w+".*dataset.Dataset".*str"', seen), seen


def test_every_data_set_loads_from_the_students_wheel(tmp_path):
    shutil.unpack_archive(write_reader_wheel(tmp_path, {}, {}), tmp_path, "zip")
    script = """\
from hdreg.datasets import r_results, tables
for name, load in (vars(tables) | vars(r_results)).items():
    if name.startswith("load_"):
        load()
print(tables.PACKAGED_COURSE)
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert printed.strip() == str(tmp_path / "hdreg" / "_course")


def test_what_readers_import_never_imports_the_builder():
    package = ROOT / "src" / "hdreg"
    tools = {*package.glob("book/**/*.py"), *package.glob("grading/**/*.py")}
    modules = set(package.rglob("*.py")) - tools
    importers = [file.name for file in modules if "hdreg.book" in file.read_text("utf-8")]
    assert importers == ["__main__.py"]
