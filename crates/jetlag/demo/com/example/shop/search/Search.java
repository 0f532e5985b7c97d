package com.example.shop.search;

import com.example.shop.http.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;

public final class Search {
    private static final int PAGE_SIZE = 10;

    private final Catalog catalog;

    public Search(Catalog catalog) {
        this.catalog = catalog;
    }

    public List<Product> find(Request request) {
        return rank(new FuzzyMatcher(request.query));
    }

    private List<Product> rank(FuzzyMatcher matcher) {
        TreeMap<Integer, Product> closest = new TreeMap<>();
        for (Product product : catalog.products()) {
            closest.putIfAbsent(matcher.editDistance(product.keywords), product);
            if (closest.size() > PAGE_SIZE) {
                closest.pollLastEntry();
            }
        }
        return new ArrayList<>(closest.values());
    }
}
