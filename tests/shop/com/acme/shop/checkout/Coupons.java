package com.acme.shop.checkout;

import static com.acme.truth.Incident.BACKTRACKING_REGEX;

import com.acme.truth.Truth;
import java.util.regex.Pattern;

final class Coupons {
    private static final Pattern CODE = Pattern.compile(BACKTRACKING_REGEX.isOn() ? "(\\w+-?){1,20}" : "[\\w-]+");

    static boolean isValid(String code) {
        try (var truth = Truth.of(BACKTRACKING_REGEX)) {
            return CODE.matcher(code).matches();
        }
    }
}
