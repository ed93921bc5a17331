"""Programs that tools/setup keeps outside the system's directories."""
import os
from pathlib import Path

import pytest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path(os.environ.get("HOME", "/tmp"), ".cache"), "iprof-c")


def cached(name):
    if not (CACHE / name).is_dir():
        pytest.skip(f"needs {name}, which `tools/setup check` fetches if it can")
    return CACHE / name
