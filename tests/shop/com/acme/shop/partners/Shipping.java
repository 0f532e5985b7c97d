package com.acme.shop.partners;

import static com.acme.truth.Incident.SLOW_ASYNC_CALL;

import com.acme.truth.Truth;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.concurrent.CompletableFuture;

/** Two carriers, asked at once through HttpClient.sendAsync. */
public final class Shipping {
    public static int cheapest(int order) {
        try (var truth = Truth.of(SLOW_ASYNC_CALL)) {
            return quote("road", order).thenCombine(quote("air", order), Math::min).join();
        }
    }

    private static CompletableFuture<Integer> quote(String carrier, int order) {
        return Partner.CLIENT.sendAsync(Partner.request("/shipping/" + carrier + "/" + order), BodyHandlers.ofString())
            .thenApply(response -> Integer.valueOf(response.body()));
    }
}
