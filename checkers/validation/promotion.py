"""Turns small local objects whose addresses go nowhere, such as spill slots, into variables."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from .graph import Graph
from .nodes import MEMORY, Kind, Node, Object, Storage
from .program import Assign, Block, Load, Program, Statement, Store, expressions_of

_MOST_BYTES = 64


class _Part(NamedTuple):
    target: Object
    start: int
    stop: int


def promote(graph: Graph, programs: Sequence[Program]) -> list[set[Object]]:
    """One must qualify in all the programs. For each, gives the local objects that stay memory."""
    blocks = [_blocks_of(program) for program in programs]
    staying = {
        each.data
        for block in (block for own in blocks for block in own)
        for expression in _other_uses(graph, block)
        for each in graph.steps(expression)
        if each.kind is Kind.ADDRESS
    }
    staying.update(
        each.data
        for program in programs
        for value in program.inputs.values()
        for each in graph.steps(value)
        if each.kind is Kind.ADDRESS
    )
    statements = [each for own in blocks for block in own for each in block.statements]
    parts = {each: _part_accessed(graph, each) for each in statements}
    promoted = {each: part for each, part in parts.items() if part and part.target not in staying}
    pieces = _pieces(promoted.values())
    for block in (block for own in blocks for block in own):
        block.statements = [
            new
            for each in block.statements
            for new in (
                _promoted(graph, each, promoted[each], pieces) if each in promoted else [each]
            )
        ]
    return [{each for block in own for each in _locals_in(graph, block)} for own in blocks]


def _blocks_of(program: Program) -> list[Block]:
    blocks, seen = [program.entry], {program.entry}
    for block in blocks:
        for target, _ in block.edges():
            if target not in seen:
                seen.add(target)
                blocks.append(target)
    return blocks


def _width_of(access: Load | Store) -> int:
    return (access.variable if isinstance(access, Load) else access.value).width


def _part_accessed(graph: Graph, statement: Statement) -> _Part | None:
    """If it is a plain access within an object that is small and local."""
    if not isinstance(statement, Load | Store):
        return None
    base, offset = graph.split(statement.address)
    if base.kind is not Kind.ADDRESS or (target := base.data).storage is not Storage.LOCAL:
        return None
    if not target.size or target.size > _MOST_BYTES:
        return None
    if isinstance(statement, Load) and _width_of(statement) == MEMORY:
        return None
    part = _Part(target, offset, offset + _width_of(statement) // 8)
    return part if part.start >= 0 and part.stop <= target.size else None


def _other_uses(graph: Graph, block: Block) -> Iterator[Node]:
    for statement in block.statements:
        if _part_accessed(graph, statement) is None:
            yield from expressions_of(statement)
        elif isinstance(statement, Store):
            yield statement.value
    yield from expressions_of(block.exit)
    yield from (value for edge in block.edges() for _, value in edge.moves)


def _pieces(parts: Iterable[_Part]) -> Mapping[Object, list[_Part]]:
    """Each object in as many pieces as leave every access within one."""
    pieces: dict[Object, list[_Part]] = defaultdict(list)
    for part in sorted(parts, key=lambda each: each.start):
        own = pieces[part.target]
        if own and part.start < own[-1].stop:
            own[-1] = own[-1]._replace(stop=max(own[-1].stop, part.stop))
        elif part.stop > part.start:
            own.append(part)
    return pieces


def _promoted(
    graph: Graph, access: Statement, part: _Part, pieces: Mapping[Object, list[_Part]]
) -> Iterator[Statement]:
    assert isinstance(access, Load | Store)
    for piece in pieces[part.target]:
        whole = graph.variable(piece, 8 * (piece.stop - piece.start))
        low = 8 * (part.start - piece.start)
        if _width_of(access) == MEMORY:
            yield Assign(access.op, whole, graph.undefined(whole.width))
        elif not 0 <= low < whole.width:
            continue
        elif isinstance(access, Load):
            yield Assign(access.op, access.variable, graph.extract(whole, low, _width_of(access)))
        else:
            yield Assign(access.op, whole, graph.insert(whole, low, access.value))


def _locals_in(graph: Graph, block: Block) -> Iterator[Object]:
    for step in (*block.statements, block.exit):
        for expression in expressions_of(step):
            for each in graph.steps(expression):
                if each.kind is Kind.ADDRESS and each.data.storage is Storage.LOCAL:
                    yield each.data
