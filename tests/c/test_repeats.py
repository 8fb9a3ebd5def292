"""Lines of a known shape are copied, not read. No one may be able to tell."""

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.diagnostics.source import Source
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.frontends.ll.repeats import Repeats
from lowerdeck.runtime.clang import ir_command
from lowerdeck.runtime.toolchain import toolchain
from support import need, run

PROGRAM = """
struct point { int x; double y; char name[5]; } origin, points[3];
_Thread_local int calls;
double pow(double, double);
int printf(const char *, ...), setjmp(void *);
#define BODY(p, n) \\
    struct point copy = *p; long double wide = n; \\
    for (int i = 0; i < n; i++) { calls++; p[i].y += pow(origin.y, 2) * points[i].y + wide; } \\
    printf("%d %s", copy.x >> 1, p ? p->name : origin.name); \\
    return __builtin_expect(p[n].x, 0) + p[1].x;
int first(struct point *p, int n) { BODY(p, n) }
int second(struct point *q, int m) { BODY(q, m) }
__attribute__((no_builtin)) int third(struct point *p, int n) { BODY(p, n) }
int jumps(struct point *p, int n) { setjmp(p); BODY(p, n) }
int jumps_too(struct point *p, int n) { setjmp(p); BODY(p, n) }
"""

BY_HAND = """
%0 = type { i8, i32 }
%1 = type { i64, i32 }
define ptr @f(ptr %p, i64 %i, i32 %j) {
entry:
  %a = getelementptr %0, ptr %p, i64 %i, i32 1
  %b = getelementptr %1, ptr %a, i64 %i, i32 1
  %same = add i64 %i, %i
  %other = add i64 %same, %i
  %turned = add i64 %i, %other
  %c = getelementptr i32, ptr %b, i64 %turned
  %k = ptrtoint ptr null to i64
  %d = getelementptr i32, ptr %c, i64 %k
  ret ptr %d
}
define i32 @g(ptr %p) {
entry:
  %x = load i32, ptr %p
  %y = load i32, ptr %p
    , align 1
  %z = load i32, ptr %p
  load i32, ptr %p
  br label %last
early:
  %u = sub i32 %x, %y
  %v = sub i32 %late, %0
  ret i32 %v
last:
  %late = sub i32 %y, %z
  br label %early
}
"""


def described(source):
    numbers = {}
    return [
        (
            (op.name, op.properties, op.attributes, op.location),
            [numbers.setdefault(each, len(numbers)) for each in (*op.operands, *op.results)],
            [(each.type, each.name_hint) for each in op.results],
        )
        for op in LLFrontend().read_source(source).walk()
    ]


def assert_as_if_read_in_full(source, monkeypatch):
    follow, copied = Repeats._follow, []
    monkeypatch.setattr(Repeats, "_follow", lambda *args: follow(*args) and not copied.append(1))
    quickly = described(source)
    monkeypatch.setattr(Repeats, "read", lambda self, is_open: is_open)
    assert copied and quickly == described(source)


@pytest.mark.parametrize("flags", [[], ["-g", "-fno-discard-value-names"]])
def test_what_clang_writes(flags, tmp_path, monkeypatch):
    need("clang-22")
    (tmp_path / "a.c").write_text(PROGRAM)
    text = run(*ir_command(tmp_path / "a.c", toolchain(), ["-w", *flags])).stdout
    assert_as_if_read_in_full(Source("a.ll", text), monkeypatch)


def test_lines_that_only_look_alike(monkeypatch):
    assert_as_if_read_in_full(Source("test.ll", BY_HAND), monkeypatch)


@pytest.mark.parametrize(
    ("line", "column", "cause"),
    [
        ("%c = add i32 %b, %wide", 20, "'%wide' is i64, not i32"),
        ("%c = add i32 %b, %nowhere", 20, "'%nowhere' is not defined"),
        ("%b = add i32 %a, %x", 3, "'%b' is defined twice"),
        ("%c = store i32 %b, ptr %p", 3, "this 'store' gives no value"),
        ("br i1 %b, label %next, label %next", 9, "'%b' is i32, not i1"),
    ],
)
def test_a_fault_in_a_repeated_line(line, column, cause):
    text = f"""define void @f(i32 %x, i32 %y, i64 %wide, ptr %p) {{
  %first = mul i32 %x, 2
  %a = add i32 %x, %y
  store i32 %a, ptr %p
  %b = add i32 %a, %y
  {line}
  ret void
}}"""
    with pytest.raises(Error) as raised:
        LLFrontend().read_source(Source("test.ll", text))
    assert str(raised.value).startswith(f"test.ll:6:{column}: error: {cause}")
