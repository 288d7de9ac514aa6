"""Output files."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress

from legos_py.logic.source import InputError


def write_atomic(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Afterwards the file has all of `content`, or is as it was. Text is written as UTF-8."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            # A pipe or a device cannot be replaced.
            with open(path, "wb") as file:
                file.write(data)
        else:
            _replace(os.path.realpath(path), data)
    except (OSError, ValueError) as error:
        raise InputError.at(None, f"cannot write {path}: {getattr(error, 'strerror', error)}") from None


def _replace(target: str, data: bytes) -> None:
    draft = os.path.join(os.path.dirname(target), f".legos-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, draft)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)
