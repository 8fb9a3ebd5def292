"""xDSL's `canonicalize`, on our ops. `tests/cli/test_rules.py` proves the rules."""

import pytest
from lowerdeck.checkers.rules.trial import examples
from lowerdeck.dialects import mach, rv
from lowerdeck.dialects.canonicalization import canonical_patterns
from lowerdeck.dialects.mach import Effect
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import emit, run_passes
from lowerdeck.rewriting import apply_once
from lowerdeck.rewriting.monitor import Monitor, monitored_by
from lowerdeck.rewriting.rules.instructions import Execute, Fixed
from lowerdeck.rewriting.rules.nodes import AnyValue
from lowerdeck.transforms.codegen.pipeline import Codegen
from lowerdeck.transforms.pipeline import single_passes
from support import sysy
from support.native import each_target, output_of
from xdsl.ir import Block, Region
from xdsl.transforms.canonicalize import CanonicalizePass

TARGETS = {"rv": "riscv64", "a64": "aarch64", "lir": "x86_64"}


def build(node, found, block):
    """A rule's source, with an arbitrary value for each variable."""
    if isinstance(node, Fixed):
        return node.value
    if isinstance(node, AnyValue):
        if not isinstance(value := found.values[node.key], int):
            return value
        block.add_op(op := mach.IMPLICIT_DEF(rv.GPR))
        found.values[node.key] = op.result
        return op.result
    if not isinstance(node, Execute):
        return node.number(found)
    fields = [build(each, found, block) for each in node.operands]
    is_store = node.op_class.opcode.effect is Effect.WRITE
    block.add_op(op := node.op_class(*([] if is_store else [rv.GPR]), *fields))
    return None if is_store else op.result


def fires(rule, dialect):
    for found in examples(rule.compiled, {}):
        function = mach.FuncOp("f", TARGETS[dialect], Region(block := Block()))
        build(rule.compiled.source, found, block)
        root = block.last_op
        block.add_op(mach.RETURN())
        with monitored_by(monitor := Monitor()):
            apply_once(canonical_patterns(dialect), [root])
        if monitor.counts["", rule.name]:
            function.verify()
            return True
    return False


@pytest.mark.parametrize("dialect", TARGETS)
def test_each_rule_fires(dialect):
    rules = canonical_patterns(dialect).patterns
    assert [rule.name for rule in rules if not fires(rule, dialect)] == []


def test_no_x86_rule_writes_flags_that_its_source_keeps():
    for rule in canonical_patterns("lir").patterns:
        assert rule.source.op_class.opcode.status.writes, rule.name


PROGRAM = """
int table[9] = {3, 1, 4, 1, 5, 9, 2, 6, 5};
int mix(int a, int b) { if (b == 0) return a; return mix(b, a % b) + (a - b) * a; }
int main() {
  int i = 0, sum = 0, last = 1;
  while (i < 8) {
    int next = sum + mix(table[i + 1], table[i]);
    sum = last; last = next; i = i + 1;
  }
  return sum - last * 3;
}
"""
CALLER = '#include <stdio.h>\nint entry(void);\nint main(void) { printf("%d", entry()); }\n'


@each_target
def test_it_is_safe_between_any_two_passes(target, tmp_path):
    def output(extra):
        module = sysy.read(PROGRAM, "lowerdeck-optimize")
        codegen, ctx = Codegen(target, check=True), new_context()
        run_passes(ctx, module, [p for each in single_passes([codegen]) for p in (each, *extra)])
        module.verify()
        assembly = emit(ctx, module, f"{codegen.dialect}-asm").replace("main", "entry")
        return output_of(target, tmp_path, {"program.s": assembly, "caller.c": CALLER})

    assert output([CanonicalizePass()]) == output([])
