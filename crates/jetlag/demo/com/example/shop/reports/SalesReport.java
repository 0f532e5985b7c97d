package com.example.shop.reports;

import com.example.shop.search.Catalog;
import com.example.shop.search.Product;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

public final class SalesReport {
    private static final int ROWS = 500;

    private final Catalog catalog;
    private final Deque<String> recent = new ArrayDeque<>();

    public SalesReport(Catalog catalog) {
        this.catalog = catalog;
    }

    public void exportFor(long millis) {
        long start = System.nanoTime();
        while (System.nanoTime() - start < millis * 1_000_000) {
            remember(renderCsv(rows(revenueByProduct())));
        }
    }

    private Map<Integer, Long> revenueByProduct() {
        Map<Integer, Long> revenue = new HashMap<>();
        for (Product product : catalog.products()) {
            revenue.put(product.id, (long) product.priceCents * product.sold);
        }
        return revenue;
    }

    private List<String> rows(Map<Integer, Long> revenue) {
        List<String> rows = new ArrayList<>();
        for (Product product : catalog.products().subList(0, ROWS)) {
            rows.add(product.id + "," + product.title + "," + revenue.get(product.id) + "\n");
        }
        return rows;
    }

    /** The allocation storm: each row copies all the rows before it. */
    private String renderCsv(List<String> rows) {
        String csv = "id,title,revenue\n";
        for (String row : rows) {
            csv += row;
        }
        return csv;
    }

    /** Gives the collector something that survives, but dies young: a longer history would fill the old generation. */
    private synchronized void remember(String csv) {
        recent.addLast(csv);
        if (recent.size() > 10) {
            recent.removeFirst();
        }
    }
}
