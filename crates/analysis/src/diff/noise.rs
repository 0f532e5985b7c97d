//! The change of any set of stacks, and how far two runs of one program may differ in it.

use std::collections::BTreeSet;

use super::chance::{RISK, critical, critical_for};
use super::estimate::{Estimate, Mass};
use super::inlining::{self, Inlining};
use super::measured::{Growth, Measured};
use super::parts::{Owner, Part, Parts};
use super::yardstick::{self, Readings};
use crate::request::Normalisation;
use crate::views::Difference;

/// What a change is measured against.
#[derive(Clone, Copy)]
enum Basis {
    /// All the methods together, whose yardstick is the unchanged ones.
    Unchanged(Mass),
    /// `variance` is that of the whole, relative to its square. No part of it is steadier.
    Scale { scale: f64, variance: f64 },
}

impl Basis {
    fn estimate(&self, mass: &Mass) -> Estimate {
        match self {
            Self::Unchanged(all) => mass.against(all),
            Self::Scale { scale, variance } => {
                let size = (mass.shares[0] + mass.shares[1] * scale) / 2.0;
                Mass { variance: mass.variance.max(variance * size * size), ..*mass }.at(*scale)
            }
        }
    }

    fn without(self, mass: Mass) -> Self {
        if let Self::Unchanged(all) = self { Self::Unchanged(all - mass) } else { self }
    }

    fn scale(&self) -> f64 {
        match self {
            Self::Unchanged(all) => all.scale(),
            Self::Scale { scale, .. } => *scale,
        }
    }
}

pub struct Noise<'a> {
    pub sides: &'a [Measured<'a>; 2],
    pub owner: Owner,
    by: Normalisation,
    basis: Basis,
    parts: Vec<Part<'a>>,
    masses: Vec<Mass>,
    /// The heaviest method that changed by the best reading of the data, but not by another that is as good.
    pub undecided: Option<&'a str>,
}

impl<'a> Noise<'a> {
    pub fn of(sides: &'a [Measured<'a>; 2], owner: Owner, by: Normalisation) -> Self {
        let (Parts { methods: parts, whole }, growth) = (Parts::of(sides, owner, by), Growth::of(sides));
        let Inlining { mates, strayed } = inlining::find(sides, owner, &parts);
        let readings = yardstick::find(&parts, &strayed, growth.per_run);
        let spread = readings.as_ref().map_or(0.0, |readings| readings.spread);
        let weigh =
            |scale: f64| Vec::from_iter(parts.iter().map(|part| Mass::of(part, scale, spread, false)));
        let (basis, mut masses, rivals) = match (by, readings) {
            (Normalisation::Share, Some(Readings { best, rivals, .. })) => {
                (Basis::Unchanged(best.all), best.masses, rivals)
            }
            (Normalisation::Share, None) => {
                (Basis::Scale { scale: 1.0, variance: 0.0 }, weigh(1.0), Vec::new())
            }
            (Normalisation::Time, _) => {
                let scale = growth.per_second;
                let variance = Mass::of(&whole, scale, 0.0, false).variance / ((1.0 + scale) / 2.0).powi(2);
                (Basis::Scale { scale, variance }, weigh(scale), Vec::new())
            }
        };

        let estimates = Vec::from_iter(masses.iter().map(|mass| basis.estimate(mass)));
        let is_unchanged =
            Vec::from_iter(estimates.iter().map(|each| each.score().abs() <= critical_for(each.share)));
        let is_disputed = |index: usize| {
            let direction = estimates[index].change.signum();
            rivals.iter().any(|rival| rival.estimates[index].score() * direction <= critical(RISK))
        };
        let doubt = |(index, mates): (usize, BTreeSet<usize>)| {
            let (change, mates) = (estimates[index].change, mates.into_iter());
            let mates = mates.map(|mate| (masses[mate], is_unchanged[mate]));
            let others = basis.without(masses[index]);
            if is_disputed(index) {
                change
            } else {
                inlining::moved(change, mates, |mass| others.estimate(mass))
            }
        };
        let doubts = Vec::from_iter(mates.into_iter().enumerate().map(doubt));
        masses.iter_mut().zip(doubts).for_each(|(mass, doubt)| mass.doubt = doubt);
        let undecided = (0..parts.len()).filter(|index| !is_unchanged[*index] && is_disputed(*index));
        let undecided =
            undecided.max_by(|one, other| estimates[*one].share.total_cmp(&estimates[*other].share));
        Self { sides, owner, by, basis, undecided: undecided.map(|index| parts[index].name), parts, masses }
    }

    /// Whether shares can say which method changed.
    pub fn has_yardstick(&self) -> bool {
        matches!(self.basis, Basis::Unchanged(_)) && self.parts.len() > 1
    }

    /// The samples that a method owns.
    pub fn own(&self, name: &str) -> Mass {
        let position = self.parts.binary_search_by_key(&name, |part| part.name);
        position.map_or_else(|_| Mass::default(), |index| self.masses[index])
    }

    pub fn whole(&self) -> Mass {
        self.masses.iter().copied().sum()
    }

    pub fn estimate(&self, mass: &Mass) -> Estimate {
        self.basis.estimate(mass)
    }

    /// `weights` are those that `estimate` is of, exactly.
    pub fn difference(&self, weights: [u64; 2], estimate: Estimate) -> Difference {
        self.difference_beyond(weights, estimate, estimate.noise(critical_for(estimate.share)))
    }

    pub fn difference_beyond(&self, weights: [u64; 2], estimate: Estimate, noise: f64) -> Difference {
        let wholes = self.sides.each_ref().map(|side| side.whole(self.by));
        let [before, after] = [0, 1].map(|side| self.sides[side].share(weights[side]) * wholes[side]);
        // To a millionth of the whole, so that the order of the sums leaves no trace.
        let [change, noise] =
            [estimate.change, noise].map(|amount| (amount * 1e6).round() / 1e6 * wholes[0] + 0.0);
        Difference { before, after, change, noise, significant: change.abs() > noise }
    }

    /// What turns a share of after into an amount of before.
    pub fn scale(&self) -> f64 {
        self.basis.scale()
    }
}
