package java.lang.reflect;

/** One without parameters. */
public final class Constructor<T> {
    private final Class<T> owner;

    public Constructor(Class<T> owner) { this.owner = owner; }

    public Class<T> getDeclaringClass() { return owner; }
    public void setAccessible(boolean on) {}

    public T newInstance(Object... arguments) throws InstantiationException, IllegalAccessException, InvocationTargetException {
        if (arguments != null && arguments.length > 0) throw new IllegalArgumentException("wrong number of arguments");
        try {
            return owner.newInstance();
        } catch (ExceptionInInitializerError error) {
            throw error;
        } catch (Throwable exception) {
            throw new InvocationTargetException(exception);
        }
    }
}
