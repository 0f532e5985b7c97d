//! The threads whose allocation a session has seen already.
//!
//! A thread's first sample may weigh all that it ever allocated, and the server takes that off. It sees one batch at
//! a time, so it must be told whose first sample in a batch is not their first.

use std::collections::BTreeSet;

use jetlag_jfr::Chunk;
use jetlag_profile::import::RecordingContext;

/// A JVM may claim any number.
const MOST_THREADS: usize = 4096;

/// By their Java ids, in some chunks.
#[derive(Default)]
pub struct Sightings {
    sampled: BTreeSet<u64>,
    started: BTreeSet<u64>,
    ended: BTreeSet<u64>,
}

impl Sightings {
    pub fn add(&mut self, chunk: &Chunk) {
        let names: Vec<&str> = chunk.metadata().types().map(|(_, described)| &*described.name).collect();
        for event in chunk.events() {
            let (threads, field) = match names[event.type_index().position()] {
                "jdk.ObjectAllocationSample" => (&mut self.sampled, "eventThread"),
                "jdk.ThreadStart" => (&mut self.started, "thread"),
                "jdk.ThreadEnd" => (&mut self.ended, "thread"),
                _ => continue,
            };
            let thread = event.get(field);
            if thread.get("virtual").is_true() {
                threads.insert(RecordingContext::VIRTUAL_THREADS);
            } else if threads.len() < MOST_THREADS {
                threads.extend(thread.get("javaThreadId").unsigned());
            }
        }
    }
}

#[derive(Default)]
pub struct Allocators(BTreeSet<u64>);

impl Allocators {
    /// Gives those of a batch's sampled threads that were known before it.
    pub fn meet(&mut self, Sightings { sampled, started, ended }: Sightings) -> Vec<u64> {
        let known = self.0.intersection(&sampled).copied().collect();
        if self.0.len() > MOST_THREADS {
            self.0.clear();
        }
        self.0.extend(sampled.into_iter().chain(started));
        self.0.retain(|thread| !ended.contains(thread));
        known
    }
}
