"""Copies the libraries that our files need into the package, under names that nothing else uses.

The loader keeps one library for each soname, and takes each symbol from the first library that has it. So a copy
under its usual name would be handed to a program that asks for its own, or be replaced by the program's.
"""
import os
import re
import shutil
import tempfile
from pathlib import Path

import elf_files
from elf_files import PackagingError

GLIBC = re.compile(r"(ld-linux.*|lib(c|m|dl|rt|pthread|resolv|util))\.so\.\d+")

# Linked by what we bundle, and never called. A stub takes the place of each, and of all that it needs in turn.
LEFT_OUT = (
    "libicuuc.so",  # libxml2's fallback for encodings that iconv lacks: 33 MB, and it needs a newer glibc
    "libkmod.so",  # loads LTTng's kernel modules, and brings OpenSSL
)

# The LTTng-UST that enters the traced program must share nothing with one of the program's own. These edits make it
# another library, in its own files and in ours that use it. Each keeps the length of the text.
GUEST_LTTNG_EDITS = (
    (rb"liblttng-ust", b"libiprfc-ust"),
    # A name's GNU hash is h * 33 + c over its characters. "oF" is "ng" + (1, -33), so the hash tables stay valid.
    (rb"lttng_ust_", b"lttoF_ust_"),
    # Its variables: see daemon_client_environment() in the launcher.
    (rb"LTTNG_(?=HOME|UST_(?!TRACEPOINT))", b"IPRFC_"),
    # The system-wide daemon keeps one registration for each process, which is the program's to make.
    (rb"/run/lttng/", b"/run/iprfc/"),
)


def make_lttng_private(path: Path) -> None:
    content = path.read_bytes()
    for pattern, replacement in GUEST_LTTNG_EDITS:
        content = re.sub(pattern, replacement, content)
    path.write_bytes(content)


class Bundle:
    """The folder of third-party files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.origins: dict[str, Path] = {}  # of each file in it but the stubs
        self.stubs: dict[str, set[tuple[str, str]]] = {}  # the symbols and versions that each has to define
        folder.mkdir()

    def add_file(self, origin: Path, name: str) -> Path:
        self.origins[name] = origin
        copy = self.folder / name
        shutil.copyfile(origin, copy)
        copy.chmod(0o755 if os.access(origin, os.X_OK) else 0o644)
        return copy

    def add_library(self, soname: str, origin: Path, is_guest: bool) -> str:
        """Returns its private name. A guest is a file that is loaded into the traced program."""
        is_guest_lttng = is_guest and soname.startswith("liblttng-ust")
        name = "libiprfc-" + soname.removeprefix("liblttng-" if is_guest_lttng else "lib")
        if name not in self.origins:
            copy = self.add_file(origin, name)
            # LTTng's must go on using the functions and variables that we interpose.
            if not soname.startswith("liblttng-"):
                elf_files.bind_to_itself(copy)
            elf_files.patch(copy, "--set-soname", name)
            self.link(copy, is_guest)
        return name

    def link(self, path: Path, is_guest: bool) -> None:
        """Bundles what a file of the package needs, and makes it use that."""
        libraries = elf_files.resolved_libraries(path)
        replacements: list[str] = []
        for soname in elf_files.needed(path):
            if GLIBC.fullmatch(soname) or soname.startswith("libiprof-"):
                continue
            if soname not in libraries:
                raise PackagingError(f"{path.name} needs {soname}, which was not found.")
            if soname.startswith(LEFT_OUT):
                name = self.add_stub(soname, libraries[soname], path)
            else:
                name = self.add_library(soname, libraries[soname], is_guest)
            replacements += ["--replace-needed", soname, name]
        if replacements:
            elf_files.patch(path, *replacements)
            to_bundle = os.path.relpath(self.folder, path.parent)
            elf_files.patch(path, "--set-rpath", "$ORIGIN" if to_bundle == "." else f"$ORIGIN/{to_bundle}:$ORIGIN")
        if is_guest:
            make_lttng_private(path)

    def add_stub(self, soname: str, origin: Path, user: Path) -> str:
        name = "libiprfc-no-" + soname.removeprefix("lib")
        used = set(elf_files.symbols(origin, "defined")) & set(elf_files.symbols(user, "undefined"))
        self.stubs.setdefault(name, set()).update(used)
        return name

    def build_stubs(self, compiler: list[str]) -> None:
        for name, symbols in self.stubs.items():
            code = "#include <stdio.h>\n#include <stdlib.h>\n"
            versions: dict[str, str] = {}
            for symbol, version in sorted(symbols):
                message = f"{symbol} was called, which the portable iprof-c leaves out.\\n"
                code += f'void {symbol}(void) {{ fputs("{message}", stderr); abort(); }}\n'
                if version:
                    versions[version] = f"{versions.get(version, '')} {symbol};"
            with tempfile.TemporaryDirectory() as work:
                Path(work, "stub.c").write_text(code)
                Path(work, "stub.map").write_text("".join(f"{key} {{{text} }};\n" for key, text in versions.items()))
                elf_files.output_of(*compiler, "-shared", "-fPIC", "-s", f"{work}/stub.c", f"-Wl,-soname,{name}",
                                    *([f"-Wl,--version-script={work}/stub.map"] if versions else []),
                                    "-o", self.folder / name)
