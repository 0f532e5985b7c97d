//! The inspector's checks for deadlocks. A chunk has a cycle's stacks once, and again whenever its threads change.

use jetlag_jfr::Datum;

use super::{Recorder, schema};
use crate::sampling::notes::DeadlockCheck;

#[derive(Default)]
pub(super) struct Deadlocks {
    unwritten: Option<DeadlockCheck>,
    /// The ids of the threads that this chunk lists last.
    written: Vec<i64>,
}

impl Deadlocks {
    pub fn begin_chunk(&mut self) {
        self.written.clear();
    }
}

impl Recorder {
    pub fn note_deadlocks(&mut self, check: DeadlockCheck) {
        self.deadlocks.unwritten = Some(check);
    }

    pub(super) fn flush_deadlocks(&mut self) {
        let Some(DeadlockCheck { time, lists_all_threads, knows_all_owners, threads }) =
            self.deadlocks.unwritten.take()
        else {
            return;
        };
        let (time, ids) = (Datum::Integer(time.0), Vec::from_iter(threads.iter().map(|thread| thread.id)));
        let (count, [threads_known, owners_known]) =
            (Datum::Integer(ids.len() as i64), [lists_all_threads, knows_all_owners].map(Datum::Boolean));
        self.writer.event(schema::DEADLOCK_CHECK, &[time.clone(), threads_known, owners_known, count]);
        if std::mem::replace(&mut self.deadlocks.written, ids) == self.deadlocks.written {
            return;
        }
        for thread in threads {
            let [stack, class] = [self.stack(&thread.frames), self.class(thread.class)].map(Datum::Reference);
            let [id, lock, owner] = [thread.id, thread.lock_id as i64, thread.owner_id].map(Datum::Integer);
            let (name, is_monitor) = (schema::text(&thread.name), Datum::Boolean(thread.is_monitor));
            self.writer.event(
                schema::DEADLOCKED_THREAD,
                &[time.clone(), id, name, stack, class, is_monitor, lock, owner],
            );
        }
    }
}
