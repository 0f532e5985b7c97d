//! Kubernetes's way of writing a size, such as `1Gi`, `500M` or `12e6`.

use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

/// In bytes. Zero sets no limit.
pub fn limit(Quantity(text): &Quantity) -> Option<u64> {
    let power = |prefix: &str| {
        let place =
            ["k", "m", "g", "t", "p", "e"].iter().position(|known| known.eq_ignore_ascii_case(prefix))?;
        i32::try_from(place + 1).ok()
    };
    let number = text.trim_end_matches(char::is_alphabetic);
    let unit = match &text[number.len()..] {
        "" => 1.0,
        "m" => 0.001,
        suffix => match suffix.strip_suffix('i') {
            Some(prefix) => 1024_f64.powi(power(prefix)?),
            None => 1000_f64.powi(power(suffix)?),
        },
    };
    Some((number.parse::<f64>().ok()? * unit).round() as u64).filter(|bytes| *bytes > 0)
}
