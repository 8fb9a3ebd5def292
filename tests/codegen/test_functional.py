"""The contest's functional programs on each CPU, with the allocation checker on."""

import pytest
from lowerdeck.plugins.building import Build
from support import sysy
from support.native import TARGETS, assembly_of, each_target, tools_for

BUILDS = [Build(target, optimize, check=True) for target in TARGETS for optimize in (False, True)]
PROGRAMS = sysy.functional_cases()


@each_target
@pytest.mark.parametrize("source", PROGRAMS)
@pytest.mark.in_turn("target")
@pytest.mark.one_in(2)
def test_back_end(source, target, tmp_path):
    tools_for(target)
    assembly = assembly_of(sysy.read(source), target)
    sysy.check_program(source, sysy.link(assembly, tmp_path, target), target)


def pytest_generate_tests(metafunc):
    """By default each build takes its own sample of the programs."""
    if "build" in metafunc.fixturenames:
        step = 1 if metafunc.config.getoption("--sweep") else 5 * len(BUILDS)
        cases = [
            pytest.param(
                build,
                *case.values,
                marks=case.marks,
                id=f"{case.id}-{build.target}-O{2 * build.optimize}",
            )
            for start, build in enumerate(BUILDS)
            for case in PROGRAMS[start % step :: step]
        ]
        metafunc.parametrize(("build", "source"), cases)


def test_build(build, source, tmp_path):
    tools_for(build.target)
    build.executable([source], tmp_path / "program")
    sysy.check_program(source, tmp_path / "program", build.target)
