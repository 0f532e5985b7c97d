package gate;

/** Arithmetic loops, which the JIT inlines into their caller. */
public class Numbers extends Program {
    final double[] vector = new double[256];

    long round(int size) {
        return divisors() + planted(size) + smooth() + collatz();
    }

    long divisors() {
        long sum = 0;
        for (int i = 1; i < 4000; i++) {
            int one = i + (int) (sink & 0xff), other = 46_368;
            while (other != 0) {
                int rest = one % other;
                one = other;
                other = rest;
            }
            sum += one;
        }
        return sum;
    }

    long planted(int size) {
        double sum = sink & 1;
        for (int i = 0; i < size * 100; i++) sum = Math.sqrt(sum + i);
        return (long) sum;
    }

    long smooth() {
        for (int pass = 0; pass < 150; pass++) {
            for (int i = 1; i < vector.length; i++) vector[i] = (vector[i - 1] + vector[i] + pass) / 2;
        }
        return (long) vector[9];
    }

    long collatz() {
        long steps = 0;
        for (long start = 1; start < 800; start++) {
            for (long value = start + (sink & 0xff); value != 1; steps++) value = value % 2 == 0 ? value / 2 : 3 * value + 1;
        }
        return steps;
    }
}
