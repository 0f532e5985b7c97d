//! Batches made up from a seed, and what a profile adds up to.

use std::collections::BTreeMap;

use fastrand::Rng;
use jetlag_batch::{BatchId, Digest, Envelope, Target};
use jetlag_profile::*;
use jetlag_store::{Batch, Grain, Lanes, Limits, ReadScope, Request, Store, TargetId};

/// A midnight. It is in 2052, since ClickHouse expires data by its own clock.
pub const START: Timestamp = Timestamp(30_000 * Nanos::DAY.0 as i64);
pub const LENGTH: Nanos = Nanos::SECOND.times(15);
pub const FOREVER: Nanos = Nanos(u64::MAX);
pub const QUIET: jetlag_store::Progress = &|_, _, _| ();
pub const KINDS: [Kind; 2] = [Kind::Cpu, Kind::Lock];

/// Of so many batches. One costs a shared store many times as much, so the short form gives it a quarter.
pub fn share_of(count: u64, store: &Store) -> u64 {
    if store.is_shared() && std::env::var_os("JETLAG_FULL").is_none() { count / 4 } else { count }
}

pub fn target(namespace: &str, pod: &str) -> Target {
    Target { namespace: namespace.into(), service: "cart".into(), pod: pod.into(), ..Target::default() }
}

pub fn empty_batch(id: &str, target: &Target, time: Timestamp) -> Batch {
    let envelope = Envelope::new(BatchId(id.into()), Some(target.clone()));
    Batch::new(envelope, Digest::of([id.as_bytes()]), time, Profile::default())
}

/// The same for the same Pod and time. It has CPU samples, lock waits of up to an hour, and two collections.
pub fn batch(target: &Target, start: Timestamp) -> Batch {
    let mut random = Rng::with_seed(start.0 as u64 ^ TargetId::of(target).0 as u64);
    let (range, jvm) = (TimeRange { start, end: start.plus(LENGTH) }, JvmId::default());
    let mut profile =
        Profile { jvms: vec![Jvm { recorded: vec![range], ..Jvm::default() }], ..Profile::default() };
    profile.provenance.chunks = 1;
    for (kind, source_type) in KINDS.into_iter().zip([SourceType::AgentCpu, SourceType::LockEvents]) {
        let rows: Vec<Sample> = (0..40).map(|_| row(&mut profile, kind, range, &mut random)).collect();
        let source = Source { saw_events: true, ..Source::silent(source_type, range) };
        profile.series.push(Series { track: Track::Kind(kind), source, samples: Samples::pack(&rows) });
    }
    for gc_id in [start.0 as u64, start.0 as u64 + 1] {
        let (time, pause) = (start.plus(Nanos(random.u64(..LENGTH.0))), Nanos(random.u64(1_000..50_000_000)));
        profile.runtime.collections.push(Collection {
            jvm,
            gc_id,
            time,
            duration: pause,
            collector: "G1New".into(),
            cause: "G1 Evacuation Pause".into(),
            total_pause: pause,
            longest_pause: pause,
            heap_before_bytes: None,
            heap_after_bytes: None,
            count: 1,
        });
    }
    Batch { profile, ..empty_batch(&format!("{}-{}", target.pod, start.0), target, range.end) }
}

fn row(profile: &mut Profile, kind: Kind, range: TimeRange, random: &mut Rng) -> Sample {
    let Profile { symbols, stacks, threads, attributes, .. } = profile;
    let mut thread = |number: u64| {
        let name = symbols.string(&format!("worker-{number}"));
        threads.intern(Thread {
            jvm: JvmId::default(),
            name,
            java_id: number,
            os_id: number,
            is_virtual: false,
        })
    };
    let (thread, holder) = (thread(random.u64(1..3)), thread(3));
    let stack = (0..random.usize(1..4)).fold(StackId::ROOT, |caller, _| {
        let (class, name) =
            (symbols.string("com.acme.Cart"), symbols.string(["add", "total"][random.usize(..2)]));
        let method = symbols.methods.intern(Method { class, name, origin: Origin::Java });
        stacks.push(caller, symbols.frames.intern(Frame { method, line: 7, frame_type: FrameType::Compiled }))
    });
    let end = range.start.plus(Nanos(random.u64(..LENGTH.0)));
    let sample =
        Sample { time: end, thread, stack, weight: random.u64(1..20_000_000), count: 1, ..Sample::default() };
    if kind == Kind::Cpu {
        let attributes = attributes.intern(Attributes { is_inlined: random.bool(), ..Attributes::default() });
        return Sample { attributes, ..sample };
    }
    let longest = if random.u8(..50) == 0 { Nanos::HOUR } else { Nanos::SECOND };
    let (duration, subject) = (Nanos(random.u64(1..longest.0)), symbols.string("java.lang.Object"));
    let set = Attributes { state: State::Lock, subject, holder: Some(holder), ..Attributes::default() };
    Sample {
        time: end.minus(duration),
        duration,
        weight: duration.0,
        attributes: attributes.intern(set),
        ..sample
    }
}

/// No range is small to it.
pub fn request(store: &Store, range: TimeRange, grain: Grain) -> Request {
    let targets = Lanes::of(&store.targets(&ReadScope::default()).unwrap());
    Request {
        targets,
        range,
        query: Query::everything(),
        grain,
        limits: Limits { small: 0, ..Limits::default() },
    }
}

pub fn read(store: &Store, range: TimeRange, grain: Grain) -> Profile {
    store.profile(&request(store, range, grain)).unwrap().profile
}

pub fn keep_up(store: &Store, now: Timestamp) {
    while store.maintain(now).unwrap() {}
}

/// All of a row but its JVM, its time and its size, in words.
pub fn describe(profile: &Profile, row: &Sample) -> String {
    let (symbols, name) =
        (&profile.symbols, |thread: ThreadId| profile.threads[thread].display_name(&profile.symbols));
    let frames = profile.stacks.walk(row.stack).map(|frame| symbols.frames[frame]);
    let frames: Vec<_> =
        frames.map(|frame| (symbols.method_name(frame.method), frame.line, frame.frame_type)).collect();
    format!(
        "{:?}",
        (
            name(row.thread),
            frames,
            &symbols.strings[profile.attributes_of(row).subject],
            profile.attributes_of(row).holder.map(name),
            profile.attributes_of(row).state,
            profile.attributes_of(row).is_inlined
        )
    )
}

/// Weight and count, by JVM and description.
pub type Totals = BTreeMap<(usize, String), (u64, u64)>;

pub fn add_totals(totals: &mut Totals, profile: &Profile, first_jvm: usize, range: TimeRange) {
    for row in
        profile.series.iter().flat_map(|series| series.samples.iter()).filter_map(|row| row.clipped(range))
    {
        let jvm = first_jvm + profile.threads[row.thread].jvm.index();
        let (weight, count) = totals.entry((jvm, describe(profile, &row))).or_default();
        (*weight, *count) = (*weight + row.weight, *count + u64::from(row.count));
    }
}

pub fn totals(profile: &Profile, range: TimeRange) -> Totals {
    let mut totals = Totals::new();
    add_totals(&mut totals, profile, 0, range);
    totals
}

pub fn row_count(profile: &Profile) -> usize {
    profile.series.iter().map(|series| series.samples.iter().len()).sum()
}
