"""The manual: its tutorial works as written, and what it links to and names exists."""
import os
import re
import subprocess

import pytest

from support.product import BUILD, SOURCE, run

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
FENCED = re.compile(r"^```(\w*)\n(.*?)^```", re.S | re.M)
TIME = re.compile(r"[-+]?[\d.]+(?:ns|us|ms|s|%|x)(?!\w)")

# Options that the manual names and that are not iprof-c's, its front ends' or its scripts'.
FOREIGN_OPTIONS = {
    "--bind", "--nv", "--cudabacktrace", "--kokkos-tools-libs", "--no-python", "--nproc-per-node", "--offload-arch",
    "--plugin-path", "--prefix", "--pty", "--kernel-latency",
    # rocprofv3's, which are refused or left out, and so are not in the help
    "--att", "--attach", "--spm", "--output-config", "--selected-regions-ref-count", "--mpi-world-",
}


def prose(page):
    return FENCED.sub("", page.read_text())


def links(page):
    """Each link inside the source tree, as its file and its anchor."""
    targets = (target.partition("#") for target in re.findall(r"\]\(([^)]+)\)", prose(page)) if "://" not in target)
    return [((page.parent / name).resolve() if name else page, anchor) for name, _, anchor in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z0-9-]*", text))


@each_page
def test_links_and_anchors_are_real(page):
    for file, anchor in links(page):
        assert file.exists() and file.is_relative_to(SOURCE)
        assert not anchor or anchor in anchors(file), f"{file}#{anchor}"


def test_readme_links_every_page():
    assert set(PAGES[1:]) <= {file for file, _ in links(PAGES[0])}


def test_options_are_real(iprof):
    helps = [iprof(*words).stdout for words in (["--help"], ["--rocprof", "-h"], ["--rocprofv3", "-h"])]
    scripts = ["tools/check", "tools/package", "tests/bench/run", "tests/bench/bench.py", "tests/hardware/run-tests"]
    known = options_in(" ".join(helps + [(SOURCE / script).read_text() for script in scripts]))
    named = {page.stem: options_in(page.read_text()) for page in PAGES}
    assert {name: wrong for name, options in named.items() if (wrong := options - known - FOREIGN_OPTIONS)} == {}


def test_release_in_file_names_is_this_one(iprof):
    named = {release for page in PAGES for release in re.findall(r"iprof-c-(\d+\.\d+\.\d+)", page.read_text())}
    assert named == {iprof("--version").stdout.split()[1]}


def test_every_rule_of_advice_is_described():
    rules = {path.stem.replace("_", "-") for path in SOURCE.glob("analysis/report/advice/rules/*.c")}
    assert rules == set(re.findall(r"^\| `([a-z-]+)` \|", (SOURCE / "docs/use/advice.md").read_text(), re.M))


def test_pages_that_the_code_names_exist():
    found = run(["grep", "-rhoIE", r"\bdocs/[a-z0-9/-]+\.md", "analysis", "examples", "include", "interceptors",
                 "tests", "tools"], cwd=SOURCE).stdout.split()
    assert found and [name for name in found if not (SOURCE / name).exists()] == []


def untimed(text):
    """Without what differs from run to run: times, shares, and the layout that follows from them."""
    return " ".join(TIME.sub("T", text).split())


def edit(source, patch):
    before, after = ("".join(line[1:] for line in patch.splitlines(True) if line[0] == sign) for sign in "-+")
    assert source.read_text().count(before) == 1
    source.write_text(source.read_text().replace(before, after))


def test_tutorial_prints_what_it_shows(tmp_path):
    for name, target in ("build", BUILD), ("examples", SOURCE / "examples"):
        (tmp_path / name).symlink_to(target)
    blocks = FENCED.findall((SOURCE / "docs/use/tutorial.md").read_text())
    assert {language for language, _ in blocks} == {"console", "diff"}
    with subprocess.Popen(["bash", "-e"], cwd=tmp_path, env={**os.environ, "PWD": str(tmp_path)}, text=True,
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as shell:
        for language, text in blocks:
            if language == "diff":
                edit(tmp_path / "tutorial/blur.c", text)
                continue
            for command, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", text, re.M):
                print(f"{{ {command}; }} </dev/null; echo END $?", file=shell.stdin, flush=True)
                printed = ""
                while (line := shell.stdout.readline()) != "END 0\n":
                    assert line and not line.startswith("END "), f"{command} failed:\n{printed}"
                    printed += line
                # Rows and findings are in order of time, so each is looked for alone.
                for passage in re.split(r"^\.\.\.\n|(?<=\|)\n|^ +\d\. ", shown, flags=re.M):
                    assert untimed(passage) in untimed(printed)
