package com.acme.shop.partners;

import static com.acme.truth.Incident.SLOW_BLOCKING_CALL;

import com.acme.truth.Truth;
import java.io.IOException;
import java.net.http.HttpResponse.BodyHandlers;

/** Called through HttpClient.send. */
public final class Payments {
    public static int charge(int cents) throws IOException, InterruptedException {
        try (var truth = Truth.of(SLOW_BLOCKING_CALL)) {
            return Integer.parseInt(Partner.CLIENT.send(Partner.request("/payments/" + cents), BodyHandlers.ofString()).body());
        }
    }
}
