package com.example.shop.checkout;

import java.io.DataInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;

public final class ShippingRates {
    private final InetSocketAddress provider;

    public ShippingRates(InetSocketAddress provider) {
        this.provider = provider;
    }

    String quote(int customer) throws IOException {
        try (Socket socket = new Socket(provider.getAddress(), provider.getPort())) {
            socket.getOutputStream().write(customer);
            return new DataInputStream(socket.getInputStream()).readUTF();
        }
    }
}
