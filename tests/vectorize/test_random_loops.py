"""Seeded random loops and straight-line code, against GCC's."""

import math
import re
from pathlib import Path

import pytest
from lowerdeck.plugins.building import Build
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.transforms.ext.slp import seeds
from lowerdeck.transforms.ext.vectorize import guards, moves, shapes
from support import need, run
from support.native import tools_for
from support.random_loops import FLOATS, Array, Loop, source_of, table_of

DRIVER = Path(__file__).parent / "Inputs" / "compare_loops.c"
FLAGS = ("-ffp-contract=off", "-fno-strict-aliasing", "-w")
MARCHES = {"x86-64-v2": "x86_64", "x86-64-v3": "x86_64", "armv8-a": "aarch64"}


def compared(loops, march, folder, check=False, flags=(), via_clang=False):
    """What the driver prints, and how often each pattern fired."""
    need("clang-22")
    tools = tools_for(MARCHES[march])
    build = Build(c_flags=(*FLAGS, *flags), march=march, check=check)
    (folder / "ours.c").write_text(source_of(loops, "ours"))
    (folder / "theirs.c").write_text(source_of(loops, "theirs"))
    (folder / "loops.h").write_text(table_of(loops))
    source = folder / ("ours.ll" if via_clang else "ours.c")
    if via_clang:
        scalar = ("-O2", "-fno-vectorize", "-fno-slp-vectorize", "-fno-unroll-loops", "-emit-llvm")
        run("clang-22", f"--target={tools.triple}", *FLAGS, *scalar, "-S", "ours.c", cwd=folder)
    with monitored_by(monitor := Monitor()):
        (folder / "ours.s").write_text(build.compile_file(source))
    files = [folder / "ours.s", folder / "theirs.c", DRIVER]
    tools.link(files, folder / "program", [*FLAGS, f"-I{folder}", "-lm"])
    printed = run(*build.launcher(), folder / "program", timeout=300).stdout
    return printed, {pattern: count for (_, pattern), count in monitor.counts.items()}


def assert_agree(loops, printed):
    named = set(re.findall(r"loop\d+", printed))
    assert printed == "done\n", "\n".join(
        [printed, *(e.source() for e in loops if e.name in named)]
    )


@pytest.mark.parametrize("march", MARCHES)
def test_loops(march, sweep, tmp_path):
    first = 1000 * list(MARCHES).index(march)
    loops = [Loop(first + seed) for seed in range(300 if sweep else 10)]
    printed, fired = compared(loops, march, tmp_path, check=sweep)
    assert_agree(loops, printed)
    assert fired["VectorizeLoop"]


@pytest.mark.parametrize("march", ["x86-64-v3", "armv8-a"])
def test_loops_that_do_not_gain_are_right_too(march, sweep, tmp_path, monkeypatch):
    monkeypatch.setattr(shapes, "_WORTHWHILE", math.inf)
    first = 5000 + 1000 * list(MARCHES).index(march)
    loops = [Loop(first + seed) for seed in range(200 if sweep else 4)]
    printed, fired = compared(loops, march, tmp_path, check=sweep)
    assert_agree(loops, printed)
    assert fired["VectorizeLoop"] >= len(loops) // 3


@pytest.mark.parametrize("march", ["x86-64-v3", "armv8-a"])
def test_straight_line_code(march, sweep, tmp_path, monkeypatch):
    monkeypatch.setattr(seeds, "_LEAST_GAIN", -math.inf)  # Few random trees would gain.
    first = 10000 + 1000 * list(MARCHES).index(march)
    loops = [Loop(first + seed, is_straight=True) for seed in range(200 if sweep else 8)]
    printed, fired = compared(loops, march, tmp_path, check=sweep)
    assert_agree(loops, printed)
    assert fired["PackStores"]


def test_loops_as_clang_leaves_them(sweep, tmp_path):
    loops = [Loop(20000 + seed) for seed in range(200 if sweep else 6)]
    printed, fired = compared(loops, "x86-64-v3", tmp_path, check=sweep, via_clang=True)
    assert_agree(loops, printed)
    assert fired["VectorizeLoop"]


def written_loop(number, type_, statement):
    loop = Loop(number)
    loop.arrays = [Array(each.name, type_, stride=1) for each in loop.arrays]
    loop.statements, loop.scalar, loop.on_floats = [statement], type_, type_ in FLOATS
    loop.by_pointer = loop.is_restricted = False
    return loop


@pytest.mark.parametrize("march", ["x86-64-v3", "armv8-a"])
def test_floats_in_any_order(march, tmp_path, monkeypatch):
    """The driver's numbers have so few bits that each order gives the same."""
    monkeypatch.setattr(shapes, "_WORTHWHILE", math.inf)
    statements = [
        ("float", "total += a[i]; total -= b[i];"),
        ("double", "if (a[i] > b[i]) total += a[i] * c[i];"),
        ("float", "total *= a[i] > 50 ? -1.0f : 1.0f;"),
        ("float", "total = MAX(total, a[i]);"),
        ("double", "total = MIN(a[i] - b[i], total);"),
        ("float", "total = __builtin_fmaxf(total, a[i]);"),
    ]
    loops = [written_loop(at, *each) for at, each in enumerate(statements)]
    printed, fired = compared(loops, march, tmp_path, flags=["-ffast-math"])
    assert_agree(loops, printed)
    assert fired["VectorizeLoop"] == len(loops)


def _without_guards(monkeypatch):
    monkeypatch.setattr(guards.Guards, "conditions", lambda self: ())


def _reading_too_far(monkeypatch):
    read = moves.Move._read
    monkeypatch.setattr(moves.Move, "_read", lambda self, at, count: read(self, at + 1, count))


@pytest.mark.parametrize("plant", [_without_guards, _reading_too_far])
def test_the_driver_catches_a_planted_fault(plant, tmp_path, monkeypatch):
    plant(monkeypatch)
    loop = written_loop(0, "int32_t", "a[i] = b[i] ^ k;")
    assert "loop0 differs" in compared([loop], "x86-64-v2", tmp_path)[0]
