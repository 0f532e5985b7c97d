package workloads.traced;

/** Java 1.4 source, for which JDK 8's javac can still write `jsr` and no stack map frames. */
public class Subroutines {
    static int cleanUps;

    Subroutines(int key) { this(key > 2 ? new Object() : null, divide(key)); }

    Subroutines(Object label, int value) {
        try {
            if (label == null) return;
        } finally {
            cleanUps += value;
        }
    }

    static int divide(int key) {
        try {
            try {
                return 12 / key;
            } finally {
                cleanUps++;
            }
        } finally {
            cleanUps++;
        }
    }

    public static void main(String[] args) {
        for (int key = 0; key < 5; key++) {
            try {
                new Subroutines(key);
            } catch (ArithmeticException e) {
                cleanUps += 100;
            }
        }
        System.out.println(cleanUps);
        System.out.println("calls workloads.traced.Subroutines.divide 5");
        System.out.println("calls workloads.traced.Subroutines.<init> 9");
    }
}
