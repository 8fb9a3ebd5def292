"""A function as blocks of lines: the edits that LLVM IR and MIR have in common.

An edit marks instructions as removed and changes edges. `finish` then gives each value that has
lost its definition a stand-in.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from .paths import detours, reachable
from .program import Program, Reduction, Size


class StandIn(Enum):
    VARIABLE = auto()
    """An operand of the removed instruction, or another value that is there."""
    TRIVIAL = auto()
    """Zero, or an undefined value."""


@dataclass(eq=False)
class Instruction:
    text: str
    """Of a phi, what precedes the inputs."""
    inputs: dict[Block, str] | None = None
    """A phi's, by predecessor."""
    is_removed: bool = False


@dataclass(eq=False)
class Block:
    name: str
    instructions: list[Instruction] = field(default_factory=list[Instruction])
    successors: list[Block] = field(default_factory=list["Block"])

    def phi_inputs(self) -> Iterator[dict[Block, str]]:
        return (each.inputs for each in self.instructions if each.inputs is not None)


class Body(ABC):
    blocks: list[Block]

    def __init__(self) -> None:
        self._removed_blocks: list[Block] = []

    @abstractmethod
    def is_branch(self, instruction: Instruction) -> bool:
        """Whether it goes only with its edges."""

    @abstractmethod
    def is_stand_in(self, instruction: Instruction) -> bool: ...

    @abstractmethod
    def retarget(self, block: Block, targets: Mapping[Block, Block | None]) -> None:
        """Make the block's branches say where each edge goes now. `successors` is already new."""

    @abstractmethod
    def absorb(self, block: Block, successor: Block) -> None:
        """Get ready for the only successor's instructions to follow the block's."""

    @abstractmethod
    def replace_values(self, blocks: Sequence[Block], stand_in: StandIn) -> None:
        """Mend the uses of what is removed. `blocks` also has those that go."""

    def finish(self, stand_in: StandIn = StandIn.VARIABLE) -> None:
        live = reachable(self.blocks[0], lambda block: block.successors)
        self._drop([block for block in self.blocks if block not in live])
        for block in self.blocks:
            for inputs in block.phi_inputs():
                for source in [s for s in inputs if s not in live or block not in s.successors]:
                    del inputs[source]
        self.replace_values([*self.blocks, *self._removed_blocks], stand_in)
        for block in self.blocks:
            block.instructions = [each for each in block.instructions if not each.is_removed]

    def _drop(self, blocks: Sequence[Block]) -> None:
        gone = set(blocks)
        self.blocks = [block for block in self.blocks if block not in gone]
        self._removed_blocks += blocks
        for block in blocks:
            for instruction in block.instructions:
                instruction.is_removed = True

    def _redirect(self, block: Block, targets: Mapping[Block, Block | None]) -> None:
        block.successors = [*dict.fromkeys(each for each in targets.values() if each is not None)]
        self.retarget(block, targets)

    def remove_blocks(self, blocks: Sequence[Block]) -> None:
        gone = set(blocks)
        ways = detours(blocks, lambda block: block.successors)
        self._drop(blocks)
        for block in self.blocks:
            if gone.isdisjoint(block.successors):
                continue
            targets: dict[Block, Block | None] = {}
            for old in block.successors:
                targets[old] = None if old in gone else old
                if (way := ways.get(old)) is not None:
                    targets[old] = way.target
                    for inputs in way.target.phi_inputs():
                        inputs.setdefault(block, inputs.get(way.last, ""))
            self._redirect(block, targets)

    def remove_edges(self, edges: Sequence[tuple[Block, Block]]) -> None:
        gone = set(edges)
        for block in dict.fromkeys(source for source, _ in edges):
            kept = {old: None if (block, old) in gone else old for old in block.successors}
            self._redirect(block, kept)

    def joints(self) -> list[Block]:
        """The blocks that are the only successor of their only predecessor."""
        entering: dict[Block, list[Block]] = {block: [] for block in self.blocks}
        for block in self.blocks:
            for successor in block.successors:
                entering[successor].append(block)
        return [
            block
            for block in self.blocks[1:]
            if [each.successors for each in entering[block] if each is not block] == [[block]]
            and block not in block.successors
        ]

    def merge(self, joints: Sequence[Block]) -> None:
        waiting = set(joints)
        for block in self.blocks:
            while len(block.successors) == 1 and (joint := block.successors[0]) in waiting:
                waiting.remove(joint)
                self.absorb(block, joint)
                for instruction in joint.instructions:
                    instruction.is_removed |= instruction.inputs is not None
                block.instructions += joint.instructions
                block.successors, joint.successors, joint.instructions = joint.successors, [], []
                for successor in block.successors:
                    for inputs in successor.phi_inputs():
                        inputs[block] = inputs.pop(joint, "")


def resolved(replacements: Mapping[str, str]) -> dict[str, str | None]:
    """Each chain followed to its end. None for one that runs in a circle, as dead code's may."""
    ends: dict[str, str | None] = {}
    for name in replacements:
        chain: list[str] = []
        while name in replacements and name not in ends:
            ends[name] = None
            chain.append(name)
            name = replacements[name]
        ends.update(dict.fromkeys(chain, ends.get(name, name)))
    return ends


class Listing(Program):
    """A program whose functions are `Body`s."""

    @abstractmethod
    def bodies(self) -> Sequence[Body]: ...

    def size(self) -> Size:
        parts = instructions = 0
        for body in self.bodies():
            for block in body.blocks:
                instructions += len(block.instructions)
                parts += 1 + len(block.successors)
                parts += sum(not body.is_stand_in(each) for each in block.instructions)
        return Size(len(self.bodies()), parts, instructions)


class _Part(NamedTuple):
    body: Body
    part: Any


def in_each_body(
    name: str,
    parts: Callable[[Any], Sequence[Any]],
    remove: Callable[[Any, Sequence[Any]], None],
    stand_in: StandIn = StandIn.VARIABLE,
) -> Reduction:
    """A reduction of a `Listing`, from one of a `Body`."""

    def all_parts(program: Listing) -> list[_Part]:
        return [_Part(body, part) for body in program.bodies() for part in parts(body)]

    def remove_all(program: Listing, chosen: Sequence[_Part]) -> None:
        by_body: dict[Body, list[Any]] = {}
        for body, part in chosen:
            by_body.setdefault(body, []).append(part)
        for body, own in by_body.items():
            remove(body, own)
            body.finish(stand_in)

    return Reduction(name, all_parts, remove_all)


def instructions_of(body: Body) -> list[Instruction]:
    return [each for block in body.blocks for each in block.instructions]


def _removable(body: Body) -> list[Instruction]:
    return [each for each in instructions_of(body) if not body.is_branch(each)]


def _mark_removed(body: Body, instructions: Sequence[Instruction]) -> None:
    for instruction in instructions:
        instruction.is_removed = True


def _edges(body: Body) -> list[tuple[Block, Block]]:
    return [(block, successor) for block in body.blocks for successor in block.successors]


def rewording(name: str, reword: Callable[[str], str]) -> Reduction:
    """A reduction that shortens instructions one by one."""

    def remove(body: Body, instructions: Sequence[Instruction]) -> None:
        for instruction in instructions:
            instruction.text = reword(instruction.text)

    return in_each_body(
        name, lambda body: [i for i in instructions_of(body) if reword(i.text) != i.text], remove
    )


CODE = (
    in_each_body("blocks", lambda body: body.blocks[1:], Body.remove_blocks),
    in_each_body("instructions", _removable, _mark_removed),
    in_each_body("edges", _edges, Body.remove_edges),
    in_each_body("jumps", Body.joints, Body.merge),
    in_each_body("values", _removable, _mark_removed, StandIn.TRIVIAL),
)
