"""The patterns of `sextw-removal` under xDSL's own walker, beside a user's."""

from pathlib import Path

from lowerdeck.checkers.validation import Outcome, validate
from lowerdeck.dialects import mach, rv
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.transforms.sextw.sextw_removal import SextWRemovalPass
from xdsl.dialects import riscv
from xdsl.pattern_rewriter import GreedyRewritePatternApplier, PatternRewriteWalker, RewritePattern


def parsed(text):
    return parse_mlir(new_context(), text.encode(), "test.mlir")


def walk(module, function, own_pattern):
    patterns = [own_pattern, *SextWRemovalPass().patterns_for(function)]
    PatternRewriteWalker(GreedyRewritePatternApplier(patterns)).rewrite_module(module)
    module.verify()


def names(function):
    return [op.name for op in function.body.walk()]


class MergeExtensions(RewritePattern):
    """Of several `sext.w` of one `xor`, keeps the first."""

    def match_and_rewrite(self, op, rewriter):
        if isinstance(op, rv.XOR):
            extensions = [
                each for each in op.parent.ops if isinstance(each, rv.ADDIW) and each.rs1 is op.rd
            ]
            for later in extensions[1:]:
                rewriter.replace(later, [], [extensions[0].rd])


class DoubleByAdding(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if isinstance(op, rv.SLLI) and op.immediate == 1:
            rewriter.replace(op, rv.ADD(rv.GPR, op.rs1, op.rs1))


DOUBLE = """
mach.func @f for riscv64 {
  %x = mach.copy x10 : gpr
  %twice = rv.slli %x, 1 : gpr
  %word = rv.addiw %twice, 0 : gpr
  mach.return implicit %word
}
"""


def test_they_build_on_what_a_users_pattern_made():
    module = parsed(DOUBLE)
    [function] = mach.functions(module)
    walk(module, function, DoubleByAdding())
    assert names(function) == ["mach.copy", "rv.addw", "mach.return"]


def test_they_keep_to_their_function():
    module = parsed(DOUBLE + DOUBLE.replace("@f", "@g"))
    first, second = mach.functions(module)
    walk(module, first, MergeExtensions())
    assert "rv.addiw" not in names(first)
    assert "rv.addiw" in names(second)


MERGED = """
mach.func @f for riscv64 {
  %x = mach.copy x10 : gpr
  %y = mach.copy x11 : gpr
  %unread = rv.addiw %x, 0 : gpr
  %mixed = rv.xor %unread, %y : gpr
  %stored = rv.addiw %mixed, 0 : gpr
  rv.sw %stored, %y, 0
  %returned = rv.addiw %mixed, 0 : gpr
  mach.return implicit %returned
}
"""


def test_they_notice_that_a_users_pattern_made_an_extension_needed():
    """When `%unread` goes, only the low word of `%stored` is read. Then it is returned, too."""
    module = parsed(MERGED)
    [function] = mach.functions(module)
    walk(module, function, MergeExtensions())
    assert names(function).count("rv.addiw") == 1
    assert [each.outcome for each in validate(parsed(MERGED), module)] == [Outcome.PROVED]


class SquareByMultiplying(RewritePattern):
    def match_and_rewrite(self, op, rewriter):
        if isinstance(op, riscv.CustomAssemblyInstructionOp):
            rewriter.replace(op, riscv.MulOp(op.inputs[0], op.inputs[0]))


def test_on_xdsls_own_ops():
    module = parsed("""
riscv_func.func @f(%x: !riscv.reg) -> !riscv.reg {
  %square = "riscv.custom_assembly_instruction"(%x) {instruction_name = "square"}
      : (!riscv.reg) -> !riscv.reg
  %word = riscv.sext.w %square : (!riscv.reg) -> !riscv.reg
  riscv_func.return %word : !riscv.reg
}""")
    [function] = module.ops
    walk(module, function, SquareByMultiplying())
    assert names(function) == ["riscv.mulw", "riscv_func.return"]


def test_each_pattern_fires_in_a_filecheck_test():
    with monitored_by(monitor := Monitor()):
        for path in (Path(__file__).parents[1] / "filecheck/transforms/sextw").glob("*.mlir"):
            SextWRemovalPass().apply(new_context(), parsed(path.read_text()))
    fired = {pattern for _, pattern in monitor.counts}
    assert fired == {pattern.name for pattern in SextWRemovalPass.patterns}
