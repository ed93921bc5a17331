"""Shared fixtures, and the closing line of the test run."""
import os
import shutil
import signal
import threading

import pytest
from hypothesis import HealthCheck, settings

from support.product import LIBRARY_DIR, Profiler
from support.skips import WITH_ASAN

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=25,
                          suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")

# A shell starts background jobs with these ignored, and the tests' programs would inherit that.
# An xdist worker may load this file outside its main thread. It inherits the defaults from its parent.
if threading.current_thread() is threading.main_thread():
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGQUIT, signal.SIG_DFL)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)

BEYOND_ASAN = {
    "test_thread_is_cancelled_where": "leaves the stack of a cancelled thread poisoned",
    "test_environment_gains_only_the_documented": "is one more preload",
    "test_backends_choose_what_is_preloaded": "is one more preload",
    "test_calls_and_kernels_through_a_handle_are_counted[rocm6": "loads the system's older libstdc++ first",
    "test_deepbind": "refuses RTLD_DEEPBIND",
    "test_library_opened_after_a_failed_deepbind": "refuses RTLD_DEEPBIND",
    "test_runtime_in_a_namespace_of_its_own": "cannot be loaded a second time",
    "test_exceptions_keep_their_unwinder": "stands in for the unwinder",
    "test_first_stack_fits_the_smallest_thread": "makes every frame larger",
    "test_locked_memory_grows_by_little": "adds its own memory",
    "test_allocation_in_the_place_of_one_whose_free": "does not give a freed address out again",
    "test_program_that_raises_its_limit": "reserves terabytes",
    "test_constructor_may_wait_for_the_first_launch": "hides the RUNPATH of dlopen's caller",
    "test_constructor_may_instantiate_a_graph": "hides the RUNPATH of dlopen's caller",
    "test_program_sees_the_same_and_every_call": "hangs in the children of threads that allocate, untraced too",
    "test_first_call_beside_a_thread_that_lists": "hangs in the children of threads that allocate, untraced too",
    "test_regions_are_recorded_with_libomp_off": "hides the RUNPATH of dlopen's caller",
}


def pytest_collection_modifyitems(items):
    if not WITH_ASAN:
        return
    for item in items:
        for prefix, reason in BEYOND_ASAN.items():
            if item.name.startswith(prefix):
                item.add_marker(pytest.mark.skip(reason=f"AddressSanitizer {reason}"))


@pytest.fixture
def iprof(tmp_path):
    """iprof-c, run in an empty directory."""
    return Profiler(tmp_path)


@pytest.fixture(scope="module")
def new_iprof(tmp_path_factory):
    """For fixtures that record once for many tests: each call gives iprof-c in a new empty directory."""
    return lambda: Profiler(tmp_path_factory.mktemp("run"))


def pytest_unconfigure(config):
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or hasattr(config, "workerinput"):
        return

    def count(*outcomes):
        return sum(len(reporter.stats.get(outcome, [])) for outcome in outcomes)

    at_hand = {"micromamba": shutil.which("micromamba"), "root": os.geteuid() == 0,
               "a CUDA toolkit": (LIBRARY_DIR / "libiprof-cuda.so").exists()}
    if count("skipped") and not all(at_hand.values()):
        lacking = " or ".join(name for name, is_there in at_hand.items() if not is_there)
        reporter.write_line(f"Tests that need {lacking} were skipped: see docs/develop/testing.md")
    reporter.write_line(f"{count('passed')} passed, {count('failed', 'error')} failed, {count('skipped')} skipped")
