import java.io.*;
import java.nio.file.*;

/** Links each class file named on a line of input, beside the class path's, and prints the verdict. */
public class Judge extends ClassLoader {
    private final String subject;
    private final byte[] bytes;

    Judge(String subject, byte[] bytes) {
        super(getPlatformClassLoader());
        this.subject = subject;
        this.bytes = bytes;
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        try (InputStream stream = getSystemResourceAsStream(name.replace('.', '/') + ".class")) {
            byte[] found = name.equals(subject) ? bytes : stream.readAllBytes();
            return defineClass(name, found, 0, found.length);
        } catch (IOException | NullPointerException absent) {
            throw new ClassNotFoundException(name);
        }
    }

    public static void main(String[] arguments) throws Exception {
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            String[] words = line.split(" ", 2);
            try {
                // Reflection links the class, and does not initialise it.
                new Judge(words[0], Files.readAllBytes(Path.of(words[1]))).loadClass(words[0]).getFields();
                System.out.println("ok");
            } catch (LinkageError error) {
                System.out.println(error.getClass().getSimpleName());
            }
        }
    }
}
