package workloads.traced;

import static workloads.traced.Tally.hit;

import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntSupplier;

/** Every shape of code that rewriting could break. It prints its results, and its own count of its calls. */
public class Shapes {
    static final List<Object> RESULTS = new ArrayList<>();

    public static void main(String[] args) throws Exception {
        hit();
        Thread[] threads = new Thread[3];
        for (int i = 0; i < threads.length; i++) (threads[i] = new Thread(() -> { hit(); fibonacci(10); })).start();
        for (Thread thread : threads) thread.join();
        for (int i = -2; i < 30; i++) {
            RESULTS.add(switches(i) + " " + wide(i, i) + " " + locked(i) + " " + cleanUp(i) + " " + countDown(i));
            try {
                RESULTS.add(new Child(i).compareTo(new Child()) + new Child(i).greet());
            } catch (IllegalArgumentException e) {
                RESULTS.add(e.getStackTrace()[0]);
            }
            try {
                RESULTS.add(new Sized(i).size());
            } catch (IllegalArgumentException e) {
                afterFailure();
            }
        }
        try {
            descend(20);
        } catch (IllegalStateException e) {
            RESULTS.add(e.getStackTrace()[0] + " " + e.getStackTrace().length);
        }
        overflow();
        RESULTS.add(new Strict().run("Guest") + new Nameless().run());
        RESULTS.forEach(System.out::println);
        Tally.print();
    }

    static int fibonacci(int n) { hit(); return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

    static void descend(int depth) {
        hit();
        if (depth == 0) throw new IllegalStateException();
        descend(depth - 1);
    }

    static void afterFailure() { hit(); }

    static void overflow() {
        hit();
        try {
            Bottomless.fall();
        } catch (StackOverflowError e) {
            RESULTS.add("overflowed");
        }
    }

    static int switches(int key) {
        hit();
        switch (key) {
            case 0: return 5;
            case 1: case 2: key++;
            case 3: break;
            default: switch (key * 1000) { case 5000: return 6; case 29000: return 7; }
        }
        return key;
    }

    static double wide(long whole, double part) {
        hit();
        int step = (int) whole;
        step += 1000;
        return whole > 3 ? step * part : new StringBuilder(whole < 0 ? "a" : "bc").length();
    }

    static synchronized int locked(int key) {
        hit();
        synchronized (RESULTS) {
            if (key > 4) return 1;
        }
        return 2;
    }

    @SuppressWarnings("finally")
    static int cleanUp(int key) {
        hit();
        try {
            return 10 / key;
        } catch (ArithmeticException e) {
            return -1;
        } finally {
            if (key == 7) return 99;
        }
    }

    /** Its loop jumps to its very first instruction. */
    static int countDown(int key) {
        while (key > 3) key -= 3;
        hit();
        return key;
    }

    interface Greeter {
        default String greet() { hit(); return "hello"; }
    }

    static class Parent {
        static { hit(); }

        Parent(int size, Object label) {
            hit();
            if (size == 5) throw new IllegalArgumentException();
        }
    }

    static class Child extends Parent implements Greeter, Comparable<Child> {
        Child() { this(1); hit(); }

        Child(int size) { super(checked(size), size > 9 ? new Parent(0, null) : new Object()); }

        static int checked(int size) {
            hit();
            Tally.add(Child.class.getName() + ".<init>", 1);
            if (size == 6) throw new IllegalArgumentException();
            return size;
        }

        public int compareTo(Child other) { hit(); return 0; }
    }

    /** Its parent is not traced, and throws at a negative size. */
    @SuppressWarnings("serial")
    static class Sized extends ArrayList<Object> {
        Sized(int size) { super(counted(size)); }

        static int counted(int size) {
            hit();
            Tally.add(Sized.class.getName() + ".<init>", 1);
            return size;
        }
    }

    static class Bottomless {
        static void fall() { fall(); }
    }

    public static class Guest implements IntSupplier {
        public int getAsInt() { return 7; }
    }

    public static class Unnamed implements IntSupplier {
        public int getAsInt() { hit(); return 8; }
    }
}

/** A sandbox that lets its classes see only two others. */
class Strict extends URLClassLoader {
    Strict() { super(new URL[] {Shapes.class.getProtectionDomain().getCodeSource().getLocation()}, null); }

    @Override protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.matches(".*(Object|IntSupplier|Guest)")) throw new ClassNotFoundException(name);
        return super.loadClass(name, resolve);
    }

    int run(String name) throws Exception {
        return ((IntSupplier) loadClass("workloads.traced.Shapes$" + name).getConstructor().newInstance()).getAsInt();
    }
}

/** It defines a class without saying its name. */
class Nameless extends ClassLoader {
    int run() throws Exception {
        byte[] file = Files.readAllBytes(new File("workloads/traced/Shapes$Unnamed.class").toPath());
        return ((IntSupplier) defineClass(null, file, 0, file.length).getConstructor().newInstance()).getAsInt();
    }
}
