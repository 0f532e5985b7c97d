//! One side of a comparison.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use jetlag_profile::{Id, JvmId, Nanos, Sample, StackId, TimeRange, Track};

use super::Side;
use crate::base::{Analyzer, Categories, EffectiveCount, Selected, Weights};
use crate::format;
use crate::hotspots::top;
use crate::request::{Normalisation, RequestError, TopOptions};
use crate::views::{DiffSide, TopRow};

/// A JVM that has samples.
pub struct Run<'a> {
    /// Only the runs of one program should be alike.
    pub program: Option<&'a str>,
    /// From its first sample to its last.
    pub span: TimeRange,
    pub recorded: Vec<TimeRange>,
}

pub struct Measured<'a> {
    pub analyzer: &'a Analyzer,
    pub categories: Categories<'a>,
    pub selected: Selected<'a>,
    pub weights: Weights,
    pub side: DiffSide,
    pub rows: HashMap<String, TopRow>,
    pub runs: BTreeMap<JvmId, Run<'a>>,
    /// With their weights.
    pub stacks: HashMap<StackId, u64>,
    /// How many of equal weight would say as much. Timed waits count too, since another run has other waits.
    pub samples: f64,
}

impl<'a> Measured<'a> {
    pub fn of(Side { analyzer, selection }: Side<'a>) -> Result<Self, RequestError> {
        let profile = analyzer.profile();
        let selected = Selected::new(analyzer, Track::Kind(selection.kind), selection)?;
        let (weights, scope) = Weights::new(analyzer, selection, &selected, selection.kind, None);
        let categories = Categories::new(analyzer, selection);

        let mut ranges: Vec<Vec<TimeRange>> = vec![Vec::new(); profile.jvms.len()];
        selected.sources().for_each(|source| ranges[source.jvm.index()].push(source.range));
        let recorded: Vec<Vec<TimeRange>> = ranges.into_iter().map(TimeRange::union).collect();
        let jvm_ns = recorded.iter().map(|ranges| selected.range.covered_by(ranges).0).sum();

        let (mut count, mut stacks, mut runs) = (EffectiveCount::default(), HashMap::new(), BTreeMap::new());
        selected.for_each(|row| {
            count.add(row.weight, row.count);
            let weight = stacks.entry(row.stack).or_default();
            *weight = row.weight.saturating_add(*weight);
            let (jvm, span) = (profile.threads[row.thread].jvm, extent(row));
            let run = runs.entry(jvm).or_insert_with(|| Run {
                program: profile.jvms.get(jvm.index()).and_then(|jvm| jvm.facts.main.as_deref()),
                span,
                recorded: recorded.get(jvm.index()).cloned().unwrap_or_default(),
            });
            run.span = run.span.hull(span);
        });
        let samples = count.of(scope.total);

        let table = top::table(analyzer, &categories, &weights, scope, &TopOptions::default());
        let rows = table.rows.into_iter().map(|row| (row.name.clone(), row)).collect();
        let side = DiffSide { scope: table.scope, jvm_ns, runs: runs.len() as u64 };
        Ok(Self { analyzer, categories, selected, weights, side, rows, runs, stacks, samples })
    }

    pub fn share(&self, weight: u64) -> f64 {
        format::share(weight, self.side.scope.total)
    }

    /// What all of its weight comes to.
    pub fn whole(&self, by: Normalisation) -> f64 {
        match by {
            Normalisation::Share => 1.0,
            Normalisation::Time => format::share(self.side.scope.total, self.side.jvm_ns) * 1e9,
        }
    }
}

/// A row's time, which is never empty.
pub fn extent(row: &Sample) -> TimeRange {
    TimeRange { start: row.time, end: row.time.plus(row.duration.max(Nanos(1))) }
}

/// The whole weight after, as a multiple of that before.
#[derive(Clone, Copy)]
pub struct Growth {
    pub per_run: f64,
    pub per_second: f64,
}

impl Growth {
    pub fn of(sides: &[Measured; 2]) -> Self {
        let ratio = |amount: fn(&Measured) -> f64| {
            Some(amount(&sides[1]) / amount(&sides[0])).filter(|ratio| ratio.is_normal()).unwrap_or(1.0)
        };
        Self {
            per_run: ratio(|each| format::share(each.side.scope.total, each.side.runs)),
            per_second: ratio(|each| each.whole(Normalisation::Time)),
        }
    }
}
