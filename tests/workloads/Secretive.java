package workloads;

/** Puts its first argument into exceptions' messages and a child's command line, and then burns CPU. */
public final class Secretive {
    static volatile long sink;

    public static void main(String[] arguments) throws Exception {
        new ProcessBuilder("true", arguments[0] + "child").start().waitFor();
        // The recorder writes a short text in place, and pools a longer one that repeats.
        String[] messages = {"hunter2short", arguments[0] + "pooled, as \u00e9\u20ac\uD83D\uDE80 repeats"};
        long end = System.nanoTime() + 500_000_000L;
        for (int round = 0; System.nanoTime() < end || round < 8; round++) {
            if (round < 8) {
                sink += new Error(messages[round % 2]).hashCode();
                sink += new IllegalStateException(messages[round % 2]).hashCode();
            }
        }
    }
}
