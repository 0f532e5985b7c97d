package workloads;

import java.nio.file.Paths;
import jdk.jfr.Configuration;
import jdk.jfr.Recording;

/** Dumps one recording twice, then keeps it running until standard input ends. */
public final class TwoDumps {
    public static void main(String[] arguments) throws Exception {
        try (Recording recording = new Recording(Configuration.create(Paths.get("settings.jfc")))) {
            recording.start();
            Spin.burn(800);
            recording.dump(Paths.get("first.jfr"));
            Spin.burn(800);
            recording.dump(Paths.get("second.jfr"));
            System.out.println("ready");
            System.in.read();
        }
    }
}
