import gc
import os

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
gc.set_threshold(200_000, 20, 50)
os.environ["LOWERDECK_CACHE_MB"] = "0"  # Each test compiles, whatever an earlier one has left.


def pytest_addoption(parser):
    parser.addoption("--sweep", action="store_true", help="run whole suites, not samples of them")
    parser.addoption("--fail-on-skip", action="store_true", help="fail if any test is skipped")


def pytest_configure(config):
    config.addinivalue_line("markers", "sweep_only: left out, not skipped, without --sweep")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--sweep"):
        items[:] = [item for item in items if not item.get_closest_marker("sweep_only")]


@pytest.fixture(scope="session")
def sweep(request):
    """Whether to run the long form of a test."""
    return request.config.getoption("--sweep")


@pytest.fixture(scope="session", autouse=True)
def warm_commands(sweep):
    """A sweep has the time to start each command anew."""
    from support import BIN, WARM_ENVIRONMENT, warm  # It copies the environment as set above.

    with warm.stand_ins(BIN) as folder:
        if not sweep:
            WARM_ENVIRONMENT["PATH"] = f"{folder}{os.pathsep}{WARM_ENVIRONMENT['PATH']}"
        yield


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--fail-on-skip") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED
