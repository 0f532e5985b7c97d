package com.acme.shop.web;

import static com.acme.truth.Incident.MAP_LEAK_G1;
import static com.acme.truth.Incident.MAP_LEAK_ZGC;

import com.acme.truth.Truth;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

final class Sessions {
    private static final int STATE_BYTES = 32 << 10;
    private static final Map<Object, byte[]> STATES = new ConcurrentHashMap<>();

    static void remember(String requestId) {
        boolean leaks = MAP_LEAK_G1.isOn() || MAP_LEAK_ZGC.isOn();
        STATES.put(leaks ? requestId : requestId.hashCode() % 64, new byte[STATE_BYTES]);
        if (leaks) Truth.add(STATE_BYTES);
    }
}
