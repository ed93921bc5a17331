"""make_hardware_tests.py BUILD TARBALL OUTPUT: packs the hardware suite with a portable tarball, and prints the path.

The bundle has the shape of a source tree that was built, so the tests run in both unchanged:

    run-tests           a link to tests/hardware/run-tests
    iprof-c/            the portable tarball, unpacked
    tests/              the hardware suite, the GPU benchmark and their support
    build/              the programs that tests/hardware/bundled lists, and a link to the launcher
    bundled/            pytest, clpeak and the OpenCL loader, for a machine that lacks them
"""
import importlib.util
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

import elf_files
import licences
from elf_files import PackagingError, output_of

SOURCE = Path(__file__).resolve().parents[2]
TEST_FOLDERS = ("tests/hardware", "tests/support", "tests/bench")
PYTEST_MODULES = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "attr", "py", "pygments",
                  "exceptiongroup", "tomli")
WITHOUT_CACHES = shutil.ignore_patterns("__pycache__", "*.c", "*.h", "meson.build")


def listed_files(build: Path) -> list[Path]:
    lines = (line.partition("#")[0].strip() for line in (SOURCE / "tests/hardware/bundled").read_text().splitlines())
    return [path for glob in filter(None, lines) for path in sorted(build.glob(glob)) if path.is_file()]


def interpreter_of(path: Path) -> str:
    return output_of("patchelf", "--print-interpreter", path).strip()


def add_programs(root: Path, build: Path) -> None:
    files = listed_files(build)
    if not files:
        raise PackagingError(f"{build} has no test programs. Configure it with -Dtests=true.")
    usual_interpreter = interpreter_of(root / "iprof-c/bin/iprof-c")
    for file in files:
        copy = root / "build" / file.relative_to(build)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)
        # These are linked against one ROCm of the build machine, and are to use that of the other.
        if {"libamdhip64", "libhsa-runtime64"} & {name.partition(".")[0] for name in needed_by(copy)}:
            output_of("patchelf", "--set-interpreter", usual_interpreter, copy)
            output_of("patchelf", "--remove-rpath", copy)
            output_of("patchelf", "--set-rpath", "/opt/rocm/lib", copy)
    launcher = root / "build/tools/iprof-c/iprof-c"
    launcher.parent.mkdir(parents=True)
    launcher.symlink_to("../../../iprof-c/bin/iprof-c")


def needed_by(path: Path) -> list[str]:
    return elf_files.needed(path) if path.read_bytes().startswith(b"\x7fELF") else []


def add_third_party(folder: Path) -> None:
    origins: dict[str, Path] = {}
    (folder / "python").mkdir(parents=True)
    for module in PYTEST_MODULES:
        spec = importlib.util.find_spec(module)
        if not spec or not spec.origin:
            raise PackagingError(f"Python has no module {module}. Run tools/setup check.")
        origin = origins[f"python/{module}"] = Path(spec.origin)
        if spec.submodule_search_locations:
            shutil.copytree(origin.parent, folder / "python" / module, ignore=WITHOUT_CACHES,
                            ignore_dangling_symlinks=True)
        else:
            shutil.copy(origin, folder / "python")

    clpeak = shutil.which("clpeak")
    if not clpeak:
        raise PackagingError("clpeak was not found. Run tools/setup check.")
    loader = elf_files.resolved_libraries(Path(clpeak))["libOpenCL.so.1"]
    for name, origin in (("bin/clpeak", Path(clpeak)), ("lib/libOpenCL.so.1", loader)):
        (folder / name).parent.mkdir()
        shutil.copy(origin, folder / name)
        origins[name] = origin
    licences.write(folder / "licences", origins)


def pack(build: Path, tarball: Path, output: Path, work: Path) -> Path:
    name = tarball.name.replace("iprof-c-", "iprof-c-hardware-tests-", 1)
    root = work / name.removesuffix(f"-linux-{platform.machine()}.tar.gz")
    (root / "iprof-c").mkdir(parents=True)
    output_of("tar", "--extract", "--strip-components=1", "--file", tarball, "--directory", root / "iprof-c")
    for folder in TEST_FOLDERS:
        shutil.copytree(SOURCE / folder, root / folder, ignore=WITHOUT_CACHES)
    os.symlink("tests/hardware/run-tests", root / "run-tests")
    add_programs(root, build)
    add_third_party(root / "bundled")
    output_of("tar", "--create", "--gzip", "--sort=name", "--owner=0", "--group=0", "--numeric-owner",
              "--mode=u=rwX,go=rX", "--file", work / name, "--directory", work, root.name)
    return Path(shutil.move(work / name, output / name))


def main() -> int:
    build, tarball, output = map(Path, sys.argv[1:])
    try:
        with tempfile.TemporaryDirectory() as work:
            print(pack(build, tarball, output, Path(work)))
    except (PackagingError, OSError) as error:
        print(f"tools/package: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
