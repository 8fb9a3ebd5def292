package java.lang;

import java.lang.reflect.AccessFlag;
import java.util.Set;

final class AccessFlags {
    static Set<?> of(Class<?> type) {
        boolean isNested = type.isMemberClass() || type.isLocalClass() || type.isAnonymousClass() || type.isArray();
        if (isNested) return AccessFlag.maskToAccessFlags(type.getModifiers(), AccessFlag.Location.INNER_CLASS);
        int flags = type.isPrimitive() ? type.getModifiers() : Outline.of(type).flags;
        return AccessFlag.maskToAccessFlags(flags, AccessFlag.Location.CLASS);
    }
}
