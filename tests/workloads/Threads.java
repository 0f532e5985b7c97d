package workloads;

/** What the workloads with threads that never end have in common. */
final class Threads {
    interface Work {
        void run() throws Exception;
    }

    static Thread start(String name, Work work) {
        Thread thread = new Thread(orHalt(work), name);
        thread.setDaemon(true);
        thread.start();
        return thread;
    }

    /** By reflection, so that JDK 8 compiles it. */
    static Thread start(boolean isVirtual, String name, Work work) throws ReflectiveOperationException {
        if (!isVirtual) {
            return start(name, work);
        }
        Thread thread = (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, orHalt(work));
        thread.setName(name);
        return thread;
    }

    private static Runnable orHalt(Work work) {
        return () -> {
            try {
                work.run();
            } catch (Exception error) {
                error.printStackTrace();
                Runtime.getRuntime().halt(1);
            }
        };
    }

    static void awaitState(Thread thread, Thread.State state) throws InterruptedException {
        while (thread.getState() != state) {
            Thread.sleep(1);
        }
    }
}
