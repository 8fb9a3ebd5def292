import java.util.Arrays;
import java.util.concurrent.Callable;

/** Prints what each use of the library gives or throws, so that one failure hides no other. */
class Show {
    static void show(String name, Callable<Object> use) {
        try {
            String text = Arrays.deepToString(new Object[] {use.call()});
            System.out.println(name + ": " + text);
        } catch (Exception expected) {
            System.out.println(name + " throws " + expected);
        } catch (Error error) {
            System.out.println(name + " fails");
            error.printStackTrace();
        }
    }

    static Object[] all(Object... values) { return values; }
}
