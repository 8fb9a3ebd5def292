package java.awt;

/** A window throws {@code HeadlessException}. */
final class GraphicsEnvironmentCuts {
    static boolean getHeadlessProperty() { return true; }
}
