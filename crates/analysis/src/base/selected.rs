//! The rows of one track that a selection takes.

use std::collections::BTreeSet;

use jetlag_profile::{
    Id, JvmId, Kind, Marker, Origin, Profile, Sample, Series, Source, State, StringId, TimeRange, Track,
};

use super::{
    Analyzer, EffectiveCount, Expected, Gaps, StackMarks, ThreadFilter, evidence, is_recorders_thread, notes,
};
use crate::request::{RequestError, Selection, ViewMode};
use crate::views::{Scope, Unit};

/// Stands for the empty subject.
pub(crate) const UNKNOWN_SUBJECT: &str = "[unknown]";

#[derive(Clone, Copy, PartialEq)]
enum ThreadChoice {
    Out,
    In,
    /// In, but for its samples without Java frames.
    OfTheJvm,
    /// A profiler's, whose locks are no concern of the program's.
    Hidden,
}

#[derive(Clone, Copy, PartialEq)]
enum Hidden {
    Idle,
    JvmThread,
    /// It takes both the idle switch and expert mode to show it.
    IdleJvmThread,
}

#[derive(Clone)]
pub(crate) struct Selected<'a> {
    pub profile: &'a Profile,
    pub track: Track,
    pub range: TimeRange,
    pub unit: Unit,
    pub shows_idle: bool,
    /// Keeps only the rows of running threads.
    pub only_running: bool,
    threads: Vec<ThreadChoice>,
    /// The inner None is a subject that the profile does not have.
    pub subject: Option<Option<StringId>>,
    pub contains: StackMarks,
}

impl<'a> Selected<'a> {
    pub fn new(analyzer: &'a Analyzer, track: Track, selection: &Selection) -> Result<Self, RequestError> {
        let (profile, filter) = (analyzer.profile(), ThreadFilter::new(selection)?);
        let threads = profile.threads.iter().map(|(_, thread)| match thread {
            _ if !filter.takes(thread, &profile.symbols) => ThreadChoice::Out,
            _ if selection.view == ViewMode::User && thread.is_of_the_jvm(&profile.symbols) => {
                ThreadChoice::OfTheJvm
            }
            _ if selection.view == ViewMode::User
                && matches!(track, Track::Kind(Kind::Lock | Kind::Holder))
                && is_recorders_thread(&profile.symbols.strings[thread.name]) =>
            {
                ThreadChoice::Hidden
            }
            _ => ThreadChoice::In,
        });
        let subject =
            selection.subject.as_deref().map(|name| if name == UNKNOWN_SUBJECT { "" } else { name });
        let mut selected = Self {
            profile,
            track,
            range: analyzer.range(selection)?,
            unit: if let Track::Kind(kind) = track { kind.info().unit } else { Unit::Ns },
            shows_idle: selection.idle,
            only_running: false,
            threads: threads.collect(),
            subject: subject.map(|name| profile.symbols.strings.find(name)),
            contains: StackMarks::new(analyzer, &selection.contains)?,
        };
        if selection.counts || selected.has_only_counts() {
            selected.unit = Unit::Samples;
        }
        Ok(selected)
    }

    /// Whether some source has no sampling period, and no selected row is from one that has.
    fn has_only_counts(&self) -> bool {
        let mut series = self.profile.track(self.track).filter(|series| series.source.is_weighed);
        self.sources_in_range().any(|source| source.saw_events && !source.is_weighed)
            && !series.any(|series| series.samples.iter().any(|row| self.take(row).is_some()))
    }

    /// Counts cannot be added to times, so a source without a period is left out of a view in time.
    fn is_in_unit(&self, source: &Source) -> bool {
        source.is_weighed || !source.saw_events || self.unit == Unit::Samples
    }

    /// The selected samples that are left out for that reason, and their JVMs.
    pub fn without_period(&self) -> (u64, BTreeSet<JvmId>) {
        let (mut samples, mut jvms) = (0, BTreeSet::new());
        for series in self.profile.track(self.track).filter(|series| !self.is_in_unit(&series.source)) {
            for row in series.samples.iter().filter_map(|row| self.take(row)) {
                samples += u64::from(row.count);
                jvms.insert(series.source.jvm);
            }
        }
        (samples, jvms)
    }

    /// The sources of the shown rows.
    pub fn sources(&self) -> impl Iterator<Item = &'a Source> + Clone {
        self.sources_in_range().filter(|source| self.is_in_unit(source))
    }

    /// The sources that were on in the range. Those that wrote nothing count only when all did so.
    fn sources_in_range(&self) -> impl Iterator<Item = &'a Source> + Clone {
        let range = self.range;
        let touches = move |series: &&Series| {
            series.source.range.overlaps(range) || series.samples.iter().any(|row| range.contains(row.time))
        };
        let sources: Vec<&Source> =
            self.profile.track(self.track).filter(touches).map(|series| &series.source).collect();
        let has_events = sources.iter().any(|source| source.saw_events);
        sources.into_iter().filter(move |source| source.saw_events || !has_events)
    }

    pub fn source_name(&self) -> Option<String> {
        source_name(self.sources())
    }

    pub fn jvms(&self) -> BTreeSet<JvmId> {
        self.sources().map(|source| source.jvm).collect()
    }

    pub fn misses_virtual_waits(&self) -> bool {
        self.jvms().into_iter().any(|jvm| notes::misses_virtual_waits(self.profile, jvm))
    }

    pub fn is_narrowed(&self) -> bool {
        self.range != self.profile.window.unwrap_or(TimeRange::ALL)
            || self.subject.is_some()
            || self.is_filtered()
    }

    /// By thread or by stack.
    pub fn is_filtered(&self) -> bool {
        !self.contains.is_empty() || self.threads.contains(&ThreadChoice::Out)
    }

    /// The range, held to the time that was recorded.
    pub fn effective_range(&self) -> TimeRange {
        self.range.held_to(self.profile.range())
    }

    /// Visits the shown rows, cut to the range and weighed in `unit`.
    #[inline]
    pub fn for_each(&self, mut visit: impl FnMut(&Sample)) {
        self.for_each_even_hidden(|row, hidden| {
            if hidden.is_none() {
                visit(row);
            }
        });
    }

    /// Like [`Selected::for_each`], and describes the rows as a whole.
    pub fn scope(&self, kind: Kind, mut visit: impl FnMut(&Sample)) -> Scope {
        let periods: BTreeSet<Option<u64>> =
            self.sources().map(|source| source.period.map(|period| period.0)).collect();
        let TimeRange { start: from, end: to } = self.effective_range();
        let (mut total, mut samples, mut hidden_idle, mut hidden_jvm_threads) = (0u64, 0u64, 0u64, 0u64);
        let mut has_samples = vec![false; self.threads.len()];
        let (mut has_stack, mut effective) = (false, EffectiveCount::default());
        let mut hidden_twice = 0u64;
        self.for_each_even_hidden(|row, hidden| match hidden {
            Some(Hidden::IdleJvmThread) => hidden_twice = hidden_twice.saturating_add(row.weight),
            Some(Hidden::Idle) => hidden_idle = hidden_idle.saturating_add(row.weight),
            Some(Hidden::JvmThread) => hidden_jvm_threads = hidden_jvm_threads.saturating_add(row.weight),
            None => {
                total = total.saturating_add(row.weight);
                samples += u64::from(row.count);
                effective.add(row.weight, row.count);
                has_samples[row.thread.index()] = true;
                has_stack = has_stack || self.methods(row).next() != Some(Marker::NoStack.method());
                visit(row);
            }
        });
        let mut scope = Scope {
            kind,
            unit: self.unit,
            total,
            samples,
            effective_samples: self.sources().all(Source::is_sampled).then(|| effective.of(total)),
            source: self.source_name(),
            period_ns: periods.first().copied().flatten().filter(|_| periods.len() == 1),
            from,
            to,
            recorded_ns: self
                .effective_range()
                .covered_by(&TimeRange::union(self.sources().map(|source| source.range)))
                .0,
            threads: has_samples.iter().filter(|has| **has).count() as u64,
            hidden_idle,
            hidden_jvm_threads,
            hidden_idle_jvm_threads: hidden_twice,
            notes: notes::for_sources(self, kind),
            held: None,
            gaps: Gaps::find(self.profile, self.track, self.range, Expected::WhileRecorded)
                .map(|gaps| gaps.describe()),
            evidence: None,
        };
        scope.evidence = (!has_stack).then(|| evidence::for_samples(self, &scope));
        scope
    }

    #[inline]
    fn for_each_even_hidden(&self, mut visit: impl FnMut(&Sample, Option<Hidden>)) {
        for series in self.profile.track(self.track).filter(|series| self.is_in_unit(&series.source)) {
            for row in series.samples.iter() {
                let Some(mut row) = self.take(row) else { continue };
                let choice = self.threads[row.thread.index()];
                if self.unit == Unit::Samples {
                    row.weight = row.count.into();
                }
                let is_of_the_jvm = choice == ThreadChoice::Hidden
                    || (choice == ThreadChoice::OfTheJvm && !self.has_java_frame(&row));
                let hidden = match (
                    is_of_the_jvm,
                    self.profile.attributes_of(&row).state == State::Idle && !self.shows_idle,
                ) {
                    (true, true) => Some(Hidden::IdleJvmThread),
                    (true, false) => Some(Hidden::JvmThread),
                    (false, true) => Some(Hidden::Idle),
                    (false, false) => None,
                };
                visit(&row, hidden);
            }
        }
    }

    /// The part of a row that passes the filters and lies in the range.
    #[inline]
    fn take(&self, row: Sample) -> Option<Sample> {
        let is_out = self.threads[row.thread.index()] == ThreadChoice::Out
            || self.subject.is_some_and(|subject| subject != Some(self.profile.attributes_of(&row).subject))
            || (self.only_running && self.profile.attributes_of(&row).state != State::Running)
            || !self.contains.has_all(row.stack);
        row.clipped(self.range).filter(|_| !is_out)
    }

    fn methods(&self, row: &Sample) -> impl Iterator<Item = jetlag_profile::MethodId> {
        self.profile.stacks.walk(row.stack).map(|frame| self.profile.symbols.frames[frame].method)
    }

    fn has_java_frame(&self, row: &Sample) -> bool {
        self.methods(row).any(|method| self.profile.symbols.methods[method].origin == Origin::Java)
    }
}

/// The sources' event types.
pub(crate) fn source_name<'a>(sources: impl Iterator<Item = &'a Source>) -> Option<String> {
    let types: BTreeSet<_> = sources.map(|source| source.source_type).collect();
    let mut names: Vec<&str> = types.iter().map(|source_type| source_type.title()).collect();
    names.dedup();
    (!names.is_empty()).then(|| names.join("; "))
}
