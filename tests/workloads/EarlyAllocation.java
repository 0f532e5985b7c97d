package workloads;

import java.nio.file.Paths;
import java.util.concurrent.FutureTask;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/** The main thread allocates 3 GB before the recording and 20 MB in it. Another allocates 400 MB in it. */
public final class EarlyAllocation {
    static volatile byte[] sink;

    public static void main(String[] arguments) throws Exception {
        allocate(3000);
        try (Recording recording = new Recording(Configuration.create(Paths.get("settings.jfc")))) {
            recording.start();
            little();
            FutureTask<Void> task = new FutureTask<>(EarlyAllocation::much, null);
            new Thread(task, "newcomer").start();
            task.get();
            recording.dump(Paths.get("recording.jfr"));
        }
    }

    private static void little() {
        allocate(20);
    }

    private static void much() {
        for (int step = 0; step < 40; step++) {
            allocate(10);
            // The sampler is throttled by time, so a single burst would have few samples.
            Spin.burn(20);
        }
    }

    private static void allocate(int megabytes) {
        for (int count = 0; count < megabytes * 250; count++) {
            sink = new byte[4000 - 16];
        }
    }
}
