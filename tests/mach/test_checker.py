"""The allocation checker finds faults that are planted in a right allocation."""

import random

import pytest
from lowerdeck.checkers.allocation import Snapshot, check_allocation
from lowerdeck.diagnostics import Error
from lowerdeck.dialects import mach
from lowerdeck.dialects.mach import Reg, Slot
from lowerdeck.transforms.mach.pipeline import allocation_passes
from support import toy
from xdsl.context import Context
from xdsl.parser import Parser


def parse(body):
    ctx = Context()
    for dialect in (mach.Mach, toy.Toy):
        ctx.load_dialect(dialect)
    text = f"mach.func @f for toy4 frame<spill 8 align 8, spill 8 align 8> {{\n{body}\n}}"
    return Parser(ctx, text).parse_op()


def check(before, after):
    """Give the blocks of `before` the instructions of `after`."""
    function, other = parse(before), parse(after)
    snapshot = Snapshot(function)
    twins = dict(zip(other.body.blocks, function.body.blocks, strict=True))
    for theirs, ours in twins.items():
        for op in reversed(list(ours.ops)):
            ours.erase_op(op, safe_erase=False)
        for op in list(theirs.ops):
            op.successors = [twins[each] for each in op.successors]
            ours.add_op(theirs.detach_op(op))
    check_allocation(snapshot, Snapshot(function))


ARGUMENT = "%a = mach.copy r0 : r\n"
CALL = "mach.call @g, clobbers<c>\n"
THROW = "mach.invoke @g, clobbers<c>, ^next, ^pad\n^next:\nmach.return\n^pad:\n"

# A function, a right allocation of it, a wrong one, and the verdict on that.
CASES = {
    "clobbered": (
        f"{ARGUMENT}{CALL}toy.out %a",
        f"mach.copy r2 = r0\n{CALL}toy.out r2",
        f"mach.copy r1 = r0\n{CALL}toy.out r1",
        "it clobbers r1, which holds %a",
    ),
    "overwritten": (
        f"{ARGUMENT}%b = toy.mix %a, %a : r\ntoy.out %a",
        "toy.mix r1 = r0, r0\ntoy.out r0",
        "toy.mix r0 = r0, r0\ntoy.out r0",
        "it overwrites r0, which holds %a",
    ),
    "wrong slot": (
        f"{ARGUMENT}toy.out %a",
        "mach.spill slot<0>, r0\nmach.reload r1 = slot<0>\ntoy.out r1",
        "mach.spill slot<0>, r0\nmach.reload r1 = slot<1>\ntoy.out r1",
        "slot<1> is read for r0",
    ),
    "wrong constant": (
        "%a = toy.li 1 : r\ntoy.out %a",
        "toy.li r3 = 1\ntoy.out r3",
        "toy.li r3 = 2\ntoy.out r3",
        "a constant is read",
    ),
    "lost in a throw": (
        f"{ARGUMENT}{THROW}toy.out %a",
        f"mach.spill slot<0>, r0\n{THROW}mach.reload r2 = slot<0>\ntoy.out r2",
        f"mach.copy r2 = r0\n{THROW}toy.out r2",
        "a throw has lost r2",
    ),
    "tie": (
        f"{ARGUMENT}%b = toy.add %a, %a : r",
        "toy.add r0 = r0, r0",
        "toy.add r1 = r0, r0",
        "must share a register",
    ),
    "early result": (
        f"{ARGUMENT}%b = toy.early early_clobber result = %a, %a : r",
        "toy.early early_clobber r1 = r0, r0",
        "toy.early early_clobber r0 = r0, r0",
        "the early result overwrites r0",
    ),
    "class": (
        f"{ARGUMENT}%b = toy.mix %a, %a : low",
        "toy.mix r2 = r0, r0",
        "toy.mix r3 = r0, r0",
        "r3 is no free register of `low`",
    ),
    "fixed register": ("toy.out r1", "toy.out r1", "toy.out r2", "r2 stands for the fixed r1"),
    "lost instruction": ("toy.out r1", "toy.out r1", "", "it stands where toy.out did"),
}


@pytest.mark.parametrize("case", CASES)
def test_a_fault_is_named(case):
    before, right, wrong, verdict = CASES[case]
    check(f"{before}\nmach.return", f"{right}\nmach.return")
    with pytest.raises(Error, match=verdict):
        check(f"{before}\nmach.return", f"{wrong}\nmach.return")


def plant_fault(function, rng):
    op = rng.choice([op for op in function.instructions() if op.form.registers])
    position = rng.choice([n for n, e in enumerate(op.form.data) if isinstance(e, Reg | Slot)])
    entry = op.form.data[position]
    if type(op) in (mach.COPY, mach.SPILL, mach.RELOAD) and rng.random() < 0.3:
        op.detach()
    elif isinstance(entry, Slot):
        op.set_field(position, Slot(rng.randrange(len(function.slots))))
    else:
        op.set_field(position, Reg(f"{entry.name[0]}{rng.randrange(4)}", entry.flags))


def runs(function):
    try:
        return [toy.execute(function, first, 7).events for first in range(3)]
    except (AssertionError, KeyError, TypeError):
        return None


def test_every_fault_that_shows_in_a_run_is_found(sweep):
    found = 0
    for seed in range(count := 1500 if sweep else 120):
        module = toy.random_module(seed, 4, blocks=4, variables=6)
        function = module.body.block.first_op
        split, *others = allocation_passes(optimize=False)
        split.apply(Context(), module)
        before, expected = Snapshot(function), runs(function)
        for stage in others:
            stage.apply(Context(), module)
        plant_fault(function, random.Random(seed))
        try:
            check_allocation(before, Snapshot(function))
        except Error:
            found += 1
        else:
            assert runs(function) == expected, seed
    assert found > count / 2
