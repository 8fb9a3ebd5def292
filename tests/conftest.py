import gc
import os
import zlib
from collections import defaultdict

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
    config.addinivalue_line("markers", "one_in(n): without --sweep, only each nth case runs")
    config.addinivalue_line(
        "markers",
        "in_turn(*parameters): without --sweep, each case of the others gets one value of these",
    )


def sample(cases):
    """Those of one function's cases that run without --sweep."""
    cases = [case for case in cases if not case.get_closest_marker("sweep_only")]
    if cases and (marker := cases[0].get_closest_marker("in_turn")):
        groups = defaultdict(list)
        for case in cases:
            values = case.callspec.params
            groups[repr([values[name] for name in values if name not in marker.args])].append(case)
        first = zlib.crc32(cases[0].originalname.encode())  # So that tests differ in their choice.
        cases = [group[turn % len(group)] for turn, group in enumerate(groups.values(), first)]
    if cases and (marker := cases[0].get_closest_marker("one_in")):
        cases = cases[:: marker.args[0]]
    return cases


def pytest_collection_modifyitems(config, items):
    if not config.getoption("--sweep"):
        by_function = defaultdict(list)
        for item in items:
            by_function[item.path, item.originalname].append(item)
        kept = {case for cases in by_function.values() for case in sample(cases)}
        items[:] = [item for item in items if item in kept]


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
