package java.lang;

/** Which of the library's two forms this is. */
public interface World {
    boolean OPEN_WORLD = true;
}
