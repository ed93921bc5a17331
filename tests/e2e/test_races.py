"""The code that the program's threads share, under ThreadSanitizer."""
import platform

import pytest

from support.product import app, run


def sanitized(name, *arguments):
    if not app(f"races/{name}").exists():
        pytest.skip("this compiler has no ThreadSanitizer")
    # Older sanitizers cannot cope with the address randomization of newer kernels.
    fixed = ["setarch", platform.machine(), "-R"]
    return run([*(fixed if run([*fixed, "true"]).returncode == 0 else []), app(f"races/{name}"), *arguments])


def test_recorder_has_no_race_and_collects_all_that_was_done(tmp_path):
    process = sanitized("races", tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
    done, collected = process.stdout.splitlines()
    assert collected == done


def test_sanitizer_would_notice_a_race(tmp_path):
    assert "ThreadSanitizer: data race" in sanitized("races", tmp_path, "race").stderr
