package gate;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Random;

/** Checks and routes small packets. A call takes some microseconds. */
public class Packets extends Program {
    final byte[] packet = new byte[4096];
    final int[] routes = new Random(1).ints(4096).sorted().toArray();
    final ByteBuffer output = ByteBuffer.allocate(2 * packet.length);

    public Packets() {
        new Random(2).nextBytes(packet);
    }

    long round(int size) {
        return checksum() + route() + planted(size) + escape();
    }

    long checksum() {
        int low = 1, high = 0;
        for (byte each : packet) {
            low = (low + (each & 0xff)) % 65_521;
            high = (high + low) % 65_521;
        }
        return high << 16 | low;
    }

    long route() {
        long sum = 0;
        for (int i = 0; i < 300; i++) sum += Arrays.binarySearch(routes, i * 0x9e3779b9);
        return sum;
    }

    long planted(int size) {
        long hash = sink;
        for (int i = 0; i < size * 16; i++) hash = (hash ^ packet[i & 4095]) * 0x100000001b3L;
        return hash;
    }

    long escape() {
        output.clear();
        for (byte each : packet) {
            if (each == 0x7e || each == 0x7d) output.put((byte) 0x7d);
            output.put(each);
        }
        return output.position();
    }
}
