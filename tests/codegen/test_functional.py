"""The contest's functional programs on each CPU, with the allocation checker on."""

import zlib

import pytest
from lowerdeck.plugins.building import Build
from support import sysy
from support.native import TARGETS, assembly_of, each_target, tools_for

each_program = pytest.mark.parametrize("source", sysy.functional_cases())


@each_target
@each_program
def test_back_end(source, target, tmp_path):
    tools_for(target)
    assembly = assembly_of(sysy.read(source), target)
    sysy.check_program(source, sysy.link(assembly, tmp_path, target), target)


@each_program
def test_build(source, tmp_path, sweep):
    """By default a program gets one CPU, and a quarter of the programs are optimised."""
    builds = [Build(target, optimize, True) for target in TARGETS for optimize in (False, True)]
    if not sweep:
        lot = zlib.crc32(source.name.encode())
        builds = [Build(TARGETS[lot % 3], optimize=lot % 4 == 0, check=True)]
    for build in builds:
        tools_for(build.target)
        build.executable([source], tmp_path / "program")
        sysy.check_program(source, tmp_path / "program", build.target)
