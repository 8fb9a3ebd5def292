package java.lang;

import java.lang.reflect.Executable;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.List;

/** The classes around a class, inside it, in its nest, and under it if it is sealed. */
final class Nesting {
    private static final int INNER_CLASS_ROW = 8;

    private Nesting() {}

    private static int attribute(Class<?> type, String name) { return Outline.exists(type) ? Outline.of(type).attribute(name) : 0; }

    /** The rows of {@code InnerClasses} that have this class in one column, by the classes in the other. */
    private static List<Class<?>> related(Class<?> type, int own, int other) {
        List<Class<?>> found = new ArrayList<>();
        int table = attribute(type, "InnerClasses");
        if (table == 0) return found;
        Outline outline = Outline.of(type);
        String name = Mirror.withoutNumber(Mirror.internalName(type));
        for (int count = outline.u2(table), at = table + 2; count > 0; count--, at += INNER_CLASS_ROW) {
            int first = outline.u2(at + 2 * own), second = outline.u2(at + 2 * other);
            if (first != 0 && second != 0 && outline.textIn(first, 0).equals(name)) found.add(outline.getClassAt(second));
        }
        return found;
    }

    static Class<?> declaringClass(Class<?> type) { return related(type, 0, 1).get(0); }

    static Class<?>[] memberClasses(Class<?> type) { return related(type, 1, 0).toArray(new Class<?>[0]); }

    static Class<?>[] publicMemberClasses(Class<?> type) {
        List<Class<?>> found = new ArrayList<>();
        for (; type != null; type = type.getSuperclass()) {
            for (Class<?> member : memberClasses(type)) if (Modifier.isPublic(member.getModifiers())) found.add(member);
        }
        return found.toArray(new Class<?>[0]);
    }

    static Class<?> enclosingClass(Class<?> type) {
        int at = attribute(type, "EnclosingMethod");
        return at == 0 ? null : Outline.of(type).getClassAt(Outline.of(type).u2(at));
    }

    static Executable enclosingCode(Class<?> type) {
        int at = attribute(type, "EnclosingMethod"), method = at == 0 ? 0 : Outline.of(type).u2(at + 2);
        if (method == 0) return null;
        String name = Outline.of(type).textIn(method, 0);
        if (name.equals("<clinit>")) return null;
        MethodSlot slot = Members.declaredMethod(enclosingClass(type), name, Outline.of(type).textIn(method, 1));
        if (slot == null) throw new InternalError("Enclosing method not found");
        return slot.reflected();
    }

    /** A class whose host is missing, or does not own to it, is alone in its nest. */
    static Class<?> host(Class<?> type) {
        Class<?> own = Mirror.hostOf(type);
        if (Mirror.of(own).isHidden) return Mirror.of(own).nestHost == null ? own : Mirror.of(own).nestHost;
        int at = attribute(own, "NestHost");
        Class<?> host = at == 0 ? null : loaded(own, at);
        int members = host == null || host.getPackageName() != own.getPackageName() ? 0 : attribute(host, "NestMembers");
        if (members == 0 || Mirror.definerOf(host) != Mirror.definerOf(own)) return own;
        Outline outline = Outline.of(host);
        String name = own.getName().replace('.', '/');
        for (int i = outline.u2(members); i > 0; i--) if (outline.textIn(outline.u2(members + 2 * i), 0).equals(name)) return host;
        return own;
    }

    static Class<?>[] mates(Class<?> type) {
        Class<?> host = host(type);
        List<Class<?>> mates = new ArrayList<>();
        mates.add(host);
        for (Class<?> member : listed(host, attribute(host, "NestMembers"))) if (host(member) == host) mates.add(member);
        return mates.toArray(new Class<?>[0]);
    }

    static Class<?>[] permitted(Class<?> type) {
        int at = attribute(type, "PermittedSubclasses");
        return at == 0 ? null : listed(type, at).toArray(new Class<?>[0]);
    }

    /** Those of a counted list that can be loaded. */
    private static List<Class<?>> listed(Class<?> type, int list) {
        List<Class<?>> found = new ArrayList<>();
        for (int i = 1; list != 0 && i <= Outline.of(type).u2(list); i++) {
            Class<?> each = loaded(type, list + 2 * i);
            if (each != null) found.add(each);
        }
        return found;
    }

    /** An executable's complaint that it lacks the class gets through. */
    private static Class<?> loaded(Class<?> type, int at) {
        try {
            return Outline.of(type).getClassAt(Outline.of(type).u2(at));
        } catch (NoClassDefFoundError | IncompatibleClassChangeError | ClassFormatError error) {
            return null;
        }
    }
}
