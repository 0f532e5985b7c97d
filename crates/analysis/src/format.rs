//! Numbers and foreign text, as people read them.

use std::borrow::Cow;

use crate::views::Unit;

pub fn weight(amount: u64, unit: Unit) -> String {
    match unit {
        Unit::Ns => duration(amount),
        Unit::Bytes => bytes(amount),
        Unit::Events | Unit::Samples => count(amount),
    }
}

pub fn duration(nanos: u64) -> String {
    scaled(nanos, &[(1.0, "ns"), (1e3, "µs"), (1e6, "ms"), (1e9, "s"), (600e9, "min"), (36_000e9, "h")])
}

pub fn bytes(amount: u64) -> String {
    let power = |exponent: i32| 1024f64.powi(exponent);
    scaled(amount, &[(1.0, "B"), (power(1), "KiB"), (power(2), "MiB"), (power(3), "GiB"), (power(4), "TiB")])
}

/// Three significant digits, in the last unit whose threshold `amount` reaches.
fn scaled(amount: u64, units: &[(f64, &str)]) -> String {
    let (threshold, unit) =
        units.iter().rfind(|(threshold, _)| amount as f64 >= *threshold).unwrap_or(&units[0]);
    // Minutes and hours start at ten, because 90 s reads better than 1.5 min.
    let value = amount as f64 / if matches!(*unit, "min" | "h") { threshold / 10.0 } else { *threshold };
    let decimals = if value >= 100.0 || value.fract() == 0.0 {
        0
    } else if value >= 10.0 {
        1
    } else {
        2
    };
    if amount == 0 { "0".to_owned() } else { format!("{value:.decimals$} {unit}") }
}

pub fn count(amount: u64) -> String {
    let digits = amount.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<Cow<str>>>().join(",")
}

/// Such as `1 thread` or `2,000 threads`.
pub fn counted(amount: u64, noun: &str) -> String {
    format!("{} {noun}{}", count(amount), if amount == 1 { "" } else { "s" })
}

pub fn percent(share: f64) -> String {
    if share > 0.0 && share < 0.001 { "<0.1%".to_owned() } else { format!("{:.1}%", share * 100.0) }
}

/// A margin of error in percentage points, rounded up.
pub fn margin(share: f64) -> String {
    format!("±{:.1}", (share * 1000.0).ceil() / 10.0)
}

pub fn share(part: u64, whole: u64) -> f64 {
    if whole == 0 { 0.0 } else { part as f64 / whole as f64 }
}

/// Whether a character could move a terminal's cursor, start a new line or turn text round.
pub fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Spells out the active characters.
pub fn inert(text: &str) -> Cow<'_, str> {
    if !text.contains(is_active) {
        return text.into();
    }
    text.chars()
        .map(|each| if is_active(each) { each.escape_default().to_string() } else { each.to_string() })
        .collect()
}

/// JSON escapes only some of the characters that a terminal acts on, so this escapes the rest.
pub fn inert_json(json: String) -> String {
    let needs_escape = |character: char| character != '\n' && is_active(character);
    if !json.contains(needs_escape) {
        return json;
    }
    json.chars()
        .map(|each| if needs_escape(each) { format!("\\u{:04x}", u32::from(each)) } else { each.to_string() })
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_three_digits_and_a_unit() {
        assert_eq!(
            [0, 20_000_000, 1_234_567, 90_500_000_000, 900_000_000_000].map(duration),
            ["0", "20 ms", "1.23 ms", "90.5 s", "15 min"]
        );
        assert_eq!([512, 1536, 5 << 30].map(bytes), ["512 B", "1.50 KiB", "5 GiB"]);
        assert_eq!([7, 1_234_567].map(count), ["7", "1,234,567"]);
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(inert("a\x1b[2J\n\u{9b}\u{202e}é🚀"), "a\\u{1b}[2J\\n\\u{9b}\\u{202e}é🚀");
    }
}
