"""`memref`, `affine` and `scf` mean what they mean to MLIR, in each form that it prints."""

import itertools
import re
from functools import cache
from pathlib import Path

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.dialects.core.memref import Combining
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.building import Build
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit
from support import mlir, run
from support.native import each_target

# These come before the usual lowering, whose bufferisation refuses or changes such programs.
_LOWERING = """--expand-realloc --memref-expand --scf-forall-to-for --expand-strided-metadata
    --affine-expand-index-ops --lower-affine --convert-scf-to-cf --convert-to-llvm"""

_FLOAT_EDGES = {
    "f32": "0x80000000, 0.0, -2.5, 0x7F800000, 0x7FC00000",
    "f64": "0x8000000000000000, 0.0, -2.5, 0x7FF0000000000000, 0x7FF8000000000000",
}
_COMBINING = """
func.func @NAME() {
  %edges = memref.get_global @edges_TYPE : memref<5xTYPE>
  %cell = memref.alloca() : memref<TYPE>
  affine.parallel (%i, %j) = (0, 0) to (5, 5) {
    %a = affine.load %edges[%i] : memref<5xTYPE>
    %b = affine.load %edges[%j] : memref<5xTYPE>
    memref.store %a, %cell[] : memref<TYPE>
    %old = memref.atomic_rmw KIND %b, %cell[] : (TYPE, memref<TYPE>) -> TYPE
    %new = memref.load %cell[] : memref<TYPE>
    func.call @show_TYPE(%old) : (TYPE) -> ()
    func.call @show_TYPE(%new) : (TYPE) -> ()
  }
  REDUCTION
  func.call @printNewline() : () -> ()
  return
}"""
_REDUCTION = """affine.for %n = 0 to 6 {
    %all = affine.parallel (%i) = (0) to (%n) reduce ("KIND") -> TYPE {
      %a = affine.load %edges[%i] : memref<5xTYPE>
      affine.yield %a : TYPE
    }
    func.call @show_TYPE(%all) : (TYPE) -> ()
  }"""
_MLIR_REDUCES = ("addf", "addi", "andi", "maximumf", "minimumf", "mulf", "muli", "ori")
_SHOWING = """
memref.global "private" @edges_TYPE : memref<5xTYPE> = dense<[EDGES]>
func.func @show_TYPE(%x: TYPE) attributes {no_inline} {
  PRINTING
  return
}"""


def _edges(type_):
    if type_ in _FLOAT_EDGES:
        return _FLOAT_EDGES[type_]
    half = 1 << int(type_[1:]) - 1
    return f"{half - 1}, -1, 6, {-half}, 0"


def combinations(types):
    """Each atomic update of each pair of edge values, and each reduction of the first few."""
    text = "func.func private @printNewline()\nfunc.func private @printComma()\n"
    text += "func.func private @printI64(i64)\nfunc.func private @printF64(f64)\n"
    calls = ""
    for type_ in types:
        printing = mlir.printing("%x", type_) + "func.call @printComma() : () -> ()"
        printing = printing.replace("print_integer", "printI64").replace("print_float", "printF64")
        showing = _SHOWING.replace("PRINTING", printing).replace("EDGES", _edges(type_))
        text += showing.replace("TYPE", type_)
    for type_, kind in itertools.product(types, (each.name.lower() for each in Combining)):
        if kind == "assign" or kind.endswith("f") == type_.startswith("f"):
            # MLIR cannot lower an atomic product.
            function = _COMBINING.replace("KIND", kind.replace("mul", "add"))
            function = function.replace("REDUCTION", _REDUCTION if kind in _MLIR_REDUCES else "")
            text += (
                function.replace("KIND", kind).replace("TYPE", type_).replace("NAME", kind + type_)
            )
            calls += f"call @{kind}{type_}() : () -> ()\n"
    return f"{text}\nfunc.func @main() {{\n{calls}return\n}}"


PROGRAMS = {
    name: (Path(__file__).parent / f"{name}.mlir").read_text() for name in ("memrefs", "loops")
}
COMPARED = {
    op.name
    for text in (*PROGRAMS.values(), combinations(["i8"]))
    for op in parse_mlir(new_context(), text.encode(), "test").walk()
}


@cache
def by_mlir(text):
    return mlir.printed_by_mlir(text, _LOWERING.split())


def by_us(text, folder, build):
    (folder / "input.mlir").write_text(text)
    build.executable([folder / "input.mlir"], folder / "program")
    return mlir.without_addresses(run(*build.tools.launcher(), folder / "program").stdout)


@each_target
@pytest.mark.in_turn("target")
def test_programs(target, tmp_path, sweep):
    cases = itertools.product(PROGRAMS.values(), (False, True))
    if not sweep:
        is_first = target == "x86_64"
        cases = [(text, is_first) for text in PROGRAMS.values() if is_first or "realloc" in text]
    for text, optimize in cases:
        assert by_us(text, tmp_path, Build(target, optimize, check=sweep)) == by_mlir(text)


@pytest.mark.parametrize("form", ["custom", "generic"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_forms(name, form, tmp_path):
    text = mlir.in_form(PROGRAMS[name], form)
    if form == "generic":  # What we print of it must mean the same too.
        text = emit(new_context(), parse_mlir(new_context(), text.encode(), name), "mlir")
    assert by_us(text, tmp_path, Build(optimize=False)) == by_mlir(PROGRAMS[name])


def test_combining(tmp_path, sweep):
    text = combinations(["i8", "i16", "i32", "i64", "f32", "f64"] if sweep else ["i16", "f32"])

    def lines(output):
        """MLIR leaves open the sign of a NaN, and which zero `maxnumf` and `minnumf` give."""
        names = re.findall(r"^call @(\w+)", text, re.MULTILINE)
        rows = zip(names, output.replace("-nan", "nan").splitlines(), strict=True)
        return [(name, row.replace("-0,", "0,") if "numf" in name else row) for name, row in rows]

    assert lines(by_us(text, tmp_path, Build(optimize=sweep))) == lines(by_mlir(text))


def test_reductions_that_mlir_cannot_lower(tmp_path):
    """Of the first none, one and three of 6, -1 and 2."""
    expected = {
        ("maxs", "i8"): "-128 6 6",
        ("mins", "i8"): "127 6 -1",
        ("maxu", "i8"): "0 6 -1",
        ("minu", "i8"): "-1 6 2",
        ("xori", "i8"): "0 6 -5",
        ("maxnumf", "f32"): "nan 0x1.8p+2 0x1.8p+2",
        ("minnumf", "f32"): "nan 0x1.8p+2 -0x1p+0",
    }
    body = """affine.for %k = 0 to 3 {{
      %all = affine.parallel (%i) = (0) to (%k + %k floordiv 2) reduce ("{0}") -> {1} {{
        %items = memref.get_global @{1} : memref<3x{1}>
        %x = affine.load %items[%i] : memref<3x{1}>
        affine.yield %x : {1}
      }}
      {2} }}"""
    bodies = [body.format(kind, t, mlir.printing("%all", t)) for kind, t in expected]
    items = mlir.global_("i8", "3xi8", [6, -1, 2]) + mlir.global_("f32", "3xf32", [6.0, -1.0, 2.0])
    assembly = mlir.by_command(mlir.program(bodies, items), tmp_path, optimize=False)
    mlir.assert_agree(expected, expected.values(), mlir.lines_of(assembly, tmp_path))


DESCRIPTORS = """
!view = memref<?x2xf32, strided<[?, 1], offset: ?>>
func.func private @inspect(i8, !view, memref<*xf32>) -> memref<*xf32>
func.func @rows(%m: memref<?x?xf32>, %first: index, %count: index) -> (!view, index)
    attributes {llvm.emit_c_interface} {
  %view = memref.subview %m[%first, 1] [%count, 2] [2, 1] : memref<?x?xf32> to !view
  %any = memref.cast %m : memref<?x?xf32> to memref<*xf32>
  %tag = arith.constant 9 : i8
  %given = call @inspect(%tag, %view, %any) : (i8, !view, memref<*xf32>) -> memref<*xf32>
  %zero = arith.constant 0 : index
  %size = memref.dim %given, %zero : memref<*xf32>
  return %view, %size : !view, index
}
func.func @corner(%m: memref<?x?xf32>) -> f32 {
  %x = affine.load %m[1, 2] : memref<?x?xf32>
  return %x : f32
}
"""
DESCRIPTORS_CALLER = r"""
#include <stdio.h>
#include <stdlib.h>
struct matrix { float *allocated, *aligned; long offset, sizes[2], strides[2]; };
struct unranked { long rank; struct matrix *descriptor; };
struct results { struct matrix view; long size; };
void _mlir_ciface_rows(struct results *, struct matrix *, long, long);
float corner(float *, float *, long, long, long, long, long);
float items[24] = {[8] = 1.5};
void show(struct matrix m) {
  printf("%td %td %ld %ld %ld %ld %ld\n", m.allocated - items, m.aligned - items, m.offset,
         m.sizes[0], m.sizes[1], m.strides[0], m.strides[1]);
}
struct unranked inspect(char tag, float *allocated, float *aligned, long offset, long rows,
                        long columns, long row_stride, long stride, long rank, struct matrix *any) {
  show((struct matrix){allocated, aligned, offset, {rows, columns}, {row_stride, stride}});
  show(*any);
  struct matrix *copy = malloc(sizeof *copy);
  *copy = (struct matrix){.sizes = {10 * tag + rank}};
  return (struct unranked){2, copy};
}
int main(void) {
  struct results r;
  _mlir_ciface_rows(&r, &(struct matrix){items + 1, items + 2, 0, {5, 4}, {4, 1}}, 1, 2);
  show(r.view);
  printf("%ld %g\n", r.size, corner(items, items + 2, 0, 5, 4, 4, 1));
}
"""
DESCRIPTORS_OUTPUT = ["1 2 5 2 2 8 1", "1 2 0 5 4 4 1", "1 2 5 2 2 8 1", "92 1.5"]


@each_target
def test_descriptors_and_c(target, tmp_path):
    assembly = mlir.by_command(DESCRIPTORS, tmp_path, target)
    assert mlir.lines_of(assembly, tmp_path, target, DESCRIPTORS_CALLER) == DESCRIPTORS_OUTPUT


def test_mlir_passes_descriptors_alike(tmp_path):
    assembly = mlir.by_mlir(DESCRIPTORS)
    assert mlir.lines_of(assembly, tmp_path, None, DESCRIPTORS_CALLER) == DESCRIPTORS_OUTPUT


COUNTING = """
func.func @count(%cells: memref<2xf64>, %times: index) {
  %one = arith.constant 1.0 : f64
  %minus = arith.constant -1.0 : f64
  %first = arith.constant 0 : index
  %second = arith.constant 1 : index
  affine.for %i = 0 to %times {
    %old = memref.generic_atomic_rmw %cells[%first] : memref<2xf64> {
    ^bb0(%x: f64):
      %next = arith.addf %x, %one : f64
      memref.atomic_yield %next : f64
    }
    %sign = memref.atomic_rmw mulf %minus, %cells[%second] : (f64, memref<2xf64>) -> f64
  }
  return
}"""
COUNTING_CALLER = r"""
#include <pthread.h>
#include <stdio.h>
void count(double *, long);
double cells[] = {0, 3};
void *work(void *unused) { count(cells, 300001); return 0; }
int main(void) {
  pthread_t threads[3];
  for (int i = 0; i < 3; i++) pthread_create(threads + i, 0, work, 0);
  for (int i = 0; i < 3; i++) pthread_join(threads[i], 0);
  printf("%g %g", cells[0], cells[1]);
}
"""


def test_threads_lose_no_update_of_a_float(tmp_path):
    assembly = mlir.by_command(COUNTING, tmp_path)
    assert mlir.lines_of(assembly, tmp_path, None, COUNTING_CALLER, ["-pthread"]) == ["900003 -3"]


POLYGEIST = """
module attributes {dlti.dl_spec = #dlti.dl_spec<#dlti.dl_entry<i64, dense<64> : vector<2xi32>>,
    #dlti.dl_entry<!llvm.ptr<270>, dense<32> : vector<4xi32>>,
    #dlti.dl_entry<"dlti.endianness", "ENDIAN">>, "polygeist.tune-cpu" = "generic"} {
  memref.global @elsewhere : memref<2xf64>
  func.func @kernel(%n: index, %a: memref<?x8xf64>)
      attributes {llvm.linkage = #llvm.linkage<external>} {
    %unset = llvm.mlir.undef : f64
    %g = memref.get_global @elsewhere : memref<2xf64>
    %x = affine.load %g[1] : memref<2xf64>
    affine.store %x, %a[-1 + symbol(%n), 2] : memref<?x8xf64>
    return
  }
}"""
POLYGEIST_CALLER = r"""
#include <stdio.h>
double elsewhere[] = {1, 2.5}, a[3][8];
void kernel(long, void *, void *, long, long, long, long, long);
int main(void) { kernel(3, a, a, 0, 3, 8, 8, 1); printf("%g", a[2][2]); }
"""


def test_what_polygeist_prints(tmp_path):
    assembly = mlir.by_command(POLYGEIST.replace("ENDIAN", "little"), tmp_path)
    assert mlir.lines_of(assembly, tmp_path, None, POLYGEIST_CALLER) == ["2.5"]
    with pytest.raises(Error, match=r"dlti\.endianness"):
        mlir.by_command(POLYGEIST.replace("ENDIAN", "big"), tmp_path)


BAD = """
memref.dma_start %m[%i], %m[%i], %i, %m[%i], %i, %i : !m, !m, !m | needs two memory spaces
memref.dma_start %m[%i], %m[%i], %i, %m[%i], %i : !m, !m, !m | per stride go together
memref.dma_start %m[%i], %tag[%i], %i, %m[%i] : !m, memref<1xi32>, !m | differ in their element type
"memref.dma_start"(%m, %i) : (!m, index) -> () | expected a ranked memref
memref.dma_wait %m[], %i : !m | the number of elements must follow
affine.dma_wait %tag[0] : memref<1xi32> | the number of elements must follow
affine.dma_wait %tag[0, 0], %i : memref<1xi32> | needs 1 indices, not 2
%r = memref.alloc() : memref<4xf32, affine_map<(i) -> (i mod 2)>> | it has no strides
%r = memref.alloc() : memref<4xf32, "shared"> | the memory space of
%r = memref.alloc() : memref<4xf32, strided<[?]>> | needs 1 dynamic values, not 0
%r = memref.realloc %m : !m to memref<?xf32> | needs 1 dynamic values, not 0
%r = memref.realloc %m : !m to memref<2x2xf32> | must have one dimension and no layout
%r = memref.reshape %m(%tag) : (!m, memref<1xi32>) -> memref<2x2xf32> | an element for each
%r = memref.transpose %m (i) -> (i + 1) : !m to !m | does not permute
%r = memref.subview %m[0] [2] [1] : !m to memref<f32> | do not match its result's type
%r = memref.cast %m : !m to memref<2x2xf32> | does not give the rank
%r = memref.reinterpret_cast %m to offset: [0], sizes: [2], strides: [1] : !m to !m | sizes are not
memref.copy %m, %tag : !m to memref<1xi32> | must have the same shape and element type
%r = memref.atomic_rmw addi %x, %m[%i] : (f32, !m) -> f32 | 'addi' cannot combine values
%r = memref.atomic_rmw nand %x, %m[%i] : (f32, !m) -> f32 | 'nand' is not a way to combine
%r = memref.generic_atomic_rmw %m[%i] : !m { ^b(%o: i8): memref.atomic_yield %o : i8 } | must take
%r = affine.apply affine_map<(i) -> (i mod 0)>(%i) | divides by zero
%r = affine.max affine_map<(i) -> (j)>(%i) | 'j' is neither a dimension nor a symbol
%r = affine.max affine_map<(i, j) -> (j)>(%i) | an operand for each dimension
%r = affine.load %m[%i, %i] : !m | needs 1 indices, not 2
%r = affine.linearize_index [%i] by (2, 2) : index | the basis must have a size for each index
%r = affine.parallel (%j) = (0) to (2) -> f32 { affine.yield %x : f32 } | must be a reduction
affine.parallel (%j) = (0, 0) to (2) {} | each loop must have a counter
scf.forall (%j) in (2, 2) {} | each loop must have two bounds
"""


@pytest.mark.parametrize("line, cause", [row.split(" | ") for row in BAD.strip().splitlines()])
def test_refusals(line, cause, tmp_path):
    signature = "func.func @f(%m: !m, %tag: memref<1xi32>, %i: index, %x: f32)"
    with pytest.raises(Error, match=re.escape(cause)) as raised:
        mlir.by_command(f"!m = memref<4xf32>\n{signature} {{\n{line}\nreturn\n}}", tmp_path)
    assert raised.value.place.line == 3
