//! Both sides, divided among methods, with how much each method's weight varies within a side.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use jetlag_profile::{JvmId, MethodId, Nanos, Sample, TimeRange};

use super::chance::Scatter;
use super::measured::{Measured, Run, extent};
use crate::base::Node;
use crate::request::Normalisation;

/// Each run's time is cut into so many. More would miss slow drifts, and fewer would say too little of their variance.
const BLOCKS: usize = 16;

type Blocks = [f64; BLOCKS];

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
        let blocks = self.runs.entry(jvm).or_default();
        let (span, length) = (extent(row), run.span.duration().0 as f64 / BLOCKS as f64);
        let start = span.start.since(run.span.start).0 as f64 / length;
        let first = (start as usize).min(BLOCKS - 1);
        let (width, mut left) = (span.duration().0 as f64 / length, share);
        // A row with a duration is spread evenly over it.
        for (index, block) in blocks.iter_mut().enumerate().skip(first) {
            let room = if index + 1 == BLOCKS { width } else { index as f64 + 1.0 - start.max(index as f64) };
            let inside = left.min(share * room / width);
            *block += inside;
            left -= inside;
            if left <= 0.0 {
                break;
            }
        }
    }

    fn of_run(&self, jvm: &JvmId) -> f64 {
        self.runs.get(jvm).map_or(0.0, |blocks| blocks.iter().sum())
    }

    fn share(&self) -> f64 {
        self.runs.values().flatten().sum()
    }
}

/// What a weight should be in proportion to: the weight of all methods, or the recorded time.
struct Exposure {
    run: f64,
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
            let edge =
                |block: usize| span.start.plus(Nanos(span.duration().0 / BLOCKS as u64 * block as u64));
            let time = |range: TimeRange| range.covered_by(recorded).0 as f64;
            let exposure = match by {
                Normalisation::Share => Exposure { run: whole.of_run(jvm), blocks: *blocks },
                Normalisation::Time => Exposure {
                    run: time(side.selected.range),
                    blocks: std::array::from_fn(|at| time(TimeRange { start: edge(at), end: edge(at + 1) })),
                },
            };
            exposures.insert(*jvm, exposure);
            programs.entry(*program).or_default().push(*jvm);
        }
        let methods =
            methods.into_iter().map(|(method, tally)| (analyzer.method_name(method), tally)).collect();
        Self { methods, whole, exposures, programs, has_times: !analyzer.profile().is_summed, by }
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
        let grain = self.grain(tally);
        for (jvm, blocks) in tally.runs.iter().filter(|_| self.has_times) {
            // Only the time between its first block and its last counts: a phase of a program is no burst.
            let first = blocks.iter().position(|share| *share > 0.0).unwrap_or(0);
            let last = blocks.iter().rposition(|share| *share > 0.0).unwrap_or(0);
            let exposure = &self.exposures[jvm].blocks;
            scatter.add((first + 1..last).map(|block| (blocks[block], exposure[block])), grain);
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
        let mut methods = Vec::from_iter(methods);
        // A few runs often agree by chance, so no method counts as steadier than the usual one.
        let usual = usual_between_runs(&methods);
        methods.iter_mut().for_each(|part| part.between_runs = part.between_runs.max(usual));
        Self { methods, whole: part("", sides.each_ref().map(|side| Some(&side.whole))) }
    }
}

/// The median, by weight, among the methods that both sides have.
fn usual_between_runs(parts: &[Part]) -> f64 {
    let mut all =
        Vec::from_iter(parts.iter().map(|part| (part.between_runs, part.shares[0].min(part.shares[1]))));
    all.sort_by(|one, other| one.0.total_cmp(&other.0));
    let mut left = all.iter().map(|(_, share)| share).sum::<f64>() / 2.0;
    let median = all.into_iter().find(|(_, share)| {
        left -= share;
        left < 0.0
    });
    median.map_or(0.0, |(variance, _)| variance)
}

impl<'a> Part<'a> {
    fn of(name: &'a str, sides: &[Tallies; 2], tallies: [Option<&Tally>; 2], concentration: f64) -> Self {
        let present = || sides.iter().zip(tallies).filter_map(|(side, tally)| Some((side, tally?)));
        let mut blocks = Scatter::default();
        present().for_each(|(side, tally)| side.add_blocks(tally, &mut blocks));
        let bursts = blocks.excess().unwrap_or(1.0);

        // Both sides' runs tell how much a run varies, so a side with one run learns it from the other.
        let (mut runs, mut sampling, mut size) = (Scatter::default(), 0.0, 0.0);
        for (side, tally) in present() {
            let grain = side.grain(tally) * bursts;
            for jvms in side.programs.values().filter(|jvms| jvms.len() > 1) {
                let groups = jvms.iter().map(|jvm| (tally.of_run(jvm), side.exposures[jvm].run));
                let known = runs.freedom;
                runs.add(groups.clone(), grain);
                // Sampling gives one run a relative variance of `sampling / size`.
                let samples = groups.map(|(share, _)| share).sum::<f64>() * tally.share() / tally.squares;
                sampling += (runs.freedom - known) * bursts;
                size += (runs.freedom - known) * samples / jvms.len() as f64;
            }
        }
        let excess = (runs.excess().unwrap_or(runs.ratio()) - 1.0).max(0.0);
        let between_runs = if size > 0.0 { excess * sampling / size * concentration } else { 0.0 };

        // Where it is absent, its samples would have been as much heavier than the usual as they are on the other side.
        let own = |tally: &Tally| tally.squares / tally.share();
        let heaviness = present().next().map_or(1.0, |(side, tally)| own(tally) / side.whole.squares);
        let grains =
            [0, 1].map(|side| bursts * tallies[side].map_or(heaviness * sides[side].whole.squares, own));
        Self { name, shares: tallies.map(|tally| tally.map_or(0.0, Tally::share)), grains, between_runs }
    }
}
