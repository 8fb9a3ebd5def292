"""The bytecode verifier (JVMS 4.10), for classes that are not the JDK's or our library's.

The compilers trust declared types, and this is what makes them true. Since Java 6 a class file
states the types at each branch target, and one pass checks them. Older code has them inferred.

Like the JVM's, this verifier lets any object pass for an interface. The JVM tests the object when
a method of the interface is called. Our calls make no such test, so a method in which a class
passes for an interface that it does not implement gets `InterfaceChecks` in their place.
"""

from .frames import InterfaceCheck, InterfaceChecks
from .methods import verify_class

__all__ = ["InterfaceCheck", "InterfaceChecks", "verify_class"]
