package workloads;

import java.io.File;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.reflect.Proxy;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;

/** Gets into a state, and then goes on as {@link Resident}. Usage: Hardship STATE MEBIBYTES_LEFT */
public final class Hardship {
    static final List<Object> KEPT = new ArrayList<>(1 << 16);
    private static final String[] LONG_NAMES = {
        "VM Periodic Task Thread", "Notification Thread", "Signal Dispatcher", "Reference Handler", "C1 CompilerThread0"
    };

    public static void main(String[] arguments) throws Exception {
        long left = Long.parseLong(arguments[1]) << 20;
        Class.forName("workloads.Resident");
        switch (arguments[0]) {
            case "metaspace": fillWithClasses("Metaspace", left); break;
            case "class-space": fillWithClasses("Compressed Class Space", left); break;
            case "heap": fillHeap(left); break;
            case "garbage": fillHeap(left); KEPT.clear(); break;
            case "jdk-26-names": shortenThreadNames(); break;
            default: throw new IllegalArgumentException(arguments[0]);
        }
        Resident.main(arguments);
    }

    private static void fillWithClasses(String name, long left) {
        for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
            while (pool.getName().equals(name) && pool.getUsage().getMax() - pool.getUsage().getCommitted() > left) {
                KEPT.add(Proxy.newProxyInstance(new ClassLoader() {}, new Class<?>[] {Runnable.class}, (a, b, c) -> null));
            }
        }
    }

    private static void fillHeap(long left) {
        Runtime runtime = Runtime.getRuntime();
        for (int round = 0; round < 2; round++) {
            System.gc();
            while (runtime.maxMemory() - runtime.totalMemory() + runtime.freeMemory() > left) {
                KEPT.add(new byte[8176]);
            }
        }
    }

    /** JDK 26 gives the kernel the first seven and the last six characters of a long name. */
    private static void shortenThreadNames() throws Exception {
        for (File task : new File("/proc/self/task").listFiles()) {
            File comm = new File(task, "comm");
            String kept = new String(Files.readAllBytes(comm.toPath()), "UTF-8").trim();
            for (String name : LONG_NAMES) {
                if (name.substring(0, 15).equals(kept)) {
                    Files.write(comm.toPath(), (name.substring(0, 7) + ".." + name.substring(name.length() - 6)).getBytes());
                }
            }
        }
    }
}
