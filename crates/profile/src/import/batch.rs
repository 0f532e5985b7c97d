//! Imports some chunks of one JVM, apart from the rest of their recording.

use std::collections::BTreeSet;

use super::context::{self, RecordingContext};
use super::feed::Keeper;
use super::imprint::{Holders, Imprint};
use super::lineage::Lineages;
use super::overlap::{self, Coverage};
use super::seen_chunks::{SeenChunks, Share};
use super::{Decoded, ImportError, decode_all, runtime};
use crate::profile::Profile;
use crate::query::Query;

/// The chunks of a batch, as they were sent.
#[derive(Clone, Copy)]
pub struct Chunks<'a> {
    pub bytes: &'a [u8],
    pub context: Option<&'a RecordingContext>,
    /// Once decompressed.
    pub most_bytes: u64,
}

#[derive(Default)]
pub struct Imported {
    /// Once joined with its JVM's other batches, it is still to [`super::settle`].
    pub profile: Profile,
    /// Of all the chunks, whatever the share.
    pub imprints: Vec<Imprint>,
    /// The holders of each share that the chunks have.
    pub shares: BTreeSet<Holders>,
    /// The time that the profile's rows stand for.
    pub coverage: Vec<Coverage>,
}

impl Chunks<'_> {
    pub fn import(&self, share: Share, keeper: Keeper) -> Result<Imported, ImportError> {
        let given = self.context.cloned().unwrap_or_default();
        let mut is_overfull = false;
        let (lineages, seen_chunks) = (Lineages::of_one_jvm(given), SeenChunks::new(share));
        let decoded = decode_all(&Query::everything(), lineages, seen_chunks, Some(keeper), |feed| {
            is_overfull = feed.read_within("the batch", self.bytes, self.most_bytes);
        });
        if is_overfull {
            return Err(ImportError::TooLarge);
        }
        let Decoded { mut profile, mut seen_chunks, .. } = decoded?;
        runtime::attach_heap_readings(&mut profile.runtime);
        match self.context {
            Some(context) => context.apply(&mut profile),
            None => drop(context::reconcile(&mut profile)),
        }
        let elsewhere = self.context.map_or(&[][..], |context| &context.sources);
        let (coverage, shares) =
            (overlap::of_rows(&profile, elsewhere), std::mem::take(&mut seen_chunks.shares));
        Ok(Imported { profile, imprints: seen_chunks.into_imprints(), shares, coverage })
    }
}
