"""SysY's grammar, by recursive descent on a trampoline."""

from math import prod

from ...diagnostics import Error
from ...diagnostics.source import Source
from . import lexer, tree
from .semantics import C_KEYWORDS, FLOAT, INT, Semantics
from .trampoline import Task, run
from .tree import Array, Expression, Scalar, Statement, Variable

MAX_NESTING = 1000
"""Of statements, brackets and braces. Chains of operators or of `else if` do not nest."""
MAX_RANK = 64
MAX_ELEMENTS = (1 << 29) - 1

_TYPES = {"int": INT, "float": FLOAT}
_LEVELS = ["||", "&&", "== !=", "< <= > >=", "+ - ++ --", "* / %"]
_PRECEDENCE = {symbol: rank for rank, row in enumerate(_LEVELS) for symbol in row.split()}
_PREFIXES = frozenset(["+", "-", "!", "++", "--"])


def _is_name(token: str) -> bool:
    return token.isidentifier() and token not in lexer.KEYWORDS


def parse(source: Source) -> list[Variable | tree.Function]:
    """The program's globals and functions, in order."""
    return run(_Parser(source).program())


class _Parser:
    def __init__(self, source: Source) -> None:
        self.error = source.error
        self.semantics = Semantics(source)
        self.tokens, self.offsets = lexer.tokenize(source)
        self.position = 0
        self.depth = 0
        self.loop_depth = 0
        self.result = Scalar.VOID
        self.assigned: dict[Variable, None] = {}
        """The local scalars that the innermost `if` or `while` changes, as an ordered set."""

    @property
    def token(self) -> str:
        return self.tokens[self.position]

    @property
    def offset(self) -> int:
        return self.offsets[self.position]

    def accept(self, token: str) -> bool:
        if self.tokens[self.position] != token:
            return False
        self.position += 1
        return True

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise self.unexpected(f"'{token}'")

    def unexpected(self, wanted: str) -> Error:
        if self.token in C_KEYWORDS:
            return self.error(self.offset, f"'{self.token}' is C, not SysY")
        found = f"'{self.token[:40]}'" if self.token else "the end of the file"
        return self.error(self.offset, f"expected {wanted}, but found {found}")

    def name(self) -> tuple[int, str]:
        if not _is_name(self.token):
            raise self.unexpected("a name")
        self.position += 1
        return self.offsets[self.position - 1], self.tokens[self.position - 1]

    def base_type(self) -> Scalar:
        if (type_ := _TYPES.get(self.token)) is None:
            raise self.unexpected("'int' or 'float'")
        self.position += 1
        return type_

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise self.error(self.offset, f"this is nested more than {MAX_NESTING} deep")

    # Declarations

    def program(self) -> Task[list[Variable | tree.Function]]:
        items: list[Variable | tree.Function] = []
        while token := self.token:
            if token not in ("int", "float", "void", "const"):
                raise self.unexpected("a declaration")
            if token == "void" or self.tokens[self.position + 2 : self.position + 3] == ["("]:
                items.append((yield self.function()))
            else:
                items += yield self.declaration(is_global=True)
        return items

    def function(self) -> Task[tree.Function]:
        self.result = Scalar.VOID if self.accept("void") else self.base_type()
        function = tree.Function(*self.name(), self.result, [])
        self.semantics.declare(function)
        self.expect("(")
        with self.semantics.scope():
            if self.accept("void") or self.token == ")":
                self.expect(")")
            else:
                function.parameters.append((yield self.parameter()))
                while self.accept(","):
                    function.parameters.append((yield self.parameter()))
                self.expect(")")
            if function.name == "main" and (function.result is not INT or function.parameters):
                raise self.error(function.offset, "'main' must be declared as 'int main()'")
            if self.token == ";":
                raise self.error(self.offset, "a function without a body is C, not SysY")
            yield self.block(function.body)
        return function

    def parameter(self) -> Task[Variable]:
        type_ = self.base_type()
        offset, name = self.name()
        if self.accept("["):
            self.expect("]")
            type_ = yield self.dimensions(type_, [0])
        variable = Variable(offset, name, type_)
        self.semantics.declare(variable)
        return variable

    def dimensions(self, element: Scalar, shape: list[int]) -> Task[Array]:
        while self.accept("["):
            offset = self.offset
            size = self.semantics.constant((yield self.expression()), "an array's size").value
            if not isinstance(size, int) or size <= 0:
                raise self.error(offset, f"an array's size must be a positive int, not {size:g}")
            shape.append(size)
            if len(shape) > MAX_RANK:
                raise self.error(offset, f"an array has at most {MAX_RANK} dimensions")
            if prod(filter(None, shape)) > MAX_ELEMENTS:
                raise self.error(offset, "an array must be smaller than 2 GiB")
            self.expect("]")
        return Array(element, tuple(shape))

    def declaration(self, is_global: bool) -> Task[list[Variable]]:
        is_const = self.accept("const")
        element = self.base_type()
        variables: list[Variable] = []
        while not variables or self.accept(","):
            offset, name = self.name()
            type_ = (yield self.dimensions(element, [])) if self.token == "[" else element
            variable = Variable(offset, name, type_, is_const, is_global)
            self.semantics.declare(variable)
            variables.append(variable)
            if not self.accept("="):
                if is_const:
                    raise self.error(offset, f"the constant '{name}' needs an initialiser")
                continue
            initial: dict[int, Expression] = {}
            if isinstance(type_, Array):
                yield self.initializer_list(element, type_.shape, 0, initial)
            else:
                initial[0] = self.semantics.convert((yield self.expression()), element)
            if is_const or is_global:
                for value in initial.values():
                    self.semantics.constant(value, f"the initialiser of '{name}'")
            variable.initial = initial
        self.expect(";")
        return variables

    def initializer_list(
        self, element: Scalar, shape: tuple[int, ...], start: int, initial: dict[int, Expression]
    ) -> Task[None]:
        """Braces for the part of an array that has this shape and starts at a flat position."""
        self.descend()
        self.expect("{")
        count, filled = prod(shape), 0
        while not self.accept("}"):
            if filled == count and self.token:
                raise self.error(self.offset, "too many initialisers")
            if self.token == "{":
                # Inner braces are for the largest part that can start here, or for one element.
                part = shape[1:]
                while filled % prod(part):
                    part = part[1:]
                yield self.initializer_list(element, part, start + filled, initial)
                filled += prod(part)
            else:
                initial[start + filled] = self.semantics.convert((yield self.expression()), element)
                filled += 1
            if self.token != "}" and not self.accept(","):
                raise self.unexpected("',' or '}'")
        self.depth -= 1

    # Statements

    def block(self, body: list[Statement]) -> Task[None]:
        self.expect("{")
        while not self.accept("}"):
            if self.token in ("int", "float", "const"):
                for variable in (yield self.declaration(is_global=False)):
                    body.append(tree.Declaration(variable.offset, variable))
            elif self.token:
                yield self.statement(body)
            else:
                raise self.unexpected("'}'")

    def statement(self, body: list[Statement]) -> Task[list[Statement]]:
        """Add to `body`. Names are resolved by now, so a block needs no node of its own."""
        offset, token = self.offset, self.token
        self.descend()
        if token == "{":
            with self.semantics.scope():
                yield self.block(body)
        elif token in ("if", "while"):
            outer, self.assigned = self.assigned, {}
            statement = yield self.if_chain() if token == "if" else self.while_loop()
            statement.assigned = [v for v in self.assigned if v.offset < offset]
            outer.update(dict.fromkeys(statement.assigned))
            self.assigned = outer
            body.append(statement)
        else:
            if token in ("break", "continue"):
                if not self.loop_depth:
                    raise self.error(offset, f"'{token}' is not inside a loop")
                self.position += 1
                body.append(tree.Break(offset) if token == "break" else tree.Continue(offset))
            elif token == "return":
                body.append((yield self.return_statement()))
            elif token != ";":
                body.append((yield self.assignment_or_evaluation()))
            self.expect(";")
        self.depth -= 1
        return body

    def condition(self) -> Task[Expression]:
        self.expect("(")
        condition = self.semantics.number((yield self.expression()))
        self.expect(")")
        return condition

    def if_chain(self) -> Task[tree.If]:
        chain = tree.If(self.offset, [], [], [])
        while self.accept("if"):
            chain.arms.append(((yield self.condition()), (yield self.statement([]))))
            if not self.accept("else"):
                return chain
        yield self.statement(chain.otherwise)
        return chain

    def while_loop(self) -> Task[tree.While]:
        offset = self.offset
        self.expect("while")
        self.loop_depth += 1
        loop = tree.While(offset, (yield self.condition()), (yield self.statement([])), [])
        self.loop_depth -= 1
        return loop

    def return_statement(self) -> Task[tree.Return]:
        offset = self.offset
        self.expect("return")
        if (self.token == ";") != (self.result is Scalar.VOID):
            needs = "needs a value" if self.token == ";" else "cannot have a value"
            raise self.error(offset, f"'return' {needs} in a function that gives {self.result}")
        if self.token == ";":
            return tree.Return(offset, None)
        return tree.Return(offset, self.semantics.convert((yield self.expression()), self.result))

    def assignment_or_evaluation(self) -> Task[Statement]:
        offset, first = self.offset, self.token
        target = yield self.expression()
        if not self.accept("="):
            return tree.Evaluation(offset, target)
        is_place = isinstance(target, tree.Access | tree.Literal) and _is_name(first)
        if is_place and self.semantics.variable(offset, first).is_const:
            raise self.error(offset, f"cannot assign to the constant '{first}'")
        if not is_place or not isinstance(target, tree.Access) or isinstance(target.type, Array):
            raise self.error(offset, "only a variable or an array's element can be assigned")
        if not target.indices and not target.variable.is_global:
            self.assigned[target.variable] = None
        value = self.semantics.convert((yield self.expression()), target.type)
        return tree.Assignment(offset, target, value)

    # Expressions

    def expression(self) -> Task[Expression]:
        """Operator precedence, with the operators that wait for a right operand on a stack."""
        waiting: list[tuple[int, int, str, Expression]] = []
        operand: Expression = yield self.operand()
        while True:
            symbol = self.tokens[self.position]
            precedence = _PRECEDENCE.get(symbol, -1)
            while waiting and waiting[-1][0] >= precedence:
                _, offset, left_symbol, lhs = waiting.pop()
                operand = self.semantics.binary(offset, left_symbol, lhs, operand)
            if precedence < 0:
                return operand
            offset = self.offset
            self.position += 1
            if symbol in ("++", "--"):
                if self.token in (";", ")", "]", "}", ",", "=", "") or self.token in _PRECEDENCE:
                    raise self.error(offset, f"'{symbol}' is C, not SysY")
                # `a--b` means nothing in C, so it is `a - -b`: put the second sign back.
                self.position -= 1
                self.tokens[self.position] = symbol = symbol[0]
            waiting.append((precedence, offset, symbol, operand))
            operand = yield self.operand()

    def operand(self) -> Expression | Task[Expression]:
        offset, token = self.offsets[self.position], self.tokens[self.position]
        if token in _PREFIXES:
            return self.prefixed()
        if token == "(":
            return self.parenthesized()
        if _is_name(token):
            self.position += 1
            if self.token == "(":
                return self.call(offset, token)
            variable = self.semantics.variable(offset, token)
            if self.token == "[":
                return self.element(offset, variable)
            return self.semantics.read(tree.Access(offset, variable.type, variable, []))
        if not token or token[0] not in '0123456789."':
            raise self.unexpected("an expression")
        self.position += 1
        if token[0] == '"':
            if (data := lexer.string(token)) is None:
                raise self.error(offset, "this string has an unknown escape")
            return tree.Text(offset, Scalar.STRING, data)
        if (value := lexer.number(token)) is None:
            raise self.error(offset, f"'{token[:40]}' is not a SysY number")
        return tree.Literal(offset, INT if isinstance(value, int) else FLOAT, value)

    def prefixed(self) -> Task[Expression]:
        first = self.position
        while self.token in _PREFIXES:
            self.position += 1
        last = self.position - 1
        operand = yield self.operand()
        if len(self.tokens[last]) == 2 and isinstance(operand, tree.Access):
            raise self.error(self.offsets[last], f"'{self.tokens[last]}' is C, not SysY")
        for position in range(last, first - 1, -1):
            for symbol in self.tokens[position]:
                operand = self.semantics.unary(self.offsets[position], symbol, operand)
        return operand

    def parenthesized(self) -> Task[Expression]:
        self.descend()
        self.expect("(")
        if self.token in _TYPES:
            raise self.error(self.offset, "a cast is C, not SysY")
        expression = yield self.expression()
        self.expect(")")
        self.depth -= 1
        return expression

    def element(self, offset: int, variable: Variable) -> Task[Expression]:
        self.descend()
        indices: list[Expression] = []
        while self.accept("["):
            indices.append((yield self.expression()))
            self.expect("]")
        self.depth -= 1
        return self.semantics.read(self.semantics.access(offset, variable, indices))

    def call(self, offset: int, name: str) -> Task[Expression]:
        self.semantics.function(offset, name)  # An unknown name comes before its arguments' faults.
        self.descend()
        self.expect("(")
        arguments: list[Expression] = []
        if self.token != ")":
            while not arguments or self.accept(","):
                arguments.append((yield self.expression()))
        self.expect(")")
        self.depth -= 1
        return self.semantics.call(offset, name, arguments)
