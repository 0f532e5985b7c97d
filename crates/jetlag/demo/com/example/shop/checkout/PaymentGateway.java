package com.example.shop.checkout;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;

public final class PaymentGateway {
    private final InetSocketAddress provider;

    public PaymentGateway(InetSocketAddress provider) {
        this.provider = provider;
    }

    /** The slow socket: the request's thread waits for the provider's answer. */
    String charge(int customer) throws IOException {
        try (Socket socket = new Socket(provider.getAddress(), provider.getPort())) {
            socket.getOutputStream().write(customer);
            return new DataInputStream(socket.getInputStream()).readUTF();
        }
    }
}
