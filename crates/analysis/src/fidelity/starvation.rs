//! Whether other processes kept a JVM from the processors that it was allowed.
//!
//! Threads also wait for a CPU when the JVM has more of them ready than it has processors, and when its container is
//! throttled. Neither counts here.

use hashbrown::HashMap;
use jetlag_profile::{
    Counter, CpuUse, Id, JvmId, Kind, Profile, Sample, SourceType, StackId, State, TimeRange, Timestamp,
    Track,
};

use super::cpu_supply::{CpuSupply, LEAST_THROTTLED, mean};
use crate::base::{Resolution, Tally, is_recorders_class, is_recorders_thread};
use crate::format::{duration, percent};

/// Of the time that the application could have run for.
const LEAST_SHARE: f64 = 0.25;
const LEAST_LOST_CORES: f64 = 0.1;
const LEAST_LOST_NS: f64 = 0.5e9;
/// Of all the machine's processors.
const SATURATED: f64 = 0.9;
/// Where waits for a CPU are not recorded, a JVM that uses less than this may have had nothing to do.
const LEAST_USED_CORES: f64 = 0.05;

pub const REMEDY: &str = "Find what else uses the machine's CPUs, and move it or this JVM. In Kubernetes, raise the \
    container's CPU request.";

pub struct Starvation {
    pub jvm: JvmId,
    /// The application's CPU time.
    ran_ns: f64,
    /// What it would have had besides. None where waits for a CPU are not recorded.
    pub lost_ns: Option<f64>,
    /// Of the time that it could have run for. Without `lost_ns` it is the most that the busiest thread can have lost.
    pub share: f64,
    load: Option<Load>,
}

/// Shares of all the machine's processors.
#[derive(Clone, Copy)]
struct Load {
    machine: f64,
    others: f64,
}

impl Starvation {
    /// If not, a limit that the recording does not state would look the same.
    pub fn is_machine_saturated(&self) -> bool {
        self.load.is_some_and(|load| load.machine >= SATURATED)
    }

    pub fn describe(&self) -> String {
        let ran = duration(self.ran_ns as u64);
        let own = match self.lost_ns {
            Some(lost) => format!(
                "The application ran for {ran}, and waited {} for processors that it was allowed to use. That is {} of the time that it could have run.",
                duration(lost as u64),
                percent(self.share)
            ),
            None => format!("The application was seen to run for {ran}, and probably waited for a CPU."),
        };
        let load = self.load.map(|Load { machine, others }| {
            format!(
                " The machine was {} busy, and other processes took {} of it.",
                percent(machine),
                percent(others)
            )
        });
        own + &load.unwrap_or_default()
    }
}

/// Of all the JVM's threads, whatever is selected. An error says that nothing recorded could show it.
pub fn worst(profile: &Profile, range: TimeRange) -> Result<Option<Starvation>, &'static str> {
    let (mut application, mut is_checked) = (Application::of(profile), false);
    let recorded = profile.jvms.iter().enumerate().filter(|(_, jvm)| jvm.range().overlaps(range));
    let starved = recorded.filter_map(|(index, _)| {
        let supply = CpuSupply { profile, jvm: JvmId::from_index(index), range };
        let loads = supply.values(&Counter::MACHINE_CPU).zip(supply.values(&Counter::JVM_CPU));
        let loads =
            Vec::from_iter(loads.map(|(machine, own)| Load { machine, others: (machine - own).max(0.0) }));
        let counts_waits = rows(&supply, Kind::Wall, Some(SourceType::AgentWall)).next().is_some();
        // Sums have no times, so a burst of the JVM's own threads would look like a steady lack of processors.
        let processors = supply.processors().filter(|_| counts_waits && Resolution::of(profile).has_times());
        is_checked |= processors.is_some() || !loads.is_empty();
        match processors {
            _ if supply.throttled().is_some_and(|(share, ..)| share >= LEAST_THROTTLED) => None,
            Some(processors) => by_the_run_queue(&supply, processors, &loads, &mut application),
            None => by_the_load(&supply, &loads, &mut application),
        }
    });
    let worst = starved
        .filter(|each| each.share >= LEAST_SHARE)
        .max_by_key(|each| (each.lost_ns.map(|lost| lost as u64), each.ran_ns as u64));
    if is_checked {
        Ok(worst)
    } else {
        Err("The machine's load was not recorded. `jetlag record` reads it every second.")
    }
}

fn rows<'a>(
    supply: &CpuSupply<'a>,
    kind: Kind,
    only: Option<SourceType>,
) -> impl Iterator<Item = Sample> + use<'a> {
    let CpuSupply { profile, jvm, range } = *supply;
    let own = profile.track(Track::Kind(kind)).filter(move |series| {
        let source = &series.source;
        source.jvm == jvm && source.is_weighed && only.is_none_or(|only| source.source_type == only)
    });
    own.flat_map(|series| series.samples.iter()).filter_map(move |row| row.clipped(range))
}

fn mean_load(loads: &[Load]) -> Option<Load> {
    Some(Load {
        machine: mean(loads.iter().map(|load| load.machine))?,
        others: mean(loads.iter().map(|load| load.others))?,
    })
}

/// Our agent deals a ready thread's samples out by the kernel's counts of its time on a CPU and in the run queue.
fn by_the_run_queue(
    supply: &CpuSupply,
    processors: f64,
    loads: &[Load],
    application: &mut Application,
) -> Option<Starvation> {
    let (mut changes, mut all_ran, mut ran_ns, mut queued) = (Vec::new(), 0.0, 0.0, 0.0);
    let ready = rows(supply, Kind::Wall, Some(SourceType::AgentWall))
        .filter(|row| !supply.profile.attributes_of(row).state.is_waiting() && row.duration.0 > 0);
    for row in ready {
        let (weight, runs) = (row.weight as f64, supply.profile.attributes_of(&row).state == State::Running);
        let threads = weight / row.duration.0 as f64;
        changes.extend([(row.time, threads), (row.span().end, -threads)]);
        all_ran += if runs { weight } else { 0.0 };
        if application.has(&row) {
            *if runs { &mut ran_ns } else { &mut queued } += weight;
        }
    }
    let load = mean_load(loads);
    let taken = supply.machine_processors().and_then(|all| {
        // Others take nothing from the JVM while a processor that it may run on is free. A CPU limit ties it to none.
        let reachable = if supply.limit().is_some() { all } else { processors };
        // Nor can they take a larger share of its time than they have of those processors.
        let is_full = |load: &Load| {
            load.machine * all >= SATURATED * reachable && load.others * all >= LEAST_SHARE * reachable
        };
        let others = mean(loads.iter().map(|load| if is_full(load) { load.others } else { 0.0 }))?;
        Some(others * all * supply.seconds() * 1e9)
    });
    let lost = (usable_time(changes, processors) - all_ran).min(queued).min(taken.unwrap_or(f64::MAX));
    let share = lost / (lost + ran_ns);
    (lost >= LEAST_LOST_NS.max(LEAST_LOST_CORES * supply.seconds() * 1e9)).then_some(Starvation {
        jvm: supply.jvm,
        ran_ns,
        lost_ns: Some(lost),
        share,
        load,
    })
}

/// The CPU time that the ready threads would have had with `processors` to themselves. `changes` are in their number.
fn usable_time(mut changes: Vec<(Timestamp, f64)>, processors: f64) -> f64 {
    changes.sort_unstable_by(|one, other| one.0.cmp(&other.0).then(one.1.total_cmp(&other.1)));
    let mut ready = 0.0;
    let stretches = changes.windows(2).map(|pair| {
        ready += pair[0].1;
        processors.min(ready) * pair[1].0.since(pair[0].0).0 as f64
    });
    stretches.sum()
}

fn by_the_load(supply: &CpuSupply, loads: &[Load], application: &mut Application) -> Option<Starvation> {
    let is_crowded = |load: &Load| load.machine >= SATURATED && load.others > load.machine / 2.0;
    if mean(loads.iter().map(|load| f64::from(is_crowded(load))))? < 0.5 {
        return None;
    }
    let (profile, nanos) = (supply.profile, supply.seconds() * 1e9);
    let mut used = Tally::default();
    for row in rows(supply, Kind::Cpu, None).filter(|row| application.has(row)) {
        used.add(row.thread, row.weight);
    }
    let ran_ns = used.total() as f64;
    // The JDK's usual sampler also counts a thread that waits for a CPU, and misses native code. Its readings do not.
    let mut read = Tally::default();
    if rows(supply, Kind::Cpu, Some(SourceType::ExecutionSample)).next().is_some() {
        let is_own = |reading: &&CpuUse| {
            profile.threads[reading.thread].jvm == supply.jvm && application.threads[reading.thread.index()]
        };
        for reading in profile.accounts.cpu_use.iter().filter(is_own) {
            read.add(
                reading.thread,
                (reading.busy * reading.span.held_to(supply.range).duration().0 as f64) as u64,
            );
        }
    }
    let busiest = read.ranked().first().or(used.ranked().first())?.1;
    // A thread that had a processor to itself shows that the others give way.
    let share = 1.0 - busiest as f64 / nanos;
    (ran_ns >= LEAST_USED_CORES * nanos).then(|| Starvation {
        jvm: supply.jvm,
        ran_ns,
        lost_ns: None,
        share,
        load: mean_load(loads),
    })
}

/// Tells the application's rows from those of the JVM and of its recorders.
struct Application<'a> {
    profile: &'a Profile,
    threads: Vec<bool>,
    stacks: HashMap<StackId, bool>,
}

impl<'a> Application<'a> {
    fn of(profile: &'a Profile) -> Self {
        let symbols = &profile.symbols;
        let threads = profile.threads.iter().map(|(_, thread)| {
            !thread.is_of_the_jvm(symbols) && !is_recorders_thread(&symbols.strings[thread.name])
        });
        Self { profile, threads: threads.collect(), stacks: HashMap::new() }
    }

    fn has(&mut self, row: &Sample) -> bool {
        let (stacks, symbols) = (&self.profile.stacks, &self.profile.symbols);
        // A JVM that is launched with its recorder starts that on the main thread.
        let is_own = || {
            let mut methods = stacks.walk(row.stack).map(|frame| symbols.frames[frame].method);
            !methods.any(|method| is_recorders_class(symbols.java_parts(method).0))
        };
        self.threads[row.thread.index()] && *self.stacks.entry(row.stack).or_insert_with(is_own)
    }
}
