"""Shared fixtures, and the closing line of the test run."""
import pytest
from hypothesis import HealthCheck, settings

from support.product import Profiler

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=25,
                          suppress_health_check=list(HealthCheck))
settings.load_profile("seeded")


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

    reporter.write_line(f"{count('passed')} passed, {count('failed', 'error')} failed, {count('skipped')} skipped")
