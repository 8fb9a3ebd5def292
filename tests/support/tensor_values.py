"""Runs the programs of `random_tensors` with tensors as values, which are never changed.

MLIR's own bufferiser crashes on some of them, as on any loop of branches.
"""

import numpy as np
from lowerdeck.analysis.cfg import Edge
from lowerdeck.analysis.tensors.slices import slice_of
from lowerdeck.dialects.linalg.generic import generic_of, is_structured

_PURE = {
    "arith.addi": lambda a, b: a + b,
    "arith.remui": lambda a, b: a % b,
    "arith.select": lambda condition, a, b: a if condition else b,
    "tensor.cast": lambda tensor: tensor,
    "tensor.dim": lambda tensor, axis: tensor.shape[axis],
    "tensor.extract": lambda tensor, at: tensor[at],
    "tensor.expand_shape": lambda tensor: tensor.reshape(2, -1),
    "tensor.collapse_shape": lambda tensor: tensor.ravel(),
}


def updated(tensor, where, value):
    tensor = tensor.copy()
    tensor[where] = value
    return tensor


class Run:
    def __init__(self, module):
        self.functions = {op.sym_name.data: op for op in module.ops}
        self.values, self.lines = {}, [[]]
        self.region(self.functions["test"].body, [])
        self.lines = [" ".join(each) for each in self.lines[:-1]]

    def region(self, region, arguments):
        """Gives the operands of the terminator that leaves it."""
        block = region.first_block
        while True:
            self.values.update(zip(block.args, arguments, strict=True))
            *ops, last = block.ops
            for op in ops:
                results = self.op(op, *map(self.values.get, op.operands))
                self.values.update(zip(op.results, results, strict=True))
            if not last.successors:
                return [self.values[each] for each in last.operands]
            edge = Edge(last, int(last.name == "cf.cond_br" and not self.values[last.cond]))
            block, arguments = edge.target, [self.values[each] for each in edge.arguments]

    def part(self, op):
        offset, size, stride = (self.values.get(each, each) for (each,) in slice_of(op))
        return slice(offset, offset + size * stride, stride)

    def op(self, op, *xs):
        if op.name in _PURE:
            return [_PURE[op.name](*xs)]
        if is_structured(op):
            generic, result = generic_of(op), xs[-1].copy()
            for i in range(len(result)):
                pairs = zip(xs, generic.maps, strict=True)
                elements = [np.asarray(x)[tuple(map_.eval([i], []))] for x, map_ in pairs]
                (result[i],) = self.region(op.regions[0], elements)
            return [result]
        match op.name:
            case "arith.constant":
                is_tensor = hasattr(op.value, "get_values")
                return [np.array(op.value.get_values()) if is_tensor else op.value.value.data]
            case "arith.cmpi":
                return [xs[0] < xs[1] if op.predicate.value.data else xs[0] == xs[1]]
            case "tensor.empty":
                return [np.zeros(xs or op.tensor.type.get_shape(), np.int64)]
            case "tensor.insert":
                return [updated(xs[1], xs[2:], xs[0])]
            case "tensor.extract_slice":
                return [xs[0][self.part(op)]]
            case "tensor.insert_slice":
                return [updated(xs[1], self.part(op), xs[0])]
            case "func.call":
                return self.call(op.callee.string_value(), xs)
            case "scf.if":
                return self.region(op.regions[0 if xs[0] else 1], [])
            case "scf.index_switch":
                return self.region(op.regions[xs[0] + 1 if xs[0] < 2 else 0], [])
        return self.loop(op, xs)

    def loop(self, op, state):
        if op.name == "scf.while":
            while (passed := self.region(op.regions[0], state))[0]:
                state = self.region(op.regions[1], passed[1:])
            return passed[1:]
        if op.name == "scf.forall":
            (result,), (insert,) = state, op.regions[0].block.last_op.regions[0].ops
            for i in range(2):
                self.region(op.regions[0], [i, *state])
                result = updated(result, self.part(insert), self.values[insert.source])
            return [result]
        if op.name == "scf.for":
            counters, state = range(*state[:3]), state[3:]
        else:
            counters = range(op.upperBoundMap.data.results[0].value)
        for i in counters:
            state = self.region(op.regions[0], [i, *state])
        return state

    def call(self, name, arguments):
        if name == "print_integer":
            self.lines[-1].append(str(arguments[0]))
        elif name == "end_line":
            self.lines.append([])
        else:
            return self.region(self.functions[name].body, arguments)
        return []
