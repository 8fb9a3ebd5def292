"""C through clang's front end, against the host's GCC."""

from functools import cache
from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.c import read_c
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.names import new_context
from support import c, need, run, shared
from support.native import TARGETS, each_target, tools_for

INPUTS = Path(__file__).parent / "Inputs"
DRIVER_FLAGS = (*c.PORTABLE, "-DSTBI_NO_SIMD", "-DXXH_VECTOR=0")
DRIVER_NEEDS = {
    "hash": ["/usr/include/xxhash.h"],
    "sprintf": ["/usr/include/stb"],
    "png": ["/usr/include/stb"],
    "font": ["/usr/include/stb", "/usr/share/fonts/truetype/dejavu/DejaVuSans.ttf"],
}
BUILDS = [(target, optimize) for optimize in (True, False) for target in TARGETS]
each_level = pytest.mark.parametrize("optimize", [False, True], ids=["O0", "O2"])


@pytest.fixture(scope="module")
def by_gcc(tmp_path_factory):
    return cache(lambda source, *flags: c.by_gcc(source, tmp_path_factory.mktemp("gcc"), flags))


@each_target
@each_level
def test_features(target, optimize, tmp_path, by_gcc):
    source = INPUTS / "features.c"
    assert c.by_us([source], tmp_path, target, optimize) == by_gcc(source, *c.PORTABLE)


@each_target
@pytest.mark.parametrize("ours, theirs", [("-DCALLEE", "-UCALLEE"), ("-UCALLEE", "-DCALLEE")])
def test_structs_cross_to_gcc(target, ours, theirs, tmp_path):
    source, tools = INPUTS / "aggregates.c", tools_for(target)
    objects = {side: tmp_path / f"{side[1]}.o" for side in (ours, theirs)}
    for side, path in objects.items():
        tools.link([source], path, ["-c", "-w", side])
    tools.link(list(objects.values()), tmp_path / "reference")
    expected = run(*tools.launcher(), tmp_path / "reference").stdout
    assert c.by_us([source, objects[theirs]], tmp_path, target, False, [ours]) == expected


@pytest.mark.parametrize("number, name", list(enumerate(DRIVER_NEEDS)))
def test_driver(number, name, tmp_path, sweep, by_gcc):
    """By default a driver gets one CPU, and only the two small ones are optimised."""
    need(*DRIVER_NEEDS[name])
    source = shared(f"riscv/drivers/{name}.c")
    for target, optimize in BUILDS if sweep else [(TARGETS[number % 3], number < 2)]:
        printed = c.by_us([source], tmp_path, target, optimize, DRIVER_FLAGS, check=sweep)
        assert printed == by_gcc(source, *DRIVER_FLAGS), (target, optimize)


def test_csmith(tmp_path, sweep):
    """A sweep takes csmith's defaults; the sample takes smaller programs."""
    wanted, options = (200, ()) if sweep else (6, ("--max-funcs", "3"))
    programs = filter(None, (c.csmith_program(seed, *options) for seed in range(1, 2 * wanted)))
    for number in range(wanted):
        source, expected = next(programs)
        for target, optimize in BUILDS if sweep else [BUILDS[number]]:
            printed = c.by_us([source], tmp_path, target, optimize, c.CSMITH_FLAGS)
            assert printed == expected, (source, target, optimize)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("long double f(long double x) { return x * 2; }", "long double"),
        ("typedef int v __attribute__((vector_size(16))); v f(v x) { return x + x; }", "vectors"),
        ('void f(void) { __asm__("nop"); }', "inline assembly"),
        ("int f(void) { return g; }", "undeclared identifier"),
    ],
)
def test_refusals(text, cause, tmp_path):
    need("clang-22")
    (tmp_path / "bad.c").write_text(text)
    with pytest.raises(Error, match=cause):
        read_c(new_context(), tmp_path / "bad.c", tools_for("x86_64"))


def test_ir_for_another_cpu_is_refused(tmp_path):
    (tmp_path / "x.ll").write_text('target triple = "riscv64-unknown-linux-gnu"\n')
    with pytest.raises(Error, match="use --target riscv64"):
        Build("aarch64").compile_file(tmp_path / "x.ll")
