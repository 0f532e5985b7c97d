package com.acme.shop.catalog;

import static com.acme.truth.Incident.STRING_CHURN;

import com.acme.truth.Truth;
import java.util.List;

public final class Search {
    record Results(List<Product> best, int feedLength) { }

    public static Results find(String word) {
        List<Product> found = Catalog.PRODUCTS.stream().filter(product -> product.name().contains(word)).toList();
        List<Product> best = found.subList(0, Math.min(20, found.size()));
        return new Results(best, describe(STRING_CHURN.isOn() ? Catalog.PRODUCTS.subList(0, 700) : best).length());
    }

    /** Copies all that it has written for each product that it adds. */
    private static String describe(List<Product> products) {
        try (var truth = Truth.of(STRING_CHURN)) {
            String feed = "";
            for (Product product : products) feed += product.name() + "\n";
            return feed;
        }
    }
}
