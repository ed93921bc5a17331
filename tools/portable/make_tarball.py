"""make_tarball.py BUILD OUTPUT: packs a finished build, with all that it needs but glibc, and prints the file's path.

    bin/iprof-c                 starter.c, which checks glibc and runs the next
    libexec/iprof-c             the launcher
    LIBDIR/iprof-c/             our libraries, as meson installs them
    LIBDIR/iprof-c/bundled/     LTTng's daemons, Babeltrace2's plugin, and the libraries
"""
import json
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import elf_files
import licences
from elf_files import PackagingError, output_of
from private_copies import Bundle

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parent.parent

GLIBC_FLOOR = os.environ.get("IPROF_GLIBC_FLOOR", "2.34")
MAX_BYTES = 25_000_000


def introspect(build: Path, topic: str) -> Any:
    return json.loads((build / "meson-info" / f"intro-{topic}.json").read_text())


def install(build: Path, root: Path) -> Path:
    """Makes `root` the build's prefix. Returns the folder of our libraries."""
    options = {option["name"]: option["value"] for option in introspect(build, "buildoptions")}
    if options["bindir"] != "bin" or Path(options["libdir"]).is_absolute():
        raise PackagingError(f"{build} installs outside the usual folders of its prefix. Use another build.")
    staged = root.with_name("staged")
    output_of("meson", "install", "-C", build, "--no-rebuild", "--quiet", "--destdir", staged)
    (staged / options["prefix"].lstrip("/")).rename(root)
    output_of("strip", "--strip-unneeded", *elf_files.find_all(root))
    (root / "libexec").mkdir(exist_ok=True)
    (root / "bin/iprof-c").rename(root / "libexec/iprof-c")
    return root / str(options["libdir"]) / "iprof-c"


def packaged_file(package: str, name: str) -> Path:
    for line in output_of("dpkg-query", "--listfiles", package).splitlines():
        if line.startswith("/usr/") and Path(line).name == name:
            return Path(line)
    raise PackagingError(f"the package {package} has no {name}.")


def system_library(compiler: list[str], name: str) -> Path:
    path = Path(output_of(*compiler, f"-print-file-name={name}").strip())
    if not path.is_absolute():
        raise PackagingError(f"{name} was not found. Run tools/setup package.")
    return path


def is_guest(path: Path) -> bool:
    return path.name.startswith("libiprof-") and path.name != "libiprof-daemon-shim.so"


def bundle_dependencies(root: Path, libraries: Path, compiler: list[str]) -> Bundle:
    ours = elf_files.find_all(root)
    bundle = Bundle(libraries / "bundled")
    for path in ours:
        bundle.link(path, is_guest(path))

    # What is started or opened at run time.
    babeltrace = licences.package_of(system_library(compiler, "libbabeltrace2.so"))
    for package, name in (("lttng-tools", "lttng-sessiond"), ("lttng-tools", "lttng-consumerd"),
                          (babeltrace, "babeltrace-plugin-ctf.so")):
        bundle.link(bundle.add_file(packaged_file(package, name), name), is_guest=False)
    bundle.add_file(Path("/usr/share/xml/lttng/session.xsd"), "session.xsd")
    bundle.add_library("libunwind.so.8", system_library(compiler, "libunwind.so.8"), is_guest=True)
    bundle.build_stubs(compiler)
    return bundle


def check_glibc_floor(root: Path) -> None:
    floor = elf_files.parse_version(GLIBC_FLOOR)
    newer = sorted((version, path.name, name) for path in elf_files.find_all(root)
                   for name, version in elf_files.glibc_needs(path).items() if version > floor)
    if newer:
        version, file, name = newer[-1]
        release = ".".join(map(str, version))
        raise PackagingError(f"{file} needs glibc {release} for {name}, and the package is to run on {GLIBC_FLOOR}. "
                             f"Build on an older system, or set IPROF_GLIBC_FLOOR={release}.")


def add_documents(root: Path, version: str, origins: dict[str, Path]) -> None:
    documents = root / "share/doc/iprof-c"
    shutil.copytree(SOURCE / "docs", documents / "docs")
    for name in ("README.md", "LICENSE"):
        shutil.copyfile(SOURCE / name, documents / name)
    licences.write(documents / "third-party", origins)
    modules = root / "share/modulefiles/iprof-c"
    modules.mkdir(parents=True)
    shutil.copyfile(HERE / "modulefile", modules / version)


def back_ends(libraries: Path) -> list[str]:
    names = (path.stem.removeprefix("libiprof-") for path in libraries.glob("libiprof-*.so") if is_guest(path))
    return sorted(name for name in names if name != "core" and not name.startswith("provider"))


def pack(build: Path, output: Path, work: Path) -> Path:
    version = introspect(build, "projectinfo")["version"]
    compiler = os.environ.get("CC", "cc").split()
    root = work / f"iprof-c-{version}"
    libraries = install(build, root)
    bundle = bundle_dependencies(root, libraries, compiler)
    output_of(*compiler, "-O2", "-s", "-D_GNU_SOURCE", "-U_FORTIFY_SOURCE", "-fno-stack-protector",
              f'-DGLIBC_FLOOR="{GLIBC_FLOOR}"', HERE / "starter.c", "-Wl,--wrap=__libc_start_main",
              "-o", root / "bin/iprof-c")
    check_glibc_floor(root)
    linked_in = {"libiberty.a, linked into our Babeltrace2 plugin": system_library(compiler, "libiberty.a")}
    add_documents(root, version, bundle.origins | linked_in)

    packed = work / f"{root.name}-linux-{platform.machine()}.tar.gz"
    output_of("tar", "--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--numeric-owner",
              "--mode=u=rwX,go=rX", "--file", packed, "--directory", work, root.name)
    size = packed.stat().st_size
    if size > MAX_BYTES:
        raise PackagingError(f"the package has {size / 1e6:.1f} MB, and may have {MAX_BYTES / 1e6:.0f}.")
    print(f"tools/package: {size / 1e6:.1f} MB, for glibc {GLIBC_FLOOR} or later. "
          f"Back ends: {', '.join(back_ends(libraries)) or 'none'}.", file=sys.stderr)
    return Path(shutil.move(packed, output / packed.name))


def main() -> int:
    build, output = map(Path, sys.argv[1:])
    try:
        with tempfile.TemporaryDirectory() as work:
            print(pack(build, output, Path(work)))
    except (PackagingError, OSError) as error:
        print(f"tools/package: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
