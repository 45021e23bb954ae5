"""Cache keys, and entries with a checksum, so that a damaged or half-written one is absent."""

import hashlib
import pickle
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def digest(parts: Iterable[str | bytes | Path]) -> str:
    """Hash strings, bytes, and the names and contents of files."""
    total = hashlib.sha256()
    for part in parts:
        data = part.name.encode() + part.read_bytes() if isinstance(part, Path) else part
        total.update(hashlib.sha256(data.encode() if isinstance(data, str) else data).digest())
    return total.hexdigest()[:32]


def recall(entry: Path) -> Any:
    """Return the value kept in `entry`, or None unless it is there and whole."""
    try:
        checksum, _, data = entry.read_bytes().partition(b"\n")
    except FileNotFoundError:
        return None
    return pickle.loads(data) if checksum == digest(["pickle", data]).encode() else None


def keep(entry: Path, value: object) -> None:
    entry.parent.mkdir(parents=True, exist_ok=True)
    data = pickle.dumps(value)
    entry.write_bytes(b"%b\n%b" % (digest(["pickle", data]).encode(), data))
