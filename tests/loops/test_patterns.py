"""The loop passes as patterns: held back, run by xDSL's walker, and planned by a user."""

from dataclasses import dataclass

from lowerdeck.analysis.induction import Evolution
from lowerdeck.checkers.ssa import verify
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.rewriting import PatternSet
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.transforms.loops.copying import Copier
from lowerdeck.transforms.loops.loop_pass import LoopPass, RepairAfterLoops, Workspace, simple_loops
from lowerdeck.transforms.loops.peel import PeelFirstIteration
from lowerdeck.transforms.loops.rotate import RotatePass
from xdsl.pattern_rewriter import PatternRewriteWalker

TWO_LOOPS = """
llvm.func @f(%n: i32) -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.br ^first(%one : i32)
^first(%i: i32):
  %more = llvm.icmp "slt" %i, %n : i32
  llvm.cond_br %more, ^double, ^between
^double:
  %twice = llvm.add %i, %i : i32
  llvm.br ^first(%twice : i32)
^between:
  llvm.br ^second(%i : i32)
^second(%j: i32):
  %again = llvm.icmp "sgt" %j, %n : i32
  llvm.cond_br %again, ^lower, ^end
^lower:
  %less = llvm.sub %j, %one : i32
  llvm.br ^second(%less : i32)
^end:
  llvm.return %j : i32
}
"""


def two_loops():
    return parse_mlir(new_context(), TWO_LOOPS.encode(), "loops.mlir")


def comparisons(module):
    verify(module)
    return sum(op.name == "llvm.icmp" for op in module.walk())


def rotated(monitor):
    with monitored_by(monitor):
        RotatePass().apply(new_context(), module := two_loops())
    return module


def test_ssa_form_is_repaired_once_a_round():
    assert comparisons(rotated(monitor := Monitor())) == 4
    assert monitor.counts == {("", "RotateLoop"): 2, ("", "RepairAfterLoops"): 1}


def test_a_round_can_stop_at_any_loop():
    assert [comparisons(rotated(Monitor(max_rewrites=n))) for n in range(3)] == [2, 3, 4]
    assert str(rotated(Monitor(disabled=["RotateLoop"]))) == str(two_loops())


@dataclass(frozen=True)
class PeelAll(LoopPass):
    name = "peel-all"

    def plan(self, evolution, workspace):
        copier = Copier(evolution)

        def change():
            copier.iterations(evolution.entry, 1)
            return copier.finished()

        return change


def test_a_plan_may_be_a_function_or_a_pattern_for_xdsl_s_walker():
    PeelAll().apply(new_context(), expected := two_loops())
    (function,) = (module := two_loops()).ops
    workspace = Workspace(function)
    plans = [PeelFirstIteration(Evolution(loop), workspace) for loop in simple_loops(function.body)]
    for patterns in (plans, [RepairAfterLoops(workspace)]):
        PatternRewriteWalker(PatternSet(patterns)).rewrite_module(module)
    assert comparisons(module) == 4 and str(module) == str(expected)
