"""A build makes no ops for the loads of plain variables. No one may be able to tell."""

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.diagnostics.source import Source
from lowerdeck.frontends.ll import LLFrontend, repeats
from lowerdeck.frontends.ll.lines import Lines
from lowerdeck.frontends.ll.variables import plain_variables
from lowerdeck.ir import uses_of
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from lowerdeck.runtime.clang import ir_command
from lowerdeck.runtime.toolchain import toolchain
from lowerdeck.transforms.ssa.mem2reg import promote_slots
from support import need, run

C = """
struct one { long x; };
int use(void *), table[4];
extern int other __attribute__((alias("table")));
int first(int n, double y) {
    int unset, copy = n, seen = 0, *pointer = &copy, *named = &other;
    struct one whole = {n};
    long punned = 0;
    for (int i = 0; i < n; i++) { *pointer += i; whole.x += copy; y *= y; n = unset; }
    *(int *)&punned = n;
    int expected = __builtin_expect(n, 0), five = 5;
    if (expected) use(&seen);
    return named[five] + whole.x + punned + seen + y;
never:
    use(&n);
    copy = five;
    goto never;
}
int second(int a, int b) {
    while (a) { int t = a; a = b; b = t; switch (t) { case 1: case 2: b--; break; case 3: a--; } }
    return a && b;
}
"""
CXX = """
int make(int);
struct guard { ~guard(); };
int f(int n) { guard g; int a = make(n), b = make(a); try { b = make(b); } catch (int) { a = b; }
               return a + b; }
"""
JUMPS = "int setjmp(void *); int f(void *p, int n) { int a = n, b = a; setjmp(p); return a + b; }"


def described(module):
    numbers = {op: number for number, op in enumerate(module.walk())}
    values = [value for op in numbers for value in (*op.operands, *op.results)]
    uses = [[(numbers[user], index) for user, index in uses_of(each)] for each in values]
    return str(module), [op.location for op in numbers], uses


@pytest.fixture
def unmade(monkeypatch):
    types, make = [], repeats.unmade_load
    monkeypatch.setattr(repeats, "unmade_load", lambda type_: types.append(type_) or make(type_))
    return types


@pytest.mark.parametrize(
    ("name", "text", "flags"),
    [
        ("a.c", C, []),
        ("a.c", C, ["-gline-tables-only", "-fno-discard-value-names", "-fstrict-aliasing"]),
        ("a.cpp", CXX, []),
        ("a.c", JUMPS, []),
    ],
    ids=["plain", "named", "invokes", "setjmp"],
)
def test_the_result_is_that_of_the_pass(name, text, flags, tmp_path, unmade):
    need("clang-22")
    (tmp_path / name).write_text(text)
    source = Source("a.ll", run(*ir_command(tmp_path / name, toolchain(), ["-w", *flags])).stdout)
    reader = LLFrontend(strict_aliasing=True)
    run_passes(new_context(), slowly := reader.read_source(source), "ssa-mem2reg")
    assert not unmade
    quickly = reader.read_source(source, is_trusted=True, promote=promote_slots)
    assert bool(unmade) == (text is not JUMPS)
    assert described(quickly) == described(slowly)


@pytest.mark.parametrize(
    ("line", "is_plain"),
    [
        ("%b = load i32, ptr %a, align 4, !tbaa !1", True),
        ("store i32 %x, ptr %a, align 4", True),
        ("%b = load i8, ptr %a, align 4", False),
        ("%b = load volatile i32, ptr %a, align 4", False),
        ("store atomic i32 1, ptr %a seq_cst, align 4", False),
        ("store ptr %a, ptr %p, align 8", False),
        ("call void @use(ptr %a)", False),
    ],
)
def test_what_makes_a_variable_plain(line, is_plain):
    text = f"{{\n  %a = alloca i32, align 4\n  {line}\n  ret void\n}}"
    lines = Lines(Source("a.ll", text), 0, len(text), has_places=False)
    assert plain_variables(lines, ["p", "x"]) == ["a"] * is_plain


def test_a_watched_build_runs_the_pass_itself(tmp_path, unmade, capsys):
    need("clang-22")
    (tmp_path / "a.c").write_text(C)

    def assembly(*flags):
        command = ["build", "-O0", "-S", "-w", "--no-cache", str(tmp_path / "a.c"), "-o", "-"]
        assert dispatch([*command, *flags]) == 0
        return capsys.readouterr()

    counted = assembly("--stats")
    assert "PromoteSlots" in counted.err and not unmade
    assert assembly().out == counted.out and unmade
