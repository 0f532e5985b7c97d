package workloads;

/** Calls `poll` from native code that does not try again. The library of `neighbour.c` is the argument. */
public final class Polling {
    public static void main(String[] arguments) {
        System.load(arguments[0]);
        int failures = 0;
        for (int call = 0; call < 2000; call++) {
            for (long end = System.nanoTime() + 100_000; System.nanoTime() < end; ) {}
            failures += poll() ? 0 : 1;
        }
        System.out.println(failures + " of 2000 calls failed");
    }

    private static native boolean poll();
}
