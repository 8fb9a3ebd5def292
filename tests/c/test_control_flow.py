"""Switches, computed gotos, hints and tail calls mean what GCC says, and have the right shape."""

import re
from functools import cache
from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.building import Build
from support import need, run
from support.native import each_target, output_of

SOURCE = Path(__file__).with_name("Inputs") / "control_flow.c"
INDIRECT_JUMP = {"x86_64": r"jmpq? +\*", "aarch64": r"\tbr ", "riscv64": r"\tjr "}
CALL = r"\t(callq?|blr?|jalr) "


@cache
def assembly(target, optimize=True):
    need("clang-22")
    return Build(target, optimize=optimize, check=True).compile_file(SOURCE)


def compiled(text, folder, target="x86_64", name="unit.c", flags=()):
    need("clang-22")
    (folder / name).write_text(text)
    return Build(target, c_flags=list(flags)).compile_file(folder / name)


def body(text, name):
    return text.partition(f"\n{name}:")[2].partition(f".size {name},")[0]


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    need("gcc")
    program = tmp_path_factory.mktemp("gcc") / "program"
    run("gcc", "-w", SOURCE, "-o", program)
    return run(program).stdout


@each_target
def test_results_are_those_of_gcc(target, expected, tmp_path):
    assert output_of(target, tmp_path, {"flow.s": assembly(target)}) == expected


def test_musttail_is_a_jump_without_optimisation(expected, tmp_path):
    assert output_of("x86_64", tmp_path, {"flow.s": assembly("x86_64", False)}) == expected


@each_target
def test_each_handler_ends_in_its_own_indirect_jump(target):
    code = body(assembly(target), "interpret")
    assert len(re.findall(INDIRECT_JUMP[target], code)) >= 6
    assert code.count(".quad") == 8
    assert "labels" not in code


@each_target
def test_only_a_call_that_needs_no_frame_is_a_jump(target):
    calls = {name: re.findall(CALL, body(assembly(target), name)) for name in ("apply", "fewer")}
    assert calls == {"apply": [], "fewer": []}
    assert len(re.findall(CALL, body(assembly(target), "escapes"))) == 1
    assert len(re.findall(CALL, body(assembly(target), "more"))) == 1


@each_target
def test_the_way_round_rare_calls_has_no_prologue(target):
    code = body(assembly(target), "push")
    assert re.search(CALL, code)
    assert not re.search(r"\bsp\b|%rsp|\tpush", code.partition("\tret")[0])


@pytest.mark.parametrize("name", ["digit", "outside", "letter"])
def test_a_range_takes_one_comparison(name):
    code = body(assembly("x86_64"), name)
    assert (code.count("\tcmp"), code.count("\tj")) == (1, 0)


@pytest.mark.parametrize(
    ("condition", "is_first"),
    [
        ("__builtin_expect(x > y, 1)", True),
        ("__builtin_expect(x > y, 0)", False),
        ("__builtin_expect(x == 7 && y == x * x, 1)", True),
        ("!__builtin_expect(x != y, 1)", False),
        ("__builtin_expect_with_probability(x > y, 1, 0.1)", False),
    ],
)
def test_the_expected_arm_comes_first(condition, is_first, tmp_path):
    code = compiled(
        f"""int yes(int), no(int);
        int f(int x, int y) {{ return {condition} ? yes(x) + 1 : no(y) * 3; }}""",
        tmp_path,
    )
    assert (code.index("yes") < code.index("no", code.index("\nf:"))) == is_first


def test_a_call_of_a_cold_function_comes_after_the_return(tmp_path):
    code = compiled(
        """__attribute__((cold)) void rare(void); void usual(void);
        int f(int x) { if (x != 3) rare(); else usual(); return x; }""",
        tmp_path,
    )
    assert code.index("usual") < code.index("\tret") < code.index("rare")


def test_the_guard_is_checked_before_a_tail_call(tmp_path):
    code = compiled(
        "int g(int); int f(int x) { return g(x); }", tmp_path, flags=["-fstack-protector-all"]
    )
    assert "__stack_chk_fail" in code
    assert re.search(r"jmp g\b", code)


@pytest.mark.parametrize(
    "text",
    [
        "__attribute__((not_tail_called)) int g(int); int f(int x) { return g(x); }",
        "int g(int); __attribute__((disable_tail_calls)) int f(int x) { return g(x); }",
        "int g(int), setjmp(void *); int f(void *p) { return g(setjmp(p)); }",
        "long double g(void); void f(void) { g(); }",
    ],
)
def test_a_frame_that_is_wanted_stays(text, tmp_path):
    assert re.search(r"callq? g\b", compiled(text, tmp_path))


def test_musttail_in_mlir(tmp_path):
    text = """llvm.func @g(i32) -> i32
    llvm.func @f(%x: i32) -> i32 {
      %y = llvm.call musttail @g(%x) : (i32) -> i32
      llvm.return %y : i32
    }"""
    (tmp_path / "unit.mlir").write_text(text)
    assert "\tjmp g\n" in Build("x86_64", optimize=False).compile_file(tmp_path / "unit.mlir")


def test_musttail_is_refused_where_the_arguments_have_no_room(tmp_path):
    words = ", ".join(["i64 0"] * 8)
    text = f"""declare void @g({words.replace(" 0", "")})
    define void @f() {{
      musttail call void @g({words})
      ret void
    }}"""
    with pytest.raises(Error, match="need more stack"):
        compiled(text, tmp_path, name="unit.ll")


@pytest.mark.parametrize(
    "callee",
    [
        "_Noreturn int g(int);",
        "_Noreturn void stop(int); __attribute__((noinline)) int g(int x) { stop(x); }",
    ],
)
def test_musttail_of_what_never_returns(callee, tmp_path):
    caller = "int f(int x) { if (x) __attribute__((musttail)) return g(x); return 1; }"
    assert re.search(r"\tj\w+ g\n", compiled(callee + caller, tmp_path))


FILL = "void *f(char *p, int c, unsigned long n) { while (n--) *p++ = c; return p; }"
CASES = "".join(f"case {number}: g({number * number}); break;" for number in range(8))
VALUES = "".join(f"case {number}: return {number**3};" for number in range(8))


def test_a_loop_stays_if_memset_is_not_that_of_the_library(tmp_path):
    alias = 'void *memset(void *, int, unsigned long) __attribute__((alias("f")));'
    assert "memset" in body(compiled(FILL, tmp_path), "f")
    assert "memset" not in body(compiled(FILL + alias, tmp_path), "f")
    variable = "static int memset; int *g(void) { return &memset; }"
    assert "memset" not in body(compiled(FILL + variable, tmp_path), "f")


@pytest.mark.parametrize(
    ("feature", "text", "sign"),
    [
        ("optimize-sibling-calls", "int f(int x) { return g(x); }", r"jmp g\b"),
        ("optimize-sibling-calls", "void f(int x) { if (g(x)) f(x + 1); }", r"\A(?!.*call f\b)"),
        ("jump-tables", f"void f(int x) {{ switch (x) {{ {CASES} }} }}", r"jmp \*|switch\."),
        ("jump-tables", f"int f(int x) {{ switch (x) {{ {VALUES} }} return 0; }}", r"switch\."),
        ("unroll-loops", "void f(void) { for (int i = 0; i < 3; i++) g(i); }", r"(call g.*){2}"),
        ("tree-vectorize", "void f(int *p, int n) { while (n--) *p++ += 5; }", "paddd"),
        ("tree-loop-distribute-patterns", FILL, "memset"),
    ],
    ids=["jump", "recursion", "jump table", "table of values", "unrolling", "vectors", "fill"],
)
def test_a_flag_switches_an_optimisation_off(feature, text, sign, tmp_path):
    def shows(*flags):
        code = compiled(f"int g(int); {text}", tmp_path, flags=flags)
        return bool(re.search(sign, body(code, "f"), re.DOTALL))

    assert shows(f"-fno-{feature}", f"-f{feature}")
    assert not shows(f"-fno-{feature}")
