"""Kept analyses and skipped passes: that they save work, change no result, and hold no memory."""

import gc
import weakref
from collections import Counter
from dataclasses import dataclass

import pytest
from lowerdeck.analysis.call_graph import contents_of
from lowerdeck.analysis.dominators import dominators_of
from lowerdeck.analysis.kept import Checking, cfg_of, keeping_analyses
from lowerdeck.checkers import ssa
from lowerdeck.diagnostics import Error
from lowerdeck.plugins.building import LANGUAGES, Build
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.reading import read_module
from lowerdeck.plugins.running import run_passes
from lowerdeck.rewriting import PatternPass, changed_ops, current_rewriter
from lowerdeck.transforms.pipeline import single_passes
from lowerdeck.transforms.ssa.dce import DeadCodePass
from lowerdeck.transforms.ssa.function_pass import FunctionPass
from lowerdeck.transforms.ssa.pipeline import Optimize
from lowerdeck.transforms.ssa.simplify import SimplifyPass
from support import ROOT
from xdsl.dialects import arith
from xdsl.parser import Parser
from xdsl.passes import ModulePass

TWO_FUNCTIONS = """
func.func @tidy(%a: i32, %b: i32, %c: i1) -> i32 {
  %0 = arith.subi %a, %b : i32
  %1 = arith.addi %0, %a : i32
  cf.cond_br %c, ^yes, ^no
^yes:
  func.return %1 : i32
^no:
  func.return %b : i32
}
func.func @untidy(%a: i32) -> i32 {
  %0 = arith.ori %a, %a : i32
  func.return %0 : i32
}
"""


@pytest.fixture
def module():
    return Parser(new_context(), TWO_FUNCTIONS).parse_module()


def run(module, passes, **options):
    run_passes(new_context(), module, passes, **options)


def subtract_a_from_itself(module):
    """An edit that no rewriter hears of."""
    difference = next(op for op in module.walk() if isinstance(op, arith.SubiOp))
    difference.operands[1] = difference.operands[0]


def is_folded(module):
    return "arith.subi" not in str(module) and "arith.addi" not in str(module)


class Silent(ModulePass):
    name = "silent"

    def apply(self, ctx, op):
        subtract_a_from_itself(op)


def as_ours(cls):
    cls.__module__ = "lowerdeck.planted"
    return cls


@as_ours
@dataclass(frozen=True)
class Count(FunctionPass):
    name = "count"
    runs = Counter()

    def run(self, function):
        self.runs[function.sym_name.data] += 1


@as_ours
class SilentAndTrusted(PatternPass):
    name = "silent"

    def apply(self, ctx, op):
        subtract_a_from_itself(op)


def test_a_pass_runs_again_only_on_what_has_changed(module):
    Count.runs.clear()
    run(module, [Count(), Count(), SimplifyPass(), Count(), Count()])
    assert Count.runs == {"tidy": 1, "untidy": 2}


def test_a_pass_that_is_not_ours_runs_each_time_and_outdates_everything(module):
    class Theirs(Count):
        runs = Counter()

    Count.runs.clear()
    run(module, [Count(), Theirs(), Theirs(), Count()])
    assert Count.runs == Theirs.runs == {"tidy": 2, "untidy": 2}


def test_patterns_are_tried_again_only_near_an_edit(module, monkeypatch):
    tried = []
    first = SimplifyPass.patterns[0]
    monkeypatch.setattr(first, "rewrite", lambda op, _: tried.append(op.name), raising=False)
    with keeping_analyses():
        run(module, [SimplifyPass()])
        assert "arith.subi" in tried and "arith.ori" in tried
        tried.clear()
        run(module, [SimplifyPass()])
    assert tried == []


def test_an_edit_by_a_pass_that_is_not_ours_is_seen(module):
    run(module, [SimplifyPass(), Silent(), SimplifyPass()])
    assert is_folded(module)


def test_an_edit_between_two_runs_is_seen(module):
    SimplifyPass().apply(new_context(), module)
    run(module, [SimplifyPass()])
    subtract_a_from_itself(module)
    run(module, [SimplifyPass()])
    assert is_folded(module)


def test_an_edit_by_a_callback_is_seen(module):
    def after(step):
        if step.name == "ssa-dce":
            subtract_a_from_itself(module)

    run(module, [SimplifyPass(), DeadCodePass(), SimplifyPass()], after=after)
    assert is_folded(module)


def test_an_edit_by_a_generator_of_passes_is_seen(module):
    def passes():
        yield SimplifyPass()
        subtract_a_from_itself(module)
        yield SimplifyPass()

    run(module, passes())
    assert is_folded(module)


def test_a_cfg_is_kept_until_an_edge_changes_in_any_way(module):
    body = module.body.block.first_op.body
    with keeping_analyses():
        tree = dominators_of(cfg_of(body))
        subtract_a_from_itself(module)
        assert dominators_of(cfg_of(body)) is tree
        branch = body.first_block.last_op
        branch.successors[0] = branch.successors[1]
        assert len(dominators_of(cfg_of(body)).cfg.blocks) == 2


def test_nothing_holds_on_to_a_module_afterwards():
    module = read_module(new_context(), ROOT / "examples/primes.sy")
    run(module, [Optimize("x86_64")])
    alive = [weakref.ref(op) for op in module.walk()]
    del module
    gc.collect()
    assert not any(each() for each in alive)


def test_verifying_each_pass_catches_an_edit_of_ours_that_was_not_noted(module):
    with pytest.raises(Error, match="silent changed this op without telling the rewriter"):
        run(module, [SimplifyPass(), SilentAndTrusted()], verify_each=True)


def test_verifying_each_pass_reads_only_what_has_changed(module, monkeypatch):
    regions, check = [], ssa._Checker.check
    monkeypatch.setattr(
        ssa._Checker, "check", lambda *each: regions.append(each[1]) or check(*each)
    )
    run(module, [DeadCodePass(), DeadCodePass(), SimplifyPass(), DeadCodePass()], verify_each=True)
    assert [regions.count(function.body) for function in module.ops] == [1, 2]


def test_verifying_each_pass_checks_an_unchanged_caller_against_a_changed_callee():
    caller = """func.func @caller(%a: i32) -> i32 {
      %0 = func.call @untidy(%a) : (i32) -> i32
      func.return %0 : i32
    }"""
    module = Parser(new_context(), TWO_FUNCTIONS + caller).parse_module()

    @as_ours
    class EraseCallee(PatternPass):
        name = "erase-callee"

        def apply(self, ctx, op):
            current_rewriter().erase(op.body.block.first_op.next_op)

    with pytest.raises(Error, match=r"after erase-callee: .*'@untidy' could not be found"):
        run(module, [DeadCodePass(), EraseCallee()], verify_each=True)


def test_checking_catches_a_wrong_analysis(module):
    function = module.body.block.first_op
    with keeping_analyses(Checking.EVERYTHING):
        contents_of(function).ops.pop()
        with pytest.raises(Error, match="differs from a fresh one"):
            contents_of(function)
        cfg_of(function.body).blocks.reverse()
        with pytest.raises(Error, match="the kept CFG differs"):
            cfg_of(function.body)


def test_checking_catches_a_pass_that_is_wrongly_skipped(module):
    @as_ours
    class OnlyTheSecondTime(FunctionPass):
        name = "moody"
        runs = Counter()

        def run(self, function):
            self.runs[function] += 1
            if self.runs[function] == 2:
                SimplifyPass().run(function)

    with keeping_analyses(Checking.EVERYTHING), pytest.raises(Error, match="moody would have been"):
        run(module, [OnlyTheSecondTime(), OnlyTheSecondTime()])


def test_checking_catches_an_op_that_is_wrongly_skipped(module, monkeypatch):
    monkeypatch.setattr(changed_ops, "count_uses_to_two", lambda op: 1)
    with keeping_analyses(Checking.EVERYTHING):
        body = module.body.block.first_op.body
        SimplifyPass().run(body.parent)
        subtract_a_from_itself(module)
        with pytest.raises(Error, match=r"this arith\.subi would have been skipped"):
            SimplifyPass().run(body.parent)


@pytest.mark.parametrize(
    ("source", "cpu"),
    [
        ("examples/matmul.mlir", "aarch64"),
        ("tests/sysy/assorted.sy", "x86_64"),
        ("tests/c/Inputs/assorted.ll", "riscv64"),
    ],
)
def test_a_build_gives_what_it_would_with_nothing_kept(source, cpu):
    path = ROOT / source
    passes = list(single_passes(Build(cpu).passes(LANGUAGES[path.suffix].lowering)))
    checked, whole, piecewise = (read_module(new_context(), path) for _ in range(3))
    with keeping_analyses(Checking.EVERYTHING):
        run(checked, passes)
    run(whole, passes)
    for step in passes:
        step.apply(new_context(), piecewise)
    assert str(whole) == str(piecewise) == str(checked)
