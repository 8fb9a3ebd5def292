"""Handing a value to the next iteration directly, where that would load it from where it went."""

from dataclasses import dataclass, field, replace

from ...analysis.nests.dependences import Site, any_meet, same_iteration, sites
from ...analysis.nests.tree import (
    Access,
    Assign,
    Body,
    Carried,
    Choice,
    Loop,
    Loops,
    Node,
    accesses_in,
    fresh_value,
    loops_in,
    variable,
)
from ...analysis.polynomial import Polynomial


@dataclass
class Forwarder:
    """A recurrence through memory waits for a store and a load in every step."""

    changed: list[Loop] = field(default_factory=list)

    def forwarded(self, body: Body, outer: Loops) -> Body:
        return tuple(each for node in body for each in self._nodes(node, outer))

    def _nodes(self, node: Node, outer: Loops) -> Body:
        if isinstance(node, Choice):
            return (replace(node, then=self.forwarded(node.then, outer)),)
        if not isinstance(node, Loop):
            return (node,)
        if loops_in(node.body):
            return (node.around(self.forwarded(node.body, (*outer, node))),)
        if node.carried or node.jam or node.step != 1 or len(node.lower) != 1:
            return (node,)
        return self._innermost(node, outer)

    def _innermost(self, loop: Loop, outer: Loops) -> Body:
        firsts, carried, body = list[Node](), list[Carried](), list(loop.body)
        for store in (each for each in accesses_in(loop.body) if each.is_store):
            before = _at(store, loop, variable(loop.counter) - 1)
            loads = [e for e in accesses_in(loop.body) if not e.is_store and e.is_at(before)]
            if loads and not store.is_at(before) and _is_only_writer(store, loads[0], loop, outer):
                initial, argument, result = (fresh_value(store.value.type) for _ in range(3))
                firsts.append(replace(_at(loads[0], loop, loop.lower[0]), value=initial))
                carried.append(Carried(argument, initial, store.value, result))
                for load in loads:
                    body[body.index(load)] = Assign(load.value, argument)
        if not carried:
            return (loop,)
        self.changed.append(loop)
        nodes = (*firsts, replace(loop, body=tuple(body), carried=tuple(carried)))
        return nodes if loop.count else (Choice(tuple(span - 1 for span in loop.spans), nodes),)


def _at(access: Access, loop: Loop, iteration: Polynomial) -> Access:
    subscripts = (each.substituted({loop.counter: iteration}) for each in access.subscripts)
    return replace(access, subscripts=tuple(subscripts))


def _is_only_writer(store: Access, load: Access, loop: Loop, outer: Loops) -> bool:
    others = [each for each in sites([loop], outer) if each.access is not store]
    return not any_meet([Site(load, (*outer, loop))], others, same_iteration(outer))
