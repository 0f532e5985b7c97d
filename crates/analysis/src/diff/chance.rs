//! The confidence levels, and what follows from them.

use distrs::{Normal, StudentsT};

/// The chance of a false alarm in one direction, which makes 95% confidence.
pub const RISK: f64 = 0.025;

/// The number of standard errors that chance passes, in one direction, with the probability `risk`.
pub fn critical(risk: f64) -> f64 {
    -Normal::ppf(risk.clamp(f64::EPSILON, 0.5), 0.0, 1.0)
}

/// The same for one method among many. They divide [`RISK`] by their shares (a weighted Bonferroni correction), so
/// that a thousand rare methods do not hide a change in a hot one.
pub fn critical_for(share: f64) -> f64 {
    critical(RISK * share.min(1.0))
}

/// The probability that chance passes so many standard errors in one direction.
pub fn risk_of(errors: f64) -> f64 {
    Normal::cdf(-errors, 0.0, 1.0)
}

/// How far a weight varied between groups of samples, against what sampling alone would give (Pearson's χ²).
#[derive(Default)]
pub struct Scatter {
    squares: f64,
    pub freedom: f64,
}

impl Scatter {
    /// Each group is a weight and its exposure, to which the weight should be in proportion. Sampling gives a weight
    /// a variance of `grain` times itself.
    pub fn add(&mut self, groups: impl Iterator<Item = (f64, f64)> + Clone, grain: f64) {
        let groups = groups.filter(|(_, exposure)| *exposure > 0.0);
        let (weight, exposure) =
            groups.clone().fold((0.0, 0.0), |sum, each| (sum.0 + each.0, sum.1 + each.1));
        if weight > 0.0 && grain > 0.0 {
            let expected = groups.map(|group| (group.0, group.1 * weight / exposure));
            let squares = expected.map(|(seen, expected)| (seen - expected).powi(2) / (expected * grain));
            let (sum, count) = squares.fold((0.0, 0.0), |(sum, count), square| (sum + square, count + 1.0));
            self.squares += sum;
            self.freedom += count - 1.0;
        }
    }

    /// The variance that was seen, as a multiple of the expected one.
    pub fn ratio(&self) -> f64 {
        if self.freedom > 0.0 { self.squares / self.freedom } else { 1.0 }
    }

    /// The upper confidence bound of that ratio, if it is under 1, and else 1.
    pub fn steadiness(&self) -> f64 {
        (self.ratio() / self.quantile(-critical(RISK))).min(1.0)
    }

    /// That ratio, if it is above `usual` beyond chance. It is widened as Student's t is, since it rests on few groups.
    pub fn excess(&self, usual: f64) -> Option<f64> {
        let is_clear = self.freedom > 0.0 && self.ratio() > usual * self.quantile(critical(RISK));
        is_clear.then(|| self.ratio() * (StudentsT::ppf(1.0 - RISK, self.freedom) / critical(RISK)).powi(2))
    }

    /// The ratio that is so many standard errors from 1. Its cube root is close to normal (Wilson and Hilferty).
    fn quantile(&self, errors: f64) -> f64 {
        let variance = 2.0 / (9.0 * self.freedom);
        (1.0 - variance + errors * variance.sqrt()).max(0.0).powi(3)
    }
}
