"""The analyses on MIR of all four targets, held to what LLVM says of the same code."""

import random
import re
from itertools import combinations

import pytest
from lowerdeck.analysis.dependences import Dependences
from lowerdeck.analysis.dominators import DominatorTree
from lowerdeck.analysis.frequency import Frequencies
from lowerdeck.analysis.integers import IntegerFacts
from lowerdeck.analysis.liveness import Liveness
from lowerdeck.analysis.loops import LoopForest
from lowerdeck.analysis.pressure import RegisterPressure
from lowerdeck.dialects import mach, rv
from lowerdeck.dialects.mach import DEAD, KILLED, BaseKind, Reg
from lowerdeck.dialects.mach.memory_operand import parse_memory_operand
from lowerdeck.plugins.names import new_context
from lowerdeck.plugins.running import run_passes
from support import ROOT, need, run, shared
from support.mir import (
    CPUS,
    c_ir,
    llc,
    machine_flags,
    mir_after,
    one_function,
    read_mir,
    verified,
    write_mir,
)

MIXED = ROOT / "tests/mir/programs/mixed.c"
TARGETS = [*CPUS, "amdgcn"]


def sources(target, sweep):
    if target == "amdgcn":
        return shared("amdgpu").glob("k0*.cl" if sweep else "k06_call.cl")
    return [MIXED, *(shared("riscv/libs").glob("*.c") if sweep else ())]


@pytest.mark.parametrize("target", TARGETS)
def test_dominators_loops_and_frequencies(target):
    source = shared("amdgpu/k05_diverge.cl") if target == "amdgcn" else MIXED
    mir = mir_after(source, target, "machine-sink")
    printers = "print<machine-dom-tree>,print<machine-loops>,print<machine-block-freq>"
    flags = ("-x", "mir", *machine_flags(target), f"-passes={printers}", "-filetype=null")
    reports = run("llc-22", *flags, stdin=mir).stderr.split("MachineDominatorTree for")[1:]
    for function, report in zip(read_mir(mir).ops, reports, strict=True):
        tree = DominatorTree(function.body)
        number = {block: n for n, block in enumerate(function.body.blocks)}.get  # As llc reads it.
        depths = {int(n): int(d) - 1 for d, n in re.findall(r"\[(\d+)\] %bb\.(\d+)", report)}
        assert dict(zip(map(number, tree.cfg.blocks), tree.depth, strict=True)) == depths
        loops = re.findall(r"containing: (.*)", report)
        assert sorted(sorted(map(number, loop.blocks)) for loop in LoopForest(tree.cfg)) == sorted(
            sorted(map(int, re.findall(r"%bb\.(\d+)", loop))) for loop in loops
        )
        theirs = {int(n): float(f) for n, f in re.findall(r"- BB(\d+).*float = ([\d.]+)", report)}
        ours = {number(block): f for block, f in Frequencies(tree.cfg).blocks.items()}
        assert ours == pytest.approx(theirs, rel=0.01, abs=1e-4)


def contradictions(function):
    """Where we call live what LLVM calls killed or dead, or does not list as live into a block."""
    liveness = Liveness(function)
    table = liveness.accesses
    for block in liveness.cfg.blocks:
        for op, live in liveness.backwards(block):
            defined = table[op].defines
            for field, entry in zip(op.fields, op.form.data, strict=True):
                flags = getattr(entry, "flags", 0)
                places = set(table.places(field)) - liveness.always_live if flags else set()
                if flags & KILLED and places and places <= live - defined:
                    yield f"{op} kills {field}"
                if flags & DEAD and places and places <= live and len(op.form.registers) < 2:
                    yield f"{op} has a dead {field}"
        listed = table.file.units_of(n.register for n in mach.label_of(block).info.live_ins)
        for each in liveness.live_into(block):
            if isinstance(each, str) and listed.isdisjoint(table.file.units(each)):
                yield f"{each} is live into {mach.label_of(block)}"


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("stage", ["livevars", "machine-scheduler", "prologepilog"])
def test_liveness_agrees_with_llvms_flags_and_live_ins(target, stage, sweep):
    for source in sources(target, sweep):
        for function in read_mir(mir_after(source, target, stage)).ops:
            assert list(contradictions(function)) == []
            pressure = RegisterPressure(function)
            assert stage != "prologepilog" or pressure.peak() <= pressure.available


@pytest.mark.parametrize("target", CPUS)
def test_live_ins_can_be_made_from_nothing(target, sweep):
    for source in sources(target, sweep):
        module = read_mir(mir_after(source, target, "prologepilog"))
        for function in module.ops:
            for block in function.body.blocks:
                mach.label_of(block).set_live_ins([])
            assert source != MIXED or list(contradictions(function))
        run_passes(new_context(), module, "mach-mend-liveness")
        verified(write_mir(module), target)


def test_lanes_and_pressure():
    function = one_function(
        "amdgcn",
        "undef %0.sub0:vreg_96 = V_MOV_B32_e32 1, implicit $exec",
        "%0.sub1:vreg_96 = V_MOV_B32_e32 2, implicit $exec",
        "%1:sreg_64 = S_MOV_B64 0",
        "S_NOP 0, implicit %0.sub0",
        "S_ENDPGM 0, implicit %0.sub1, implicit %1",
    )
    first, _, move, nop, end = function.instructions()
    liveness, pressure = Liveness(function), RegisterPressure(function)
    low, high = (Reg(0, 0, "vreg_96", index) for index in ("sub0", "sub1"))
    assert liveness.is_live_after(low, first) and not liveness.is_live_after(high, first)
    assert liveness.is_live_after(high, nop) and not liveness.is_live_after(low, nop)
    assert pressure.after(move) == pressure.peak() == {"vgpr": 2, "sgpr": 2}
    assert pressure.before(end) == {"vgpr": 1, "sgpr": 2}


def test_the_callers_registers_are_live_and_never_free():
    function = one_function(
        "x86_64",
        "renamable $rbx = MOV64ri 1",
        "$ecx = MOV32r0 implicit-def dead $eflags",
        "$rax = MOV64rr $rdi",
        "$rbx = frame-destroy POP64r implicit-def $rsp, implicit $rsp",
        "RET 0, $rax",
        head="fixedStack: [{id: 0, callee-saved-register: '$rbx'}]",
    )
    first, zero, move, pop, _ = function.instructions()
    liveness = Liveness(function)
    assert [liveness.is_dead(op) for op in (first, zero, move, pop)] == [True, True, False, False]
    assert liveness.is_live_after("ebx", pop) and liveness.is_live_before("r12", first)
    free = {"rcx", "rdx", "rsi", "r8", "r9", "r10", "r11"}
    assert set(liveness.free_registers("gr64", move)) - {"rbx"} == free


def test_a_memory_operand():
    text = 'volatile load store syncscope("agent") acquire monotonic (p3) on %ir."a b" - 8, align 2'
    access = parse_memory_operand(f"{text}, !tbaa !5, addrspace 3", "amdgcn")
    assert access[:8] == (True, True, 4, BaseKind.VALUE, '"a b"', -8, 2, 3)
    assert (access.is_volatile, access.ordering, access.tbaa) == (True, "acquire", "!5")
    assert parse_memory_operand("load (<vscale x 1 x s64>) from %stack.2.x").size is None
    assert parse_memory_operand("a future form").is_ordered


ALIASES = """
struct point { int x, y; float weight; }; struct box { struct point low, high; };
extern int first[9], second[9];
static void copy(short *restrict to, short *restrict from) { to[0] = from[0]; to[7] = from[9]; }
void f(struct point *p, struct box *b, int *i, float *w, char *c, long *restrict r, short *s,
       short *t, long n) {
  p->x = 1; b->high.y = 2; *i = 3; *w = 4; c[n] = 5; *r = 6; first[n] = 7; second[n] = 8;
  copy(s, t); p->weight = 9; b->low.x = 10; i[5] = 11;
}
"""


def test_aliasing_agrees_with_llvms(tmp_path):
    need("opt-22")
    (tmp_path / "aliases.c").write_text(ALIASES)
    ir = c_ir(tmp_path / "aliases.c", "--target=riscv64-linux-gnu", "-fno-discard-value-names")
    flags = ("-passes=aa-eval", "-evaluate-aa-metadata", "-print-all-alias-modref-info")
    report = run("opt-22", *flags, "-disable-output", stdin=ir).stderr
    store = r"store [^,]*, ptr %([\w.]+)"
    verdicts = re.findall(rf"(\w+)Alias: +{store}.*<-> +{store}", report)
    theirs = {frozenset(pair): verdict != "No" for verdict, *pair in verdicts}
    [function] = read_mir(llc(ir, "-mattr=+d", "-stop-after=finalize-isel")).ops
    stores = [op for op in function.instructions() if op.behaviour.stores and op.memory_operands]
    dependences = Dependences(function)
    ours = {
        frozenset(op.memory_operands[0].base for op in pair): dependences.may_alias(*pair)
        for pair in combinations(stores, 2)
    }
    assert ours == theirs and len(ours) > 70 and set(ours.values()) == {True, False}


@pytest.mark.parametrize(
    ("first", "second", "depends"),
    [
        ("store (s32) into %stack.0", "load (s32) from %stack.0 + 4", False),
        ("store (s64) into %stack.0", "load (s32) from %stack.0 + 4", True),
        ("store (s32) into %stack.0", "load (s32) from %ir.p", False),
        ("store (s32) into %stack.1", "load (s32) from %ir.p", True),
        ("store (s32) into %stack.0", "load (s32)", True),
        ("store (s32)", "invariant load (s32)", False),
        ("store (s32)", "load (s32) from constant-pool", False),
        ("volatile store (s32) into @a", "load (s32) from %stack.0", True),
        ("store (s32) into @a", "load (s32) from @b", True),  # Either may be an alias.
    ],
)
def test_dependence_through_memory(first, second, depends):
    lines = f"SW $x0, $x10, 0 :: ({first})", f"$x12 = LW $x11, 0 :: ({second})", "PseudoRET"
    function = one_function("riscv64", *lines, head="stack: [{id: 0, type: spill-slot}, {id: 1}]")
    store, load, _ = function.instructions()
    assert Dependences(function).can_move(load, before=store) is not depends


DRIVER = """
int printf(const char *, ...), classify(unsigned, int *, long); double blend(double *, int, double);
int consume(int *cells, long n) { return cells[n & 3] + 1; }
double scale(double x) { return x * 3; }
int main(void) {
  int cells[64] = {9, 30, 12, 7, 25};
  for (int kind = 0; kind < 8; kind++, cells[kind] += 20) printf("%d ", classify(kind, cells, 9));
  printf("%f", blend((double[]){1, 2.5, 7}, 3, 2.5));
}
"""


@pytest.mark.parametrize("stage", ["machine-sink", "machine-scheduler", "prologepilog"])
def test_a_random_schedule_computes_the_same(stage, tmp_path):
    need("aarch64-linux-gnu-gcc", "qemu-aarch64")
    (tmp_path / "main.c").write_text(DRIVER)

    def output(mir):
        resume = ("-x", "mir", f"-start-after={stage}", "-verify-machineinstrs", "-filetype=obj")
        run("llc-22", *machine_flags("aarch64"), *resume, "-o", tmp_path / "f.o", stdin=mir)
        run("aarch64-linux-gnu-gcc", "-static", "main.c", "f.o", cwd=tmp_path)
        return run("qemu-aarch64", tmp_path / "a.out").stdout

    mir = mir_after(MIXED, "aarch64", stage)
    module, choose, swaps = read_mir(mir), random.Random(1), 0
    for function in module.ops:
        dependences, ops = Dependences(function), list(function.instructions())
        for op in choose.choices(ops, k=20 * len(ops)):
            if (following := op.next_op) and dependences.can_swap(op, following):
                op.detach()
                following.parent.insert_op_after(op, following)
                swaps += 1
    run_passes(new_context(), module, "mach-mend-liveness")
    assert swaps > 100 and output(write_mir(module)) == output(mir)


def test_ranges_in_ssa_form():
    lines = "%0:gpr = COPY $x10", "%1:gpr = ANDI %0, 15", "%2:gpr = SLLI %1, 2", "PseudoRET"
    function = one_function("riscv64", *lines)
    shift = list(function.instructions())[2]
    facts = IntegerFacts(function.body).of(shift.result)
    assert facts.range[1:] == (0, 60) and facts.bits.zeros & 3 == 3
    other = one_function("x86_64", "%0:gr8 = COPY $dil", "RET 0")
    assert IntegerFacts(other.body).range(next(other.instructions()).result) == (8, -128, 127)


def test_ranges_in_register_form():
    function = one_function(
        "riscv64",
        *("$x9 = ADDI $x0, 0", "$x18 = ADDI $x0, 100", "$x11 = ADDI $x0, 1"),
        *("bb.1:", "PseudoCALL &g, csr_ilp32_lp64", "$x12 = ADD $x9, $x11"),
        *("$x9 = ADDI $x9, 4", "BLT $x9, $x18, %bb.1", "bb.2:", "PseudoRET"),
    )
    facts = IntegerFacts(function.body)
    add = next(op for op in function.instructions() if op.mir_name == "ADD")
    counter = facts.read_by(add, add.rs1)
    assert counter.range.low == 0 and counter.range.high < 256 and counter.bits.zeros & 3 == 3
    assert facts.read_by(add, add.rs2) == facts.written_by(add) == type(counter).unknown(64)


def assertions(register, facts):
    """Code that sets bits of `x27` unless the facts hold, as far as immediates can say them."""
    scratch, failures = Reg("x26"), Reg("x27")
    known, ones = (facts.bits.zeros | facts.bits.ones) & 2047, facts.bits.ones & 2047
    tests = [(rv.ANDI, known, ones)] if known else []
    bounds = (facts.range.low, 0), (facts.range.high + 1, 1)
    tests += [(rv.SLTI, bound, expected) for bound, expected in bounds if abs(bound) < 2048]
    for test, immediate, expected in tests:
        yield test(scratch, register, immediate)
        yield rv.XORI(scratch, scratch, expected)
        yield rv.OR(failures, failures, scratch)


@pytest.mark.parametrize("lies", [False, True])
def test_ranges_of_registers_hold_in_a_run(lies, tmp_path):
    need("riscv64-linux-gnu-gcc", "qemu-riscv64")
    flags = (*machine_flags("riscv64"), "-mattr=+reserve-x26,+reserve-x27")
    ir = c_ir(MIXED, "--target=riscv64-linux-gnu", "-ffixed-x26", "-ffixed-x27")
    module, checks = read_mir(llc(ir, *flags, "-stop-after=prologepilog")), {}
    for function in module.ops:
        facts = IntegerFacts(function.body)
        for op in function.instructions():
            for field in op.fields[op.opcode.def_count : op.form.explicit_count]:
                if isinstance(field, Reg) and not rv.is_zero(field):
                    known = facts.read_by(op, field)
                    if lies:
                        known = known._replace(range=known.range._replace(low=known.range.low + 1))
                    checks.setdefault(op, []).extend(assertions(Reg(field.name), known))
    for op, code in checks.items():
        op.parent.insert_ops_before(code, op)
    assert sum(map(len, checks.values())) > 100
    resume = (*flags, "-x", "mir", "-start-after=prologepilog", "-filetype=obj")
    run("llc-22", *resume, "-o", tmp_path / "f.o", stdin=write_mir(module))
    driver = DRIVER.replace("int main", 'register long failures asm("s11");\nint checked')
    main = "int main(void) { failures = 0; checked(); __builtin_exit(failures != 0); }"
    (tmp_path / "main.c").write_text(driver + main)
    run("riscv64-linux-gnu-gcc", "-static", "-ffixed-s10", "main.c", "f.o", cwd=tmp_path)
    assert run("qemu-riscv64", tmp_path / "a.out", check=False).returncode == lies
