#!/usr/bin/env python3
"""Checks that the folders of interceptors/core form layers: each includes only itself and those below it."""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Lowest first. docs/develop/architecture.md says what each holds.
LAYERS = ["guest", "link", "record", "stacks", "device", "markers", "interpose"]
INCLUDE = re.compile(r'\s*#\s*include\s*"([^"]+)"')


def faults(core: Path) -> Iterator[str]:
    for path in sorted(core.rglob("*.[ch]")):
        layer = path.relative_to(core).parts[0]
        if layer not in LAYERS:
            yield f"{path}: core/{layer} is no layer. Add it to LAYERS in tools/check_layers.py."
            continue
        allowed = ("iprof/", *(f"core/{lower}/" for lower in LAYERS[:LAYERS.index(layer) + 1]))
        for number, line in enumerate(path.read_text().splitlines(), 1):
            include = INCLUDE.match(line)
            if include and (not include[1].startswith(allowed) or ".." in include[1]):
                yield f"{path}:{number}: core/{layer} includes {include[1]}. It may include {' '.join(allowed)}"


def main() -> int:
    core = Path(sys.argv[1])
    found = list(faults(core)) if core.is_dir() else [f"{core}: no such folder"]
    for fault in found:
        print(fault, file=sys.stderr)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
