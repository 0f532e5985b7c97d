package com.acme.bed;

import static com.acme.truth.Incident.*;

import com.acme.truth.Incident;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.LockSupport;

/** The services that the shop calls. Each answers with a number. */
final class Partners {
    /** Known once the shop has registered. */
    final CompletableFuture<Integer> shopPort = new CompletableFuture<>();
    private final HttpServer server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 256);

    Partners(Incident incident) throws IOException {
        serve("/taxes", incident == SLOW_URL_CONNECTION ? 250 : 0);
        serve("/payments", incident == SLOW_BLOCKING_CALL ? 250 : 0);
        serve("/shipping", incident == SLOW_ASYNC_CALL ? 250 : 0);
        serve("/stock", incident == SLOW_NETTY_CALL ? 250 : 0);
        serve("/currencies", incident == CALL_UNDER_LOCK ? 400 : 0);
        serve("/descriptions", 4);
        server.createContext("/register", exchange -> {
            answer(exchange);
            shopPort.complete(Integer.valueOf(exchange.getRequestURI().getQuery()));
        });
        server.setExecutor(Executors.newCachedThreadPool());
        server.start();
    }

    int port() {
        return server.getAddress().getPort();
    }

    private void serve(String path, long delayMillis) {
        server.createContext(path, exchange -> {
            LockSupport.parkNanos(delayMillis * 1_000_000);
            answer(exchange);
        });
    }

    private static void answer(HttpExchange exchange) throws IOException {
        byte[] body = "7".getBytes(StandardCharsets.UTF_8);
        try (exchange) {
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
        }
    }
}
