"""The contest's programs through `-t ll` and clang."""

import sys
import zlib

import pytest
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit
from support import sysy

PASSES = (
    "ssa-mem2reg,ssa-dce,ext-global-array-reverse,ext-get-element-split,ext-arithmetic,"
    "ext-instruction-selection"
)
QUICK = ("h-8-01", "instruction-combining-1", "dead-code-elimination-3")


def reread(module):
    return LLFrontend().read(new_context(), emit(new_context(), module, "ll").encode(), "again.ll")


@pytest.mark.parametrize("source", sysy.functional_cases())
@pytest.mark.one_in(3)
def test_functional(source, tmp_path, sweep):
    """By default each program goes one of the three ways."""
    ways = [
        lambda: sysy.read(source, "ssa-verify"),
        lambda: sysy.read(source, PASSES, check=True),
        lambda: reread(sysy.read(source, PASSES)),
    ]
    limit = sys.getrecursionlimit()
    for way in ways if sweep else [ways[zlib.crc32(source.name.encode()) % 3]]:
        sysy.check_program(source, sysy.build_with_clang(way(), tmp_path))
    assert sys.getrecursionlimit() == limit


@pytest.mark.parametrize("source", sysy.performance_cases())
def test_performance(source, tmp_path, sweep):
    """By default only the short programs are run."""
    for passes in ("", PASSES) if sweep else (PASSES,):
        module = sysy.read(source, f"{passes},ssa-verify".lstrip(","))
        if sweep or source.stem in QUICK:
            sysy.check_program(source, sysy.build_with_clang(module, tmp_path, "-O1"))
