"""Vector arithmetic in all its encodings: with modifiers, SDWA, DPP, packed, mixed and dual."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace

from ..instruction import Instruction, Step, decodes, description_of, unknown_opcode
from ..operands import EXEC, VCC, Extended, Narrowed, Operand, ScalarRegister, WithSign
from ..semantics import floats, integers
from ..semantics.dot_products import DOT_PRODUCTS, DOT_PRODUCTS_OF_HALVES, dot_product
from ..semantics.formats import BF16, BIT, F16, F32, Float, Format
from ..semantics.operation import Finish, Operation
from ..values import Fault
from .computation import Computation, run_together
from .dpp import permuted, written_lanes

VECTOR = {**integers.INTEGER, **floats.FLOAT}

# The bits of `srcN_modifiers`. In a packed instruction, `ABS` negates the high half.
NEG, ABS, OP_SEL, OP_SEL_HI, SEXT = 1, 2, 4, 8, 16
_DST_OP_SEL = 8
_SOURCES = ("src0", "src1", "src2", "imm", "bitop3")
_OUTPUT_SCALES = (1, 2, 4, 0.5)
_SDWA_FIELDS = ((0, 8), (8, 8), (16, 8), (24, 8), (0, 16), (16, 16), (0, 32))
"""By selector, the offset and the width."""
_SDWA_SIGN_EXTENDS, _SDWA_PRESERVES = 1, 2


def modifiers_of(instruction: Instruction, source: str) -> int:
    return instruction.number(f"{source}_modifiers")


def _signed(source: Operand, is_absolute: int, is_negated: int) -> Operand:
    if not (is_absolute or is_negated):
        return source
    return WithSign(source, source.bits, bool(is_absolute), bool(is_negated))


def _sdwa_field(instruction: Instruction, name: str) -> tuple[int, int]:
    if not 0 <= (selector := instruction.number(name)) < len(_SDWA_FIELDS):
        raise Fault(f"has no valid `{name}`")
    return _SDWA_FIELDS[selector]


def _source(instruction: Instruction, name: str, format_: Format) -> Operand:
    whole, modifiers = permuted(instruction, name), modifiers_of(instruction, name)
    if f"{name}_sel" in instruction.fields:
        offset, bits = _sdwa_field(instruction, f"{name}_sel")
        source = whole.slice(offset, min(bits, format_.bits))
        if bits < format_.bits:
            source = Extended(source, format_.bits, is_signed=bool(modifiers & SEXT))
    else:
        is_high = modifiers & OP_SEL and format_.bits <= 16 < whole.bits
        source = whole.slice(16 if is_high else 0, format_.bits)
    return _signed(source, modifiers & ABS, modifiers & NEG)


def _source_names(instruction: Instruction) -> list[str]:
    """An accumulator that the encoding does not name is the destination."""
    return [*(name for name in instruction.fields if name in _SOURCES), "vdst"]


def _target(instruction: Instruction, bits: int) -> Operand:
    register = instruction.register("vdst")
    if "dst_sel" in instruction.fields:
        offset, width = _sdwa_field(instruction, "dst_sel")
        unused = instruction.number("dst_unused")
        if unused == _SDWA_PRESERVES:
            return Narrowed(register.slice(offset, width), min(width, bits))
        return Narrowed(register, min(width, bits), unused == _SDWA_SIGN_EXTENDS, offset)
    if bits >= register.bits:
        return register.slice(0, bits)
    if modifiers_of(instruction, "src0") & _DST_OP_SEL:
        return register.slice(16, bits)
    # Of the instructions with a 16-bit result, those that gfx9 has from gfx8 clear the other half.
    is_old = "op_sel" not in instruction.fields and not re.match("V_F?MA[CD]", instruction.name)
    if (instruction.program.major == 9 and is_old) or isinstance(register, ScalarRegister):
        return Narrowed(register, bits)
    return register.slice(0, bits)


def _finish(instruction: Instruction) -> Finish:
    return Finish(_OUTPUT_SCALES[instruction.number("omod") & 3], bool(instruction.number("clamp")))


def _computation(instruction: Instruction, operation: Operation) -> Computation:
    def mask(name: str) -> Operand:
        is_named = name in instruction.fields and name != "vdst"
        return instruction.lane_mask(instruction.operand(name) if is_named else VCC)

    sources = [
        mask(name) if each is BIT else _source(instruction, name, each)
        for name, each in zip(_source_names(instruction), operation.operands, strict=False)
    ]
    targets = [
        mask("sdst") if each is BIT else _target(instruction, each.bits)
        for each in operation.results
    ]
    finish = Finish() if operation.results == (BIT,) else _finish(instruction)
    return Computation(operation, sources, targets, finish)


def _step(instruction: Instruction, *computations: Computation) -> Step:
    if "vdst" in instruction.fields and isinstance(instruction.operand("vdst"), ScalarRegister):
        raise Fault("needs a vector result")
    lanes = written_lanes(instruction)
    return lambda wave: run_together(computations, wave, lanes(wave))


@decodes(VECTOR)
def _arithmetic(instruction: Instruction) -> Step:
    return _step(instruction, _computation(instruction, VECTOR[instruction.name]))


def _row(name: str) -> Operation:
    if name not in VECTOR:
        raise unknown_opcode()
    return VECTOR[name]


@decodes(r"V_S_[A-Z]+_F\d+")
def _with_scalar_result(instruction: Instruction) -> Step:
    return _computation(instruction, _row(instruction.name.replace("_S_", "_"))).run_once


@decodes(r"V_CMPX_[A-Z\d_]+")
def _compare_into_exec(instruction: Instruction) -> Step:
    comparison = _computation(instruction, _row(instruction.name.replace("CMPX", "CMP")))
    into_exec = replace(comparison, targets=[instruction.lane_mask(EXEC)])
    if instruction.program.major > 9:
        return _step(instruction, into_exec)
    return _step(instruction, comparison, into_exec)


def _half(instruction: Instruction, name: str, bits: int, width: int, is_high: bool) -> Operand:
    """What the low or the high half of a packed instruction reads: `bits` of a half of `width`."""
    has_modifiers = f"{name}_modifiers" in instruction.fields
    modifiers = modifiers_of(instruction, name) if has_modifiers else OP_SEL_HI
    selector, negation = (OP_SEL_HI, ABS) if is_high else (OP_SEL, NEG)
    source = permuted(instruction, name).slice(width if modifiers & selector else 0, bits)
    return _signed(source, False, modifiers & negation)


@decodes(r"V_PK_(?!MOV)[A-Z\d_]+")
def _packed(instruction: Instruction) -> Step:
    operation = _row(instruction.name.replace("_PK_", "_"))
    width = operation.results[0].bits
    operands = list(zip(_source_names(instruction), operation.operands, strict=False))

    def half(is_high: bool) -> Computation:
        sources = [_half(instruction, name, each.bits, width, is_high) for name, each in operands]
        target = instruction.register("vdst").slice(width if is_high else 0, width)
        return Computation(operation, sources, [target], _finish(instruction))

    return _step(instruction, half(False), half(True))


def _into_halves(
    instruction: Instruction, operation: Operation, sources: Sequence[Operand]
) -> list[Computation]:
    width, register = operation.results[0].bits, instruction.register(0)
    return [
        Computation(operation, [source], [register.slice(n * width, width)], _finish(instruction))
        for n, source in enumerate(sources)
    ]


@decodes("V_PK_MOV_B32")
def _packed_move(instruction: Instruction) -> Step:
    sources = [_half(instruction, name, 32, 32, is_high=False) for name in ("src0", "src1")]
    return _step(instruction, *_into_halves(instruction, VECTOR["V_MOV_B32"], sources))


@decodes(floats.PAIR_CONVERSIONS)
def _convert_pair(instruction: Instruction) -> Step:
    operation = floats.PAIR_CONVERSIONS[instruction.name]
    sources = [_source(instruction, name, operation.operands[0]) for name in ("src0", "src1")]
    halves = _into_halves(instruction, operation, sources)
    if instruction.name.startswith("S_"):
        return lambda wave: run_together(halves, wave, wave.everyone[:1])
    return _step(instruction, *halves)


@decodes(r"V_(FMA|MAD)_MIX(LO|HI)?(_F32)?(_B?F16)?")
def _mixed_precision(instruction: Instruction) -> Step:
    """An operand is an `f32`, or with `op_sel_hi` the half that `op_sel` picks."""
    narrow: Float = BF16 if instruction.name.endswith("BF16") else F16
    names = ("src0", "src1", "src2")
    formats = [narrow if modifiers_of(instruction, name) & OP_SEL_HI else F32 for name in names]
    sources = [_source(instruction, *each) for each in zip(names, formats, strict=True)]
    single, target = VECTOR[f"V_{instruction.name[2:5]}_F32"], instruction.register("vdst")
    operation = replace(single, operands=tuple(formats))
    if "_F32" not in instruction.name:
        operation = replace(
            operation, results=(narrow,), compute=lambda *abc: F32.rounded(single.compute(*abc))
        )
        target = target.slice(16 if "MIXHI" in instruction.name else 0, 16)
    return _step(instruction, Computation(operation, sources, [target], _finish(instruction)))


def _accumulator(instruction: Instruction, format_: Format) -> Operand:
    name = "src2" if "src2" in instruction.fields else "vdst"
    return _source(instruction, name, format_)


def _dot_product_of_halves(instruction: Instruction) -> Computation:
    operation = DOT_PRODUCTS_OF_HALVES[instruction.name]
    total = operation.results[0]

    def half(name: str, is_high: bool) -> Operand:
        if "op_sel_hi" in instruction.fields:
            return _half(instruction, name, 16, 16, is_high)
        modifiers = modifiers_of(instruction, name)
        source = permuted(instruction, name).slice(16 if is_high else 0, 16)
        return _signed(source, modifiers & ABS, modifiers & NEG)

    sources = [half(name, is_high) for name in ("src0", "src1") for is_high in (False, True)]
    sources.append(_accumulator(instruction, total))
    return Computation(operation, sources, [_target(instruction, total.bits)], _finish(instruction))


@decodes(DOT_PRODUCTS_OF_HALVES)
def _dot_product(instruction: Instruction) -> Step:
    return _step(instruction, _dot_product_of_halves(instruction))


@decodes(DOT_PRODUCTS)
@decodes(r"V_DOT(4_I32_IU8|8_I32_IU4)")
def _dot_product_of_bytes_or_nibbles(instruction: Instruction) -> Step:
    a, b = (modifiers_of(instruction, name) for name in ("src0", "src1"))
    if "_IU" in instruction.name:  # `neg` marks an operand as signed.
        operation = dot_product(int(instruction.name[-1]), bool(a & NEG), bool(b & NEG))
    else:
        operation = DOT_PRODUCTS[instruction.name]
    sources = [permuted(instruction, name).slice(0, 32) for name in _source_names(instruction)[:3]]
    targets = [instruction.operand("vdst", 32)]
    return _step(instruction, Computation(operation, sources, targets, _finish(instruction)))


def _half_of_pair(instruction: Instruction, name: str, result: int, others: range) -> Computation:
    """LLVM names only some of a pair's operands. A modifier stands before its source."""
    described = description_of(instruction.opcode)
    assert described is not None
    fields, count = {"vdst": instruction.entry(result)}, 0
    for position in others:
        operand = described.operands[position]
        if operand.classes:
            key, count = f"src{count}", count + 1
        else:
            key = "imm" if operand.name else f"src{count}_modifiers"
        fields[key] = instruction.entry(position)
    half = replace(instruction, opcode=f"V_{name}", fields=fields)
    if half.name in DOT_PRODUCTS_OF_HALVES:
        return _dot_product_of_halves(half)
    return _computation(half, _row(half.name))


@decodes(r"V_DUAL_\w+_X_\w+")
def _dual(instruction: Instruction) -> Step:
    """After the two results come the other operands of X, and then those of Y."""
    x, y = instruction.opcode.removeprefix("V_DUAL_").split("_X_")
    described = description_of(instruction.opcode)
    assert described is not None
    middle = described.positions["src0Y"]
    if not (described.operands[middle - 1].classes or described.operands[middle - 1].name):
        middle -= 1
    return _step(
        instruction,
        _half_of_pair(instruction, x, 0, range(2, middle)),
        _half_of_pair(instruction, y, 1, range(middle, len(described.operands))),
    )
