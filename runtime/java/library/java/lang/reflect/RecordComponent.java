package java.lang.reflect;

import java.lang.annotation.Annotation;
import java.util.Map;
import jdk.internal.access.SharedSecrets;
import jdk.internal.reflect.ConstantPool;
import sun.reflect.annotation.AnnotationParser;
import sun.reflect.annotation.TypeAnnotation.TypeAnnotationTarget;
import sun.reflect.annotation.TypeAnnotationParser;
import sun.reflect.generics.factory.CoreReflectionFactory;
import sun.reflect.generics.repository.FieldRepository;
import sun.reflect.generics.scope.ClassScope;

/** The JDK's has no constructor, since HotSpot fills in its fields. */
public final class RecordComponent implements AnnotatedElement {
    private final Class<?> owner, type;
    private final String name, signature;
    private final Method accessor;
    private final byte[] annotations, typeAnnotations;
    private volatile Map<Class<? extends Annotation>, Annotation> parsed;

    RecordComponent(Class<?> owner, String name, Class<?> type, Method accessor, String signature, byte[] annotations,
            byte[] typeAnnotations) {
        this.owner = owner;
        this.name = name;
        this.type = type;
        this.accessor = accessor;
        this.signature = signature;
        this.annotations = annotations;
        this.typeAnnotations = typeAnnotations;
    }

    public Class<?> getDeclaringRecord() { return owner; }
    public String getName() { return name; }
    public Class<?> getType() { return type; }
    public Method getAccessor() { return accessor; }
    public String getGenericSignature() { return signature; }
    public String toString() { return type.getTypeName() + " " + name; }

    public Type getGenericType() {
        if (signature == null) return type;
        return FieldRepository.make(signature, CoreReflectionFactory.make(owner, ClassScope.make(owner))).getGenericType();
    }

    private ConstantPool pool() { return SharedSecrets.getJavaLangAccess().getConstantPool(owner); }

    public AnnotatedType getAnnotatedType() {
        return TypeAnnotationParser.buildAnnotatedType(typeAnnotations, pool(), this, owner, getGenericType(), TypeAnnotationTarget.FIELD);
    }

    private Map<Class<? extends Annotation>, Annotation> parsed() {
        return parsed != null ? parsed : (parsed = AnnotationParser.parseAnnotations(annotations, pool(), owner));
    }

    public <T extends Annotation> T getAnnotation(Class<T> wanted) { return wanted.cast(parsed().get(wanted)); }
    public Annotation[] getAnnotations() { return getDeclaredAnnotations(); }
    public Annotation[] getDeclaredAnnotations() { return AnnotationParser.toArray(parsed()); }
}
