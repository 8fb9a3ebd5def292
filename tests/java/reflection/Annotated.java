import java.io.IOException;
import java.lang.annotation.*;
import java.lang.reflect.*;
import java.util.*;

/** Annotations, generic signatures and proxies. */
public class Annotated extends Show {
    enum Level { LOW, HIGH }
    @Retention(RetentionPolicy.RUNTIME) @Inherited @interface Tag { String value() default "é\0😀"; }
    @Retention(RetentionPolicy.RUNTIME) @interface Rows { Row[] value(); }
    @Retention(RetentionPolicy.RUNTIME) @Repeatable(Rows.class) @interface Row { int value(); }
    @Retention(RetentionPolicy.RUNTIME) @Target(ElementType.TYPE_USE) @interface Sure {}

    @Retention(RetentionPolicy.RUNTIME)
    @interface Setting { long size(); double[] weights(); Level level() default Level.HIGH; Class<?> type(); Tag tag(); }

    @Tag("base") static class Base<K> {}

    @Row(1) @Row(2)
    static class Table<K extends Comparable<? super K> & Cloneable, V> extends Base<List<V[]>> implements Iterable<@Sure K> {
        @Setting(size = 1L << 40, weights = {0.5, -1}, type = int[].class, tag = @Tag("inner"))
        Map<K, ? extends @Sure List<V>> rows;

        <E extends Exception> void put(@Tag K key, int at, @Row(3) V value) throws E {}
        public Iterator<K> iterator() { return null; }
    }

    record Pair(@Tag("first") List<String> first) {}

    interface Store {
        long size(byte unit, double scale);
        void close() throws IOException;
        default String title() { return "store of " + size((byte) 1, 2); }
    }

    static void annotations() throws Exception {
        show(() -> Table.class.getAnnotations());
        show(() -> text(Table.class.getAnnotationsByType(Row.class)) + Table.class.getDeclaredAnnotation(Tag.class));
        Setting setting = Table.class.getDeclaredField("rows").getAnnotation(Setting.class);
        show(() -> List.of(setting.size(), text(setting.weights()), setting.level(), setting.type(), setting.tag(), setting.annotationType()));
        Method put = Table.class.getDeclaredMethod("put", Comparable.class, int.class, Object.class);
        show(() -> put.getParameterAnnotations());
        show(() -> put.getParameters()[0].getAnnotation(Tag.class).value().chars().sum());
        show(() -> Base.class.getAnnotation(Tag.class).equals(Table.class.getAnnotation(Tag.class)) + " " + setting.tag().hashCode());
        show(() -> Table.class.getAnnotatedInterfaces()[0] + " " + Table.class.getDeclaredField("rows").getAnnotatedType());
        show(() -> text(Pair.class.getRecordComponents()[0].getAnnotations()) + Pair.class.getRecordComponents()[0].getGenericType());
        show(() -> put.toGenericString() + " " + Table.class.toGenericString());
        show(() -> Table.class.getGenericSuperclass() + " " + text(Table.class.getTypeParameters()[0].getBounds()));
    }

    static Store store(InvocationHandler handler) {
        return (Store) Proxy.newProxyInstance(Annotated.class.getClassLoader(), new Class<?>[] {Store.class, Runnable.class}, handler);
    }

    static void proxies() {
        Store store = store((self, method, arguments) -> {
            System.out.println(method.getDeclaringClass() + "." + method.getName() + " " + text(arguments));
            if (method.isDefault()) return InvocationHandler.invokeDefault(self, method, arguments);
            if (method.getReturnType() == void.class) throw new IOException("closed");
            return method.getName().equals("size") ? 42L : "text";
        });
        show(() -> store.title() + store);
        show(() -> { store.close(); return null; });
        show(() -> { ((Runnable) store).run(); return null; });
        fails(() -> store.hashCode());
        fails(() -> store((self, method, arguments) -> null).size((byte) 0, 0));
        fails(() -> store((self, method, arguments) -> 1).size((byte) 0, 0));
        show(() -> Proxy.isProxyClass(store.getClass()) + " " + (store.getClass() == store((a, b, c) -> null).getClass()));
        show(() -> Proxy.newProxyInstance(null, new Class<?>[] {String.class}, (a, b, c) -> null));
        InvocationHandler handler = (self, method, arguments) -> "made";
        show(() -> Proxy.getProxyClass(null, Comparable.class).getConstructor(InvocationHandler.class).newInstance(handler));
        fails(() -> Proxy.newProxyInstance(null, new Class<?>[] {Store.class}, (a, b, c) -> null));
    }

    public static void main(String[] arguments) throws Exception {
        annotations();
        proxies();
    }
}
