"""How `xdsl-opt -p canonicalize` finds the patterns for our ops."""

from importlib import import_module

from xdsl.ir import Operation
from xdsl.pattern_rewriter import RewritePattern
from xdsl.traits import HasCanonicalizationPatternsTrait

MODULES = {
    "ext": "middle_level",
    "hir": "middle_level",
    "mach": "machine",
    "rv": "rv_rules",
    "a64": "a64_rules",
    "lir": "lir_rules",
}
"""By dialect, the module of `transforms.canonical` whose `PATTERNS` are for its ops."""


def canonical_patterns(dialect: str) -> RewritePattern:
    """A `rewriting.PatternSet`. Patterns stand above dialects, so they are loaded on first use."""
    return import_module(f"..transforms.canonical.{MODULES[dialect]}", __package__).PATTERNS


class HasCanonicalForms(HasCanonicalizationPatternsTrait):
    """The op's patterns are those of its dialect."""

    def get_patterns(self, op: type[Operation]) -> tuple[RewritePattern, ...]:
        dialect = op.dialect_name()
        return (canonical_patterns(dialect),) if dialect in MODULES else ()

    @classmethod
    def get_canonicalization_patterns(cls) -> tuple[RewritePattern, ...]:
        """Those of all our dialects."""
        return tuple(dict.fromkeys(map(canonical_patterns, MODULES)))
