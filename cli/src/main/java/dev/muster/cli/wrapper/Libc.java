package dev.muster.cli.wrapper;

import java.lang.invoke.MethodHandle;
import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Calls the C library of a 64-bit Linux or macOS.
 *
 * <p>It reaches {@code java.lang.foreign} by reflection, since JDK 21 has that only as a preview, which source may not name.
 * A binding such as JNA would unpack a native library, and so fail where the file system is read-only.
 */
final class Libc {
    static final boolean LINUX = System.getProperty("os.name", "").equals("Linux");

    /** More than any {@code sigset_t}, {@code struct sigaction} or {@code posix_spawn} type takes. */
    private static final int STRUCT_BYTES = 1024;

    private static final Map<String, MethodHandle> FUNCTIONS = new ConcurrentHashMap<>();

    private Libc() {}

    /** Calls a function that returns an {@code int}. Each argument is a number, or a direct buffer for a pointer. */
    static int call(String function, Object... arguments) {
        Object[] words = new Object[arguments.length];
        for (int i = 0; i < words.length; i++) {
            words[i] = arguments[i] instanceof Buffer memory ? address(memory) : ((Number) arguments[i]).longValue();
        }
        try {
            return (int) FUNCTIONS
                    .computeIfAbsent(function, name -> link(name, words.length))
                    .invokeWithArguments(words);
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call " + function + " in this system's C library", e);
        } finally {
            Reference.reachabilityFence(arguments);
        }
    }

    /** Zeroed memory for a type whose layout only the library knows. */
    static ByteBuffer struct() {
        return memory(STRUCT_BYTES);
    }

    static ByteBuffer string(byte[] text) {
        return memory(text.length + 1).put(0, text);
    }

    /** An array of strings that ends with a null pointer. The strings follow it in the same memory. */
    static ByteBuffer strings(List<byte[]> texts) {
        int offset = (texts.size() + 1) * Long.BYTES;
        ByteBuffer memory =
                memory(offset + texts.stream().mapToInt(text -> text.length + 1).sum());
        long base = address(memory);
        for (int i = 0; i < texts.size(); i++) {
            memory.putLong(i * Long.BYTES, base + offset).put(offset, texts.get(i));
            offset += texts.get(i).length + 1;
        }
        return memory;
    }

    private static ByteBuffer memory(int bytes) {
        return ByteBuffer.allocateDirect(bytes).order(ByteOrder.nativeOrder());
    }

    private static long address(Buffer memory) {
        try {
            Class<?> segment = foreign("MemorySegment");
            return (long) segment.getMethod("address")
                    .invoke(segment.getMethod("ofBuffer", Buffer.class).invoke(null, memory));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JDK has no java.lang.foreign", e);
        }
    }

    private static MethodHandle link(String function, int arity) {
        try {
            Class<?> linkerType = foreign("Linker");
            Object linker = linkerType.getMethod("nativeLinker").invoke(null);
            Optional<?> symbol = (Optional<?>) foreign("SymbolLookup")
                    .getMethod("find", String.class)
                    .invoke(linkerType.getMethod("defaultLookup").invoke(linker), function);

            Class<?> layout = foreign("MemoryLayout");
            Object parameters = Array.newInstance(layout, arity);
            for (int i = 0; i < arity; i++) {
                Array.set(
                        parameters,
                        i,
                        foreign("ValueLayout").getField("JAVA_LONG").get(null));
            }
            Class<?> signatureType = foreign("FunctionDescriptor");
            Object signature = signatureType
                    .getMethod("of", layout, layout.arrayType())
                    .invoke(null, foreign("ValueLayout").getField("JAVA_INT").get(null), parameters);

            Class<?> option = foreign("Linker$Option");
            return (MethodHandle) linkerType
                    .getMethod("downcallHandle", foreign("MemorySegment"), signatureType, option.arrayType())
                    .invoke(linker, symbol.orElseThrow(), signature, Array.newInstance(option, 0));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("this JDK has no java.lang.foreign", e);
        }
    }

    private static Class<?> foreign(String name) throws ClassNotFoundException {
        return Class.forName("java.lang.foreign." + name);
    }
}
