//! Finds the methods that did not change, against which the others are judged.
//!
//! When one method grows, all others' shares fall by one factor. So the unchanged methods are those that agree on a
//! factor, and the best reading of the data is the one that needs the fewest changes.

use super::chance::{RISK, critical, critical_for};
use super::estimate::{Estimate, Mass};
use super::parts::Part;

/// A search starts from each of so many of the heaviest methods, and from all methods together.
const STARTS: usize = 8;
/// Searches settle in a few steps, but a method at the edge of its noise can go in and out for ever.
const MOST_STEPS: usize = 8;

/// One choice of the unchanged methods. Its lists are in the order of the parts.
pub struct Reading {
    is_unchanged: Vec<bool>,
    pub masses: Vec<Mass>,
    pub all: Mass,
    pub estimates: Vec<Estimate>,
    /// Minus twice its log likelihood, with a price for each changed method.
    cost: f64,
}

pub struct Readings {
    pub best: Reading,
    /// Those that the data cannot rule out.
    pub rivals: Vec<Reading>,
    /// The relative variance of the unchanged methods' changes, beyond what each one's own noise explains.
    pub spread: f64,
}

struct Search<'a> {
    parts: &'a [Part<'a>],
    criticals: Vec<f64>,
    spread: f64,
}

/// `growth` is a run's weight after, as a multiple of that before. None when the sides have too little in common.
pub fn find(parts: &[Part], strayed: &[f64], growth: f64) -> Option<Readings> {
    let criticals = parts.iter().map(|part| critical_for((part.shares[0] + part.shares[1]) / 2.0)).collect();
    let mut search = Search { parts, criticals, spread: 0.0 };
    let mut readings = search.readings();
    // A wider spread takes in more methods, which may widen it again.
    for _ in 0..MOST_STEPS {
        let Some(excess) = readings.first().and_then(|best| best.excess_spread(strayed, search.spread > 0.0))
        else {
            break;
        };
        search.spread = (search.spread + excess).max(0.0);
        let earlier = std::mem::replace(&mut readings, search.readings());
        if readings.first().is_some_and(|best| best.is_unchanged == earlier[0].is_unchanged) {
            break;
        }
    }

    let limit = readings.first()?.cost + critical(RISK).powi(2);
    let (mut likely, mut unlikely): (Vec<Reading>, Vec<Reading>) =
        readings.into_iter().partition(|reading| reading.cost <= limit);
    // Shares alone cannot tell one of two methods growing from the other shrinking, but the whole can.
    let explains = |reading: &Reading| reading.explains(growth);
    if likely.iter().any(explains) {
        likely.retain(explains);
    }
    // If most methods became faster alike, those that kept their weight must not be blamed.
    unlikely.retain(|reading| {
        growth < 1.0
            && explains(reading)
            && reading.drift(growth) < critical(RISK) * reading.all.scale_error()
    });
    let best = likely.remove(0);
    Some(Readings { best, rivals: likely.into_iter().chain(unlikely).collect(), spread: search.spread })
}

impl Search<'_> {
    /// The best first.
    fn readings(&self) -> Vec<Reading> {
        let common = |index: &usize| self.parts[*index].common_share();
        let mut heaviest = Vec::from_iter(0..self.parts.len());
        heaviest.sort_by(|one, other| common(other).total_cmp(&common(one)));
        let starts = heaviest.into_iter().take(STARTS).map(Some).chain([None]);
        let mut readings: Vec<Reading> = Vec::new();
        for start in starts {
            let is_unchanged = (0..self.parts.len()).map(|index| start.is_none_or(|start| start == index));
            let is_new = |new: &Reading| readings.iter().all(|known| known.is_unchanged != new.is_unchanged);
            let reading = self.settle(is_unchanged.collect()).filter(is_new);
            readings.extend(reading);
        }
        readings.sort_by(|one, other| one.cost.total_cmp(&other.cost));
        readings
    }

    /// Takes as unchanged what is within noise of the unchanged, until that holds.
    fn settle(&self, start: Vec<bool>) -> Option<Reading> {
        let mut reading = self.read(start)?;
        for _ in 0..MOST_STEPS {
            let next =
                Vec::from_iter((0..self.parts.len()).map(|index| self.is_within_noise(&reading, index)));
            if next == reading.is_unchanged {
                break;
            }
            reading = self.read(next)?;
        }
        // Rare methods are within noise of any scale, and two unrelated programs both have some.
        let common: Mass = reading.masses.iter().copied().filter(Mass::is_on_both_sides).sum();
        let is_common =
            [0, 1].iter().all(|side| common.yardstick[*side] > reading.all.yardstick[*side] / 2.0);
        // A yardstick that may be out by its whole length measures nothing.
        (is_common && critical(RISK) * reading.all.scale_error() < 1.0).then_some(reading)
    }

    /// Most of the yardstick differs from the rest exactly as much as the rest does from it. So it has the rest's bar,
    /// or a few rare samples that are within their noise would put it out.
    fn is_within_noise(&self, reading: &Reading, index: usize) -> bool {
        let mean = |shares: [f64; 2]| (shares[0] + shares[1]) / 2.0;
        let score = reading.estimates[index].score().abs();
        let is_most = mean(reading.masses[index].yardstick) > mean(reading.all.yardstick) / 2.0;
        let rest = (0..self.parts.len()).filter(|other| *other != index && reading.is_unchanged[*other]);
        score <= self.criticals[index]
            || (is_most && score <= critical_for(rest.map(|other| mean(self.parts[other].shares)).sum()))
    }

    fn read(&self, is_unchanged: Vec<bool>) -> Option<Reading> {
        let parts = || self.parts.iter().zip(&is_unchanged);
        let pooled =
            |side: usize| parts().filter(|(_, is)| **is).map(|(part, _)| part.shares[side]).sum::<f64>();
        let scale = Some(pooled(0) / pooled(1)).filter(|scale| scale.is_normal())?;
        let masses: Vec<Mass> = parts().map(|(part, is)| Mass::of(part, scale, self.spread, *is)).collect();
        let all: Mass = masses.iter().copied().sum();
        let estimates: Vec<Estimate> = masses.iter().map(|mass| mass.against(&all)).collect();
        let cost = |index: usize| {
            let price = self.criticals[index].powi(2);
            // In its own noise alone, or a small and noisy yardstick would make every change look slight.
            let distance = masses[index].at(all.scale()).score().powi(2);
            // Large changes are rarer than small ones, so of three methods that all differ, the middle one is kept.
            if is_unchanged[index] { distance } else { price + (distance / price).max(1.0).ln() }
        };
        let cost = (0..masses.len()).map(cost).sum();
        Some(Reading { is_unchanged, masses, all, estimates, cost })
    }
}

impl Reading {
    /// How far its unchanged methods' own weight moved when the whole grew by this factor, as a logarithm.
    fn drift(&self, growth: f64) -> f64 {
        (growth / self.all.scale()).ln().abs()
    }

    /// Whether its changed methods account for most of that growth.
    fn explains(&self, growth: f64) -> bool {
        self.drift(growth) < growth.ln().abs() / 2.0
    }

    /// The relative variance that the unchanged methods show beyond their noise, by the method of moments. Unless some
    /// is known already, it must be beyond chance.
    fn excess_spread(&self, strayed: &[f64], is_known: bool) -> Option<f64> {
        // The method that stands out most is the one in question, and must not widen its own noise.
        let distance = |index: &usize| self.estimates[*index].score().abs();
        let suspect =
            (0..self.masses.len()).max_by(|one, other| distance(one).total_cmp(&distance(other)))?;
        let others = (0..self.masses.len()).filter(|index| self.is_unchanged[*index] && *index != suspect);
        // Neither what is new or gone, nor what the JIT moved between two methods, says how a method's cost varies.
        let others = others.map(|index| self.masses[index].blurred_by(strayed[index]));
        let others = Vec::from_iter(others.filter(Mass::is_on_both_sides));
        let all: Mass = others.iter().copied().sum();
        if others.len() < 2 || !all.scale().is_normal() {
            return None;
        }
        let (mut excess, mut information) = (0.0, 0.0);
        for mass in &others {
            let precision = ((mass.shares[0] + mass.shares[1] * all.scale()) / 2.0).powi(2) / mass.variance;
            // The yardstick follows a method by as much as the method is of it.
            let freedom =
                1.0 - (mass.yardstick[0] + mass.yardstick[1] * all.scale()) / 2.0 / all.yardstick[0];
            excess += precision * (mass.at(all.scale()).score().powi(2) - freedom);
            information += precision * precision * freedom;
        }
        let is_clear = excess > critical(RISK) * (2.0 * information).sqrt();
        Some(excess / information).filter(|spread| spread.is_finite() && (is_known || is_clear))
    }
}
