"""What the optimising compiler may assume about the classes around a method."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache, lru_cache

from .classes import ClassFile, MemberRef, Method
from .errors import LinkageError
from .flow import Flow, analyse
from .hierarchy import Hierarchy
from .initialisers import lets_itself_out
from .layout import Layout
from .profile import Profile

MOST_GUESSES = 2


class Program:
    """An open world, into which any class may still be loaded. A subclass may know more."""

    def __init__(
        self, hierarchy: Hierarchy, layout: Layout | None = None, profile: Profile | None = None
    ) -> None:
        self.hierarchy = hierarchy
        self.layout = layout or Layout(hierarchy)
        self.profile = profile or Profile()
        self.initialized_late: frozenset[str] = frozenset()
        """Classes whose initialisation nothing can observe, and waits for a use of their fields."""
        self._flow = lru_cache(maxsize=4096)(analyse)
        self._lets_itself_out = cache(lambda cls: lets_itself_out(cls, hierarchy, self.flow))

    def flow(self, method: Method) -> Flow:
        return self._flow(method)

    def lets_itself_out(self, cls: ClassFile) -> bool:
        return self._lets_itself_out(cls)

    def method(self, name: str) -> Method | None:
        """The method that HIR calls `name`, if its class can be loaded."""
        ref = MemberRef.parse(name)
        cls = self.hierarchy.find(ref.owner) if ref.owner else None
        return None if cls is None else cls.methods.get((ref.name, ref.descriptor))

    def instances(self, cls: ClassFile) -> Sequence[ClassFile] | None:
        """Every class that an instance of `cls` can ever have, if that is known."""
        return (cls,) if cls.is_final else None

    def few_instances(self, cls: ClassFile, most: int) -> Sequence[ClassFile] | None:
        """`instances`, if there are at most so many."""
        classes = self.instances(cls)
        return classes if classes is not None and len(classes) <= most else None

    def only_target(self, cls: ClassFile, method: Method) -> Method | None:
        """What a virtual call of `method` runs on every instance of `cls`, if there is one."""
        try:
            targets = {self.hierarchy.select(each, method) for each in self.instances(cls) or ()}
        except LinkageError:
            return None
        return targets.pop() if len(targets) == 1 else None

    def likely_classes(
        self, cls: ClassFile, method: Method, caller: str, offset: int
    ) -> Sequence[ClassFile]:
        """The classes worth testing for, at a call of `method` on an instance of `cls`.

        A wrong guess costs only time. `caller` and `offset` say where the call is.
        """
        method_with_call = self.method(caller)
        seen = self.profile.receivers(method_with_call, offset) if method_with_call else []
        fitting = (each for each in seen if self.hierarchy.is_subtype(each.name, cls.name))
        return [*fitting][:MOST_GUESSES]

    def needs_no_check(self, cls: ClassFile, running: Method) -> bool:
        """Whether a method can only run once `cls` is initialised, or as part of that."""
        if cls.name in self.initialized_late:
            return False
        # A call site's class exists only once its host runs.
        own = self.hierarchy.host_of(running.owner)
        if self.profile.is_initialised(cls) or (cls is own and running.is_static):
            return True
        is_inherited = not cls.is_interface and self.hierarchy.is_subtype(own.name, cls.name)
        return (cls is own or is_inherited) and not self.lets_itself_out(cls)

    def may_inline(self, method: Method) -> bool:
        """Whether the method's body here is the one that will run."""
        return method.read_code is not None and self.hierarchy.is_resolved(method)
