package com.acme.shop.support;

import static com.acme.truth.Incident.DEBUG_LOGGING;

import com.acme.truth.Truth;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.Logger;

public final class Audit {
    private static final Logger LOG = LogManager.getLogger(Audit.class);

    /** The layout names the caller, so each line that is written walks the stack. */
    public static void trace(String path) {
        try (var truth = Truth.of(DEBUG_LOGGING)) {
            LOG.info("GET {}", path);
            for (int rule = 0; rule < 150; rule++) LOG.debug("Access rule {} allows {}", rule, path);
        }
    }

    public static void failure(String path, Exception cause) {
        LOG.error("GET {} failed", path, cause);
    }
}
