//! Joins profiles that number their JVMs alike, such as those of a recording's chunks.

use crate::dictionary::{Dictionary, Renumbering};
use crate::ids::{AttributesId, Id, JvmId, Table};
use crate::import::MAX_WARNINGS;
use crate::profile::Profile;
use crate::sample::Sample;
use crate::threads::{Thread, ThreadIdentity};

#[derive(Default)]
pub struct Merger {
    pub dictionary: Dictionary,
    /// Without its tables.
    whole: Profile,
}

impl Merger {
    pub fn add(&mut self, mut part: Profile) {
        let ids = self.dictionary.absorb(&part);
        part.renumber(&ids);
        self.append(part);
    }

    /// For a part that has the ids of the dictionary already.
    pub fn append(&mut self, part: Profile) {
        self.whole.append(part);
    }

    pub fn finish(self) -> Profile {
        let Dictionary { symbols, stacks, threads } = self.dictionary;
        let mut whole = Profile { symbols, stacks: stacks.finish(), threads, ..self.whole };
        whole.runtime.sort();
        whole.dumps.sort_by_key(|dump| dump.time);
        whole
    }
}

impl Profile {
    /// Moves all that refers to the tables to other tables.
    pub fn renumber(&mut self, ids: &Renumbering) {
        let sets = std::mem::take(&mut self.attributes);
        let attributes = self.attributes.absorb(sets.iter().map(|set| set.renumbered(ids)));
        self.renumber_attributes(&attributes);
        for series in &mut self.series {
            series.samples.renumber(Sample::STACK, &ids.stacks);
            series.samples.renumber(Sample::THREAD, &ids.threads);
        }
        self.trace.renumber(ids);
        self.accounts.renumber(&ids.threads);
        let ended = self.displaced_wait_ends.iter_mut().map(|(thread, _)| thread);
        self.jvm_threads.iter_mut().chain(ended).for_each(|thread| *thread = ids.threads[thread.index()]);
    }

    fn renumber_attributes(&mut self, ids: &[AttributesId]) {
        if ids.iter().enumerate().any(|(old, new)| old != new.index()) {
            self.series.iter_mut().for_each(|series| series.samples.renumber(Sample::ATTRIBUTES, ids));
        }
    }

    /// Takes in a profile that has the same symbols, stacks and threads. Its `jvms` are left out.
    pub fn append(&mut self, mut part: Self) {
        let attributes = self.attributes.absorb(part.attributes.iter());
        part.renumber_attributes(&attributes);
        self.series.extend(part.series);
        self.runtime.append(part.runtime);
        self.agent_runtime.append(part.agent_runtime);
        self.jdk_runtime.extend(part.jdk_runtime);
        self.trace.append(part.trace);
        self.accounts.append(part.accounts);
        self.jvm_threads.extend(part.jvm_threads);
        self.displaced_wait_ends.extend(part.displaced_wait_ends);
        self.new_threads.extend(part.new_threads);
        self.dumps.extend(part.dumps);
        self.reported_deadlocks.extend(part.reported_deadlocks);
        let provenance = &mut self.provenance;
        provenance.chunks += part.provenance.chunks;
        provenance.formats.extend(part.provenance.formats);
        for warning in part.provenance.warnings {
            // Each chunk may say the same of its recorder. No more than the first few are ever shown.
            if !provenance.warnings.iter().take(MAX_WARNINGS).any(|known| *known == warning) {
                provenance.warnings.push(warning);
            }
        }
        for (name, count) in part.provenance.events {
            *provenance.events.entry(name).or_default() += count;
        }
    }

    /// Gives a profile of one JVM the number that it has among others.
    pub fn number_jvm(&mut self, jvm: JvmId) {
        let mut threads = Table::default();
        self.threads.iter().for_each(|(_, thread)| _ = threads.intern(Thread { jvm, ..*thread }));
        self.threads = threads;
        self.new_threads = self.new_threads.iter().map(|thread| ThreadIdentity { jvm, ..*thread }).collect();
        let Self { series, runtime, trace, accounts, dumps, reported_deadlocks, .. } = self;
        let mentions = (series.iter_mut().map(|series| &mut series.source.jvm))
            .chain(runtime.jvms())
            .chain(trace.jvms())
            .chain(accounts.jvms())
            .chain(dumps.iter_mut().map(|dump| &mut dump.jvm))
            .chain(reported_deadlocks.iter_mut().map(|report| &mut report.jvm));
        mentions.for_each(|mention| *mention = jvm);
    }
}
