"""The generator, run on a small API of its own."""
import re
import shutil
import sys

import pytest

from support.product import SOURCE, run

HEADER = """
#include "core/record/call.h"
typedef enum { TOY_OK, TOY_BAD } toy_status;
typedef union { int whole; float real; } toy_either;
typedef struct { unsigned bits : 3; toy_either either; struct toy_pair { int a, b; } pair; long double wide; } toy_odd;
#define TOY_FAST 1
#define TOY_ERROR_EARLY -3
#define TOY_ERROR_LATE 7
toy_status toy_send(const int *items, unsigned count, unsigned flags, const char *name, float *took);
const char *toy_odd_types(const toy_odd odd, toy_either either, void (*const done)(const int *), int grid[3],
                          int process, int __x, int x, long double wide, _Bool, char *const *words, int call);
void toy_nothing(void);
"""
ANNOTATIONS = "@api toy BACKEND_TOY\n@exports libtoy\n@functions toy_*\n@status toy_status unsupported=TOY_BAD\n"
FLAGS = ["-D_GNU_SOURCE", f"-I{SOURCE / 'interceptors'}", f"-I{SOURCE / 'include'}"]

pytestmark = pytest.mark.skipif(not shutil.which("clang"), reason="the generator needs clang")


def generate(directory, annotations="", arguments=None, number=1):
    folder = directory / "toy"
    folder.mkdir()
    (folder / "hooks.h").write_text(HEADER)
    (folder / "annotations").write_text(ANNOTATIONS + annotations)
    if arguments is not None:
        (folder / "arguments").write_text(arguments)
    return run([sys.executable, "-B", SOURCE / "interceptors/generator/generate.py", "--output", folder,
                "--number", number, folder, "--clang", "clang", *FLAGS])


def test_an_api_with_odd_types_and_no_arguments_file_compiles(tmp_path):
    process = generate(tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
    for name in ("generated-toy.c", "generated-toy-0.c", "generated-toy-arguments.c"):
        compiled = run(["clang", "-fsyntax-only", "-Wall", "-Werror", *FLAGS, tmp_path / "toy" / name])
        assert compiled.returncode == 0, compiled.stderr


@pytest.mark.parametrize("line, message", [
    ("toy_send sleep", "'sleep' is not a class of call"),
    ("toy_send absent='1", "no closing quotation"),
    ("toy_nothing(one)", "toy_nothing has only 0 parameters"),
    ("@function toy_*", "'@function' is none of @api"),
    ("@alias toy_old", "@alias takes 2, not 1 words"),
    ("@inject TOY_LIB 1 :", "only 'self' may be followed by a separator"),
    ("@status int", "a status type needs unsupported=NAME"),
])
def test_a_bad_annotation_is_named_by_its_line(tmp_path, line, message):
    process = generate(tmp_path, annotations=line)
    assert process.returncode == 1
    assert process.stderr.startswith(f"generate.py: toy/annotations:5: {message}")


@pytest.mark.parametrize("line, message", [
    ("toy_send items", "'items' is not PARAMETER=FORM"),
    ("toy_send flags=toy_flags", "'toy_flags' is no @enum or @flags above"),
    ("toy_send items=in[count+1]", "'count+1' is not a length"),
    ("toy_send count=out", "'count=out' does not suit toy_send's unsigned int count: it is no pointer"),
    ("toy_send items=in[name]", "'items=in[name]' does not suit toy_send's const int * items: name is no integer"),
    ("toy_send items=in:text", "'items=in:text' does not suit toy_send's const int * items: text is no @enum"),
    ("@flags toy_flags TOY_* 1..x", "'1..x' is not a range"),
    ("@set toy_flags TOY_*", "'@set' is none of @enum"),
])
def test_a_bad_line_of_arguments_is_named_by_its_line(tmp_path, line, message):
    process = generate(tmp_path, arguments=f"# A comment\n{line}\n")
    assert process.returncode == 1
    assert process.stderr.startswith(f"generate.py: toy/arguments:2: {message}")


def test_a_parameter_that_these_headers_lack_is_noted_and_no_error(tmp_path):
    process = generate(tmp_path, arguments="toy_send items=in[count] things=in[count]\n")
    assert process.returncode == 0
    assert process.stderr == ("generate.py: note: toy/arguments:1: 'things=in[count]' applies to no function of "
                              "these headers\n")


@pytest.mark.parametrize("limit, expected", [("", {"EARLY": "-3", "LATE": "7"}), ("max=0", {"EARLY": "-3"})])
def test_status_macros_of_either_sign_are_named(tmp_path, limit, expected):
    process = generate(tmp_path, annotations=f"@status int unsupported=TOY_ERROR_LATE {limit} TOY_ERROR_*")
    assert process.returncode == 0, process.stderr
    tables = (tmp_path / "toy/generated-toy.c").read_text()
    assert {name: value for value, name in re.findall(r'status = (\S+), .name = "TOY_ERROR_(\w+)', tables)} == expected


@pytest.mark.parametrize("number, status", [(14, 0), (15, 1)])
def test_an_api_number_must_fit_four_bits(tmp_path, number, status):
    process = generate(tmp_path, number=number)
    assert process.returncode == status and ("at most 14 APIs" in process.stderr) == bool(status)


@pytest.mark.parametrize("line, shared", [("toy_send name=%", True), ("", False)])
def test_a_twin_shares_its_originals_id_if_it_has_its_name(tmp_path, line, shared):
    process = generate(tmp_path, annotations=f"@twins p% toy_s*\n{line}")
    assert process.returncode == 0, process.stderr
    ids = dict(re.findall(r'INDEX_(\w+), .symbol = "(ptoy_\w+)"', (tmp_path / "toy/generated-toy.c").read_text()))
    assert ids == {"toy_send" if shared else "ptoy_send": "ptoy_send"}


def test_every_key_of_an_advice_file_is_one_that_the_analysis_reads():
    sources = "".join(path.read_text() for path in (SOURCE / "analysis").rglob("*.c"))
    keys = {(path.parent.name, key) for path in SOURCE.glob("interceptors/backends/*/advice")
            for key in re.findall(r"^[\w-]+", path.read_text(), re.M)}
    assert keys and not {(folder, key) for folder, key in keys if f'"{key}"' not in sources}


def test_suffixes_are_left_out_of_names(tmp_path):
    process = generate(tmp_path, annotations="@twins _v2_own toy_send\n@suffixes _v[0-9] _own")
    assert process.returncode == 0, process.stderr
    assert '.symbol = "toy_send_v2_own", .name = "toy_send"' in (tmp_path / "toy/generated-toy.c").read_text()


def test_the_manuals_back_end_compiles(tmp_path):
    manual = (SOURCE / "docs/develop/extending.md").read_text()
    files = {name: text for text, name in re.findall(r"```\w+\n((?:#|/\*) ([\w.]+).*?)```", manual, re.S)}
    assert files.keys() == {"toy.h", "meson.build", "annotations", "hooks.h", "timing.c", "advice"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    flags = [*FLAGS, f"-I{tmp_path}"]
    generator = [sys.executable, "-B", SOURCE / "interceptors/generator/generate.py", "--output", tmp_path]
    for command in ([*generator, "--number", 1, tmp_path, "--clang", "clang", *flags],
                    [*generator, "--advice", tmp_path],
                    ["clang", "-fsyntax-only", "-Wall", "-Werror", *flags, tmp_path / "timing.c",
                     tmp_path / "generated-toy-0.c"]):
        process = run(command)
        assert (process.returncode, process.stderr) == (0, "")
