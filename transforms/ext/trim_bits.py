"""Masks and extensions that change no bit, or none that anything looks at.

C computes in `int` and stores in `char` and `short`, so such code is full of them.
"""

from __future__ import annotations

from dataclasses import dataclass, field

from xdsl.dialects import llvm
from xdsl.dialects.builtin import IntegerType, i32
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue

from ...analysis import folding
from ...analysis.cfg import CFG, edges_from, edges_into
from ...analysis.contents import contents_of, ops_among
from ...analysis.demanded_bits import DemandedBits, PossibleBits, all_bits
from ...dialects.ext import build
from ...dialects.interfaces import PROMISES, drop_promises, integer_of
from ...ir import operands_of, successors_of, terminator_of, type_of, users_of
from ...rewriting import Pattern, Rewriter, apply_once
from ..ssa.edit.edges import keep_arguments, pruned_cfg, redirect
from ..ssa.function_pass import FunctionPass
from .byte_sources import Byte, alignment_of, byte_count, is_plain, moved_bytes
from .emitter import PatternEmitter

_EXTENSIONS = (llvm.ZExtOp, llvm.SExtOp)
_ROOTS = frozenset({llvm.AndOp, llvm.AShrOp, llvm.ICmpOp, *_EXTENSIONS})


def _is_narrow(type_: Attribute) -> bool:
    return type(type_) is IntegerType and type_.width.data in (8, 16)


def _has_narrow_argument(block: Block) -> bool:
    return any(map(_is_narrow, map(type_of, block.args)))


def _uncut(value: SSAValue) -> SSAValue | None:
    """What `value` is the truncation of."""
    if type(value) is not OpResult or type(value.op) is not llvm.TruncOp:
        return None
    (source,) = operands_of(value.op)
    inner = source.owner
    return inner.arg if type(inner) is llvm.TruncOp and _is_narrow(source.type) else source


def _replace(op: Operation, value: SSAValue, rewriter: Rewriter) -> None:
    operands = operands_of(op)
    rewriter.replace(op, (), [value])
    rewriter.erase_if_dead(operands)


@dataclass(eq=False, repr=False)
class PassWholeWords(Pattern):
    """A narrow block argument that is given truncations or loads takes whole words, and is
    truncated itself. It is tried on the block's last op."""

    cfg: CFG

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        block = op.parent
        if block is None or op.next_op is not None or block not in self.cfg.number:
            return
        if not (narrow := [each for each in block.args if _is_better_wide(each, self.cfg)]):
            return
        kept = [each.index for each in block.args if each not in narrow]
        count, signed = len(block.args), {each for each in narrow if _is_loaded_signed(each)}
        for edge in edges_into(block):
            emit, passed = PatternEmitter.ahead_of(edge.terminator), edge.arguments
            words = [_word(passed[each.index], each in signed, emit) for each in narrow]
            redirect(edge, block, [*passed, *words])
        for each in narrow:
            word = block.insert_arg(i32, len(block.args))
            word.name_hint = each.name_hint
            for user in [*users_of(each)] if each in signed else ():
                if type(user) is llvm.SExtOp:
                    extended = PatternEmitter.ahead_of(user).resize(
                        word, user.res.type, signed=True
                    )
                    rewriter.replace(user, (), [extended])
            cut = PatternEmitter.ahead_of(block.first_op or op).resize(word, each.type)
            rewriter.replace_all_uses_with(each, cut)
        keep_arguments({block: [*kept, *range(count, len(block.args))]})


def _is_better_wide(argument: BlockArgument, cfg: CFG) -> bool:
    if not _is_narrow(argument.type):
        return False
    edges = edges_into(argument.block)
    if not all(edge.can_split and not edge.terminator.results for edge in edges):
        return False
    passed = [edge.arguments[argument.index] for edge in edges]
    others = [each for each in passed if (word := _uncut(each)) is None or word.type != i32]
    if len(others) < len(passed):
        return all(_widens_cheaply(each, argument, cfg) for each in others)
    users = set(map(type, users_of(argument)))
    return _is_loaded(argument) and not users.isdisjoint((*_EXTENSIONS, llvm.ICmpOp))


def _is_loaded(argument: BlockArgument) -> bool:
    """Then each edge has either extension for nothing."""
    passed = (edge.arguments[argument.index] for edge in edges_into(argument.block))
    return all(type(each.owner) in (llvm.ConstantOp, llvm.LoadOp) for each in passed)


def _is_loaded_signed(argument: BlockArgument) -> bool:
    return llvm.SExtOp in map(type, users_of(argument)) and _is_loaded(argument)


def _widens_cheaply(value: SSAValue, argument: BlockArgument, cfg: CFG) -> bool:
    """An earlier argument is extended outside the loop, or is to be widened in its turn."""
    if isinstance(value, BlockArgument):
        return cfg.number[value.block] <= cfg.number[argument.block]
    return type(value.owner) in (llvm.ConstantOp, llvm.LoadOp)


def _word(value: SSAValue, signed: bool, emit: build.Emitter) -> SSAValue:
    if (number := integer_of(value)) is not None:
        wrap = folding.signed if signed else folding.unsigned
        return emit.constant(wrap(number, all_bits(value).bit_length()), i32)
    word = _uncut(value)
    return word if word is not None and word.type == i32 else emit.resize(value, i32, signed)


class MaskInsteadOfCutting(Pattern):
    """A zero extension of a truncation is a mask, which a shift before it may take in."""

    roots = (llvm.ZExtOp,)

    def rewrite(self, op: llvm.ZExtOp, rewriter: Rewriter) -> None:
        (narrow,) = operands_of(op)
        if (whole := _uncut(narrow)) is not None and _is_narrow(narrow.type):
            emit = PatternEmitter.ahead_of(op)
            masked = emit.binary(llvm.AndOp, whole, all_bits(narrow))
            _replace(op, emit.resize(masked, op.res.type), rewriter)


@dataclass(eq=False, repr=False)
class DropIdleMask(Pattern):
    """A mask goes if it clears no bit that can be set."""

    roots = (llvm.AndOp,)

    possible: PossibleBits

    def rewrite(self, op: llvm.AndOp, rewriter: Rewriter) -> None:
        masked, second = operands_of(op)
        if (mask := integer_of(second)) is not None and not self.possible.of(masked) & ~mask:
            _replace(op, masked, rewriter)


@dataclass(eq=False, repr=False)
class CompareUncut(Pattern):
    """A truncation that loses no bit need not be extended again to be compared with a constant."""

    roots = (llvm.ICmpOp,)

    possible: PossibleBits

    def rewrite(self, op: llvm.ICmpOp, rewriter: Rewriter) -> None:
        whole, number, predicate = _uncut(op.lhs), integer_of(op.rhs), build.predicate_of(op)
        if whole is None or number is None or predicate[0] == "s" or not _is_narrow(op.lhs.type):
            return
        if self.possible.of(whole) <= all_bits(op.lhs):
            emit = PatternEmitter.ahead_of(op)
            _replace(op, emit.compare(predicate, whole, number & all_bits(op.lhs)), rewriter)


@dataclass(eq=False, repr=False)
class ShiftInZeros(Pattern):
    """A signed shift of a number that is not negative is unsigned, which leaves more known."""

    roots = (llvm.AShrOp,)

    possible: PossibleBits

    def rewrite(self, op: llvm.AShrOp, rewriter: Rewriter) -> None:
        if all_bits(op.lhs) and self.possible.is_nonnegative(op.lhs):
            rewriter.replace(op, build.binary(llvm.LShrOp, op.lhs, op.rhs))


@dataclass(eq=False, repr=False)
class DropUnseenBits(Pattern):
    """A mask, or the extension of a truncation, goes if nothing looks at the bits that it sets."""

    roots = (llvm.AndOp, *_EXTENSIONS)

    demanded: DemandedBits
    _reached: set[SSAValue] = field(default_factory=set[SSAValue], init=False)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        result, (first, *others) = op.results[0], operands_of(op)
        whole, kept = (first, integer_of(others[0])) if others else (_uncut(first), all_bits(first))
        if whole is None or kept is None or whole.type != result.type:
            return
        if not (seen := self.demanded.of(result)) or seen & ~kept:
            return
        self._drop_promises_after(result, rewriter)
        _replace(op, whole, rewriter)

    def _drop_promises_after(self, changed: SSAValue, rewriter: Rewriter) -> None:
        """They were made of other numbers. Where each bit is demanded, the value is as before."""
        pending = [changed]
        while pending:
            value = pending.pop()
            if value in self._reached or self.demanded.of(value) == all_bits(value):
                continue
            self._reached.add(value)
            for user in users_of(value):
                if PROMISES[type(user)] is not None:
                    drop_promises(user)
                    rewriter.notify_op_modified(user)
                pending += user.results
                for edge in edges_from(user.parent) if user.parent and successors_of(user) else ():
                    pairs = zip(edge.arguments, edge.target.args, strict=True)
                    pending += (argument for passed, argument in pairs if passed is value)


class LoadFewerBytes(Pattern):
    """A load whose only use keeps some of its bytes loads just those."""

    roots = (llvm.AndOp, llvm.LShrOp)

    def rewrite(self, op: Operation, rewriter: Rewriter) -> None:
        found = (moved_bytes(op, 1) if byte_count(op.results[0]) else None) or [None]
        if (first := found[0]) is None or not first.source.has_one_use():
            return
        load, count = first.source.owner, len(found) - found.count(None)
        if not isinstance(load, Operation) or not is_plain(load, llvm.LoadOp):
            return
        wanted = [Byte(first.source, first.position + at) for at in range(count)]
        if count not in (1, 2, 4) or count >= byte_count(first.source) or found[:count] != wanted:
            return
        if first.position % count:
            return
        emit, alignment = PatternEmitter.ahead_of(load), alignment_of(load, count)
        pointer = emit.offset(operands_of(load)[0], first.position)
        part = emit(build.load(pointer, build.integer_type(8 * count), min(alignment, count)))
        _replace(op, PatternEmitter.ahead_of(op).resize(part, op.results[0].type), rewriter)


class TrimBitsPass(FunctionPass):
    """Remove each mask and extension that changes no bit, or none that anything looks at, also
    through block arguments, and load only the bytes that are kept.

    It drops promises such as `nsw`, so it runs just before selection.
    """

    name = "ext-trim-bits"
    patterns = (
        PassWholeWords,
        MaskInsteadOfCutting,
        DropIdleMask,
        CompareUncut,
        ShiftInZeros,
        DropUnseenBits,
        LoadFewerBytes,
    )

    def run(self, function: Operation) -> None:
        body = function.regions[0]
        if any(map(_is_narrow, contents_of(function).types)):
            cfg = pruned_cfg(body)
            joins = [block for block in cfg.blocks[1:] if _has_narrow_argument(block)]
            # Twice: a loop's header is given what the last join in the loop has been given.
            apply_once([PassWholeWords(cfg)], map(terminator_of, joins * 2))
        ops = ops_among(function, _ROOTS)
        extensions = [op for op in ops if type(op) is llvm.ZExtOp and _may_change(op)]
        if apply_once([MaskInsteadOfCutting()], extensions):
            ops = ops_among(function, _ROOTS)
        candidates = [op for op in ops if _may_change(op)]
        if candidates:
            # One after the other, since a mask that nothing looks at may be why another is idle.
            possible = PossibleBits(pruned_cfg(body))
            apply_once(
                [each(possible) for each in (DropIdleMask, CompareUncut, ShiftInZeros)], candidates
            )
            apply_once([DropUnseenBits(DemandedBits())], candidates)
        apply_once([LoadFewerBytes()], reversed(ops_among(function, LoadFewerBytes.roots)))


def _may_change(op: Operation) -> bool:
    first, *others = operands_of(op)
    if (not others or type(op) is llvm.ICmpOp) and _uncut(first) is None:
        return False
    return not others or integer_of(others[0]) is not None
