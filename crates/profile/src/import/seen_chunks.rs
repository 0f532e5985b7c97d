//! The chunks that an import has seen, so that each event counts once.

use std::collections::{BTreeMap, BTreeSet};

use hashbrown::HashMap;
use jetlag_jfr::Chunk;

use super::feed::Job;
use super::imprint::{ChunkId, Holder, Holders, Imprint, Portion};
use super::survey::Survey;
use crate::ids::JvmId;

/// Stands for the import itself.
const ITSELF: Holder = Holder::MIN;

/// Keeps the search linear, however many JVMs claim one clock.
const MOST_ALIKE: usize = 256;

/// Which events of its chunks an import takes. By default all.
#[derive(Clone, Default)]
pub struct Share<'a> {
    /// The sights of chunks that others have had.
    pub earlier: &'a [(Holder, Imprint)],
    /// Those events that all of these have, and no other holder.
    pub holders: Holders,
}

pub(super) struct SeenChunk {
    /// None when it takes the whole chunk.
    pub portion: Option<Portion>,
    /// The chunk itself is counted in this import.
    pub is_counted: bool,
    /// That of an earlier sight of the same chunk.
    pub jvm: Option<JvmId>,
    imprint: Imprint,
}

#[derive(Default)]
pub(super) struct SeenChunks<'a> {
    share: Share<'a>,
    seen: HashMap<ChunkId, Vec<(Imprint, JvmId)>>,
    /// The holders of each share that the chunks have.
    pub shares: BTreeSet<Holders>,
    /// By input: its name, and how many of its chunks came before.
    shared_chunks: BTreeMap<usize, (String, u64)>,
}

impl<'a> SeenChunks<'a> {
    pub fn new(share: Share<'a>) -> Self {
        Self { share, ..Self::default() }
    }

    pub fn see(&mut self, job: &Job, chunk: &Chunk, survey: &Survey, imprint: Imprint) -> SeenChunk {
        let Share { earlier, holders } = &self.share;
        let seen = self.seen.get(&imprint.id).into_iter().flatten();
        let seen = Vec::from_iter(seen.filter(|(other, _)| imprint.is_same_as(other, chunk)));
        if !seen.is_empty() {
            self.shared_chunks.entry(job.input).or_insert_with(|| (job.name.clone(), 0)).1 += 1;
        }
        let held = earlier.iter().filter(|(_, other)| imprint.is_same_as(other, chunk));
        let own = seen.iter().map(|(other, _)| (ITSELF, other));
        let same = Vec::from_iter(held.map(|(holder, other)| (*holder, other)).chain(own));
        let portion = (!same.is_empty() || !holders.is_empty())
            .then(|| Portion::of(chunk, &survey.counts, &same, holders));
        match &portion {
            Some(portion) => {
                self.shares.extend(portion.all.iter().filter(|all| !all.contains(&ITSELF)).cloned())
            }
            None => drop(self.shares.insert(Holders::new())),
        }
        let is_counted = portion.as_ref().is_none_or(|portion| portion.all_holders == *holders);
        SeenChunk { portion, is_counted, jvm: seen.first().map(|(_, jvm)| *jvm), imprint }
    }

    /// For the chunks that are yet to come.
    pub fn remember(&mut self, seen_chunk: &SeenChunk, jvm: JvmId) {
        let alike = self.seen.entry(seen_chunk.imprint.id).or_default();
        if alike.len() < MOST_ALIKE
            && (seen_chunk.jvm.is_none() || !seen_chunk.portion.iter().all(Portion::is_empty))
        {
            alike.push((seen_chunk.imprint.clone(), jvm));
        }
    }

    /// It may leave out all the events of a chunk that no input of its own had before.
    pub fn is_partial(&self) -> bool {
        !self.share.earlier.is_empty()
    }

    pub fn warnings(&self) -> impl Iterator<Item = String> {
        (self.shared_chunks.values()).map(|(name, count)| {
            format!("{name}: {count} of its chunks came before, in this or another file. They count once")
        })
    }

    pub fn into_imprints(self) -> Vec<Imprint> {
        self.seen.into_values().flatten().map(|(imprint, _)| imprint).collect()
    }
}
