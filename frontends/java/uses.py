"""What an instruction needs of the rest of the program."""

from collections.abc import Iterable
from enum import StrEnum, auto

from .bytecode import Instruction
from .classes import ClassRef, Method
from .hierarchy import Hierarchy
from .linking import check_instruction
from .opcodes import Family


class Use(StrEnum):
    """What code can need of the program. A class or a method is named as in HIR."""

    CALL = auto()
    VIRTUAL_CALL = auto()
    INSTANCE = auto()
    INITIALIZATION = auto()
    LITERAL = auto()


def uses_of(
    hierarchy: Hierarchy, method: Method, instruction: Instruction
) -> Iterable[tuple[Use, str]]:
    check_instruction(hierarchy, method, instruction)
    operand, variant = instruction.operand, instruction.opcode.variant
    match instruction.opcode.family:
        case Family.INVOKE if variant == "static":
            callee = hierarchy.resolve_method(operand, static=True)
            return (Use.INITIALIZATION, callee.owner.name), (Use.CALL, str(callee))
        case Family.INVOKE if variant == "special":
            return [(Use.CALL, str(hierarchy.resolve_special(method.owner, operand)))]
        case Family.INVOKE:
            return [(Use.VIRTUAL_CALL, str(operand))]
        case Family.GET_STATIC | Family.PUT_STATIC:
            return [(Use.INITIALIZATION, hierarchy.resolve_field(operand, static=True).owner.name)]
        case Family.NEW if not hierarchy.load(operand).is_abstract:
            return (Use.INITIALIZATION, operand), (Use.INSTANCE, operand)
        case Family.CONSTANT if isinstance(operand, ClassRef):
            return [(Use.LITERAL, operand.name)]
        case _:
            return ()
