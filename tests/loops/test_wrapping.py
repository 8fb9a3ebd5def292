"""The loop passes on 8-bit counters, where every way to wrap or never to end is within reach."""

from itertools import product
from random import Random

import pytest
from lowerdeck.analysis.cfg import Edge
from lowerdeck.analysis.folding import fold
from lowerdeck.analysis.trip_count import Guards
from lowerdeck.dialects.interfaces import branch_of, constant_of, operator_of
from lowerdeck.frontends.mlir import parse_mlir
from lowerdeck.ir import operands_of, ops_of, successors_of
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes

PREDICATES = ["slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge", "ne"]
EDGES = [-128, -127, -125, -9, -1, 0, 1, 2, 5, 20, 120, 125, 126, 127]
PIPELINES = {
    "final-values": "ssa-final-values",
    "rotated-final-values": "ssa-rotate,ssa-final-values",
    "unroll": "ssa-rotate,ssa-unroll{factor=4}",
    "unroll-fully": "ssa-rotate,ssa-unroll-fully",
    "split": "ssa-rotate,ssa-split",
    "all": "ssa-rotate,ssa-licm,ssa-peel,ssa-unswitch,ssa-split,ssa-final-values,ssa-unroll",
}


def random_loop(random, has_branch):
    """Counts from `start` to `bound`, with a sum whose order and length show in the result."""
    predicate = random.choice(PREDICATES)
    step = random.choice([1, 1, 2, 3, 7]) * (-1 if "g" in predicate or random.random() < 0.1 else 1)
    start, bound, other = (random.choice([f"%{x}", f"%{x}", f"%k{x}", "%near"]) for x in "abc")
    sign = predicate[0] if predicate != "ne" else "s"
    tested = random.choice(["%i", "%i", "%i", "%a"])
    threshold = f"{sign}{random.choice(['lt', 'le', 'gt', 'ge'])}, {tested}, {other}"
    update = random.choice(
        [
            "%t = arith.addi %s, %i : i8",
            "%u = arith.muli %i, %c : i8\n%t = arith.subi %s, %u : i8",
            f"%u = arith.addi %s, {other} : i8\n%t = arith.remsi %u, %m : i8",
        ]
    )
    loop = "^head(%next, %t : i8, i8)"
    ending = f"cf.br {loop}"
    if has_branch:
        ending = f"""
        %early = arith.cmpi {threshold} : i8
        cf.cond_br %early, ^odd, {loop}
        ^odd:
        %v = arith.muli %t, %m : i8
        cf.br ^head(%next, %v : i8, i8)"""
    constants = {f"k{x}": random.choice(EDGES) for x in "abc"}
    constants |= {"step": step, "m": random.choice([3, 37, 101]), "gap": random.randint(-9, 9)}
    pool = "\n".join(f"%{name} = arith.constant {n} : i8" for name, n in constants.items())
    return f"""
    func.func @f(%a: i8, %b: i8, %c: i8) -> (i8, i8) {{
      {pool}
      %near = arith.addi %a, %gap : i8
      cf.br ^head({start}, %gap : i8, i8)
    ^head(%i: i8, %s: i8):
      %go = arith.cmpi {predicate}, %i, {bound} : i8
      cf.cond_br %go, ^body, ^done
    ^body:
      {update}
      %next = arith.addi %i, %step : i8
      {ending}
    ^done:
      func.return %i, %s : i8, i8
    }}"""


def interpret(module, arguments, fuel):
    """The function's results, or None if it enters more than `fuel` blocks."""
    block, values = module.ops.first.body.first_block, {}
    for _ in range(fuel):
        values.update(zip(block.args, arguments, strict=True))
        *body, last = ops_of(block)
        for op in body:
            (result,) = op.results
            inputs = [values[operand] for operand in operands_of(op)]
            if inputs:
                values[result] = fold(operator_of(op), inputs, operands_of(op)[0].type, result.type)
            else:
                values[result] = constant_of(result)
        if not successors_of(last):
            return [values[operand] for operand in operands_of(last)]
        condition = branch_of(last).condition(last)
        edge = Edge(last, 0 if condition is None or values[condition] else 1)
        block, arguments = edge.target, [values[value] for value in edge.arguments]
    return None


def compare(passes, seeds):
    """How many of the loops the last pass changed. Fails if a result changes."""
    changed = 0
    for seed in seeds:
        random = Random(seed)
        text = random_loop(random, has_branch="split" in passes or seed % 5 == 0)
        before, after = (parse_mlir(new_context(), text.encode(), "loop") for _ in range(2))
        sizes = [len(list(after.walk()))]
        note = lambda _, sizes=sizes, after=after: sizes.append(len(list(after.walk())))  # noqa: E731
        run_passes(new_context(), after, passes, verify_each=True, after=note)
        if sizes[-1] == sizes[-2]:
            continue
        changed += 1
        for arguments in random.sample(list(product(EDGES, repeat=3)), 8):
            expected = interpret(before, arguments, 800)
            actual = interpret(after, arguments, 800 if expected is None else 2000)
            assert actual == expected, f"{arguments} in {text}"
    return changed


@pytest.mark.parametrize("name", PIPELINES)
def test_results_do_not_change(name, sweep):
    assert compare(PIPELINES[name], range(600 if sweep else 60)) >= 2


def test_ignoring_wrap_around_is_caught(monkeypatch):
    monkeypatch.setattr(Guards, "has_room", lambda *arguments: True)
    with pytest.raises(AssertionError):
        compare(PIPELINES["final-values"], range(200))
