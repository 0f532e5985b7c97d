package workloads;

/** Six methods allocate objects of 16 bytes to 4 MiB, in turns. Each allocates as many MiB as the argument says. */
public final class Sizes {
    private static final int TURN_BYTES = 4 << 20;
    /** Of a long[] with compressed class pointers. */
    private static final int HEADER_BYTES = 16;
    static volatile Object garbage;

    public static void main(String[] arguments) {
        Runnable[] methods = {Sizes::tiny, Sizes::small, Sizes::medium, Sizes::large, Sizes::huge, Sizes::giant};
        for (long bytes = 0; bytes < Long.parseLong(arguments[0]) << 20; bytes += TURN_BYTES) {
            for (Runnable method : methods) {
                method.run();
            }
        }
    }

    private static void allocate(int size) {
        for (int bytes = 0; bytes < TURN_BYTES; bytes += size) {
            garbage = new long[(size - HEADER_BYTES) / 8];
        }
    }

    private static void tiny() {
        allocate(16);
    }

    private static void small() {
        allocate(1 << 10);
    }

    private static void medium() {
        allocate(32 << 10);
    }

    private static void large() {
        allocate(256 << 10);
    }

    private static void huge() {
        allocate(1 << 20);
    }

    private static void giant() {
        allocate(4 << 20);
    }
}
