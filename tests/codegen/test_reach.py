"""What does not fit an instruction's fields: far branches, large frames, unusual names."""

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from lowerdeck.targets.a64_asm import A64Printer
from lowerdeck.targets.rv_asm import RVPrinter
from lowerdeck.transforms.codegen.pipeline import Codegen
from support import need, run, sysy
from support.expressions import driver, random_module
from support.native import assembly_of, each_target, output_of, tools_for

LARGE_FRAME = """
int last(int a[], int b, int c, int d, int e, int f, int g, int h, int i, int j, float k) {
  int pad[300000];
  pad[299999] = j; pad[getint()] = i;
  return a[599] + pad[299999] + pad[7] + k;
}
int main() {
  int low[600] = {}; float middle[1100000]; int high[9] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
  low[599] = 1000; middle[1099999] = 300;
  putint(last(low, 2, 3, 4, 5, 6, 7, 8, high[8], 20, middle[1099999]));
  return high[2];
}
"""


@each_target
def test_large_frames(target, tmp_path):
    tools_for(target)
    program = sysy.link(assembly_of(sysy.read(LARGE_FRAME), target), tmp_path, target)
    assert sysy.outcome(program, b"7", target) == "1329\n3\n"


@pytest.mark.parametrize("printer", [RVPrinter, A64Printer])
@pytest.mark.parametrize("padding", [1500, 9000, 300_000])
def test_far_branches(printer, padding, tmp_path):
    """Each call stands for a long run of code, which would take long to compile."""
    nop = ".word 0x13" if printer is RVPrinter else "nop"

    class Padded(printer):
        def instruction(self, op):
            if op.opcode.is_call:
                self.lines += [f"\t{nop}"] * padding
            super().instruction(op)

    source = (
        "int main() { int i = -2; while (i != 3) { if (i < 0) putint(i); i = i + 1; } return 9; }"
    )
    module, target = sysy.read(source), printer.target
    tools_for(target)
    run_passes(new_context(), module, [Codegen(target)])
    program = sysy.link(Padded(module).text(), tmp_path, target)
    assert sysy.outcome(program, target=target) == "-2-1\n9\n"


@each_target
def test_clang_assembles_it_and_it_links_both_ways(target, tmp_path):
    need("clang-22")
    tools = tools_for(target)
    files = {"f.s": assembly_of(random_module(1, 40), target), "main.c": driver(40)}
    expected = output_of(target, tmp_path, files, "-static")
    run("clang-22", f"--target={tools.triple}", "-c", "f.s", cwd=tmp_path)
    tools.link([tmp_path / "f.o", tmp_path / "main.c"], tmp_path / "pie", ["-pie", "-Wl,-z,text"])
    assert run(*tools.launcher(), tmp_path / "pie").stdout == expected


def calling(name, linkage):
    return f"""
    llvm.mlir.global {linkage} @"{name}.data"(42 : i32) : i32
    llvm.func {linkage} @"{name}"() -> i32 {{
      %address = llvm.mlir.addressof @"{name}.data" : !llvm.ptr
      %value = llvm.load %address : !llvm.ptr -> i32
      llvm.return %value : i32
    }}
    llvm.func @answer() -> i32 {{
      %value = llvm.call @"{name}"() : () -> i32
      llvm.return %value : i32
    }}
    """


@each_target
def test_a_local_name_is_only_a_name(target, tmp_path):
    main = 'int answer(void), printf(const char *, ...); int main() { printf("%d", answer()); }'
    for name in ("x1", "sp", "a b\\0A.abort # \\22é", ".L1"):
        files = {"f.s": assembly_of(calling(name, "internal"), target), "main.c": main}
        assert output_of(target, tmp_path, files) == "42"


@each_target
def test_an_external_name_that_cannot_be_quoted_is_refused(target):
    with pytest.raises(Error, match="cannot be written in assembly"):
        assembly_of(calling("a\\0A.abort", "external"), target)
