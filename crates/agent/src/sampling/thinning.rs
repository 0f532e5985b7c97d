//! Keeps a bounded rate of many weighted events, so that the kept weights add up to the whole.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI64, AtomicU32};

use crate::system::clocks::Nanos;

/// So many may be kept in one step beyond the rate, before the threshold doubles.
const BURST: u32 = 64;

/// Any thread may offer an event, and none ever waits.
pub struct Thinner {
    /// What a kept event stands for, unless it weighs more by itself.
    threshold: AtomicI64,
    /// The weight that may pass before the next event is kept.
    credit: AtomicI64,
    /// Since the last step.
    offered: AtomicI64,
    kept: AtomicU32,
    /// In a step, at the rate.
    allowed: AtomicU32,
}

impl Thinner {
    pub const fn new() -> Self {
        let (threshold, credit) = (AtomicI64::new(1), AtomicI64::new(1));
        Self {
            threshold,
            credit,
            offered: AtomicI64::new(0),
            kept: AtomicU32::new(0),
            allowed: AtomicU32::new(0),
        }
    }

    /// What the event stands for, if it is kept.
    pub fn offer(&self, weight: i64) -> Option<i64> {
        self.offered.fetch_add(weight, Relaxed);
        let threshold = self.threshold.load(Relaxed);
        let kept = if weight >= threshold { weight } else { self.spend(weight, threshold)? };
        if (self.kept.fetch_add(1, Relaxed) + 1).is_multiple_of(self.allowed.load(Relaxed) + BURST) {
            self.set_threshold(threshold.max(weight).saturating_mul(2));
        }
        Some(kept)
    }

    /// The thread that uses the credit up renews it, by a random amount so that no rhythm of the program is followed.
    fn spend(&self, weight: i64, threshold: i64) -> Option<i64> {
        (1..=weight).contains(&self.credit.fetch_sub(weight, Relaxed)).then_some(())?;
        let mut kept = 0;
        loop {
            let renewal = threshold + fastrand::i64(-threshold / 2..=threshold / 2);
            kept += threshold;
            if self.credit.fetch_add(renewal, Relaxed) + renewal > 0 {
                return Some(kept);
            }
        }
    }

    /// Moves the threshold towards the one that keeps `rate` events a second. `elapsed` is since the last step.
    pub fn step(&self, elapsed: Nanos, rate: u32) {
        let allowed = f64::from(rate) * elapsed.0 as f64 / Nanos::SECOND.0 as f64;
        let fitting = self.offered.swap(0, Relaxed) as f64 / allowed.max(1.0);
        self.kept.store(0, Relaxed);
        self.allowed.store(allowed.min(1e9) as u32, Relaxed);
        // A program that works in bursts keeps most of its threshold between them.
        let memory = (-elapsed.0 as f64 / Nanos::SECOND.0 as f64).exp();
        let threshold = self.threshold.load(Relaxed) as f64 * memory + fitting * (1.0 - memory);
        self.set_threshold((threshold + fastrand::f64()) as i64);
    }

    /// The same share of the credit is left afterwards.
    fn set_threshold(&self, threshold: i64) {
        let threshold = threshold.clamp(1, 1 << 40);
        let ratio = threshold as f64 / self.threshold.swap(threshold, Relaxed) as f64;
        let scaled = |credit: i64| ((credit as f64 * ratio + fastrand::f64()) as i64).max(1);
        _ = self.credit.fetch_update(Relaxed, Relaxed, |credit| (credit > 0).then(|| scaled(credit)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Offers the weights in turn, `rounds` times in each step of 50 ms. Gives each one's kept weight, and the count.
    fn thinned<const N: usize>(weights: [i64; N], rounds: impl Fn(u32) -> u32) -> ([f64; N], u32) {
        fastrand::seed(1);
        let (thinner, mut kept, mut count, mut offered) = (Thinner::new(), [0; N], 0, 0);
        for step in 0..400 {
            for _ in 0..rounds(step) {
                for (sum, weight) in kept.iter_mut().zip(weights) {
                    thinner.offer(weight).inspect(|weight| (*sum, count) = (*sum + weight, count + 1));
                }
                offered += 1;
            }
            thinner.step(Nanos::millis(50), 500);
        }
        (std::array::from_fn(|index| kept[index] as f64 / (weights[index] * offered) as f64), count)
    }

    #[test]
    fn a_slow_flow_is_kept_whole() {
        assert_eq!(thinned([1, 1], |_| 5), ([1.0, 1.0], 4_000));
    }

    #[test]
    fn a_fast_flow_keeps_each_share_at_about_the_rate() {
        for rounds in [|_| 2_000, |step| if step % 40 < 4 { 20_000 } else { 3 }] as [fn(u32) -> u32; 2] {
            let (shares, count) = thinned([65_536, 65_536, 200_000], rounds);
            assert!(shares.iter().all(|share| (share - 1.0).abs() < 0.06), "{shares:?}");
            assert!((3_000..15_000).contains(&count), "{count}");
        }
    }
}
