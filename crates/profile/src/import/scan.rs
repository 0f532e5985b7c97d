//! Shows the chunks of an import one by one, for readers of raw events.

use std::ops::ControlFlow;
use std::sync::mpsc;
use std::thread;

use jetlag_jfr::{Chunk, Record};

use super::feed::{Feed, Job};
use super::imprint::Imprint;
use super::seen_chunks::SeenChunks;
use super::survey::Survey;
use super::{MAX_WARNINGS, NothingReadable, facts};
use crate::ids::JvmId;
use crate::query::Query;

/// Visits each readable chunk with those of its events that no earlier chunk had. Two chunks are in memory at
/// most. Returns the warnings about what could not be read.
pub fn scan(
    read: impl FnOnce(&mut Feed),
    mut visit: impl for<'a> FnMut(&'a Chunk<'a>, &mut dyn Iterator<Item = Record<'a>>) -> ControlFlow<()> + Send,
) -> Result<Vec<String>, NothingReadable> {
    let ((job_sender, jobs), (buffer_sender, buffers)) = (mpsc::channel::<Job>(), mpsc::channel());
    let (mut damaged, mut has_chunks, mut seen_chunks) = (Vec::new(), false, SeenChunks::default());
    let (mut unread_bytes, mut undescribed) = (0, 0);
    let (_, mut warnings) = thread::scope(|scope| {
        scope.spawn(|| {
            let buffer_sender = buffer_sender;
            for job in jobs {
                let Job { name, offset, bytes, .. } = &job;
                match Chunk::parse(bytes) {
                    Ok(chunk) => {
                        has_chunks = true;
                        let survey = Survey::of(&chunk, &Query::default());
                        let imprint = Imprint::of(&chunk, &survey, &facts::jvm_facts(&survey));
                        let seen_chunk = seen_chunks.see(&job, &chunk, &survey, imprint);
                        seen_chunks.remember(&seen_chunk, JvmId::default());
                        let mut events = chunk.events();
                        let flow = match &seen_chunk.portion {
                            Some(portion) => visit(&chunk, &mut portion.events(&chunk, &mut events)),
                            None => visit(&chunk, &mut events),
                        };
                        if flow.is_break() {
                            break;
                        }
                        unread_bytes += events.unread_bytes();
                        undescribed += events.undescribed();
                    }
                    Err(error) => damaged
                        .push(format!("{name}: the chunk at offset {offset} was lost, because {error}")),
                }
                buffer_sender.send(job.bytes).ok();
            }
        });
        let mut feed = Feed::new(job_sender, buffers, 2);
        read(&mut feed);
        feed.finish()
    });
    warnings.extend(seen_chunks.warnings().chain(damaged));
    warnings.truncate(MAX_WARNINGS);
    warnings.extend(
        (unread_bytes > 0)
            .then(|| format!("{unread_bytes} bytes of events were lost, because one has a damaged size")),
    );
    warnings.extend(
        (undescribed > 0)
            .then(|| format!("{undescribed} events were lost, because their types are not described")),
    );
    if has_chunks { Ok(warnings) } else { Err(NothingReadable(warnings)) }
}
