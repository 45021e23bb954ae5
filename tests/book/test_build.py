"""The build is strict, and never stale."""

import os
import re
import shutil
from importlib.metadata import metadata
from urllib.parse import unquote

from packaging.specifiers import SpecifierSet
from sandbox import snapshot
from workbooks import save, simulated_rows

from hdreg.datasets.locate import NAME


def ran(output):
    return sorted(re.findall(r"^Ran (\S+)", output, re.M))


def assert_equals_a_clean_build(mini, build):
    incremental = snapshot(mini.site)
    shutil.rmtree(mini.root / "_build")
    build()
    clean = snapshot(mini.site)
    assert [name for name in incremental | clean if incremental.get(name) != clean.get(name)] == []


def test_edits_rerun_only_what_changed_and_equal_a_clean_jupyter_book_build(mini):
    assert ran(mini.build()) == ["01-one", "02-two"]
    assert "Nothing has changed" in mini.build()

    mini.edit("chapters/02-two.md", "# Two", "# Deux")
    assert ran(mini.build()) == []
    assert "Deux</span></a> does not say" in mini.page("chapters/01-one")

    mini.edit("chapters/01-one.md", "1 / 3", "1 / 4")
    mini.edit("chapters/01-one.md", "[6, 7, echidna]", "[echidna, 7]")
    assert ran(mini.build()) == ["01-one"]
    assert "0.500" in mini.page("chapters/01-one")
    assert_equals_a_clean_build(mini, mini.jupyter_book)


def test_changing_the_data_and_removing_a_chapter_equal_a_clean_build(mini):
    mini.build()
    assert "built on simulated data" in mini.page("chapters/02-two")
    assert "The simulated data have" in mini.page("chapters/02-two")
    assert "simulated" not in mini.page("chapters/01-one")

    save(mini.root / "mine.xlsx", simulated_rows())
    mini.edit("settings/course.yml", "use: simulation", "workbook: mine.xlsx")
    output = mini.build()
    assert ran(output) == ["02-two"]
    assert re.search(r"Does not hold here: chapters/02-two.md.*over a thousand rows", output)
    assert "over a thousand rows" in mini.page("chapters/02-two")
    assert "simulated" not in mini.page("chapters/02-two")

    mini.edit("_toc.yml", "      - file: chapters/02-two\n", "")
    mini.edit("chapters/01-one.md", "{ref}`ch-two`", "it")
    mini.build()
    assert not [name for name in snapshot(mini.site) if "02-two" in name]
    assert_equals_a_clean_build(mini, mini.build)


def test_a_broken_reference_fails_every_time_and_leaves_the_good_site(mini):
    mini.build()
    good = snapshot(mini.site)
    mini.edit("chapters/02-two.md", "(ch-two)=", "")
    for attempt in (mini.build, mini.jupyter_book):
        assert re.search(r"01-one.md:\d+: .*ch-two", attempt(fails=True))
    assert snapshot(mini.site) == good

    mini.edit("_config.yml", "  config:\n", "  config:\n    suppress_warnings: [ref.ref]\n")
    mini.build()  # Sphinx's own setting still excuses a warning


def test_an_expected_error_is_one_line(mini):
    mini.edit("settings/course.yml", "[]", "[mini-prodcut]")
    assert re.fullmatch(r"Error: .*Did you mean 'mini-product'\?\n", mini.build(fails=True))
    assert snapshot(mini.site) == {}


def test_an_unreadable_workbook_fails_the_build(mini):
    mini.edit("settings/course.yml", "use: simulation", "use: auto")
    mini.write(f"data/{NAME}", "<html>Sign in</html>")
    mini.env = {"HDREG_DATA": "", "HDREG_PLANT": ""}
    assert "cannot be read" in mini.build(fails=True)


def test_the_title_stays_text_and_a_repository_adds_launch_buttons(mini):
    title = "<img src=x onerror=go()> *R* & {{ plant }}"
    mini.edit("settings/course.yml", "A small course", f"'{title}'\nrepository: owner/name")
    mini.build()
    for name, data in snapshot(mini.site).items():
        assert not name.endswith(".html") or b"<img src=x" not in data, name
    assert "&lt;img src=x onerror=go()&gt; *R* &amp; {{ plant }}<a" in mini.page("index")
    assert "github/owner/name/blob/gh-pages/notebooks/01-one.ipynb" in mini.page("chapters/01-one")
    assert "mybinder.org/v2/gh/owner/name/gh-pages" in mini.page("chapters/01-one")
    address = unquote((mini.site / "requirements.txt").read_text().strip())
    assert (
        mini.site / address.removeprefix("https://github.com/owner/name/raw/gh-pages/")
    ).is_file()
    python = (mini.site / "runtime.txt").read_text().removeprefix("python-")
    assert python.strip() in SpecifierSet(metadata("hdreg")["Requires-Python"])


def test_what_sphinx_read_is_tracked_and_fresh_covers_what_cannot_be(mini):
    mini.write("../listing.py", "kookaburra")
    mini.edit("index.md", "Begin", "```{literalinclude} ../listing.py\n```\n\nBegin")
    mini.edit("chapters/01-one.md", '"The end"', "__import__('os').environ['ANIMAL']")
    mini.env["ANIMAL"] = "bilby"
    mini.build()
    mini.write("../listing.py", "cassowary")
    assert ran(mini.build()) == []
    assert "cassowary" in mini.page("index")

    mini.env["ANIMAL"] = "dugong"
    assert "Nothing has changed" in mini.build()
    assert ran(mini.build("--fresh")) == ["01-one", "02-two"]
    assert "dugong" in mini.page("chapters/01-one")


def test_clutter_and_a_long_temporary_path_cost_nothing(mini, tmp_path):
    (temporary := tmp_path / ("long" * 30)).mkdir()
    mini.env["TMPDIR"] = str(temporary)
    for name in ("loop", "chapters/loop", "images/loop"):
        (mini.root / name).symlink_to(mini.root)
    os.mkfifo(mini.root / "recording.mp4")  # whatever opened this would wait for ever
    mini.build()
    mini.write("notes.txt", "Unrelated")
    assert "Nothing has changed" in mini.build()


def test_two_pages_with_one_file_name_get_their_own_notebooks(mini):
    two = (mini.root / "chapters/02-two.md").read_text("utf-8")
    mini.write("extra/01-one.md", two.replace("(ch-two)=", "(ch-extra)=") + "\n{ref}`ch-one`\n")
    mini.edit("_toc.yml", "02-two\n", "02-two\n      - file: extra/01-one\n")
    mini.edit("chapters/01-one.md", "{ref}`ch-two`", "{ref}`ch-extra`")
    mini.build()
    for page, name, code, other in [
        ("chapters/01-one", "01-one", "A third", "extra-01-one"),
        ("extra/01-one", "extra-01-one", "sensors", "01-one"),
    ]:
        notebook = (mini.site / "notebooks" / f"{name}.ipynb").read_text("utf-8")
        assert code in notebook and f"]({other}.ipynb)" in notebook
        assert f"notebooks/{name}.ipynb" in mini.page(page)
