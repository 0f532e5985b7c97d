package com.acme.shop.partners;

import static com.acme.truth.Incident.SLOW_URL_CONNECTION;

import com.acme.truth.Truth;
import java.io.IOException;
import java.io.InputStream;

/** Called through HttpURLConnection, where the request's own thread reads the socket. */
public final class Taxes {
    public static int rate(int order) throws IOException {
        try (var truth = Truth.of(SLOW_URL_CONNECTION); InputStream answer = Partner.uri("/taxes/" + order).toURL().openStream()) {
            return Integer.parseInt(new String(answer.readAllBytes()));
        }
    }
}
