//! The replies are in the forms of JDK 8 to 25, without their addresses.

use super::*;

const SMALL: &str = "-XX:MaxHeapSize=268435456 -XX:MaxMetaspaceSize=33554432 \n";
const ROOMY_METASPACE: &str = " Metaspace       used 204K, committed 384K, reserved 98304K
  class space    used 8K, committed 128K, reserved 32768K\n";

fn g1(used_mib: u64) -> String {
    format!(
        " garbage-first heap   total 34816K, used {}K\n  region size 1024K, 1 young (1024K)\n",
        used_mib << 10
    )
}

/// The commands that were asked, and the outcome. The last reply is repeated.
fn inquire(replies: &[&str]) -> (Vec<&'static str>, Option<Shortage>) {
    let mut inquiry = Inquiry { is_hotspot: true, ..Inquiry::default() };
    let (mut asked, mut reply) = (Vec::new(), "");
    loop {
        match inquiry.next(reply) {
            Step::Ask { commands, .. } => asked.push(commands),
            Step::Done(Some(RecorderRisk::Short(shortage))) => return (asked, Some(shortage)),
            Step::Done(_) => return (asked, None),
        }
        reply = replies[(asked.len() - 1).min(replies.len() - 1)];
    }
}

#[test]
fn every_collector_tells_its_use() {
    let serial = " def new generation   total 9792K, used 877K\n  eden space 8704K,  10% used
  from space 1000K,  40% used\n  to   space 1000K,   0% used\n tenured generation   total 21888K, used 100K
   the space 21888K,   0% used";
    for (reply, used_kib, survivor_kib) in [
        (serial, 977, 1600),
        ("PSYoungGen      total 9728K, used 696K\nParOldGen       total 22016K, used 1156K", 1852, 0),
        (" garbage-first heap   total 34816K, used 1455K", 1455, 0),
        ("garbage-first heap   total reserved 262144K, committed 34816K, used 2180K [0x0, 0x1)", 2180, 0),
        ("ZHeap            used 4M, capacity 32M, max capacity 256M\n Cache           28M (1)", 4096, 0),
        ("Shenandoah Heap\n 256M max, 256M soft max, 32768K committed, 1536K used", 1536, 0),
    ] {
        let heap = Heap::read(&format!("{reply}\n{ROOMY_METASPACE}")).unwrap();
        assert_eq!([heap.used, heap.survivor_room], [used_kib << 10, survivor_kib << 10], "{reply}");
    }
}

#[test]
fn a_jvm_with_room_is_asked_once_and_one_that_says_nothing_is_recorded() {
    assert_eq!(inquire(&[&format!("{SMALL}{}{ROOMY_METASPACE}", g1(200))]), (vec![LOOK], None));
    assert_eq!(inquire(&["Unknown diagnostic command"]), (vec![LOOK, LOOK_AT_METASPACE], None));
}

#[test]
fn the_limits_of_both_class_areas_hold_what_is_committed() {
    let shortage = |metaspace: u64, classes: u64| {
        let reply = format!(
            "Metaspace        used 1K, capacity 2K, committed {metaspace}K, reserved 98304K
 class space     used 1K, committed {classes}K, reserved 8192K"
        );
        let found = inquire(&[&format!("{SMALL}{}", g1(10)), &reply]).1;
        found.map(|shortage| (shortage.area, shortage.free >> 10, shortage.leaves_room_for_agent))
    };
    assert_eq!(shortage(20_480, 6_144), None);
    assert_eq!(shortage(29_696, 6_144), Some((Area::Metaspace, 3_072, true)));
    assert_eq!(shortage(20_480, 7_168), Some((Area::ClassSpace, 1_024, true)));
    assert_eq!(shortage(29_696, 8_128), Some((Area::ClassSpace, 64, false)));
}

#[test]
fn a_small_heap_that_looks_full_is_collected_once() {
    let full = format!("{SMALL}{}{ROOMY_METASPACE}", g1(250));
    assert_eq!(inquire(&[&full, &g1(30)]), (vec![LOOK, COLLECT], None));
    let shortage =
        Shortage { area: Area::Heap, free: 6 * MIB, needed: 24 * MIB, leaves_room_for_agent: true };
    assert_eq!(inquire(&[&full]), (vec![LOOK, COLLECT], Some(shortage)));
}

#[test]
fn a_heap_that_may_have_no_free_region_is_left_alone() {
    let (asked, shortage) = inquire(&[&format!("{SMALL}{}{ROOMY_METASPACE}", g1(254))]);
    assert!(!asked.contains(&COLLECT) && shortage.is_some_and(|shortage| !shortage.leaves_room_for_agent));
}

#[test]
fn a_large_heap_that_looks_full_is_only_watched() {
    let full = format!("-XX:MaxHeapSize=8589934592\n{}{ROOMY_METASPACE}", g1(8_000));
    assert_eq!(inquire(&[&full, &full, &g1(4_000)]), (vec![LOOK, LOOK_AT_HEAP, LOOK_AT_HEAP], None));
    let (asked, shortage) = inquire(&[&full]);
    assert!(!asked.contains(&COLLECT) && shortage.is_some_and(|shortage| shortage.free == 192 * MIB));
}
