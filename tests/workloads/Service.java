package workloads;

import java.io.File;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** Works a tenth of the time, for ever. Once /tmp/grow exists, it takes memory until it is killed. */
public final class Service {
    static volatile long sink;

    public static void main(String[] arguments) throws InterruptedException {
        System.out.println("ready");
        File trigger = new File("/tmp/grow");
        while (!trigger.delete()) {
            serve();
            Thread.sleep(180);
        }
        List<ByteBuffer> hoard = new ArrayList<>();
        while (true) {
            hoard.add(ByteBuffer.allocateDirect(8 << 20));
        }
    }

    private static void serve() {
        long end = System.nanoTime() + 20_000_000;
        while (System.nanoTime() < end) {
            long value = sink;
            // JDK 8 cannot sample a loop that counts with an int.
            for (long round = 0; round < 100_000; round++) {
                value = value * 6364136223846793005L + round;
            }
            sink = value;
        }
    }

    /** The same under another name. */
    public static final class Worker {
        public static void main(String[] arguments) throws InterruptedException {
            Service.main(arguments);
        }
    }
}
