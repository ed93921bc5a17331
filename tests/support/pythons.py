"""The Python interpreters that are traced: Debian's, and those that tools/setup gets from conda-forge.

IPROF_PYTHONS names more, as prefixes separated by colons."""
import os
import re
from pathlib import Path

import pytest

from support.cache import CACHE
from support.product import SOURCE

SCRIPTS = SOURCE / "tests/apps/python"
MORE = [Path(prefix) for prefix in os.environ.get("IPROF_PYTHONS", "").split(":") if prefix]
PREFIXES = {"system": Path("/usr"), **{name: CACHE / f"python-{name}" for name in ("3.9", "3.12", "3.14t")},
            **{prefix.name: prefix for prefix in MORE}}
# conda's OpenCL loader looks for drivers in its own prefix.
VARIABLES = {"OCL_ICD_VENDORS": "/etc/OpenCL/vendors", "PYTHONDONTWRITEBYTECODE": 1}


def python(name):
    path = PREFIXES[name] / "bin/python3"
    if not path.exists():
        pytest.skip(f"{path} is missing: tools/setup gets it with micromamba")
    return path


def script_lines(name):
    """The line numbers of a program's "site: NAME" comments."""
    lines = enumerate((SCRIPTS / name).read_text().splitlines(), 1)
    return {found[1]: number for number, line in lines if (found := re.search(r"(?:#|//) site: (\w+)", line))}
