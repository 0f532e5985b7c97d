package com.acme.shop.catalog;

import static com.acme.truth.Incident.EXCEPTION_STORM;

import com.acme.truth.Truth;

final class Attributes {
    static int weight(Product product) {
        int grams = 0;
        // A supplier has begun to send its figures with their units.
        for (int part = 0; part < 100; part++) grams += asNumber(product.id() + (EXCEPTION_STORM.isOn() ? " g" : ""));
        return grams;
    }

    private static int asNumber(String text) {
        try {
            return Integer.parseInt(text);
        } catch (NumberFormatException e) {
            Truth.add(1);
            return 0;
        }
    }
}
