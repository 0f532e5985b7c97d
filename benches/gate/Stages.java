package gate;

import java.util.Arrays;
import java.util.Random;

/** A batch job of three stages. A call takes tens of milliseconds, so a run has only a few dozen rounds. */
public class Stages extends Program {
    final long[] keys = new Random(1).longs(600_000).toArray(), sorted = new long[keys.length];
    final int[] genes = new Random(2).ints(8_000, 0, 4).toArray();

    long round(int size) {
        return sort() + planted(size) + align();
    }

    long sort() {
        System.arraycopy(keys, 0, sorted, 0, keys.length);
        Arrays.sort(sorted);
        return sorted[0];
    }

    long planted(int size) {
        long inside = 0;
        Random random = new Random(3);
        for (int i = 0; i < size * 5_000; i++) {
            double x = random.nextDouble(), y = random.nextDouble();
            if (x * x + y * y < 1) inside++;
        }
        return inside;
    }

    /** The edit distance between the two halves of the genes. */
    long align() {
        int half = genes.length / 2;
        int[] row = new int[half + 1];
        Arrays.setAll(row, column -> column);
        for (int i = 1; i <= half; i++) {
            int diagonal = row[0]++;
            for (int j = 1; j <= half; j++) {
                int replaced = diagonal + (genes[i - 1] == genes[half + j - 1] ? 0 : 1);
                diagonal = row[j];
                row[j] = Math.min(replaced, Math.min(row[j], row[j - 1]) + 1);
            }
        }
        return row[half];
    }
}
