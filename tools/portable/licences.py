"""Writes the licences of the bundled files, and a note of where their source is, from dpkg's records."""
import platform
import re
import shutil
from pathlib import Path

from elf_files import PackagingError, output_of

NOTE = """\
Third-party software in this package

These files come from packages of {system}.
Each package's licence is in the folder of its name, and the texts that those refer to are in common-licenses/.
To get the exact source of one, run "apt-get source SOURCE=VERSION" on that system, or take that version from the
distribution's archive.

No code in them was changed. Their names were, so that they cannot be mistaken for a program's own copies: each
library's soname, needed libraries, search path and binding, and in the LTTng-UST that enters the traced program the
prefixes of its symbols, variables and system socket. tools/portable/private_copies.py in iprof-c's source does this,
and "tools/package --portable" makes the package again from other builds of them.

"""


def package_of(path: Path) -> str:
    real = str(path.resolve())
    # dpkg knows some files of /usr/lib by their place in /lib.
    for spelling in (real, real.removeprefix("/usr")):
        try:
            return output_of("dpkg-query", "--search", spelling).splitlines()[-1].split(": ")[0]
        except PackagingError:
            continue
    raise PackagingError(f"{path} belongs to no package, so its licence and source are unknown. "
                         "Build against the distribution's libraries.")


def write(folder: Path, origins: dict[str, Path]) -> None:
    """`origins` gives the file of this system that each bundled one was made from."""
    files: dict[str, list[str]] = {}
    for name, origin in sorted(origins.items()):
        files.setdefault(package_of(origin), []).append(name)
    note = NOTE.format(system=platform.freedesktop_os_release()["PRETTY_NAME"])
    (folder / "common-licenses").mkdir(parents=True)
    for package, names in sorted(files.items()):
        name, source = output_of("dpkg-query", "--show", "--showformat=${Package} ${source:Package}=${source:Version}",
                                 package).split()
        note += f"{name} (source: {source})\n" + "".join(f"    {file}\n" for file in names)
        licence = Path("/usr/share/doc", name, "copyright")
        if not licence.exists():
            raise PackagingError(f"{licence} is missing. Install {name} again, with its documentation.")
        (folder / name).mkdir()
        shutil.copyfile(licence, folder / name / "copyright")
        for text in re.findall(r"/usr/share/common-licenses/[\w.+-]*\w", licence.read_text(errors="replace")):
            if Path(text).exists():
                shutil.copyfile(text, folder / "common-licenses" / Path(text).name)
    (folder / "SOURCES").write_text(note)
