"""What a generic pass may ask about the CPU that a function is for."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1
from xdsl.ir import Attribute, Block, Operation, SSAValue

from ...dialects import ext
from ...dialects.ext import build
from ...dialects.ext.lanes import lane_bits, lane_type, total_bits, vector_type
from ...dialects.ext.march import march_of, stated_march
from ...dialects.interfaces import constant_of, operator_of
from ...runtime.march import March
from ...runtime.toolchain import toolchain
from ..codegen.pipeline import DIALECTS
from .vectors.unit import VectorUnit, mask_lane


@dataclass(frozen=True)
class Capabilities:
    """A cost counts simple instructions. None means that the work would be done on scalars."""

    march: March
    unit: VectorUnit

    @property
    def vector_bytes(self) -> int:
        """Of the widest register, or 0."""
        return max(map(total_bits, self.unit.registers), default=0) // 8

    @property
    def vector_registers(self) -> int:
        return self.unit.register_count if self.unit.registers else 0

    @property
    def has_fma(self) -> bool:
        """Whether a product and a sum that carry `contract` become one instruction."""
        return "fma" in self.march.features

    def lanes(self, element: Attribute) -> int:
        """How many fit a register."""
        return max(self.unit.counts(element), default=1)

    def cost_of(self, recipe: Callable[..., object], *types: Attribute) -> int | None:
        """Of what `recipe(emit, *operands)` builds, from operands that each fit a register."""
        from .vectors.expansions import Lacking, RegisterEmitter

        if not all(map(self.unit.holds, types)):
            return None
        trial = Block(arg_types=types)
        try:
            recipe(RegisterEmitter(self.unit, trial.add_op), *trial.args)
        except Lacking:
            return None
        return sum(map(self.unit.cost, trial.ops))

    def cost(self, op: Operation, lanes: int) -> int | None:
        """Of doing a lane-wise op, which may be on scalars, in so many lanes."""
        elements = [lane_type(each.type) for each in (*op.operands, *op.results)]
        widest = max(elements, key=lane_bits)
        for count in self.unit.counts(widest):
            types = [
                vector_type(mask_lane(widest) if each == i1 else each, count)
                for each in elements[: len(op.operands)]
            ]
            if count <= lanes and (cost := self.cost_of(_recipe_like(op), *types)) is not None:
                return cost * -(-lanes // count)
        return None


def _recipe_like(op: Operation) -> Callable[..., SSAValue]:
    from .vectors.computing import repeated

    def recipe(emit: build.Emitter, *registers: SSAValue) -> SSAValue:
        operands = [
            register
            if (number := constant_of(own)) is None
            else emit.constant(number, register.type)
            for own, register in zip(op.operands, registers, strict=True)
        ]
        if isinstance(op, llvm.ICmpOp | llvm.FCmpOp) and (operator := operator_of(op)):
            name = operator.value.removeprefix("f") if type(op) is llvm.FCmpOp else operator.value
            return emit.compare(name, *operands)
        if isinstance(op, ext.CompareOp):
            return emit.compare(op.predicate.data, *operands)
        if isinstance(op, llvm.SelectOp | ext.BlendOp):
            return emit.select(*operands)
        if lane_type(op.operands[0].type) == i1 and isinstance(op, llvm.SExtOp | llvm.ZExtOp):
            return emit.binary(llvm.AndOp, operands[0], 1)
        return repeated(op, emit, *operands)

    return recipe


def capabilities_of(op: Operation, target: str | None = None) -> Capabilities:
    """At a function or inside one. The CPU is `target`, or else that of the module's `ext.march`,
    or else the host's."""
    stated = stated_march(op)
    cpu = stated.cpu if stated and target is None else toolchain(target).cpu
    selector = import_module(f"..{DIALECTS[cpu]}.pipeline", __package__).SELECTOR
    return Capabilities(march_of(op, cpu), selector.vector_unit(op))
