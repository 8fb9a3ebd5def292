"""Rewrites one function so that each value of an illegal type is replaced by its parts.

Blocks are visited in reverse postorder, so an operand's parts are known before its use.
"""

from collections.abc import Callable, Sequence
from functools import reduce
from operator import or_
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import Float32Type, IntegerAttr, IntegerType
from xdsl.ir import Attribute, Block, BlockArgument, Operation, SSAValue

from ....diagnostics import Error
from ....diagnostics.ir import error_at
from ....dialects import ext
from ....dialects.ext import abi, build, layout
from ....dialects.interfaces import Operator, branch_of, integer_of, operator_of, width_of
from ....dialects.rules import Rules
from ....ir import links, operands_of, ops_of
from ...ssa.edit.builder import Builder
from ...ssa.edit.edges import pruned_cfg
from ...ssa.edit.ops import erase, replace_uses
from ..library import Library
from ..terms import Term
from . import limbs
from .parts import C_RESULT, Part, Signature, is_legal, member_range, parts_of

Terms = Sequence[Term]
Rule = Callable[["Splitter", Any], Terms | None]
_RULES = Rules[type[Operation], Rule]()
_splits = _RULES.on
"""A rule gives the parts of the op's result, or None if it changed the op in place."""
_SIGNED = frozenset({Operator.SDIV, Operator.SREM, Operator.SITOFP, Operator.FPTOSI})
_SUPPORT_FUNCTIONS = {
    Operator.SDIV: "__divti3",
    Operator.UDIV: "__udivti3",
    Operator.SREM: "__modti3",
    Operator.UREM: "__umodti3",
    Operator.SITOFP: "__floatti{}",
    Operator.UITOFP: "__floatunti{}",
    Operator.FPTOSI: "__fix{}ti",
    Operator.FPTOUI: "__fixuns{}ti",
}


def _width(value: SSAValue) -> int:
    if (width := width_of(value.type)) is None:
        raise Error(f"arithmetic on {value.type} is not supported")
    return width


def _operator(op: Operation) -> Operator:
    operator = operator_of(op)
    assert operator is not None
    return operator


def _chunks(part: Part) -> list[tuple[int, Attribute]]:
    """The accesses, by offset and type, that touch exactly the bytes of a part."""
    if part.bits is None:
        return [(0, part.type)]
    total = (part.bits + 7) // 8
    sizes = [size for size in (8, 4, 2, 1) if total & size]
    return [(sum(sizes[:at]), build.integer_type(8 * size)) for at, size in enumerate(sizes)]


def is_affected(op: Operation) -> bool:
    return not all(is_legal(value.type) for value in (*operands_of(op), *op.results))


class Splitter:
    def __init__(self, function: llvm.FuncOp, library: Library, triple: str) -> None:
        self.function = function
        self.library = library
        self.triple = triple
        self.builder = Builder(function.body)
        self.parts: dict[SSAValue, Terms] = {}
        self.result_address: SSAValue | None = None

    def run(self, signature: Signature) -> None:
        """`signature` is what the function's type is about to be."""
        blocks = pruned_cfg(self.function.body).blocks
        work = [op for block in blocks for op in ops_of(block) if is_affected(op)]
        self.split_parameters(blocks[0], signature)
        for block in blocks[1:]:
            self.split_arguments(block)
        finished: list[Operation] = []
        for op in work:
            self.builder.before(op)
            try:
                if (rule := _RULES.get(type(op))) is None:
                    raise Error(f"'{op.name}' is not supported on these types")
                terms = rule(self, op)
            except Error as error:
                raise error if error.place else error_at(op, error.cause) from None
            if terms is not None:
                finished.append(op)
                if op.results:
                    self.define(op.results[0], terms)
        for op in finished:
            erase(op)

    def term(self, value: SSAValue) -> Term:
        return Term(value, self.builder)

    def terms(self, value: SSAValue) -> Terms:
        return [self.term(value)] if is_legal(value.type) else self.parts[value]

    def values(self, values: Sequence[SSAValue]) -> list[SSAValue]:
        return [term.value for value in values for term in self.terms(value)]

    def define(self, value: SSAValue, terms: Terms) -> None:
        if is_legal(value.type):
            replace_uses(value, terms[0].value)
        else:
            self.parts[value] = terms

    # Blocks and calls

    def split_arguments(self, block: Block, leading: Sequence[Attribute] = ()) -> None:
        arguments = [BlockArgument(type_, block, 0) for type_ in leading]
        for old in block.args:
            if is_legal(old.type):
                arguments.append(old)
                continue
            new = [BlockArgument(part.type, block, 0) for part in parts_of(old.type)]
            self.parts[old] = [self.term(each) for each in new]
            arguments += new
        links.set_block_arguments(block, arguments)
        for index, argument in enumerate(arguments):
            argument.index = index

    def split_parameters(self, entry: Block, signature: Signature) -> None:
        illegal = [parameter for parameter in entry.args if not is_legal(parameter.type)]
        self.split_arguments(entry, [build.PTR] * signature.in_memory)
        self.result_address = entry.args[0] if signature.in_memory else None
        body = next(op for op in entry.ops if op.operands or op is entry.last_op)
        self.builder.before(body)
        for parameter in illegal:
            self.parts[parameter] = self.received(self.parts[parameter], parameter.type)

    def received(self, terms: Terms, type_: Attribute) -> Terms:
        """What comes from other code or from memory can hold anything beyond its own bits."""
        return [
            term if part.bits is None else limbs.cleared([term], part.bits)[0]
            for term, part in zip(terms, parts_of(type_), strict=True)
        ]

    def sent(self, value: SSAValue, passing: abi.Passing) -> Terms:
        terms = self.terms(value)
        if passing.extension is abi.Extension.SIGN and type(value.type) is IntegerType:
            return limbs.sign_filled(terms, _width(value))
        return terms

    def unpacked(self, call: Operation) -> Terms:
        if not call.results or not isinstance(type_ := call.results[0].type, llvm.LLVMStructType):
            return [self.term(result) for result in call.results]
        fields = (build.extract(call.results[0], [at]) for at in range(len(type_.types)))
        return [self.term(self.builder.value(field)) for field in fields]

    @_splits(llvm.CallOp)
    def call(self, op: llvm.CallOp) -> Terms:
        arguments = list(op.operands)
        callee = arguments.pop(0) if op.callee is None else op.callee.root_reference.data
        output = op.results[0].type if op.results else build.VOID
        passings = abi.argument_passing(op)
        signature = Signature.of(
            [a.type for a in arguments], passings, output, self.triple, C_RESULT in op.attributes
        )
        values = [
            t.value for pair in zip(arguments, passings, strict=True) for t in self.sent(*pair)
        ]
        if signature.in_memory:
            values.insert(0, self.temporary(output))
        variadic = op.var_callee_type
        if variadic is not None:
            fixed = sum(len(parts_of(each)) for each in variadic.inputs) + signature.in_memory
            variadic = llvm.LLVMFunctionType(signature.inputs[:fixed], signature.output, True)
        call = self.builder.insert(build.call(callee, values, signature.output, variadic))
        call.attributes.update(op.attributes)
        abi.set_passing(call, signature.passings, abi.result_passing(op))
        if signature.in_memory:
            return self.read(values[0], output)
        return self.received(self.unpacked(call), output) if op.results else []

    def temporary(self, type_: Attribute) -> SSAValue:
        one = build.constant(1, build.integer_type(32))
        slot = self.builder.at_entry(build.alloca(type_, one.results[0]))
        self.builder.at_entry(one)
        return slot

    @_splits(llvm.ReturnOp)
    def return_(self, op: llvm.ReturnOp) -> Terms:
        (value,) = op.operands
        terms, result = self.sent(value, abi.result_passing(self.function)), None
        if self.result_address is not None:
            self.write(self.result_address, value)
        elif len(terms) == 1:
            result = terms[0].value
        elif terms:
            packed = llvm.LLVMStructType.from_type_list([term.value.type for term in terms])
            result = self.builder.value(build.undef(packed))
            for at, term in enumerate(terms):
                result = self.builder.value(build.insert(result, term.value, [at]))
        self.builder.insert(build.ret(result))
        return []

    @_splits(llvm.BrOp, llvm.CondBrOp)
    def branch(self, op: Operation) -> None:
        branch = branch_of(op)
        branch.set_all_arguments(op, [self.values(each) for each in branch.all_arguments(op)])

    @_splits(ext.SwitchOp)
    def switch(self, op: ext.SwitchOp) -> Terms:
        width, terms = _width(op.value), self.terms(op.value)
        value, *higher = limbs.sign_filled(terms, width)
        if higher:  # A value that needs more than 64 bits must take the default.
            narrowed = limbs.resize([value], 64, width, signed=True)
            no_case = min(set(range(len(op.cases) + 1)) - set(op.cases))
            value = limbs.compare("eq", narrowed, terms, width).select(value, no_case)
        arguments = [self.values(each) for each in op.successor_arguments()]
        self.builder.insert(ext.SwitchOp(value.value, op.cases, list(op.successors), arguments))
        return []

    # Memory and aggregates

    def read(self, address: SSAValue, type_: Attribute, access: Operation | None = None) -> Terms:
        terms: list[Term] = []
        for part in parts_of(type_):
            loaded: list[Term] = []
            for offset, chunk in _chunks(part):
                at = self.builder.offset(address, part.offset + offset)
                if isinstance(access, ext.VolatileLoadOp):
                    load = ext.VolatileLoadOp(at, chunk)
                else:
                    load = build.load(at, chunk, _alignment(access, chunk))
                term = self.term(self.builder.value(load))
                if part.bits is not None:
                    term = term.resize(_type_width(part.type)) << 8 * offset
                loaded.append(term)
            term = reduce(or_, loaded)
            terms += limbs.cleared([term], part.bits) if part.bits and part.bits % 8 else [term]
        return terms

    def write(self, address: SSAValue, value: SSAValue, access: Operation | None = None) -> None:
        for term, part in zip(self.terms(value), parts_of(value.type), strict=True):
            for offset, chunk in _chunks(part):
                at = self.builder.offset(address, part.offset + offset)
                piece = (
                    term if part.bits is None else (term >> 8 * offset).resize(_type_width(chunk))
                )
                if isinstance(access, ext.VolatileStoreOp):
                    self.builder.insert(ext.VolatileStoreOp(piece.value, at))
                else:
                    self.builder.insert(build.store(piece.value, at, _alignment(access, chunk)))

    @_splits(llvm.LoadOp, ext.VolatileLoadOp)
    def load(self, op: Operation) -> Terms:
        return self.read(op.operands[0], op.results[0].type, op)

    @_splits(llvm.StoreOp, ext.VolatileStoreOp)
    def store(self, op: Operation) -> Terms:
        self.write(op.operands[1], op.operands[0], op)
        return []

    @_splits(llvm.GEPOp, llvm.AllocaOp)
    def indexed(self, op: Operation) -> None:
        signed = isinstance(op, llvm.GEPOp)
        op.operands = [
            each
            if is_legal(each.type)
            else limbs.resize(self.terms(each), _width(each), 64, signed)[0].value
            for each in op.operands
        ]

    @_splits(ext.BarrierOp)
    def barrier(self, op: ext.BarrierOp) -> None:
        op.operands = self.values(op.args)

    @_splits(llvm.ExtractValueOp)
    def extract(self, op: llvm.ExtractValueOp) -> Terms:
        return self.terms(op.container)[member_range(op.container.type, op.position.get_values())]

    @_splits(llvm.InsertValueOp)
    def insert(self, op: llvm.InsertValueOp) -> Terms:
        terms = list(self.terms(op.container))
        terms[member_range(op.container.type, op.position.get_values())] = self.terms(op.value)
        return terms

    @_splits(llvm.UndefOp, llvm.ZeroOp, llvm.ConstantOp)
    def constant(self, op: Operation) -> Terms:
        (result,) = op.results
        number = (integer_of(result) or 0) % (1 << _width(result)) if op.properties else 0
        return [
            self.term(self.builder.constant(number >> 64 * at, part.type))
            for at, part in enumerate(parts_of(result.type))
        ]

    @_splits(ext.FreezeOp)
    def freeze(self, op: ext.FreezeOp) -> Terms:
        return [self.term(self.builder.value(ext.FreezeOp(part))) for part in self.values([op.arg])]

    @_splits(llvm.SelectOp)
    def select(self, op: llvm.SelectOp) -> Terms:
        return list(map(self.term(op.cond).select, self.terms(op.lhs), self.terms(op.rhs)))

    # Integers

    @_splits(llvm.AndOp, llvm.OrOp, llvm.XOrOp)
    def bitwise(self, op: Operation) -> Terms:
        a, b = map(self.terms, op.operands)
        return [x.apply(_operator(op), y) for x, y in zip(a, b, strict=True)]

    @_splits(llvm.AddOp, llvm.SubOp, llvm.MulOp)
    def ring(self, op: Operation) -> Terms:
        a, b = map(self.terms, op.operands)
        if isinstance(op, llvm.MulOp):
            return limbs.cleared(limbs.multiply(a, b), _width(op.res))
        return limbs.cleared(limbs.add(a, b, isinstance(op, llvm.SubOp)), _width(op.results[0]))

    @_splits(llvm.ShlOp, llvm.LShrOp, llvm.AShrOp)
    def shift(self, op: Operation) -> Terms:
        (value, amount), width = map(self.terms, op.operands), _width(op.results[0])
        if (operator := _operator(op)) is Operator.ASHR:
            value = limbs.sign_filled(value, width)
        shifted = limbs.shift(operator, value, amount[0])
        return shifted if operator is Operator.LSHR else limbs.cleared(shifted, width)

    @_splits(llvm.ICmpOp)
    def compare(self, op: llvm.ICmpOp) -> Terms:
        a, b = map(self.terms, op.operands)
        return [limbs.compare(build.predicate_of(op), a, b, _width(op.lhs))]

    @_splits(llvm.TruncOp, llvm.ZExtOp, llvm.SExtOp)
    def resize(self, op: Operation) -> Terms:
        (value,), signed = op.operands, isinstance(op, llvm.SExtOp)
        return limbs.resize(self.terms(value), _width(value), _width(op.results[0]), signed)

    @_splits(llvm.SDivOp, llvm.UDivOp, llvm.SRemOp, llvm.URemOp)
    @_splits(llvm.SIToFPOp, ext.UIToFPOp, ext.FPToSIOp, ext.FPToUIOp)
    def on_full_width(self, op: Operation) -> Terms:
        """Extend the integers to 32, 64 or 128 bits, where an instruction or a function exists."""
        operator, (result,) = _operator(op), op.results
        types = [each.type for each in (*op.operands, result)]
        width = next(_type_width(each) for each in types if type(each) is IntegerType)
        full = next((full for full in (32, 64, 128) if width <= full), None)
        if full is None:
            raise Error(f"'{op.name}' is not supported beyond 128 bits")
        operands: list[SSAValue] = []
        for each in op.operands:
            terms = self.terms(each)
            if type(each.type) is IntegerType:
                terms = limbs.resize(terms, width, full, operator in _SIGNED)
            operands += [term.value for term in terms]
        is_integer = type(result.type) is IntegerType
        output = build.integer_type(full) if is_integer else result.type
        if full <= 64:
            new = type(op).create(operands=operands, result_types=[output])
            terms = [self.term(self.builder.value(new))]
        else:
            mode = "sf" if any(isinstance(each, Float32Type) for each in types) else "df"
            name = _SUPPORT_FUNCTIONS[operator].format(mode)
            output = Signature.of([], [], output, self.triple).output
            terms = self.unpacked(self.builder.insert(self.library.call(name, operands, output)))
        return limbs.resize(terms, full, width, signed=False) if is_integer else terms


def _type_width(type_: Attribute) -> int:
    assert type(type_) is IntegerType
    return type_.width.data


def _alignment(access: Operation | None, chunk: Attribute) -> int | None:
    """The alignment that a piece of an access must state, if it is less than its type's."""
    stated = None if access is None else access.properties.get("alignment")
    if isinstance(stated, IntegerAttr) and stated.value.data < layout.alignment_of(chunk):
        return stated.value.data
    return None
