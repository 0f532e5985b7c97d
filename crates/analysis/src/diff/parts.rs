//! Both sides, divided among methods, with how much each method's weight varies within a side.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use jetlag_profile::{JvmId, MethodId, Sample};

use super::blocks::{Blocks, SMOOTHING};
use super::chance::Scatter;
use super::measured::{Measured, Run, extent};
use crate::base::{Node, Resolution};
use crate::request::Normalisation;

/// Which method a sample belongs to.
#[derive(Clone, Copy)]
pub enum Owner {
    /// The innermost of the application's, or else the innermost.
    Responsible,
    Innermost,
}

impl Owner {
    pub fn by_node<'a>(self, side: &'a Measured) -> impl Fn(Node) -> MethodId + use<'a> {
        let tree = &*side.weights.tree;
        let responsible = matches!(self, Self::Responsible).then(|| side.categories.responsible(tree));
        move |node| responsible.as_ref().map_or_else(|| tree.method(node), |responsible| responsible(node))
    }
}

/// One method's samples. Each pair is before and after.
pub struct Part<'a> {
    pub name: &'a str,
    pub shares: [f64; 2],
    /// A share's variance over that share. For independent samples, it is the share that one of them has.
    pub grains: [f64; 2],
    /// What the variance between runs adds to that of the change, relative to the square of the part's size.
    pub between_runs: f64,
}

/// A weight, as a share of its side.
#[derive(Default)]
struct Tally {
    /// Of the samples' shares.
    squares: f64,
    runs: BTreeMap<JvmId, Blocks>,
}

impl Tally {
    fn add(&mut self, jvm: JvmId, run: &Run, row: &Sample, share: f64) {
        self.squares += share * share / f64::from(row.count.max(1));
        self.runs.entry(jvm).or_default().add(run.span, extent(row), share);
    }

    fn of_run(&self, jvm: &JvmId) -> f64 {
        self.runs.get(jvm).map_or(0.0, Blocks::sum)
    }

    fn share(&self) -> f64 {
        self.runs.values().map(Blocks::sum).sum()
    }
}

/// What a weight should be in proportion to: the weight of all methods, or the recorded time.
struct Exposure {
    /// As measured, and if every run did the same work.
    run: [f64; 2],
    blocks: Blocks,
}

struct Tallies<'a> {
    methods: HashMap<&'a str, Tally>,
    whole: Tally,
    exposures: BTreeMap<JvmId, Exposure>,
    /// Each program's runs.
    programs: BTreeMap<Option<&'a str>, Vec<JvmId>>,
    /// A store's sums have no times.
    has_times: bool,
    by: Normalisation,
}

impl<'a> Tallies<'a> {
    fn of(side: &Measured<'a>, owner: Owner, by: Normalisation) -> Self {
        let (analyzer, owner) = (side.analyzer, owner.by_node(side));
        let (mut methods, mut whole) = (HashMap::<MethodId, Tally>::new(), Tally::default());
        side.selected.for_each(|row| {
            let (jvm, share) = (analyzer.profile().threads[row.thread].jvm, side.share(row.weight));
            if share > 0.0 {
                let method = methods.entry(owner(side.weights.tree.node_of(row.stack))).or_default();
                [method, &mut whole]
                    .into_iter()
                    .for_each(|tally| tally.add(jvm, &side.runs[&jvm], row, share));
            }
        });
        let (mut exposures, mut programs) = (BTreeMap::new(), BTreeMap::<_, Vec<JvmId>>::new());
        for (jvm, blocks) in &whole.runs {
            let Run { program, span, recorded } = &side.runs[jvm];
            let exposure = match by {
                Normalisation::Share => Exposure { run: [blocks.sum(), 1.0], blocks: *blocks },
                Normalisation::Time => {
                    let mut blocks = Blocks::default();
                    for range in recorded.iter().map(|range| range.held_to(*span)) {
                        blocks.add(*span, range, range.duration().0 as f64);
                    }
                    Exposure { run: [side.selected.range.covered_by(recorded).0 as f64; 2], blocks }
                }
            };
            exposures.insert(*jvm, exposure);
            programs.entry(*program).or_default().push(*jvm);
        }
        let methods =
            methods.into_iter().map(|(method, tally)| (analyzer.method_name(method), tally)).collect();
        Self {
            methods,
            whole,
            exposures,
            programs,
            has_times: Resolution::of(analyzer.profile()).has_times(),
            by,
        }
    }

    /// The grain of a weight that is set against its exposure. The whole holds the weight, and has chance of its own.
    fn grain(&self, tally: &Tally) -> f64 {
        let share = tally.share();
        match self.by {
            Normalisation::Time => tally.squares / share,
            // Nothing else has weight, but for rounding.
            Normalisation::Share if self.methods.len() == 1 => 0.0,
            Normalisation::Share => {
                (1.0 - share).powi(2) * tally.squares / share + share * (self.whole.squares - tally.squares)
            }
        }
    }

    fn add_blocks(&self, tally: &Tally, scatter: &mut Scatter) {
        let grain = self.grain(tally) * SMOOTHING;
        for (jvm, blocks) in tally.runs.iter().filter(|_| self.has_times) {
            let exposure = &self.exposures[jvm].blocks;
            scatter.add(blocks.inner().map(|block| (blocks.0[block], exposure.0[block])), grain);
        }
    }

    /// The sum of the squares of the runs' shares: one over their number, if they are alike.
    fn concentration(&self) -> f64 {
        self.whole.runs.keys().map(|jvm| self.whole.of_run(jvm).powi(2)).sum()
    }
}

pub struct Parts<'a> {
    /// By name.
    pub methods: Vec<Part<'a>>,
    pub whole: Part<'a>,
}

impl<'a> Parts<'a> {
    pub fn of(sides: &[Measured<'a>; 2], owner: Owner, by: Normalisation) -> Self {
        let sides = sides.each_ref().map(|side| Tallies::of(side, owner, by));
        let concentration = sides[0].concentration() + sides[1].concentration();
        let part = |name: &'a str, tallies| Part::of(name, &sides, tallies, concentration);
        let mut names: Vec<&str> = sides.iter().flat_map(|side| side.methods.keys().copied()).collect();
        names.sort_unstable();
        names.dedup();
        let methods =
            names.into_iter().map(|name| part(name, sides.each_ref().map(|side| side.methods.get(name))));
        let methods = Vec::from_iter(methods);
        // If the runs did the same work, one method that varies moves all shares, but no other method's weight. So the
        // runs are compared in the way by which they agree best.
        let misfit = |way: usize| -> f64 {
            methods.iter().map(|(part, ways)| part.common_share() * ways[way].ratio.max(1.0).ln()).sum()
        };
        let way = usize::from(misfit(1) < misfit(0));
        // A few runs often agree by chance, so no method counts as steadier than the usual one.
        let usual =
            median(methods.iter().map(|(part, ways)| (ways[way].seen, part.common_share())).collect());
        let methods = methods
            .into_iter()
            .map(|(part, ways)| Part { between_runs: ways[way].widened.max(usual), ..part });
        Self { methods: methods.collect(), whole: part("", sides.each_ref().map(|side| Some(&side.whole))).0 }
    }
}

/// Each value comes with its weight.
fn median(mut values: Vec<(f64, f64)>) -> f64 {
    values.sort_by(|one, other| one.0.total_cmp(&other.0));
    let mut left = values.iter().map(|(_, weight)| weight).sum::<f64>() / 2.0;
    let median = values.into_iter().find(|(_, weight)| {
        left -= weight;
        left < 0.0
    });
    median.map_or(0.0, |(value, _)| value)
}

/// How much a method's weight differs among the runs of a side.
struct Variation {
    /// As a multiple of the variance that sampling explains.
    ratio: f64,
    /// What that comes to as [`Part::between_runs`].
    seen: f64,
    /// The same, with a margin for the small number of runs.
    widened: f64,
}

impl<'a> Part<'a> {
    /// With its variation against each of [`Exposure::run`].
    fn of(
        name: &'a str,
        sides: &[Tallies; 2],
        tallies: [Option<&Tally>; 2],
        concentration: f64,
    ) -> (Self, [Variation; 2]) {
        let present = || sides.iter().zip(tallies).filter_map(|(side, tally)| Some((side, tally?)));
        let mut blocks = Scatter::default();
        present().for_each(|(side, tally)| side.add_blocks(tally, &mut blocks));
        // A timer counts long calls more steadily than chance would. That does not lower the noise: the margin is all
        // that covers the few percent by which two JVMs differ.
        let bursts = blocks.excess(1.0).unwrap_or(1.0);

        // Both sides' runs tell how much a run varies, so a side with one run learns it from the other.
        let ways = [0, 1].map(|way| {
            let (mut runs, mut size) = (Scatter::default(), 0.0);
            for (side, tally) in present() {
                for jvms in side.programs.values().filter(|jvms| jvms.len() > 1) {
                    let groups = jvms.iter().map(|jvm| (tally.of_run(jvm), side.exposures[jvm].run[way]));
                    let known = runs.freedom;
                    runs.add(groups.clone(), side.grain(tally) * bursts);
                    let samples = groups.map(|(share, _)| share).sum::<f64>() * tally.share() / tally.squares;
                    size += (runs.freedom - known) * samples / jvms.len() as f64;
                }
            }
            // The relative variance that sampling gives the change.
            let sampling = if size > 0.0 { bursts * runs.freedom / size * concentration } else { 0.0 };
            // Where the counts are steady, chance explains less of what differs between runs.
            let ratios = [runs.ratio(), runs.excess(blocks.steadiness()).unwrap_or(runs.ratio())];
            let [seen, widened] = ratios.map(|ratio| (ratio - 1.0).max(0.0) * sampling);
            Variation { ratio: runs.ratio(), seen, widened }
        });

        // Where it is absent, its samples would have been as much heavier than the usual as they are on the other side.
        let own = |tally: &Tally| tally.squares / tally.share();
        let heaviness = present().next().map_or(1.0, |(side, tally)| own(tally) / side.whole.squares);
        let grains =
            [0, 1].map(|side| bursts * tallies[side].map_or(heaviness * sides[side].whole.squares, own));
        let shares = tallies.map(|tally| tally.map_or(0.0, Tally::share));
        (Self { name, shares, grains, between_runs: ways[0].widened }, ways)
    }

    /// The share that it has on both sides.
    pub fn common_share(&self) -> f64 {
        self.shares[0].min(self.shares[1])
    }
}
