import static java.nio.charset.StandardCharsets.*;
import static java.nio.file.StandardOpenOption.*;

import java.io.*;
import java.nio.charset.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.Callable;

/** Files: text that cannot be converted, options, and failures. An argument is the number of rounds. */
public class Storage {
    static final Random RANDOM = new Random(1);
    static final List<Charset> CHARSETS = List.of(UTF_8, UTF_8, US_ASCII, ISO_8859_1, UTF_16, UTF_16BE, UTF_16LE);
    static Path folder, file;

    static void show(String what, Callable<Object> action) {
        Object result;
        try {
            result = action.call();
        } catch (Exception exception) {
            result = exception;
        }
        StringBuilder line = new StringBuilder(what + ": ");
        String text = result instanceof byte[] bytes ? Arrays.toString(bytes) : String.valueOf(result);
        for (char c : text.replace(folder.toString(), "FOLDER").toCharArray()) line.append(c < ' ' || c > '~' ? "<" + (int) c + ">" : c);
        System.out.println(line);
    }

    /** The JDK's methods for whole strings count the faulty bytes in ways of their own. */
    static Object kindOfFailure(Callable<Object> action) throws Exception {
        try {
            return action.call();
        } catch (CharacterCodingException failure) {
            return failure.getClass();
        }
    }

    static String drain(Reader in) throws IOException {
        StringWriter text = new StringWriter();
        in.transferTo(text);
        return text.toString();
    }

    static InputStream trickle(byte[] bytes) {
        return new ByteArrayInputStream(bytes) {
            public int read(byte[] target, int at, int count) { return super.read(target, at, 1); }
        };
    }

    static void decode(Charset charset) throws IOException {
        int[] choices = {'a', '\n', 0, 0x80, 0x9f, 0xa0, 0xbf, 0xc0, 0xc3, 0xd8, 0xdc, 0xe0, 0xed, 0xf0, 0xf4, 0xfe, 0xff};
        byte[] bytes = new byte[RANDOM.nextInt(7)];
        for (int i = 0; i < bytes.length; i++) bytes[i] = (byte) choices[RANDOM.nextInt(choices.length)];
        Files.write(file, bytes);
        String name = charset + " " + Arrays.toString(bytes);
        show(name + " string", () -> new String(bytes, charset) + " " + drain(new InputStreamReader(trickle(bytes), charset)));
        show(name + " whole", () -> kindOfFailure(() -> Files.readString(file, charset)));
        show(name + " lines", () -> Files.readAllLines(file, charset));
        try (Scanner in = new Scanner(file.toFile(), charset.name())) {
            show(name + " scanner", () -> in.hasNextLine() + " " + in.ioException());
        }
    }

    static void encode(Charset charset) throws IOException {
        char[] characters = new char[RANDOM.nextInt(4)];
        for (int i = 0; i < characters.length; i++) characters[i] = "aaé中\ud83d\ude00".charAt(RANDOM.nextInt(6));
        String text = new String(characters), name = charset + " " + text.chars().boxed().toList();
        show(name + " bytes", () -> text.getBytes(charset));
        show(name + " whole", () -> kindOfFailure(() -> Files.readAllBytes(Files.writeString(file, text, charset))));
        show(name + " lines", () -> Files.readAllBytes(Files.write(file, List.of(text), charset)));
    }

    static void streams() throws IOException {
        Files.write(file, ("line\n".repeat(5000) + "\u00ff").getBytes(ISO_8859_1));
        show("lazy", () -> Files.lines(file).findFirst());
        show("all", () -> Files.lines(file).filter(String::isEmpty).count());
        show("skip", () -> Files.newInputStream(file).skip(30_000) + " " + new FileInputStream(file.toFile()).skip(30_000));
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new PrintStream(bytes, true, UTF_16).append("a").append("b").close();
        show("one mark", bytes::toByteArray);
        for (String name : List.of("utf8", "l1", "UnicodeBig", "U-T-F-8", "a b", "")) show(name, () -> Charset.forName(name));
    }

    static void options() throws IOException {
        OpenOption[][] choices = {{}, {WRITE}, {CREATE}, {APPEND}, {CREATE_NEW}, {TRUNCATE_EXISTING}, {APPEND, TRUNCATE_EXISTING}, {READ}, {DELETE_ON_CLOSE}};
        for (OpenOption[] options : choices) {
            Files.writeString(file, "before");
            show(Arrays.toString(options), () -> Files.readString(Files.writeString(file, "new", options)));
            Files.deleteIfExists(file);
            show("absent", () -> Files.readString(Files.writeString(file, "new", options)));
        }
    }

    static void failures() throws IOException {
        Files.writeString(file, "text");
        for (Path path : List.of(folder, file.resolve("below"), folder.resolve("no/such"))) {
            show("read", () -> Files.readAllBytes(path));
            show("write", () -> Files.write(path, new byte[1]));
            show("delete", () -> Files.deleteIfExists(path));
            show("list", () -> Files.list(path).toList());
            show("stream", () -> new FileInputStream(path + "//"));
            show("absent", () -> Files.notExists(path));
        }
        show("folders", () -> Files.createDirectories(file));
        show("folders", () -> Files.createDirectories(file.resolve("a/b")));
        show("folders", () -> Files.createDirectories(folder.resolve("a/b")));
        show("empty", () -> Files.isDirectory(Path.of("")) + " " + new File("").exists());
        show("order", () -> new HashSet<>(List.of(Path.of("a/b"), Path.of("é"), Path.of("c"))) + " " + Path.of("é").compareTo(Path.of("z")));
        show("zero", () -> Path.of("a\0"));
        show("prefix", () -> File.createTempFile("a", null));
    }

    public static void main(String[] args) throws IOException {
        folder = Files.createTempFile("storage", "");
        Files.delete(folder);
        file = Files.createDirectories(folder).resolve("file");
        for (int rounds = args.length == 0 ? 20 : Integer.parseInt(args[0]); rounds > 0; rounds--) {
            for (Charset charset : CHARSETS) {
                decode(charset);
                encode(charset);
            }
        }
        streams();
        options();
        failures();
        for (String name : List.of("a/b", "a", "file", "")) Files.delete(folder.resolve(name));
    }
}
