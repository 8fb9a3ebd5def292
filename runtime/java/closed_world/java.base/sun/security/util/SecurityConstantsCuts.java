package sun.security.util;

/** Only a security manager would be shown these permissions, which reach the network and the security providers. */
final class SecurityConstantsCuts {
    static void initializer() {}
}
