"""The uniformity analysis, beside LLVM's on random graphs and on real kernels."""

import random
import re

import pytest
from lowerdeck.analysis.gcn.uniformity import Uniformity
from lowerdeck.diagnostics import Error
from lowerdeck.dialects import gcn, mach
from support import need, run, shared
from support.mir import mir_after, one_function, read_mir

_DIVERGENT = re.compile(r"^  DIVERGENT: %(\d+):.*: ?", re.M)


def divergent_for_llvm(mir):
    """By function, the numbers of the virtual registers."""
    need("llc-22")
    flags = "-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx90a", "-run-pass=print-machine-uniformity"
    printed = run("llc-22", "-x=mir", *flags, "-filetype=null", stdin=mir).stderr
    parts = re.split(r"MachineUniformityInfo for function: +@(\S+)", printed)[1:]
    return {
        name: set(map(int, re.findall(r"DIVERGENT: %(\d+): ", text)))
        for name, text in zip(parts[::2], parts[1::2], strict=True)
    }


def values_of(function):
    for block in function.body.blocks:
        for value in (*block.args, *(result for op in block.ops for result in op.results)):
            if value.name_hint:
                yield int(value.name_hint[1:]), value


def divergent(function):
    uniformity = Uniformity(function)
    return {number for number, value in values_of(function) if not uniformity.is_uniform(value)}


def random_graph(rng, count):
    """The successors and the dominators of each block of a reducible graph."""
    successors = [[] for _ in range(count)]
    dominators = [{0}]
    for block in range(1, count):
        open_ = [each for each in range(block) if len(successors[each]) < 2]
        sources = {each for each in open_ if not successors[each] and rng.random() < 0.6}
        sources |= {rng.choice(open_[-3:])} | {each for each in open_ if rng.random() < 0.1}
        if block == count - 1:
            sources |= {each for each in open_ if not successors[each]}
        for each in sources:
            successors[each].append(block)
        dominators.append({block} | set.intersection(*(dominators[each] for each in sources)))
    for block in range(1, count - 1):
        if len(successors[block]) == 1 and rng.random() < 0.4:
            header = rng.choice(sorted(dominators[block] - {0}))
            successors[block].insert(rng.randrange(2), header)
    return successors, dominators


def random_function(rng, name):
    """Each block has a phi, a sum and a condition. %0 is the lane and %4 a constant."""
    successors, dominators = random_graph(rng, rng.randrange(4, 14))
    lines = []
    for block, targets in enumerate(successors):
        phi, total, condition = (f"%{5 * block + n}" for n in (1, 2, 3))
        lines.append(f"bb.{block}:")
        lines.append(f"  successors: {', '.join(f'%bb.{each}' for each in targets)}")
        if block:
            sources = (each for each, onward in enumerate(successors) if block in onward)
            inputs = ", ".join(f"%{5 * each + 2}(s32), %bb.{each}" for each in sources)
            lines.append(f"  {phi}:_(s32) = G_PHI {inputs}")
        else:
            lines.append("  %0:_(s32) = G_INTRINSIC intrinsic(@llvm.amdgcn.workitem.id.x)")
            lines.append("  %4:_(s32) = G_CONSTANT i32 1")
        earlier = ["%4", *(f"%{5 * each + 2}" for each in sorted(dominators[block] - {block}))]
        first = phi if block and rng.random() < 0.2 else "%4"
        lines.append(f"  {total}:_(s32) = G_ADD {first}, {rng.choice(earlier)}")
        if len(targets) == 2:
            tested = "%0" if rng.random() < 0.25 else total
            lines.append(f"  {condition}:_(s1) = G_ICMP intpred(eq), {tested}(s32), %4")
            lines.append(f"  G_BRCOND {condition}(s1), %bb.{targets[0]}")
        lines.append(f"  G_BR %bb.{targets[-1]}" if targets else "  S_ENDPGM 0")
    body = "".join(f"  {line}\n" for line in lines)
    # llc keeps the numbers only of registers that are declared without gaps.
    declared = ", ".join(f"{{id: {n}, class: _}}" for n in range(5 * len(successors) + 5))
    head = f"name: {name}\nisSSA: true\ntracksRegLiveness: true\nregisters: [{declared}]"
    return f"---\n{head}\nbody: |\n{body}...\n"


def test_random_graphs_as_llvm(sweep):
    texts = {f"f{n}": random_function(random.Random(n), f"f{n}") for n in range(2000 if sweep else 80)}
    mir = "".join(texts.values())
    expected = divergent_for_llvm(mir)
    assert len(set(map(len, expected.values()))) > 8
    for function in read_mir(mir, triple="amdgcn").ops:
        name = function.sym_name.data
        assert divergent(function) == expected[name], texts[name]
