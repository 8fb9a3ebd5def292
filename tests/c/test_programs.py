"""C through clang's front end, against the host's GCC."""

from functools import cache
from itertools import permutations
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


@pytest.fixture(scope="module")
def by_gcc(tmp_path_factory):
    return cache(lambda source, *flags: c.by_gcc(source, tmp_path_factory.mktemp("gcc"), flags))


@each_target
def test_features(target, tmp_path, sweep, by_gcc):
    source = INPUTS / "features.c"
    for optimize in (False, True) if sweep else (target != "aarch64",):
        assert c.by_us([source], tmp_path, target, optimize) == by_gcc(source, *c.PORTABLE)


@each_target
@pytest.mark.parametrize("name, optimize", [("aggregates.c", False), ("long_double.c", True)])
def test_values_cross_to_gcc(name, optimize, target, tmp_path):
    source, tools = INPUTS / name, tools_for(target)
    objects = {side: tmp_path / f"{side[1]}.o" for side in ("-DCALLEE", "-UCALLEE")}
    for side, path in objects.items():
        tools.link([source], path, ["-c", "-w", side])
    tools.link(list(objects.values()), tmp_path / "reference")
    expected = run(*tools.launcher(), tmp_path / "reference").stdout
    for ours, theirs in permutations(objects):
        sources = [source, objects[theirs]]
        assert c.by_us(sources, tmp_path, target, optimize, [ours], optimize) == expected, ours


def test_drivers(tmp_path, sweep, by_gcc):
    """The sample is the two small drivers, one of them optimised."""
    sample = [("hash", "aarch64", True), ("sprintf", "riscv64", False)]
    everything = [(name, *build) for name in DRIVER_NEEDS for build in BUILDS]
    for name, target, optimize in everything if sweep else sample:
        need(*DRIVER_NEEDS[name])
        source = shared(f"riscv/drivers/{name}.c")
        printed = c.by_us([source], tmp_path, target, optimize, DRIVER_FLAGS, check=sweep)
        assert printed == by_gcc(source, *DRIVER_FLAGS), (name, target, optimize)


def test_csmith(tmp_path, sweep):
    """A sweep takes csmith's defaults; the sample takes smaller programs."""
    wanted, options = (200, ()) if sweep else (6, ("--max-funcs", "2", "--max-block-depth", "4"))
    programs = filter(None, (c.csmith_program(seed, *options) for seed in range(1, 2 * wanted)))
    for number in range(wanted):
        source, expected = next(programs)
        for target, optimize in BUILDS if sweep else [BUILDS[number]]:
            printed = c.by_us([source], tmp_path, target, optimize, c.CSMITH_FLAGS, check=sweep)
            assert printed == expected, (source, target, optimize)


@each_target
def test_values_outlast_longjmp(target, tmp_path):
    """More values than there are registers are live across `setjmp`, as clang's optimiser leaves
    them, and as many others on the way to `longjmp`."""

    def each(line):
        return "\n".join(line.replace("#", str(n)) for n in range(16))

    (tmp_path / "jump.ll").write_text(f"""
    @place = global [128 x i64] zeroinitializer, align 16
    @cell = global i64 0
    declare i32 @_setjmp(ptr) returns_twice
    declare void @longjmp(ptr, i32)
    declare i32 @putchar(i32)
    define i32 @main() {{
      {each("store volatile i32 #, ptr @cell  %kept# = load volatile i32, ptr @cell")}
      %status = call i32 @_setjmp(ptr @place)
      %is_second = icmp ne i32 %status, 0
      br i1 %is_second, label %second, label %first
    second:
      {each("%letter# = add i32 %kept#, 97  call i32 @putchar(i32 %letter#)")}
      br label %done
    first:
      {each("%other# = call i32 @putchar(i32 45)")}
      {each("store volatile i32 %other#, ptr @cell")}
      call void @longjmp(ptr @place, i32 1)
      br label %done
    done:
      ret i32 0
    }}""")
    printed = c.by_us([tmp_path / "jump.ll"], tmp_path, target, optimize=target != "aarch64")
    assert printed == "-" * 16 + "abcdefghijklmnop"


def test_half_of_a_wide_argument_is_dropped(tmp_path):
    (tmp_path / "half.c").write_text("""
    static __attribute__((noinline)) long low(__int128 x) { return x; }
    int main(int count, char **words) { return low(count) + low(-count); }""")
    assert c.by_us([tmp_path / "half.c"], tmp_path, "x86_64", optimize=True) == ""


def test_a_constructor_runs_before_the_stores_of_main(tmp_path):
    (tmp_path / "early.c").write_text("""
    static int set, seen;
    __attribute__((constructor)) static void early(void) { seen = set; }
    int main(void) { set = 1; return seen; }""")
    assert c.by_us([tmp_path / "early.c"], tmp_path, "x86_64", optimize=True) == ""


def test_what_clang_s_optimiser_makes(tmp_path):
    need("clang-22")
    source = INPUTS / "optimized.c"
    flags = ["--target=x86_64-linux-gnu", "-O2", "-fPIC", "-fno-vectorize", "-fno-slp-vectorize"]
    run("clang-22", *flags, "-S", "-emit-llvm", source, cwd=tmp_path)
    text = (tmp_path / "optimized.ll").read_text()
    assert all(each in text for each in ("load.relative", "fadd <2 x float>", "insertelement"))
    printed = c.by_us([tmp_path / "optimized.ll"], tmp_path, "x86_64", optimize=True)
    assert printed == c.by_gcc(source, tmp_path)


def test_overlapping_stores_are_not_interchanged(tmp_path):
    (tmp_path / "cast.c").write_text("""
    __attribute__((noinline)) void fill(long *words, long n) {
      for (long i = 0; i < n; i++)
        for (long j = 0; j < n; j++) ((char *)(words + j))[i] = j;
    }
    int main(void) { static long words[16]; fill(words, 9); return (char)words[1]; }""")
    assert c.by_us([tmp_path / "cast.c"], tmp_path, "x86_64", optimize=True) == ""


def test_inline_definitions_and_old_c(tmp_path):
    """`twice` has no external definition, and that of `wide` is the one that we can call."""
    (tmp_path / "other.c").write_text("int wide(int x) { return x + 1; }")
    (tmp_path / "old.c").write_text("""
    inline int twice(int x) { return x ? twice(x - 1) + 2 : 0; }
    inline int wide(int x) { return *(int __attribute__((address_space(1))) *)8 + x; }
    main() { return twice(wide(20)) - 42; }""")
    need("clang-22", "cc")
    flags = ["-O0", "-g", "-Wall", "-Wno-implicit-int", "-Wl,-z,now", "-pthread"]
    run("lowerdeck", "run", "old.c", "other.c", *flags, cwd=tmp_path)


@pytest.mark.parametrize(
    "text, cause",
    [
        ("__float128 f(__float128 x) { return x * 2; }", "__float128"),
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
