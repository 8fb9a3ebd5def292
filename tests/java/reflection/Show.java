import java.util.*;

/** Prints what an expression gives or throws. */
public class Show {
    public interface Action { Object run() throws Throwable; }

    public static String text(Object value) {
        String wrapped = Arrays.deepToString(new Object[] {value});
        return wrapped.substring(1, wrapped.length() - 1).replaceAll("@[0-9a-f]{5,8}\\b", "@");
    }

    public static void show(Action action) {
        try {
            System.out.println(text(action.run()));
        } catch (Throwable thrown) {
            System.out.println(text(thrown) + (thrown.getCause() == null ? "" : " from " + thrown.getCause().getClass()));
        }
    }

    /** For errors whose wording is the JVM's own affair. */
    public static void fails(Action action) {
        try {
            System.out.println("gave " + text(action.run()));
        } catch (Throwable thrown) {
            System.out.println(thrown.getClass());
        }
    }

    /** The order of members is unspecified. */
    public static Object sorted(Object[] members) {
        Set<String> texts = new TreeSet<>();
        for (Object member : members) texts.add(member.toString());
        return texts;
    }
}
