//! Numbers and foreign text, as people read them.
//!
//! The web UI writes numbers the same way. The tests of both read `web/tests/support/numbers.json`.

use std::borrow::Cow;

use crate::views::Unit;

pub fn weight(amount: u64, unit: Unit) -> String {
    match unit {
        Unit::Ns => duration(amount),
        Unit::Bytes => bytes(amount),
        Unit::Events | Unit::Samples => count(amount),
    }
}

/// A unit's size and symbol, and the figure at which the next unit takes over.
type Scale = (f64, &'static str, f64);

pub fn duration(nanos: u64) -> String {
    // Seconds last until ten minutes, because 90 s reads better than 1.5 min.
    let scales = [
        (1.0, "ns", 1000.0),
        (1e3, "µs", 1000.0),
        (1e6, "ms", 1000.0),
        (1e9, "s", 600.0),
        (60e9, "min", 120.0),
        (3600e9, "h", f64::INFINITY),
    ];
    scaled(nanos, scales)
}

pub fn bytes(amount: u64) -> String {
    let symbols = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    scaled(amount, (0..).zip(symbols).map(|(power, symbol)| (1024f64.powi(power), symbol, 1024.0)))
}

/// Rounds before printing, because Rust and JavaScript print an exact tie differently.
fn rounded(value: f64, decimals: usize) -> f64 {
    let factor = [1.0, 10.0, 100.0][decimals];
    (value * factor).round() / factor
}

/// Three significant digits, or none after the point for a whole figure.
fn scaled(amount: u64, scales: impl IntoIterator<Item = Scale>) -> String {
    let written = |(size, symbol, limit): Scale| {
        let value = amount as f64 / size;
        let decimals = match value {
            _ if value.fract() == 0.0 => 0,
            99.95.. => 0,
            9.995.. => 1,
            _ => 2,
        };
        let figure = rounded(value, decimals);
        (figure < limit).then(|| format!("{figure:.decimals$} {symbol}"))
    };
    if amount == 0 { "0".to_owned() } else { scales.into_iter().find_map(written).unwrap_or_default() }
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

/// Never rounds a small share to 0%, nor a large one to 100%.
pub fn percent(share: f64) -> String {
    let percent = share * 100.0;
    if percent > 0.0 && percent < 0.01 {
        return "<0.01%".to_owned();
    }
    if (99.95..100.0).contains(&percent) {
        return ">99.9%".to_owned();
    }
    let decimals = if percent > 0.0 && percent < 0.995 { 2 } else { 1 };
    format!("{:.decimals$}%", rounded(percent, decimals))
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
    fn numbers_are_written_as_the_web_ui_writes_them() {
        fn check<Number: serde::de::DeserializeOwned>(name: &str, format: fn(Number) -> String) {
            let mut file: serde_json::Value =
                serde_json::from_str(include_str!("../../../web/tests/support/numbers.json")).unwrap();
            let cases: Vec<(Number, String)> = serde_json::from_value(file[name].take()).unwrap();
            let (written, expected): (Vec<String>, Vec<String>) =
                cases.into_iter().map(|(number, text)| (format(number), text)).unzip();
            assert_eq!(written, expected);
        }
        check("durations", duration);
        check("bytes", bytes);
        check("counts", count);
        check("shares", percent);
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(inert("a\x1b[2J\n\u{9b}\u{202e}é🚀"), "a\\u{1b}[2J\\n\\u{9b}\\u{202e}é🚀");
    }
}
