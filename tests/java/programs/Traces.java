/** Stack traces have every frame and line, also of inlined methods and through lambdas. */
public class Traces {
    static class Failure extends RuntimeException {
        Failure(String message, Throwable cause) { super(message, cause); }
    }

    static class Built {
        Built(int[] data) { leaf(data); }
    }

    static int leaf(int[] data) {
        return data[3];
    }

    static int middle(int[] data) {
        return leaf(data) + 1;
    }

    static void wrap(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException e) {
            Failure failure = new Failure("wrapped", e);
            failure.addSuppressed(new Error());
            throw failure;
        }
    }

    static int descend(int depth) { return depth == 0 ? new Throwable().getStackTrace().length : descend(depth - 1); }

    public static void main(String[] args) {
        System.out.println(args[0] + "|" + args[1] + args[1].length());
        for (int i = 0; i < 100; i++) middle(new int[4]);
        for (int[] data : new int[][] {null, {}}) {
            try {
                wrap(() -> middle(data));
            } catch (Failure e) {
                e.printStackTrace(System.out);
            }
        }
        try {
            new Built(null);
        } catch (NullPointerException e) {
            for (StackTraceElement frame : e.getStackTrace()) System.out.println(frame.getMethodName() + frame.getLineNumber());
        }
        System.out.println(descend(10) + " " + descend(3000));
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        throw new Failure("uncaught", null);
    }
}
