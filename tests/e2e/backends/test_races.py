"""The code that the program's threads share, under ThreadSanitizer."""
import platform

import pytest

from support.product import app, run


def sanitized(name, *arguments):
    if not app(f"races/{name}").exists():
        pytest.skip("built without ThreadSanitizer or without HSA")
    # Older sanitizers cannot cope with the address randomization of newer kernels.
    fixed = ["setarch", platform.machine(), "-R"]
    return run([*(fixed if run([*fixed, "true"]).returncode == 0 else []), app(f"races/{name}"), *arguments])


@pytest.mark.parametrize("part", ["recorder", "signals"])
def test_there_is_no_race_and_all_that_was_done_is_collected(tmp_path, part):
    process = sanitized(part, tmp_path)
    assert (process.returncode, process.stderr) == (0, "")
    done, collected = process.stdout.splitlines()
    assert collected == done


def test_sanitizer_would_notice_a_race(tmp_path):
    assert "ThreadSanitizer: data race" in sanitized("recorder", tmp_path, "race").stderr


def test_exit_while_device_times_are_being_read_hangs_nothing(tmp_path):
    process = sanitized("signals", tmp_path, "exit")
    assert process.returncode == 3, process.stderr


def test_correlation_table_grows_only_with_what_is_in_flight():
    process = sanitized("correlation")
    assert (process.returncode, process.stderr) == (0, "")
    entries, buckets_in_burst, buckets_after = map(int, process.stdout.split())
    assert entries < 1100 and buckets_in_burst >= 20000 and buckets_after == 256
