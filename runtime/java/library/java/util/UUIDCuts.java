package java.util;

import java.io.DataInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;

final class UUIDCuts {
    static UUID randomUUID() {
        try (DataInputStream noise = new DataInputStream(new FileInputStream("/dev/urandom"))) {
            return new UUID(noise.readLong() & ~0xf000L | 0x4000, noise.readLong() >>> 2 | Long.MIN_VALUE);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    static String toString(UUID id) {
        StringBuilder text = new StringBuilder(String.format("%016x%016x", id.getMostSignificantBits(), id.getLeastSignificantBits()));
        for (int at = 20; at >= 8; at -= 4) text.insert(at, '-');
        return text.toString();
    }
}
