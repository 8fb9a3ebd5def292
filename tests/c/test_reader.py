"""The `ll` front end on bad input, and on what the `ll` target writes."""

from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.c import read_c
from lowerdeck.frontends.ll import LLFrontend
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.runtime.toolchain import toolchain
from support import ROOT, c, need, run, sysy


def read(text):
    return LLFrontend().read(new_context(), text.encode(), "test.ll")


@pytest.mark.parametrize("passes", ["", "lowerdeck-optimize,ext-instruction-selection"])
def test_what_is_written_is_read(passes, tmp_path):
    need("clang-22")
    source = Path(__file__).parent / "Inputs" / "features.c"
    module = read_c(new_context(), source, toolchain(), c.PORTABLE)
    run_passes(new_context(), module, passes)
    again = read(emit(new_context(), module, "ll"))
    (tmp_path / "again.ll").write_text(emit(new_context(), again, "ll"))
    run("clang-22", "-w", tmp_path / "again.ll", "-lm", "-latomic", "-o", tmp_path / "again")
    assert run(tmp_path / "again").stdout == c.by_gcc(source, tmp_path)


def test_every_ext_op_is_read_back():
    written = run("lowerdeck", "opt", ROOT / "tests/filecheck/dialects/ext/ops.mlir", "-t", "ll")
    names = {op.name for op in read(written.stdout).walk()}
    assert {"ext.switch", "ext.memcpy", "ext.va_start", "ext.barrier", "ext.fptoui"} <= names


VECTORIZED = """
int a[50], b[50];
float x[50];
int main() {
  int n = getint(), i = 0, least = 999;
  while (i < n) { a[i] = i * i / 7 - n; x[i] = i; i = i + 1; }
  while (i > 0) { i = i - 1; if (x[i] > 3.5) b[i] = a[i]; }
  while (i < n) { if (b[i] < least) least = b[i]; i = i + 1; }
  putarray(n, b);
  return -least;
}
"""


def test_vectors_are_written_so_that_they_are_read(tmp_path):
    module = sysy.read(VECTORIZED, "lowerdeck-optimize{target=x86_64}")
    assert "ext.splat" in {op.name for op in module.walk()}
    program = sysy.build_with_clang(read(emit(new_context(), module, "ll")), tmp_path)
    items = [i * i // 7 - 42 if i > 3 else 0 for i in range(42)]
    assert sysy.outcome(program, b"42").split() == ["42:", *map(str, items), "40"]


# Each is the body of a function of `%a: i32` and `%p: ptr`; `^` marks the place of the fault.
FAULTS = {
    "^%v = load <vscale x 2 x i64>, ptr %p": "scalable vectors are not supported",
    "^%v = load <0 x i64>, ptr %p": "a vector must have from 1 to 65536 lanes",
    "^%v = fneg <2 x float> <float 1.0>": "does not have the lanes that its type has",
    "^%v = extractelement ptr %p, i32 0": "needs a vector",
    "^%v = bitcast <3 x i8> undef to i32": "'bitcast' cannot make i32",
    "^%v = shufflevector <1 x i8> undef, <1 x i8> undef, <1 x i32> <i32 2>": "a constant below 2",
    "^%v = load x86_fp80, ptr %p": "(long double) is not supported",
    "^invoke void %p() to label %x unwind label %x\nx:": "must unwind to a 'landingpad'",
    "^%v = landingpad { ptr, i32 } cleanup": "needs a personality",
    "^resume i32 %a": "an exception must be a pointer and an i32",
    "^%v = cleanuppad within none []": "Windows' exceptions are not supported",
    'call void asm ^unwind "nop", ""()': "inline assembly that unwinds is not supported",
    "^call void @llvm.localescape()": "the intrinsic 'llvm.localescape' is not supported",
    "^%v = call i32 @llvm.smin.i32(i32 %a)": "not the arguments that 'llvm.smin.i32' takes",
    "^call x86_regcallcc void %p()": "the calling convention 'x86_regcallcc'",
    "%v = add i32 %a, ^%b": "'%b' is not defined",
    "%v = add i64 ^%a, 1": "'%a' is i32, not i64",
    "^%a = add i32 1, 1": "'%a' is defined twice",
    "^%v = zext i32 %a to i8": "'zext' cannot make i8 from i32",
    "%v = load i8, ptr ^@missing": "'@missing' is not declared",
    "^%v = alloca %missing": "the type '%missing' is not defined",
    "^ret i32 %a": "this function must return",
    "^frobnicate": "expected an instruction",
    "br label %x\nx: %v = phi ^i32 [0, %x]": "this phi has no value for '%0'",
    "br label ^%x": "the label 'x' is not defined",
    "br label %x\nx:\nbr i1 1, label %x, label ^%y\n\nz:": "the label 'y' is not defined",
    'switch i32 %a, label %x [\ni32 1, label ^%"y"\n]\nx:': "the label 'y' is not defined",
    "br label %x\nx:\nbr label ^%0": "the entry block cannot be a branch's target",
    "^%v = add i32 %w, 1\n%w = add i32 %a, 1": "dominate",
}


@pytest.mark.parametrize("marked", FAULTS, ids=range(len(FAULTS)))
def test_diagnostics(marked):
    with pytest.raises(Error) as caught:
        read(f"define void @f(i32 %a, ptr %p) {{\n{marked.replace('^', '')}\nret void\n}}")
    lines = marked.partition("^")[0].split("\n")
    assert FAULTS[marked] in caught.value.cause
    assert str(caught.value.place) == f"test.ll:{len(lines) + 1}:{len(lines[-1]) + 1}"
