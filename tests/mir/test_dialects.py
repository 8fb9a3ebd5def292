"""Every `rv` op against LLVM's own table, and the closed registers of `gcn`."""

from lowerdeck.dialects import gcn, mach, rv
from support.mir import llc, read_mir, through_text, write_mir
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region

REGISTERS = {"gpr": "x5", "base": "x5", "fpr32": "f5_f", "fpr64": "f5_d"}


def test_each_rv_op_survives_text_and_is_llvms():
    """llc's verifier checks the name, the number and the kinds of the operands."""
    block = Block()
    for row in rv.INSTRUCTIONS:
        opcode = row.opcode
        if opcode.mir_name and not opcode.is_terminator:
            if all(kind in REGISTERS or kind in rv.IMMEDIATES for kind in opcode.kinds):
                fields = [mach.Reg(REGISTERS[k]) if k in REGISTERS else 1 for k in opcode.kinds]
                block.add_op(row(*fields))
    block.add_op(mach.RETURN())
    assert len(block.ops) > 250
    mir = write_mir(through_text(ModuleOp([mach.FuncOp("f", rv.TARGET, Region(block))])))
    llc(mir, "-mtriple=riscv64", "-x", "mir", "-run-pass=none", "-verify-machineinstrs")
    names = [op.name for op in read_mir(mir).walk() if isinstance(op, mach.Instr)]
    assert names == [op.name for op in block.ops]


def test_a_reserved_register_closes_every_tuple_around_it():
    state = gcn.WWMState(reserved=("vgpr2",))
    assert state.is_closed("vgpr2") and state.is_closed("vgpr0_vgpr1_vgpr2_vgpr3")
    assert not state.is_closed("vgpr20") and not state.is_closed("sgpr2")
    assert list(state.open_vgprs(budget=7, width=2, alignment=2)) == ["vgpr0_vgpr1", "vgpr4_vgpr5"]
