package com.example.shop.checkout;

import com.example.shop.http.Request;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

public final class Checkout {
    private final Inventory inventory;
    private final ShippingRates shipping;
    private final PaymentGateway payments;

    public Checkout(Inventory inventory, ShippingRates shipping, PaymentGateway payments) {
        this.inventory = inventory;
        this.shipping = shipping;
        this.payments = payments;
    }

    public List<Integer> addToCart(Request request) throws InterruptedException {
        return Collections.singletonList(inventory.reserve(request.customer % 50));
    }

    public List<String> pay(Request request) throws IOException {
        return Arrays.asList(shipping.quote(request.customer), payments.charge(request.customer));
    }
}
