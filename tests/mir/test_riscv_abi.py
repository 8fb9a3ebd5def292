"""The reader finds the register of each extended argument, on the MIR that llc makes."""

import pytest
from lowerdeck.dialects import mach, rv
from support.mir import SEXTW, llc, read_mir

LANDINGS = [
    # What precedes an `i32 signext`, and its register under lp64d and under lp64.
    ("void @{}(", "x10", "x10"),
    ("void @{}(float, double,", "x10", "x12"),
    ("void @{}(" + "double, " * 9, "x11", None),
    ("void @{}(half,", "x10", "x11"),
    ("void @{}(bfloat,", "x10", "x11"),
    ("void @{}({{}},", "x10", "x10"),
    ("void @{}(ptr nest,", "x10", "x10"),
    ("void @{}(i32, i128,", "x13", "x13"),
    ("void @{}(i65,", "x12", "x12"),
    ("void @{}(fp128,", "x12", "x12"),
    ("void @{}([2 x i64],", "x12", "x12"),
    ("void @{}({{float, i8}},", "x11", "x12"),
    ("void @{}(<2 x i32>,", "x12", "x12"),
    ("void @{}(i256,", "x11", "x11"),
    ("void @{}(ptr sret(i64),", "x11", "x11"),
    ("void @{}(ptr byval([9 x i64]),", "x11", "x11"),
    ("{{i64, i64}} @{}(", "x10", "x10"),
    ("{{i64, i64, i64}} @{}(", "x11", "x11"),
    ("{{double, double, double}} @{}(", "x11", "x11"),
    ("void @{}(" + "i64, " * 8, None, None),
    ("fastcc void @{}(" + "i64, " * 8, "x28", "x28"),
    ("fastcc void @{}(float, double,", "x10", "x10"),
    # Of these we know nothing.
    ("void @{}(<3 x i8>,", None, None),
    ("ghccc void @{}(", None, None),
]


def definition(name, head):
    """It also reads a plain `i64`, which must not be taken for the extended argument."""
    return f"""define {head.format(name)} i32 signext %x, i64 %y) #0 {{
      %wide = sext i32 %x to i64
      store volatile i64 %wide, ptr null
      store volatile i64 %y, ptr null
      unreachable
    }}\n"""


def extended_registers(function):
    copies = (op for op in function.instructions() if type(op) is mach.COPY)
    return [op.fields[1].name for op in copies if rv.extension_in(op.flags)]


@pytest.mark.parametrize(("column", "abi"), [(1, "lp64d"), (2, "lp64")])
def test_where_an_extended_argument_lands(column, abi):
    ir = "".join(definition(f"f{n}", row[0]) for n, row in enumerate(LANDINGS))
    ir += f"""attributes #0 = {{ "target-features"="+f,+d" }}
    !llvm.module.flags = !{{!0}}
    !0 = !{{i32 1, !"target-abi", !"{abi}"}}"""
    module = read_mir(llc(ir, "-mtriple=riscv64", f"-stop-before={SEXTW}"))
    for row, function in zip(LANDINGS, mach.functions(module), strict=True):
        assert extended_registers(function) == ([row[column]] if row[column] else []), row[0]
        first_store = next(op for op in function.instructions() if type(op) is rv.SD)
        assert not row[column] or "sext32" in first_store.operands[0].owner.flags, row[0]
