"""The tree of an `affine.for` or an `scf.for`."""

from collections.abc import Sequence

from xdsl.dialects.builtin import (
    AffineMapAttr,
    IndexType,
    IntegerAttr,
    MemRefType,
    UnrankedMemRefType,
)
from xdsl.ir import Block, Operation, SSAValue
from xdsl.ir.affine import (
    AffineBinaryOpExpr,
    AffineBinaryOpKind,
    AffineConstantExpr,
    AffineDimExpr,
    AffineMap,
    AffineSymExpr,
)
from xdsl.utils.hints import isa

from ...dialects.interfaces import integer_of
from ...dialects.interfaces.control import read_sizes
from ...ir import ops_of
from ..polynomial import Polynomial
from .tree import (
    Access,
    Body,
    Carried,
    Compute,
    Loop,
    Nest,
    Node,
    Size,
    accesses_in,
    number,
    used,
    variable,
)

LOOPS = ("affine.for", "scf.for")
MOST_LOOPS = 12
"""One inside another."""
MOST_OPS = 400
_MOST_ACCESSES = 96
"""The dependence test takes them in pairs."""
_LARGEST_FACTOR = 1 << 31
"""Beyond this, a polynomial that wraps may not be the number that it seems."""
_COMPUTING = ("arith.", "math.", "index.", "complex.", "affine.apply", "affine.min", "affine.max")
ASSOCIATIVE = frozenset(
    f"arith.{name}"
    for name in """addi muli andi ori xori maxsi maxui minsi minui
        maximumf minimumf maxnumf minnumf""".split()  # noqa: SIM905
)
ROUNDING = frozenset({"arith.addf", "arith.subf", "arith.mulf"})
"""The ways to combine whose result depends on the order only by its rounding."""


class Irregular(Exception):
    """Code has no tree. The text says why."""


def _is_memref(value: SSAValue) -> bool:
    return isinstance(value.type, MemRefType | UnrankedMemRefType)


def only_computes(op: Operation) -> bool:
    return op.name.startswith(_COMPUTING) and not any(map(_is_memref, op.results))


def evaluated(map_: AffineMap, operands: Sequence[Polynomial]) -> tuple[Polynomial, ...]:
    """The results of a map. `operands` are its dimensions, and then its symbols."""
    if len(operands) != map_.num_dims + map_.num_symbols:
        raise Irregular("a map lacks operands")
    stack: list[Polynomial] = []
    for node in (node for result in map_.results for node in result.post_order()):
        if isinstance(node, AffineBinaryOpExpr):
            rhs, lhs = stack.pop(), stack.pop()
            if node.kind not in (AffineBinaryOpKind.Add, AffineBinaryOpKind.Mul):
                raise Irregular("a bound or a subscript divides")
            stack.append(_linear(lhs + rhs if node.kind is AffineBinaryOpKind.Add else lhs * rhs))
        elif isinstance(node, AffineConstantExpr):
            stack.append(_linear(number(node.value)))
        elif isinstance(node, AffineDimExpr):
            stack.append(operands[node.position])
        elif isinstance(node, AffineSymExpr):
            stack.append(operands[map_.num_dims + node.position])
    return tuple(stack)


def _linear(index: Polynomial) -> Polynomial:
    if index.degree > 1 or any(abs(each) >= _LARGEST_FACTOR for each in index.terms.values()):
        raise Irregular("a bound or a subscript is not linear")
    return index


def nest_of_loop(op: Operation) -> Nest:
    """Of one without results."""
    reader = _Reader()
    root = reader.loop(op, 1)
    if len(accesses_in([root])) > _MOST_ACCESSES:
        raise Irregular("it has too many accesses")
    return Nest(root, reader.sizes)


class _Reader:
    def __init__(self) -> None:
        self.sizes: dict[SSAValue, list[Size]] = {}
        self._inside: set[SSAValue] = set()
        self._indices: dict[SSAValue, Polynomial] = {}
        self._ops_left = MOST_OPS

    def loop(self, op: Operation, depth: int) -> Loop:
        if depth > MOST_LOOPS or len(op.regions[0].blocks) != 1:
            raise Irregular("it is too deep")
        block = op.regions[0].block
        counter, *arguments = block.args
        if op.name == "affine.for":
            lowers, uppers, _ = read_sizes(op.properties["operandSegmentSizes"])
            lower = self._mapped(op, "lowerBoundMap", op.operands[:lowers])
            upper = self._mapped(op, "upperBoundMap", op.operands[lowers : lowers + uppers])
            step = stated.value.data if isa(stated := op.properties["step"], IntegerAttr) else None
        else:
            lower, upper = (self._index(op.operands[0]),), (self._index(op.operands[1]),)
            step = None if op.get_attr_or_prop("unsignedCmp") else integer_of(op.operands[2])
        if not (lower and upper and step and step > 0 and isinstance(counter.type, IndexType)):
            raise Irregular("a loop does not count up by a constant")
        self._inside.update((*block.args, *op.results))
        self._indices[counter] = variable(counter)
        following = block.last_op.operands if block.last_op else ()
        initial = op.operands[len(op.operands) - len(arguments) :]
        carried = tuple(map(Carried, arguments, initial, following, op.results))
        if any(map(_is_memref, arguments)):
            raise Irregular("a loop carries a memref")
        return Loop(counter, lower, upper, self._body(block, depth), step, carried)

    def _body(self, block: Block, depth: int) -> Body:
        """Without the arithmetic that only bounds and subscripts need."""
        *ops, end = ops_of(block)
        nodes = [node for op in ops if (node := self._node(op, depth))]
        wanted, kept = set(end.operands), list[Node]()
        for node in reversed(nodes):
            if not isinstance(node, Compute) or not wanted.isdisjoint(node.op.results):
                wanted |= used([node])
                kept.append(node)
        return tuple(reversed(kept))

    def _node(self, op: Operation, depth: int) -> Node | None:
        self._ops_left -= 1
        if self._ops_left < 0:
            raise Irregular("it is too long")
        self._inside.update(op.results)
        if op.name in LOOPS:
            return self.loop(op, depth + 1)
        if op.name in ("affine.load", "memref.load"):
            return self._access(op, op.results[0], *op.operands)
        if op.name in ("affine.store", "memref.store"):
            return self._access(op, *op.operands)
        if op.name == "memref.dim" and isa(type_ := op.operands[0].type, MemRefType):
            axis, (size,) = integer_of(op.operands[1]), op.results
            if axis is not None and 0 <= axis < type_.get_num_dims():
                self.sizes[size], self._indices[size] = [Size(op.operands[0], axis)], variable(size)
                return None
        if not only_computes(op):
            raise Irregular(f"it holds '{op.name}'")
        self._follow(op)
        return Compute(op)

    def _follow(self, op: Operation) -> None:
        """Note the polynomial of an op's result, if it has one."""
        if op.result_types != (IndexType(),):
            return
        try:
            operands = [self._index(each) for each in op.operands]
            match op.name:
                case "affine.apply":
                    index = self._mapped(op, "map", op.operands)[0]
                case "arith.addi" | "index.add":
                    index = operands[0] + operands[1]
                case "arith.subi" | "index.sub":
                    index = operands[0] - operands[1]
                case "arith.muli" | "index.mul":
                    index = operands[0] * operands[1]
                case _:
                    return
            self._indices[op.results[0]] = _linear(index)
        except Irregular:
            return  # It matters only if a bound or a subscript asks.

    def _index(self, value: SSAValue) -> Polynomial:
        if value in self._indices:
            return self._indices[value]
        if (known := integer_of(value)) is not None:
            return _linear(number(known))
        if value in self._inside or not isinstance(value.type, IndexType):
            raise Irregular("a bound or a subscript is not affine")
        return variable(value)

    def _mapped(
        self, op: Operation, name: str, operands: Sequence[SSAValue]
    ) -> tuple[Polynomial, ...]:
        indices = tuple(map(self._index, operands))
        map_ = op.properties.get(name)
        return evaluated(map_.data, indices) if isinstance(map_, AffineMapAttr) else indices

    def _access(
        self, op: Operation, value: SSAValue, array: SSAValue, *indices: SSAValue
    ) -> Access:
        subscripts = self._mapped(op, "map", indices)
        if not isa(array.type, MemRefType) or array.type.get_num_dims() != len(subscripts):
            raise Irregular("an access lacks subscripts")
        if "alignment" in op.properties or "alignment" in op.attributes:
            raise Irregular("an access states its alignment")
        if _is_memref(value):
            raise Irregular("it holds an array of memrefs")
        return Access(array, subscripts, value, is_store=not op.results)
