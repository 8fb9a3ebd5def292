"""Moves to memrefs the tensors that loops, choices, branches and calls carry."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects import func
from xdsl.dialects.builtin import ArrayAttr, DenseArrayBase, FunctionType, i32
from xdsl.ir import Attribute, Operation, SSAValue

from ...analysis.cfg import edges_from, regions_in
from ...analysis.tensors import is_tensor, mentions_tensors
from ...analysis.tensors.in_place import EXITS, LOOPS
from ...analysis.tensors.lifetimes import CHOICES
from ...analysis.tensors.signatures import parameter_attributes
from ...diagnostics.ir import placed_at
from ...ir import links
from ...rewriting import Pattern, Rewriter, current_rewriter
from ..ssa.edit.edges import pruned_cfg, split_edge
from .buffers import Buffers, buffer_type
from .building import Values
from .conversion import Conversion, Progress, rebuilt


class IsolateEdges(Pattern):
    """Gives each edge of a conditional branch a block, in which buffers can be copied and freed."""

    roots = (func.FuncOp,)
    is_required = True

    def rewrite(self, op: func.FuncOp, rewriter: Rewriter) -> None:
        for region in regions_in(op):
            if region.first_block is region.last_block:
                continue
            for block in pruned_cfg(region).blocks:
                for edge in edges_from(block):
                    if edge.terminator.name != "cf.br":
                        split_edge(edge)


def parameter_types(function: func.FuncOp) -> list[Attribute]:
    return [
        buffer_type(type_, parameter_attributes(function, at).get("bufferization.buffer_layout"))
        for at, type_ in enumerate(function.function_type.inputs)
    ]


@dataclass(eq=False, repr=False)
class BufferizeFunction(Pattern):
    """Gives memref types to a function's signature, and to the arguments of its blocks."""

    progress: Progress

    roots = (func.FuncOp,)
    is_required = True

    def rewrite(self, op: func.FuncOp, rewriter: Rewriter) -> None:
        handed_back, outputs = self.progress.signature.handed_back, op.function_type.outputs.data
        kept = [at for at in range(len(outputs)) if at not in handed_back]
        with placed_at(op):
            inputs = parameter_types(op)
            op.function_type = FunctionType.from_lists(
                inputs, [buffer_type(outputs[at]) for at in kept]
            )
            if op.res_attrs is not None:
                op.res_attrs = ArrayAttr([op.res_attrs.data[at] for at in kept])
            rewriter.notify_op_modified(op)
            if op.is_declaration:
                return
            for argument, type_ in zip(op.args, inputs, strict=True):
                if argument.type != type_:
                    rewriter.replace_value_with_new_type(argument, type_)
            for each in self.progress.plan.received:
                owned = rewriter.replace_value_with_new_type(each, buffer_type(each.type))
                self.progress.owned.append(owned)
            for each in _function_values(op):
                rewriter.replace_value_with_new_type(each, buffer_type(each.type))


def _function_values(function: func.FuncOp) -> list[SSAValue]:
    """Those whose types mention tensors."""
    values: list[SSAValue] = [each for op in function.body.walk() for each in op.results]
    for region in regions_in(function):
        values += (each for block in region.blocks for each in block.args)
    return [v for v in values if isinstance(v.type, FunctionType) and mentions_tensors(v.type)]


class Carrier(Conversion):
    def passed(self, op: Operation, operands: Values, buffers: Buffers) -> Operation:
        """Rebuild the op without what is tied. The rest is handed over, and its results owned."""
        plan = self.progress.plan
        handed_over, kept, handovers = plan.handed_over.get(op, {}), list[SSAValue](), list[int]()
        for at, operand in enumerate(operands):
            if at in handed_over:
                handovers.append(len(kept))
                kept.append(buffers.as_type(operand, buffer_type(handed_over[at])))
            elif at not in plan.dropped.get(op, ()):
                kept.append(operand)
        results = [each for each in op.results if each not in plan.tied]
        made = rebuilt(op, kept, [buffer_type(each.type) for each in results])
        if handovers:
            self.progress.handovers[made] = handovers
        pairs = zip(results, made.results, strict=True)
        self.progress.owned += (new for old, new in pairs if is_tensor(old))
        return made

    def results(self, op: Operation, made: Operation, sources: Values) -> Values:
        """Each tied result is one of `sources`."""
        tied, others = self.progress.plan.tied, iter(made.results)
        return [sources[tied[each]] if each in tied else next(others) for each in op.results]


class BufferizeTerminator(Carrier):
    """Passes on only the buffers that change owners."""

    names = (*EXITS, "cf.br")

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        self.progress.yielded[op.parent_op()] = operands
        self.passed(op, operands, buffers)
        return []


class BufferizeChoice(Carrier):
    """Has no result for a tensor that all its regions leave in one buffer."""

    names = tuple(CHOICES)

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        yielded = self.progress.yielded.get(op, ())
        return self.results(op, self.passed(op, operands, buffers), yielded)


class BufferizeLoop(Carrier):
    """Does not carry a tensor that stays in one buffer."""

    names = LOOPS

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        tied, made = self.progress.plan.tied, self.passed(op, operands, buffers)
        for block in (region.block for region in made.regions):
            for argument in block.args:
                if argument in tied:
                    current_rewriter().replace_all_uses_with(argument, operands[tied[argument]])
            links.set_block_arguments(block, [each for each in block.args if each not in tied])
        if isinstance(segments := made.properties.get("operandSegmentSizes"), DenseArrayBase):
            *bounds, _ = map(int, segments.get_values())
            sizes = [*bounds, len(made.operands) - sum(bounds)]
            made.properties["operandSegmentSizes"] = DenseArrayBase.from_list(i32, sizes)
        return self.results(op, made, operands)


class BufferizeCall(Carrier):
    """Lends the arguments, and owns the results but for those that are arguments handed back."""

    names = ("func.call", "func.call_indirect")

    def convert(self, op: Operation, operands: Values, buffers: Buffers) -> Values:
        pairs = [*zip(operands, self._operand_types(op), strict=True)]
        arguments = [a if a.type == type_ else buffers.as_type(a, type_) for a, type_ in pairs]
        made = self.passed(op, arguments, buffers)
        if isinstance(op, func.CallOp):
            callee = self.progress.program.signatures[op.callee.string_value()]
            for at in sorted(callee.written.intersection(callee.handed_back.values())):
                if buffers.must_copy(*pairs[at]):
                    buffers.copy(arguments[at], operands[at])
        return self.results(op, made, operands)

    def _operand_types(self, op: Operation) -> Sequence[Attribute]:
        if isinstance(op, func.CallOp):
            callee = self.progress.program.signatures[op.callee.string_value()]
            return parameter_types(callee.function)
        type_ = op.operand_types[0]
        assert isinstance(type_, FunctionType)
        return [type_, *type_.inputs]


PATTERNS = (BufferizeTerminator, BufferizeChoice, BufferizeLoop, BufferizeCall)
