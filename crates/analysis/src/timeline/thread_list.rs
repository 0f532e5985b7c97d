//! Which rows a timeline has, and what they are built from.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use jetlag_profile::{Kind, Profile, SourceType, Track};

use super::chosen::Chosen;
use super::lanes::{Lane, sort_of};
use crate::base::evidence::RECORD_WITH_AGENT;
use crate::base::{Analyzer, View, evidence};
use crate::format;
use crate::request::{EventChoice, RequestError, Selection, ThreadListOptions};
use crate::views::{EventSort, Evidence, TimelinePool, TimelineThread, TimelineThreads};

const DEFAULT_THREADS: usize = 10_000;

pub const TIMELINE_THREADS: View<ThreadListOptions, TimelineThreads> =
    View { name: "timeline/threads", compute: timeline_threads, needs: |_, _| super::needs() };

pub fn timeline_threads(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &ThreadListOptions,
) -> Result<TimelineThreads, RequestError> {
    let chosen = Chosen::new(analyzer, selection, options.events)?;
    let lanes =
        chosen.lanes.lanes.iter().filter(|lane| chosen.passes_thread_filter(lane) && chosen.has_events(lane));
    let (hidden, mut lanes): (Vec<&Lane>, Vec<&Lane>) =
        lanes.partition(|lane| chosen.is_hidden_by_mode(lane));
    let thread_count = lanes.len() as u64;
    lanes.sort_by_key(|lane| Reverse(lane.busy));
    lanes.truncate(options.limit.unwrap_or(DEFAULT_THREADS));

    let series = chosen.profile.series.iter().filter(|series| series.samples.iter().len() > 0);
    let recorded: BTreeSet<EventSort> = series.filter_map(sort_of).collect();
    Ok(TimelineThreads {
        pools: pools(&chosen, lanes),
        thread_count,
        hidden_jvm_threads: hidden.len() as u64,
        notes: notes(chosen.profile, &recorded),
        evidence: (thread_count == 0)
            .then(|| why_empty(&chosen, options.events, &recorded, !hidden.is_empty())),
        recorded: recorded.into_iter().collect(),
    })
}

fn pools(chosen: &Chosen, lanes: Vec<&Lane>) -> Vec<TimelinePool> {
    let mut members: BTreeMap<usize, Vec<&Lane>> = BTreeMap::new();
    lanes.into_iter().for_each(|lane| members.entry(lane.pool).or_default().push(lane));
    let mut members: Vec<(usize, Vec<&Lane>)> = members.into_iter().collect();
    members.sort_by_cached_key(|(pool, lanes)| {
        let sum = |part: fn(&Lane) -> u64| lanes.iter().map(|lane| part(lane)).fold(0, u64::saturating_add);
        (Reverse((sum(|lane| lane.busy.0), sum(|lane| lane.busy.1))), &chosen.lanes.pools[*pool].name)
    });
    let pools = members.into_iter().map(|(pool, lanes)| {
        let threads = lanes.iter().map(|lane| TimelineThread {
            key: lane.key.to_string(),
            target: chosen.profile.target_of(lane.thread.jvm),
            name: lane.thread.display_name(&chosen.profile.symbols).into_owned(),
            is_of_the_jvm: lane.is_of_the_jvm,
        });
        let mut threads: Vec<TimelineThread> = threads.collect();
        // Names in a pool differ only in a number, so the shorter is the lower.
        threads.sort_by(|one, other| (one.name.len(), &one.name).cmp(&(other.name.len(), &other.name)));
        let pool = &chosen.lanes.pools[pool];
        TimelinePool { key: pool.key.to_string(), name: pool.name.clone(), threads }
    });
    pools.collect()
}

fn notes(profile: &Profile, recorded: &BTreeSet<EventSort>) -> Vec<String> {
    let sources =
        |track: Track| profile.track(track).map(|series| series.source).filter(|source| source.saw_events);
    let samples = || [Kind::Cpu, Kind::Wall].into_iter().flat_map(|kind| sources(Track::Kind(kind)));
    let mut notes: Vec<String> = Vec::new();
    if !recorded.contains(&EventSort::WallSample) {
        let timed = profile.series.iter().filter(|series| series.source.source_type.is_timed());
        let short = match timed.filter_map(|series| series.source.threshold).max().filter(|least| least.0 > 0)
        {
            Some(least) => format!("waits under {}", format::duration(least.0)),
            None => "waits without an event".to_owned(),
        };
        notes.push(format!(
            "There are no wall-clock samples, so hatched time is unknown: {short}, waits that had not ended, and \
             missed samples. {RECORD_WITH_AGENT} adds every thread's state and stack throughout, GC threads' too."
        ));
    } else if samples().any(|source| is_foreign_wall(source.source_type)) {
        notes.push(format!(
            "This recorder counts a thread that waits for a CPU as on CPU. {RECORD_WITH_AGENT} tells the two apart."
        ));
    }
    if samples().any(|source| !source.is_weighed) {
        notes.push("The sampling period is unknown, so samples have no width and give no state.".to_owned());
    }
    notes
}

fn is_foreign_wall(source: SourceType) -> bool {
    matches!(
        source,
        SourceType::WallClockSample | SourceType::AsyncProfilerWall | SourceType::DatadogMethodSample
    )
}

fn why_empty(
    chosen: &Chosen,
    events: EventChoice,
    recorded: &BTreeSet<EventSort>,
    hides_jvm_threads: bool,
) -> Evidence {
    evidence::outside_recording(chosen.profile, chosen.range).unwrap_or_else(|| {
        if !recorded.iter().any(|sort| chosen.has_sort(*sort)) {
            match events {
                EventChoice::Time => evidence::not_recorded("samples or waits of any thread"),
                EventChoice::Cpu => evidence::kind_not_recorded(Kind::Cpu),
                EventChoice::Wall => evidence::kind_not_recorded(Kind::Wall),
                EventChoice::Waits => evidence::not_recorded("timed waits"),
                EventChoice::Alloc => evidence::kind_not_recorded(Kind::Alloc),
            }
        } else if hides_jvm_threads {
            evidence::nothing_happened(
                "All of it is in the JVM's own threads. Show those with the expert view.",
            )
        } else {
            evidence::nothing_happened("Widen the time range, or remove the filters on threads and stacks.")
        }
    })
}
