"""Pack the running copy of hdreg as a wheel, since it is not on PyPI."""

import base64
import hashlib
import re
import zlib
from collections.abc import Mapping
from importlib.metadata import distribution
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from packaging.requirements import Requirement

from hdreg._config.paths import KEYS, PACKAGE, PACKAGED_COURSE
from hdreg.book.course import source_files

_INSTALLED = distribution("hdreg")
# What the chapters import. The rest of the requirements only build the book. The kernel is
# not among them: it comes with Jupyter, and Colab's must not be replaced while it runs.
_FOR_READERS = {
    *("ipython", "matplotlib", "numba", "numpy", "pandas", "platformdirs", "pooch"),
    *("pydantic", "python-calamine", "pyyaml", "scikit-learn", "scipy", "seaborn", "statsmodels"),
    *("lazy-loader", "narwhals", "psutil", "tqdm", "jinja2", "threadpoolctl", "xlsxwriter"),
}
# The two wheels have one name, so pip puts either in the other's place.
_NO_BUILDER = b"""def main():
    raise SystemExit(
        "This environment holds the students' hdreg, which cannot build or grade a course. If it "
        "held the builder, installing the notebooks replaced that. To put it back, run `python -m "
        "pip install -r requirements.txt` in your course's folder, or `make -B setup` in a clone. "
        "Give the notebooks an environment of their own."
    )


if __name__ == "__main__":
    main()
"""


def write_archive(path: Path, members: Mapping[str, bytes]) -> None:
    """Write a zip file, with fixed dates so that builds repeat."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with ZipFile(path, "w") as archive:
        for name, data in members.items():
            entry = ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, ZIP_DEFLATED)


def write_builder_wheel(folder: Path) -> Path:
    """Write a wheel that can build a course, and holds none of its own."""
    files = _package_files(without={"_course"})
    files["_course/requirements.txt"] = (PACKAGED_COURSE / "requirements.txt").read_bytes()
    return _write(folder, files, _INSTALLED.requires or [])


def write_reader_wheel(
    folder: Path, keys: Mapping[str, bytes], settings: Mapping[str, bytes]
) -> Path:
    """Write a wheel for students, with these answer keys, and no chapters or build tools."""
    files = _package_files(without={"book", "grading", "_course"})
    files |= {f"_course/{name}": data for name, data in settings.items()}
    files |= {f"_course/{KEYS}/{name}": source for name, source in keys.items()}
    files["__main__.py"] = _NO_BUILDER
    wanted = [str(r) for r in map(Requirement, _INSTALLED.requires or []) if r.name in _FOR_READERS]
    return _write(folder, files, wanted)


def _package_files(without: set[str]) -> dict[str, bytes]:
    names = [file.relative_to(PACKAGE) for file in source_files(PACKAGE)]
    return {n.as_posix(): (PACKAGE / n).read_bytes() for n in names if n.parts[0] not in without}


def _write(folder: Path, files: dict[str, bytes], requirements: list[str]) -> Path:
    # Only the data that a loader names, since a course may keep answers in the same folder.
    loaders = "".join(file.read_text("utf-8") for file in sorted(PACKAGE.glob("datasets/*.py")))
    data_sets = re.findall(r'PACKAGED_COURSE / "data" / "(.+?)"', loaders)
    for name in (*data_sets, "README.md", "GPL-2.txt"):
        files[f"_course/data/{name}"] = (PACKAGED_COURSE / "data" / name).read_bytes()
    files["_course/LICENSE"] = (PACKAGED_COURSE / "LICENSE").read_bytes()
    # pip ignores a wheel whose version is installed, so the version must follow the contents.
    contents = zlib.crc32(b"".join(files.values()))
    version = f"{_INSTALLED.version.partition('+')[0]}+c{contents:08x}"
    path = folder / f"hdreg-{version}-py3-none-any.whl"
    fields = ("Metadata-Version", "Name", "Summary", "Requires-Python", "Provides-Extra")
    metadata = [f"{f}: {value}" for f in fields for value in _INSTALLED.metadata.get_all(f, [])]
    metadata += [f"Version: {version}", *(f"Requires-Dist: {each}" for each in requirements)]
    about = {
        "METADATA": "\n".join(metadata) + "\n",
        "WHEEL": "Wheel-Version: 1.0\nGenerator: hdreg\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "[console_scripts]\nhdreg = hdreg.__main__:main\n",
    }
    info = f"hdreg-{version}.dist-info"
    members = {f"hdreg/{name}": data for name, data in files.items()}
    members |= {f"{info}/{name}": text.encode() for name, text in about.items()}
    record = [f"{name},sha256={_hash(data)},{len(data)}\n" for name, data in members.items()]
    members[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()
    write_archive(path, members)
    return path


def _hash(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
