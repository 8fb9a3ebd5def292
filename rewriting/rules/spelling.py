"""Terms as text, for listings."""

from ...analysis.terms import Term
from ...dialects.interfaces import Operator
from .terms import (
    Abbreviation,
    Action,
    BySize,
    Computed,
    FixedField,
    Hint,
    Instruction,
    KindTerm,
    Marked,
    Real,
    Step,
    Variable,
    Width,
)

_SIGNS = {
    Operator.ADD: "+",
    Operator.SUB: "-",
    Operator.MUL: "*",
    Operator.AND: "&",
    Operator.OR: "|",
    Operator.XOR: "^",
    Operator.SHL: "<<",
    Operator.LSHR: ">>",
    Operator.EQ: "==",
    Operator.NE: "!=",
    Operator.SLT: "<",
    Operator.SLE: "<=",
    Operator.SGT: ">",
    Operator.SGE: ">=",
}


def spelled(term: Term) -> str:
    """As it could be written in a rule."""
    operands = ", ".join(map(spelled, term.operands))
    match term:
        case Variable():
            return term.name
        case Abbreviation():
            arguments = ", ".join(map(spelled, term.arguments))
            return f"{term.word}({arguments})" if arguments else term.word
        case Real():
            return repr(term.value)
        case FixedField():
            return str(getattr(term.value, "name", term.value))
        case Width():
            return f"bits({operands})" if operands else "width"
        case Computed() | Hint():
            return f"{term.function.__name__.lstrip('_')}({operands})"
        case Step():
            name = term.action if isinstance(term.action, Action) else term.action.__name__
            return f"{name.lstrip('_')}({operands})"
        case KindTerm():
            return f"{term.kind.name}({operands})"
        case BySize():
            return _spelled_choice(term)
        case Instruction():
            name = term.op_class.name if term.builder is None else term.builder.description.name
            return f"single_use({name}({operands}))" if term.single_use else f"{name}({operands})"
    if term.operator is None:
        return str(term.number)
    if _is_infix(term):
        sides = (
            f"({spelled(each)})" if _is_infix(each) else spelled(each) for each in term.operands
        )
        return f" {_SIGNS[term.operator]} ".join(sides)
    suffix = "_" if term.operator in (Operator.AND, Operator.OR) else ""
    text = f"{term.operator}{suffix}({operands})"
    if isinstance(term, Marked) and term.no_signed_wrap:
        text = f"nsw({text})"
    if isinstance(term, Marked) and term.is_exact:
        text = f"exact({text})"
    return f"single_use({text})" if isinstance(term, Marked) and term.single_use else text


def _is_infix(term: Term) -> bool:
    """Arithmetic on constants is written with signs, which sets it apart from ops."""
    return type(term) is Term and term.operator in _SIGNS and _is_constant(term)


def _is_constant(term: Term) -> bool:
    if isinstance(term, Variable):
        return term.is_constant
    return isinstance(term, Width) or all(map(_is_constant, term.operands))


def _spelled_choice(term: BySize) -> str:
    """The forms of one instruction share their fields: `rv.addw|rv.add(x, y)`."""
    *cases, otherwise = term.operands
    forms = [each.op_class.name for each in term.operands if isinstance(each, Instruction)]
    fields = {", ".join(map(spelled, each.operands)) for each in term.operands}
    if len(forms) == len(term.operands) and len(fields) == 1:
        return f"{'|'.join(forms)}({fields.pop()})"
    table = [f"{size}: {spelled(each)}" for size, each in zip(term.sizes, cases, strict=True)]
    return f"by_size({{{', '.join(table)}}}, {spelled(otherwise)})"
