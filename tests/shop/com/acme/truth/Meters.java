package com.acme.truth;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The JVM's and the kernel's own counters, none of which comes from a profiler. */
final class Meters {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final Map<String, Long> CARRIER_IDS = new ConcurrentHashMap<>();
    /** A thread that has ended keeps its last reading. */
    private static final Map<Path, Long> RUN_QUEUE_NANOS = new HashMap<>();

    static long cpuNanos() {
        return THREADS.getThreadCpuTime(platformThreadId());
    }

    static long allocatedBytes() {
        return THREADS.getThreadAllocatedBytes(platformThreadId());
    }

    static long pauseNanos() {
        return 1_000_000 * ManagementFactory.getGarbageCollectorMXBeans().stream()
            .mapToLong(GarbageCollectorMXBean::getCollectionTime).sum();
    }

    static long runQueueNanos() {
        try (DirectoryStream<Path> tasks = Files.newDirectoryStream(Path.of("/proc/self/task"))) {
            for (Path task : tasks) {
                try {
                    RUN_QUEUE_NANOS.put(task, Long.parseLong(Files.readString(task.resolve("schedstat")).split(" ")[1]));
                } catch (IOException ended) {
                    // The thread ended after it was listed.
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return RUN_QUEUE_NANOS.values().stream().mapToLong(Long::longValue).sum();
    }

    /** A virtual thread has no counters, but its carrier's are as good for as long as it does not block. */
    static long platformThreadId() {
        Thread thread = Thread.currentThread();
        if (!thread.isVirtual()) return thread.threadId();
        String description = thread.toString();
        return CARRIER_IDS.computeIfAbsent(description.substring(description.lastIndexOf('@') + 1), Meters::idOf);
    }

    private static long idOf(String name) {
        for (ThreadInfo thread : THREADS.getThreadInfo(THREADS.getAllThreadIds())) {
            if (thread != null && thread.getThreadName().equals(name)) return thread.getThreadId();
        }
        throw new IllegalStateException("no thread is named " + name);
    }
}
