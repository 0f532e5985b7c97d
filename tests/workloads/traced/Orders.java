package workloads.traced;

/** A service with two planted faults: a request makes 40 queries, and one price in 1,000 is slow. */
public class Orders {
    static volatile long sink;

    public static void main(String[] args) throws Exception {
        Thread pricing = new Thread(new Pricing(), "pricing");
        pricing.start();
        for (int request = 0; request < 5; request++) {
            OrderPage.handle(request);
            Thread.sleep(40);
        }
        pricing.join();
    }

    static class OrderPage {
        static void handle(int request) {
            authenticate();
            loadLines(Database.findOrder(request));
            render();
        }

        static void authenticate() { Work.spin(300); }

        static void loadLines(int lines) {
            for (int line = 0; line < lines; line++) Database.query(1 + line % 3);
        }

        static void render() { Work.spin(900); }
    }

    static class Database {
        static int findOrder(int id) {
            query(1);
            return 40;
        }

        static void query(int rows) {
            send();
            for (int row = 0; row < rows; row++) readRow();
        }

        static void send() { Work.spin(80); }

        static void readRow() { Work.spin(10); }
    }

    static class Pricing implements Runnable {
        public void run() {
            for (int item = 0; item < 1000; item++) price(item);
        }

        static void price(int item) {
            discount();
            exchangeRate(item == 700);
            round();
        }

        static void discount() { Work.spin(60); }

        static void exchangeRate(boolean isStale) {
            if (isStale) Work.sleep(1000);
        }

        static void round() { Work.spin(20); }
    }
}

/** Outside the traced class, so that its time is its callers' own. */
class Work {
    static void spin(int micros) {
        for (long end = System.nanoTime() + 1000L * micros; System.nanoTime() < end; ) Orders.sink++;
    }

    static void sleep(int millis) {
        try {
            Thread.sleep(millis);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
    }
}
