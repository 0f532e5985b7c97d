//! Confidence intervals for a share of samples.

use crate::views::Interval;

/// For 95% confidence.
const Z: f64 = 1.96;

impl Interval {
    /// The Wilson interval, which holds for few samples and for shares near 0 or 1.
    pub fn of(share: f64, samples: f64) -> Self {
        let spread = Z * Z / samples.max(f64::EPSILON);
        let centre = (share + spread / 2.0) / (1.0 + spread);
        let reach = (spread * share * (1.0 - share) + spread * spread / 4.0).sqrt() / (1.0 + spread);
        Self { low: (centre - reach).clamp(0.0, share), high: (centre + reach).clamp(share, 1.0) }
    }

    /// The distance from `share` to the farther end.
    pub fn margin(self, share: f64) -> f64 {
        (share - self.low).max(self.high - share)
    }
}

/// Counts samples of unequal weight as the number of equal ones that would say as much (Kish).
#[derive(Default)]
pub(crate) struct EffectiveCount {
    squares: f64,
}

impl EffectiveCount {
    #[inline]
    pub fn add(&mut self, weight: u64, samples: u32) {
        self.squares += (weight as f64).powi(2) / f64::from(samples.max(1));
    }

    pub fn of(&self, total: u64) -> f64 {
        if total == 0 { 0.0 } else { ((total as f64).powi(2) / self.squares).round() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_those_of_the_web_ui() {
        let file: serde_json::Value =
            serde_json::from_str(include_str!("../../../../web/tests/support/numbers.json")).unwrap();
        for case in file["intervals"].as_array().unwrap() {
            let [share, samples, low, high] =
                ["share", "samples", "low", "high"].map(|key| case[key].as_f64().unwrap());
            let interval = Interval::of(share, samples);
            assert_eq!([interval.low, interval.high].map(|end| (end * 1e4).round() / 1e4), [low, high]);
            assert!((interval.low..=interval.high).contains(&share), "{case}");
            assert_eq!(crate::format::margin(interval.margin(share)), case["margin"]);
        }
    }

    #[test]
    fn one_heavy_sample_outweighs_many_light_ones() {
        let mut count = EffectiveCount::default();
        count.add(100, 100);
        assert_eq!(count.of(100), 100.0);
        count.add(100, 1);
        assert_eq!(count.of(200), 4.0);
    }
}
