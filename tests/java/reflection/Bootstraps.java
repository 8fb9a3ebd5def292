import static org.objectweb.asm.Opcodes.*;

import java.io.*;
import java.lang.invoke.*;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.function.*;
import org.objectweb.asm.*;

/** Call sites and constants that javac never writes, in a class that ASM makes. */
public class Bootstraps extends Show {
    static final String LEADING = "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;";
    static int links;

    public static CallSite site(Lookup caller, String name, MethodType type, Object... constants) {
        System.out.println("link " + ++links + " " + caller + " " + name + type + text(constants));
        if (name.equals("refuse")) throw new IllegalStateException();
        MethodHandle target = MethodHandles.dropArguments(MethodHandles.constant(long.class, links), 0, type.parameterList());
        return new ConstantCallSite(name.equals("misfit") ? MethodHandles.zero(int.class) : target);
    }

    public static double constant(Lookup caller, String name, Class<?> type, int seed) { return seed + 0.5 * ++links; }

    static void method(ClassWriter writer, String name, Consumer<MethodVisitor> body) {
        MethodVisitor code = writer.visitMethod(ACC_PUBLIC | ACC_STATIC, name, "()Ljava/lang/Object;", null, null);
        body.accept(code);
        code.visitInsn(ARETURN);
        code.visitMaxs(8, 0);
    }

    static byte[] generated() {
        Handle site = new Handle(H_INVOKESTATIC, "Bootstraps", "site",
                LEADING + "Ljava/lang/invoke/MethodType;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;", false);
        Handle maker = new Handle(H_INVOKESTATIC, "Bootstraps", "constant", LEADING + "Ljava/lang/Class;I)D", false);
        Handle getter = new Handle(H_INVOKESTATIC, "java/lang/invoke/ConstantBootstraps", "getStaticFinal", LEADING + "Ljava/lang/Class;)Ljava/lang/Object;", false);
        ConstantDynamic half = new ConstantDynamic("half", "D", maker, 7);
        ClassWriter writer = new ClassWriter(0);
        writer.visit(V11, ACC_PUBLIC, "Made", null, "java/lang/Object", null);
        for (String name : new String[] {"twice", "refuse", "misfit"}) {
            method(writer, name, code -> {
                code.visitInsn(LCONST_0);
                for (int i = 0; i < 2; i++) code.visitInvokeDynamicInsn(name, "(J)J", site, 1.5f, "text", Type.getType("[LMade;"), half, maker);
                code.visitMethodInsn(INVOKESTATIC, "java/lang/Long", "valueOf", "(J)Ljava/lang/Long;", false);
            });
        }
        method(writer, "type", code -> code.visitLdcInsn(Type.getMethodType("(I[LMade;)V")));
        method(writer, "handle", code -> code.visitLdcInsn(new Handle(H_GETSTATIC, "java/lang/Byte", "SIZE", "I", false)));
        method(writer, "absent", code -> code.visitLdcInsn(new Handle(H_INVOKESTATIC, "Made", "absent", "()V", false)));
        method(writer, "field", code -> code.visitLdcInsn(new ConstantDynamic("TRUE", "Ljava/lang/Boolean;", getter)));
        return writer.toByteArray();
    }

    static Object copied(Object original) throws Exception {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        new ObjectOutputStream(bytes).writeObject(original);
        return new ObjectInputStream(new ByteArrayInputStream(bytes.toByteArray())).readObject();
    }

    public static void main(String[] arguments) throws Exception {
        byte[] bytes = generated();
        Class<?> apart = new ClassLoader() { Class<?> made = defineClass("Made", bytes, 0, bytes.length); }.made;
        for (Class<?> made : new Class<?>[] {apart, MethodHandles.lookup().defineClass(bytes)}) {
            for (String name : new String[] {"twice", "twice", "refuse", "refuse", "misfit", "type", "handle", "absent", "field"}) {
                show(() -> made.getMethod(name).invoke(null));
            }
        }
        long captured = links;
        show(() -> ((LongSupplier) copied((LongSupplier & Serializable) () -> captured + 1)).getAsLong());
    }
}
