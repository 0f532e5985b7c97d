//! Completes a sampler's rows with what the JDK's recorder saw of the same JVM.

use hashbrown::HashMap;
use jetlag_jfr::Chunk;
use serde::{Deserialize, Serialize};

use super::constants;
use super::context::RecordingContext;
use super::event_types::EventType;
use super::facts::Recorder;
use super::lineage::Context;
use crate::attributes::Attributes;
use crate::ids::{Id, JvmId, StringId, ThreadId};
use crate::kinds::{Kind, Track};
use crate::profile::Profile;
use crate::sample::Sample;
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
pub(super) struct JvmThread {
    name: String,
    java_id: u64,
    os_id: u64,
}

pub(super) fn find_threads(profile: &Profile, contexts: &mut [RecordingContext]) {
    let mut known: Vec<ThreadId> = profile.jvm_threads.clone();
    known.sort_unstable_by_key(|id| (profile.threads[*id].java_id, *id));
    known.dedup();
    for Thread { jvm, name, java_id, os_id, .. } in known.into_iter().map(|id| profile.threads[id]) {
        let name = profile.symbols.strings[name].to_string();
        contexts[jvm.index()].jvm_threads.push(JvmThread { name, java_id, os_id });
    }
}

/// Gives the threads that our agent knows only by the kernel's id the JVM's identity for them.
pub(super) fn identify_threads(profile: &mut Profile, contexts: &[RecordingContext]) {
    profile.jvm_threads = Vec::new();
    let is_agents = |series: &Series| series.source.source_type.is_agents();
    if !profile.series.iter().any(is_agents) {
        return;
    }
    let mut known: HashMap<(JvmId, u64), ThreadId> = HashMap::new();
    for (jvm, context) in (0..).map(JvmId::from_index).zip(contexts) {
        for &JvmThread { ref name, java_id, os_id } in &context.jvm_threads {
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
        series.samples.renumber(Sample::THREAD, &threads);
    }
}

/// A read or a write, as the JDK's recorder timed it.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct IoCall {
    java_id: u64,
    os_id: u64,
    pub range: TimeRange,
    /// The file or the address.
    target: String,
}

type Call = (ThreadIdentity, TimeRange, StringId);

fn is_io(series: &Series, is_timed: bool) -> bool {
    series.track == Track::Kind(Kind::Io) && series.source.source_type.is_timed() == is_timed
}

/// The agent looks at a thread at the end of the time that a sample stands for. At its start, the thread may
/// have been in another call.
fn seen_at(row: &Sample, source_type: SourceType) -> Timestamp {
    if source_type == SourceType::AgentWall { row.span().end } else { row.time }
}

/// `calls` are in order.
fn call_at(time: Timestamp, thread: ThreadIdentity, calls: &[Call]) -> Option<&Call> {
    let begun = &calls[..calls.partition_point(|(other, span, _)| (*other, span.start) <= (thread, time))];
    begun
        .last()
        .filter(|(other, span, target)| *other == thread && span.contains(time) && *target != StringId::EMPTY)
}

/// Our agent notes numeric addresses and full paths, where the JDK has the names that the program used. Each file or
/// address gets one name, also for its calls that were too short for an event.
pub(super) fn find_io_names(profile: &Profile, contexts: &mut [RecordingContext]) {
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
    let subject = |row: &Sample| profile.attributes_of(row).subject;
    let mut calls: Vec<Call> =
        rows(true).map(|(row, _)| (identity(&row), row.span(), subject(&row))).collect();
    calls.sort_unstable();
    let last_part = |id: StringId| strings[id].rsplit([':', '/']).next();
    let mut aliases: HashMap<(JvmId, StringId), StringId> = HashMap::new();
    let mut needed: Vec<Call> = Vec::new();
    for (row, source_type) in rows(false) {
        match call_at(seen_at(&row, source_type), identity(&row), &calls) {
            Some(call) if subject(&row) == StringId::EMPTY => needed.push(*call),
            Some((thread, _, stated)) if last_part(subject(&row)) == last_part(*stated) => {
                aliases.insert((thread.jvm, subject(&row)), *stated);
            }
            _ => {}
        }
    }
    needed.sort_unstable();
    needed.dedup();
    for (ThreadIdentity { jvm, java_id, os_id }, range, target) in needed {
        let target = strings[target].to_string();
        contexts[jvm.index()].io_calls.push(IoCall { java_id, os_id, range, target });
    }
    for ((jvm, own), stated) in aliases {
        contexts[jvm.index()].io_names.push((strings[own].to_string(), strings[stated].to_string()));
    }
}

pub(super) fn name_io_subjects(profile: &mut Profile, contexts: &[RecordingContext]) {
    let mut aliases: HashMap<(JvmId, StringId), StringId> = HashMap::new();
    let mut calls: Vec<Call> = Vec::new();
    for (jvm, context) in (0..).map(JvmId::from_index).zip(contexts) {
        for (own, stated) in &context.io_names {
            aliases.insert((jvm, profile.symbols.string(own)), profile.symbols.string(stated));
        }
        for &IoCall { java_id, os_id, range, ref target } in &context.io_calls {
            calls.push((ThreadIdentity { jvm, java_id, os_id }, range, profile.symbols.string(target)));
        }
    }
    calls.sort_unstable();
    let Profile { series, threads, attributes, .. } = profile;
    for Series { source, samples, .. } in series.iter_mut().filter(|series| is_io(series, false)) {
        samples.set_attributes(|row| {
            let (thread, set) = (threads[row.thread].identity(), attributes[row.attributes]);
            let named = match set.subject {
                StringId::EMPTY => {
                    call_at(seen_at(&row, source.source_type), thread, &calls).map(|call| &call.2)
                }
                own => aliases.get(&(thread.jvm, own)),
            };
            named.map_or(row.attributes, |&subject| attributes.intern(Attributes { subject, ..set }))
        });
    }
}
