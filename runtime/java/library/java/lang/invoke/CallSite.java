package java.lang.invoke;

/** The JDK's three subclasses stand on this. Each call reads the target anew, so no code has to be thrown away. */
public abstract class CallSite {
    MethodHandle target;

    CallSite(MethodType type) {
        target = MethodHandle.of(type, arguments -> { throw new IllegalStateException("uninitialized call site"); });
    }

    CallSite(MethodHandle target) { this.target = java.util.Objects.requireNonNull(target); }

    CallSite(MethodType type, MethodHandle makeTarget) throws Throwable {
        this(type);
        setTargetNormal((MethodHandle) makeTarget.invokeWithArguments(this));
    }

    public MethodType type() { return target.type; }
    public abstract MethodHandle getTarget();
    public abstract void setTarget(MethodHandle target);
    public abstract MethodHandle dynamicInvoker();

    final MethodHandle makeDynamicInvoker() { return MethodHandle.of(type(), arguments -> getTargetVolatile().call(arguments)); }

    final void setTargetNormal(MethodHandle next) {
        if (next.type != type()) throw new WrongMethodTypeException(next + " should be of type " + type());
        VarHandle.releaseFence();
        target = next;
    }

    final void setTargetVolatile(MethodHandle next) {
        setTargetNormal(next);
        VarHandle.fullFence();
    }

    final MethodHandle getTargetVolatile() {
        VarHandle.acquireFence();
        return target;
    }
}
