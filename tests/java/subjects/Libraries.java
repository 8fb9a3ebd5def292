import java.io.*;
import java.nio.charset.StandardCharsets;
import java.util.*;
import java.util.concurrent.TimeUnit;
import org.apache.commons.compress.archivers.tar.*;
import org.apache.commons.compress.compressors.*;
import org.apache.commons.csv.CSVFormat;
import org.apache.commons.io.FileUtils;

/** Uses of Debian's jars that reach far into the JDK. The arguments pick some. */
public class Libraries {
    static Object guava() throws Exception {
        var cache = com.google.common.cache.CacheBuilder.newBuilder().weakKeys().expireAfterWrite(1, TimeUnit.HOURS).recordStats().<String, Integer>build();
        var pool = com.google.common.util.concurrent.MoreExecutors.listeningDecorator(java.util.concurrent.Executors.newFixedThreadPool(2));
        int length = pool.submit(() -> cache.get("key", () -> 3)).get();
        pool.shutdown();
        return List.of(length, cache.stats().missCount(), com.google.common.hash.Hashing.murmur3_128().hashBytes(new byte[33]),
                com.google.common.primitives.UnsignedBytes.lexicographicalComparator().compare(new byte[17], new byte[16]));
    }

    static Object io() throws IOException {
        File folder = java.nio.file.Files.createTempDirectory("libraries").toFile(), file = new File(folder, "a/b.txt");
        FileUtils.writeLines(file, "UTF-16LE", List.of("één", "two"));
        FileUtils.copyDirectory(file.getParentFile(), new File(folder, "c"));
        Object found = List.of(FileUtils.readLines(new File(folder, "c/b.txt"), "UTF-16LE"), FileUtils.sizeOf(folder), FileUtils.checksumCRC32(file));
        FileUtils.deleteDirectory(folder);
        return List.of(found, folder.exists());
    }

    static Object compress() throws Exception {
        List<Object> found = new ArrayList<>();
        for (String format : List.of("gz", "bzip2", "lz4-framed")) {
            ByteArrayOutputStream bytes = new ByteArrayOutputStream();
            try (var tar = new TarArchiveOutputStream(new CompressorStreamFactory().createCompressorOutputStream(format, bytes))) {
                TarArchiveEntry entry = new TarArchiveEntry("note");
                entry.setSize(5);
                tar.putArchiveEntry(entry);
                tar.write("hello".getBytes());
                tar.closeArchiveEntry();
            }
            var tar = new TarArchiveInputStream(new CompressorStreamFactory().createCompressorInputStream(new ByteArrayInputStream(bytes.toByteArray())));
            found.add(tar.getNextEntry().getName() + " " + new String(tar.readAllBytes()));
        }
        return found;
    }

    static Object h2() throws Exception {
        try (var database = java.sql.DriverManager.getConnection("jdbc:h2:mem:"); var statement = database.createStatement()) {
            statement.execute("create table sales(sold date, item varchar(9), price decimal(6, 2))");
            statement.execute("insert into sales values ('2020-02-29', 'tea', 1.5), ('2020-03-01', 'tea', 2), ('2020-03-01', 'jam', 3)");
            var rows = statement.executeQuery("select upper(item), sum(price), max(sold) from sales group by item order by 1");
            List<Object> found = new ArrayList<>();
            while (rows.next()) found.add(List.of(rows.getString(1), rows.getBigDecimal(2), rows.getDate(3)));
            return found;
        }
    }

    static Object antlr() throws Exception {
        var grammar = new org.antlr.v4.tool.Grammar("grammar Sum; all: e EOF; e: e '*' e | e '+' e | N; N: [0-9]+;");
        var lexer = grammar.createLexerInterpreter(org.antlr.v4.runtime.CharStreams.fromString("1+2*3"));
        var parser = grammar.createParserInterpreter(new org.antlr.v4.runtime.CommonTokenStream(lexer));
        return parser.parse(0).toStringTree(parser);
    }

    static Object use(String name) throws Exception {
        return switch (name) {
            case "jsoup" -> org.jsoup.Jsoup.parse(new ByteArrayInputStream("<meta charset=latin1><a href=../é>&euro;</a>".getBytes(StandardCharsets.ISO_8859_1)),
                    null, "https://example.org/a/b").select("a[href]").stream().map(link -> link.absUrl("href") + link.html()).toList();
            case "codec" -> List.of(org.apache.commons.codec.digest.DigestUtils.sha512Hex("é"),
                    new org.apache.commons.codec.digest.HmacUtils("HmacSHA1", "key").hmacHex("text"),
                    new org.apache.commons.codec.language.DaitchMokotoffSoundex().soundex("Peters"));
            case "csv" -> CSVFormat.DEFAULT.withFirstRecordAsHeader().parse(new StringReader("a,b\n1,\"x,y\"\n")).getRecords().get(0).toMap();
            case "math" -> List.of(new org.apache.commons.math3.distribution.NormalDistribution().inverseCumulativeProbability(0.9),
                    org.apache.commons.math3.complex.ComplexFormat.getInstance(Locale.FRANCE).format(new org.apache.commons.math3.complex.Complex(1.5, -2)),
                    new org.apache.commons.math3.exception.NotPositiveException(-1).getMessage());
            case "joda" -> new org.joda.time.DateTime(0, org.joda.time.DateTimeZone.forID("Asia/Kolkata")).plusMonths(14).toString("EEEE d MMMM yyyy HH:mm z");
            case "guava" -> guava();
            case "io" -> io();
            case "compress" -> compress();
            case "h2" -> h2();
            case "antlr" -> antlr();
            default -> throw new IllegalArgumentException(name);
        };
    }

    public static void main(String[] args) throws Exception {
        for (String name : args) System.out.println(name + ": " + use(name));
    }
}
