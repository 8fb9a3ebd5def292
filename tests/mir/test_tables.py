"""Every opcode has LLVM's facts, can be built by name and stand in rules, on all four targets."""

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.dialects import mach, rv
from lowerdeck.dialects.mach import DEAD, Reg, implicit_def, opcodes, reg_class
from lowerdeck.rewriting import apply_to_fixpoint
from lowerdeck.rewriting.rules import Instructions, c, rule, x, y
from support import ROOT, run, shared
from support.mir import (
    CPUS,
    as_llc_prints,
    mir_after,
    one_function,
    read_mir,
    through_text,
    verified,
    write_mir,
)

MIXED = ROOT / "tests/mir/programs/mixed.c"
STAGES = ("machine-sink", "machine-scheduler", "virtregrewriter", "prologepilog", "block-placement")
X86, GR32 = opcodes("x86_64"), reg_class("gr32")


def names(function):
    return [op.mir_name for op in function.instructions() if op.mir_name]


def test_an_opcodes_facts():
    add = X86.ADD32rm.description
    assert (add.def_count, add.ties, add.implicit_defs) == (1, {1: 0}, ("eflags",))
    assert add.may_load and not add.may_store and add.operands[2].is_address_part
    store = opcodes("aarch64").STRXpre.description
    assert store.may_store and store.operands[0].is_early_clobber and store.size == 4
    fma = opcodes("amdgcn").V_FMA_F32_e64.description
    assert fma.positions["src1"] == 4 and fma.may_raise and fma.implicit_uses == ("mode", "exec")
    assert opcodes("amdgcn").V_READFIRSTLANE_B32.description.is_convergent
    assert opcodes("riscv64").BEQ.description.target_position == 2


def test_a_registers_facts():
    x86, gpu = mach.register_table("x86_64"), mach.register_table("amdgcn")
    assert x86.overlap("ah", "rax") and not x86.overlap("ah", "al")
    assert gpu.subregisters("vgpr4_vgpr5_vgpr6")["sub1_sub2"] == "vgpr5_vgpr6"
    assert "vgpr1_vgpr2" not in gpu.register_class("vreg_64_align2")
    assert x86.units_of(["rax"]) <= x86.clobbered("csr_64") - x86.units_of(["rbx"])
    assert x86.clobbered("csr_64").isdisjoint(x86.units("rbx"))
    assert mach.register_table("aarch64").narrowed("gpr64", ["gpr64sp"]) == "gpr64common"


def test_our_own_risc_v_rows_agree_with_llvms():
    for op_class in rv.INSTRUCTIONS:
        ours = op_class.opcode
        if row := mach.opcode_table("riscv64").get(ours.mir_name or ""):
            assert row.def_count == ours.def_count, row.name
            assert not row.may_store or ours.writes_memory, row.name


@pytest.mark.sweep_only
def test_the_generator_makes_the_tables_that_we_ship(tmp_path):
    shipped = ROOT / "dialects/mach/tables"
    run("cp", "-r", shipped, tmp_path / "tables")
    run("make", "-f", ROOT / "Makefile", "tables", "TABLES=tables", cwd=tmp_path)
    for path in shipped.glob("*.xz"):
        made, ours = (run("xzcat", each).stdout for each in (tmp_path / "tables" / path.name, path))
        assert made.split("\n")[1:] == ours.split("\n")[1:], path.name  # The first has the version.


def rebuild(op):
    """Build an instruction anew from its name and explicit fields, and compare."""
    name, builder = op.mir_name, opcodes(op.architecture)[op.mir_name]
    if builder.op_class is not type(op) or name.startswith(("DBG_", "CFI_", "INLINEASM", "PHI")):
        return
    explicit = op.flagged_fields[: op.form.explicit_count]
    count = builder.description.def_count
    explicit[:count] = op.result_types[:count] if op.results else explicit[:count]
    if len(op.results) in (0, count):
        new = builder(*explicit, successors=op.successors, arguments=op.arguments)
        implicit = new.form.data[new.form.explicit_count :]
        assert {each.name for each in implicit} <= {each.name for each in op.form.registers}
        new.drop_all_references()


@pytest.mark.parametrize("target", ["aarch64", "x86_64"])
@pytest.mark.parametrize("stage", STAGES)
def test_round_trip(target, stage, sweep):
    for source in [MIXED, *(shared("riscv/libs").glob("*.c") if sweep else ())]:
        mir = mir_after(source, target, stage)
        module, readable = through_text(read_mir(mir)), mir.replace("<mcsymbol >", "")
        assert verified(write_mir(module), target) == verified(readable, target), source
        ops = [op for function in module.ops for op in function.instructions()]
        assert {mach.BRANCH, mach.JUMP, mach.EXIT} <= set(map(type, ops))
        for op in ops:
            if op.mir_name:
                rebuild(op)


@pytest.mark.parametrize("target", ["aarch64", "x86_64"])
def test_blocks_can_be_reordered(target):
    module = read_mir(mir_after(MIXED, target, "block-placement"))
    body = module.ops.first.body
    for block in reversed(list(body.blocks)[1:]):
        if mach.LEAVE not in (type(block.last_op), type(block.prev_block.last_op)):
            body.add_block(body.detach_block(block))
    verified(write_mir(module), target)


@pytest.mark.parametrize("target", [*CPUS, "amdgcn"])
def test_what_passes_remove_leaves_valid_code(target):
    source = shared("amdgpu/k05_diverge.cl") if target == "amdgcn" else MIXED
    mir = mir_after(source, target, "finalize-isel")
    module = read_mir(mir, "cse,dce,mach-eliminate-dead-code")
    verified(write_mir(module), target)
    for op in module.ops.first.instructions():
        if op.mir_name:
            rebuild(op)


def test_a_label_that_llc_cannot_read_back_is_dropped():
    lines = "CFI_INSTRUCTION def_cfa_offset <mcsymbol >192", "RET_ReallyLR"
    written = write_mir(one_function("aarch64", *lines).parent_op())
    assert "def_cfa_offset 192" in as_llc_prints(written, "-mtriple=aarch64")


def test_a_built_instruction_has_its_implicit_registers_and_narrows_its_values():
    function = one_function("aarch64", "%0:gpr64 = COPY $x0", "RET_ReallyLR")
    copy, end = function.instructions()
    add = opcodes("aarch64").ADDSXri(reg_class("gpr64"), copy.result, 4, 0)
    end.parent.insert_op_before(add, end)
    written = write_mir(function.parent_op())
    assert "%0:gpr64common = COPY" in written and "ADDSXri %0, 4, 0, implicit-def $nzcv" in written
    as_llc_prints(written, "-mtriple=aarch64", "-verify-machineinstrs")
    dead = X86.NEG32r(Reg("eax"), Reg("eax"), implicit_def("eflags", DEAD))
    assert dead.fields[2:] == [implicit_def("eflags", DEAD)]
    assert type(opcodes("riscv64").ADDI(rv.GPR, rv.X0, 1)) is rv.ADDI


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: X86["ADD32r"], "did you mean ADD32r"),
        (lambda: X86.ADD32rr(GR32, Reg("eax")), "takes `gr32 = gr32, gr32`, not 2 fields"),
        (lambda: X86.ADD32rr(GR32, Reg("eax"), 1), "field 2 of ADD32rr must be a register"),
        (lambda: X86.ADD32ri(GR32, Reg("eax"), Reg("ecx")), "must be an immediate"),
        (lambda: X86.ADD32rr(GR32, Reg("eax"), Reg("rcx")), "in the class gr32, not `rcx`"),
        (lambda: X86.NEG32r(reg_class("fr32"), Reg("eax")), "in the class gr32, not `fr32`"),
        (lambda: X86.NEG32r(Reg("eax"), Reg("ecx")), "the same register as field 0"),
        (lambda: X86.NEG32r(GR32, Reg("w0")), "which `w0` is not"),
        (lambda: X86.JCC_1(4), "needs 2 successors"),
        (lambda: opcodes("mips"), "not `mips`"),
    ],
)
def test_a_misbuilt_instruction_is_refused(build, cause):
    with pytest.raises(Error, match=cause):
        build()


LLVM_X86 = Instructions("x86_64")
RULES = [
    rule("increment", LLVM_X86.ADD32ri(x, 1), LLVM_X86.INC32r(x)),
    rule("test", LLVM_X86.CMP32ri(x, 0), LLVM_X86.TEST32rr(x, x)),
    rule("zero", LLVM_X86.MOV32ri(c), LLVM_X86.MOV32r0(), when=c == 0),
    rule("subtract", LLVM_X86.ADD32rr(x, LLVM_X86.NEG32r(y)), LLVM_X86.SUB32rr(x, y)),
]
COMPARE, SET = "CMP32ri %0, 7, implicit-def $eflags", "%9:gr8 = SETCCr 2, implicit $eflags"


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["%1:gr32 = ADD32ri %0, 1, implicit-def dead $eflags"], ["INC32r"]),
        (["%1:gr32 = ADD32ri %0, 1, implicit-def $eflags", SET], ["ADD32ri", "SETCCr"]),
        (["CMP32ri %0, 0, implicit-def $eflags", SET], ["TEST32rr", "SETCCr"]),
        (["%1:gr32 = MOV32ri 0", COMPARE, SET], ["MOV32r0", "CMP32ri", "SETCCr"]),
        ([COMPARE, "%1:gr32 = MOV32ri 0", SET], ["CMP32ri", "MOV32ri", "SETCCr"]),
        (
            [
                "%1:gr32 = NEG32r %0, implicit-def dead $eflags",
                "%2:gr32 = ADD32rr %0, %1, implicit-def dead $eflags",
            ],
            ["SUB32rr"],
        ),
    ],
)
def test_rules_mind_the_flags(lines, expected):
    function = one_function("x86_64", "%0:gr32 = COPY $edi", *lines, "RET 0")
    apply_to_fixpoint(RULES, function.body.walk())
    assert names(function) == ["COPY", *expected, "RET"]


def test_rules_on_real_code(sweep):
    for source in [MIXED, *(shared("riscv/libs").glob("*.c") if sweep else ())]:
        module = read_mir(mir_after(source, "x86_64", "machine-sink"))
        test = rule("compare", LLVM_X86.TEST32rr(x, x), LLVM_X86.CMP32ri(x, 0))
        add = rule("add", LLVM_X86.INC32r(x), LLVM_X86.ADD32ri(x, 1))
        assert apply_to_fixpoint([test, add], module.walk())
        assert "TEST32rr" not in verified(write_mir(module), "x86_64") or source != MIXED
