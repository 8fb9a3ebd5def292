"""Turns small local objects whose addresses go nowhere, such as spill slots, into variables."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from .graph import Graph
from .nodes import MEMORY, Kind, Node, Object, Storage
from .program import Assign, Block, Load, Program, Statement, Store, expressions_of

_MOST_BYTES = 64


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
    for block in (block for own in blocks for block in own):
        block.statements = [_promoted(graph, each, staying) for each in block.statements]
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


def _part_accessed(graph: Graph, statement: Statement) -> tuple[Object, int] | None:
    """The object and the offset, if it is a plain access within one that is small and local."""
    if not isinstance(statement, Load | Store):
        return None
    base, offset = graph.split(statement.address)
    if base.kind is not Kind.ADDRESS or (target := base.data).storage is not Storage.LOCAL:
        return None
    if not target.size or target.size > _MOST_BYTES:
        return None
    if isinstance(statement, Load) and _width_of(statement) == MEMORY:
        return None
    return (target, offset) if 0 <= offset <= target.size - _width_of(statement) // 8 else None


def _other_uses(graph: Graph, block: Block) -> Iterator[Node]:
    for statement in block.statements:
        if _part_accessed(graph, statement) is None:
            yield from expressions_of(statement)
        elif isinstance(statement, Store):
            yield statement.value
    yield from expressions_of(block.exit)
    yield from (value for edge in block.edges() for _, value in edge.moves)


def _promoted(graph: Graph, statement: Statement, staying: set[Object]) -> Statement:
    if (part := _part_accessed(graph, statement)) is None or part[0] in staying:
        return statement
    assert isinstance(statement, Load | Store)
    target, offset = part
    whole = graph.variable(target, 8 * (target.size or 0))
    if isinstance(statement, Load):
        value = graph.extract(whole, 8 * offset, _width_of(statement))
        return Assign(statement.op, statement.variable, value)
    if _width_of(statement) == MEMORY:
        return Assign(statement.op, whole, graph.undefined(whole.width))
    return Assign(statement.op, whole, graph.insert(whole, 8 * offset, statement.value))


def _locals_in(graph: Graph, block: Block) -> Iterator[Object]:
    for step in (*block.statements, block.exit):
        for expression in expressions_of(step):
            for each in graph.steps(expression):
                if each.kind is Kind.ADDRESS and each.data.storage is Storage.LOCAL:
                    yield each.data
