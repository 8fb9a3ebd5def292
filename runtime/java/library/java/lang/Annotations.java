package java.lang;

import java.lang.annotation.Annotation;
import java.lang.reflect.AnnotatedType;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import sun.reflect.annotation.AnnotationParser;
import sun.reflect.annotation.AnnotationSupport;
import sun.reflect.annotation.AnnotationType;
import sun.reflect.annotation.TypeAnnotationParser;

/** The annotations on a class, which the JDK parses. */
final class Annotations {
    static final String ON_CLASS = "RuntimeVisibleAnnotations", ON_TYPES = "RuntimeVisibleTypeAnnotations";

    private final Class<?> type;
    /** The second also has those that are inherited. */
    final Map<Class<? extends Annotation>, Annotation> declared, all = new LinkedHashMap<>();

    private Annotations(Class<?> type) {
        this.type = type;
        declared = AnnotationParser.parseAnnotations(raw(type, ON_CLASS), pool(type), type);
        if (type.getSuperclass() != null) {
            for (var above : of(type.getSuperclass()).all.entrySet()) {
                if (AnnotationType.getInstance(above.getKey()).isInherited()) all.put(above.getKey(), above.getValue());
            }
        }
        all.putAll(declared);
    }

    static Annotations of(Class<?> type) {
        Mirror mirror = Mirror.of(type);
        return mirror.annotations != null ? mirror.annotations : (mirror.annotations = new Annotations(type));
    }

    static Outline pool(Class<?> type) { return Outline.exists(type) ? Outline.of(type) : null; }

    static byte[] raw(Class<?> type, String attribute) { return Outline.exists(type) ? Outline.of(type).content(attribute) : null; }

    Annotation[] toArray(boolean withInherited) { return AnnotationParser.toArray(withInherited ? all : declared); }

    <A extends Annotation> A[] byType(Class<A> wanted, boolean withInherited) {
        Objects.requireNonNull(wanted);
        return withInherited ? AnnotationSupport.getAssociatedAnnotations(declared, type, wanted)
                : AnnotationSupport.getDirectlyAndIndirectlyPresent(declared, wanted);
    }

    static AnnotatedType onSuperclass(Class<?> type) {
        if (type.isArray() || type.getSuperclass() == null) return null;
        return TypeAnnotationParser.buildAnnotatedSuperclass(raw(type, ON_TYPES), pool(type), type);
    }

    static AnnotatedType[] onInterfaces(Class<?> type) {
        return TypeAnnotationParser.buildAnnotatedInterfaces(raw(type, ON_TYPES), pool(type), type);
    }
}
