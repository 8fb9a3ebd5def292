"""One function as LLVM IR. Constants are written where they are used; block arguments are phis."""

import re
from collections.abc import Callable, Sequence
from itertools import count
from typing import Any

from xdsl.dialects import llvm
from xdsl.dialects.builtin import FloatAttr, IntegerAttr, IntegerType
from xdsl.ir import Block, Operation, SSAValue

from ...diagnostics import Error
from ...diagnostics.ir import error_at
from ...dialects import ext
from ...dialects.dispatch import DispatchTable
from ...dialects.ext import abi, build, layout
from ...dialects.ext.assembly import LABEL, takes_argument
from ...dialects.ext.atomics import ATOMIC_OPS, ordering_of_access
from ...dialects.ext.exceptions import NO_UNWIND
from ...dialects.ext.lanes import lane_bits, lane_count, lane_type, with_lanes
from ...dialects.ext.linkage import stated_alignment
from ...dialects.ext.march import own_features
from . import atomics, hardening, linking, spelling, vectors
from .spelling import type_name

_BINARY = (
    *(llvm.AddOp, llvm.SubOp, llvm.MulOp, llvm.SDivOp, llvm.UDivOp, llvm.SRemOp, llvm.URemOp),
    *(llvm.AndOp, llvm.OrOp, llvm.XOrOp, llvm.ShlOp, llvm.LShrOp, llvm.AShrOp),
    *(llvm.FAddOp, llvm.FSubOp, llvm.FMulOp, llvm.FDivOp, llvm.FRemOp),
)
_CONVERSIONS = (
    *(llvm.TruncOp, llvm.ZExtOp, llvm.SExtOp, llvm.PtrToIntOp, llvm.IntToPtrOp, llvm.BitcastOp),
    *(llvm.SIToFPOp, llvm.FPExtOp, llvm.FPTruncOp, ext.UIToFPOp, ext.FPToSIOp, ext.FPToUIOp),
)
_EXCEPTION = "{ ptr, i32 }"
_OVERFLOW = ("", " nsw", " nuw", " nuw nsw")
_TAKE_POISON_FLAG = (ext.Intrinsic.ABS, ext.Intrinsic.CTLZ, ext.Intrinsic.CTTZ)
_LEADING_TYPE = re.compile(r"<[^>]*>|\S+")

Handler = Callable[["FunctionWriter", Any], str | None]
_HANDLERS = DispatchTable[type[Operation], Handler]()
_writes = _HANDLERS.on
"""A handler gives the op's last instruction, without the name of its result."""


def _spelling(op: Operation) -> str | None:
    """How to write the result of an op that is a constant in LLVM IR."""
    if type(op) is llvm.ConstantOp:
        if not isinstance(value := op.value, IntegerAttr | FloatAttr):
            raise error_at(op, "an aggregate constant cannot be written as LLVM IR")
        return spelling.number(value.value.data, op.result.type)
    if type(op) is ext.VectorConstantOp:
        return vectors.constant(op)
    if type(op) is llvm.AddressOfOp:
        return spelling.symbol(op.global_name.root_reference.data)
    if type(op) is llvm.ZeroOp:
        return "null" if op.res.type == build.PTR else "zeroinitializer"
    return "undef" if type(op) is llvm.UndefOp else None


class FunctionWriter:
    def __init__(self, global_types: dict[str, str], intrinsics: dict[str, str]) -> None:
        self.global_types = global_types
        self.intrinsics = intrinsics
        """The declarations that the module needs, by name."""
        self.names: dict[SSAValue, str] = {}
        self.labels: dict[Block, str] = {}
        self.lines: list[str] = []
        self.temporaries = count()
        self.incoming: dict[Block, list[tuple[str, Sequence[SSAValue]]]] = {}
        self.detours: list[str] = []
        self.personality: str | None = None

    def write(self, function: llvm.FuncOp) -> list[str]:
        blocks = list(function.body.blocks)
        self.name_values(blocks)
        if not blocks:
            return [self.signature(function, None)]
        bodies: list[list[str]] = []
        for block in blocks:
            self.lines = []
            # LLVM wants a landing pad first.
            for op in sorted(block.ops, key=lambda op: type(op) is not ext.LandingPadOp):
                if isinstance(op, ext.LandingPadOp):
                    self.landing_pad(op)
                else:
                    self.instruction(op)
            bodies.append(self.lines)
        lines = [self.signature(function, blocks[0]) + " {"]
        for block, body in zip(blocks, bodies, strict=True):
            lines += [f"{self.labels[block][1:]}:", *self.phis(block), *body]
        return [*lines, *self.detours, "}"]

    def name_values(self, blocks: list[Block]) -> None:
        results, parameters = count(), count()
        for number, block in enumerate(blocks):
            self.labels[block] = f"%label{number}"
            for argument in block.args:
                if not number:
                    self.names[argument] = f"%arg{next(parameters)}"
                else:
                    is_reached = block.first_use is not None
                    self.names[argument] = f"%op{next(results)}" if is_reached else "undef"
            for op in block.ops:
                for result in op.results:
                    self.names[result] = _spelling(op) or f"%op{next(results)}"

    def signature(self, function: llvm.FuncOp, entry: Block | None) -> str:
        type_ = function.function_type
        names = [self.names[each] for each in entry.args] if entry else [""] * len(type_.inputs)
        parameters = [
            f"{type_name(each)} {spelling.attributes(passing)}{name}".rstrip()
            for each, passing, name in zip(
                type_.inputs.data, abi.argument_passing(function), names, strict=True
            )
        ]
        keyword = "define" if entry else "declare"
        linkage = spelling.linkage(function) if entry or abi.is_weak(function) else ""
        result = spelling.attributes(abi.result_passing(function)) + type_name(type_.output)
        listed = ", ".join([*parameters, "..."] if type_.is_variadic else parameters)
        flags = " noinline" if abi.has_flag(function, "no_inline") else ""
        flags += " nounwind" if NO_UNWIND in function.attributes else ""
        flags += hardening.function_attributes(function)
        if features := sorted(own_features(function)):
            added = ",".join(f"+{each}" for each in features)
            flags += f' "target-features"={spelling.quoted(added.encode())}'
        name = spelling.symbol(function.sym_name.data)
        header = (
            f"{keyword} {linkage}{linking.visibility(function)}{result} {name}({listed}){flags}"
        )
        clauses = linking.placement(function, stated_alignment(function))
        if self.personality is not None:
            clauses.append(f"personality ptr {self.personality}")
        return " ".join([header, *clauses])

    def phis(self, block: Block) -> list[str]:
        edges = self.incoming.get(block, [])
        return [
            f"  {self.names[argument]} = phi {type_name(argument.type)} "
            + ", ".join(f"[{self.names[values[index]]}, {label}]" for label, values in edges)
            for index, argument in enumerate(block.args if edges else ())
        ]

    def instruction(self, op: Operation) -> None:
        if op.results and self.names[op.results[0]][0] != "%":
            return
        if (handler := _HANDLERS.get(type(op))) is None:
            raise error_at(op, f"'{op.name}' cannot be written as LLVM IR")
        try:
            text = handler(self, op)
        except Error as error:
            raise error_at(op, error.cause) from None
        self.lines.append(f"  {self.names[op.results[-1]]} = {text}" if op.results else f"  {text}")

    def typed(self, *values: SSAValue) -> str:
        return ", ".join(f"{type_name(value.type)} {self.names[value]}" for value in values)

    def temporary(self, text: str) -> str:
        name = f"%t{next(self.temporaries)}"
        self.lines.append(f"  {name} = {text}")
        return name

    def intrinsic(self, name: str, result: str, *arguments: str) -> str:
        """A call. Each argument is a type, perhaps attributes, and a value."""
        return self.library_call(f"llvm.{name}", result, *arguments)

    def library_call(self, name: str, result: str, *arguments: str) -> str:
        types = ", ".join(_LEADING_TYPE.findall(argument[:80])[0] for argument in arguments)
        self.intrinsics[name] = f"declare {result} {spelling.symbol(name)}({types})"
        return f"call {result} {spelling.symbol(name)}({', '.join(arguments)})"

    def edges(self, op: Operation, arguments: Sequence[Sequence[SSAValue]]) -> list[str]:
        """A phi tells edges apart by their source, so a second edge to a block takes a detour."""
        assert op.parent is not None
        labels: list[str] = []
        seen: set[Block] = set()
        for target, values in zip(op.successors, arguments, strict=True):
            source, label = self.labels[op.parent], self.labels[target]
            if values and target in seen:
                source = f"%edge{next(self.temporaries)}"
                self.detours += [f"{source[1:]}:", f"  br label {label}"]
                label = source
            seen.add(target)
            self.incoming.setdefault(target, []).append((source, values))
            labels.append(f"label {label}")
        return labels

    @_writes(llvm.BrOp)
    def br(self, op: llvm.BrOp) -> str:
        return f"br {self.edges(op, [op.arguments])[0]}"

    @_writes(llvm.CondBrOp)
    def cond_br(self, op: llvm.CondBrOp) -> str:
        then, otherwise = self.edges(op, [op.then_arguments, op.else_arguments])
        return f"br {self.typed(op.cond)}, {then}, {otherwise}"

    @_writes(ext.SwitchOp)
    def switch(self, op: ext.SwitchOp) -> str:
        default, *labels = self.edges(op, op.successor_arguments())
        type_ = type_name(op.value.type)
        cases = [f"    {type_} {case}, {to}\n" for case, to in zip(op.cases, labels, strict=True)]
        return f"switch {self.typed(op.value)}, {default} [\n{''.join(cases)}  ]"

    @_writes(llvm.ReturnOp)
    def ret(self, op: llvm.ReturnOp) -> str:
        return f"ret {self.typed(*op.operands) or 'void'}"

    @_writes(ext.ExtractElementOp, llvm.InsertElementOp)
    @_writes(llvm.UnreachableOp, llvm.SelectOp, llvm.FNegOp, ext.FreezeOp)
    def plain(self, op: Operation) -> str:
        return f"{op.name.partition('.')[2]} {self.typed(*op.operands)}".rstrip()

    @_writes(ext.ObjectSizeOp)
    def object_size(self, op: ext.ObjectSizeOp) -> str:
        is_least, is_null_unknown = "i1 false", "i1 true"
        is_dynamic = "i1 false" if op.dynamic is None else "i1 true"
        arguments = self.typed(op.ptr), is_least, is_null_unknown, is_dynamic
        return self.intrinsic("objectsize.i64.p0", "i64", *arguments)

    @_writes(*_BINARY)
    def binary(self, op: Operation) -> str:
        lhs, rhs = op.operands
        overflow = op.properties.get("overflowFlags")
        flags = _OVERFLOW[overflow.value.data] if isinstance(overflow, IntegerAttr) else ""
        flags += " exact" if "isExact" in op.properties else ""
        return f"{op.name.removeprefix('llvm.')}{flags} {self.typed(lhs)}, {self.names[rhs]}"

    @_writes(llvm.ICmpOp, llvm.FCmpOp)
    def compare(self, op: Operation) -> str:
        lhs, rhs = op.operands
        predicate = build.predicate_of(op).lstrip("_")
        return f"{op.name.removeprefix('llvm.')} {predicate} {self.typed(lhs)}, {self.names[rhs]}"

    @_writes(*_CONVERSIONS)
    def convert(self, op: Operation) -> str:
        opcode, types = op.name.partition(".")[2], (*op.operand_types, *op.result_types)
        from_pointers, to_pointers = (lane_type(each) == build.PTR for each in types)
        if from_pointers != to_pointers:  # A bitcast does this to vectors.
            opcode = "ptrtoint" if from_pointers else "inttoptr"
        return f"{opcode} {self.typed(*op.operands)} to {type_name(op.results[0].type)}"

    @_writes(llvm.AllocaOp)
    def alloca(self, op: llvm.AllocaOp) -> str:
        size = "" if build.integer_value(op.size) == 1 else f", {self.typed(op.size)}"
        return f"alloca {type_name(op.elem_type)}{size}{_alignment(op)}"

    @_writes(llvm.LoadOp, ext.VolatileLoadOp)
    def load(self, op: Operation) -> str:
        type_ = type_name(op.results[0].type)
        return f"load {_access(op)}{type_}, {self.typed(*op.operands)}{_ending(op, op.results[0])}"

    @_writes(llvm.StoreOp, ext.VolatileStoreOp)
    def store(self, op: Operation) -> str:
        return f"store {_access(op)}{self.typed(*op.operands)}{_ending(op, op.operands[0])}"

    @_writes(*ATOMIC_OPS)
    def atomic(self, op: Operation) -> str:
        return atomics.spell(op, self.typed, self.temporary)

    @_writes(llvm.GEPOp)
    def gep(self, op: llvm.GEPOp) -> str:
        indices = [
            f"i32 {index}" if isinstance(index, int) else self.typed(index)
            for index in layout.gep_indices(op)
        ]
        operands = ", ".join([type_name(op.elem_type), self.typed(op.ptr), *indices])
        return f"getelementptr {'' if op.inbounds is None else 'inbounds '}{operands}"

    @_writes(llvm.ExtractValueOp, llvm.InsertValueOp)
    def member(self, op: llvm.ExtractValueOp | llvm.InsertValueOp) -> str:
        position = ", ".join(map(str, op.position.get_values()))
        return f"{op.name.removeprefix('llvm.')} {self.typed(*op.operands)}, {position}"

    @_writes(llvm.CallOp)
    def call(self, op: llvm.CallOp) -> str:
        return f"call {self.called(op, list(op.operands))}"

    @_writes(ext.InvokeOp)
    def invoke(self, op: ext.InvokeOp) -> str:
        normal, unwind = self.edges(op, [op.normal_arguments, op.unwind_arguments])
        return f"invoke {self.called(op, op.call_operands)} to {normal} unwind {unwind}"

    @_writes(ext.ResumeOp)
    def resume(self, op: ext.ResumeOp) -> str:
        pair = "undef"
        for index, value in enumerate(op.operands):
            pair = self.temporary(f"insertvalue {_EXCEPTION} {pair}, {self.typed(value)}, {index}")
        return f"resume {_EXCEPTION} {pair}"

    @_writes(ext.TypeIdOp)
    def type_id(self, op: ext.TypeIdOp) -> str:
        return self.intrinsic("eh.typeid.for", "i32", spelling.type_info(op.caught))

    def landing_pad(self, op: ext.LandingPadOp) -> None:
        self.personality = spelling.symbol(op.personality.root_reference.data)
        pair = self.temporary(f"landingpad {_EXCEPTION} {spelling.clauses(op.clauses)}")
        for index, result in enumerate(op.results):
            self.lines.append(f"  {self.names[result]} = extractvalue {_EXCEPTION} {pair}, {index}")

    def called(self, op: llvm.CallOp | ext.InvokeOp, values: list[SSAValue]) -> str:
        if op.callee is None:
            callee = self.names[values.pop(0)]
        else:
            callee = spelling.symbol(op.callee.root_reference.data)
        arguments = ", ".join(
            f"{type_name(value.type)} {spelling.attributes(passing)}{self.names[value]}"
            for value, passing in zip(values, abi.argument_passing(op), strict=True)
        )
        type_ = type_name(op.var_callee_type or (op.results[0].type if op.results else build.VOID))
        text = f"{spelling.attributes(abi.result_passing(op))}{type_} {callee}({arguments})"
        text += " nounwind" if NO_UNWIND in op.attributes else ""
        function = op.parent_op()  # It only says that some call of its own returns twice.
        may_return_twice = function is not None and abi.CALLS_SETJMP in function.attributes
        return f"{text} returns_twice" if may_return_twice else text

    @_writes(llvm.StackSaveOp)
    def stack_save(self, op: Operation) -> str:
        return self.intrinsic("stacksave", "ptr")

    @_writes(llvm.StackRestoreOp, ext.VaStartOp)
    def on_pointer(self, op: Operation) -> str:
        return self.intrinsic(op.name.rpartition(".")[2], "void", self.typed(*op.operands))

    @_writes(ext.GlobalFixOp)
    def global_fix(self, op: ext.GlobalFixOp) -> str:
        name, shaped = self.names[op.ptr], type_name(op.elem_type)
        return f"bitcast {self.global_types.get(name, shaped)}* {name} to {shaped}*"

    @_writes(ext.NumP2CharPOp)
    def nump2charp(self, op: ext.NumP2CharPOp) -> str:
        return f"bitcast {type_name(op.elem_type)}* {self.names[op.ptr]} to i8*"

    @_writes(ext.MemCpyOp, ext.MemClearOp)
    def fixed_bytes(self, op: ext.MemCpyOp | ext.MemClearOp) -> str:
        aligned = [f"ptr align {op.alignment.value.data} {self.names[p]}" for p in op.operands]
        rest = (f"i64 {op.byte_count}", "i1 false")
        if isinstance(op, ext.MemCpyOp):
            return self.intrinsic("memcpy.p0.p0.i64", "void", *aligned, *rest)
        return self.intrinsic("memset.p0.i64", "void", *aligned, "i8 0", *rest)

    @_writes(ext.MemMoveOp, ext.MemSetOp)
    def variable_bytes(self, op: ext.MemMoveOp | ext.MemSetOp) -> str:
        if isinstance(op, ext.MemSetOp):
            name = "memset.p0.i64"
        else:
            name = "memmove.p0.p0.i64" if op.disjoint is None else "memcpy.p0.p0.i64"
        return self.intrinsic(name, "void", *map(self.typed, op.operands), "i1 false")

    @_writes(ext.MullOp)
    def mull(self, op: ext.MullOp) -> str:
        return f"mul {self.typed(op.value)}, {op.factor.value.data}"

    @_writes(ext.MulIntegratedOp)
    def mul_integrated(self, op: ext.MulIntegratedOp) -> str:
        a, b, *addend = op.args
        f = "" if isinstance(a.type, IntegerType) else "f"
        product = self.temporary(f"{f}mul {self.typed(a)}, {self.names[b]}")
        if addend:
            return f"{f}{op.form.removeprefix('m')} {self.typed(*addend)}, {product}"
        type_ = type_name(a.type)
        return f"fneg {type_} {product}" if f else f"sub {type_} 0, {product}"

    @_writes(ext.IntrinsicOp)
    def pure_intrinsic(self, op: ext.IntrinsicOp) -> str:
        type_, intrinsic = type_name(op.result.type), op.intrinsic
        if intrinsic in (ext.Intrinsic.SMULH, ext.Intrinsic.UMULH):
            width, extend = lane_bits(op.result.type), "sext" if intrinsic[0] == "s" else "zext"
            wide = type_name(with_lanes(op.result.type, build.integer_type(2 * width)))
            counts = ", ".join([f"i{2 * width} {width}"] * lane_count(op.result.type))
            count = f"<{counts}>" if wide[0] == "<" else width
            a, b = (self.temporary(f"{extend} {self.typed(each)} to {wide}") for each in op.args)
            product = self.temporary(f"mul {wide} {a}, {b}")
            return f"trunc {wide} {self.temporary(f'lshr {wide} {product}, {count}')} to {type_}"
        arguments = [*map(self.typed, op.args)]
        if intrinsic in _TAKE_POISON_FLAG:
            arguments.append("i1 false")
        return self.intrinsic(f"{intrinsic}.{vectors.mangled(op.result.type)}", type_, *arguments)

    @_writes(*vectors.OPS)
    def vector(self, op: Operation) -> str:
        return vectors.spell(self, op)

    @_writes(ext.BarrierOp)
    def barrier(self, op: ext.BarrierOp) -> str:
        constraints = "r," * len(op.args) + "~{memory}"
        return f'call void asm sideeffect "", "{constraints}"({self.typed(*op.args)})'

    @_writes(ext.AssemblyOp)
    def assembly(self, op: ext.AssemblyOp) -> str:
        if LABEL in op.listed:
            raise Error("'asm goto' cannot be written as LLVM IR")
        arguments = ", ".join(
            f"ptr elementtype(i8) {self.names[value]}" if "*" in constraint else self.typed(value)
            for constraint, value in zip(filter(takes_argument, op.listed), op.args, strict=True)
        )
        words = [x for x in ("sideeffect", "alignstack", "inteldialect") if x in op.properties]
        texts = ", ".join(spelling.text(each.data) for each in (op.text, op.constraints))
        callee = " ".join(["asm", *words, f"{texts}({arguments})"])
        types = ", ".join(map(type_name, op.result_types))
        if len(op.results) < 2:
            return f"call {types or 'void'} {callee}"
        whole = f"{{{types}}} {self.temporary(f'call {{{types}}} {callee}')}"
        *others, last = op.results
        self.lines += (f"  {self.names[x]} = extractvalue {whole}, {x.index}" for x in others)
        return f"extractvalue {whole}, {last.index}"

    @_writes(ext.FrameAddressOp)
    def frame_address(self, op: ext.FrameAddressOp) -> str:
        return self.intrinsic("frameaddress.p0", "ptr", "i32 0")

    @_writes(ext.ThreadLocalOp)
    def thread_local(self, op: ext.ThreadLocalOp) -> str:
        name = spelling.symbol(op.global_name.root_reference.data)
        return self.intrinsic("threadlocal.address.p0", "ptr", f"ptr {name}")


def _access(op: Operation) -> str:
    volatile = "volatile " if "volatile" in op.name or "volatile_" in op.properties else ""
    return volatile if ordering_of_access(op) is None else f"atomic {volatile}"


def _ending(op: Operation, accessed: SSAValue) -> str:
    if (ordering := ordering_of_access(op)) is None:
        return _alignment(op)
    return f" {ordering}" + (_alignment(op) or f", align {layout.size_of(accessed.type)}")


def _alignment(op: Operation) -> str:
    alignment = op.properties.get("alignment")
    return f", align {alignment.value.data}" if isinstance(alignment, IntegerAttr) else ""
