"""Validates file names, and creates files atomically."""

import ntpath
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
lazy import fcntl

from repairbay.core.errors import BadInput
from repairbay.core.text import escape_unprintable

SUFFIX = ".repairbay"
RESERVED_CHARACTERS = r'[\x00-\x1f\\/:*?"<>|]'

FilePath = str | os.PathLike[str]


def add_default_suffix(path: FilePath) -> Path:
    """Append `SUFFIX` unless `path` has an extension. The period in 'Session 3.5' or 'St. Elmo' starts none."""
    return Path(path) if Path(path).suffix[1:2].isalpha() else Path(f"{os.fspath(path)}{SUFFIX}")


def require_portable_name(path: FilePath) -> None:
    """Raise BadInput if Windows reserves the last component of `path`. Call it before creating any file.

    It applies on every platform, because files are copied between computers. On Windows, `Con` is the console, and
    `a: b` is a hidden data stream or a path on drive A.
    """
    # Path.name would drop the drive from a drive-relative path such as "a: b".
    name = os.fspath(path).replace(os.sep, "/").rstrip("/").rpartition("/")[2]
    if re.search(RESERVED_CHARACTERS, name):
        reason = 'It must not contain a control character or any of \\ / : * ? " < > |'
    elif not ntpath.isreserved(name):
        return
    elif name.endswith((".", " ")):
        reason = "It must not end with a period or a space"
    else:
        reason = f"Windows reserves {name.partition('.')[0].strip()} for a device"
    raise BadInput(f"{escape_unprintable(name)} cannot be the name of a file. {reason}. Choose another name.")


def make_portable_stem(stem: str) -> str:
    """Return `stem`, changed if necessary so that a name that starts with it passes `require_portable_name`."""
    stem = re.sub(RESERVED_CHARACTERS, "_", stem)
    return f"_{stem}" if ntpath.isreserved(f"{stem}_") else stem


def write_new_file(path: Path, content: bytes) -> None:
    """Atomically create `path` with `content`. Raise BadInput if it exists or cannot be written."""
    require_portable_name(path)
    name = escape_unprintable(str(path))
    try:
        if _path_exists(path):
            raise FileExistsError
        if _path_exists(Path(f"{path}-journal")):
            # SQLite would roll this hot journal back into the new file.
            raise BadInput(f"{name}-journal belongs to an earlier campaign of that name. Choose another name.")
        _write_atomically(path, content)
    except FileExistsError:
        raise BadInput(f"{name} already exists. Choose another name.") from None
    except OSError as error:
        raise BadInput(f"{name} cannot be made: {error.strerror}.") from None
    except ValueError:
        raise BadInput(f"{name} cannot be the name of a file.") from None


def _path_exists(path: Path) -> bool:
    with suppress(FileNotFoundError):
        path.lstat()
        return True
    return False


def _sync_descriptor(descriptor: int) -> None:
    """Flush `descriptor` to the storage medium. On macOS, fsync stops at the drive's volatile cache."""
    if sys.platform == "darwin":
        with suppress(OSError):  # network file systems do not support F_FULLFSYNC
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _write_atomically(path: Path, content: bytes) -> None:
    temporary_path = path.with_name(f".repairbay-{os.urandom(6).hex()}.part")
    try:
        with temporary_path.open("xb") as file:
            file.write(content)
            file.flush()
            _sync_descriptor(file.fileno())
        try:
            os.link(temporary_path, path)
        except OSError:
            # FAT has no hard links. A rename would overwrite, so the name is first created exclusively.
            path.touch(exist_ok=False)
            temporary_path.replace(path)
    finally:
        with suppress(OSError):
            temporary_path.unlink()
    # The directory entry must survive a power failure too. Windows cannot open a directory, and does not need to.
    with suppress(OSError):
        directory_descriptor = os.open(path.parent, os.O_RDONLY)
        try:
            _sync_descriptor(directory_descriptor)
        finally:
            os.close(directory_descriptor)
