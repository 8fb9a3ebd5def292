import java.lang.reflect.*;

/** Reflection in an executable. It uses little else, so that it builds soon. */
public class Keeping {
    public interface Greeter { String greet(int times); }

    public static class Part {
        long size = 3;
        public Part(long size) { this.size = size; }
        public long grown(int by) { return size + by; }
    }

    public static class Unkept { public static void run() {} }

    public static void main(String[] arguments) throws Exception {
        boolean asserts = false;
        assert asserts = true;
        Object part = Part.class.getConstructor(long.class).newInstance(40);
        System.out.println(asserts + " " + Part.class.getDeclaredField("size").get(part));
        System.out.println(Part.class.getMethod("grown", int.class).invoke(part, 2));
        InvocationHandler handler = new InvocationHandler() {
            public Object invoke(Object self, Method method, Object[] given) { return method.getName() + given[0]; }
        };
        System.out.println(((Greeter) Proxy.newProxyInstance(Keeping.class.getClassLoader(), new Class<?>[] {Greeter.class}, handler)).greet(2));
        System.out.println(Keeping.class.getResourceAsStream("/data/next.txt").read());
        System.out.println(java.util.ServiceLoader.load(Loading.Greeter.class).iterator().next().greet());
        if (arguments.length == 0) return;
        if (arguments[0].equals("method")) Unkept.class.getMethod("run").invoke(null);
        if (arguments[0].equals("proxy")) Proxy.newProxyInstance(null, new Class<?>[] {Runnable.class, Cloneable.class}, handler);
        System.out.println(Keeping.class.getResourceAsStream(arguments[0]).read());
    }
}
