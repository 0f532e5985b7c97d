package workloads;

import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.zip.Deflater;

/**
 * Threads that use known amounts of CPU time, each printed as a line `cpu NAME NANOSECONDS`.
 *
 * <p>The thread "early" works first, and then only sleeps. With the argument "wait", the program then says
 * "ready" and waits for a byte of input. "java", "native" and a series of brief threads work after that.
 */
public final class Loads {
    private static final ThreadMXBean CLOCK = ManagementFactory.getThreadMXBean();

    public static void main(String[] arguments) throws Exception {
        Thread early = new Thread(() -> {
            work(300, Loads::compute);
            try {
                Thread.sleep(Long.MAX_VALUE);
            } catch (InterruptedException ended) {
                // The others have finished.
            }
        }, "early");
        early.start();
        while (early.getState() != Thread.State.TIMED_WAITING) {
            Thread.sleep(10);
        }
        if (arguments.length > 0) {
            System.out.println("ready");
            System.in.read();
        }

        byte[] text = new byte[1 << 16];
        new Random(1).nextBytes(text);
        List<Thread> threads = new ArrayList<>();
        threads.add(start("java", 700, Loads::compute));
        threads.add(start("native", 700, () -> compress(text)));
        for (int number = 0; number < 10; number++) {
            start("brief-" + number, 40, Loads::compute).join();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        early.interrupt();
    }

    private static Thread start(String name, long millis, Runnable step) {
        Thread thread = new Thread(() -> work(millis, step), name);
        thread.start();
        return thread;
    }

    private static void work(long millis, Runnable step) {
        while (CLOCK.getCurrentThreadCpuTime() < millis * 1_000_000) {
            step.run();
        }
        System.out.println(String.join(
                " ", "cpu", Thread.currentThread().getName(), Long.toString(CLOCK.getCurrentThreadCpuTime())));
    }

    private static void compute() {
        Spin.burn(1);
    }

    private static void compress(byte[] text) {
        Deflater deflater = new Deflater();
        deflater.setInput(text);
        deflater.finish();
        deflater.deflate(new byte[2 * text.length]);
        deflater.end();
    }
}
