package com.acme.shop.partners;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;

public final class Partner {
    static final int PORT = Integer.getInteger("shop.partners");
    static final HttpClient CLIENT = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    public static URI uri(String path) {
        return URI.create("http://127.0.0.1:" + PORT + path);
    }

    static HttpRequest request(String path) {
        return HttpRequest.newBuilder(uri(path)).build();
    }
}
