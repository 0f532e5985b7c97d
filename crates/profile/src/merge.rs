//! Joins profiles that number their JVMs alike, such as those of a recording's chunks.

use crate::ids::{FrameId, Id, MethodId, StackId, StringId, ThreadId};
use crate::profile::Profile;
use crate::stack_tree::StackInterner;
use crate::symbols::{Frame, Method};
use crate::threads::Thread;

#[derive(Default)]
pub(crate) struct Merger {
    whole: Profile,
    stacks: StackInterner<FrameId>,
    /// Kept between parts for its memory.
    stack_ids: Vec<StackId>,
}

impl Merger {
    pub fn add(&mut self, part: Profile) {
        let symbols = &mut self.whole.symbols;
        let strings: Vec<StringId> =
            part.symbols.strings.iter().map(|(_, text)| symbols.string(text)).collect();
        let methods = part.symbols.methods.iter().map(|(_, method)| {
            let (class, name) = (strings[method.class.index()], strings[method.name.index()]);
            symbols.methods.intern(Method { class, name, ..*method })
        });
        let methods: Vec<MethodId> = methods.collect();
        let frames = part
            .symbols
            .frames
            .iter()
            .map(|(_, frame)| Frame { method: methods[frame.method.index()], ..*frame });
        let frames: Vec<FrameId> = frames.map(|frame| symbols.frames.intern(frame)).collect();
        let threads =
            part.threads.iter().map(|(_, thread)| Thread { name: strings[thread.name.index()], ..*thread });
        let threads: Vec<ThreadId> = threads.map(|thread| self.whole.threads.intern(thread)).collect();

        self.stack_ids.clear();
        self.stack_ids.push(StackId::ROOT);
        for (parent, frame) in part.stacks.nodes() {
            let stack = self.stacks.child(self.stack_ids[parent.index()], frames[frame.index()]);
            self.stack_ids.push(stack);
        }
        for mut series in part.series {
            series.samples.renumber(&strings, &threads, &self.stack_ids);
            self.whole.series.push(series);
        }

        let (runtime, provenance) = (&mut self.whole.runtime, &mut self.whole.provenance);
        runtime.records_collections |= part.runtime.records_collections;
        runtime.collections.extend(part.runtime.collections);
        runtime.pauses.extend(part.runtime.pauses);
        runtime.unattached_heaps.extend(part.runtime.unattached_heaps);
        for (counter, readings) in part.runtime.counters {
            runtime.counters.entry(counter).or_default().extend(readings);
        }
        self.whole.trace.append(part.trace, &strings, &methods, &threads);
        self.whole.accounts.append(part.accounts, &threads);
        self.whole.jvm_threads.extend(part.jvm_threads.iter().map(|thread| threads[thread.index()]));
        let wait_ends = part.displaced_wait_ends.iter().map(|(thread, end)| (threads[thread.index()], *end));
        self.whole.displaced_wait_ends.extend(wait_ends);
        self.whole.new_threads.extend(part.new_threads);
        self.whole.dumps.extend(part.dumps);
        self.whole.reported_deadlocks.extend(part.reported_deadlocks);
        provenance.chunks += part.provenance.chunks;
        provenance.formats.extend(part.provenance.formats);
        provenance.warnings.extend(part.provenance.warnings);
        for (name, count) in part.provenance.events {
            *provenance.events.entry(name).or_default() += count;
        }
    }

    pub fn finish(self) -> Profile {
        let mut whole = Profile { stacks: self.stacks.finish(), ..self.whole };
        whole.runtime.collections.sort_by_key(|collection| collection.time);
        whole.runtime.counters.values_mut().for_each(|readings| readings.sort_by_key(|reading| reading.time));
        whole.dumps.sort_by_key(|dump| dump.time);
        whole
    }
}
