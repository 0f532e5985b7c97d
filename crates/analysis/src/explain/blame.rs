//! A track's weight by the method that is responsible for it.

use std::cmp::Reverse;

use hashbrown::HashMap;
use jetlag_profile::{JvmId, MethodId, Sample, StackId, State, StringId, ThreadId, Track};

use super::context::Context;
use crate::base::{Selected, Tally};

/// One wait of this many seconds, or of a third of the recording, is no step of a request.
const STANDSTILL_SECONDS: f64 = 5.0;
/// Below this many seconds of thread time, nothing is a fault.
const LEAST_SECONDS: f64 = 0.5;

#[derive(Clone)]
pub struct MethodCost {
    /// None for the stacks without a Java frame.
    pub method: Option<MethodId>,
    pub track: Track,
    pub source: String,
    /// Its rows are single waits, and not samples.
    pub is_timed: bool,
    pub weight: u64,
    pub count: u64,
    /// That of its heaviest row.
    pub state: State,
    pub threads: Tally<ThreadId>,
    pub subjects: Tally<StringId>,
    pub holders: Tally<ThreadId>,
    jvms: Tally<JvmId>,
    stacks: Tally<(u32, StackId)>,
    heaviest_row: u64,
    /// The weight in waits that are standstills.
    standing: u64,
}

impl MethodCost {
    /// The heaviest stack of the heaviest line.
    pub fn stack(&self) -> StackId {
        let (stacks, mut lines) = (self.stacks.ranked(), Tally::default());
        stacks.iter().for_each(|((line, _), weight)| lines.add(*line, *weight));
        let line = lines.heaviest();
        stacks.iter().find(|((own, _), _)| Some(*own) == line).map_or(StackId::ROOT, |((_, stack), _)| *stack)
    }

    /// The JVM in which it weighs most for each second, and that rate.
    pub fn worst(&self, context: &Context) -> (JvmId, f64) {
        let rates =
            self.jvms.ranked().into_iter().map(|(jvm, weight)| (jvm, weight as f64 / context.seconds(jvm)));
        rates.max_by(|one, other| one.1.total_cmp(&other.1)).unwrap_or_default()
    }

    /// For a weight in time: how many threads it occupies on average, in that JVM.
    pub fn busy_threads(&self, context: &Context) -> f64 {
        self.worst(context).1 / 1e9
    }

    pub fn occupies(&self, context: &Context, threads: f64) -> bool {
        self.occupies_with(context, threads, 0)
    }

    /// The same, if `more_ns` in its worst JVM were its time too.
    pub fn occupies_with(&self, context: &Context, threads: f64, more_ns: u64) -> bool {
        let (jvm, rate) = self.worst(context);
        self.method.is_some()
            && (rate + more_ns as f64 / context.seconds(jvm)) / 1e9 >= threads
            && self.weight.saturating_add(more_ns) as f64 >= LEAST_SECONDS * 1e9
    }

    pub fn stacks(&self) -> impl Iterator<Item = (StackId, u64)> {
        self.stacks.ranked().into_iter().map(|((_, stack), weight)| (stack, weight))
    }

    pub fn weight_in(&self, jvm: JvmId) -> u64 {
        self.jvms.get(jvm)
    }

    pub fn is_in(&self, jvm: JvmId) -> bool {
        self.weight_in(jvm) > 0
    }

    pub fn stands_still(&self) -> bool {
        self.standing > self.weight / 2
    }

    pub fn subject<'a>(&self, context: &Context<'a>) -> Option<&'a str> {
        let named = self.subjects.ranked().into_iter().find(|(subject, _)| *subject != StringId::EMPTY);
        named.map(|(subject, _)| &*context.profile.symbols.strings[subject])
    }
}

pub struct MethodCosts {
    blank: MethodCost,
    by_method: HashMap<Option<MethodId>, MethodCost>,
}

impl MethodCosts {
    pub fn new(track: Track, selected: &Selected) -> Self {
        let is_timed =
            track == Track::Pinning || selected.sources().all(|source| source.source_type.is_timed());
        let blank = MethodCost {
            method: None,
            track,
            source: selected.source_name().unwrap_or_default(),
            is_timed,
            weight: 0,
            count: 0,
            state: State::default(),
            threads: Tally::default(),
            subjects: Tally::default(),
            holders: Tally::default(),
            jvms: Tally::default(),
            stacks: Tally::default(),
            heaviest_row: 0,
            standing: 0,
        };
        Self { blank, by_method: HashMap::new() }
    }

    pub fn add(&mut self, context: &Context, row: &Sample, weight: u64) {
        if weight == 0 {
            return;
        }
        let frame = context.stacks.of(row.stack).frame.map(|frame| context.profile.symbols.frames[frame]);
        let (method, jvm) = (frame.map(|frame| frame.method), context.jvm_of(row));
        let attributes = context.profile.attributes_of(row);
        let cost =
            self.by_method.entry(method).or_insert_with(|| MethodCost { method, ..self.blank.clone() });
        cost.weight = cost.weight.saturating_add(weight);
        cost.count += u64::from(row.count);
        cost.threads.add(row.thread, weight);
        cost.subjects.add(attributes.subject, weight);
        cost.jvms.add(jvm, weight);
        cost.stacks.add((frame.map_or(0, |frame| frame.line), row.stack), weight);
        attributes.holder.into_iter().for_each(|holder| cost.holders.add(holder, weight));
        if weight > cost.heaviest_row {
            (cost.heaviest_row, cost.state) = (weight, attributes.state);
        }
        let wait = match attributes.state {
            State::Running | State::Runnable => return,
            _ if cost.is_timed => row.weight / u64::from(row.count.max(1)),
            _ => context.wakeups.as_ref().map_or(0, |wakeups| wakeups.wait_around(row).0),
        };
        if wait as f64 / 1e9 >= STANDSTILL_SECONDS.min(context.seconds(jvm) / 3.0) {
            cost.standing = cost.standing.saturating_add(weight);
        }
    }

    pub fn ranked(self) -> Vec<MethodCost> {
        ranked(self.by_method.into_values().collect())
    }
}

fn ranked(mut costs: Vec<MethodCost>) -> Vec<MethodCost> {
    costs.sort_by_key(|cost| (Reverse(cost.weight), cost.method));
    costs
}

/// Joins two views of the same time, each of which may miss some. Samples count where they saw clearly more.
pub fn either(preferred: Vec<MethodCost>, sampled: Vec<MethodCost>) -> Vec<MethodCost> {
    let mut all: HashMap<Option<MethodId>, MethodCost> =
        preferred.into_iter().map(|each| (each.method, each)).collect();
    for mut other in sampled {
        match all.remove(&other.method) {
            Some(known) if known.weight as f64 >= 0.8 * other.weight as f64 => other = known,
            Some(known) => (other.subjects, other.holders) = (known.subjects, known.holders),
            None => {}
        }
        all.insert(other.method, other);
    }
    ranked(all.into_values().collect())
}
