package other;

/** Its package-private method is not overridden from another package, but for through Opened. */
public class Base {
    String hidden() { return "Base"; }
    public String call() { return hidden(); }

    public static class Opened extends Base {
        public String hidden() { return "Opened"; }
    }
}
