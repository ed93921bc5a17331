"""Writes the texts of the back ends' `advice` files as a table for the plugin: see analysis/model/backend_text.h."""
from pathlib import Path

from annotations import AnnotationError, logical_lines, read_annotations
from c_text import BANNER, indent, string


def read_advice(path: Path) -> dict[str, str]:
    texts: dict[str, str] = {}
    for place, line in logical_lines(path) if path.exists() else ():
        key, *words = line.split()
        if not words or key in texts:
            raise AnnotationError(f"{place}: '{key}' {'is given twice' if words else 'has no text'}")
        texts[key] = " ".join(words)
    return texts


def source(folders: list[Path]) -> str:
    rows = []
    for folder in folders:
        name = read_annotations(folder / "annotations").name
        rows += [f"{{{string(name)}, {string(key)}, {string(text)}}},"
                 for key, text in read_advice(folder / "advice").items()]
    return "\n".join([BANNER, '#include "model/backend_text.h"', "", "const struct backend_text backend_texts[] = {",
                      *indent([*rows, "{0},"]), "};"]) + "\n"
