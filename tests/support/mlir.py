"""Running MLIR text with our compiler, and with MLIR's own lowerings and LLVM."""

import re

from lowerdeck.plugins.building import Build, compile_module
from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.parser import Parser

from . import need, run
from .native import output_of

_LOWERING = """--convert-linalg-to-loops --expand-strided-metadata --lower-affine
    --convert-scf-to-cf --convert-to-llvm --reconcile-unrealized-casts"""

_WHOLE_LOWERING = """--convert-elementwise-to-linalg
    --one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops
    --scf-forall-to-for --convert-vector-to-scf --expand-strided-metadata --lower-affine
    --convert-scf-to-cf --convert-vector-to-llvm --arith-expand=include-bf16
    --convert-math-to-llvm --convert-math-to-libm --convert-to-llvm --reconcile-unrealized-casts"""

RUNNER_LIBRARY = "/usr/lib/llvm-22/lib/libmlir_c_runner_utils.so.22.1"
RUNNER_LIBRARIES = ("/usr/lib/llvm-22/lib/libmlir_runner_utils.so.22.1", RUNNER_LIBRARY)
FORMS = ("written", "custom", "generic", "llvm", "llvm-generic")
PRINTERS = """
func.func private @print_integer(i64)
func.func private @print_float(f64)
func.func private @end_line()
"""
_RUNTIME = r"""
#include <stdio.h>
void print_integer(long x) { printf("%ld ", x); }
void print_float(double x) { x != x ? printf("nan ") : printf("%a ", x); }
void end_line(void) { puts(""); }
void test(void);
int main(void) { test(); }
"""


def parsed_by_xdsl(text):
    ctx = Context()
    for name, dialect in get_all_dialects().items():
        ctx.register_dialect(name, dialect)
    return Parser(ctx, text).parse_module()


def by_mlir(text):
    """Assembly for the host."""
    need("mlir-opt-22", "mlir-translate-22", "llc-22")
    low = run("mlir-opt-22", *_LOWERING.split(), stdin=text).stdout
    ir = run("mlir-translate-22", "--mlir-to-llvmir", stdin=low).stdout
    return run("llc-22", "-O0", "-relocation-model=pic", stdin=ir).stdout


def in_form(text, form, first=()):
    """A module as it was written, or as mlir-opt prints it, after the passes `first` if any."""
    if form == "written":
        return text
    need("mlir-opt-22")
    flags = [*first, *(_WHOLE_LOWERING.split() if form.startswith("llvm") else [])]
    if form.endswith("generic"):
        flags.append("--mlir-print-op-generic")
    return run("mlir-opt-22", *flags, stdin=text).stdout


def ops_in(text):
    """The full names that stand where an op's can, outside comments."""
    code = re.sub("//.*", "", text)
    return set(re.findall(r'(?:^|[={])\s*"?([a-z_]+\.[a-z_0-9.]+)', code, re.MULTILINE))


def without_addresses(output):
    return re.sub(r"base@ = (0x[0-9a-f]+|0|\(nil\))", "base@ = 0x", output)


def printed_by_mlir(text, first=(), runner_flags=()):
    """What `@main` prints under mlir-runner. `first` are passes that its lowering also needs."""
    need("mlir-runner-22", *RUNNER_LIBRARIES)
    flags = "-e", "main", "-entry-point-result=void", f"-shared-libs={','.join(RUNNER_LIBRARIES)}"
    if "llvm.intr.matrix" in text:
        flags += ("-O0", "-enable-matrix")
    output = run("mlir-runner-22", *flags, *runner_flags, stdin=in_form(text, "llvm", first)).stdout
    return without_addresses(output)


def printed_by_us(text, folder, *flags):
    """What `@main` prints under `lowerdeck run` with these flags."""
    (folder / "input.mlir").write_text(text)
    return without_addresses(run("lowerdeck", "run", *flags, folder / "input.mlir").stdout)


def by_command(text, folder, target=None, optimize=True, flags=()):
    (folder / "input.mlir").write_text(text)
    return Build(target, optimize, c_flags=flags).compile_file(folder / "input.mlir")


def by_api(text, optimize=False):
    return compile_module(parsed_by_xdsl(text), optimize=optimize)


def lines_of(assembly, folder, target=None, caller=_RUNTIME, libraries=()):
    """What it prints. By default, C calls `@test` and defines `PRINTERS`."""
    files = {"code.s": assembly, "main.c": caller}
    return [
        line.strip() for line in output_of(target, folder, files, "-lm", *libraries).splitlines()
    ]


def printing(value, type_):
    """Ops that print a value of any scalar type."""
    if type_ in ("i64", "f64"):
        wide, conversion = value, ""
    else:
        widen = {"f32": "extf", "index": "index_cast", "i128": "trunci"}.get(type_, "extsi")
        wide, wide_type = f"{value}_wide", "f64" if type_ == "f32" else "i64"
        conversion = f"{wide} = arith.{widen} {value} : {type_} to {wide_type}\n"
    call = "@print_float({}) : (f64)" if type_[0] == "f" else "@print_integer({}) : (i64)"
    return f"{conversion}func.call {call.format(wide)} -> ()\n"


def global_(name, type_, value):
    """A `memref.global` of a type such as `2x3xf32`, in the form that xDSL can read."""
    return (
        f'"memref.global"() <{{sym_name = "{name}", sym_visibility = "private", '
        f"type = memref<{type_}>, initial_value = dense<{value}> : tensor<{type_}>}}> : () -> ()\n"
    )


def program(bodies, symbols=""):
    """A module whose `@test` runs each body as a function, and ends a line after it."""
    functions = (
        f"func.func @case{number}() attributes {{no_inline}} {{\n{body}\nfunc.return\n}}\n"
        for number, body in enumerate(bodies)
    )
    calls = (
        f"func.call @case{number}() : () -> ()\nfunc.call @end_line() : () -> ()\n"
        for number in range(len(bodies))
    )
    test = f"func.func @test() {{\n{''.join(calls)}func.return\n}}\n"
    return PRINTERS + symbols + "".join(functions) + test


def assert_agree(names, expected, found):
    rows = zip(names, expected, found, strict=True)
    wrong = [f"{name}\n  expected {a}\n  found    {b}" for name, a, b in rows if a != b]
    assert not wrong, "\n".join(wrong)
