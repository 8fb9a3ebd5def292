import java.io.*;
import java.util.Scanner;

/** Standard input and output, and the streams over arrays. */
public class Streams {
    public static void main(String[] args) throws IOException {
        ByteArrayOutputStream copy = new ByteArrayOutputStream();
        new BufferedInputStream(System.in).transferTo(copy);
        Scanner scanner = new Scanner(new ByteArrayInputStream(copy.toByteArray()));
        System.out.println(scanner.nextInt() + " " + scanner.hasNextInt() + scanner.nextDouble() + scanner.next() + "[" + scanner.nextLine() + "]");
        while (scanner.hasNextLine()) System.out.println(scanner.nextLine());

        InputStream trickle = new ByteArrayInputStream(copy.toByteArray()) {
            public int read(byte[] bytes, int offset, int length) { return super.read(bytes, offset, 1); }
        };
        try (BufferedReader reader = new BufferedReader(new InputStreamReader(trickle));
                PrintWriter writer = new PrintWriter(new BufferedWriter(new OutputStreamWriter(new FilterOutputStream(System.out) {
                    public void close() {}
                })))) {
            for (String line; (line = reader.readLine()) != null; ) writer.printf("%2d %s%n", line.length(), line);
        }

        copy.reset();
        DataOutputStream data = new DataOutputStream(copy);
        data.writeInt(-2); data.writeDouble(0.5); data.writeUTF("né"); data.writeShort(-3);
        DataInputStream back = new DataInputStream(new ByteArrayInputStream(copy.toByteArray()));
        System.out.println(back.readInt() + " " + back.readDouble() + back.readUTF() + back.readUnsignedShort() + back.read());
        StringWriter text = new StringWriter();
        new PrintWriter(text).append("written").println(1.5);
        System.out.print(text);
        try {
            new FileReader("/no/such/file");
        } catch (FileNotFoundException e) {
            System.out.println(e);
        }
        PrintWriter out = new PrintWriter(System.out);
        out.print('\ud83d'); out.println('\ude00');
        out.flush();
    }
}
