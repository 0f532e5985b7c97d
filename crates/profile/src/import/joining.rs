//! Completes a sampler's rows with what the JDK's recorder saw of the same JVM.

use hashbrown::HashMap;
use jetlag_jfr::Chunk;

use super::constants;
use super::event_types::EventType;
use super::facts::Recorder;
use super::lineage::Context;
use crate::ids::{JvmId, StringId, ThreadId};
use crate::profile::Profile;
use crate::sample::{Kind, Sample, Track};
use crate::series::Series;
use crate::source::SourceType;
use crate::threads::Thread;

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

/// Gives the threads that our agent knows only by the kernel's id the JVM's identity for them.
pub(super) fn identify_threads(profile: &mut Profile) {
    let mut known = std::mem::take(&mut profile.jvm_threads);
    known.sort_unstable_by_key(|id| profile.threads[*id].java_id);
    let key = |thread: &Thread| (thread.jvm, thread.os_id);
    let known: HashMap<(JvmId, u64), ThreadId> =
        known.into_iter().map(|id| (key(&profile.threads[id]), id)).collect();
    let threads = profile
        .threads
        .iter()
        .map(|(id, thread)| known.get(&key(thread)).copied().filter(|_| thread.java_id == 0).unwrap_or(id));
    let threads: Vec<ThreadId> = threads.collect();
    for series in &mut profile.series {
        if matches!(series.source.source_type, SourceType::AgentCpu | SourceType::AgentWall) {
            series.samples.renumber_threads(&threads);
        }
    }
}

/// Gives wall samples in I/O the file or address of the event that their thread was in at the time.
///
/// Our agent notes numeric addresses and full paths itself, where the JDK has the names that the program used.
/// One place gets one name, also for its calls that were too short for an event.
pub(super) fn name_io_subjects(profile: &mut Profile) {
    let is_io = |series: &Series, is_timed: bool| {
        series.track == Track::Kind(Kind::Io) && series.source.source_type.is_timed() == is_timed
    };
    if !profile.series.iter().any(|series| is_io(series, false)) {
        return;
    }
    let rows = |is_timed: bool| {
        profile
            .series
            .iter()
            .filter(move |series| is_io(series, is_timed))
            .flat_map(|series| series.samples.iter())
    };
    let mut calls: Vec<_> =
        rows(true).map(|row| (profile.threads[row.thread].identity(), row.span(), row.subject)).collect();
    calls.sort_unstable();
    let subject_of_call = |row: &Sample| {
        // The agent looks at a thread at the end of the time that a sample stands for.
        let (thread, time) = (
            profile.threads[row.thread].identity(),
            if row.subject == StringId::EMPTY { row.time } else { row.span().end },
        );
        let begun =
            &calls[..calls.partition_point(|(other, span, _)| (*other, span.start) <= (thread, time))];
        let call = begun.last().filter(|(other, span, _)| *other == thread && span.contains(time));
        call.map(|(_, _, subject)| *subject).filter(|subject| *subject != StringId::EMPTY)
    };
    let is_same_place = |own: StringId, stated: StringId| {
        let last_part = |id: StringId| profile.symbols.strings[id].rsplit([':', '/']).next();
        last_part(own) == last_part(stated)
    };
    let aliases = rows(false).filter_map(|row| Some((row.subject, subject_of_call(&row)?)));
    let aliases: HashMap<StringId, StringId> =
        aliases.filter(|(own, stated)| is_same_place(*own, *stated)).collect();
    let named = |row: Sample| match row.subject {
        StringId::EMPTY => Sample { subject: subject_of_call(&row).unwrap_or(StringId::EMPTY), ..row },
        own => Sample { subject: aliases.get(&own).copied().unwrap_or(own), ..row },
    };
    for series in profile.series.iter_mut().filter(|series| is_io(series, false)) {
        series.samples = series.samples.iter().map(named).collect();
    }
}
