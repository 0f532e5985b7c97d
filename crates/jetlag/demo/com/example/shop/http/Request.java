package com.example.shop.http;

public final class Request {
    public final String path;
    public final int customer;
    public final String query;

    public Request(String path, int customer, String query) {
        this.path = path;
        this.customer = customer;
        this.query = query;
    }
}
