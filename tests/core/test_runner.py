"""Our functions for MLIR's programs, beside those of MLIR's runner libraries."""

import re
from pathlib import Path

from lowerdeck.plugins.building import Build
from lowerdeck.runtime import mlir as runner
from lowerdeck.runtime.toolchain import toolchain
from support import mlir, need, run

HALVES = "/usr/lib/llvm-22/lib/libmlir_float16_utils.so.22.1"
THEIRS = [*mlir.RUNNER_LIBRARIES, HALVES]
RPATH = f"-Wl,-rpath,{Path(HALVES).parent}"

CALLER = r"""
#include <math.h>
#include <stdint.h>
#include <stdio.h>
struct ranked { void *allocated, *aligned; long offset, extents[6]; };
struct unranked { long rank; struct ranked *descriptor; };
void printF32(float), printF64(double), printF16(uint16_t), printBF16(uint16_t), printFlops(double);
void printI64(long), printU64(long), printString(char *), printOpen(), printClose(), printComma();
void printNewline(), memrefCopy(long, void *, void *), _mlir_ciface_printMemrefShapeF32(void *);
void _mlir_ciface_printMemref0dF32(void *), _mlir_ciface_printMemrefVector4x4xf32(void *);
float a[64] = {1.5, -0.0, 1e-7, INFINITY, -NAN, 123456789, 3}, b[64] = {1.5000001, 0, 2e-7};
#define VIEW(at, rank, ...) &(struct unranked){rank, &(struct ranked){at, at, __VA_ARGS__}}
#define TRY(KIND) { \
  void _mlir_ciface_printMemref##KIND(void *); \
  long _mlir_ciface_verifyMemRef##KIND(void *, void *); \
  _mlir_ciface_printMemref##KIND(VIEW(a, 3, 1, {2, 1, 3, 1, 1, 2})); \
  printI64(_mlir_ciface_verifyMemRef##KIND(VIEW(a, 1, 0, {4, 1}), VIEW(b, 1, 0, {4, 1}))); \
  printI64(_mlir_ciface_verifyMemRef##KIND(VIEW(a, 1, 0, {4, 1}), VIEW(b, 1, 0, {3, 1}))); }
int main(void) {
  for (int i = 0; i < 7; i++) printF32(a[i]), printComma(), printF64(a[i]), printComma();
  for (int bits = 1; bits < 65536; bits += 511) printF16(bits), printOpen(), printBF16(bits);
  printI64(-1), printU64(-1), printClose(), printString("%d"), printNewline(), printFlops(2.5e9);
  TRY(I8) TRY(I16) TRY(I32) TRY(I64) TRY(Ind) TRY(F16) TRY(BF16) TRY(F32) TRY(F64) TRY(C32) TRY(C64)
  _mlir_ciface_printMemrefShapeF32(VIEW(a, 2, 0, {3, 3, 3, 1}));
  _mlir_ciface_printMemref0dF32(&(struct ranked){a, a, 2});
  memrefCopy(4, VIEW(a, 2, 1, {2, 3, 3, 1}), VIEW(b, 2, 2, {2, 3, 1, 2}));
  memrefCopy(4, VIEW(a, 2, 0, {2, 3, 3, 1}), VIEW(b, 2, 16, {2, 3, 4, 1}));
  memrefCopy(4, VIEW(a, 1, 0, {0, 1}), VIEW(b, 1, 0, {0, 1}));
  memrefCopy(4, VIEW(a, 0, 6), VIEW(b, 0, 31));
  _mlir_ciface_printMemrefVector4x4xf32(&(struct ranked){b, b, 0, {1, 2, 2, 1}});
}
"""


def test_both_print_the_same_bytes(tmp_path):
    need("cc", *THEIRS)
    (tmp_path / "caller.c").write_text(CALLER)
    run("cc", "-c", tmp_path / "caller.c", "-o", tmp_path / "caller.o")
    run("cc", tmp_path / "caller.o", *THEIRS, RPATH, "-o", tmp_path / "theirs")
    Build().executable([tmp_path / "caller.o"], tmp_path / "ours")

    def printed(name):
        run("sh", "-c", '"$0" > "$0.out" 2> "$0.err"', tmp_path / name)
        streams = [(tmp_path / f"{name}.{each}").read_bytes() for each in ("out", "err")]
        return [re.sub(rb"base@ = 0x[0-9a-f]+", b"", each).splitlines() for each in streams]

    assert printed("ours") == printed("theirs")


def defined_in(library):
    rows = run("nm", "-D", "--defined-only", library).stdout.splitlines()
    return {name for _, kind, name in map(str.split, rows) if kind == "T"}


def test_each_function_is_noticed_and_none_of_mlirs_is_missing():
    need("nm", *THEIRS)
    ours = defined_in(runner.shared_library(toolchain()))
    assert runner.names_in(" ".join(ours).encode()) == ours
    assert {name for name in defined_in(THEIRS[0]) if not name.startswith("_Z")} <= ours


PROGRAM = """
func.func private @printI64(i64)
func.func private @printComma()
func.func private @printMemrefI64(memref<*xi64>)
func.func @main() {
  %n = arith.constant 7 : i64
  %cell = memref.alloca() : memref<i64>
  memref.store %n, %cell[] : memref<i64>
  %any = memref.cast %cell : memref<i64> to memref<*xi64>
  call @printI64(%n) : (i64) -> ()
  call @printComma() : () -> ()
  call @printMemrefI64(%any) : (memref<*xi64>) -> ()
  return
}"""
REST = ", Unranked Memref base@ = 0x rank = 0 offset = 0 sizes = [] strides = [] data = \n[7]\n"


def test_a_programs_own_function_wins_even_from_a_shared_library(tmp_path):
    (tmp_path / "own.c").write_text('#include <stdio.h>\nvoid printI64(long n) { printf("own"); }')
    run("cc", "-shared", "-fPIC", tmp_path / "own.c", "-o", tmp_path / "own.so")
    (tmp_path / "main.mlir").write_text(PROGRAM)
    for own in ("own.so", "own.c"):
        Build().executable([tmp_path / "main.mlir", tmp_path / own], tmp_path / "main")
        assert mlir.without_addresses(run(tmp_path / "main").stdout) == f"own{REST}"


def test_assembly_from_standard_input_links_with_mlirs_libraries(tmp_path):
    need(*THEIRS)
    run("lowerdeck", "build", "-", "-S", "-o", tmp_path / "main.s", stdin=PROGRAM)
    run("cc", tmp_path / "main.s", *mlir.RUNNER_LIBRARIES, RPATH, "-o", tmp_path / "main")
    assert mlir.without_addresses(run(tmp_path / "main").stdout) == f"7{REST}"
