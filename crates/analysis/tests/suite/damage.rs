//! No damage to a recording makes a view panic.

use jetlag_analysis::{self as analysis, Analyzer};
use proptest::prelude::*;

use crate::support::*;

const EVERY_SORT: &str = "
    1    main   sample                 a.A.run;a.A.work:7;libc.so!read
    2+30 main   JavaMonitorEnter       …a.A.work monitorClass=a/A
    3+30 io-1   FileRead               a.A.work  path=/data
    4    main   ObjectAllocationSample a.A.work  objectClass=[B weight=1MiB
    1+30 main   MethodTrace
    2+3  main   MethodTrace
    9    main   MethodTiming      invocations=4 average=3ms
    5    'GC 0' GarbageCollection gcId=1 sumOfPauses=3ms";

fn sound_chunk(second: i64) -> Vec<u8> {
    let chunk = Synthetic::new(second * 1_000, 1_000).jvm(7, "a.Main");
    let sample = format!("{second}000 main sample a.Chunk.number{second}");
    chunk.setting("jdk.ExecutionSample", "period", "10 ms").draw(sample).bytes()
}

fn every_view(analyzer: &Analyzer) {
    serde_json::to_string(&analysis::summary(analyzer)).unwrap();
    for selection in ["kind=cpu", "kind=wall", "kind=io", "kind=alloc", "kind=lock"].map(select) {
        let top = analysis::top(analyzer, &selection, &Default::default()).unwrap();
        let flame = analysis::flame(analyzer, &selection, &Default::default()).unwrap();
        assert_eq!(flame.blocks.self_weight.iter().sum::<u64>(), top.scope.total);
        analysis::subjects(analyzer, &selection, &Default::default()).unwrap();
        analysis::activity(analyzer, &selection, &Default::default()).unwrap();
    }
    let selection = select("kind=alloc");
    analysis::allocation(analyzer, &selection, &Default::default()).unwrap();
    analysis::threads(analyzer, &selection, &Default::default()).unwrap();
    let pools = analysis::timeline_threads(analyzer, &selection, &Default::default()).unwrap().pools;
    let threads = pools.iter().flat_map(|pool| &pool.threads).map(|thread| &thread.key);
    let row = threads.chain(pools.iter().map(|pool| &pool.key)).cloned().collect();
    let viewport = analysis::request::ViewportOptions { row, columns: Some(50), ..Default::default() };
    serde_json::to_string(&analysis::timeline(analyzer, &selection, &viewport).unwrap()).unwrap();
    for estimate in [false, true] {
        use analysis::request::{FlowCallOptions, FlowOptions, FlowViewportOptions};
        let flow = analysis::flow(analyzer, &selection, &FlowOptions { estimate, ..Default::default() });
        serde_json::to_string(&flow.unwrap()).unwrap();
        let viewport = FlowViewportOptions { estimate, fold: true, ..Default::default() };
        analysis::flow_viewport(analyzer, &selection, &viewport).unwrap();
        analysis::flow_call(analyzer, &selection, &FlowCallOptions { estimate, call: 0 }).unwrap();
    }
    analysis::overview(analyzer, &selection, &Default::default()).unwrap();
    serde_json::to_string(&analysis::gc(analyzer, &selection, &Default::default()).unwrap()).unwrap();
}

proptest! {
    #![proptest_config(property_config(2_000))]

    #[test]
    fn no_damage_causes_a_panic_or_costs_another_chunk(
        edits in prop::collection::vec((any::<prop::sample::Index>(), any::<u8>(), 1..10usize), 1..4),
    ) {
        let mut damaged = Synthetic::sampled().draw(EVERY_SORT).bytes();
        for (position, byte, length) in edits {
            let position = position.index(damaged.len());
            damaged[position..].iter_mut().take(length).for_each(|old| *old = byte);
        }
        let analyzer = analyzer_of(&[&[sound_chunk(20), damaged, sound_chunk(21)].concat()]);
        every_view(&analyzer);
        let lines = stacks(&analyzer, "kind=cpu").concat();
        prop_assert!(lines.contains("a.Chunk.number20") && lines.contains("a.Chunk.number21"));
    }
}
