"""Kernels in xDSL's core dialects, called from C that GCC builds."""

from pathlib import Path

import pytest
from lowerdeck.cli.command import dispatch
from lowerdeck.plugins.building import Build
from support.native import each_target, output_of

KERNELS = (Path(__file__).parent / "kernels.mlir").read_text()
LIVE = 100

CALLER = r"""
#include <math.h>
#include <stdio.h>
int gcd(int, int), pick(long, int, int), column(long), branches(long), crowded(int *);
void product(double *, double *, double *), residues(long, long *);
float least(float, float);
int main(void) {
  double a[] = {1, 2, 3, 4, 5, 6}, c[4];
  long out[24] = {0};
  int items[100];
  for (int i = 0; i < 100; i++) items[i] = i * i;
  product(a, a, c);
  residues(7, out);
  printf("%d\n%g %g %g %g\n", gcd(1071, 462), c[0], c[1], c[2], c[3]);
  for (int i = 0; i < 24; i++) printf("%ld ", out[i]);
  printf("\n%d %d %d %d\n", pick(0, 7, -2), pick(1, 7, -2), pick(1, -7, -2), pick(9, 1 << 30, -8));
  printf("%g %g %d\n", least(0, -0.f), least(2, 1), !!isnan(least(1, NAN)));
  printf("%d %d %d %d\n", column(1), branches(1), branches(4), branches(5));
  printf("%d\n", crowded(items));
}
"""


def crowded():
    """Loads every item, overwrites one, and only then combines them: all are live at once."""
    array = f"memref<{LIVE}xi32>"
    lines = [f"func.func @crowded(%m: {array}) -> i32 {{"]
    lines += [f"%v{n} = affine.load %m[{n}] : {array}" for n in range(LIVE)]
    lines += ["%at = arith.index_cast %v1 : i32 to index", f"memref.store %v0, %m[%at] : {array}"]
    lines += [f"%s{LIVE} = arith.constant 0 : i32"]
    lines += [f"%s{n} = arith.subi %v{n}, %s{n + 1} : i32" for n in reversed(range(LIVE))]
    return "\n".join([*lines, "func.return %s0 : i32", "}"])


@each_target
@pytest.mark.parametrize("optimize", [False, True], ids=["O0", "O2"])
@pytest.mark.in_turn("optimize")
def test_kernels(target, optimize, tmp_path):
    (tmp_path / "kernels.mlir").write_text(KERNELS + crowded())
    assembly = Build(target, optimize, check=True).compile_file(tmp_path / "kernels.mlir")
    residues = [each for i in range(-5, 2) for each in (i % 3, i // 3, -(-i // 3))]
    assert output_of(target, tmp_path, {"kernels.s": assembly, "main.c": CALLER}).splitlines() == [
        "21",
        "22.5 28.5 49.5 64.5",
        "".join(f"{each} " for each in [*residues, 0, 0, 0]),
        "-4 -3 4 -2",
        "-0 1 1",
        "15 10 4 -5",
        str(sum((-1) ** n * n * n for n in range(LIVE))),
    ]


STRUCTURED = """
func.func @structured(%bytes: memref<24xi8>, %sums: memref<3xf32>, %order: memref<2xindex>) {
  %four = arith.constant 4 : index
  %row = memref.view %bytes[%four][] : memref<24xi8> to memref<3xi16>
  %rows = memref.alloca() : memref<2x3xi16>
  %reals = memref.alloca() : memref<2x3xf32>
  %one = arith.constant 1.0 : f64
  linalg.broadcast ins(%row : memref<3xi16>) outs(%rows : memref<2x3xi16>) dimensions = [0]
  linalg.copy ins(%rows : memref<2x3xi16>) outs(%reals : memref<2x3xf32>)
  linalg.fill ins(%one : f64) outs(%sums : memref<3xf32>)
  linalg.reduce ins(%reals : memref<2x3xf32>) outs(%sums : memref<3xf32>) dimensions = [0]
    (%item: f32, %so_far: f32) {
      %less = arith.subf %so_far, %item : f32
      linalg.yield %less : f32
    }
  linalg.sqrt ins(%sums : memref<3xf32>) outs(%sums : memref<3xf32>)
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
    outs(%order : memref<2xindex>) {
    ^bb0(%old: index):
      %i = linalg.index 0 : index
      linalg.yield %i : index
    }
  func.return
}
"""
STRUCTURED_CALLER = r"""
#include <stdio.h>
void structured(short *, float *, long *);
int main(void) {
  short items[12] = {9, 9, -4, -12, -24};
  float sums[3];
  long order[2] = {9, 9};
  structured(items, sums, order);
  printf("%g %g %g %ld %ld", sums[0], sums[1], sums[2], order[0], order[1]);
}
"""


def test_linalg_that_xdsl_does_not_lower_as_it_stands(tmp_path):
    (tmp_path / "structured.mlir").write_text(STRUCTURED)
    assembly = Build("x86_64", check=True).compile_file(tmp_path / "structured.mlir")
    files = {"structured.s": assembly, "main.c": STRUCTURED_CALLER}
    assert output_of("x86_64", tmp_path, files) == "3 5 7 0 1"


@pytest.mark.parametrize(
    "line, cause",
    [
        ("%v = vector.broadcast %x : f32 to vector<[4]xf32>", "vector type vector<[4]xf32>"),
        ("%w = arith.extf %x : f32 to f128", "the type f128"),
    ],
)
def test_refusals(line, cause, tmp_path, capsys):
    path = tmp_path / "bad.mlir"
    path.write_text(f"func.func @f(%n: index, %x: f32) {{\n  {line}\n  func.return\n}}\n")
    assert dispatch(["build", "-S", str(path)]) == 1
    message, quoted, _ = capsys.readouterr().err.splitlines()
    assert message.startswith(f"{path}:2:") and message.endswith(f"{cause} is not supported")
    assert quoted.strip() == line
