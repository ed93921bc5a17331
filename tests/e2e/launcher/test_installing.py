"""The ways to install: the portable package, and a build against LTTng and Babeltrace2 in a private prefix."""
import json
import os
import platform
import re
import shlex
import shutil
import sqlite3
import tempfile
from pathlib import Path

import pytest

from support.cache import cached
from support.product import BUILD, IPROF, LIBRARY_DIR, SOURCE, run
from support.skips import needs_root, skip_with_asan

SYSTEM_LIBRARIES = Path("/usr/lib", f"{platform.machine()}-linux-gnu")
AS_NOBODY = "setpriv --reuid=65534 --regid=65534 --clear-groups"
# Nothing that a script starts can outlive it, or reach the machine's daemons.
ISOLATED = ["unshare", "--mount", "--net", "--pid", "--fork", "--mount-proc", "--kill-child", "sh", "-ec"]
PRIVATE_MOUNTS = "mount -t tmpfs none /run; mount -t tmpfs -o mode=1777 none /dev/shm\n"

FINISHES = """int clFinish(void *);
int main(void) {
    for (int i = 0; i < 700; i++)
        clFinish(0);
}
"""


def succeed(command, **options):
    process = run(command, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process


def quoted(path):
    return shlex.quote(str(path))


def hide(*patterns):
    """Lines of a script, after which those files of the system are empty."""
    paths = [path for pattern in patterns for path in Path("/").glob(str(pattern).lstrip("/")) if not path.is_symlink()]
    assert len(paths) >= len(patterns)
    return "".join(f"mount {'-t tmpfs none' if path.is_dir() else '--bind /dev/null'} {path}\n" for path in paths)


def hide_lttng_and_babeltrace():
    return hide("/usr/bin/lttng*", "/usr/share/xml/lttng", SYSTEM_LIBRARIES / "*lttng*",
                SYSTEM_LIBRARIES / "*babeltrace2*")


def public_directory():
    """Other users cannot enter pytest's own."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        os.chmod(name, 0o1777)
        yield Path(name)


@pytest.fixture
def work():
    yield from public_directory()


@pytest.fixture(scope="module")
def shelf():
    yield from public_directory()


def pack(directory, **variables):
    skip_with_asan("makes a build unfit to ship")
    return run([SOURCE / "tools/package", "--portable", directory], env={"IPROF_BUILD": BUILD, **variables})


@pytest.fixture(scope="module")
def packaging(shelf):
    process = pack(shelf)
    assert process.returncode == 0, process.stderr
    return process


@pytest.fixture(scope="module")
def prefix(shelf, packaging):
    (shelf / "unpacked").mkdir()
    succeed(["tar", "-xf", packaging.stdout.strip(), "-C", shelf / "unpacked"])
    (folder,) = (shelf / "unpacked").iterdir()
    return folder.rename(shelf / "my tools")


def compile_c(program, *arguments, source=None):
    succeed(["cc", "-g", "-D_GNU_SOURCE", "-o", program, *(["-xc", "-"] if source else []), *arguments, "-lOpenCL"],
            input=source or "")
    return program


def test_package_is_small_and_says_what_it_holds(packaging, prefix):
    tarball = Path(packaging.stdout.strip())
    version = succeed([IPROF, "--version"]).stdout.split()[1]
    assert tarball.name == f"iprof-c-{version}-linux-{platform.machine()}.tar.gz"
    assert tarball.stat().st_size <= 25e6
    built = re.search(r"Choose from (.*)\.", run([IPROF, "-b", "none", "true"]).stderr)[1].split(",")
    assert re.search(r"Back ends: (.*)\.", packaging.stderr)[1].split(", ") == sorted(built)
    assert {path.name for path in LIBRARY_DIR.glob("libiprof-*.so")} <= {path.name for path in prefix.rglob("*.so")}
    for name in ("man/man1/iprof-c.1", "bash-completion/completions/iprof-c.bash", "zsh/site-functions/_iprof-c"):
        assert (prefix / "share" / name).stat().st_size


def test_every_bundled_file_has_its_licence_and_source(prefix):
    notices = prefix / "share/doc/iprof-c/third-party"
    sources = (notices / "SOURCES").read_text()
    bundled = {path.name for path in prefix.glob("**/bundled/*") if not path.name.startswith("libiprfc-no-")}
    assert {"lttng-sessiond", "libiprfc-unwind.so.8"} <= bundled <= set(sources.split())
    for package in re.findall(r"^(\S+) \(source: \S+=\S+\)$", sources, re.M):
        licence = Path(package, "copyright")
        assert (notices / licence).read_bytes() == ("/usr/share/doc" / licence).read_bytes()
    assert (notices / "common-licenses/LGPL-2.1").exists()


@needs_root
def test_nobody_records_kernels_and_stacks_where_the_libraries_are_absent(prefix, work):
    compile_c(work / "heat", SOURCE / "examples/heat.c", "-lm")
    absent = [SYSTEM_LIBRARIES / f"lib{name}*" for name in ("unwind.so", "glib-2.0.so", "sqlite3.so", "dw", "urcu")]
    succeed([*ISOLATED, PRIVATE_MOUNTS + hide_lttng_and_babeltrace() + hide(*absent) + f"""
        mount --bind -o ro {quoted(prefix)} {quoted(prefix)}
        exec {AS_NOBODY} env -i PATH=/usr/bin POCL_CACHE_DIR={work}/pocl {quoted(prefix)}/bin/iprof-c \\
            --stacks --args --sqlite run.db -j --analysis-output report.json ./heat"""], cwd=work)
    report = json.loads((work / "report.json").read_text())
    assert report["complete"] and report["detail_complete"] and not report["warnings"]
    assert [row["calls"] for row in report["device"] if row["name"] == "diffuse"] == [200]
    (line,) = [number for number, text in enumerate((SOURCE / "examples/heat.c").read_text().splitlines(), 1)
               if "clEnqueueNDRangeKernel" in text]
    assert [site["calls"] for site in report["callsites"] if site["line"] == line] == [200]
    assert sqlite3.connect(work / "run.db").execute(
        "SELECT count(*) FROM calls JOIN functions ON functions.id = function_id "
        "WHERE name = 'clEnqueueNDRangeKernel'").fetchall() == [(200,)]


def in_root_of_glibc(version, prefix, work, command):
    """Runs as nobody, in a root that has that C library of RHEL, the OpenCL loader, the package and nothing else."""
    (libraries,) = cached(f"glibc-{version}").glob("*/sysroot/lib64")
    root = work / "root"
    for name in ("lib64", "opt/my tools", "proc", "dev", "tmp"):
        (root / name).mkdir(parents=True)
    (root / "tmp").chmod(0o1777)
    for library in libraries.glob("*.so*"):
        if library.exists():
            shutil.copy(library, root / "lib64")
    shutil.copy(SYSTEM_LIBRARIES / "libOpenCL.so.1", root / "lib64")
    compile_c(root / "finishes", source=FINISHES)
    return run([*ISOLATED, PRIVATE_MOUNTS + f"""
        mount --bind -o ro {quoted(prefix)} "opt/my tools"; mount --rbind /dev dev; mount -t proc none proc
        exec env -i unshare --root=. --wd=/tmp --setuid=65534 --setgid=65534 "/opt/my tools/bin/iprof-c" {command}
        """], cwd=root)


@needs_root
def test_it_runs_on_the_oldest_glibc_that_it_names(packaging, prefix, work):
    assert "glibc 2.34 or later" in packaging.stderr
    process = in_root_of_glibc("2.34", prefix, work, "--stacks --sqlite run.db -j /finishes")
    assert process.returncode == 0, process.stderr
    report = json.loads(process.stderr)
    assert report["complete"] and report["detail_complete"] and not report["warnings"]
    assert [(site["line"], site["calls"]) for site in report["callsites"]] == [(4, 700)]


@needs_root
def test_older_glibc_is_refused_in_plain_words(prefix, work):
    process = in_root_of_glibc("2.28", prefix, work, "--doctor")
    assert process.returncode == 125
    assert re.fullmatch(r"iprof-c: this package needs glibc 2\.34 or later, and this system has 2\.28\. .*\n",
                        process.stderr)


def test_packaging_refuses_a_floor_that_its_files_do_not_keep(work):
    process = pack(work, IPROF_GLIBC_FLOOR="2.31")
    assert process.returncode == 1 and re.search(r"needs glibc 2\.34 for \w+", process.stderr)
    assert not list(work.iterdir())


@needs_root
@pytest.mark.parametrize("when", ["before", "after"])
def test_program_keeps_its_own_libraries_and_its_own_lttng_session(prefix, work, when):
    compile_c(work / "own", SOURCE / "tests/apps/process/own-libraries.c")
    script = f"""
        export LTTNG_HOME={work} LD_LIBRARY_PATH=/nowhere
        ./own {when} >untraced
        lttng-sessiond --no-kernel --background >/dev/null 2>&1
        lttng -q -n create --output {work}/own-trace
        lttng -q -n enable-event -u 'lttng_ust_tracef:*'; lttng -q -n start
        {quoted(prefix)}/bin/iprof-c --stacks -j --analysis-output report.json ./own {when} >traced
        lttng -q -n stop"""
    succeed([*ISOLATED, PRIVATE_MOUNTS + f"{AS_NOBODY} sh -ec {shlex.quote(script)}"], cwd=work)
    assert (work / "traced").read_text() == (work / "untraced").read_text() != ""
    assert re.findall(r"own event (\d)", succeed(["babeltrace2", work / "own-trace"]).stdout) == list("01234")
    report = json.loads((work / "report.json").read_text())
    assert report["complete"] and report["detail_complete"] and not report["warnings"]
    assert sum(site["calls"] for site in report["callsites"]) == 6


@pytest.mark.parametrize("system, command", [("lmod", "lmod/lmod/libexec/lmod"),
                                             ("environment-modules", "bin/modulecmd")])
def test_module_file_finds_the_package_also_through_a_link(prefix, work, system, command):
    (module,) = prefix.glob("share/modulefiles/iprof-c/*")
    (work / "iprof-c").mkdir()
    (work / "iprof-c" / module.name).symlink_to(module)
    # Lmod cannot read a Tcl module file whose path has a space.
    for folder in [work] if system == "lmod" else [work, module.parents[1]]:
        script = f'eval "$({cached(system) / command} sh load iprof-c)"; command -v iprof-c; man -w iprof-c'
        env = {"MODULEPATH": folder, "HOME": work, "PATH": f"/usr/bin:{cached(system)}/bin"}
        assert succeed(["sh", "-ec", script], env=env).stdout.splitlines() == [
            f"{prefix}/bin/iprof-c", f"{prefix}/share/man/man1/iprof-c.1"]


def test_doctor_ends_with_a_recording_whose_count_it_checks(prefix, work):
    assert re.fullmatch(r"ok +self-test +recorded 1000 .*",
                        succeed([prefix / "bin/iprof-c", "--doctor"], cwd=work).stdout.splitlines()[-1])
    assert not list(work.iterdir())
    broken = Path(shutil.copytree(prefix, work / "broken"))
    shutil.copy(shutil.which("true"), next(broken.rglob("iprof-self-test")))
    process = run([broken / "bin/iprof-c", "--doctor"])
    assert process.returncode == 125 and re.search(r"^FAIL +self-test .*the report has 0 ", process.stdout, re.M)


@needs_root
def test_lttng_and_babeltrace_in_a_private_prefix_are_found_without_variables(work):
    libraries = work / "private/lib"
    libraries.mkdir(parents=True)
    succeed(["cp", "-a", *SYSTEM_LIBRARIES.glob("*lttng*"), *SYSTEM_LIBRARIES.glob("*babeltrace2*"), libraries])
    shutil.copytree("/usr/share/xml/lttng", work / "private/share/xml/lttng")
    (work / "private/bin").mkdir()
    shutil.copy("/usr/bin/lttng-sessiond", work / "private/bin")
    succeed(["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", work / "staged"])
    (launcher,) = work.glob("staged/**/bin/iprof-c")
    # What a build against that prefix links in.
    for path in (launcher, *work.glob("staged/**/libiprof-provider.so")):
        succeed(["patchelf", "--force-rpath", "--set-rpath", libraries, path])
    compile_c(work / "finishes", source=FINISHES)
    script = PRIVATE_MOUNTS + hide_lttng_and_babeltrace() + f"{AS_NOBODY} {launcher} -j ./finishes"
    report = json.loads(succeed([*ISOLATED, script], cwd=work).stderr)
    assert report["detail_complete"] and [row["calls"] for row in report["api"]] == [700]
