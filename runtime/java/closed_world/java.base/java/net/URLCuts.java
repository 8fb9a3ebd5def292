package java.net;

import jdk.internal.loader.Resources;

/** An executable's URLs lead only to files and to its resources. The JDK's handlers would bring in the network. */
final class URLCuts {
    static URLStreamHandler getURLStreamHandler(String protocol) {
        return protocol.equals("file") || protocol.equals("jar") ? new Resources.Handler() : null;
    }
}
