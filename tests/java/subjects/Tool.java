import java.io.*;
public class Tool {
    static int depth(int n) { try { return depth(n + 1); } catch (StackOverflowError e) { return n; } }
    static int square(int n) { return n * n; }
    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "echo" -> System.out.println(System.getProperty("greeting") + args[1] + System.in.read());
            case "assert" -> { assert false : "checked"; }
            case "throw" -> throw new IllegalStateException("why");
            case "limits" -> System.out.println((Runtime.getRuntime().maxMemory() >> 20) + " " + depth(0));
            case "square" -> { for (int i = 0; i < 50; i++) square(i); }
            case "files" -> {
                File file = new File(args[1], "né.txt");
                try (PrintWriter out = new PrintWriter(new FileWriter(file))) { out.println("one"); }
                try (Writer out = new FileWriter(file, true)) { out.write("two"); }
                new BufferedReader(new FileReader(file)).lines().forEach(System.out::print);
                System.out.println(" " + file.length() + file.delete() + file.exists());
            }
            default -> {
                if (args[0].equals("hook")) Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("bye")));
                System.out.println("ready");
                while (true) {}
            }
        }
    }
}
class NoMain {}
class Linked {
    static void attempt(Runnable action) {
        try { action.run(); System.out.println("ran"); }
        catch (LinkageError e) { System.out.println(e.getClass().getName() + " " + (e instanceof NoClassDefFoundError ? e.getMessage() : "")); }
    }
    static native void foreign();
    static void maybe(boolean reached) { System.out.println("before"); if (reached) new Gone(); }
    public static void main(String[] args) {
        attempt(() -> maybe(false));
        attempt(() -> maybe(true));
        attempt(() -> System.out.println(Gone.field));
        attempt(() -> System.out.println((Object) null instanceof Gone));
        attempt(() -> System.out.println((Object) args instanceof Gone));
        attempt(() -> System.out.println(new Gone[1]));
        attempt(() -> new Orphan());
        attempt(() -> Changed.removed());
        attempt(() -> new Changed().field++);
        attempt(() -> new Changed().nowStatic());
        attempt(() -> ((Promise) new Changed()).kept());
        attempt(() -> new Damaged());
        attempt(() -> { if (System.nanoTime() == 0) new Damaged(); });
        attempt(() -> foreign());
    }
}
class Gone { static int field; }
class Orphan extends Gone {}
class Damaged {}
interface Promise { void kept(); }
class Changed implements Promise { int field; static void removed() {} void nowStatic() {} public void kept() {} }
