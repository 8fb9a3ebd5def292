"""The callbacks for instructions: each `hir` op as plain loads, branches and calls."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar

from xdsl.dialects import llvm
from xdsl.dialects.builtin import f32, i1, i32, i64
from xdsl.ir import Block, Operation, SSAValue

from ....analysis.cfg import Edge, edges_from
from ....diagnostics.ir import error_at
from ....dialects import ext, hir
from ....dialects.ext import build
from ....dialects.interfaces import branch_of, integer_of, width_of
from ....frontends.java.classes import MemberRef
from ....frontends.java.errors import LinkageError
from ....frontends.java.translator.references import References
from ....ir import operands_of, successors_of
from ....runtime.java import abi
from ...graph import Node
from . import objects
from .code import Code, RecentWrites, leaves_method
from .skeleton import Interior, lowered_type, method_symbol

_Rule = TypeVar("_Rule", bound=Callable[[Any, Any], SSAValue | None])
_RULES: dict[type[Operation], Callable[[Any, Any], SSAValue | None]] = {}


def _lowers(*kinds: type[Operation]) -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        _RULES.update(dict.fromkeys(kinds, rule))
        return rule

    return register


def _only_decides_branches(value: SSAValue) -> bool:
    return all(type(use.operation) is llvm.CondBrOp and not use.index for use in value.uses)


class Instructions:
    def __init__(self, code: Code, references: References) -> None:
        self.code = code
        self.skeleton = code.skeleton
        self.references = references
        self._class_words: dict[SSAValue, SSAValue] = {}
        self._is_skipping = False
        self._resumed: dict[Block, tuple[Block, RecentWrites]] = {}
        """For a node that runs on from its one predecessor: that block, and what happened in it."""

    def start_node(self, node: Node) -> None:
        assert node.block is not None
        self._is_skipping = leaves_method(node.block)
        if node.block in self._resumed:
            self.code.block, self.code.recent = self._resumed.pop(node.block)
        elif not self._is_skipping:
            self.code.enter(self.skeleton.blocks[node.block])
            self.code.recent = RecentWrites()

    def select(self, op: Operation) -> None:
        if self._is_skipping:
            return
        self.code.source = op
        rule = _RULES.get(type(op))
        if rule is None and isinstance(op, hir.Op):
            raise error_at(op, f"{op.name} has been lowered already")
        try:
            result = (rule or Instructions._copy)(self, op)
        except (LinkageError, KeyError) as error:
            raise error_at(op, f"{op.name} names what the class path lacks: {error}") from None
        if result is not None:
            self.skeleton.values[op.results[0]] = result
        if (
            isinstance(op, hir.Terminator)
            and len(op.EDGE_WORDS) > 1
            and type(op) is not hir.DispatchOp
        ):
            self._go_on(Edge(op, 0))

    def _go_on(self, edge: Edge) -> None:
        if edge.target in self.skeleton.merges or edge.target.args:
            self.code.follow(edge)
        else:
            self._resumed[edge.target] = self.code.block, self.code.recent

    def _operands(self, op: hir.Op) -> list[SSAValue]:
        return self.code.passed(op.own_operands)

    def _is_cold(self, op: Operation) -> bool:
        assert op.parent is not None
        return self.skeleton.is_cold(op.parent)

    # What is already `llvm` or `ext`.

    def _copy(self, op: Operation) -> None:
        code, targets = self.code, successors_of(op)
        branch = branch_of(op) if targets else None
        own = [*operands_of(op)][: branch.own_operand_count(op)] if branch else operands_of(op)
        edges = [code.passed(values) for values in branch.all_arguments(op)] if branch else []
        copy = op.create(
            operands=[*map(code.value, own), *(value for edge in edges for value in edge)],
            result_types=[lowered_type(result.type) for result in op.results],
            properties=op.properties,
            attributes=op.attributes,
            successors=[self.skeleton.blocks[target] for target in targets],
        )
        if branch:
            branch.store_edge_sizes(copy, [len(edge) for edge in edges])
        self.skeleton.values.update(zip(op.results, code.add(copy).results, strict=True))

    @_lowers(hir.ShortLoopOp)
    def _marker(self, op: hir.Op) -> None:
        self._copy(op)

    @_lowers(llvm.UndefOp)
    def _undefined(self, op: Operation) -> SSAValue | None:
        (result,) = op.results
        if result.type == hir.ADDRESS:
            self.skeleton.addresses[result] = Interior(self.code.constant(0, hir.MANAGED))
            return None
        return self.code.constant(0, lowered_type(result.type))

    @_lowers(llvm.FRemOp)
    def _float_remainder(self, op: Operation) -> SSAValue:
        entry = abi.FREM if op.results[0].type == f32 else abi.DREM
        return self.code.runtime(entry, *self.code.passed(op.operands)).results[0]

    @_lowers(llvm.CondBrOp)
    def _conditional(self, op: llvm.CondBrOp) -> None:
        test = op.cond.owner
        if type(test) is not hir.InstanceOfOp or op.cond in self.skeleton.values:
            return self._copy(op)
        assert op.parent is not None
        self._with_targets(edges_from(op.parent), lambda yes, no: self._test(test, yes, no))

    def _with_targets(self, edges: list[Edge], branch: Callable[..., None]) -> None:
        """Have `branch` go to blocks without arguments that stand for these edges."""
        blocks = [Block() if e.target.args else self.skeleton.blocks[e.target] for e in edges]
        branch(*blocks)
        for edge, block in zip(edges, blocks, strict=True):
            if edge.target.args:
                self.code.enter(block)
                self.code.follow(edge)

    # Values.

    @_lowers(hir.ProvenOp)
    def _token(self, op: hir.Op) -> None:
        return None

    @_lowers(hir.BaseOp, hir.CastOp)
    def _same(self, op: hir.Op) -> SSAValue:
        return self.code.value(op.operands[0])

    @_lowers(hir.NullOp)
    def _null(self, op: hir.Op) -> SSAValue:
        return self.code.constant(0, hir.MANAGED)

    @_lowers(hir.StringOp)
    def _string(self, op: hir.Op) -> SSAValue:
        return self.code.symbol(abi.string_symbol(op.subject), hir.MANAGED)

    @_lowers(hir.ClassOp)
    def _class(self, op: hir.Op) -> SSAValue:
        self._class_words[op.results[0]] = self.code.class_symbol(op.subject)
        return self.code.class_symbol(op.subject, hir.MANAGED)

    @_lowers(hir.ClassOfOp)
    def _class_of(self, op: hir.Op) -> SSAValue:
        word = self._class_words[op.results[0]] = objects.class_word(self.code, *self._operands(op))
        return self.code.pointer(word, hir.MANAGED)

    @_lowers(hir.EqOp, hir.NeOp)
    def _same_reference(self, op: hir.Op) -> SSAValue:
        predicate = "eq" if type(op) is hir.EqOp else "ne"
        left, right = sorted(op.operands, key=lambda each: type(each.owner) is hir.NullOp)
        if left in self._class_words and right in self._class_words:
            return self.code.compare(predicate, self._class_words[left], self._class_words[right])
        other = 0 if type(right.owner) is hir.NullOp else self.code.value(right)
        return self.code.compare(predicate, self.code.value(left), other)

    @_lowers(hir.DivOp, hir.RemOp)
    def _divide(self, op: hir.Op) -> SSAValue:
        code, kind = self.code, llvm.SDivOp if type(op) is hir.DivOp else llvm.SRemOp
        dividend, divisor = self._operands(op)
        if integer_of(divisor) not in (None, 0, -1):
            return code.binary(kind, dividend, divisor)
        # The CPU traps on MIN / -1. Dividing by 1 gives its remainder, and its quotient negated.
        negates = code.compare("eq", divisor, -1)
        safe = code(build.select(negates, code.constant(1, divisor.type), divisor))
        if kind is llvm.SDivOp:
            negated = code.binary(llvm.SubOp, code.constant(0, dividend.type), dividend)
            dividend = code(build.select(code.compare("eq", divisor, -1), negated, dividend))
        return code.binary(kind, dividend, safe)

    @_lowers(hir.ToIntegerOp)
    def _to_integer(self, op: hir.Op) -> SSAValue:
        code, type_ = self.code, op.results[0].type
        (value,) = self._operands(op)
        limit, zero = 1 << (width_of(type_) or 0) - 1, code.constant(0, value.type)
        done, slow = Block(arg_types=[type_]), Block()
        magnitude = code(ext.IntrinsicOp(ext.Intrinsic.FABS, value))
        truncated = code.convert(ext.FPToSIOp, value, type_)
        code.expect(code.compare("olt", magnitude, limit), done, slow, truncated)
        code.enter(slow, out_of_line=True)
        result = code.constant(0, type_)
        for predicate, bound in (("ogt", limit - 1), ("olt", -limit)):
            is_outside = code.compare(predicate, value, zero)
            result = code(build.select(is_outside, code.constant(bound, type_), result))
        code.jump(done, result)
        code.enter(done)
        return done.args[0]

    def _if_null(self, value: SSAValue, target: Block) -> None:
        if not self.references.of(value).nonnull:
            self.code.leave_if(self.code.compare("eq", self.code.value(value), 0), target)

    def _test(self, op: hir.Op, yes: Block, no: Block) -> None:
        reference, *_ = op.operands
        self._if_null(reference, no)
        objects.test_instance(self.code, self.code.value(reference), op.subject, yes, no)

    @_lowers(hir.InstanceOfOp)
    def _instance_of(self, op: hir.Op) -> SSAValue | None:
        if _only_decides_branches(op.results[0]):
            return None
        code, outcomes, done = self.code, (Block(), Block()), Block(arg_types=[i1])
        self._test(op, *outcomes)
        for block, verdict in zip(outcomes, (1, 0), strict=True):
            code.enter(block)
            code.jump(done, code.constant(verdict, i1))
        code.enter(done)
        return done.args[0]

    # The heap.

    @_lowers(hir.ArrayLengthOp)
    def _length(self, op: hir.Op) -> SSAValue:
        return self.code.load(i32, self._operands(op)[0], abi.ARRAY_LENGTH)

    @_lowers(hir.FieldAddressOp, hir.StaticAddressOp, hir.ElementAddressOp)
    def _address(self, op: hir.Op) -> None:
        operands = self._operands(op)
        holder, indices = next(iter(operands), None), operands[1:]
        index = integer_of(indices[0]) if indices else 0
        if index is None:
            # An index that has passed its check is not negative.
            index = self.code.convert(llvm.ZExtOp, indices[0], i64)
        self.skeleton.addresses[op.results[0]] = Interior(holder, index)

    @_lowers(hir.LoadOp, hir.VolatileLoadOp)
    def _load(self, op: hir.Load) -> SSAValue:
        address = objects.address_of(self.code, self.skeleton.addresses[op.address], op.subject)
        kind = build.load if type(op) is hir.LoadOp else ext.VolatileLoadOp
        return self.code(kind(address, lowered_type(op.results[0].type)))

    @_lowers(hir.StoreOp, hir.StoreReferenceOp, hir.VolatileStoreOp)
    def _store(self, op: hir.Store) -> None:
        code, interior = self.code, self.skeleton.addresses[op.address]
        value, recent, holder = code.value(op.value), code.recent, interior.holder
        is_volatile, is_new = type(op) is hir.VolatileStoreOp, holder and holder is recent.newest
        if (
            is_new
            and integer_of(value) == 0
            and not is_volatile
            and op.subject not in recent.written
        ):
            return
        recent.written.add(op.subject)
        address = objects.address_of(code, interior, op.subject)
        code.add((ext.VolatileStoreOp if is_volatile else build.store)(value, address))
        # A null or a symbol never moves, and a static field is a root.
        moves = value.type == hir.MANAGED and type(value.owner) not in (llvm.ZeroOp, hir.SymbolOp)
        if moves and holder and address.type == hir.MANAGED and not is_new:
            if op.subject[0] == "[":
                objects.mark_card(code, address)
            elif holder not in recent.marked:
                recent.marked.add(holder)
                objects.mark_card(code, holder)
        if is_volatile:
            code.add(hir.FenceOp.of())

    @_lowers(hir.NewOp)
    def _new(self, op: hir.Op) -> SSAValue:
        return objects.allocate(self.code, op.subject, self._is_cold(op))

    @_lowers(hir.NewArrayOp)
    def _new_array(self, op: hir.Op) -> SSAValue:
        return objects.allocate_array(
            self.code, op.subject, self._operands(op)[0], self._is_cold(op)
        )

    @_lowers(hir.NewMultiArrayOp)
    def _new_multi_array(self, op: hir.Op) -> SSAValue:
        cls = self.code.class_symbol(op.subject, hir.MANAGED)
        return self.code.runtime(abi.NEW_MULTIARRAY, cls, *self._operands(op)).results[0]

    @_lowers(hir.MonitorEnterOp, hir.MonitorExitOp)
    def _monitor(self, op: hir.Op) -> None:
        entry = abi.MONITOR_ENTER if type(op) is hir.MonitorEnterOp else abi.MONITOR_EXIT
        self.code.runtime(entry, *self._operands(op))

    # Checks.

    @_lowers(hir.CheckNullOp)
    def _check_null(self, op: hir.Op) -> None:
        code, (value,) = self.code, self._operands(op)
        if code.exception_edge() is None:
            code.add(hir.TrapNullOp.of(value, at=code.position()))
        else:
            code.throw_unless(code.compare("ne", value, 0), abi.THROW_NULL)

    @_lowers(hir.CheckBoundsOp)
    def _check_bounds(self, op: hir.Op) -> None:
        code, (index, length) = self.code, self._operands(op)
        if code.exception_edge() is None:
            code.add(hir.TrapBoundsOp.of(index, length, at=code.position()))
        else:
            code.throw_unless(code.compare("ult", index, length), abi.THROW_INDEX, index, length)

    @_lowers(hir.CheckZeroOp)
    def _check_zero(self, op: hir.Op) -> None:
        self.code.throw_unless(
            self.code.compare("ne", self._operands(op)[0], 0), abi.THROW_DIVISION
        )

    def _throw_at(self, failed: Block, rest: Block, entry: abi.Entry, *operands: SSAValue) -> None:
        code, recent = self.code, self.code.recent
        code.enter(failed, out_of_line=True)
        code.runtime(entry, *operands)
        code.enter(rest)
        code.recent = recent

    @_lowers(hir.CheckCastOp)
    def _check_cast(self, op: hir.Op) -> None:
        code, (value,), rest, failed = self.code, self._operands(op), Block(), Block()
        reference, *_ = op.operands
        self._if_null(reference, rest)
        objects.test_instance(code, value, op.subject, rest, failed)
        self._throw_at(
            failed, rest, abi.THROW_CAST, value, code.class_symbol(op.subject, hir.MANAGED)
        )

    @_lowers(hir.CheckStoreOp)
    def _check_store(self, op: hir.Op) -> None:
        (array, value), rest, failed = self._operands(op), Block(), Block()
        array_reference, stored_reference, *_ = op.operands
        self._if_null(stored_reference, rest)
        array_class = self.references.of(array_reference).name
        objects.test_store(self.code, array, value, array_class, rest, failed)
        self._throw_at(failed, rest, abi.THROW_STORE, value)

    @_lowers(hir.InitializeOp)
    def _initialize(self, op: hir.Op) -> None:
        code = self.code
        state = code.load(i32, code.class_symbol(op.subject, build.PTR), abi.CLASS_STATE)
        rest = code.slow_path_unless(code.compare("eq", state, abi.INITIALIZED))
        code.runtime(abi.INITIALIZE, code.class_symbol(op.subject, hir.MANAGED))
        code.jump(rest)
        code.enter(rest)

    # Calls and exceptions.

    @_lowers(hir.CallOp, hir.CallVirtualOp, hir.MathOp, hir.ArrayCopyOp)
    def _call(self, op: hir.Op) -> SSAValue | None:
        code, arguments = self.code, self._operands(op)
        result = lowered_type(op.results[0].type) if op.results else None
        if type(op) is not hir.CallVirtualOp:
            call = code.call(method_symbol(op.subject), arguments, result)
        else:
            method = code.program.hierarchy.resolve_method(
                MemberRef.parse(op.subject), static=False
            )
            dispatch = code.program.layout.dispatch(method)
            table = code.pointer(objects.class_word(code, arguments[0]))
            call = code.call(
                None, [code.load(build.PTR, table, dispatch.offset), *arguments], result
            )
            if dispatch.selector is not None:
                call.attributes[hir.SELECTOR] = build.integer_attribute(dispatch.selector, 64)
        return call.results[0] if call.results else None

    def _raise(self, exception: SSAValue) -> None:
        """Throw along the last edge of the current op. A handler in this method is a jump away."""
        if (edge := self.code.exception_edge()) is None:
            self.code.runtime(abi.THROW, exception)
        else:
            self.code.store(exception, self.code.thread(), abi.THREAD_EXCEPTION)
            self.code.follow(edge)

    @_lowers(hir.ThrowOp)
    def _throw(self, op: hir.Op) -> None:
        self._raise(*self._operands(op))

    @_lowers(hir.LinkageErrorOp)
    def _linkage_error(self, op: hir.Op) -> None:
        name, _, message = op.subject.partition(": ")
        kind = self.code.constant(abi.Linkage[name.rpartition("/")[2]], i32)
        text = self.code.symbol(abi.string_symbol(message), hir.MANAGED)
        self.code.runtime(abi.THROW_LINKAGE, kind, text)

    @_lowers(hir.ExceptionOp)
    def _exception(self, op: Operation) -> SSAValue:
        return self.code.load(hir.MANAGED, self.code.thread(), abi.THREAD_EXCEPTION)

    @_lowers(hir.UnwindOp)
    def _unwind(self, op: hir.Op) -> None:
        self._raise(self._exception(op))

    @_lowers(hir.DispatchOp)
    def _dispatch(self, op: hir.DispatchOp) -> None:
        code, (exception,) = self.code, self._operands(op)
        for position, name in enumerate(op.catches):
            if name == hir.ANY_EXCEPTION:
                return code.follow(Edge(op, position))
            other = Block()
            self._with_targets(
                [Edge(op, position)],
                lambda yes, name=name, no=other: objects.test_instance(
                    code, exception, name, yes, no
                ),
            )
            code.enter(other)
        self._raise(exception)
