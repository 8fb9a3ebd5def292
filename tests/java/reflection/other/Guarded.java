package other;

public class Guarded {
    private int secret = 1;
    int local = 2;
    protected int family = 3;
    public final int fixed = Integer.parseInt("4");

    protected Guarded() {}
    protected String greet() { return "guarded"; }
    public static Guarded make() { return new Guarded(); }
    public static Runnable hidden() { return new Hidden(); }
}

class Hidden implements Runnable {
    public void run() {}
}
