package workloads.traced;

import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Virtual threads that change carriers in the middle of their calls. For Java 21 and later. */
public class Fibers {
    public static void main(String[] args) {
        try (ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor()) {
            for (int i = 0; i < 300; i++) threads.submit(Task::serve);
        }
        Tally.print();
    }

    static class Task {
        static Void serve() throws InterruptedException {
            Tally.hit();
            for (int i = 0; i < 4; i++) pause();
            return null;
        }

        static void pause() throws InterruptedException {
            Tally.hit();
            Thread.sleep(2);
        }
    }
}
