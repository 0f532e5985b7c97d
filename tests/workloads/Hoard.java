package workloads;

import java.util.ArrayList;
import java.util.List;

/**
 * Makes ten times as much garbage as it keeps, in objects of one class and size, on one thread.
 *
 * <p>Usage: Hoard MEBIBYTES [sudden]. It ends once it has kept that much, or dies of an OutOfMemoryError. With
 * "sudden" it keeps nothing, and at that point asks for more than any heap of the tests holds.
 */
public final class Hoard {
    private static final int BLOCK_BYTES = 32 << 10;

    static final List<Object> kept = new ArrayList<>();
    static volatile Object sink;

    public static void main(String[] arguments) throws InterruptedException {
        boolean isSudden = arguments.length > 1;
        System.out.println("ready");
        for (long bytes = 0; bytes < Long.parseLong(arguments[0]) << 20; bytes += BLOCK_BYTES) {
            if (!isSudden) {
                keep();
            }
            discard();
        }
        if (isSudden) {
            sink = new long[1 << 28];
        }
    }

    private static void keep() {
        for (int count = 0; count < 4; count++) {
            kept.add(new byte[BLOCK_BYTES / 4]);
        }
    }

    private static void discard() throws InterruptedException {
        for (int count = 0; count < 40; count++) {
            sink = new byte[BLOCK_BYTES / 4];
        }
        Thread.sleep(1);
    }
}
