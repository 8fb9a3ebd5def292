"""The corners of SysY that the contest's programs leave out."""

import re

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.frontends.sysy.lexer import number
from lowerdeck.frontends.sysy.parser import MAX_NESTING
from support import run, sysy

# Each expression is printed twice: folded, and computed from variables.
EXPRESSIONS = {
    "A / B": [(-7, 2, "-3"), (7, -2, "-3"), (1.0, 3, "0x1.555556p-2"), (-1.0, 0.0, "-inf")],
    "A % B": [(-7, 2, "-1"), (7, -2, "1")],
    "A * B": [(65536, 65537, "65536"), (16777217, 1.0, "0x1p+24")],
    "A - B": [(-2147483647, 2, "2147483647")],
    "A * A + B": [(1.0001, -1.0002, "0x0p+0")],
    "-A + -B": [(0.0, 0.0, "-0x0p+0")],
    "(A < B) + (A == B) * 2 + !A * 4": [(0, 0, "6"), (1, 2, "1")],
    "(A && B) + (A || B) * 2": [(0, 5, "2"), (3, 5, "3"), (0, 0, "0")],
    "A--B": [(1, 2, "3")],
}

PROGRAM = r"""
int trace = 0;
int note(int x) { trace = trace * 10 + x; return x - 1; }
int putch(int c) { putf("%c", c + 1); return 0; }
const int shape[2][2] = {{1}, {2, 3}};
int cube[2][shape[1][0]][2] = {1, {2}, {3}, {{5, 6}, 7}};
int main() {
  int note = 1;
  if (note(1) && note(2) || note(3) || note(4)) note = 2;
  int own[3] = {7, note, own[0] + own[1]};
  { int note = 5; own[0] = note; }
  float mixed[5] = {1, note, 2.5};
  putf("%d %d %s|%.1f\x21\101\n", trace, note, "text", mixed[1] + mixed[2]);
  putarray(3, own);
  putarray(8, cube);
  putfarray(2, mixed);
  putch(64);
  return 4294967297 + 0x10 + 010;
}
"""


def test_folded_and_computed_values_agree(tmp_path):
    lines, expected = [], []
    for text, rows in EXPRESSIONS.items():
        for a, b, result in rows:
            kinds = ["float" if isinstance(each, float) else "int" for each in (a, b)]
            put = "putfloat" if "float" in kinds else "putint"
            for const in ("const", ""):
                names = f"{const} {kinds[0]} A = {a}; {const} {kinds[1]} B = {b};"
                lines.append(f"{{ {names} {put}({text}); putch(10); }}")
                expected.append(result)
    module = sysy.read(f"int main() {{ {' '.join(lines)} }}")
    assert sysy.outcome(sysy.build_with_clang(module, tmp_path)).split() == [*expected, "0"]


def test_scopes_initialisers_and_output(tmp_path):
    assert sysy.outcome(sysy.build_with_clang(sysy.read(PROGRAM), tmp_path)).splitlines() == [
        "13 2 text|4.5!A",
        "3: 5 2 9",
        "8: 1 2 3 0 5 6 7 0",
        "2: 0x1p+0 0x1p+1",
        "A",
        "25",
    ]


def test_input_and_timers(tmp_path):
    text = """int main() { float a[2]; starttime();
        putint(getint()); putint(getch()); putfarray(getfarray(a), a); stoptime(); }"""
    result = run(sysy.build_with_clang(sysy.read(text), tmp_path), stdin=" -12x 2 0x1.8p1 .5")
    assert result.stdout == "-121202: 0x1.8p+1 0x1p-1\n"
    assert re.fullmatch(
        r"Timer@0001-0002: 0H-0M-\d+S-\d+us\nTOTAL: 0H-0M-\d+S-\d+us\n", result.stderr
    )


@pytest.mark.parametrize(
    "token, value",
    [
        ("0x.AP-3", 0.078125),
        ("03.5", 3.5),
        ("1e2", 100.0),
        ("2147483648", -(2**31)),
        ("1e39", float("inf")),
        ("1e-99999", 0.0),
        # Just over a tie between two singles, though its nearest double is the tie itself.
        ("1.00000005960464477539062500001", 1 + 2.0**-23),
        ("1.000000059604644775390625", 1.0),
        ("08", None),
        ("0x", None),
        ("0x1.8", None),
        ("1.5f", None),
    ],
)
def test_numbers(token, value):
    assert repr(number(token)) == repr(value)


DEPTH = MAX_NESTING - 2


@pytest.mark.parametrize(
    "body",
    [
        "{" * DEPTH + "x = 1;" + "}" * DEPTH,
        "if (x) " * DEPTH + "x = 1;",
        "x = " + "(x + " * DEPTH + "1" + ")" * DEPTH + ";",
        "if (x == 0) x = 1;" + " else if (x == 2) x = 3;" * 1500,
        "if (x" + " && x" * 1500 + ") x = " + "- " * 1500 + "x;",
    ],
    ids=["blocks", "ifs", "parentheses", "else-if", "chains"],
)
def test_depth_needs_no_recursion(body):
    module = sysy.read(f"int main() {{ int x = getint(); {body} return x; }}")
    assert list(module.walk())[-1].name == "llvm.return"


# `@` marks the place that the diagnostic must name.
FAULTS = {
    "int main() { return @x; }": "'x' is not declared",
    "int main() { return @f(y); }": "'f' is not declared",
    "int main() { int x; return @x(); }": "'x' is a variable, not a function",
    "int a; float @a;": "'a' is already declared",
    "int f(int a) { int @a; }": "'a' is already declared",
    "const int c = 1; int main() { @c = 2; }": "cannot assign to the constant 'c'",
    "const int c[2] = {}; int f(int i) { @c[i] = 2; }": "cannot assign to the constant 'c'",
    "int a[2]; int main() { @a = 2; }": "only a variable or an array's element can be assigned",
    "int a; int main() { @+a = 2; }": "only a variable or an array's element can be assigned",
    "int main() { @putint(1, 2); }": "'putint' takes 1 argument, not 2",
    "void f(int a[]) {} int m[2][2]; int main() { f(@m); }": "must be int[], not int[2][2]",
    "float m[2]; int main() { getarray(@m); }": "must be int[], not float[2]",
    "int a[2]; int main() { return a[0][@1]; }": "too many subscripts",
    "int a[2]; int main() { return a[@.5]; }": "a subscript must be int",
    "int main() { return 1 + @putch(1); }": "expected a number, but this is void",
    "int main() { return 1.5 @% 2; }": "must be int, not float",
    "int a[2] = {1, 2, @3};": "too many initialisers",
    "int a[2][2] = {{1, 2, @3}};": "too many initialisers",
    "int n; int a = @n;": "must be a constant",
    "int n; int a[@n];": "an array's size must be a constant",
    "int a[@-1];": "an array's size must be a positive int",
    "int a[@1.5];": "an array's size must be a positive int",
    "int a[65536][@65536];": "smaller than 2 GiB",
    "int main() { @break; }": "'break' is not inside a loop",
    "void f() { @return 1; }": "cannot have a value",
    "int main() {}\n@/* open": "this comment is never closed",
    "int main() { @for (;;); }": "'for' is C, not SysY",
    "int main() { int i; i@++; }": "'++' is C, not SysY",
    "int main() { int i; @--i; }": "'--' is C, not SysY",
    "int main() { int i; i @+= 1; }": "'+=' is C, not SysY",
    "@#include <stdio.h>": "'#include' is C, not SysY",
    "@char c;": "'char' is C, not SysY",
    "int f()@;": "a function without a body",
    "int main() { return 0 @}": "expected ';', but found '}'",
    "@\x7fELF\x02\x01\x00\x00": "unexpected character",
    "int x = " + "(" * MAX_NESTING + "@(1": f"nested more than {MAX_NESTING} deep",
}


@pytest.mark.parametrize("marked", FAULTS, ids=range(len(FAULTS)))
def test_diagnostics(marked, tmp_path, capsys):
    path = tmp_path / "bad.sy"
    path.write_text(marked.replace("@", ""))
    lines = marked.partition("@")[0].split("\n")
    assert dispatch(["opt", str(path)]) == 1
    message, quoted, caret = capsys.readouterr().err.splitlines()
    assert message.startswith(f"{path}:{len(lines)}:{len(lines[-1]) + 1}: error: ")
    assert FAULTS[marked] in message
    assert quoted[caret.index("^")] in (marked.partition("@")[2][0], "?")
