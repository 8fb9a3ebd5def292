class Sub { double other = 1.5; }
class Problem {}
interface Right { default int one() { return 2; } }
interface Grows { int added(); default int viaAdded() { return added(); } }
abstract class Growing { abstract int added(); int viaAdded() { return added(); } }
final class BecomesFinal {}
sealed class BecomesSealed { final class Only extends BecomesSealed {} }
interface BecomesInterface { static int make() { return 1; } }
class BecomesClass { static int make() { return 1; } }
class Defector implements Right {}
class Speaker { int one() { return 3; } }
class Round extends Circle {}
class Circle {}

class Lib {
    private int privateField;
    final int finalField = 1;
    Lib() {}
    private Lib(int becomesPrivate) {}
    static void open() {}
    private static int becomesPrivate() { return 1; }
    final void becomesFinal() {}
}
