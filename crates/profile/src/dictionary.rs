//! Tables that several profiles share.

use crate::ids::{FrameId, Id, MethodId, StackId, StringId, Table, ThreadId};
use crate::profile::Profile;
use crate::query::Detail;
use crate::stack_tree::{StackInterner, StackTree};
use crate::symbols::{Frame, Method, Symbols};
use crate::threads::Thread;

/// It only grows, so an id stays good.
#[derive(Default)]
pub struct Dictionary {
    pub symbols: Symbols,
    pub stacks: StackInterner<FrameId>,
    pub threads: Table<ThreadId, Thread>,
}

/// For each id of one profile, the id in a dictionary.
#[derive(Default)]
pub struct Renumbering {
    pub strings: Vec<StringId>,
    pub methods: Vec<MethodId>,
    pub threads: Vec<ThreadId>,
    pub stacks: Vec<StackId>,
}

impl Dictionary {
    /// Takes in all of a profile's tables.
    pub fn absorb(&mut self, part: &Profile) -> Renumbering {
        let (mut ids, frames) = self.absorb_symbols(&part.symbols, Detail::Lines);
        let threads = part
            .threads
            .iter()
            .map(|(_, thread)| Thread { name: ids.strings[thread.name.index()], ..*thread });
        ids.threads = threads.map(|thread| self.threads.intern(thread)).collect();
        ids.stacks = self.absorb_stacks(&part.stacks, &frames, |_| true);
        ids
    }

    /// The strings and methods of a renumbering, and the frames' ids.
    pub fn absorb_symbols(&mut self, part: &Symbols, detail: Detail) -> (Renumbering, Vec<FrameId>) {
        let symbols = &mut self.symbols;
        let strings: Vec<StringId> = part.strings.iter().map(|(_, text)| symbols.string(text)).collect();
        let methods = part.methods.iter().map(|(_, method)| {
            let (class, name) = (strings[method.class.index()], strings[method.name.index()]);
            symbols.methods.intern(Method { class, name, ..*method })
        });
        let methods: Vec<MethodId> = methods.collect();
        let frames = part.frames.iter().map(|(_, frame)| match (detail, methods[frame.method.index()]) {
            (Detail::Lines, method) => symbols.frames.intern(Frame { method, ..*frame }),
            (Detail::Methods, method) => symbols.plain_frame(method),
        });
        let frames = frames.collect();
        (Renumbering { strings, methods, ..Renumbering::default() }, frames)
    }

    /// A wanted stack's callers must be wanted too. The others become the root.
    #[inline]
    pub fn absorb_stacks(
        &mut self,
        part: &StackTree<FrameId>,
        frames: &[FrameId],
        is_wanted: impl Fn(usize) -> bool,
    ) -> Vec<StackId> {
        let mut ids = vec![StackId::ROOT; part.node_count()];
        for (index, (parent, frame)) in (1..).zip(part.nodes()) {
            if is_wanted(index) {
                ids[index] = self.stacks.child(ids[parent.index()], frames[frame.index()]);
            }
        }
        ids
    }
}
