"""All that a stage knows is in the IR, and nothing depends on the run."""

import pytest
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import read_module
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.transforms.codegen.pipeline import Codegen
from lowerdeck.transforms.hir.pipeline import CodegenPass
from lowerdeck.transforms.pipeline import single_passes
from support import ENVIRONMENT, need, run, shared, sysy
from support.expressions import random_module
from support.native import each_target

PROGRAM = """
int table[40] = {3, 1, 4};
float scale(float x, int n) { if (n == 0 || x > 1e9) return x; return scale(x * 1.5, n - 1); }
int many(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j) { return a * j + i; }
int main() {
  int local[70] = {1, 2}, i = 0, sum = 0;
  while (i < 40) { sum = sum + many(i, 1, 2, 3, 4, 5, 6, 7, local[i], table[i]); i = i + 1; }
  putfloat(scale(sum, 3));
  return sum % 7;
}
"""


JAVA = """
class Stages {
    Object item;
    static Object take(Stages box, int[] counts, Object[] seen) {
        try {
            for (int i = 0; box.item == null; i++) seen[i] = new long[counts[i] / i];
        } catch (IllegalStateException e) {
            return e;
        }
        return counts[3] > 0.5 ? box.item : seen[counts[0]];
    }
}
"""


def continues_from_each_stage(module, target, pipeline=None):
    codegen, ctx = Codegen(target), new_context()
    passes, printer = list(single_passes(pipeline or [codegen])), f"{codegen.dialect}-asm"
    texts = []
    run_passes(ctx, module, passes, after=lambda _: texts.append(emit(ctx, module, "mlir")))
    expected = emit(ctx, module, printer)
    for done, text in enumerate(texts, start=1):
        resumed = parse_mlir(new_context(), text.encode(), "stage.mlir")
        run_passes(ctx, resumed, passes[done:])
        assert emit(ctx, resumed, printer) == expected, f"after {passes[done - 1].name}"


@each_target
@pytest.mark.in_turn("target")
def test_each_stage_can_be_printed_and_continued(target, sweep):
    continues_from_each_stage(sysy.read(PROGRAM), target)
    continues_from_each_stage(random_module(2, 200 if sweep else 8), target)
    for source in sorted(shared("sysy/h_functional").glob("[01]*.sy")) if sweep else ():
        continues_from_each_stage(sysy.read(source, "lowerdeck-optimize"), target)


def test_each_stage_of_java_can_be_printed_and_continued(tmp_path):
    need("javac")
    (tmp_path / "Stages.java").write_text(JAVA)
    run("javac", "Stages.java", cwd=tmp_path)
    module = read_module(new_context(), str(tmp_path / "Stages.class"))
    continues_from_each_stage(module, "x86_64", [CodegenPass()])


@each_target
@pytest.mark.in_turn("target")
def test_output_is_the_same_in_each_run(target, tmp_path):
    (tmp_path / "program.sy").write_text(PROGRAM)
    command = ["lowerdeck", "build", "-S", "--target", target, tmp_path / "program.sy"]
    first, second = (run(*command, env={**ENVIRONMENT, "PYTHONHASHSEED": s}).stdout for s in "12")
    assert "main:" in first
    assert first == second
