package com.acme.bed;

import com.acme.truth.Incident;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;

/** All that surrounds the shop. It starts the shop in a JVM of its own, which is the one to record. */
public final class Bed {
    record Answer(String name, List<String> kinds, String method, String measure) { }

    public static void main(String[] arguments) {
        try {
            System.exit(run(List.of(arguments).iterator()));
        } catch (Exception e) {
            System.err.println(e);
            System.exit(1);
        }
    }

    private static int run(Iterator<String> words) throws Exception {
        String folder = words.next();
        Incident incident = Incident.HEALTHY;
        boolean isVirtual = false;
        List<String> command = new ArrayList<>();
        while (words.hasNext()) {
            String word = words.next();
            switch (word) {
                case "--incident" -> incident = Incident.named(words.hasNext() ? words.next() : "without a name");
                case "--virtual" -> isVirtual = true;
                case "--list" -> {
                    return list();
                }
                case "--" -> words.forEachRemaining(command::add);
                default -> throw new IllegalArgumentException(word + " is no option. See tests/shop/run.");
            }
        }

        Partners partners = new Partners(incident);
        command.addAll(List.of(Path.of(System.getProperty("java.home"), "bin", "java").toString(), "-Xmx512m"));
        // Without this, each attach prints a warning among the benchmarks' figures.
        command.add("-XX:+EnableDynamicAgentLoading");
        command.addAll(incident.options);
        if (!command.contains("-XX:+UseZGC")) {
            command.add("-XX:+UseG1GC");
        } else if (Runtime.version().feature() < 23) {
            command.add("-XX:+ZGenerational");
        }
        command.addAll(List.of(
            "-Dshop.incident=" + incident.label(),
            "-Dshop.virtual=" + isVirtual,
            "-Dshop.folder=" + folder,
            "-Dshop.database=" + DatabaseServer.start(),
            "-Dshop.partners=" + partners.port(),
            "-cp", System.getProperty("java.class.path"),
            "com.acme.shop.Shop"));
        Process shop = new ProcessBuilder(command).inheritIO().start();
        partners.shopPort.thenAccept(Shoppers::start);
        if (incident == Incident.STARVED_HOST) partners.shopPort.thenRun(Bed::hogProcessors);
        return shop.waitFor();
    }

    private static int list() throws Exception {
        List<Answer> answers = new ArrayList<>();
        for (Incident incident : Incident.values()) {
            String measure = incident.measure.name().toLowerCase(Locale.ROOT);
            answers.add(new Answer(incident.label(), incident.kinds, incident.method, measure));
        }
        System.out.println(new ObjectMapper().writeValueAsString(answers));
        return 0;
    }

    private static void hogProcessors() {
        for (int i = 0; i < 8 * Runtime.getRuntime().availableProcessors(); i++) {
            new Thread(() -> {
                while (true) Thread.onSpinWait();
            }).start();
        }
    }
}
