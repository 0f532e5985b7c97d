package workloads;

import java.util.concurrent.Executors;

/** Burns CPU in a named virtual thread, then in many without names. Needs JDK 21. */
public final class VirtualThreads {
    public static void main(String[] arguments) throws InterruptedException {
        Thread.ofVirtual().name("virtual-request").start(VirtualThreads::named).join();
        try (var executor = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int task = 0; task < 40; task++) {
                executor.execute(VirtualThreads::nameless);
            }
        }
    }

    private static void named() {
        Spin.burn(1500);
    }

    private static void nameless() {
        Spin.burn(30);
    }
}
