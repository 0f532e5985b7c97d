//! The thread dumps of a session without the JDK's recorder, which otherwise takes them.

use std::collections::VecDeque;

use jetlag_attach::{Result, Session};
use jetlag_profile::{Nanos, Timestamp};

use super::{BATCH_PERIOD, blanking};

/// Past this, the oldest that wait for a batch are given up.
const MOST_BYTES: usize = 16 << 20;

pub struct Dumps {
    interval: Nanos,
    due: Timestamp,
    /// Each one's time and chunk.
    waiting: VecDeque<(Timestamp, Vec<u8>)>,
}

impl Dumps {
    pub fn every(interval: Nanos) -> Self {
        Self { interval, due: Timestamp::now(), waiting: VecDeque::new() }
    }

    /// None unless one was due.
    pub fn tick(&mut self, session: &Session) -> Option<Result<()>> {
        if session.engines().has_recorder() || Timestamp::now() < self.due {
            return None;
        }
        let chunk = session.take_dump();
        // A failure is the JVM's status until the next attempt.
        let pause = if chunk.is_ok() { self.interval } else { self.interval.min(BATCH_PERIOD) };
        self.due = Timestamp::now().plus(pause);
        Some(chunk.map(|mut chunk| {
            self.waiting.extend(blanking::blank(&mut chunk, |_| {}).ok().map(|()| (Timestamp::now(), chunk)));
            while self.waiting.iter().map(|(_, chunk)| chunk.len()).sum::<usize>() > MOST_BYTES {
                self.waiting.pop_front();
            }
        }))
    }

    /// Each goes with the samples of its time.
    pub fn take_until(&mut self, end: Timestamp) -> impl Iterator<Item = Vec<u8>> {
        let count = self.waiting.partition_point(|(time, _)| *time <= end);
        self.waiting.drain(..count).map(|(_, chunk)| chunk)
    }
}
