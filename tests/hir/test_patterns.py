"""Each pattern of Java's passes fires, and leaves valid IR whichever others are held back."""

import pytest
from lowerdeck.dialects import hir
from lowerdeck.frontends.java.classpath import open_entries
from lowerdeck.frontends.java.frontend import translate_module
from lowerdeck.frontends.java.hierarchy import Hierarchy
from lowerdeck.frontends.java.launcher import find_main
from lowerdeck.frontends.java.library import program_class_path
from lowerdeck.frontends.java.reachability import WholeProgram
from lowerdeck.frontends.java.translator import Optimizations
from lowerdeck.frontends.java.translator.references import References
from lowerdeck.plugins.running import run_passes, verify
from lowerdeck.rewriting import PatternSet
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.transforms.hir.checks import PROOFS
from lowerdeck.transforms.hir.devirtualize import CallOnlyTarget
from lowerdeck.transforms.hir.dominating_facts import DominatingFacts
from lowerdeck.transforms.hir.pipeline import OptimizePass
from lowerdeck.transforms.hir.proofs import EraseProvedCheck, ProvedChecks
from lowerdeck.transforms.pipeline import single_passes
from support import java
from xdsl.context import Context
from xdsl.pattern_rewriter import PatternRewriteWalker

PASSES = [each for each in single_passes([OptimizePass()]) if each.name.startswith("hir-")]
PATTERNS = {
    pattern.name: pattern
    for each in PASSES
    for pattern in each.patterns
    if ".transforms.hir." in pattern.__module__
}
PLAINLY = Optimizations(
    fold=False, number=False, devirtualize=False, inline=False, drop_initialization=False
)


@pytest.fixture(scope="module")
def program():
    subject = java.from_text("Patterns", (java.SUBJECTS / "Patterns.java").read_text())
    hierarchy = Hierarchy(program_class_path(open_entries([subject.class_path]), subject.jdk))
    return WholeProgram(hierarchy, *find_main(hierarchy, "Patterns"))


def translated(program, *names):
    methods = program.main_class.methods.values()
    return translate_module(program, [m for m in methods if m.name in names], PLAINLY)


def optimize(program, monitor, names=("either", "known", "tested", "confined", "caught", "sums")):
    module = translated(program, *names)
    with monitored_by(monitor):
        run_passes(Context(), module, [OptimizePass()], verify_each=True)
    return {pattern for _, pattern in monitor.counts}


def test_each_pattern_fires(program):
    assert set(PATTERNS) - optimize(program, Monitor()) == set()


@pytest.mark.parametrize("name", ["EraseProvedCheck", "ReuseDominatingToken", "ForwardFields"])
def test_one_step_of_several_can_be_disabled(program, name):
    assert name not in optimize(program, Monitor({name}), ("known", "confined"))


@pytest.mark.parametrize("limit", range(1, 40, 4))
def test_any_rewrite_may_be_the_last(program, limit):
    monitor = Monitor(max_rewrites=limit)
    optimize(program, monitor, ("known", "confined", "caught"))
    assert monitor.optional_rewrites == limit


def test_a_pipeline_that_is_applied_directly_names_its_steps(program):
    with monitored_by(monitor := Monitor()):
        OptimizePass().apply(Context(), translated(program, "either"))
    assert monitor.counts["hir-devirtualize", "GuardLikelyClasses"] == 1


def test_the_patterns_run_under_the_walker_of_xdsl(program):
    module = translated(program, "known")
    (function,) = module.ops
    references, proved = References(program, function), ProvedChecks(function)
    facts = DominatingFacts(references, proved)
    proofs = [proof(facts, proved) for proof in PROOFS]
    patterns = PatternSet([CallOnlyTarget(references), *proofs, EraseProvedCheck(proved)])
    assert PatternRewriteWalker(patterns).rewrite_module(module)
    verify(module)
    left = {type(op) for op in module.walk()}
    assert left.isdisjoint({hir.CallVirtualOp, hir.CheckNullOp, hir.CheckCastOp, hir.CheckZeroOp})
