"""The uniformity analysis, beside LLVM's on random graphs and on real kernels."""

import random
import re

import pytest
from lowerdeck.analysis.gcn.uniformity import Uniformity
from lowerdeck.diagnostics import Error
from lowerdeck.dialects import gcn, mach
from support import need, run, shared
from support.amdgpu import kernel_ir
from support.mir import llc, one_function, read_mir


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
    texts = {
        f"f{n}": random_function(random.Random(n), f"f{n}") for n in range(2000 if sweep else 60)
    }
    mir = "".join(texts.values())
    expected = divergent_for_llvm(mir)
    assert len(set(map(len, expected.values()))) > 8
    equal = 0
    for function in read_mir(mir, triple="amdgcn").ops:
        name, ours = function.sym_name.data, divergent(function)
        assert ours >= expected[name], texts[name]
        equal += ours == expected[name]
    # The rest are like `test_lanes_that_skip_a_uniform_exit_leave_later`, which LLVM 22 misses.
    assert equal >= 0.97 * len(texts)


def kernel_after(name, stage):
    ir = kernel_ir(shared(f"amdgpu/{name}.cl"), "gfx90a")
    return llc(ir, "-mcpu=gfx90a", f"-stop-after={stage}")


def is_blamed_on_a_vgpr(value):
    """LLVM takes whatever is computed from a VGPR to be divergent."""
    return not isinstance(value.owner, mach.Instr) or any(
        map(gcn.is_vector, value.owner.fields[1:])
    )


@pytest.mark.parametrize("kernel", ["k05_diverge", "k08_wwm"])
def test_selected_code_as_llvm(kernel):
    mir = kernel_after(kernel, "finalize-isel")
    [function] = read_mir(mir).ops
    ours, theirs = divergent(function), divergent_for_llvm(mir)["k"]
    values = dict(values_of(function))
    assert len(ours & theirs) > 0.9 * len(theirs) > 0
    assert all(is_blamed_on_a_vgpr(values[number]) for number in theirs - ours)
    # LLVM does not see that a selection by a mask differs between lanes.
    for number in ours - theirs:
        assert "CNDMASK" in values[number].owner.mir_name


def ssa(*lines):
    return one_function("amdgcn", *lines, head="isSSA: true")


LANE = "%0:vgpr_32 = COPY $vgpr0"
SAME = "%1:vgpr_32 = V_MOV_B32_e32 7, implicit $exec"


@pytest.mark.parametrize(
    ("is_uniform", "code"),
    [
        (True, "%9:vgpr_32 = V_ADD_U32_e32 $sgpr0, %1"),
        (False, "%9:vgpr_32 = V_ADD_U32_e32 %0, %1"),
        (True, "%2:sreg_32 = V_READFIRSTLANE_B32 %0; %9:vgpr_32 = COPY %2"),
        (False, "%9:vgpr_32 = V_MBCNT_LO_U32_B32_e64 -1, 0"),
        (False, "%9:vgpr_32 = V_MOV_B32_dpp %1, %1, 273, 15, 15, 1"),
        (False, "%9:vgpr_32 = V_WRITELANE_B32 $sgpr0, 3, %1"),
        (False, "%9:vgpr_32 = DS_BPERMUTE_B32 %1, %1, 0"),
        (True, "%9:vgpr_32 = DS_READ_B32_gfx9 %1, 0, 0"),
        (False, "%9:vgpr_32 = DS_READ_ADDTID_B32 0, 0"),
        (False, "%9:vgpr_32 = DS_ADD_RTN_U32_gfx9 %1, %1, 0, 0"),
        (True, "%9:vgpr_32 = GLOBAL_LOAD_DWORD_SADDR $sgpr0_sgpr1, %1, 0, 0"),
        (False, "%9:vgpr_32 = SCRATCH_LOAD_DWORD %1, 0, 0"),
        (False, "%9:vgpr_32 = BUFFER_LOAD_DWORD_OFFSET $sgpr0_sgpr1_sgpr2_sgpr3, 0, 0, 0, 0"),
        (False, "%9:vgpr_32 = V_FUTURE_B32 %1"),
        (
            True,
            "%2:sreg_64 = V_CMP_EQ_U32_e64 0, %1; %9:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %2",
        ),
        (
            False,
            "%2:sreg_64 = V_CMP_EQ_U32_e64 0, %0; %9:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %2",
        ),
        (True, "%2:sreg_64 = S_CSELECT_B64 -1, 0; %9:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %2"),
        (False, "%2:sreg_64 = S_MOV_B64 5; %9:vgpr_32 = V_CNDMASK_B32_e64 0, 0, 0, 1, %2"),
        (False, "%9:vgpr_32 = V_CNDMASK_B32_e32 0, %1, implicit $vcc"),
    ],
)
def test_one_instruction(is_uniform, code):
    function = ssa(LANE, SAME, *code.split("; "), "S_ENDPGM 0")
    assert (9 not in divergent(function)) == is_uniform


def test_a_loop_counter_is_uniform_until_the_lanes_have_left():
    function = ssa(
        *(LANE, SAME, "S_BRANCH %bb.1"),
        "bb.1:",
        "successors: %bb.2, %bb.1",
        "%2:vgpr_32 = PHI %1, %bb.0, %3, %bb.1",
        "%3:vgpr_32 = V_ADD_U32_e32 1, %2, implicit $exec",
        "%4:sreg_64 = V_CMP_EQ_U32_e64 %0, %3, implicit $exec",
        "SI_LOOP %4, %bb.1, implicit-def $exec, implicit-def $scc, implicit $exec",
        "S_BRANCH %bb.2",
        "bb.2:",
        "%5:vgpr_32 = COPY %3",
        "S_ENDPGM 0",
    )
    assert divergent(function) == {0, 5}
    values, uniformity = dict(values_of(function)), Uniformity(function)
    assert uniformity.is_uniform(values[3], at=values[4].owner)
    assert not uniformity.is_uniform(values[3], at=values[5].owner)
    assert not uniformity.is_uniform_mask(values[4])
    assert [uniformity.has_all_lanes(values[n].owner) for n in (1, 3, 5)] == [True, False, True]
    assert list(map(uniformity.has_divergent_branch, function.body.blocks)) == [False, True, False]


def test_lanes_that_skip_a_uniform_exit_leave_later():
    function = ssa(
        *(LANE, SAME, "%6:sreg_64 = V_CMP_EQ_U32_e64 0, %0", "S_BRANCH %bb.1"),
        "bb.1:",
        "successors: %bb.2, %bb.1",
        "%2:vgpr_32 = DS_READ_B32_gfx9 %1, 0, 0",
        "%3:sreg_64 = SI_IF %6, %bb.1",
        "S_BRANCH %bb.2",
        "bb.2:",
        "S_CBRANCH_SCC1 %bb.1, implicit $scc",
        "bb.3:",
        "%4:vgpr_32 = COPY %2",
        "S_ENDPGM 0",
    )
    assert divergent(function) == {0, 4}


def test_a_phi_of_one_value_and_an_undefined_one_diverges():
    function = ssa(
        "successors: %bb.1, %bb.2",
        *(LANE, "%2:vgpr_32 = IMPLICIT_DEF", "%6:sreg_64 = V_CMP_EQ_U32_e64 0, %0"),
        *("%3:sreg_64 = SI_IF %6, %bb.2", "S_BRANCH %bb.1"),
        *("bb.1:", SAME),
        "bb.2:",
        "%4:vgpr_32 = PHI %2, %bb.0, %1, %bb.1",
        "%5:vgpr_32 = PHI %2, %bb.0, %2, %bb.1",
        "S_ENDPGM 0",
    )
    assert divergent(function) == {0, 4}


def test_after_allocation_a_write_counts_for_the_lanes_that_made_it():
    read = "S_NOP 0, implicit $vgpr0, implicit $vgpr1, implicit $vgpr2, implicit $vgpr3"
    function = one_function(
        "amdgcn",
        "$vgpr1 = V_MOV_B32_e32 1, implicit $exec",
        "$vgpr2 = V_MOV_B32_e32 2, implicit $exec",
        "$sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit $exec",
        "$vgpr2 = V_ADD_U32_e32 1, $vgpr1, implicit $exec",
        read,
        "$exec = S_OR_B64 $exec, $sgpr0_sgpr1, implicit-def $scc",
        "$vgpr3 = V_MOV_B32_e32 3, implicit $exec",
        read,
        "$sgpr2_sgpr3 = S_OR_SAVEEXEC_B64 -1, implicit-def $exec, implicit $exec",
        read,
        "$exec = S_MOV_B64 $sgpr2_sgpr3",
        read,
        "S_ENDPGM 0",
    )
    uniformity = Uniformity(function)
    found = [
        (
            uniformity.has_all_lanes(op),
            [n for n in range(4) if uniformity.is_uniform(op.field(n + 1), op)],
        )
        for op in function.instructions()
        if isinstance(op, gcn.S_NOP)
    ]
    assert found == [(False, [1, 2]), (True, [1, 3]), (False, []), (True, [1, 3])]


def test_a_mask_is_not_uniform_for_having_uniform_halves():
    select = "$vgpr0 = V_CNDMASK_B32_e64 0, 0, 0, 1, $sgpr0_sgpr1, implicit $exec"
    lines = "$sgpr0_sgpr1 = S_MOV_B64 -1", select, "$sgpr1 = S_MOV_B32 0", select, "S_ENDPGM 0"
    function = one_function("amdgcn", *lines)
    _, whole, _, mixed, _ = function.instructions()
    uniformity = Uniformity(function)
    assert uniformity.writes_uniform(whole) and not uniformity.writes_uniform(mixed)


def test_lowering_control_flow_makes_nothing_uniform_that_was_not():
    [before] = read_mir(kernel_after("k05_diverge", "livevars")).ops
    [after] = read_mir(kernel_after("k05_diverge", "si-lower-control-flow")).ops
    uniformity = Uniformity(after)
    phis = {n for n, value in values_of(before) if not isinstance(value.owner, mach.Instr)}
    written = [
        op for op in after.instructions() if op.form.explicit_defs and gcn.is_vector(op.field(0))
    ]
    uniform = {op.field(0).name for op in written if uniformity.writes_uniform(op)}
    assert uniform and uniform.isdisjoint(divergent(before) - phis)


def test_another_target_is_refused():
    with pytest.raises(Error, match="only for amdgcn"):
        Uniformity(one_function("aarch64", "RET_ReallyLR"))
