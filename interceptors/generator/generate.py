"""Writes the generated part of the interceptors. An API is a folder with `annotations` and `hooks.h`."""
import argparse
import sys
from pathlib import Path

import catalog
import provider
import wrappers
from annotations import AnnotationError, Annotations, read_annotations
from arguments import read_arguments
from headers import Clang, HeaderError
from model import MAX_APIS, make_api


def open_api(folder: Path, clang_command: list[str]) -> tuple[Annotations, Clang]:
    return read_annotations(folder / "annotations"), Clang(clang_command, folder / "hooks.h")


def write_api(output: Path, folder: Path, number: int, clang_command: list[str]) -> None:
    annotations, clang = open_api(folder, clang_command)
    arguments = read_arguments(folder / "arguments")
    api = make_api(annotations, number, clang)
    stem = f"generated-{api.name}"
    for suffix, write in {".c": wrappers.source, ".h": wrappers.header, ".map": wrappers.version_script}.items():
        (output / (stem + suffix)).write_text(write(api), encoding="utf-8")
    (output / f"{stem}-arguments.c").write_text(provider.source(api, arguments), encoding="utf-8")
    for note in provider.idle_lines(arguments):
        print(f"generate.py: note: {note}", file=sys.stderr)
    clang.write_dependencies(output / f"{stem}.d", output / f"{stem}.c")


def write_catalog(output: Path, folders: list[Path], clang_command: list[str]) -> None:
    apis = [open_api(folder, clang_command) for folder in folders]
    (output / "catalog.c").write_text(catalog.catalog(apis), encoding="utf-8")
    names = [annotations.name for annotations, _ in apis]
    (output / "loaded-apis.c").write_text(catalog.loaded_apis(names), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, required=True, help="a directory")
    parser.add_argument("--number", type=int, help="write this one API; without it, the catalog of them all")
    parser.add_argument("folders", type=Path, nargs="*", help="the APIs, in the order of their numbers")
    parser.add_argument("--clang", nargs=argparse.REMAINDER, default=[], help="the command, with its options")
    arguments = parser.parse_args()
    try:
        if max(arguments.number or 0, len(arguments.folders)) > MAX_APIS:
            raise AnnotationError(f"a build holds at most {MAX_APIS} APIs. Choose some with -Dbackends.")
        if arguments.number:
            write_api(arguments.output, arguments.folders[0], arguments.number, arguments.clang)
        else:
            write_catalog(arguments.output, arguments.folders, arguments.clang)
    except (AnnotationError, HeaderError) as error:
        sys.exit(f"generate.py: {error}")


if __name__ == "__main__":
    main()
