package java.lang;

public class InheritableThreadLocal<T> extends ThreadLocal<T> {
    final InheritableThreadLocal<?> older;

    public InheritableThreadLocal() {
        synchronized (Thread.class) {
            older = Thread.inheritable;
            Thread.inheritable = this;
        }
    }

    protected T childValue(T parentValue) { return parentValue; }

    /** Only a program that makes an instance reaches this. */
    void passTo(Thread child) { copyTo(child); }
}
