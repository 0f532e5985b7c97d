package gate;

import java.lang.management.ManagementFactory;
import java.util.concurrent.Callable;
import java.util.concurrent.FutureTask;

/**
 * A program of fixed work, with one method whose work can be set.
 *
 * <pre>
 * Program CLASS SIZE                             warms up, runs on the thread `trial`, and prints its rounds
 * Program CLASS SIZE ROUNDS THREAD=PERCENT...    warms up, then runs each version on a thread of that name
 * </pre>
 */
public abstract class Program {
    /** The CPU time of the warm-up, and of a trial. */
    static final long TRIAL_NS = 1_500_000_000;
    static volatile long sink;

    /** One round. Its method {@code planted} does work in proportion to {@code size}. */
    abstract long round(int size) throws Exception;

    public static void main(String[] arguments) throws Exception {
        Program program = (Program) Class.forName("gate." + arguments[0]).getDeclaredConstructor().newInstance();
        int size = Integer.parseInt(arguments[1]);
        on("warm-up", () -> program.trial(size));
        if (arguments.length == 2) System.out.println("rounds " + on("trial", () -> program.trial(size)));
        for (int i = 3; i < arguments.length; i++) {
            String[] version = arguments[i].split("=");
            on(version[0], () -> program.run(size * Integer.parseInt(version[1]) / 100, Integer.parseInt(arguments[2])));
        }
    }

    static int on(String thread, Callable<Integer> work) throws Exception {
        FutureTask<Integer> task = new FutureTask<>(work);
        new Thread(task, thread).start();
        return task.get();
    }

    /** Returns the rounds that it had time for. It seldom reads the clock, since a round may be short. */
    int trial(int size) throws Exception {
        int rounds = 0;
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < TRIAL_NS) rounds += run(size, 1 + rounds / 20);
        return rounds;
    }

    int run(int size, int rounds) throws Exception {
        for (int i = 0; i < rounds; i++) sink += round(size);
        return rounds;
    }
}
