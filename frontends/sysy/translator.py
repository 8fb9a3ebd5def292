"""One checked function as `llvm` and `ext` ops.

Constants, globals' addresses and `alloca`s are made once, at the top of the entry block.
"""

from collections.abc import Callable, Hashable
from math import gcd, prod

from xdsl.dialects import llvm
from xdsl.dialects.builtin import UnitAttr, f32, f64, i32
from xdsl.ir import Block, Operation, SSAValue

from ...dialects import ext
from ...dialects.ext import abi, build
from ...dialects.ext.linkage import RUNS_ONCE
from ...dialects.interfaces import SUBSCRIPTS_IN_RANGE
from . import tree
from .flow import Flow, Label
from .planner import Action, Plan, Word
from .symbols import WORD_SIZE, Symbols, alignment, memory_type, value_type
from .trampoline import Task, run
from .tree import Array, Expression, Literal, Scalar, Variable

Planner = Callable[[Variable, int, dict[int, Word]], Plan]

# For each operator, what it is on int and on float.
_ARITHMETIC = {
    "+": (llvm.AddOp, llvm.FAddOp),
    "-": (llvm.SubOp, llvm.FSubOp),
    "*": (llvm.MulOp, llvm.FMulOp),
    "/": (llvm.SDivOp, llvm.FDivOp),
    "%": (llvm.SRemOp, llvm.FRemOp),
}
_PREDICATES = {
    "==": ("eq", "oeq"),
    "!=": ("ne", "une"),
    "<": ("slt", "olt"),
    "<=": ("sle", "ole"),
    ">": ("sgt", "ogt"),
    ">=": ("sge", "oge"),
}


def translate(function: tree.Function, symbols: Symbols, planner: Planner) -> llvm.FuncOp:
    name = symbols.names[function] = symbols.unique(function.name)
    inputs = [value_type(parameter.type) for parameter in function.parameters]
    translator = _Translator(function, Block(arg_types=inputs), symbols, planner)
    run(translator.body())
    type_ = llvm.LLVMFunctionType(inputs, value_type(function.result))
    is_main = name == "main"
    op = build.function(name, type_, "external" if is_main else "internal", translator.flow.region)
    if is_main:
        op.attributes[RUNS_ONCE] = UnitAttr()
    op.location = symbols.location(function.offset)
    op.attributes[SUBSCRIPTS_IN_RANGE] = UnitAttr()
    if translator.loops_end:
        op.attributes[abi.MUST_PROGRESS] = op.attributes[abi.SINGLE_THREADED] = UnitAttr()
    return op


class _Translator:
    def __init__(
        self, function: tree.Function, entry: Block, symbols: Symbols, planner: Planner
    ) -> None:
        self.function = function
        self.entry = entry
        self.symbols = symbols
        self.planner = planner
        self.flow = Flow(entry, lambda literal: self.constant(literal.value, literal.offset))
        self.values = self.flow.values
        self.prologue: dict[Hashable, Operation] = {}
        self.loops: list[tuple[Label, Label]] = []
        """Where `continue` and `break` go."""
        self.loops_end = True
        """As in C, a loop may be taken to end unless its condition is a constant."""

    def at(self, offset: int) -> build.Emitter:
        emit = self.flow.emit
        emit.location = self.symbols.location(offset)
        return emit

    def once(self, key: Hashable, offset: int, make: Callable[[], Operation]) -> SSAValue:
        if (op := self.prologue.get(key)) is None:
            op = self.prologue[key] = make()
            op.location = self.symbols.location(offset)
        return op.results[0]

    def constant(self, value: int | float, offset: int) -> SSAValue:
        if isinstance(value, int):
            return self.once(value, offset, lambda: build.constant(value, i32))
        return self.once(value.hex(), offset, lambda: build.constant(value, f32))

    def zero(self, type_: tree.Type, offset: int) -> SSAValue:
        return self.constant(0 if type_ is Scalar.INT else 0.0, offset)

    def symbol_address(self, name: str, offset: int) -> SSAValue:
        return self.once(("address", name), offset, lambda: build.address_of(name))

    # Statements

    def body(self) -> Task[None]:
        function = self.function
        for parameter, argument in zip(function.parameters, self.entry.args, strict=True):
            argument.name_hint = parameter.name
            self.values[parameter] = argument
        yield self.statements(function.body)
        if self.flow.is_reachable:
            is_void = function.result is Scalar.VOID
            self.at(function.offset)
            self.flow.return_(None if is_void else self.zero(function.result, function.offset))
        self.flow.finish()
        for op in reversed(self.prologue.values()):
            if op.results[0].first_use is None:
                op.drop_all_references()
            else:
                build.Emitter(self.entry, before=self.entry.first_op).insert(op)

    def statements(self, body: list[tree.Statement]) -> Task[None]:
        for statement in body:
            if not self.flow.is_reachable:
                return
            match statement:
                case tree.Declaration():
                    yield self.declaration(statement.variable)
                case tree.Assignment():
                    yield self.assignment(statement)
                case tree.Evaluation():
                    yield self.value(statement.expression)
                case tree.If():
                    yield self.if_chain(statement)
                case tree.While():
                    yield self.while_loop(statement)
                case tree.Return():
                    value = None if statement.value is None else (yield self.value(statement.value))
                    self.at(statement.offset)
                    self.flow.return_(value)
                case _:
                    self.at(statement.offset)
                    self.flow.jump(self.loops[-1][isinstance(statement, tree.Break)])

    def declaration(self, variable: Variable) -> Task[None]:
        type_, offset = variable.type, variable.offset
        if variable.is_const:
            if isinstance(type_, Array):
                self.symbols.add_variable(variable, f"{self.function.name}.{variable.name}")
        elif isinstance(type_, Array):
            one, aligned = self.constant(1, offset), alignment(prod(type_.shape))
            stored = memory_type(type_.element, type_.shape)
            address = self.once(variable, offset, lambda: build.alloca(stored, one, aligned))
            address.name_hint = variable.name
            self.values[variable] = address
            if variable.initial is not None:
                yield self.initialize(variable, type_, variable.initial)
        else:
            self.values[variable] = Literal(offset, type_, 0 if type_ is Scalar.INT else 0.0)
            if variable.initial is not None:
                yield self.set_local(variable, variable.initial[0])

    def set_local(self, variable: Variable, value: Expression) -> Task[None]:
        self.values[variable] = value if isinstance(value, Literal) else (yield self.value(value))

    def initialize(
        self, variable: Variable, array: Array, initial: dict[int, Expression]
    ) -> Task[None]:
        offset, element, count = variable.offset, value_type(array.element), prod(array.shape)
        words = {
            position: Word.CONSTANT if isinstance(value, Literal) else Word.VARIABLE
            for position, value in initial.items()
            if not isinstance(value, Literal) or repr(value.value) not in ("0", "0.0")
        }

        def address(base: SSAValue, position: int) -> SSAValue:
            return self.flow.emit(build.gep(base, element, [position])) if position else base

        def bytes_at(base: SSAValue, position: int) -> SSAValue:
            return self.flow.emit(ext.NumP2CharPOp(address(base, position), element))

        for step in self.planner(variable, count, words).steps:
            positions = range(step.start, step.stop)
            if step.action is Action.STORE:
                for position in positions:
                    given = initial.get(position)
                    value = (yield self.value(given)) if given else self.zero(array.element, offset)
                    emit = self.at(given.offset if given else offset)
                    emit.insert(build.store(value, address(self.flow.read(variable), position)))
                continue
            emit, size = self.at(offset), len(positions) * WORD_SIZE
            aligned = gcd(alignment(count), alignment(len(positions)), step.start * WORD_SIZE)
            destination = bytes_at(self.flow.read(variable), step.start)
            if step.action is Action.CLEAR:
                emit.insert(ext.MemClearOp(destination, size, aligned))
                continue
            copied = enumerate(map(initial.get, positions))
            name = self.symbols.add_array(
                f"{self.function.name}.{variable.name}.init",
                offset,
                Array(array.element, (len(positions),)),
                [(at, value.value) for at, value in copied if isinstance(value, Literal)],
                is_const=True,
            )
            source = bytes_at(self.symbol_address(name, offset), 0)
            emit.insert(ext.MemCpyOp(destination, source, size, aligned))

    def assignment(self, statement: tree.Assignment) -> Task[None]:
        target = statement.target
        if target.indices or target.variable.is_global:
            value, address = (yield self.value(statement.value)), (yield self.address(target))
            self.at(statement.offset).insert(build.store(value, address))
        else:
            yield self.set_local(target.variable, statement.value)

    def if_chain(self, chain: tree.If) -> Task[None]:
        flow, join = self.flow, Label(chain.assigned)
        for number, (condition, body) in enumerate(chain.arms, 1):
            is_last = number == len(chain.arms) and not chain.otherwise
            then, otherwise = Label(), join if is_last else Label(chain.assigned)
            yield self.branch(condition, then, otherwise)
            if flow.enter(then):
                yield self.statements(body)
                flow.jump(join)
            if is_last or not flow.enter(otherwise):
                break
        yield self.statements(chain.otherwise)
        flow.jump(join)
        flow.enter(join)

    def while_loop(self, loop: tree.While) -> Task[None]:
        flow, header, body, done = self.flow, Label(loop.assigned), Label(), Label(loop.assigned)
        self.loops_end &= not isinstance(loop.condition, Literal)
        self.at(loop.offset)
        flow.jump(header)
        flow.enter(header, is_loop_header=True)
        yield self.branch(loop.condition, body, done)
        if flow.enter(body):
            self.loops.append((header, done))
            yield self.statements(loop.body)
            self.loops.pop()
            self.at(loop.offset)
            flow.jump(header)
        flow.enter(done)

    # Expressions

    def branch(self, condition: Expression, then: Label, otherwise: Label) -> Task[None]:
        if isinstance(condition, Literal):
            self.at(condition.offset)
            self.flow.jump(then if condition.value else otherwise)
        elif isinstance(condition, tree.Not):
            yield self.branch(condition.operand, otherwise, then)
        elif isinstance(condition, tree.Logical):
            second = Label()
            edges = (second, otherwise) if condition.symbol == "&&" else (then, second)
            yield self.branch(condition.lhs, *edges)
            if self.flow.enter(second):
                yield self.branch(condition.rhs, then, otherwise)
        else:
            self.flow.branch((yield self.truth(condition)), then, otherwise)

    def truth(self, expression: Expression) -> Task[SSAValue]:
        """Whether an expression is not zero, as an `i1`."""
        if isinstance(expression, tree.Comparison):
            symbol, operand = expression.symbol, expression.lhs
            lhs, rhs = (yield self.value(operand)), (yield self.value(expression.rhs))
        else:
            is_not = isinstance(expression, tree.Not)
            symbol, operand = ("==", expression.operand) if is_not else ("!=", expression)
            lhs, rhs = (yield self.value(operand)), self.zero(operand.type, operand.offset)
        on_int, on_float = _PREDICATES[symbol]
        predicate = on_float if operand.type is Scalar.FLOAT else on_int
        return self.at(expression.offset)(build.compare(predicate, lhs, rhs))

    def value(self, expression: Expression) -> SSAValue | Task[SSAValue | None]:
        if type(expression) is Literal:
            return self.constant(expression.value, expression.offset)
        if (
            type(expression) is tree.Access
            and not expression.indices
            and expression.variable in self.values
        ):
            return self.flow.read(expression.variable)
        return self.compute(expression)

    def compute(self, expression: Expression) -> Task[SSAValue | None]:
        offset, is_float = expression.offset, expression.type is Scalar.FLOAT
        match expression:
            case tree.Arithmetic():
                lhs, rhs = (yield self.value(expression.lhs)), (yield self.value(expression.rhs))
                on_int, on_float = _ARITHMETIC[expression.symbol]
                op = build.binary(on_float if is_float else on_int, lhs, rhs)
            case tree.Access():
                address = yield self.address(expression)
                if isinstance(expression.type, Array):
                    return address
                op = build.load(address, value_type(expression.type))
            case tree.Call():
                return (yield self.call(expression))
            case tree.Conversion():
                kind = llvm.SIToFPOp if is_float else ext.FPToSIOp
                operand = yield self.value(expression.operand)
                op = build.unary(kind, operand, value_type(expression.type))
            case tree.Negation() if is_float:
                op = build.unary(llvm.FNegOp, (yield self.value(expression.operand)))
            case tree.Negation():
                operand = yield self.value(expression.operand)
                op = build.binary(llvm.SubOp, self.constant(0, offset), operand)
            case tree.Logical():
                return (yield self.logical_value(expression))
            case tree.Text():
                return self.symbol_address(self.symbols.string(expression), offset)
            case _:
                op = build.unary(llvm.ZExtOp, (yield self.truth(expression)), i32)
        return self.at(offset)(op)

    def logical_value(self, expression: tree.Logical) -> Task[SSAValue]:
        outcome = Variable(expression.offset, "outcome", Scalar.INT)
        then, otherwise, join = Label(), Label(), Label([outcome])
        yield self.branch(expression, then, otherwise)
        for number, label in enumerate((otherwise, then)):
            if self.flow.enter(label):
                self.values[outcome] = Literal(expression.offset, Scalar.INT, number)
                self.flow.jump(join)
        self.flow.enter(join)
        return self.flow.read(outcome)

    def address(self, access: tree.Access) -> Task[SSAValue]:
        """One `getelementptr` with all the indices."""
        variable, array = access.variable, access.variable.type
        is_local = variable in self.values
        base = (
            self.flow.read(variable) if is_local else self.global_address(variable, access.offset)
        )
        if not access.indices:
            return base
        assert isinstance(array, Array)
        is_parameter = not array.shape[0]
        indices: list[int | SSAValue] = [] if is_parameter else [0]
        for index in access.indices:
            if isinstance(index, Literal) and build.fits_gep(int(index.value)):
                indices.append(int(index.value))
            else:
                indices.append((yield self.value(index)))
        type_ = memory_type(array.element, array.shape[1:] if is_parameter else array.shape)
        return self.at(access.offset)(build.gep(base, type_, indices))

    def global_address(self, variable: Variable, offset: int) -> SSAValue:
        address = self.symbol_address(self.symbols.names[variable], offset)
        if variable not in self.symbols.flat:
            return address
        assert isinstance(variable.type, Array)
        type_ = memory_type(variable.type.element, variable.type.shape)
        return self.once(variable, offset, lambda: ext.GlobalFixOp(address, type_))

    def call(self, call: tree.Call) -> Task[SSAValue | None]:
        callee, variadic = call.callee, None
        arguments: list[SSAValue] = []
        for argument in call.arguments:
            arguments.append((yield self.value(argument)))
        emit = self.at(call.offset)
        if isinstance(callee, tree.Function):
            name = self.symbols.names[callee]
        else:
            name, declaration = callee.symbol, self.symbols.library_function(callee)
            if callee.takes_line:
                line, _ = self.symbols.source.line_and_column(call.offset)
                arguments.append(self.constant(line, call.offset))
            if callee.is_variadic:
                variadic = declaration.function_type
                arguments = [
                    emit(build.unary(llvm.FPExtOp, each, f64)) if each.type == f32 else each
                    for each in arguments
                ]
        op = emit.insert(build.call(name, arguments, value_type(call.type), variadic))
        return op.results[0] if op.results else None
