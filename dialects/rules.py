"""Tables of rules that are filled by decorating functions."""

from collections.abc import Callable
from typing import TypeVar

Key = TypeVar("Key")
Rule = TypeVar("Rule")


class Rules(dict[Key, Rule]):
    def on(self, *keys: Key) -> Callable[[Rule], Rule]:
        """A decorator that makes a function the rule for each of `keys`."""

        def register(rule: Rule) -> Rule:
            self.update(dict.fromkeys(keys, rule))
            return rule

        return register
