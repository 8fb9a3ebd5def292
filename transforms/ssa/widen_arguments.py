"""Variables of 8 and 16 bits, kept as the words that C computes with."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from xdsl.dialects.builtin import i32
from xdsl.ir import Block, BlockArgument, Operation, OpResult, SSAValue

from ...analysis.cfg import CFG, Edge, edges_into
from ...analysis.loops import LoopForest, loops_of
from ...dialects.interfaces import Operator as Op
from ...dialects.interfaces import (
    defining_operator,
    effects_of,
    integer_of,
    operands_if,
    operator_of,
    width_of,
)
from ...ir import block_of, ops_of, users_of
from ...rewriting import Rewriter
from ...rewriting.planned import FunctionRewrite
from ...rewriting.ssa import edit_arguments
from .edit.builder import Builder
from .edit.edges import keep_arguments, pruned_cfg
from .function_pass import FunctionPass


@dataclass(eq=False, repr=False)
class WidenArguments(FunctionRewrite[Operation]):
    """Replaces narrow block arguments with their extensions to 32 bits."""

    extensions: dict[BlockArgument, Op]
    _wide: dict[tuple[SSAValue, Op], SSAValue] = field(default_factory=dict)

    def carry_out(self, rewriter: Rewriter) -> None:
        builder, by_block = Builder(self.function.regions[0]), dict[Block, list[BlockArgument]]()
        for narrow, extension in self.extensions.items():
            block = narrow.block
            by_block.setdefault(block, []).append(narrow)
            wide = rewriter.insert_block_argument(block, len(block.args), i32)
            self._wide[narrow, extension] = wide

        def with_wide_values(edge: Edge, values: list[SSAValue]) -> list[SSAValue]:
            wanted = ((values[each.index], self.extensions[each]) for each in by_block[edge.target])
            return values + [self._extended(*each, builder) for each in wanted]

        edit_arguments(by_block, with_wide_values)
        for narrow, extension in self.extensions.items():
            _use_wide(narrow, self._wide[narrow, extension], extension, builder, rewriter)
        keep_arguments(
            {b: [each.index for each in b.args if each not in self.extensions] for b in by_block}
        )

    def _extended(self, value: SSAValue, extension: Op, builder: Builder) -> SSAValue:
        """Right where the value is made, so that a load can do it for nothing."""
        if defining_operator(value) is Op.UNDEF:
            return builder.constant(0, i32)
        if (value, extension) not in self._wide:
            builder.before(_first_op_after(value, builder))
            self._wide[value, extension] = builder.resize(value, i32, extension)
        return self._wide[value, extension]


def _first_op_after(value: SSAValue, builder: Builder) -> Operation:
    if isinstance(value, OpResult):
        assert value.op.next_op is not None
        return value.op.next_op
    block = block_of(value)
    assert block is not None
    return builder.after_pool() if block.prev_block is None else ops_of(block)[0]


def _use_wide(
    narrow: BlockArgument, wide: SSAValue, extension: Op, builder: Builder, rewriter: Rewriter
) -> None:
    for user in dict.fromkeys(users_of(narrow)):
        if operator_of(user) is extension:
            resized = builder.before(user).resize(wide, user.results[0].type, extension)
            rewriter.replace(user, (), [resized])
        elif user.results and (step := _step_from(narrow, user.results[0])) is not None:
            total = builder.before(user).compute(Op.ADD, wide, step)
            rewriter.replace(user, (), [builder.resize(total, narrow.type, extension)])
    low_bits = builder.before(_first_op_after(wide, builder)).resize(wide, narrow.type, extension)
    rewriter.replace_all_uses_with(narrow, low_bits)


class WidenArgumentsPass(FunctionPass):
    """Keep a variable of 8 or 16 bits extended to 32, if its uses would extend it.

    It is then extended where it is set. Often `ssa-ranges` finds that needless, as for a counter
    that stays below its bound, and the loop passes then see a counter like any other.
    """

    name = "ssa-widen-arguments"
    patterns = (WidenArguments,)

    def run(self, function: Operation) -> None:
        if extensions := _extensions(pruned_cfg(function.regions[0])):
            WidenArguments(function, extensions).apply()


def _extensions(cfg: CFG) -> dict[BlockArgument, Op]:
    """The arguments that are extended, and those that feed them."""
    narrow = [a for block in cfg.blocks[1:] for a in block.args if width_of(a.type) in (8, 16)]
    allowed = {each for each in narrow if _may_widen(each, loops_of(cfg))}
    found: dict[BlockArgument, Op] = {}
    for argument in filter(allowed.__contains__, narrow):
        uses = Counter(map(operator_of, users_of(argument)))
        if uses[Op.ZEXT] or uses[Op.SEXT]:
            found[argument] = Op.SEXT if uses[Op.SEXT] > uses[Op.ZEXT] else Op.ZEXT
    pending = list(found)
    while pending:
        for source in _sources(argument := pending.pop()):
            if isinstance(source, BlockArgument) and source in allowed and source not in found:
                found[source] = found[argument]
                pending.append(source)
    return found


def _sources(argument: BlockArgument) -> list[SSAValue]:
    return [edge.arguments[argument.index] for edge in edges_into(argument.block)]


def _has_room_after(value: SSAValue) -> bool:
    """Not the result of a terminator, nor an argument of a block that an exception enters."""
    if isinstance(value, BlockArgument):
        return all(edge.can_split for edge in edges_into(value.block))
    return isinstance(value, OpResult) and value.op.next_op is not None


def _may_widen(argument: BlockArgument, loops: LoopForest) -> bool:
    """What may be a reduction stays narrow, since more of its lanes then fit in a vector."""
    sources = _sources(argument)
    if not all(map(_has_room_after, (argument, *sources))):
        return False
    loop = loops.loop_of(argument.block)
    if loop is None or loop.header is not argument.block or loop.children:
        return True
    if len(loop.exit_edges) > 1 or any(_step_from(argument, each) for each in sources):
        return True
    return any(effects_of(op).observable for block in loop.blocks for op in ops_of(block))


def _step_from(argument: SSAValue, value: SSAValue) -> int | None:
    """The constant that is added to `argument` to give `value`, perhaps in a wider type."""
    (value,) = operands_if(value, Op.TRUNC) or (value,)
    if (terms := operands_if(value, Op.ADD)) is None:
        return None
    source, step, *_ = terms
    (source,) = operands_if(source, Op.ZEXT) or operands_if(source, Op.SEXT) or (source,)
    return integer_of(step) if source is argument else None
