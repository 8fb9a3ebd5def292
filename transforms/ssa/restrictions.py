"""Keeping what `restrict` says of a function's parameters, once its body is part of another."""

from __future__ import annotations

from collections.abc import Sequence

from xdsl.ir import Block, BlockArgument, Operation, SSAValue

from ...analysis.access_tags import RESTRICT, SCOPES, scope_count, set_pointers, tags_of
from ...analysis.cfg import ops_in, successors
from ...analysis.origins import Origins, Unknown
from ...analysis.pointers import stays_in_function
from ...dialects.interfaces import ACCESS, FUNCTION, Load, Store, dense_sizes
from ...ir import operands_of, ops_of
from ...rewriting import current_rewriter

_LONGEST_SEARCH = 400
_MOST_SCOPES = 4
"""Of one access. The innermost are kept."""
_UNRESTRICTED = -1
"""Stands for all the pointers that derive from no restricted parameter."""


def keep_restrictions(callee: Operation, copies: Sequence[Block], site: Block, rest: Block) -> None:
    """Tag the accesses of a body that is inlined between the blocks `site` and `rest`.

    In a loop the body runs many times, and one run promises nothing of the next. So there the
    copies get no tags, and lose those that they came with.
    """
    facts, caller = FUNCTION[type(callee)], rest.parent_op()
    assert facts is not None and caller is not None
    restricted = [each for each in copies[0].args if facts.is_restricted(callee, each.index)]
    if not restricted and SCOPES not in callee.attributes:
        return
    runs_once, first_scope = not _may_be_in_loop(site, rest), scope_count(caller)
    own_scope = first_scope + scope_count(callee)
    pointers = _Pointers(restricted)
    for copy in copies:
        for op in ops_of(copy):
            if not isinstance(access := ACCESS[type(op)], Load | Store):
                continue
            tags = {first_scope + scope: each for scope, each in tags_of(op).pointers}
            pointer = pointers.number_of(operands_of(op)[access.address])
            if pointer is not None and len(tags) < _MOST_SCOPES:
                tags[own_scope] = pointer
            set_pointers(op, tags if runs_once else {})
    if runs_once:
        caller.attributes[SCOPES] = dense_sizes((own_scope + 1,))


def forget_scopes(function: Operation) -> None:
    """For a function whose one run now does the work of several."""
    if function.attributes.pop(SCOPES, None) is not None:
        for op in ops_in(function.regions[0]):
            if op.attributes.pop(RESTRICT, None) is not None:
                current_rewriter().notify_op_modified(op)


class _Pointers:
    def __init__(self, restricted: Sequence[BlockArgument]) -> None:
        self._restricted = restricted
        self._origins = Origins(restricted)
        self._is_any_captured = not all(map(stays_in_function, restricted))

    def number_of(self, address: SSAValue) -> int | None:
        """The position of the restricted parameter that it derives from. None if that is unsure."""
        origins = self._origins.of(address)
        if not self._restricted or Unknown.ANYTHING in origins:
            return None
        if sources := [each for each in self._restricted if each in origins]:
            return sources[0].index if len(origins) == 1 else None
        return None if self._is_any_captured and Unknown.ESCAPED in origins else _UNRESTRICTED


def _may_be_in_loop(site: Block, rest: Block) -> bool:
    pending = [rest, *successors(site)]  # A call that may throw has edges of its own.
    seen = set(pending)
    while pending and len(seen) < _LONGEST_SEARCH:
        fresh = [each for each in successors(pending.pop()) if each not in seen]
        seen.update(fresh)
        pending += fresh
    return bool(pending) or site in seen
