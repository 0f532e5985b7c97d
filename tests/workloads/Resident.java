package workloads;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Phaser;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/** A service that stays up to be attached to. It obeys and echoes each line of its input, and ends with that. */
public final class Resident {
    static volatile Object garbage;

    public static void main(String[] arguments) throws Exception {
        System.out.println("ready");
        BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; System.out.println(line)) {
            if (line.equals("work")) {
                repeat("deep", () -> descend(300));
                repeat("allocator", Resident::allocate);
                repeat("contender-1", Resident::contend);
                repeat("contender-2", Resident::contend);
                repeat("reader", Resident::read);
            } else if (line.equals("deadlock")) {
                deadlock();
            } else if (line.equals("collect")) {
                System.gc();
            } else if (line.equals("release")) {
                Hardship.KEPT.clear();
                System.gc();
            } else if (line.equals("burn")) {
                descend(300);
                Spin.burn(1000);
            } else if (line.startsWith("take SIG")) {
                sun.misc.Signal.handle(new sun.misc.Signal(line.substring(8)), signal -> {});
            } else if (line.startsWith("exit ")) {
                System.err.println("goodbye");
                System.exit(Integer.parseInt(line.substring(5)));
            }
        }
    }

    private static Thread start(String name, Runnable work) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    private static void repeat(String name, Runnable work) {
        start(name, () -> {
            while (true) {
                work.run();
                LockSupport.parkNanos(5_000_000);
            }
        });
    }

    private static void descend(int depth) {
        if (depth > 0) {
            descend(depth - 1);
        } else {
            Spin.burn(100);
        }
    }

    private static void allocate() {
        for (int count = 0; count < 200; count++) {
            garbage = new byte[4096];
        }
    }

    private static synchronized void contend() {
        LockSupport.parkNanos(40_000_000);
    }

    private static void read() {
        try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket client = new Socket(server.getInetAddress(), server.getLocalPort());
                Socket peer = server.accept()) {
            start("writer", () -> answerLate(peer));
            client.getInputStream().read();
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private static void answerLate(Socket peer) {
        LockSupport.parkNanos(50_000_000);
        try {
            peer.getOutputStream().write(1);
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    /** Returns once a monitor and a ReentrantLock are each held by the thread that wants the other. */
    private static void deadlock() {
        Object monitor = new Object();
        ReentrantLock lock = new ReentrantLock();
        Phaser bothHold = new Phaser(2);
        start("left", () -> {
            synchronized (monitor) {
                bothHold.arriveAndAwaitAdvance();
                lock.lock();
            }
        });
        Thread right = start("right", () -> {
            lock.lock();
            bothHold.arriveAndAwaitAdvance();
            synchronized (monitor) {
                garbage = null;
            }
        });
        while (!lock.hasQueuedThreads() || right.getState() != Thread.State.BLOCKED) {
            LockSupport.parkNanos(1_000_000);
        }
    }
}
