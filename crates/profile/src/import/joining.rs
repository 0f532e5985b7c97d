//! Completes a sampler's rows with what the JDK's recorder saw of the same JVM.

use hashbrown::HashMap;
use jetlag_jfr::Chunk;
use serde::{Deserialize, Serialize};

use super::constants;
use super::event_types::EventType;
use super::facts::Recorder;
use super::lineage::Context;
use super::rulings::Rulings;
use crate::ids::{Id, JvmId, StringId, ThreadId};
use crate::profile::Profile;
use crate::sample::{Kind, Sample, Track};
use crate::series::Series;
use crate::source::SourceType;
use crate::threads::{Thread, ThreadIdentity};
use crate::time::{TimeRange, Timestamp};

/// Notes the JVM's own threads, whose full names our agent cannot learn. A recorder that samples by itself has
/// no agent beside it.
pub(super) fn note_jvm_threads(chunk: &Chunk, context: &Context, profile: &mut Profile) {
    if context.recorder != Recorder::Jvm || context.settings.was_enabled(EventType::ExecutionSample) {
        return;
    }
    let types = chunk.metadata().types().filter(|(_, described)| described.name == "java.lang.Thread");
    for record in types.flat_map(|(index, _)| chunk.constants(index)) {
        if record.get("javaThreadId").unsigned() == Some(0)
            || record.get("group").get("name").text().as_deref() == Some("system")
        {
            let thread = constants::thread(record, context.jvm, profile);
            let id = profile.threads.intern(thread);
            profile.jvm_threads.push(id);
        }
    }
}

/// One of the JVM's own threads, as its recorder names it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct KnownThread {
    name: String,
    java_id: u64,
    os_id: u64,
}

pub(super) fn find_threads(profile: &Profile, rulings: &mut [Rulings]) {
    let mut known: Vec<ThreadId> = profile.jvm_threads.clone();
    known.sort_unstable_by_key(|id| (profile.threads[*id].java_id, *id));
    known.dedup();
    for Thread { jvm, name, java_id, os_id, .. } in known.into_iter().map(|id| profile.threads[id]) {
        let name = profile.symbols.strings[name].to_string();
        rulings[jvm.index()].threads.push(KnownThread { name, java_id, os_id });
    }
}

/// Gives the threads that our agent knows only by the kernel's id the JVM's identity for them.
pub(super) fn identify_threads(profile: &mut Profile, rulings: &[Rulings]) {
    profile.jvm_threads = Vec::new();
    let is_agents =
        |series: &Series| matches!(series.source.source_type, SourceType::AgentCpu | SourceType::AgentWall);
    if !profile.series.iter().any(is_agents) {
        return;
    }
    let mut known: HashMap<(JvmId, u64), ThreadId> = HashMap::new();
    for (jvm, rulings) in (0..).map(JvmId::from_index).zip(rulings) {
        for &KnownThread { ref name, java_id, os_id } in &rulings.threads {
            let thread =
                Thread { jvm, name: profile.symbols.string(name), java_id, os_id, is_virtual: false };
            known.insert((jvm, os_id), profile.threads.intern(thread));
        }
    }
    let threads = profile.threads.iter().map(|(id, thread)| {
        known.get(&(thread.jvm, thread.os_id)).copied().filter(|_| thread.java_id == 0).unwrap_or(id)
    });
    let threads: Vec<ThreadId> = threads.collect();
    for series in profile.series.iter_mut().filter(|series| is_agents(series)) {
        series.samples.renumber_threads(&threads);
    }
}

/// The files and addresses of wall samples in I/O, from the events that their threads were in at the time.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub(super) struct IoNames {
    /// Our agent notes numeric addresses and full paths itself, where the JDK has the names that the program
    /// used. One place gets one name, also for its calls that were too short for an event.
    aliases: Vec<(String, String)>,
    /// For samples that name no place: a thread's Java id and kernel id, its call, and the place.
    calls: Vec<(u64, u64, TimeRange, String)>,
}

impl IoNames {
    /// More would outgrow a batch's envelope. The samples of the others keep an unknown place.
    const MOST_CALLS: usize = 10_000;

    pub fn within(&self, range: TimeRange) -> Self {
        let calls = self.calls.iter().filter(|(_, _, span, _)| span.overlaps(range));
        Self { aliases: self.aliases.clone(), calls: calls.take(Self::MOST_CALLS).cloned().collect() }
    }
}

type IoCall = (ThreadIdentity, TimeRange, StringId);

fn is_io(series: &Series, is_timed: bool) -> bool {
    series.track == Track::Kind(Kind::Io) && series.source.source_type.is_timed() == is_timed
}

/// The agent looks at a thread at the end of the time that a sample stands for. At its start, the thread may
/// have been in another call.
fn seen_at(row: &Sample, source_type: SourceType) -> Timestamp {
    if source_type == SourceType::AgentWall { row.span().end } else { row.time }
}

/// `calls` are in order.
fn call_at(time: Timestamp, thread: ThreadIdentity, calls: &[IoCall]) -> Option<&IoCall> {
    let begun = &calls[..calls.partition_point(|(other, span, _)| (*other, span.start) <= (thread, time))];
    begun
        .last()
        .filter(|(other, span, place)| *other == thread && span.contains(time) && *place != StringId::EMPTY)
}

pub(super) fn find_io_names(profile: &Profile, rulings: &mut [Rulings]) {
    let rows = |is_timed: bool| {
        profile
            .series
            .iter()
            .filter(move |series| is_io(series, is_timed))
            .flat_map(|series| series.samples.iter().map(|row| (row, series.source.source_type)))
    };
    if rows(false).next().is_none() {
        return;
    }
    let (identity, strings) =
        (|row: &Sample| profile.threads[row.thread].identity(), &profile.symbols.strings);
    let mut calls: Vec<IoCall> =
        rows(true).map(|(row, _)| (identity(&row), row.span(), row.subject)).collect();
    calls.sort_unstable();
    let last_part = |id: StringId| strings[id].rsplit([':', '/']).next();
    let mut aliases: HashMap<(JvmId, StringId), StringId> = HashMap::new();
    let mut needed: Vec<IoCall> = Vec::new();
    for (row, source_type) in rows(false) {
        match call_at(seen_at(&row, source_type), identity(&row), &calls) {
            Some(call) if row.subject == StringId::EMPTY => needed.push(*call),
            Some((thread, _, stated)) if last_part(row.subject) == last_part(*stated) => {
                aliases.insert((thread.jvm, row.subject), *stated);
            }
            _ => {}
        }
    }
    needed.sort_unstable();
    needed.dedup();
    for (thread, span, place) in needed {
        let call = (thread.java_id, thread.os_id, span, strings[place].to_string());
        rulings[thread.jvm.index()].io_names.calls.push(call);
    }
    for ((jvm, own), stated) in aliases {
        rulings[jvm.index()].io_names.aliases.push((strings[own].to_string(), strings[stated].to_string()));
    }
}

pub(super) fn name_io_subjects(profile: &mut Profile, rulings: &[Rulings]) {
    let mut aliases: HashMap<(JvmId, StringId), StringId> = HashMap::new();
    let mut calls: Vec<IoCall> = Vec::new();
    for (jvm, Rulings { io_names, .. }) in (0..).map(JvmId::from_index).zip(rulings) {
        for (own, stated) in &io_names.aliases {
            aliases.insert((jvm, profile.symbols.string(own)), profile.symbols.string(stated));
        }
        for &(java_id, os_id, span, ref place) in &io_names.calls {
            calls.push((ThreadIdentity { jvm, java_id, os_id }, span, profile.symbols.string(place)));
        }
    }
    calls.sort_unstable();
    let named = |row: Sample, source_type: SourceType| {
        let thread = profile.threads[row.thread].identity();
        let subject = match row.subject {
            StringId::EMPTY => call_at(seen_at(&row, source_type), thread, &calls).map(|(_, _, place)| place),
            own => aliases.get(&(thread.jvm, own)),
        };
        Sample { subject: subject.copied().unwrap_or(row.subject), ..row }
    };
    for series in profile.series.iter_mut().filter(|series| is_io(series, false)) {
        series.samples = series.samples.iter().map(|row| named(row, series.source.source_type)).collect();
    }
}
