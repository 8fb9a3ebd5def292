class Base { long v = 7; void touch() { v++; } }
class Sub extends Base {}
class Gone extends Base {}
class Problem extends RuntimeException {}
interface Left { default int one() { return 1; } }
interface Right {}
interface Grows { default int viaAdded() { return 0; } }
abstract class Growing { int viaAdded() { return 0; } }
class BecomesFinal {}
class BecomesSealed {}
class BecomesInterface { static int make() { return 1; } }
interface BecomesClass { static int make() { return 1; } }
class Defector implements Left {}
class Speaker {}
class Circle extends Round {}
class Round {}

class Lib {
    int privateField, finalField;
    Lib() {}
    Lib(int becomesPrivate) {}
    static void open() {}
    static int becomesPrivate() { return 1; }
    void becomesFinal() {}
}
