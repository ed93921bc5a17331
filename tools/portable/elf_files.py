"""Reads and edits the dynamic sections of ELF files, with binutils and patchelf."""
import os
import re
import struct
import subprocess
from pathlib import Path

Version = tuple[int, ...]

DT_NULL = 0
DT_FLAGS = 30
DF_SYMBOLIC = 2
DYNAMIC_ENTRY = struct.Struct("=qQ")


class PackagingError(Exception):
    """Its text is the whole message for the user."""


def output_of(*command: str | Path) -> str:
    process = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"LC_ALL": "C"})
    if process.returncode != 0:
        raise PackagingError(f"{' '.join(map(str, command))} failed: {process.stderr.strip()}")
    return process.stdout


def find_all(root: Path) -> list[Path]:
    def is_elf(path: Path) -> bool:
        with path.open("rb") as file:
            return file.read(4) == b"\x7fELF"

    return sorted(path for path in root.rglob("*") if path.is_file() and not path.is_symlink() and is_elf(path))


def needed(path: Path) -> list[str]:
    return re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "--dynamic", path))


def resolved_libraries(path: Path) -> dict[str, Path]:
    """The file that the loader takes for each library that `path` needs, directly or not."""
    return {name: Path(file) for name, file in re.findall(r"^\t(\S+) => (/.*) \(0x", output_of("ldd", path), re.M)}


def symbols(path: Path, which: str) -> list[tuple[str, str]]:
    """The name and version ("" for none) of each "defined" or "undefined" dynamic symbol."""
    lines = output_of("nm", "--dynamic", f"--{which}-only", "--format=just-symbols", path).split()
    return [(name, version.lstrip("@")) for name, _, version in (line.partition("@") for line in lines)]


def parse_version(text: str) -> Version:
    return tuple(int(number) for number in text.split("."))


def glibc_needs(path: Path) -> dict[str, Version]:
    """The glibc release that introduced each thing that the file takes from glibc."""
    needs = {name: parse_version(version[len("GLIBC_"):]) for name, version in symbols(path, "undefined")
             if re.fullmatch(r"GLIBC_[0-9.]+", version)}
    # These versions stand for features of the loader, and have no symbol.
    versions = output_of("readelf", "--version-info", path)
    for feature in re.findall(r"Name: (GLIBC_ABI_\w+)", versions):
        needs[feature] = (2, 36) if feature == "GLIBC_ABI_DT_RELR" else (2, 42)
    return needs


def bind_to_itself(path: Path) -> None:
    """As if linked with -Bsymbolic: the library uses its own functions and variables, not another copy's."""
    header = re.search(r"Dynamic section at offset (\w+)", output_of("readelf", "--dynamic", path))
    size = re.search(r"^ +DYNAMIC +\w+ +\w+ +\w+ +(\w+)", output_of("readelf", "--segments", "--wide", path), re.M)
    if header and size:
        content = bytearray(path.read_bytes())
        start = int(header[1], 16)
        # The linker leaves spare entries at the end. The last one has to stay, as the terminator.
        for offset in range(start, start + int(size[1], 16) - DYNAMIC_ENTRY.size, DYNAMIC_ENTRY.size):
            tag, value = DYNAMIC_ENTRY.unpack_from(content, offset)
            if tag in (DT_FLAGS, DT_NULL):
                DYNAMIC_ENTRY.pack_into(content, offset, DT_FLAGS, value | DF_SYMBOLIC)
                path.write_bytes(content)
                return
    raise PackagingError(f"{path.name} has no room for a flag in its dynamic section.")


def patch(path: Path, *arguments: str) -> None:
    output_of("patchelf", *arguments, path)
