"""Writes the generated part of the interceptors. An API is a folder with `annotations` and `hooks.h`."""
import argparse
import sys
from pathlib import Path

import advice
import catalog
import descriptor
import provider
import wrappers
from annotations import AnnotationError, Annotations, read_annotations
from arguments import read_arguments
from headers import Clang, HeaderError
from model import MAX_APIS, make_api


def open_api(folder: Path, clang_command: list[str]) -> tuple[Annotations, Clang]:
    return read_annotations(folder / "annotations"), Clang(clang_command, folder / "hooks.h")


def write_if_changed(path: Path, text: str) -> None:
    """Leaves the file's time alone otherwise, so that it is not compiled again."""
    if not path.exists() or path.read_text(encoding="utf-8") != text:
        path.write_text(text, encoding="utf-8")


def write_api(output: Path, folder: Path, number: int, parts: int, clang_command: list[str]) -> None:
    annotations, clang = open_api(folder, clang_command)
    arguments = read_arguments(folder / "arguments")
    api = make_api(annotations, number, clang)
    stem = f"generated-{api.name}"
    files = {".c": wrappers.tables(api), ".h": wrappers.header(api), ".map": wrappers.version_script(api),
             "-arguments.c": provider.source(api, arguments)}
    files |= {f"-{part}.c": wrappers.source(api, part, parts) for part in range(parts)}
    for suffix, text in files.items():
        write_if_changed(output / (stem + suffix), text)
    for note in provider.idle_lines(arguments):
        print(f"generate.py: note: {note}", file=sys.stderr)
    clang.write_dependencies(output / f"{stem}.d", output / f"{stem}.c")


def write_catalog(output: Path, folders: list[Path], clang_command: list[str]) -> None:
    apis = [open_api(folder, clang_command) for folder in folders]
    write_if_changed(output / "catalog.c", catalog.catalog(apis))
    write_if_changed(output / "loaded-apis.c", catalog.loaded_apis([annotations.name for annotations, _ in apis]))
    write_if_changed(output / "descriptors.c", descriptor.source([annotations for annotations, _ in apis]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True, help="a directory")
    parser.add_argument("--number", type=int, help="write this one API; without it, the catalog of them all")
    parser.add_argument("--parts", type=int, default=1, help="how many files its wrappers are cut into")
    parser.add_argument("--advice", action="store_true", help="write the texts for the plugin, which needs no headers")
    parser.add_argument("folders", type=Path, nargs="*", help="the APIs, in the order of their numbers")
    parser.add_argument("--clang", nargs=argparse.REMAINDER, default=[], help="the command, with its options")
    arguments = parser.parse_args()
    try:
        if arguments.advice:
            write_if_changed(arguments.output / "backend-texts.c", advice.source(arguments.folders))
        elif max(arguments.number or 0, len(arguments.folders)) > MAX_APIS:
            raise AnnotationError(f"a build holds at most {MAX_APIS} APIs. Choose some with -Dbackends.")
        elif arguments.number:
            write_api(arguments.output, arguments.folders[0], arguments.number, arguments.parts, arguments.clang)
        else:
            write_catalog(arguments.output, arguments.folders, arguments.clang)
    except (AnnotationError, HeaderError) as error:
        sys.exit(f"generate.py: {error}")


if __name__ == "__main__":
    main()
