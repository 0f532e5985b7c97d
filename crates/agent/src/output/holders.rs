//! Joins the samples of each lock's holder into runs.

use hashbrown::HashMap;
use jetlag_jfr::{Datum, Key};
use jetlag_walker::Lock;

use super::{Recorder, schema};
use crate::sampling::holders::Contended;
use crate::system::clocks::Nanos;

struct Open {
    /// All that has not been written.
    contended: Contended,
    samples: u32,
    /// The thread and the stack that were last seen to hold it.
    holder: Option<(Key, Key)>,
}

#[derive(Default)]
pub(super) struct Holders(HashMap<Lock, Open>);

impl Recorder {
    /// Without a holder, as when the lock was changing hands, the wait goes to the holder that was seen next to it.
    pub fn holding(&mut self, next: Contended, holder: Option<(Key, Key)>) {
        let nothing = Contended { waited: Nanos::ZERO, ..next };
        let mut open =
            self.holders.0.remove(&next.lock).unwrap_or(Open { contended: nothing, samples: 0, holder });
        if open.holder.zip(holder).is_some_and(|(last, holder)| last != holder)
            || next.start > open.contended.end
        {
            self.write_holder(&mut open);
        }
        let Contended { start, end, waited, has_owner, .. } = open.contended;
        open.contended = Contended {
            start: if waited == Nanos::ZERO { next.start } else { start },
            end: end.max(next.end),
            waited: waited + next.waited,
            has_owner: has_owner || next.has_owner,
            class: next.class.or(open.contended.class),
            ..next
        };
        (open.samples, open.holder) = (open.samples + u32::from(holder.is_some()), holder.or(open.holder));
        self.holders.0.insert(next.lock, open);
    }

    /// Locks that nobody has waited for since the last call are forgotten.
    pub(super) fn flush_holders(&mut self) {
        let mut all = std::mem::take(&mut self.holders.0);
        all.retain(|_, open| open.contended.waited > Nanos::ZERO);
        all.values_mut().for_each(|open| self.write_holder(open));
        self.holders.0 = all;
    }

    fn write_holder(&mut self, open: &mut Open) {
        let Contended { class, start, end, waited, has_owner, .. } = open.contended;
        // A semaphore or a latch never has one.
        if waited > Nanos::ZERO && has_owner {
            let (thread, stack) =
                open.holder.unwrap_or_else(|| (Key(0), self.unsampled("the lock's holder was not found")));
            let [thread, stack, class] = [thread, stack, self.class(class)].map(Datum::Reference);
            let [start, length, samples, waited] =
                [start.0, (end - start).0, open.samples.max(1).into(), waited.0].map(Datum::Integer);
            self.writer.event(schema::HOLDER_SAMPLE, &[start, length, thread, stack, class, samples, waited]);
        }
        (open.contended.waited, open.samples) = (Nanos::ZERO, 0);
    }
}
