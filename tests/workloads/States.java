package workloads;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.ReentrantLock;

/** Keeps one thread in each state. Prints the port that it reads from, then behaves as {@link Resident}. */
public final class States {
    interface Work {
        void run() throws Exception;
    }

    private static final CountDownLatch BOTTOM = new CountDownLatch(1);

    public static void main(String[] arguments) throws Exception {
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        try (ServerSocket server = new ServerSocket(0, 2, InetAddress.getLoopbackAddress())) {
            synchronized (monitor) {
                start("computing", () -> descend(5000));
                start("sleeping", () -> Thread.sleep(Long.MAX_VALUE));
                start("waiting", () -> new CountDownLatch(1).await());
                start("entering", () -> enter(monitor));
                start("locking", lock::lock);
                start("reading", () -> read(server, 0));
                start("reading-with-timeout", () -> read(server, 3_600_000));
                BOTTOM.await();
                System.out.println(server.getLocalPort());
                Resident.main(arguments);
            }
        }
    }

    private static void start(String name, Work work) {
        Thread thread = new Thread(null, () -> {
            try {
                work.run();
            } catch (Exception error) {
                // A signal that cut a system call short would show here.
                System.out.println(error);
            }
        }, name, 16 << 20);
        thread.setDaemon(true);
        thread.start();
    }

    private static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
        } else {
            BOTTOM.countDown();
            Spin.burn(3_600_000);
        }
    }

    private static void enter(Object monitor) {
        synchronized (monitor) {
            Resident.garbage = monitor;
        }
    }

    private static void read(ServerSocket server, int timeout) throws IOException {
        try (Socket socket = new Socket(server.getInetAddress(), server.getLocalPort())) {
            socket.setSoTimeout(timeout);
            socket.getInputStream().read();
        }
    }
}
