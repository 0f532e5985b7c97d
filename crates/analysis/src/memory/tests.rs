use jetlag_profile::{Jvm, JvmEnd, Nanos, Reading};

use super::*;
use crate::views::MemoryPlace::{self, Heap, OutsideHeap};
use crate::views::MemoryTrouble::{
    self as Trouble, Clear, Growing, NearLimit, NotRecorded, OomKill, Unchecked,
};

/// An exit status, and whether the kernel killed the JVM.
type Ending = (Option<i32>, bool);

/// Each second has a collection: the container's use, and the heap's before and after, in MiB. The container may use
/// 1,000.
fn judged(heap_limit: u64, seconds: &[[u64; 3]], ending: Option<Ending>) -> (Trouble, Option<MemoryPlace>) {
    judged_after(0, heap_limit, seconds, ending)
}

/// The recording goes on for `quiet_seconds` without a collection.
fn judged_after(
    quiet_seconds: u64,
    heap_limit: u64,
    seconds: &[[u64; 3]],
    ending: Option<Ending>,
) -> (Trouble, Option<MemoryPlace>) {
    let mut profile = Profile { jvms: vec![Jvm::default()], ..Profile::default() };
    profile.jvms[0].facts.max_heap_bytes = Some(heap_limit << 20);
    profile.jvms[0].facts.options = Some(vec!["-XX:+ExitOnOutOfMemoryError".into()]);
    for (second, [container, before, after]) in (0..).zip(seconds) {
        for (counter, value) in [
            (Counter::CONTAINER_MEMORY_LIMIT, &1000),
            (Counter::CONTAINER_MEMORY, container),
            (Counter::HEAP_USED, before),
            (Counter::HEAP_USED, after),
            (Counter::HEAP_AFTER_GC, after),
        ] {
            let (time, value) = (Timestamp(0).plus(Nanos::SECOND.times(second)), (value << 20) as f64);
            profile.runtime.counters.entry(counter).or_default().push(Reading {
                jvm: JvmId::default(),
                time,
                value,
            });
        }
    }
    let range = TimeRange { start: Timestamp(0), end: Timestamp(0).plus(Nanos::MINUTE) };
    let time = Timestamp(0).plus(Nanos::SECOND.times(seconds.len() as u64 + quiet_seconds));
    profile.jvms[0].recorded = vec![TimeRange { end: time, ..range }];
    if let Some((exit_status, is_oom_kill)) = ending {
        profile.runtime.note_end(JvmId::default(), JvmEnd { time, exit_status, is_oom_kill });
    }
    let case = JvmMemory { profile: &profile, jvm: JvmId::default(), range, has_gaps: false };
    let verdict = case.verdict(&case.memory(&ChartOptions::default()));
    (verdict.trouble, verdict.place)
}

#[test]
fn a_kill_is_laid_to_what_grew_and_not_to_what_is_largest() {
    let killed = |heap_limit: u64, seconds: &[[u64; 3]]| judged(heap_limit, seconds, Some((Some(137), true)));
    assert_eq!(killed(2000, &[[300, 150, 100], [600, 450, 400], [990, 820, 790]]), (OomKill, Some(Heap)));
    assert_eq!(
        killed(750, &[[800, 700, 200], [900, 690, 210], [995, 710, 200]]),
        (OomKill, Some(OutsideHeap))
    );
    // One allocation, in a heap that has the room for it and in one that has not.
    assert_eq!(killed(2000, &[[300, 150, 100], [300, 150, 100]]), (OomKill, None));
    assert_eq!(killed(200, &[[300, 150, 100], [300, 150, 100]]), (OomKill, Some(OutsideHeap)));
    assert_eq!(killed(900, &[[980, 800, 300], [990, 800, 300]]), (OomKill, None));
    assert_eq!(killed(900, &[]), (OomKill, None));
}

#[test]
fn an_exit_on_the_error_blames_the_heap_only_if_that_filled() {
    let exited = |seconds: &[[u64; 3]]| judged(500, seconds, Some((Some(3), false)));
    assert_eq!(exited(&[[300, 200, 100], [600, 490, 480]]), (Trouble::OutOfMemoryError, Some(Heap)));
    assert_eq!(exited(&[[600, 490, 100], [600, 490, 110]]), (Trouble::OutOfMemoryError, None));
}

#[test]
fn an_end_is_never_clear_unless_it_was_an_ordinary_one() {
    let (quiet, leaking) = ([[600, 499, 100]; 3], [[600, 499, 100], [600, 499, 180], [600, 499, 260]]);
    let ended = |seconds: &[[u64; 3]], status: Option<i32>| judged(500, seconds, Some((status, false)));
    assert_eq!([Some(0), Some(143)].map(|status| ended(&quiet, status)), [(Clear, None); 2]);
    assert_eq!([None, Some(1), Some(137)].map(|status| ended(&quiet, status)), [(Unchecked, None); 3]);
    // The heap was half empty at the last reading, and the seconds that were lost were enough to fill it.
    assert_eq!(ended(&leaking, None), (Trouble::OutOfMemoryError, Some(Heap)));
    assert_eq!(ended(&leaking, Some(0)), (Growing, Some(Heap)));
}

#[test]
fn a_job_that_loads_its_data_and_then_computes_has_not_run_out_of_memory() {
    let loading = Vec::from_iter((0..=10).map(|second| [600, 499, 10 + 20 * second]));
    assert_eq!(judged_after(15, 512, &loading, Some((None, false))), (Growing, Some(Heap)));
}

#[test]
fn a_living_jvm_is_in_trouble_only_near_a_limit_or_on_its_way_there() {
    assert_eq!(judged(500, &[[600, 499, 100], [620, 499, 120]], None), (Clear, None));
    assert_eq!(judged(700, &[[200, 100, 50], [750, 650, 60]], None), (Clear, None));
    assert_eq!(judged(500, &[[600, 499, 100], [620, 499, 470]], None), (NearLimit, Some(Heap)));
    assert_eq!(judged(500, &[[600, 499, 100], [950, 499, 100]], None), (NearLimit, Some(OutsideHeap)));
    assert_eq!(judged(200, &[[300, 190, 50], [700, 190, 50]], None), (Growing, Some(OutsideHeap)));
    assert_eq!(
        judged(500, &[[600, 499, 100], [600, 499, 100], [600, 499, 300]], None),
        (Growing, Some(Heap))
    );
    assert_eq!(judged(200, &[], None), (NotRecorded, None));
}
