"""Programs print what they print under MLIR, in each form that mlir-opt gives them."""

from functools import cache
from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit
from support import mlir, run, shared, shared_cases
from support.native import TARGETS, tools_for

PHRASES, LLVM_DIALECT = (Path(__file__).with_name(f"{x}.mlir") for x in ("phrases", "llvm_dialect"))
COMPARED = {
    *mlir.ops_in(PHRASES.read_text() + LLVM_DIALECT.read_text()),
    *("llvm.mlir.global_ctors", "llvm.mlir.global_dtors"),
    *("printf.print_format", "printf.print_int", "printf.print_char"),
}
"""mlir-runner takes neither of the last two rows, so their output is written down here."""
SAMPLE = {"vector-transfer-read": "llvm-generic", "tensor-print": "generic", "scf-while": "llvm"}

printed_by_mlir = cache(mlir.printed_by_mlir)


def printed(text, folder, target=None):
    (folder / "input.mlir").write_text(text)
    tools = tools_for(target)
    Build(target).executable([folder / "input.mlir"], folder / "program")
    return mlir.without_addresses(run(*tools.launcher(), folder / "program").stdout)


def as_we_print_it(text):
    return emit(ctx := new_context(), parse_mlir(ctx, text.encode(), "input.mlir"), "mlir")


@pytest.mark.parametrize("form", ["written", "generic", "located", "reprinted"])
@pytest.mark.parametrize("path", [PHRASES, LLVM_DIALECT], ids=lambda path: path.stem)
def test_what_xdsl_cannot_read(path, form, tmp_path):
    text = path.read_text()
    expected = printed_by_mlir(text)
    if form == "located":
        text = mlir.in_form(text, "custom", ["--mlir-print-debuginfo"])
    else:
        text = as_we_print_it(text) if form == "reprinted" else mlir.in_form(text, form)
    assert printed(text, tmp_path) == expected


def check_example(path, form, folder, target=None):
    text = mlir.in_form(path.read_text(), form)
    assert printed(text, folder, target) == path.with_suffix(".out").read_text()


@pytest.mark.parametrize(("name", "form"), SAMPLE.items())
def test_some_examples(name, form, tmp_path):
    check_example(shared(f"mlir/examples/{name}.mlir"), form, tmp_path)


@pytest.mark.sweep_only
@pytest.mark.parametrize("form", mlir.FORMS[1:])
@pytest.mark.parametrize("path", shared_cases("mlir/examples/*.mlir"))
def test_each_example_in_each_form(path, form, tmp_path):
    check_example(path, form, tmp_path)


@pytest.mark.sweep_only
@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("path", shared_cases("mlir/examples/*.mlir"))
def test_each_example_on_each_cpu(path, target, tmp_path):
    check_example(path, "written", tmp_path, target)


def test_constructors_run_in_order(tmp_path):
    functions = "".join(
        f"func.func @{name}() {{ %n = arith.constant {n} : i32\n"
        f'printf.print_format "{name} {{}}%\\n", %n : i32\nreturn }}\n'
        for n, name in enumerate(["early", "late", "main", "last"])
    )
    lists = """llvm.mlir.global_ctors ctors = [@late, @early],
            priorities = [65535 : i32, 200 : i32], data = [#llvm.zero, #llvm.zero]
        llvm.mlir.global_dtors dtors = [@last], priorities = [65535 : i32], data = [#llvm.zero]"""
    assert printed(functions + lists, tmp_path) == "early 0%\nlate 1%\nmain 2%\nlast 3%\n"


def test_printf_prints_as_c_does(tmp_path):
    text = """func.func @main() {
      %x = arith.constant 0.5 : f16
      %n = arith.constant -3 : i8
      %yes = arith.constant true
      %bang = arith.constant 33 : i8
      printf.print_format "{} {} {} %s", %x : f16, %n : i8, %yes : i1
      "printf.print_int"(%n) : (i8) -> ()
      "printf.print_char"(%bang) : (i8) -> ()
      return
    }"""
    assert printed(text, tmp_path) == "0.500000 -3 1 %s-3!"


@pytest.mark.parametrize(
    ("op", "cause"),
    [
        ("%r = math.isnan %n : i32", "not types that 'math.isnan' takes"),
        ("%r = arith.remf %x : f32", "expected 2 operand types"),
        ("%r = index.cmp below(%i, %i)", "the predicate must be one of"),
        ('%r = "index.add"(%i, %n) : (index, i32) -> index', "not types that 'index.add' takes"),
        ('%r = "index.cmp"(%i, %i) : (index, index) -> i1', "needs one of its predicates"),
        ("%r = arith.truncf %x upward : f32 to f16", "'roundingmode' is not supported"),
        ("%r = func.constant @f : () -> ()", "there is no function 'f' of the type"),
        ("%r = llvm.intr.vscale : i64", "the intrinsic 'llvm.vscale' is not supported"),
        ("%r = llvm.intr.smax(%x, %x) : (f32, f32) -> f32", "not the arguments that 'llvm.smax'"),
        ('printf.print_format "{}", %c : complex<f32>', "cannot print a value of the type"),
        ("%r = llvm.mlir.constant(dense<1> : vector<2xi32>) : vector<3xi32>", "is not a constant"),
    ],
)
def test_a_mistake_is_named_at_its_line(op, cause, tmp_path):
    text = f"func.func @f(%x: f32, %n: i32, %i: index, %c: complex<f32>) {{\n{op}\nreturn\n}}"
    with pytest.raises(Error, match=cause) as caught:
        mlir.by_command(text, tmp_path)
    assert caught.value.place.line == 2
