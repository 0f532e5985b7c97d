package workloads.traced;

import java.util.Map;
import java.util.TreeMap;

/** A program's own count of its calls, to hold a trace against. */
public class Tally {
    private static final Map<String, Long> CALLS = new TreeMap<>();

    /** Counts a call of the method that calls this. */
    public static void hit() {
        StackTraceElement caller = new Throwable().getStackTrace()[1];
        add(caller.getClassName() + "." + caller.getMethodName(), 1);
    }

    public static synchronized void add(String method, long calls) {
        CALLS.merge(method, calls, Long::sum);
    }

    public static synchronized void print() {
        CALLS.forEach((method, calls) -> System.out.println("calls " + method + " " + calls));
        CALLS.clear();
    }
}
