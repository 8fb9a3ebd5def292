package java.awt;

/** Colours and rectangles ask for the native library, though they never use it without a display. */
final class ToolkitCuts {
    static void loadLibraries() {}
}
