"""The patterns of the `ext` passes, apart from their passes."""

from lowerdeck.checkers.rules import check_rule
from lowerdeck.checkers.ssa import verify
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.plugins.names import new_context
from lowerdeck.rewriting import PatternSet, apply_once
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.transforms.ext.legalize import LegalizePass, control, memory, values
from lowerdeck.transforms.ext.legalize.splitter import EraseWhole, Splitter
from lowerdeck.transforms.ext.library import Library
from lowerdeck.transforms.ext.vectorize.rules import EXTREMA
from xdsl.pattern_rewriter import PatternRewriteWalker

WIDE = """
llvm.func @f(%p: !llvm.ptr, %b: i1024) -> i128 {
  %a = llvm.load %p : !llvm.ptr -> i1024
  llvm.br ^first
^second(%sum: i1024):
  %low = llvm.trunc %sum : i1024 to i128
  llvm.return %low : i128
^first:
  %product = llvm.mul %a, %b : i1024
  %less = llvm.icmp "slt" %product, %b : i1024
  %chosen = llvm.select %less, %product, %a : i1, i1024
  llvm.br ^second(%chosen : i1024)
}
"""


def parse(text):
    return parse_mlir(new_context(), text.encode(), "test.mlir")


def names(module):
    return sorted(op.name for op in module.walk())


def test_xdsl_s_walker_splits_wide_integers_as_the_pass_does():
    expected, module = parse(WIDE), parse(WIDE)
    LegalizePass().apply(new_context(), expected)
    (function,) = module.ops
    splitter = Splitter(function, list(function.body.blocks), Library(module), "")
    classes = (*control.PATTERNS, *memory.PATTERNS, *values.PATTERNS, EraseWhole)
    PatternRewriteWalker(PatternSet(each(splitter) for each in classes)).rewrite_module(module)
    verify(module)
    assert not splitter.pending and names(module) == names(expected)


def test_each_extremum_rule_is_proved():
    for each in EXTREMA:
        verdict = check_rule(each)
        assert verdict.proved and not verdict.tested and not verdict.counterexample, each.name


def test_each_extremum_rule_fires():
    lines = [
        f'%c{at}{first} = llvm.icmp "{predicate}" %a, %b : i32\n'
        f"%s{at}{first} = llvm.select %c{at}{first}, %{first}, %{second} : i1, i32"
        for at, predicate in enumerate(("slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"))
        for first, second in ("ab", "ba")
    ]
    for way in ("sext", "zext"):
        lines += [f"%{way}{each} = llvm.{way} %{each} : i32 to i64" for each in "ab"]
        for predicate, first, second in [
            (p, *pair) for p in ("slt", "sgt") for pair in ("ab", "ba")
        ]:
            name = f"%{way}{predicate}{first}"
            lines.append(f'{name} = llvm.icmp "{predicate}" %{way}a, %{way}b : i64')
            lines.append(f"{name}s = llvm.select {name}, %{first}, %{second} : i1, i32")
        for kind in ("smin", "smax"):
            lines.append(f"%{way}{kind} = ext.intrinsic {kind}(%{way}a, %{way}b) : i64")
            lines.append(f"%{way}{kind}t = llvm.trunc %{way}{kind} : i64 to i32")
    module = parse("llvm.func @f(%a: i32, %b: i32) {\n" + "\n".join(lines) + "\nllvm.return }")
    with monitored_by(monitor := Monitor()):
        apply_once(EXTREMA, list(module.walk()))
    assert {name for _, name in monitor.counts} == {each.name for each in EXTREMA}
