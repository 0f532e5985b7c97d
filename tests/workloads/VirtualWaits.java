package workloads;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/**
 * Virtual threads that wait for good: of -Dthreads, three quarters sleep in an executor and the rest wait for a future.
 * 100 more read a socket, whose port it prints. Then it behaves as {@link Resident}. Needs JDK 21.
 */
public final class VirtualWaits {
    public static void main(String[] arguments) throws Exception {
        int threads = Integer.getInteger("threads");
        CountDownLatch started = new CountDownLatch(threads + 100);
        ExecutorService executor = Executors.newVirtualThreadPerTaskExecutor();
        CompletableFuture<String> never = new CompletableFuture<>();
        for (int index = 0; index < threads; index++) {
            if (index % 4 == 0) {
                Threads.start(true, "", () -> descend(30, started, () -> join(never)));
            } else {
                executor.submit(() -> descend(30, started, VirtualWaits::sleep));
            }
        }
        try (ServerSocket server = new ServerSocket(0, 200, InetAddress.getLoopbackAddress())) {
            for (int index = 0; index < 100; index++) {
                Socket socket = new Socket(server.getInetAddress(), server.getLocalPort());
                Threads.start(true, "", () -> descend(30, started, () -> read(socket)));
            }
            started.await();
            System.out.println(server.getLocalPort());
            Resident.main(arguments);
            // Closing the server would fail its readers.
            System.exit(0);
        }
    }

    private static Void descend(int depth, CountDownLatch started, Threads.Work wait) throws Exception {
        if (depth > 0) {
            return descend(depth - 1, started, wait);
        }
        started.countDown();
        wait.run();
        return null;
    }

    private static void sleep() throws InterruptedException {
        Thread.sleep(3_600_000);
    }

    private static void join(CompletableFuture<String> future) {
        future.join();
    }

    private static void read(Socket socket) throws Exception {
        socket.getInputStream().read();
    }
}
