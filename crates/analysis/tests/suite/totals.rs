//! Whatever was recorded, its totals survive filtering and pruning.

use std::collections::BTreeSet;
use std::ops::Range;

use jetlag_analysis::request::{Direction, FlameOptions};
use jetlag_analysis::{self as analysis, Analyzer};
use proptest::prelude::*;

use crate::support::*;

/// Its millisecond, thread and stack.
type Sample = (i64, String, String);

/// Each letter that `letters` gives is a frame.
fn samples(letters: &'static str, count: Range<usize>) -> impl Strategy<Value = Vec<Sample>> {
    let stack = letters
        .prop_map(|letters| Vec::from_iter(letters.chars().map(|letter| format!("T.{letter}"))).join(";"));
    prop::collection::vec((0..40_000i64, "main|pool-[12]", stack), count)
}

/// From four chunks.
fn opened(samples: &[Sample]) -> Analyzer {
    let chunks = (0..4).flat_map(|number| {
        let chunk = Synthetic::new(number * 10_000, 10_000).jvm(7, "com.acme.Main");
        let chunk = chunk.setting("jdk.ExecutionSample", "period", "10 ms");
        let own = samples.iter().filter(|(millis, ..)| millis / 10_000 == number);
        chunk.draw_each(own, |(millis, thread, stack)| format!("{millis} {thread} sample {stack}")).bytes()
    });
    analyzer_of(&[&Vec::from_iter(chunks)])
}

proptest! {
    #![proptest_config(property_config(48))]

    #[test]
    fn filters_keep_just_what_passes_them_all(
        written in samples("[a-d]{1,6}", 1..200),
        ends in [0..40_000i64, 0..40_000i64],
        thread in prop::sample::select(vec!["main", "pool", "1", ""]),
        method in "T\\.[a-d]",
    ) {
        let (from, to) = (ends[0].min(ends[1]), ends[0].max(ends[1]) + 1);
        let kept = Vec::from_iter(written.iter().filter(|(millis, name, stack)| {
            (from..to).contains(millis) && name.contains(thread) && stack.contains(&method)
        }));
        let count = |wanted: &str| kept.iter().filter(|(.., stack)| stack == wanted).count();
        let expected = BTreeSet::from_iter(kept.iter().map(|(.., stack)| format!("{stack} {}0ms", count(stack))));
        let selection = format!("from={from}ms&to={to}ms&thread={thread}&contains={method}");
        prop_assert_eq!(stacks(&opened(&written), &selection), Vec::from_iter(expected));
    }
}

proptest! {
    #![proptest_config(property_config(3))]

    #[test]
    fn a_graph_that_is_pruned_keeps_its_weight(written in samples("[ab][a-d][a-z]{6,9}[ab]", 3_000..3_500)) {
        let analyzer = opened(&written);
        for direction in [Direction::Callees, Direction::Callers] {
            let options = FlameOptions { direction, search: Some("T.z".to_owned()), ..FlameOptions::default() };
            let graph = analysis::flame(&analyzer, &select(""), &options).unwrap();
            let matching = written.iter().filter(|(.., stack)| stack.contains('z')).count();
            prop_assert!(graph.blocks.merged.iter().any(|merged| *merged > 1));
            let blocks = &graph.blocks;
            let narrow = blocks.total.iter().zip(&blocks.merged).filter(|(_, merged)| **merged > 0);
            let drawn = blocks.self_weight.iter().chain(narrow.map(|(total, _)| total)).sum::<u64>();
            prop_assert_eq!(drawn, written.len() as u64 * 10 * MILLISECOND);
            prop_assert_eq!(graph.matched, Some(matching as u64 * 10 * MILLISECOND));
        }
    }
}
