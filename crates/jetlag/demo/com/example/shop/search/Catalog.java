package com.example.shop.search;

import com.example.shop.http.Request;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;

public final class Catalog {
    private static final String[] WORDS = {
        "waterproof", "hiking", "boots", "winter", "stainless", "steel", "coffee", "grinder", "wireless",
        "noise", "cancelling", "headphones", "organic", "cotton", "blanket", "folding", "desk", "lamp",
    };

    private final List<Product> products = new ArrayList<>();

    public Catalog(int size) {
        Random random = new Random(1);
        for (int id = 0; id < size; id++) {
            StringBuilder title = new StringBuilder("model ").append(id);
            for (int word = 0; word < 7; word++) {
                title.append(' ').append(WORDS[random.nextInt(WORDS.length)]);
            }
            products.add(new Product(id, title.toString(), 199 + random.nextInt(20000), random.nextInt(900)));
        }
    }

    public List<Product> products() {
        return products;
    }

    public List<Product> bestSellers(Request request) {
        String department = WORDS[request.customer % WORDS.length];
        return products.stream()
                .filter(product -> product.title.contains(department))
                .sorted(Comparator.comparingInt((Product product) -> product.sold).reversed())
                .limit(40)
                .collect(Collectors.toList());
    }
}
