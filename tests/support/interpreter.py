"""Runs the middle level, strictly: a broken promise gives poison, which must not be used."""

from lowerdeck.analysis.aliasing import slot_size
from lowerdeck.analysis.cfg import Edge
from lowerdeck.analysis.folding import ARITY, fold, signed
from lowerdeck.dialects import interfaces as ir
from lowerdeck.dialects.interfaces import Operator as Op

POISON = None
_EXACT = {
    Op.ADD: lambda a, b: a + b,
    Op.SUB: lambda a, b: a - b,
    Op.MUL: lambda a, b: a * b,
    Op.SHL: lambda a, b: a << b,
}


class Undefined(Exception):
    """The program did something that has no meaning, or ran out of steps."""


class Interpreter:
    """A pointer is an object's bytes and an offset. A call of a declaration is logged."""

    def __init__(self, module, steps=20_000):
        self.symbols = {op.get_attr_or_prop("sym_name").data: op for op in module.ops}
        self.globals = {}
        self.log = []
        self.steps = steps

    def call(self, name, *arguments):
        block = self.symbols[name].regions[0].first_block
        if block is None:
            self.log.append((name, *map(defined, arguments)))
            return []
        values = {}
        while True:
            values.update(zip(block.args, arguments, strict=True))
            for op in block.ops:
                operands = [values[each] for each in op.operands]
                if ir.EXIT[type(op)]:
                    return operands
                if not op.successors:
                    values.update(zip(op.results, self._run(op, operands, values), strict=True))
            branch = ir.branch_of(op)
            edge = Edge(op, 0 if ir.is_jump(op) else branch.taken(op, defined(operands[0])))
            block, arguments = edge.target, [values[each] for each in edge.arguments]
            self.steps -= 1
            if self.steps < 0:
                raise Undefined("too many steps")

    def _run(self, op, operands, values):
        cls = type(op)
        if ir.CONSTANT[cls]:
            return [ir.constant_of(op.results[0])]
        if operator := ir.operator_of(op):
            return [_compute(op, operator, operands[: ARITY[operator]])]
        if call := ir.CALL[cls]:
            return self.call(call.callee(op), *operands)
        if ir.SLOT[cls]:
            return [([POISON] * slot_size(op), 0)]
        if name := ir.SYMBOL_ADDRESS[cls]:
            return [(self._global(name(op)), 0)]
        if describe := ir.OFFSET[cls]:
            if any(each is POISON for each in operands):
                return [POISON]
            offset = describe(op)
            memory, start = values[offset.base]
            return [(memory, start + offset.constant + sum(values[i] * s for i, s in offset.terms))]
        return _access(op, ir.ACCESS[cls], operands)

    def _global(self, name):
        if name not in self.globals:
            op = self.symbols[name]
            facts, byte = ir.GLOBAL[type(op)], ir.integer_type(8)
            size = ir.size_of(facts.value_type(op))
            self.globals[name] = [facts.initial_value(op, at, byte) & 0xFF for at in range(size)]
        return self.globals[name]


def defined(value):
    if value is POISON:
        raise Undefined("poison is used")
    return value


def _compute(op, operator, operands):
    if operator is Op.SELECT and operands[0] is not POISON:
        return operands[1 if operands[0] else 2]
    if operator in (Op.SDIV, Op.UDIV, Op.SREM, Op.UREM) and not operands[1]:
        raise Undefined("division by zero")
    if not operands or POISON in operands:
        return POISON
    result = fold(operator, operands, op.operands[0].type, op.results[0].type)
    if result is not None and ir.no_signed_wrap(op) and _EXACT[operator](*operands) != result:
        return POISON
    return result


def _span(pointer, size):
    memory, start = defined(pointer)
    if not 0 <= start <= len(memory) - size:
        raise Undefined("out of bounds")
    return memory, slice(start, start + size)


def _access(op, access, operands):
    if isinstance(access, ir.Load):
        type_ = op.results[0].type
        memory, span = _span(operands[access.address], ir.size_of(type_))
        if POISON in memory[span]:
            return [POISON]
        return [signed(int.from_bytes(memory[span], "little"), ir.width_of(type_))]
    if isinstance(access, ir.Store):
        value, size = operands[access.value], ir.size_of(op.operands[access.value].type)
        data = [POISON if value is POISON else value >> 8 * i & 0xFF for i in range(size)]
    elif access.source is None:
        data = [access.byte(op) & 0xFF] * access.length(op)
    else:
        memory, span = _span(operands[access.source], access.length(op))
        data = memory[span]
    memory, span = _span(operands[access.address], len(data))
    memory[span] = data
    return []
