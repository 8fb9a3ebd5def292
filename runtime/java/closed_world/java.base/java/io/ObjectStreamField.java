package java.io;

/** There is no serialisation, but the JDK's classes list their fields as they are initialised. */
public class ObjectStreamField {
    public ObjectStreamField(String name, Class<?> type) {}
}
