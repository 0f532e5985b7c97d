package gate;

import java.lang.management.ManagementFactory;

/**
 * A program of fixed work, with one method whose work can be set.
 *
 * <pre>
 * Program CLASS                                  prints SIZE and ROUNDS
 * Program CLASS SIZE ROUNDS THREAD=PERCENT...    warms up, then runs each version on a thread of that name
 * </pre>
 */
public abstract class Program {
    static final double VERSION_NS = 3e9;
    static final int TRIAL_SIZE = 100;
    static volatile long sink;

    /** One round. Its method {@code planted} does work in proportion to {@code size}. */
    abstract long round(int size) throws Exception;

    public static void main(String[] arguments) throws Exception {
        Program program = (Program) Class.forName("gate." + arguments[0]).getDeclaredConstructor().newInstance();
        if (arguments.length == 1) {
            program.calibrate();
            return;
        }
        int size = Integer.parseInt(arguments[1]), rounds = Integer.parseInt(arguments[2]);
        program.runOn("warm-up", size, rounds);
        for (int i = 3; i < arguments.length; i++) {
            String[] version = arguments[i].split("=");
            program.runOn(version[0], size * Integer.parseInt(version[1]) / 100, rounds);
        }
    }

    /** Finds the size at which {@code planted} takes a fifth of the time. */
    void calibrate() {
        double size = TRIAL_SIZE, rest = 0;
        for (int pass = 0; pass < 3; pass++) {
            double without = 0, with = 0;
            int rounds = 0;
            for (; with + without < VERSION_NS / 2; rounds += 5) {
                without += run(0, 5);
                with += run((int) size * 4, 5);
            }
            size = Math.max(1, size * without / (with - without));
            rest = without / rounds;
        }
        System.out.println(Math.max(1, Math.round(size / 4)) * 4 + " " + Math.round(VERSION_NS * 0.8 / rest));
    }

    void runOn(String name, int size, int rounds) throws InterruptedException {
        Thread thread = new Thread(() -> run(size, rounds), name);
        thread.start();
        thread.join();
    }

    /** Returns the CPU time that it took. */
    long run(int size, int rounds) {
        long start = ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime();
        try {
            for (int i = 0; i < rounds; i++) sink += round(size);
        } catch (Exception failure) {
            failure.printStackTrace();
            System.exit(1);
        }
        return ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() - start;
    }
}
