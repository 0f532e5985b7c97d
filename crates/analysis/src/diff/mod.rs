//! Compares two selections, of one profile or of two.
//!
//! `parts` divides the samples among methods and measures how each one varies. `yardstick` finds those that did not
//! change. `noise` judges any set of stacks against them, less what `inlining` may have moved, and `gate` decides.

mod blocks;
mod chance;
mod estimate;
mod gate;
mod graph;
mod inlining;
mod measured;
mod noise;
mod parts;
mod subtrees;
#[cfg(test)]
mod tests;
mod yardstick;

use std::collections::BTreeSet;

use jetlag_profile::{Detail, Kind, Query};

use self::estimate::{Estimate, Mass};
use self::measured::{Growth, Measured};
use self::noise::Noise;
use self::parts::Owner;
use self::subtrees::Subtrees;
use crate::base::Analyzer;
use crate::format;
use crate::request::{DiffOptions, Normalisation, RequestError, Selection, TopOrder};
use crate::views::{Category, Diff, DiffRow, DiffWhole, Difference, Figures, Unit};

/// With fewer samples than this, only a huge change is beyond noise.
const FEW_SAMPLES: f64 = 100.0;

#[derive(Clone, Copy)]
pub struct Side<'a> {
    pub analyzer: &'a Analyzer,
    pub selection: &'a Selection,
}

/// What [`diff`] needs of each profile.
pub fn diff_query(kind: Kind) -> Query {
    let query = Query::kinds(&[kind]);
    // Only this detail says which frames were inlined.
    if inlining::can_move(kind) { Query { detail: Detail::Lines, ..query } } else { query }
}

/// Without `fail_above`, an empty side is no error: its scope says why it is empty.
pub fn diff(before: Side, after: Side, options: &DiffOptions) -> Result<Diff, RequestError> {
    let sides = [Measured::of(before)?, Measured::of(after)?];
    let mut view = Diff {
        before: sides[0].side.clone(),
        after: sides[1].side.clone(),
        normalise: options.normalise,
        whole: None,
        rows: Vec::new(),
        row_count: 0,
        graph: None,
        gate: None,
        warnings: Vec::new(),
    };
    if view.before.scope.evidence.is_some() || view.after.scope.evidence.is_some() {
        return options.fail_above.map_or(Ok(()), |_| view.check_sides()).map(|()| view);
    }
    if view.before.scope.unit != view.after.scope.unit {
        let side = if view.before.scope.unit == Unit::Samples { "before" } else { "after" };
        return Err(RequestError::Incomparable(format!(
            "the units differ: `{side}` has counts of samples, since its period is no known time. Record both in the \
             same way"
        )));
    }
    let noise = Noise::of(&sides, Owner::Responsible, options.normalise);
    let subtrees = Subtrees::of(&noise);
    let mut rows = rows(&noise, &subtrees, options.normalise);
    view.gate = options.fail_above.map(|points| gate::judge(&noise, &mut rows, points)).transpose()?;
    view.whole = Some(whole(&noise, options.normalise));
    view.rows = rows.into_iter().map(|judged| judged.row).collect();
    view.rows.retain(|row| !options.application_only || row.category == Category::Application);
    sort(&mut view.rows, options.sort);
    view.row_count = view.rows.len() as u64;
    view.rows.truncate(options.limit.unwrap_or(usize::MAX));
    view.graph = options.graph.then(|| graph::draw(&noise, &subtrees, options));
    view.warnings = warnings(&noise, options.normalise);
    Ok(view)
}

impl Diff {
    /// Fails when a side has nothing to compare.
    pub fn check_sides(&self) -> Result<(), RequestError> {
        let sides = [("before", &self.before), ("after", &self.after)];
        let empty = sides.iter().find_map(|(name, side)| Some((name, side.scope.evidence.as_ref()?)));
        empty.map_or(Ok(()), |(name, evidence)| {
            let (cause, remedy) = (&evidence.explanation, &evidence.next_check);
            Err(RequestError::Incomparable(format!("`{name}` has no samples to compare. {cause} {remedy}")))
        })
    }
}

/// A row, with what the gate needs of it.
struct Judged {
    row: DiffRow,
    app_self: ([u64; 2], Estimate),
    total: ([u64; 2], Estimate),
}

/// By name.
fn rows(noise: &Noise, subtrees: &Subtrees, by: Normalisation) -> Vec<Judged> {
    let (sides, totals) = (noise.sides, subtrees.totals());
    // Self time moves among a library's methods as well, so it has a yardstick and a noise of its own.
    let innermost = Noise::of(sides, Owner::Innermost, by);
    let names: BTreeSet<&str> = sides.iter().flat_map(|side| side.rows.keys().map(String::as_str)).collect();
    let rows = names.into_iter().map(|name| {
        let known = sides.each_ref().map(|side| side.rows.get(name));
        let weights =
            |figure: fn(&Figures) -> u64| known.map(|row| row.map_or(0, |row| figure(&row.figures)));
        let category = known.iter().flatten().map(|row| row.category).min().unwrap_or(Category::Marker);
        let own = if category == Category::Application { noise.own(name) } else { Mass::default() };
        let app_self = (weights(|figures| figures.app_self), noise.estimate(&own));
        let total = (
            weights(|figures| figures.total),
            noise.estimate(&totals.get(name).copied().unwrap_or_default()),
        );
        let row = DiffRow {
            name: name.to_owned(),
            category,
            self_weight: innermost
                .difference(weights(|figures| figures.self_weight), innermost.estimate(&innermost.own(name))),
            total: noise.difference(total.0, total.1),
            app_self: noise.difference(app_self.0, app_self.1),
        };
        Judged { row, app_self, total }
    });
    rows.collect()
}

fn whole(noise: &Noise, by: Normalisation) -> DiffWhole {
    let weights = noise.sides.each_ref().map(|measured| measured.side.scope.total);
    let difference = noise.difference(weights, noise.estimate(&noise.whole()));
    let Growth { per_run, per_second } = Growth::of(noise.sides);
    let signed = |part: f64| format!("{:+.1}%", (part * 1000.0).round() / 10.0 + 0.0);
    let Difference { before, change, significant, .. } = difference;
    let remark = if significant { "" } else { ", within noise" };
    let (run, second, change) = (signed(per_run - 1.0), signed(per_second - 1.0), signed(change / before));
    let summary = match by {
        Normalisation::Time => {
            format!("The whole: {second} for each second{remark}, and {run} for each run.")
        }
        Normalisation::Share if significant => format!(
            "The whole: {run} for each run, {second} for each second, and {change} against the methods that did not change."
        ),
        Normalisation::Share => format!("The whole: {run} for each run, and {second} for each second."),
    };
    DiffWhole { difference, per_run, per_second, summary }
}

fn sort(rows: &mut [DiffRow], order: TopOrder) {
    let key = |row: &DiffRow| {
        let figures = match order {
            TopOrder::AppSelf => [row.app_self, row.self_weight],
            TopOrder::SelfWeight => [row.self_weight, row.total],
            TopOrder::Total | TopOrder::Cpu => [row.total, row.self_weight],
            TopOrder::Name => Default::default(),
        };
        // The bits of a number that is not negative are in its order.
        figures.map(|figure| (figure.significant, figure.change.abs().to_bits()))
    };
    rows.sort_by_key(|row| std::cmp::Reverse(key(row)));
}

fn warnings(noise: &Noise, by: Normalisation) -> Vec<String> {
    let sides = noise.sides;
    let [before, after] =
        sides.each_ref().map(|measured| measured.side.scope.source.as_deref().unwrap_or_default());
    let mut warnings = Vec::from_iter((before != after).then(|| {
        format!("The sources differ ({before}, then {after}). They miss different things, which looks like a change.")
    }));
    for (name, measured) in
        ["Before", "After"].iter().zip(sides).filter(|(_, side)| side.samples < FEW_SAMPLES)
    {
        let samples = format::counted(measured.samples as u64, "sample");
        warnings.push(format!(
            "{name} rests on about {samples}, so only large changes can show. Record for longer."
        ));
    }
    if by == Normalisation::Share && !noise.has_yardstick() {
        warnings.push(
            "The sides have no unchanged method to judge the others by, so these are plain shares. If the load was the \
             same, compare by time."
                .to_owned(),
        );
    }
    warnings.extend(noise.undecided.map(|name| {
        format!(
            "Shares cannot tell whether {name} changed or the methods beside it did, so neither counts. If the load was \
             the same, compare by time."
        )
    }));
    warnings
}
