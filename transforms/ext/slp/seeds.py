"""The roots from which trees grow: stores to neighbouring elements, and the terms of a sum."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce

from xdsl.dialects import llvm
from xdsl.dialects.builtin import i1
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from ....analysis.addresses import address_of
from ....analysis.aliasing import Aliasing
from ....diagnostics.remarks import Remarks
from ....dialects import ext
from ....dialects.ext import Reduction, build
from ....dialects.ext.fast_math import flags_on
from ....dialects.ext.lanes import lane_bits
from ....dialects.interfaces import effects_of, operator_of
from ....ir import operands_of
from ....rewriting import Rewriter
from ....rewriting.planned import PlannedRewrite
from ..emitter import PatternEmitter
from ..vectorize.body import LANES, is_plain_access
from ..vectorize.costs import cost_of, price_of
from ..vectorize.invariants import StandIns
from ..vectors.computing import joined
from ..vectors.unit import VectorUnit
from .trees import Pack, Site, Tree, alignment_of, kind_of

_LEAST_GAIN = 2
_MOST_TERMS = 32
_FEWEST_TERMS = 4
_SUMS = {each.value: each for each in Reduction}


@dataclass(frozen=True)
class Surroundings:
    unit: VectorUnit
    get_aliasing: Callable[[], Aliasing]
    remarks: Remarks

    @property
    def aliasing(self) -> Aliasing:
        """Few blocks have a seed, and the first use reads the whole program."""
        return self.get_aliasing()


@dataclass(eq=False, repr=False)
class _PackTree(PlannedRewrite):
    """It fires only if the vector code costs less than the scalar ops that it replaces."""

    around: Surroundings
    ops: Sequence[Operation]
    """Those that go in any case, the last in the block first."""

    @property
    def root(self) -> Operation:
        return self.ops[0]

    @abstractmethod
    def _finish(self, site: Site, vector: SSAValue) -> Sequence[SSAValue]:
        """Does with the roots' vector what `ops` did. Gives what stands for the root's results."""

    def _replace(self, tree: Tree, top: Pack, subject: str, rewriter: Rewriter) -> None:
        unit, packs = self.around.unit, tree.packs.values()
        saved = sum(cost_of(op, unit) for op in tree.replaced(self.ops))
        cost = 1 + sum(each.least_cost for each in packs)
        if cost + _LEAST_GAIN <= saved and (type(top) is not Pack or top.inputs):
            cost = max(cost, self._trial(top))
        if cost + _LEAST_GAIN > saved:
            return
        verdict = f"are packed into a vector: they cost {cost}, down from {saved}"
        self.around.remarks.add(self.root, subject, verdict)
        site = Site(PatternEmitter.ahead_of(self.root), beside=PatternEmitter.ahead_of)
        results = self._finish(site, site.vector(top))
        operands = [each for op in self.ops for each in operands_of(op)]
        rewriter.replace(self.root, (), results)
        for op in self.ops[1:]:
            rewriter.erase(op)
        rewriter.erase_if_dead(
            each for each in operands if isinstance(each, OpResult) and each.op.parent is not None
        )

    def _trial(self, top: Pack) -> int:
        block = Block()
        outside = StandIns(block)
        site = Site(outside.emit, outside.value)
        block.add_op(build.ret(*self._finish(site, site.vector(top))))
        return price_of([block], block, self.around.unit).cost


@dataclass(eq=False, repr=False)
class PackStores(_PackTree):
    """Makes one vector store of those to neighbouring elements, and packs what they store."""

    stores: Sequence[Operation]
    """By rising address."""

    def carry_out(self, rewriter: Rewriter) -> None:
        tree = Tree(self.root, self.stores, self.around.aliasing)
        if all(self._can_sink(store, tree) for store in self.stores):
            values = [store.operands[0] for store in self.stores]
            top = tree.pack(values, values[0].type)
            self._replace(tree, top, f"{len(values)} stores", rewriter)

    def _can_sink(self, store: Operation, tree: Tree) -> bool:
        aliasing = self.around.aliasing
        location = aliasing.location(store)
        return (store in tree.age and location is not None) and not any(
            effects_of(op).observable
            or aliasing.may_read(op, location)
            or aliasing.may_write(op, location)
            for op in tree.between(store, self.root)
        )

    def _finish(self, site: Site, vector: SSAValue) -> Sequence[SSAValue]:
        alignment = alignment_of(self.stores, lane_bits(vector.type) // 8)
        site.emit.insert(build.store(vector, site.value(self.stores[0].operands[1]), alignment))
        return ()


@dataclass(eq=False, repr=False)
class PackTerms(_PackTree):
    """Computes like terms of a sum, a maximum or the like in lanes, and reduces those."""

    reduction: Reduction
    terms: Sequence[SSAValue]
    others: Sequence[SSAValue]

    def carry_out(self, rewriter: Rewriter) -> None:
        tree = Tree(self.root, (), self.around.aliasing)
        top = tree.pack(self.terms, self.terms[0].type)
        self._replace(tree, top, f"{len(self.terms)} terms", rewriter)

    def _finish(self, site: Site, vector: SSAValue) -> Sequence[SSAValue]:
        total = site.emit(ext.ReduceOp(self.reduction, vector, unordered=True))
        join = partial(joined, self.reduction, site.emit)
        return [reduce(join, map(site.value, self.others), total)]


def _counts(unit: VectorUnit, lane: Attribute) -> Sequence[int]:
    return unit.counts(lane) if lane in LANES and lane != i1 else ()


def pack_stores(ops: Sequence[Operation], around: Surroundings) -> None:
    """Of one block. Each run of neighbours is tried in the longest pieces first."""
    stores = [op for op in ops if type(op) is llvm.StoreOp]
    position: dict[Operation, int] = {op: at for at, op in enumerate(stores)}
    for run in _runs(stores):
        counts, at = _counts(around.unit, run[0].operands[0].type), 0
        while at < len(run) - 1:
            pieces = (run[at : at + count] for count in counts if at + count <= len(run))
            plans = (
                PackStores(around, sorted(each, key=position.__getitem__, reverse=True), each)
                for each in pieces
            )
            # After a failure, trying at each later store would cost a trial for every one.
            at += next((len(plan.stores) for plan in plans if plan.apply()), min(counts, default=1))


def _runs(stores: Sequence[llvm.StoreOp]) -> Iterator[list[Operation]]:
    """Stores to neighbouring elements, by rising address."""
    rows: list[dict[int, Operation]] = []
    latest: dict[Hashable, dict[int, Operation]] = {}
    for op in stores:
        value, pointer = operands_of(op)
        if is_plain_access(op) and value.type in LANES:
            address = address_of(pointer)
            row = latest.get(key := (address.variable_part, value.type))
            if row is None or address.constant in row:
                rows.append(row := {})
                latest[key] = row
            row[address.constant] = op
    for row in (each for each in rows if len(each) > 1):
        size = max(lane_bits(next(iter(row.values())).operands[0].type) // 8, 1)
        for start in sorted(row):
            if start - size not in row:
                end = start
                while end in row:
                    end += size
                yield [row[offset] for offset in range(start, end, size)]


def _reduction_of(op: Operation) -> Reduction | None:
    reduction = _SUMS.get(operator_of(op) or "")
    is_ordered = reduction and reduction.on_floats and FastMathFlag.REASSOC not in flags_on(op)
    return None if is_ordered else reduction


def _first_address(term: SSAValue) -> int:
    """Of the nearest load that it is computed from, by which like terms are put in order."""
    values = [term]
    for value in values:
        if type(value) is OpResult and len(values) < _MOST_TERMS:
            if type(value.op) is llvm.LoadOp:
                return address_of(value.op.ptr).constant
            values += operands_of(value.op)
    return 0


def pack_terms(ops: Sequence[Operation], around: Surroundings) -> None:
    """Of one block."""
    seen: set[Operation] = set()
    for root in reversed(ops):
        if root.parent is None or (reduction := _reduction_of(root)) is None or root in seen:
            continue
        joins, terms = [root], list[SSAValue]()
        for join in joins:
            for each in operands_of(join):
                op = each.op if type(each) is OpResult and each.has_one_use() else None
                if op is not None and op.parent is root.parent and _reduction_of(op) is reduction:
                    joins.append(op)
                else:
                    terms.append(each)
        seen.update(joins)
        if len(terms) >= _FEWEST_TERMS and _counts(around.unit, terms[0].type):
            alike: dict[Hashable, list[SSAValue]] = {}
            for term in terms:
                alike.setdefault(kind_of(term), []).append(term)
            chosen, *rest = sorted(alike.values(), key=len, reverse=True)
            if (count := min(1 << len(chosen).bit_length() - 1, _MOST_TERMS)) >= _FEWEST_TERMS:
                chosen.sort(key=_first_address)
                others = [*chosen[count:], *(term for each in rest for term in each)]
                PackTerms(around, joins, reduction, chosen[:count], others).apply()
