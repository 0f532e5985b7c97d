package com.example.shop.search;

public final class Product {
    public final int id;
    public final String title;
    public final int priceCents;
    public final int sold;
    final char[] keywords;

    Product(int id, String title, int priceCents, int sold) {
        this.id = id;
        this.title = title;
        this.priceCents = priceCents;
        this.sold = sold;
        this.keywords = title.toCharArray();
    }

    @Override
    public String toString() {
        return String.format("%s (%d.%02d)", title, priceCents / 100, priceCents % 100);
    }
}
