//! One chunk's threads.

use hashbrown::HashMap;
use jetlag_jfr::{ChunkWriter, Datum, Key};

use super::schema::{self, NONE};
use crate::jvm::threads::JavaIdentity;
use crate::lock;
use crate::sampling::registry::Thread;
use crate::sampling::slots::Serial;
use crate::system::{Tid, procfs};

/// A service may start a virtual thread for each request. Past this many in a chunk, those of one name share a row.
const MOST_VIRTUAL_THREADS: usize = 128;
const MOST_GROUPS: usize = 64;

#[derive(Clone, PartialEq)]
struct Name {
    text: String,
    java_id: Option<i64>,
}

struct Entry {
    key: Key,
    tid: Tid,
    name: Name,
    is_written: bool,
}

/// A thread is written at the next flush, by which time it may have got its real name.
#[derive(Default)]
pub struct Threads {
    entries: HashMap<Serial, Entry>,
    virtual_threads: HashMap<i64, Key>,
    groups: HashMap<String, Key>,
    last_key: u64,
}

impl Threads {
    pub fn key(&mut self, thread: &Thread) -> Key {
        let java_name = lock(&thread.identity)
            .as_ref()
            .map(|java| Name { text: java.name.clone(), java_id: Some(java.id) });
        // What was written under one name stays there, since a pool may name a thread after each task.
        let entry = self.entries.get_mut(&thread.serial);
        if let Some(entry) = entry
            .filter(|entry| !entry.is_written || java_name.as_ref().is_none_or(|name| *name == entry.name))
        {
            if let Some(name) = java_name {
                entry.name = name;
            }
            return entry.key;
        }
        self.last_key += 1;
        let name = java_name
            .unwrap_or_else(|| Name { text: os_name(thread.tid).unwrap_or_default(), java_id: None });
        self.entries.insert(
            thread.serial,
            Entry { key: Key(self.last_key), tid: thread.tid, name, is_written: false },
        );
        Key(self.last_key)
    }

    /// `is_alone` is false for one that stands for others too.
    pub fn virtual_key(&mut self, writer: &mut ChunkWriter, thread: &JavaIdentity, is_alone: bool) -> Key {
        let mut add = |name: &str, id: i64| {
            self.last_key += 1;
            let (name, id) = (schema::text(name), Datum::Integer(id));
            let fields = [name.clone(), Datum::Integer(0), name, id, NONE, Datum::Boolean(true)];
            writer.constant(schema::THREAD, Key(self.last_key), &fields);
            Key(self.last_key)
        };
        if is_alone
            && (self.virtual_threads.len() < MOST_VIRTUAL_THREADS
                || self.virtual_threads.contains_key(&thread.id))
        {
            return *self.virtual_threads.entry(thread.id).or_insert_with(|| add(&thread.name, thread.id));
        }
        let mut name = format!("{}*", thread.name.trim_end_matches(|each: char| each.is_ascii_digit()));
        if name == "*" || (self.groups.len() >= MOST_GROUPS && !self.groups.contains_key(&name)) {
            name = "[virtual threads]".to_owned();
        }
        *self.groups.entry(name).or_insert_with_key(|name| add(name, 0))
    }

    pub fn forget(&mut self, writer: &mut ChunkWriter, thread: &Thread) {
        if self.entries.get(&thread.serial).is_some_and(|entry| !entry.is_written) {
            self.key(thread);
        }
        if let Some(mut entry) = self.entries.remove(&thread.serial) {
            entry.write(writer);
        }
    }

    pub fn flush(&mut self, writer: &mut ChunkWriter) {
        self.entries.values_mut().for_each(|entry| entry.write(writer));
    }
}

impl Entry {
    fn write(&mut self, writer: &mut ChunkWriter) {
        if std::mem::replace(&mut self.is_written, true) {
            return;
        }
        // A new thread has its maker's name until it sets its own.
        if let Some(name) = self.name.java_id.is_none().then(|| os_name(self.tid)).flatten() {
            self.name.text = name;
        }
        let Name { text, java_id } = &self.name;
        let java_name = Datum::Text(java_id.map(|_| text.clone()));
        let fields = [
            schema::text(text),
            Datum::Integer(self.tid.0.into()),
            java_name,
            Datum::Integer(java_id.unwrap_or(0)),
            NONE,
            Datum::Boolean(false),
        ];
        writer.constant(schema::THREAD, self.key, &fields);
    }
}

fn os_name(tid: Tid) -> Option<String> {
    procfs::name(tid).map(|kept| lengthened(&kept))
}

/// The kernel keeps 15 bytes of a name: up to JDK 25 its start, and from 26 on its two ends. This restores the
/// part by which the JVM's compilers and collectors are known.
fn lengthened(kept: &str) -> String {
    let number = kept
        .trim_start_matches(|next: char| next != '.')
        .trim_start_matches(|next: char| !next.is_ascii_digit());
    match kept.split_once("..") {
        Some((start @ ("C1 Comp" | "C2 Comp"), _)) => format!("{start}ilerThread{number}"),
        Some(("Shenand", end)) => format!("Shenandoah..{end}"),
        _ => kept.replace(" CompilerThre", " CompilerThread"),
    }
}

#[test]
fn compilers_are_known_however_their_names_were_cut() {
    let kept =
        ["C2 CompilerThre", "C1 Comp..hread0", "C2 Comp..read12", "Shenand..eads#1", "VM Peri..Thread"];
    let names =
        ["C2 CompilerThread", "C1 CompilerThread0", "C2 CompilerThread12", "Shenandoah..eads#1", kept[4]];
    assert_eq!(kept.map(lengthened), names);
}
