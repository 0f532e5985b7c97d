//! A dictionary, as what each batch added to it. Deltas of one stream can be joined end to end.

use jetlag_profile::{
    Dictionary, Frame, FrameId, Id, Method, StackId, StackTree, Symbols, Thread, Timestamp, stable_enum,
};
use postcard::take_from_bytes;
use serde::{Deserialize, Serialize};

use super::to_bytes;
use crate::backend::{BlobKey, Key, Reader, Table};
use crate::error::{Result, StoreError};
use crate::request::TargetId;

stable_enum! {
    /// A view reads only some.
    pub enum Stream {
        Threads = 0 as "threads",
        Symbols = 1 as "symbols",
        Stacks = 2 as "stacks",
        /// Outlines have a wait's site in place of its stack, in small tables of their own.
        SiteSymbols = 3 as "site_symbols",
        SiteStacks = 4 as "site_stacks",
        /// Pairs of a stack and its site.
        SitesOfStacks = 5 as "sites_of_stacks",
    }
}

/// A dictionary as far as a segment needs it.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub struct DictionaryState {
    pub id: i64,
    /// Of each stream, by its id.
    pub deltas: [u32; Stream::ALL.len()],
    /// About what it took in memory.
    pub bytes: u64,
}

impl DictionaryState {
    /// That of the record whose blobs the deltas are.
    pub fn key(&self) -> Key {
        Table::DICTIONARIES.key(self.id, Timestamp(0), 0)
    }

    pub fn blob_key(&self, stream: Stream) -> BlobKey {
        BlobKey { record: self.key(), part: stream.id(), sequences: 0..self.deltas[usize::from(stream.id())] }
    }

    /// The later of two states of one dictionary.
    pub fn max(self, other: Self) -> Self {
        if self.deltas.iter().sum::<u32>() >= other.deltas.iter().sum() { self } else { other }
    }

    pub fn read(&self, reader: &dyn Reader, streams: &[Stream]) -> Result<Tables> {
        let mut tables = Tables::default();
        for stream in streams {
            let (key, mut count) = (self.blob_key(*stream), 0);
            for (sequence, blob) in reader.blobs(&key)? {
                if sequence == count {
                    count += tables.add(*stream, &blob)?;
                }
            }
            if count < key.sequences.end {
                return Err(StoreError::Incomplete);
            }
        }
        Ok(tables)
    }
}

/// A thread's target and name are written out, since their ids are another stream's.
pub type ThreadDelta<Text> = Vec<(TargetId, Text, Thread)>;
type SymbolDelta<Text> = (Vec<Text>, Vec<Method>, Vec<Frame>);

/// Runs of nodes that follow their parent, as how far back the first one's parent is and a length; and all frames.
type StackDelta = (Vec<(usize, usize)>, Vec<FrameId>);

/// The strings, methods, frames and nodes of a dictionary.
pub type Sizes = [usize; 4];

pub fn sizes(Dictionary { symbols, stacks, .. }: &Dictionary) -> Sizes {
    [symbols.strings.len(), symbols.methods.len(), symbols.frames.len(), stacks.tree().node_count()]
}

/// The symbols and the stacks that were added since it had the sizes that are `written`, which it then updates.
pub fn take_added(dictionary: &Dictionary, written: &mut Sizes) -> [Option<Vec<u8>>; 2] {
    let (symbols, tree) = (&dictionary.symbols, dictionary.stacks.tree());
    let [strings, methods, frames, nodes] = std::mem::replace(written, sizes(dictionary));
    let added: SymbolDelta<&str> = (
        symbols.strings.rows_from(strings).map(|text| &**text).collect(),
        symbols.methods.rows_from(methods).copied().collect(),
        symbols.frames.rows_from(frames).copied().collect(),
    );
    let mut stacks = StackDelta::default();
    for node in (nodes..tree.node_count()).map(StackId::from_index) {
        match (node.index() - tree.parent(node).index(), stacks.0.last_mut()) {
            (1, Some((_, length))) => *length += 1,
            (distance, _) => stacks.0.push((distance, 1)),
        }
        stacks.1.push(tree.item(node));
    }
    [
        (written[..3] != [strings, methods, frames]).then(|| to_bytes(&added)),
        (!stacks.1.is_empty()).then(|| to_bytes(&stacks)),
    ]
}

/// A dictionary that was read back, with either its whole stacks or its sites.
#[derive(Default)]
pub struct Tables {
    pub symbols: Symbols,
    pub stacks: StackTree<FrameId>,
    pub threads: ThreadDelta<String>,
    pub sites_of_stacks: hashbrown::HashMap<StackId, StackId>,
}

impl Tables {
    /// A stream's blobs must come in order. Gives the number of deltas in this one.
    pub fn add(&mut self, stream: Stream, blob: &[u8]) -> Result<u32> {
        let bytes = super::decompress(blob)?;
        let (mut rest, mut count) = (bytes.as_slice(), 0);
        while !rest.is_empty() {
            (rest, count) = (self.add_delta(stream, rest)?, count + 1);
        }
        Ok(count)
    }

    /// Gives the bytes after the delta.
    fn add_delta<'a>(&mut self, stream: Stream, bytes: &'a [u8]) -> Result<&'a [u8]> {
        Ok(match stream {
            Stream::Threads => {
                let (threads, rest): (ThreadDelta<String>, _) = take_from_bytes(bytes)?;
                self.threads.extend(threads);
                rest
            }
            Stream::Symbols | Stream::SiteSymbols => {
                let ((strings, methods, frames), rest): (SymbolDelta<&str>, _) = take_from_bytes(bytes)?;
                strings.into_iter().for_each(|text| _ = self.symbols.strings.intern(text.into()));
                methods.into_iter().for_each(|method| _ = self.symbols.methods.intern(method));
                frames.into_iter().for_each(|frame| _ = self.symbols.frames.intern(frame));
                rest
            }
            Stream::Stacks | Stream::SiteStacks => {
                let ((runs, frames), rest): (StackDelta, _) = take_from_bytes(bytes)?;
                let mut frames = frames.into_iter();
                for (distance, length) in runs {
                    let parent = self.stacks.node_count().checked_sub(distance);
                    let parent = parent.ok_or_else(|| StoreError::Damaged("a stack has no caller".into()))?;
                    _ = self.stacks.extend(StackId::from_index(parent), frames.by_ref().take(length));
                }
                rest
            }
            Stream::SitesOfStacks => {
                let (pairs, rest): (Vec<(StackId, StackId)>, _) = take_from_bytes(bytes)?;
                self.sites_of_stacks.extend(pairs);
                rest
            }
        })
    }
}
