package workloads;

/** Creates 30 exceptions in a constructor and 20 errors in a method. */
public final class Throwing {
    static final class Refusal extends IllegalStateException {
        Refusal() {
            this("refused");
        }

        Refusal(String reason) {
            super(reason);
        }
    }

    static volatile Throwable sink;

    private Throwing() {
        sink = new Refusal();
    }

    private static void fail() {
        sink = new AssertionError("failed");
    }

    public static void main(String[] arguments) {
        for (int count = 0; count < 30; count++) {
            new Throwing();
        }
        for (int count = 0; count < 20; count++) {
            fail();
        }
    }
}
