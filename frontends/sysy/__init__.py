"""The SysY front end.

`parser` and `semantics` make a checked `tree`, and `translator` turns each function of it into
`llvm` and `ext` ops, asking `planner` how to fill local arrays.
"""

import sys
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from ...diagnostics import Error, Place
from ...diagnostics.ir import Reader
from ...diagnostics.source import Source
from . import tree
from .parser import parse
from .planner import CostModel, Plan, Word, plan
from .symbols import Symbols
from .translator import translate


@dataclass(frozen=True)
class SysYFrontend(Reader):
    """Read SysY 2022.

    `print-plan=true` writes the plan and cost of each local array's initialiser to standard
    error. `block-words`, `clear-block`, `copy-block`, `store-constant` and `store-variable`
    replace the planner's cost model.
    """

    name = "sy"

    print_plan: bool = False
    block_words: int = CostModel.block_words
    clear_block: int = CostModel.clear_block
    copy_block: int = CostModel.copy_block
    store_constant: int = CostModel.store_constant
    store_variable: int = CostModel.store_variable

    def read(self, ctx: Context, data: bytes, name: str) -> ModuleOp:
        costs = (self.clear_block, self.copy_block, self.store_constant, self.store_variable)
        if self.block_words < 1 or min(costs) < 0:
            raise Error("a block has at least one word, and no cost is negative", Place(name))
        model = CostModel(self.block_words, *costs)
        source = Source.decode(name, data)

        def planner(variable: tree.Variable, count: int, words: dict[int, Word]) -> Plan:
            chosen = plan(count, words, model)
            if self.print_plan:
                place = Place(name, *source.line_and_column(variable.offset))
                print(f"{place}: plan for '{variable.name}': {chosen}", file=sys.stderr)
            return chosen

        symbols = Symbols(source)
        for item in parse(source):
            if isinstance(item, tree.Function):
                symbols.ops.append(translate(item, symbols, planner))
            elif not item.is_const or isinstance(item.type, tree.Array):
                symbols.add_variable(item, item.name)
        return ModuleOp(symbols.ops)
