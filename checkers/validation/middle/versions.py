"""Two versions of a function, and the pairs of programs that they become."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple, cast

from xdsl.dialects import llvm
from xdsl.dialects.builtin import AnyFloat, ArrayAttr, DictionaryAttr
from xdsl.ir import Attribute, Operation, SSAValue
from xdsl.ir import Block as IRBlock

from ....analysis.access_tags import FRESH, NO_TAGS, tags_of
from ....analysis.terms import Term
from ....diagnostics import Error
from ....dialects.ext.abi import NOALIAS
from ....dialects.ext.promises import NO_POISON
from ....dialects.interfaces import Operator as Op
from ..graph import Graph
from ..nodes import Node
from ..poison import IS_POISON, is_poison_bit
from ..program import Event, Pair, Program, Unmodelled
from ..runs.world import OBJECTS, REGION
from .accesses import are_apart, passed
from .body import Body, Inlining, has_attribute
from .code import Code, Frame
from .objects import Objects, Purpose
from .slots import Slots
from .symbols import Symbols, facts_of, has_body
from .values import Lane, Value, fields_of, part_named, widths_of

_MOST_INLINED = 2000
"""Ops, in each version."""
_PROMISES = (NO_POISON, NOALIAS)
_LAYOUT = frozenset(("function_type", "sym_name", "sym_visibility", "linkage", "visibility_"))


def signature_of(function: Operation) -> Hashable:
    parameters = [each.type for each in function.regions[0].blocks[0].args]
    results = facts_of(function).result_types(function) or ()
    fields = (field for each in (*parameters, *results) for field in fields_of(each))
    are_floats = tuple(isinstance(field.type, AnyFloat) for field in fields)
    return widths_of(parameters), widths_of(results), are_floats


def _named(function: Operation) -> dict[tuple[object, ...], IRBlock | SSAValue]:
    """Its blocks and values, by their names, or else by their order."""
    blocks = function.regions[0].blocks
    results = (each for block in blocks for op in block.ops for each in op.results)
    found: dict[tuple[object, ...], IRBlock | SSAValue] = {}
    counts = Counter[Hashable]()
    for each in (*blocks, *(each for block in blocks for each in block.args), *results):
        maker = type(each.owner) if isinstance(each, SSAValue) and not each.name_hint else None
        counts[key := (isinstance(each, IRBlock), each.name_hint, maker)] += 1
        found[*key, counts[key]] = each
    return found


class _Claim(NamedTuple):
    """An attribute of a function, or of one of its parameters or results."""

    name: str
    value: Attribute
    position: tuple[str, int] | None = None


def _claims(function: Operation) -> Iterator[_Claim]:
    for name, attribute in {**function.attributes, **function.properties}.items():
        if name in ("arg_attrs", "res_attrs"):
            for n, group in enumerate(cast("ArrayAttr[DictionaryAttr]", attribute)):
                yield from (_Claim(key, value, (name, n)) for key, value in group.data.items())
        elif name not in _LAYOUT:
            yield _Claim(name, attribute)


def _guesses(variable: Node) -> Sequence[Term]:
    value = Term(variable.width, index=0)
    if is_poison_bit(variable):
        return (value.test(Op.EQ, 0),)
    return (value.test(Op.SGE, 0),) if variable.width > 1 else ()


class Versions:
    def __init__(
        self,
        functions: Sequence[Operation],
        symbols: Sequence[Symbols],
        origins: Mapping[object, object] | None,
    ) -> None:
        """Without `origins`, values and blocks correspond by their names."""
        self.before, self.after = self.functions = functions
        self.symbols = symbols
        self._is_matched_by_name = origins is None
        old, new = map(_named, functions)
        self._origins: dict[object, object] = {
            each: origin
            for key, each in new.items()
            if (origin := old.get(key) if origins is None else origins.get(each)) is not None
        }
        self._block_names: dict[object, str] = {}
        counts = Counter[str | None]()
        for number, block in enumerate(self.before.regions[0].blocks):
            counts[name := block.name_hint] += 1
            unique = f"{name}_{counts[name] - 1}" if counts[name] > 1 else name
            self._block_names[block] = f"^{unique}" if name else f"^bb{number}"

    @cached_property
    def defined(self) -> set[str]:
        return {name for each in self.symbols for name, op in each.ops.items() if has_body(op)}

    def callees_that_differ(self) -> set[str]:
        """Those to inline, so that both versions are left with the same calls."""
        inlined: set[str] = set()
        while True:
            old, new = map(partial(self._calls_left, inlined), self.functions, self.symbols)
            differing = {
                name
                for name in {*old, *new} - inlined
                if old[name] != new[name] or self._has_new_signature(name)
            }
            differing = {name for name in differing if not self._calls_itself(name)}
            if not differing:
                return inlined
            # A caller's calls change with it, so it goes first.
            called = {c for n in differing for s in self.symbols for c in self._calls_of(s, n)}
            inlined |= differing - called or differing

    def _calls_of(self, symbols: Symbols, name: str) -> Counter[str]:
        function = symbols.ops.get(name)
        return symbols.calls(function) if function and has_body(function) else Counter()

    def _calls_itself(self, name: str) -> bool:
        return any(name in self._calls_of(each, name) for each in self.symbols)

    def _has_new_signature(self, name: str) -> bool:
        old, new = (each.ops.get(name) for each in self.symbols)
        return not (old and new and has_body(old) and has_body(new)) or (
            signature_of(old) != signature_of(new)
        )

    def _calls_left(self, inlined: set[str], function: Operation, symbols: Symbols) -> Counter[str]:
        left, layer = Counter[str](), symbols.calls(function)
        for _ in range(len(inlined) + 1):
            left.update({name: count for name, count in layer.items() if name not in inlined})
            below = Counter[str]()
            for name in inlined & layer.keys():
                below.update({n: c * layer[name] for n, c in self._calls_of(symbols, name).items()})
            layer = below
        return left

    def pair(self, purpose: Purpose, inlined: Collection[str] = ()) -> Pair:
        if signature_of(self.before) != signature_of(self.after):
            raise Unmodelled("its signature has changed, so it is judged in its callers")
        graph = Graph()
        objects = Objects(graph, purpose, self.symbols[0])
        parameters, facts = self.before.regions[0].blocks[0].args, facts_of(self.before)
        objects.restricted = {
            p.index for p in parameters if facts.is_restricted(self.before, p.index)
        }
        codes = [Code(objects, each, n == 0) for n, each in enumerate(self.symbols)]
        try:
            old, new = map(partial(self._program, inlined), codes, self.functions)
        except Error as error:  # A type has no layout.
            raise Unmodelled(error.cause) from None
        old_slots, new_slots = Slots(codes).finish()
        is_ambiguous = objects.is_guessed or (self._is_matched_by_name and len(old_slots) > 1)
        restricted = objects.restricted
        pair = Pair(graph, old, new, partial(are_apart, restricted))
        pair.has_same_frame = old_slots == new_slots and not is_ambiguous
        if purpose is Purpose.FIRST_CALL and self._have_other_globals():
            pair.has_same_frame = False
        pair.rare = {
            value for variable, value in pair.before.inputs.items() if is_poison_bit(variable)
        }
        promising = (
            op for op in self.before.walk() if FRESH in op.attributes or tags_of(op) != NO_TAGS
        )
        pair.shares_memory = not restricted and next(promising, None) is None
        if purpose is Purpose.PROOF:
            pair.for_runs = partial(self.pair, Purpose.RUNS, inlined)
            pair.obstacle = self._obstacle()
        else:
            pair.obstacle = "no proof was tried"
        return pair

    def _have_other_globals(self) -> bool:
        old, new = (
            {n: op.properties.get("global_type") for n, op in each.ops.items() if not has_body(op)}
            for each in self.symbols
        )
        return any(old.get(name) != type_ for name, type_ in new.items())

    def _obstacle(self) -> str | None:
        if type(self.before) is not type(self.after):
            return None
        old, new = ({*_claims(each)} for each in self.functions)
        lost = {each for each in old - new if each.position and each.name not in _PROMISES}
        changed = sorted(each.name for each in (new - old) | lost)
        return f"its attribute '{changed[0]}' has changed" if changed else None

    def _program(self, inlined: Collection[str], code: Code, function: Operation) -> Program:
        entry, inputs = code.block, dict[Node, Node]()
        entry.name, entry.is_continuation = "its entry", True
        frame = Frame(code, (), self._origins)
        arguments = [self._argument(frame, each, inputs) for each in self._parameters()]
        if code.is_for_runs:
            for holds in self._possible(code, arguments):
                code.assume(function, holds, "no caller can pass these addresses")

        def leave(op: Operation) -> Event:
            results = [lane for value in op.operands for lane in frame[value]]
            return Event(op, "the return", None, passed("the result", results))

        names = {name for name in inlined if has_body(code.symbols.ops.get(name))}
        body = Body(frame, function, Inlining(names, _MOST_INLINED), self._block_names)
        body.translate(arguments, leave)
        return Program(entry, inputs, _guesses)

    def _parameters(self) -> Sequence[SSAValue]:
        return self.before.regions[0].blocks[0].args

    def _argument(self, frame: Frame, parameter: SSAValue, inputs: dict[Node, Node]) -> Value:
        code, graph, parameters = frame.code, frame.code.graph, self._parameters()
        position, hint = parameters.index(parameter), parameter.name_hint
        is_unique = hint and sum(each.name_hint == hint for each in parameters) == 1
        name = f"%{hint}" if is_unique else f"argument {position + 1}"
        is_clean = has_attribute(self.before, "arg_attrs", position, NO_POISON)
        lanes: list[Lane] = []
        for n, (bits, poison) in enumerate(frame.variables(parameter)):
            label = part_named(name, n, len(fields_of(parameter.type)))
            inputs[bits] = graph.symbol(label, bits.width)
            if not is_clean:
                inputs[poison] = graph.symbol(f"{label} {IS_POISON}", 1)
            lanes.append(Lane(bits, graph.false if is_clean else poison))
        if isinstance(parameter.type, llvm.LLVMPointerType):
            code.roots[lanes[0].bits] = position
        return lanes

    def _possible(self, code: Code, arguments: Sequence[Value]) -> Iterator[Node]:
        """No argument points into the frame, nor near one that is `restrict`."""
        graph = code.graph
        pointers = {
            each.index: arguments[each.index][0].bits
            for function in self.functions
            for each in function.regions[0].blocks[0].args
            if isinstance(each.type, llvm.LLVMPointerType) and each.uses
        }

        def is_beyond(distance: Node, start: int, length: int) -> Node:
            return graph.apply(Op.UGE, graph.offset(distance, -start), graph.constant(length))

        for position, pointer in pointers.items():
            yield is_beyond(pointer, OBJECTS.start, len(OBJECTS))
            for other in code.objects.restricted & pointers.keys() - {position}:
                distance = graph.apply(Op.SUB, pointer, pointers[other])
                yield is_beyond(distance, -REGION // 2, REGION)
