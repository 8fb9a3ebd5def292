import java.io.*;
import java.nio.file.*;
import java.security.*;
import java.util.*;
import java.util.logging.*;
import javax.crypto.*;
import javax.crypto.spec.*;
import javax.xml.parsers.*;
import javax.xml.xpath.*;

/** Serialisation, and the parts of the JDK that are found as services. */
public class Modules extends Show {
    record Point(int x, List<String> tags) implements Serializable {}

    static class Plain implements Serializable {
        static final Object UNSAVED = new Object();
        transient int lost = 1;
        double kept = 2;
    }

    static byte[] written(Object object) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ObjectOutputStream out = new ObjectOutputStream(bytes)) { out.writeObject(object); }
        return bytes.toByteArray();
    }

    static Object copied(Object object) throws Exception { return new ObjectInputStream(new ByteArrayInputStream(written(object))).readObject(); }

    public static void main(String[] args) {
        Object[] values = {new Point(1, List.of("a")), new TreeMap<>(Map.of(1L, 'c')), new StringBuilder("b"), new StringBuffer("c"), new String[] {"d"}};
        show("serial forms", () -> all(copied(values), Arrays.hashCode(written(values)), Arrays.hashCode(written(new Plain()))));
        show("transient", () -> copied(new Plain()) instanceof Plain plain ? all(plain.lost, plain.kept) : null);
        show("exception", () -> {
            Exception original = new IOException("outer", new Error("inner"));
            original.addSuppressed(new Error("beside"));
            Exception copy = (Exception) copied(original);
            return all(copy, copy.getCause(), copy.getSuppressed(), copy.getStackTrace()[0].getLineNumber());
        });
        show("unserialisable", () -> written(new Object()));
        for (String name : List.of("MD5", "SHA-1", "SHA-512", "SHA3-256", "none")) {
            show(name, () -> HexFormat.of().formatHex(MessageDigest.getInstance(name).digest("abc".getBytes())));
        }
        show("random", () -> new SecureRandom().ints(99).distinct().count() > 90);
        show("cipher", () -> {
            Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
            cipher.init(Cipher.ENCRYPT_MODE, new SecretKeySpec(new byte[16], "AES"), new GCMParameterSpec(128, new byte[12]));
            return cipher.doFinal("secret".getBytes());
        });
        show("logging", () -> {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            Handler handler = new StreamHandler(bytes, new SimpleFormatter());
            Logger logger = Logger.getLogger("sample");
            logger.setUseParentHandlers(false);
            logger.addHandler(handler);
            logger.log(Level.WARNING, "{0} left", 1000);
            logger.fine("unseen");
            System.getLogger("sample").log(System.Logger.Level.ERROR, "through the system");
            handler.close();
            return bytes.toString().replaceAll(".* Modules lambda.*", "Modules");
        });
        show("xml", () -> {
            var document = DocumentBuilderFactory.newInstance().newDocumentBuilder().parse(new ByteArrayInputStream("<a><b n='2'/><b n='3'/></a>".getBytes()));
            return XPathFactory.newInstance().newXPath().evaluate("sum(//b/@n)", document);
        });
        show("sql", () -> all(java.sql.Timestamp.valueOf("2020-02-29 01:02:03.5"), java.sql.DriverManager.drivers().count()));
        show("zip file system", () -> {
            Path archive = Files.createTempDirectory("modules").resolve("a.zip");
            archive.getParent().toFile().deleteOnExit();
            archive.toFile().deleteOnExit();
            try (java.nio.file.FileSystem zip = FileSystems.newFileSystem(archive, Map.of("create", "true"))) {
                return Files.readString(Files.writeString(zip.getPath("inner"), "zipped"));
            }
        });
        show("shapes", () -> all(new java.awt.Rectangle(3, 4).contains(1, 2), java.awt.Color.RED.darker()));
        show("bean server", () -> java.lang.management.ManagementFactory.getPlatformMBeanServer().getDefaultDomain());
        show("address", () -> java.net.InetAddress.getByAddress(new byte[] {127, 0, 0, 1}).isLoopbackAddress());
    }
}
