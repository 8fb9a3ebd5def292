"""Ops that compute a result from each element of their operands, described by a signature.

A signature has a letter for each operand and each result, and equal letters mean equal types.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import (
    AnyFloat,
    ComplexType,
    IndexType,
    IntegerType,
    TensorType,
    UnrankedTensorType,
    VectorType,
    i1,
)
from xdsl.ir import Attribute
from xdsl.irdl import (
    IRDLOperation,
    irdl_op_definition,
    opt_prop_def,
    traits_def,
    var_operand_def,
    var_result_def,
)
from xdsl.printer import Printer
from xdsl.traits import NoMemoryEffect
from xdsl.utils.exceptions import VerifyException

_CONTAINERS = (VectorType, TensorType, UnrankedTensorType)
_ELEMENTS: dict[str, Any] = {
    **dict.fromkeys("ij", IntegerType | IndexType),
    "f": AnyFloat,
    "g": AnyFloat,
    "c": ComplexType,
    "a": Attribute,
}
"""What each letter allows. Besides these, `x` is `index`, `b` is `i1` in the shape of the rest, and
`k` is a condition, which may also be one `i1` for all elements."""


def element_of(type_: Any) -> Attribute:
    return type_.element_type if isinstance(type_, _CONTAINERS) else type_


def shaped_like(type_: Any, element: Attribute) -> Attribute:
    if isinstance(type_, VectorType):
        return VectorType(element, type_.shape, type_.scalable_dims)
    if isinstance(type_, TensorType):
        return TensorType(element, type_.shape, type_.encoding)
    return UnrankedTensorType(element) if isinstance(type_, UnrankedTensorType) else element


@dataclass(frozen=True)
class Signature:
    operands: str
    results: str
    written: str = ""
    """The types that follow the colon, such as `i to f`. A condition's `i1` is left out."""
    predicates: tuple[str, ...] = ()

    @property
    def written_letters(self) -> list[str]:
        return [word[0] for word in self.written.split() if word != "to"]

    def types(self, letters: str, known: Mapping[str, Attribute]) -> list[Attribute]:
        """`known` has the types of the letters that are written."""
        implied = {"x": IndexType(), "k": i1, "b": shaped_like(next(iter(known.values()), i1), i1)}
        return [known[letter] if letter in known else implied[letter] for letter in letters]


SIGNATURES: dict[str, Signature] = {}
"""By the op's name. A dialect's file adds its own."""


class ElementwiseOp(IRDLOperation):
    args = var_operand_def()
    res = var_result_def()
    fastmath = opt_prop_def()
    predicate = opt_prop_def()
    traits = traits_def(NoMemoryEffect())

    def _types_by_letter(self) -> dict[str, Attribute]:
        signature = SIGNATURES[self.name]
        types = (*self.operand_types, *self.result_types)
        found = dict(zip(signature.operands + signature.results, types, strict=False))
        return {letter: found[letter] for letter in signature.written_letters if letter in found}

    def verify_(self) -> None:
        signature, known = SIGNATURES[self.name], self._types_by_letter()
        fits = len(known) == len(signature.written_letters) and (
            signature.types(signature.operands, known) == list(self.operand_types)
            and signature.types(signature.results, known) == list(self.result_types)
        )
        condition = known.pop("k", i1)
        shapes = {shaped_like(type_, i1) for type_ in known.values()}
        fits = fits and len(shapes) <= 1 and condition in (i1, *shapes)
        if not fits or not all(isinstance(element_of(known[x]), _ELEMENTS[x]) for x in known):
            raise VerifyException(f"these are not types that '{self.name}' takes")
        if signature.predicates and self.predicate_name is None:
            raise VerifyException(f"'{self.name}' needs one of its predicates")

    @property
    def predicate_name(self) -> str | None:
        number = getattr(getattr(self.predicate, "value", None), "data", None)
        return dict(enumerate(SIGNATURES[self.name].predicates)).get(number)  # pyright: ignore

    def print_operands(self, printer: Printer) -> None:
        if self.predicate is not None:
            printer.print_string(f"{self.predicate_name}, ")
        printer.print_list(self.args, printer.print_ssa_value)

    def print(self, printer: Printer) -> None:
        printer.print_string(" " if self.args else "")
        self.print_operands(printer)
        flags: Any = self.fastmath
        printer.print_op_attributes(
            self.attributes | ({"fastmath": flags} if flags and flags.data else {})
        )
        types = [t for letter, t in self._types_by_letter().items() if (letter, t) != ("k", i1)]
        if types:
            separator = " to " if " to " in SIGNATURES[self.name].written else ", "
            printer.print_string(f" : {separator.join(map(str, types))}")


def define(
    name: str, signature: Signature, base: type[ElementwiseOp] = ElementwiseOp
) -> type[ElementwiseOp]:
    SIGNATURES[name] = signature
    class_name = name.partition(".")[2].title().replace("_", "") + "Op"
    return irdl_op_definition(type(class_name, (base,), {"name": name, "__module__": __name__}))
