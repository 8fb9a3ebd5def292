"""The base of the patterns that move one op each from tensors to memrefs.

They follow a function's `InPlacePlan`, in its order. So an op's operands are memrefs by its turn,
and the function is well typed again once all have run.
"""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, ClassVar

from xdsl.dialects import memref
from xdsl.dialects.builtin import ModuleOp, StringAttr, UnitAttr
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.tensors.in_place import Fresh, InPlacePlan
from ...analysis.tensors.signatures import Signature, signatures_of
from ...diagnostics.ir import placed_at
from ...rewriting import Pattern, Rewriter, current_rewriter
from .buffers import Buffers, buffer_type
from .building import Builder, Values


class Program:
    """What the functions of a module share."""

    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        self.signatures: dict[str, Signature] = signatures_of(module)
        taken = {op.get_attr_or_prop("sym_name") for op in module.ops}
        names = (StringAttr(f"__constant_{number}") for number in count())
        self._names = (each for each in names if each not in taken)
        self._constants: dict[Attribute, StringAttr] = {}

    def constant(self, value: Attribute, user: Operation) -> StringAttr:
        """The name of a global that holds the value of an op."""
        if value not in self._constants:
            name = self._constants[value] = next(self._names)
            properties = {
                "sym_name": name,
                "sym_visibility": StringAttr("private"),
                "type": buffer_type(user.result_types[0]),
                "initial_value": value,
                "constant": UnitAttr(),
            }
            made = memref.GlobalOp.create(properties=properties, location=user.location)
            current_rewriter().append(made, self.module.body.block)
        return self._constants[value]


@dataclass
class Progress:
    """The plan for one function, and what its patterns leave for one another."""

    program: Program
    signature: Signature
    plan: InPlacePlan
    owned: list[SSAValue] = field(default_factory=list)
    handovers: dict[Operation, list[int]] = field(default_factory=lambda: defaultdict(list))
    yielded: dict[Operation | None, Values] = field(default_factory=dict)
    """For an op with regions, all that one of its terminators had."""


@dataclass(eq=False, repr=False)
class Conversion(Pattern):
    progress: Progress

    is_required = True
    roots = ()
    names: ClassVar[Sequence[str]] = ()
    """More ops that it is tried on, of dialects that it need not import."""

    def accepts(self, op_class: type[Operation]) -> bool:
        return op_class.name in self.names or super().accepts(op_class)

    @abstractmethod
    def convert(self, op: Any, operands: list[SSAValue], buffers: Buffers, /) -> Values | None:
        """Gives the values that stand for the op's results, or None to leave it."""

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        plan, operands = self.progress.plan, [*op.operands]
        buffers = Buffers(Builder.ahead_of(op), self.progress.owned)
        with placed_at(op):
            for output, input_ in plan.reused.get(op, {}).items():
                operands[output] = operands[input_]
            for at, contents in plan.fresh.get(op, {}).items():
                renew = buffers.clone if contents is Fresh.COPY else buffers.allocate_like
                operands[at] = renew(operands[at])
            results = self.convert(op, operands, buffers)
        if results is not None:
            empties = [op.operands[at].owner for at in plan.reused.get(op, ())]
            rewriter.replace(op, (), results)
            for each in empties:
                rewriter.erase(each)  # pyright: ignore[reportArgumentType]


def rebuilt(op: Operation, operands: Values, result_types: Sequence[Attribute] = ()) -> Operation:
    """Put an op of the same kind ahead of `op`, and give it the regions."""
    made = op.create(
        operands=operands,
        result_types=result_types,
        properties=op.properties,
        attributes=op.attributes,
        successors=op.successors,
        regions=[op.detach_region(each) for each in op.regions],
    )
    current_rewriter().insert_before(made, op)
    return made
