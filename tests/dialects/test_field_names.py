"""The fields of machine ops, by name."""

import pytest
from lowerdeck.dialects import a64, gcn, lir, mach, rv
from lowerdeck.dialects.mach import DEF, Reg


@pytest.mark.parametrize(
    "dialect", [mach.Mach, rv.RV, a64.A64, lir.LIR, gcn.GCN], ids=lambda each: each.name
)
def test_each_field_has_a_name_that_is_an_attribute(dialect):
    for op_class in gcn.INSTRUCTIONS if dialect is gcn.GCN else dialect.operations:
        if issubclass(op_class, mach.Instr):
            row = op_class.opcode
            assert set(row.positions.values()) == set(range(len(row.kinds))), row.name
            assert set(row.positions) <= set(dir(op_class)), row.name


def test_names_reach_values_registers_and_constants():
    source = rv.LI(rv.GPR, 7).result
    add = rv.ADD(rv.GPR, rv.X0, source)
    assert (add.rd, add.rs1, add.rs2) == (add.result, rv.X0, source)
    addi = rv.ADDI(Reg("x5"), source, 4)
    assert (addi.rd, addi.rs1, addi.immediate) == (Reg("x5", DEF), source, 4)


def test_a_store_counts_its_base_first_on_every_machine():
    value, base = Reg(0), Reg(1)
    for store in (
        rv.SW(value, base, 8),
        a64.STR["w"].plain(value, base, 8),
        a64.STR["w"].post(base, value, base, 8),
        lir.OPS["mov32mr"](*lir.Memory(base, displacement=8), value),
    ):
        assert (store.base, store.offset, store.rs1, store.rs2) == (base, 8, base, value)


def test_setting_a_field_keeps_the_others():
    first, second = rv.LI(rv.GPR, 1).result, rv.LI(rv.GPR, 2).result
    op = rv.ADDI(rv.GPR, first, 4)
    result = op.result
    op.rs1, op.immediate = second, 5
    assert op.fields == [result, second, 5]
    assert first.first_use is None


def test_a_name_that_the_row_lacks():
    with pytest.raises(AttributeError, match="li has no field `rs1`"):
        _ = rv.LI(rv.GPR, 1).rs1
