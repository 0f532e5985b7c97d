package gate;

import java.util.Random;

/** Filters a grey picture. A call takes about a millisecond. */
public class Pictures extends Program {
    static final int WIDTH = 512;
    final int[] pixels = new Random(1).ints(WIDTH * WIDTH, 0, 256).toArray(), result = new int[pixels.length];

    long round(int size) {
        return blur() + planted(size) + dither() + rotate() + histogram();
    }

    long blur() {
        for (int at = WIDTH + 1; at < pixels.length - WIDTH - 1; at++) {
            int sum = 0;
            for (int row = at - WIDTH; row <= at + WIDTH; row += WIDTH) sum += pixels[row - 1] + pixels[row] + pixels[row + 1];
            result[at] = sum / 9;
        }
        return result[WIDTH + 1];
    }

    long planted(int size) {
        double light = 0;
        for (int i = 0; i < size * 400; i++) light += Math.pow((pixels[i % pixels.length] + 1) / 256.0, 2.2);
        return (long) light;
    }

    long dither() {
        int error = 0;
        for (int at = 0; at < pixels.length; at++) {
            int wanted = pixels[at] + error;
            result[at] = wanted / 51 * 51;
            error = wanted - result[at];
        }
        return error;
    }

    long rotate() {
        for (int y = 0; y < WIDTH; y++) {
            for (int x = 0; x < WIDTH; x++) result[x * WIDTH + WIDTH - 1 - y] = pixels[y * WIDTH + x];
        }
        return result[0];
    }

    long histogram() {
        int[] counts = new int[256];
        for (int pixel : pixels) counts[pixel]++;
        return counts[128];
    }
}
