package java.util;

/** What streams ask of the JDK's immutable lists. */
public final class CollectionAccess implements jdk.internal.access.JavaUtilCollectionAccess {
    public <E> List<E> listFromTrustedArray(Object[] array) { return ImmutableCollections.listFromTrustedArray(array); }

    public <E> List<E> listFromTrustedArrayNullsAllowed(Object[] array) {
        return ImmutableCollections.listFromTrustedArrayNullsAllowed(array);
    }
}
