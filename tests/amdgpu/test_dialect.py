"""The ops that are derived from LLVM's tables."""

import random

import pytest
from lowerdeck.diagnostics import Error
from lowerdeck.dialects import gcn, mach
from lowerdeck.dialects.gcn.described import opcode_names
from lowerdeck.dialects.mach import DEF, Reg, reg_class
from lowerdeck.dialects.mach.instruction import NamedField
from lowerdeck.plugins.names import new_context
from lowerdeck.rewriting import Pattern, apply_to_fixpoint
from lowerdeck.rewriting.rules import Instructions, rule, x, y
from support import shared
from support.mir import c_ir, llc, one_function, read_mir, through_text, verified, write_mir
from xdsl.parser import Parser
from xdsl.printer import Printer

VGPR = reg_class("vgpr_32")
TAKEN = {name for name in dir(mach.Instr) if type(vars(mach.Instr).get(name)) is not NamedField}


def any_fields(op_class, rng):
    opcode = op_class.opcode
    for position in range(len(opcode.kinds)):
        if position < opcode.def_count:
            yield Reg(position, DEF)
        elif opcode.is_number(position):
            yield rng.choice([0, 8, opcode.defaults.get(position, 1)])
        else:
            yield Reg(position)


def test_every_opcode_has_distinct_names_and_round_trips(sweep, capsys):
    rng, names = random.Random(0), opcode_names()
    ops = []
    for name in names if sweep else rng.sample(names, 150):
        op_class = gcn.op_class(name)
        kinds = op_class.opcode.kinds
        assert len(set(kinds)) == len(kinds), name
        assert TAKEN.isdisjoint(kinds), name
        fields = (*any_fields(op_class, rng), *rng.choice([(), [mach.implicit("exec")]]))
        ops.append(op_class.create(properties={"form": mach.form_of(fields)}))
        assert [getattr(ops[-1], each) for each in kinds] == list(fields[: len(kinds)])
    context = new_context()
    for op in ops:
        Printer(print_generic_format=rng.random() < 0.2).print_op(op)
        parsed = Parser(context, capsys.readouterr().out).parse_op()
        assert (type(parsed), parsed.form) == (type(op), op.form)


@pytest.mark.parametrize(
    ("kernel", "gpu"), [("scan", "gfx90a"), ("mma", "gfx90a"), ("mma", "gfx1201")]
)
def test_nothing_in_a_kernel_is_opaque(kernel, gpu):
    device = "-x", "hip", "--cuda-device-only", f"--offload-arch={gpu}", "-nogpulib", "-nogpuinc"
    ir = c_ir(shared(f"amdgpu/hip/{kernel}.hip"), *device)
    for stage in ("finalize-isel", "branch-relaxation"):
        module = read_mir(llc(ir, f"-mcpu={gpu}", f"-stop-after={stage}"))
        assert mach.GENERIC not in map(type, module.walk())
        assert any(isinstance(op, gcn.Matrix) for op in module.walk()) == (kernel == "mma")
    assert write_mir(through_text(module)) == write_mir(module)


@pytest.mark.parametrize(
    ("name", "families"),
    [
        ("S_ADD_U32", "SALU"),
        ("V_RCP_F32_e64", "VALU VOP3 Transcendental"),
        ("V_ADD_F32_dpp", "VALU DPP"),
        ("V_ADD_F32_sdwa", "VALU SDWA"),
        ("V_PK_ADD_F16", "VALU VOP3 VOP3P"),
        ("V_MFMA_F32_4X4X1F32_e64", "VALU VOP3 Matrix"),
        ("V_ACCVGPR_READ_B32_e64", "VALU VOP3"),
        ("S_LOAD_DWORD_IMM", "SMEM"),
        ("BUFFER_LOAD_DWORD_OFFEN", "Buffer VMEM"),
        ("IMAGE_LOAD_V4_V2_gfx12", "Image VMEM"),
        ("GLOBAL_ATOMIC_ADD_RTN", "FLAT Global VMEM Atomic"),
        ("SCRATCH_LOAD_DWORD", "FLAT Scratch VMEM"),
        ("DS_ADD_U32_gfx9", "DS Atomic"),
    ],
)
def test_families(name, families):
    found = (each for each in gcn.families.FAMILIES if issubclass(getattr(gcn, name), each))
    assert {each.__name__ for each in found} == set(families.split())


def test_special_registers():
    function = one_function(
        "amdgcn",
        "$vgpr0 = V_ADDC_U32_e32 0, $vgpr1, implicit-def $vcc_lo, implicit $vcc_lo, implicit $exec",
        "$m0 = S_ADD_U32 $exec_lo, 1, implicit-def dead $scc",
        "$vgpr0 = COPY $sgpr0",
        "$sgpr1 = COPY $sgpr0",
        "$sgpr30_sgpr31 = SI_CALL $sgpr4_sgpr5, 0, csr_amdgpu",
        "S_ENDPGM 0",
    )
    none = gcn.State(0)
    assert [(gcn.reads(op), gcn.writes(op)) for op in function.instructions()] == [
        (gcn.VCC | gcn.EXEC, gcn.VCC),
        (gcn.EXEC, gcn.M0 | gcn.SCC),
        (gcn.EXEC, none),
        (none, none),
        (gcn.EXEC | gcn.MODE, gcn.VCC | gcn.SCC | gcn.M0),
        (none, none),
    ]


def test_fields_in_order_or_by_name_and_modifiers_by_default():
    a, b = Reg("vgpr1"), Reg("vgpr2")
    op = gcn.V_ADD_F32_e64(VGPR, a, b, src1_modifiers=1)
    assert op.fields[1:] == [0, a, 1, b, 0, 0, mach.implicit("mode"), mach.implicit("exec")]
    assert gcn.V_ADD_F32_e64(src1=b, src0=a, vdst=VGPR, src1_modifiers=1).form == op.form
    assert gcn.V_ADD_F32_e64(VGPR, 0, a, 1, b, 0, 0).form == op.form
    op.clamp = 1
    assert (op.vdst, op.src0, op.clamp, op.named("src1")) == (op.result, a, 1, b)
    assert gcn.V_PK_ADD_F16(VGPR, a, b).src0_modifiers == 8
    assert gcn.V_MOV_B32_dpp(VGPR, a, b, dpp_ctrl=0x111).row_mask == 15


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda: gcn.V_ADD_F32_e64(VGPR, 1), "takes `vdst = src0_modifiers, src0, .*not 2 fields"),
        (lambda: gcn.V_ADD_F32_e32(VGPR, 1, Reg("sgpr0")), "field 2 .* in the class vgpr_32"),
        (lambda: gcn.V_ADD_F32_e32(VGPR, 1, Reg("vgpr0"), clamp=1), "has no field `clamp`"),
        (lambda: gcn.V_ADD_F32_e64(VGPR, 1, 1, clamp=Reg("vgpr0")), "must be an immediate"),
        (lambda: gcn.op_class("S_ADD_U33"), "did you mean S_ADD_U32"),
    ],
)
def test_bad_fields_are_refused(build, cause):
    with pytest.raises(Error, match=cause):
        build()


def kernel(*lines, gpu="gfx90a"):
    ir = (
        f'target triple = "amdgcn-amd-amdhsa"\ndefine void @f() "target-cpu"="{gpu}" {{ ret void }}'
    )
    start = "liveins: $vgpr0_vgpr1", "%0:vreg_64_align2 = COPY $vgpr0_vgpr1"
    head = "isSSA: true\ntracksRegLiveness: true"
    return one_function("amdgcn", *start, *lines, "S_ENDPGM 0, implicit %9", head=head, ir=ir)


def test_a_pattern_takes_a_family_and_keeps_subregisters():
    class Swap(Pattern):
        roots = (gcn.VALU,)

        def rewrite(self, op, rewriter):
            if isinstance(op, gcn.V_SUB_U32_e32):
                fields = op.named_fields
                rewriter.replace(op, gcn.V_SUBREV_U32_e64(VGPR, fields["src1"], fields["src0"]))

    function = kernel("%9:vgpr_32 = V_SUB_U32_e32 %0.sub0, %0.sub1, implicit $exec")
    assert apply_to_fixpoint([Swap()], function.walk())
    written = verified(write_mir(function.parent_op()), "amdgcn")
    assert "V_SUBREV_U32_e64 %0.sub1, %0.sub0, 0, implicit $exec" in written


def test_a_rule_matches_only_plain_modifiers_and_builds_for_the_gpu():
    v = Instructions(gcn.GCN)
    twice = rule(
        "twice", v.V_LSHLREV_B64_e64(2, x), v.V_LSHLREV_B64_e64(1, v.V_LSHLREV_B64_e64(1, x))
    )
    negate = rule("negate", v.V_SUB_F32_e64(x, y), v.V_ADD_F32_e64(x, y, src1_modifiers=1))
    function = kernel(
        "%1:vgpr_32 = COPY %0.sub0",
        "%2:vgpr_32 = nofpexcept V_SUB_F32_e64 0, %1, 0, %1, 0, 0, implicit $mode, implicit $exec",
        "%3:vgpr_32 = nofpexcept V_SUB_F32_e64 0, %2, 0, %1, 1, 0, implicit $mode, implicit $exec",
        "S_NOP 0, implicit %3",
        "%9:vreg_64_align2 = V_LSHLREV_B64_e64 2, %0, implicit $exec",
    )
    assert apply_to_fixpoint([twice, negate], function.walk())
    written = verified(write_mir(function.parent_op()), "amdgcn")
    assert "V_ADD_F32_e64 0, %1, 1, %1, 0, 0" in written and "V_SUB_F32_e64" in written
    assert written.count("vreg_64_align2 = V_LSHLREV_B64_e64 1") == 2


def test_a_line_that_does_not_fit_its_opcode_stays_generic():
    function = one_function("amdgcn", "$vgpr0 = V_ADD_U32_e32 1", "S_ENDPGM 0")
    assert type(next(function.instructions())) is mach.GENERIC
