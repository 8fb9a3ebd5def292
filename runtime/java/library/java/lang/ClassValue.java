package java.lang;

import java.util.concurrent.ConcurrentHashMap;

/** No class is ever unloaded, so each value can keep a table of its own. */
public abstract class ClassValue<T> {
    private record Entry<T>(T value) {}

    private final ConcurrentHashMap<Class<?>, Entry<T>> entries = new ConcurrentHashMap<>();

    protected ClassValue() {}

    protected abstract T computeValue(Class<?> type);

    public T get(Class<?> type) {
        Entry<T> entry = entries.get(type);
        if (entry != null) return entry.value;
        Entry<T> mine = new Entry<>(computeValue(type)), first = entries.putIfAbsent(type, mine);
        return (first == null ? mine : first).value;
    }

    public void remove(Class<?> type) { entries.remove(type); }
}
