package com.example.shop.partners;

import com.example.shop.traffic.Pools;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.concurrent.Executor;
import java.util.concurrent.ThreadLocalRandom;

/** Stands in for another company's service: it answers on loopback, after a delay. */
public final class Partner {
    private final ServerSocket listener;
    private final Executor workers;
    private final int delayMillis;

    private Partner(String name, int delayMillis) throws IOException {
        this.listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
        this.workers = Pools.fixed(name, 4);
        this.delayMillis = delayMillis;
    }

    public static InetSocketAddress start(String name, int delayMillis) throws IOException {
        Partner partner = new Partner(name, delayMillis);
        Pools.fixed(name + "-acceptor", 1).execute(partner::listen);
        return (InetSocketAddress) partner.listener.getLocalSocketAddress();
    }

    private void listen() {
        try {
            while (true) {
                Socket connection = listener.accept();
                workers.execute(() -> answer(connection));
            }
        } catch (IOException error) {
            throw new UncheckedIOException(error);
        }
    }

    private void answer(Socket connection) {
        try (DataOutputStream reply = new DataOutputStream(new BufferedOutputStream(connection.getOutputStream()))) {
            Thread.sleep(delayMillis + ThreadLocalRandom.current().nextInt(delayMillis));
            reply.writeUTF("accepted " + connection.getInputStream().read());
        } catch (IOException | InterruptedException error) {
            throw new IllegalStateException(error);
        }
    }
}
