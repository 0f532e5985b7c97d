//! From sums over methods to a change and its standard error.
//!
//! Amounts are in units of the whole weight before. A *scale* turns a share of after into such an amount.

use std::iter::Sum;
use std::ops::{Add, Mul, Sub};

use super::parts::Part;

/// What is known of some of the samples. It adds up over methods, and divides among a method's stacks.
#[derive(Clone, Copy, Default)]
pub struct Mass {
    pub shares: [f64; 2],
    /// Of its change.
    pub variance: f64,
    /// The part of its change that may be another method's.
    pub doubt: f64,
    /// Its shares of the yardstick, in which each unchanged method counts by its precision.
    pub yardstick: [f64; 2],
    pub yardstick_variance: f64,
    /// Of its change with that of the yardstick.
    pub covariance: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Estimate {
    pub change: f64,
    pub error: f64,
    /// As much of `change` as may be other methods'.
    pub doubt: f64,
    /// The mean of both sides' shares.
    pub share: f64,
}

impl Estimate {
    /// The change in standard errors.
    pub fn score(&self) -> f64 {
        if self.error > 0.0 { self.change / self.error } else { 0.0 }
    }

    pub fn noise(&self, critical: f64) -> f64 {
        critical * self.error + self.doubt
    }
}

impl Mass {
    /// `spread` is the relative variance that all methods' changes have beyond their own.
    pub fn of(part: &Part, scale: f64, spread: f64, is_unchanged: bool) -> Self {
        let (before, after) = (part.shares[0], part.shares[1] * scale);
        let (grains, size) = ([part.grains[0], part.grains[1] * scale], (before + after) / 2.0);
        // The first supposes no change, and so holds where one side has no sample. The second holds for a short side.
        let sampling = (before * grains[1] + after * grains[0]).max(before * grains[0] + after * grains[1]);
        let relative = part.between_runs + spread;
        let variance = sampling + relative * size * size;
        let precision = if is_unchanged { 1.0 / (grains[0] + grains[1] + relative * size) } else { 0.0 };
        Self {
            shares: part.shares,
            variance,
            doubt: 0.0,
            yardstick: part.shares.map(|share| share * precision),
            yardstick_variance: variance * precision * precision,
            covariance: variance * precision,
        }
    }

    /// With a further standard error of `amount`, for which it counts less in the yardstick.
    pub fn blurred_by(self, amount: f64) -> Self {
        let variance = self.variance + amount * amount;
        let precision = if amount > 0.0 { self.variance / variance } else { 1.0 };
        Self {
            variance,
            yardstick: self.yardstick.map(|share| share * precision),
            yardstick_variance: self.yardstick_variance * precision,
            ..self
        }
    }

    pub fn is_on_both_sides(&self) -> bool {
        self.shares.iter().all(|share| *share > 0.0)
    }

    /// The scale at which its yardstick has not changed.
    pub fn scale(&self) -> f64 {
        self.yardstick[0] / self.yardstick[1]
    }

    /// The relative standard error of that scale.
    pub fn scale_error(&self) -> f64 {
        self.yardstick_variance.sqrt() / self.yardstick[0]
    }

    /// By a scale that is known exactly.
    pub fn at(&self, scale: f64) -> Estimate {
        let ([before, after], error) = (self.shares, self.variance.max(0.0).sqrt());
        // Sums differ in their last bits with their order, and no change must be exactly none.
        let change = ((after * scale - before) * 1e12).round() / 1e12 + 0.0;
        let doubt = (self.doubt * change.signum()).max(0.0).min(change.abs());
        Estimate { change, error, doubt, share: (before + after) / 2.0 }
    }

    /// By the yardstick in `all`. It is left out of that, unless it is the greater part.
    pub fn against(&self, all: &Self) -> Estimate {
        let rest = *all - *self;
        let is_lesser = [0, 1].iter().all(|side| self.yardstick[*side] <= rest.yardstick[*side]);
        let (yardstick, covariance) = if is_lesser { (rest, 0.0) } else { (*all, self.covariance) };
        let scale = yardstick.scale();
        let lever = (self.shares[0] + self.shares[1] * scale) / 2.0 / yardstick.yardstick[0];
        let variance =
            self.variance - 2.0 * lever * covariance + lever * lever * yardstick.yardstick_variance;
        Self { variance, ..*self }.at(scale)
    }

    fn zip(self, other: Self, join: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            shares: [0, 1].map(|side| join(self.shares[side], other.shares[side])),
            variance: join(self.variance, other.variance),
            doubt: join(self.doubt, other.doubt),
            yardstick: [0, 1].map(|side| join(self.yardstick[side], other.yardstick[side])),
            yardstick_variance: join(self.yardstick_variance, other.yardstick_variance),
            covariance: join(self.covariance, other.covariance),
        }
    }
}

impl Add for Mass {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, f64::add)
    }
}

impl Sub for Mass {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, f64::sub)
    }
}

impl Mul<f64> for Mass {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self.zip(self, |amount, _| amount * factor)
    }
}

impl Sum for Mass {
    fn sum<I: Iterator<Item = Self>>(masses: I) -> Self {
        masses.fold(Self::default(), Self::add)
    }
}
