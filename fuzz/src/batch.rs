//! A batch from its first line, through the store, to the views.

use jetlag_batch::{Digest, Envelope};
use jetlag_profile::import::{Chunks, Share};
use jetlag_profile::{Nanos, Profile, Query, TimeRange, Timestamp};
use jetlag_store::{Batch, Grain, Lanes, Limits, Put, ReadScope, Request, Store};

use crate::{MOST_BYTES, views};

/// In 2030. The server takes no batch that ends after its present, or before what it keeps.
const NOW: Timestamp = Timestamp(1_900_000_000_000_000_000);
const RETENTION: Nanos = Nanos::MINUTE.times(20 * 365 * 24 * 60);

pub fn check(bytes: &[u8]) -> bool {
    let Some(batch) = read(bytes) else { return false };
    let range = TimeRange { start: NOW.minus(RETENTION), end: NOW };
    if !range.contains(batch.range().end) {
        return false;
    }
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let store = Store::embedded(folder.path(), Some(RETENTION), Some(u64::MAX), &|_, _, _| ())
        .expect("a new store opens");
    assert_eq!(store.put(batch).expect("a valid batch is stored"), Put::Stored);
    let known = store.targets(&ReadScope::default()).expect("the targets are read");
    let targets = Vec::from_iter(known.iter().map(|target| target.id));
    store.statuses(&targets, NOW).expect("the statuses are read");
    store.gaps(&ReadScope::default(), range).expect("the gaps are read");
    let request = Request {
        targets: Lanes::of(&known),
        range,
        query: Query::everything(),
        grain: Grain::Events,
        limits: Limits::default(),
    };
    views::check(store.profile(&request).expect("what was stored is read").profile);
    true
}

fn read(bytes: &[u8]) -> Option<Batch> {
    let mut parts = bytes.splitn(2, |byte| *byte == b'\n');
    let (mut envelope, chunks) = (Envelope::parse(parts.next()?).ok()?, parts.next().unwrap_or_default());
    envelope.check(!chunks.is_empty()).ok()?;
    let context = envelope.context.take();
    let profile = match chunks {
        [] => Profile::default(),
        bytes => {
            let chunks = Chunks { bytes, context: context.as_ref(), most_bytes: MOST_BYTES };
            chunks.import(Share::default(), &mut |_| {}).ok()?.profile
        }
    };
    Some(Batch::new(envelope, Digest::default(), NOW, profile))
}
