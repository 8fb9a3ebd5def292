"""Each row of the tables runs in every encoding that LLVM has for it."""

import math
import random
import re
from fractions import Fraction

import pytest
from lowerdeck.checkers.wavefront import run_kernel
from lowerdeck.checkers.wavefront.semantics.arithmetic import segment_of_two_over_pi
from lowerdeck.checkers.wavefront.semantics.atomics import ATOMICS
from lowerdeck.checkers.wavefront.semantics.scalars import SCALAR
from lowerdeck.checkers.wavefront.steps.vector import VECTOR
from lowerdeck.checkers.wavefront.values import is_defined, ones, undefined
from lowerdeck.dialects.mach import opcode_table, register_table
from support.mir import read_mir

KERNEL = """--- |
  target triple = "amdgcn-amd-amdhsa"
  define amdgpu_kernel void @k() "target-cpu"="gfx90a" {{ ret void }}
...
---
name: k
machineFunctionInfo:
  isEntryFunction: true
body: |
  bb.0:
    {}
    S_ENDPGM 0
"""


def with_any_operands(opcode):
    """The first register of each operand's class, and zeros."""
    described, registers = opcode_table("amdgcn").get(opcode), register_table("amdgcn")

    def text(operand):
        if not operand.classes:
            return "0"
        members = registers.register_class(operand.classes[0]).registers
        return "$" + next(each for each in members if re.match("[sva]gpr[0-9]", each))

    words = [text(each) for each in described.operands]
    results, others = words[: described.def_count], words[described.def_count :]
    return f"{', '.join(results)}{' = ' if results else ''}{opcode} {', '.join(others)}"


def test_every_encoding_of_a_row_runs(sweep):
    table, rows = opcode_table("amdgcn"), VECTOR.keys() | SCALAR.keys()
    opcodes = [name for name in table if re.sub("_[a-z].*", "", name) in rows]
    opcodes = [name for name in opcodes if table.get(name).is_pseudo and "indirect" not in name]
    opcodes.remove("V_FMAC_F64_e64_dpp")  # No GPU has it, and LLVM gives it a 32-bit operand.
    assert len(opcodes) > 2000
    lines = map(with_any_operands, opcodes if sweep else opcodes[::19])
    run_kernel(read_mir(KERNEL.format("\n    ".join(lines))), [], threads=1)


def test_no_row_raises_on_any_bits():
    rng = random.Random(0)
    for name, row in (VECTOR | SCALAR | ATOMICS).items():
        columns = []
        for bits in (each.bits for each in row.operands):
            fraction = {16: 10, 32: 23, 64: 52}.get(bits, 0)
            infinity = ones(bits - 1) >> fraction << fraction
            edges = [0, 1, ones(bits), infinity, max(infinity - 1, 0), rng.getrandbits(bits)]
            columns.append([rng.choice(edges) ^ rng.getrandbits(1) << bits - 1 for _ in range(40)])
        for format_, column in zip(row.results, row.evaluate(columns), strict=True):
            assert 0 <= min(column) <= max(column) <= ones(format_.bits), name


LOW_HALF_ONLY = 0x1234 | undefined(16) << 16


@pytest.mark.parametrize(
    ("name", "operands", "result"),
    [
        ("V_AND_B32", [LOW_HALF_ONLY, 0xFFFF], 0x1234),
        ("V_LSHL_OR_B32", [LOW_HALF_ONLY, 16, 7], 0x12340007),
        ("V_CNDMASK_B32", [undefined(32), 5, 1], 5),
        ("V_ADD_U32", [LOW_HALF_ONLY, 1], None),
        ("V_SUB_U32", [undefined(32), undefined(32)], None),
        ("V_CMP_EQ_U32", [LOW_HALF_ONLY, 0x771234], None),
        ("V_MUL_F32", [LOW_HALF_ONLY, 0], None),
    ],
)
def test_a_result_is_undefined_only_where_it_depends_on_undefined_bits(name, operands, result):
    [[value]] = VECTOR[name].evaluate([[each] for each in operands])
    assert (value if is_defined(value) else None) == result


def test_the_segments_of_two_over_pi_reduce_a_large_angle():
    angle = 1e22
    quarters = sum(Fraction(angle) * Fraction(segment_of_two_over_pi(angle, n)) for n in range(3))
    assert math.sin(float(quarters % 4) * math.pi / 2) == pytest.approx(math.sin(angle))
