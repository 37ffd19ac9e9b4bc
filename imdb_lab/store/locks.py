"""File locks, which the system frees when their process dies. Some network drives have none."""

import errno
from contextlib import suppress
from functools import cache
from pathlib import Path
from uuid import uuid4

from filelock import BaseFileLock, FileLock, Timeout

UNSUPPORTED = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP, errno.EOPNOTSUPP)
NO_LOCKS = (
    "{folder} is on a drive without file locks, so sweeps there can't see each other. Run one at "
    "a time, or give --out a folder on a local disk."
)


@cache
def has_locks(folder: Path) -> bool:
    unused = folder / f".trial-{uuid4().hex[:8]}.lock"  # a name that nothing tidies away meanwhile
    try:
        with FileLock(unused, timeout=0, fallback_to_soft=False):
            return True
    except OSError as error:
        if error.errno in UNSUPPORTED:
            return False
        raise
    finally:
        with suppress(OSError):
            unused.unlink()


def try_lock(path: Path) -> BaseFileLock | None:
    """None if someone else holds it. Where there are no locks, one that isn't locked."""
    # A soft lock is a marker file, which would outlive a killed sweep and block its run for ever.
    lock = FileLock(path, fallback_to_soft=False)
    try:
        lock.acquire(blocking=False)
    except OSError as error:
        if has_locks(path.parent):
            if isinstance(error, Timeout):
                return None
            raise
    return lock
