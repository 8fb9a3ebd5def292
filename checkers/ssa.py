"""The rules of SSA form that xDSL does not check, and all that it does, in linear time.

Each use is dominated by its definition, a terminator's results are used only along its first
edge, and each edge passes what its successor takes. Unreachable blocks are exempt from dominance.
"""

from __future__ import annotations

from collections.abc import Container

from xdsl.ir import Block, Operation, OpResult, Region, SSAValue
from xdsl.traits import NoTerminator
from xdsl.utils.exceptions import VerifyException

from ..analysis.cfg import Edge, ops_in
from ..analysis.dominators import DominatorTree
from ..analysis.kept import checks_edits, run_unless_idle, shared
from ..diagnostics import Error
from ..diagnostics.ir import place_of
from ..dialects.interfaces import BRANCH, EXIT, FUNCTION, Exit, verify_structure
from ..ir import operands_of, ops_of, successors_of


class InvalidIR(Error, VerifyException):
    """What the verifier raises."""


def verify(root: Operation, left_out: Container[Operation] = ()) -> None:
    """Check `root` and all that is in it, but for some of the ops directly in it."""
    verify_structure(root, report=lambda op, error: _fail(op, str(error)), left_out=left_out)
    checker = _Checker()
    pending = list(root.regions)
    while pending:
        inner = checker.check(pending.pop())
        pending += (each for each in inner if each.parent is None or each.parent not in left_out)


def verify_changes(root: Operation) -> None:
    """As `verify`, but without the functions that are known to be as they were the last time."""
    if not checks_edits():
        verify(root)
        return
    symbols = [op for region in root.regions for op in ops_in(region)]
    version = shared(_Symbols).version_of(symbols)
    unchanged = {op for op in symbols if FUNCTION[type(op)] is not None}
    for function in list(unchanged):
        run_unless_idle(verify_changes, function, unchanged.remove, given=version)
    verify(root, unchanged)


class _Symbols:
    """A call is checked against its callee, so any change to a symbol itself concerns all."""

    def __init__(self) -> None:
        self._last: list[object] = []
        self._version = 0

    def version_of(self, symbols: list[Operation]) -> int:
        now: list[object] = [(op, op.properties.copy(), op.attributes.copy()) for op in symbols]
        if now != self._last:
            self._last, self._version = now, self._version + 1
        return self._version


def _fail(op: Operation, cause: str) -> None:
    function: Operation | None = op
    while function is not None and FUNCTION[type(function)] is None:
        function = function.parent_op()
    name = None if function is None else function.get_attr_or_prop("sym_name")
    where = "" if name is None else f" (in {name})"
    prefix = "" if op.name in cause else f"{op.name}: "
    raise InvalidIR(f"{prefix}{cause}{where}", place_of(op)) from None


class _Checker:
    def __init__(self) -> None:
        self._trees: dict[Region, DominatorTree] = {}
        self._position: dict[int, int] = {}
        """Of each op in its block, by `id`."""

    def check(self, region: Region) -> list[Region]:
        """Returns the regions inside, which are checked after those around them."""
        inner: list[Region] = []
        tree = self._trees[region] = DominatorTree(region)
        blocks = [(block, ops_of(block)) for block in region.blocks]
        for _, ops in blocks:
            self._position.update(zip(map(id, ops), range(len(ops)), strict=True))
        for block, ops in blocks:
            reachable = block in tree.cfg
            for op in ops:
                inner += op.regions
                for index, operand in enumerate(operands_of(op) if reachable else ()):
                    if (fault := self._fault_in_use(operand, op)) is not None:
                        _fail(op, f"operand {index} {fault}")
            if ops:
                _check_edges(ops[-1])
                _check_return(ops[-1])
        return inner

    def _fault_in_use(self, value: SSAValue, user: Operation) -> str | None:
        owner = value.owner
        if type(value) is OpResult and owner.parent is user.parent:
            if self._position[id(owner)] < self._position[id(user)]:
                return None
        home = owner if isinstance(owner, Block) else owner.parent
        if home is None or home.parent is None:
            return "is defined by something that was removed"
        while user.parent is not None and user.parent.parent is not home.parent:
            if (around := user.parent_op()) is None:
                break
            user = around
        block = user.parent
        if block is None or block.parent is not home.parent:
            return "is defined in another region"
        tree = self._trees.get(home.parent)
        if tree is None or block not in tree.cfg:
            return None
        if type(value) is OpResult and successors_of(value.op):
            if home in tree.cfg and tree.edge_dominates(Edge(value.op, 0), block):
                return None
            return f"is a result of {value.op.name}, which exists only along its first edge"
        if block is not home:
            dominated = home in tree.cfg and tree.dominates(home, block)
        else:
            position = self._position
            dominated = owner is home or position[id(owner)] < position[id(user)]
        return None if dominated or _is_graph(home.parent) else "is not dominated by its definition"


def _is_graph(region: Region) -> bool:
    """Order means nothing in a single block without a terminator, such as a module's."""
    owner = region.parent
    single = region.first_block is region.last_block
    return single and owner is not None and owner.has_trait(NoTerminator)


def _check_edges(op: Operation) -> None:
    if (branch := BRANCH[type(op)]) is None or not successors_of(op):
        return
    for index, arguments in enumerate(branch.all_arguments(op)):
        target = successors_of(op)[index]
        passed, taken = [a.type for a in arguments], [a.type for a in target.args]
        if len(passed) != len(taken) or not all(map(branch.may_pass, arguments, target.args)):
            shown = [", ".join(map(str, types)) for types in (passed, taken)]
            _fail(op, f"edge {index} passes ({shown[0]}) to a block that takes ({shown[1]})")


def _check_return(op: Operation) -> None:
    function = op.parent_op()
    if EXIT[type(op)] is not Exit.RETURN or function is None:
        return
    facts = FUNCTION[type(function)]
    expected = None if facts is None else facts.result_types(function)
    if expected is not None and list(expected) != list(op.operand_types):
        shown = [", ".join(map(str, types)) for types in (op.operand_types, expected)]
        _fail(op, f"returns ({shown[0]}) from a function that gives ({shown[1]})")
