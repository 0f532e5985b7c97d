//! The flame graph's shapes, and that no shape loses weight.

use jetlag_analysis::request::{Direction, FlameOptions, TopOptions};
use jetlag_analysis::views::Flame;
use jetlag_analysis::{self as analysis, Analyzer};
use proptest::prelude::*;

use crate::support::*;

/// One sample of each stack, whose frames are single letters.
fn profile(stacks: &[impl AsRef<str>]) -> Analyzer {
    let frames =
        |stack: &str| stack.chars().map(|letter| format!("T.{letter}")).collect::<Vec<String>>().join(";");
    Synthetic::sampled()
        .draw_each(stacks, |stack| format!("1 main sample {}", frames(stack.as_ref())))
        .analyzer()
}

fn flame(analyzer: &Analyzer, options: FlameOptions) -> Flame {
    analysis::flame(analyzer, &select(""), &options).unwrap()
}

/// Each block as its depth in dots, its letter and its number of samples.
fn drawn(flame: &Flame) -> String {
    let blocks = &flame.blocks;
    let block = |index: usize| {
        let name = flame.methods[blocks.method[index] as usize].name.trim_start_matches("T.");
        format!(
            "{}{name}{}",
            ".".repeat(blocks.depth[index] as usize),
            blocks.total[index] / (10 * MILLISECOND)
        )
    };
    (0..blocks.depth.len()).map(block).collect::<Vec<String>>().join(" ")
}

fn path(flame: &Flame, letters: &str) -> Option<String> {
    let key =
        |letter: char| flame.methods.iter().find(|method| method.name.ends_with(letter)).unwrap().key.clone();
    Some(letters.chars().map(key).collect::<Vec<String>>().join("."))
}

#[test]
fn it_grows_from_the_roots_the_leaves_or_one_method() {
    let analyzer = profile(&["acd", "abcd", "abcc", "ab"]);
    let shape = |direction: Direction, method: Option<&str>| {
        drawn(&flame(
            &analyzer,
            FlameOptions { direction, method: method.map(str::to_owned), ..FlameOptions::default() },
        ))
    };
    assert_eq!(shape(Direction::Callees, None), "a4 .b3 ..c2 ...c1 ...d1 .c1 ..d1");
    assert_eq!(shape(Direction::Callers, None), "b1 .a1 c1 .c1 ..b1 ...a1 d2 .c2 ..a1 ..b1 ...a1");
    assert_eq!(shape(Direction::Callees, Some("T.c")), "c3 .c1 .d2");
    assert_eq!(shape(Direction::Callers, Some("T.c")), "c3 .a1 .b2 ..a2");
}

#[test]
fn focus_narrows_and_search_hides_nothing() {
    let analyzer = profile(&["acd", "abcd", "abcc", "ab"]);
    let whole = flame(&analyzer, FlameOptions::default());
    let focused = flame(
        &analyzer,
        FlameOptions {
            focus: path(&whole, "abc"),
            search: Some("t\\.D".to_owned()),
            ..FlameOptions::default()
        },
    );
    assert_eq!(
        (drawn(&focused).as_str(), focused.matched),
        ("a2 .b2 ..c2 ...c1 ...d1", Some(10 * MILLISECOND))
    );
    let table = analysis::top(
        &analyzer,
        &select(""),
        &TopOptions { focus: path(&whole, "abc"), ..TopOptions::default() },
    )
    .unwrap();
    assert_eq!((table.focused, table.scope.total), (20 * MILLISECOND, 40 * MILLISECOND));
    assert!(
        flame(&analyzer, FlameOptions { focus: path(&whole, "ad"), ..FlameOptions::default() }).focus_missing
    );
}

#[test]
fn narrow_blocks_of_a_large_graph_keep_their_weight_under_one_name() {
    let rare = (0..12_000).map(|index| format!("ab{}", char::from_u32(0x4e00 + index).unwrap()));
    let analyzer = profile(&rare.chain(std::iter::repeat_n("ac".to_owned(), 100)).collect::<Vec<String>>());
    let graph =
        flame(&analyzer, FlameOptions { search: Some("\u{4e00}".to_owned()), ..FlameOptions::default() });
    assert_eq!(drawn(&graph), "a12100 .b12000 ..[narrow frames]12000 .c100");
    assert_eq!((graph.blocks.merged[2], graph.matched), (12_000, Some(10 * MILLISECOND)));
}

#[test]
fn a_stack_of_many_thousand_frames_is_drawn_whole() {
    let graph = flame(&profile(&["ab".repeat(30_000)]), FlameOptions::default());
    assert_eq!(graph.blocks.depth.last(), Some(&59_999));
}

proptest! {
    #![proptest_config(property_config(48))]

    #[test]
    fn every_view_agrees_with_the_stacks_that_were_written(written in prop::collection::vec("a{0,12}[a-c]{1,14}", 1..60)) {
        let analyzer = profile(&written);
        let weight = |matches: &dyn Fn(&str) -> bool| written.iter().filter(|stack| matches(stack)).count() as u64 * 10;
        for line in stacks(&analyzer, "") {
            let (stack, millis) = line.split_once(' ').unwrap();
            let letters = stack.replace("T.", "").replace(';', "");
            prop_assert_eq!(millis, format!("{}ms", weight(&|stack| stack == letters)));
        }
        for row in top_of(&analyzer, "").rows {
            let letter = row.name.trim_start_matches("T.");
            prop_assert_eq!(row.figures.total / MILLISECOND, weight(&|stack| stack.contains(letter)));
            prop_assert_eq!(row.figures.self_weight / MILLISECOND, weight(&|stack| stack.ends_with(letter)));
        }
        for direction in [Direction::Callees, Direction::Callers] {
            let graph = flame(&analyzer, FlameOptions { direction, search: Some("T.c".to_owned()), ..FlameOptions::default() });
            prop_assert_eq!(graph.blocks.self_weight.iter().sum::<u64>() / MILLISECOND, weight(&|_| true));
            prop_assert_eq!(graph.matched, Some(weight(&|stack| stack.contains('c')) * MILLISECOND));
        }
    }
}
