//! A dictionary that batches are being added to: the strings, frames, stacks and threads that their rows refer to.

use hashbrown::HashMap;
use jetlag_profile::waits::Sites;
use jetlag_profile::{
    Detail, Dictionary, Id, JvmId, Marker, Method, MethodId, Origin, Profile, Renumbering, StackId, StringId,
    Thread, TimeRange, Timestamp,
};

use crate::backend::{Blob, BlobKey, Record, Write};
use crate::error::Result;
use crate::format::deltas::{self, DictionaryState, Sizes, Stream, ThreadDelta};
use crate::format::{compress, decompress, to_bytes};
use crate::random;
use crate::request::TargetId;
use crate::summing::plain_site;

/// So many deltas are made one, which is quicker to read and compresses better.
const JOINED: usize = 64;

/// Stands for the Java frames that a site leaves out.
const SOME_JAVA: Method = Method { class: StringId::EMPTY, name: StringId::EMPTY, origin: Origin::Java };

pub struct OpenDictionary {
    state: DictionaryState,
    stacks: Dictionary,
    sites: Dictionary,
    sites_of_stacks: HashMap<StackId, StackId>,
    /// By the `jvm` of its threads.
    targets: Vec<TargetId>,
    /// What is in deltas already, of the stacks, the sites and the threads.
    written: (Sizes, Sizes, usize),
    unwritten_sites: Vec<(StackId, StackId)>,
    /// Each stream's deltas since the last that was joined. None where the back end cannot replace them.
    unjoined: Option<[Vec<Vec<u8>>; Stream::ALL.len()]>,
}

impl OpenDictionary {
    pub fn new(joins_deltas: bool) -> Self {
        let (stacks, mut sites) = (Dictionary::default(), Dictionary::default());
        let written = (deltas::sizes(&stacks), deltas::sizes(&sites), 0);
        for method in [Marker::NoJavaFrames.method(), sites.symbols.methods.intern(SOME_JAVA)] {
            sites.stacks.child(StackId::ROOT, sites.symbols.plain_frame(method));
        }
        let state = DictionaryState { id: random().cast_signed(), ..DictionaryState::default() };
        let (sites_of_stacks, targets, unwritten_sites) = Default::default();
        let unjoined = joins_deltas.then(Default::default);
        Self { state, stacks, sites, sites_of_stacks, targets, written, unwritten_sites, unjoined }
    }

    /// Takes in a profile's tables. Its threads are those of the target that `target_of` gives for their JVM.
    pub fn absorb(&mut self, profile: &Profile, target_of: impl Fn(JvmId) -> TargetId) -> Renumbering {
        let (mut ids, frames) = self.stacks.absorb_symbols(&profile.symbols, Detail::Lines);
        let threads = profile.threads.iter().map(|(_, thread)| {
            let target = target_of(thread.jvm);
            let position = self.targets.iter().position(|known| *known == target).unwrap_or_else(|| {
                self.targets.push(target);
                self.targets.len() - 1
            });
            let (jvm, name) = (JvmId::from_index(position), ids.strings[thread.name.index()]);
            self.stacks.threads.intern(Thread { jvm, name, ..*thread })
        });
        ids.threads = threads.collect();
        ids.stacks = self.stacks.absorb_stacks(&profile.stacks, &frames, |_| true);
        ids
    }

    /// What an outline keeps of a waiting thread's `stack`, which has the id `own` here.
    pub fn site(&mut self, profile: &Profile, sites: &Sites, stack: StackId, own: StackId) -> StackId {
        *self.sites_of_stacks.entry(own).or_insert_with(|| {
            let (symbols, into) = (&profile.symbols, &mut self.sites);
            let methods = || profile.stacks.walk(stack).map(|frame| symbols.frames[frame].method);
            let has = |origin: Origin| move |method: &MethodId| symbols.methods[*method].origin == origin;
            let kept = sites.of(stack).map(|(method, _)| method).chain(methods().filter(has(Origin::Marker)));
            let kept = Vec::from_iter(kept.map(|method| symbols.methods[method]));
            let root = plain_site(methods().any(|method| has(Origin::Java)(&method)));
            let site = kept.into_iter().rev().fold(root, |caller, Method { class, name, origin }| {
                let [class, name] = [class, name].map(|text| into.symbols.string(&symbols.strings[text]));
                let method = into.symbols.methods.intern(Method { class, name, origin });
                into.stacks.child(caller, into.symbols.plain_frame(method))
            });
            self.unwritten_sites.push((own, site));
            site
        })
    }

    /// About what it takes in memory.
    pub fn bytes(&self) -> u64 {
        let tables = [&self.stacks, &self.sites]
            .into_iter()
            .flat_map(|each| deltas::sizes(each).into_iter().zip([100, 40, 40, 8]));
        let others = [(self.stacks.threads.len(), 70), (self.sites_of_stacks.len(), 16)];
        let unjoined = self.unjoined.iter().flatten().flatten().map(|delta| (delta.len(), 1));
        tables.chain(others).chain(unjoined).map(|(count, each)| count as u64 * each).sum()
    }

    /// Puts what was added into `write`, for a segment that is `kept` until then. If that fails, it must be closed.
    pub fn save(&mut self, kept: Timestamp, write: &mut Write) -> Result<DictionaryState> {
        let key = self.state.key();
        let is_stored = self.state.bytes > 0 && !write.records.iter().any(|record| record.key == key);
        write.requires = write.requires.or(is_stored.then_some(key));
        write.records.push(Record { kept, ..Record::new(key, TimeRange::default(), Vec::new()) });

        let [symbols, stacks] = deltas::take_added(&self.stacks, &mut self.written.0);
        let [site_symbols, site_stacks] = deltas::take_added(&self.sites, &mut self.written.1);
        let Dictionary { threads, symbols: names, .. } = &self.stacks;
        let threads = threads.rows_from(std::mem::replace(&mut self.written.2, threads.len()));
        let threads: ThreadDelta<&str> = threads
            .map(|thread| (self.targets[thread.jvm.index()], &*names.strings[thread.name], *thread))
            .collect();
        let pairs = std::mem::take(&mut self.unwritten_sites);
        for (stream, delta) in [
            (Stream::Threads, (!threads.is_empty()).then(|| to_bytes(&threads))),
            (Stream::Symbols, symbols),
            (Stream::Stacks, stacks),
            (Stream::SiteSymbols, site_symbols),
            (Stream::SiteStacks, site_stacks),
            (Stream::SitesOfStacks, (!pairs.is_empty()).then(|| to_bytes(&pairs))),
        ] {
            let Some(delta) = delta else { continue };
            let (data, count) = self.join(stream, compress(&[delta])?)?;
            let end = &mut self.state.deltas[usize::from(stream.id())];
            *end += 1;
            let key = BlobKey { record: key, part: stream.id(), sequences: *end - count..*end };
            write.blobs.push(Blob { key, kept, data: data.into() });
        }
        self.state.bytes = self.bytes();
        Ok(self.state)
    }

    /// The blob to write for a new delta, and how many deltas that holds.
    fn join(&mut self, stream: Stream, delta: Vec<u8>) -> Result<(Vec<u8>, u32)> {
        let Some(unjoined) = self.unjoined.as_mut().map(|all| &mut all[usize::from(stream.id())]) else {
            return Ok((delta, 1));
        };
        unjoined.push(delta.clone());
        if unjoined.len() < JOINED {
            return Ok((delta, 1));
        }
        let all = unjoined.drain(..).map(|delta| decompress(&delta)).collect::<Result<Vec<Vec<u8>>>>()?;
        Ok((compress(&[all.concat()])?, JOINED as u32))
    }
}
