//! Imports synthetic recordings, and asks for the simplest views. The importer's and the end-to-end tests share this file.

use jetlag_analysis::Analyzer;
use jetlag_analysis::request::Selection;
use jetlag_analysis::views::Top;
use jetlag_profile::Query;
use jetlag_profile::import::{Feed, import};
pub use jetlag_synthetic::*;

/// Imports everything, with each of `files` as an input of its own.
pub fn analyzer_of(files: &[&[u8]]) -> Analyzer {
    let read = |feed: &mut Feed| files.iter().for_each(|file| feed.read("test.jfr", *file));
    Analyzer::new(import(&Query::everything(), read).unwrap())
}

pub trait Analyze {
    fn analyzer(self) -> Analyzer;
}

impl Analyze for Synthetic {
    fn analyzer(self) -> Analyzer {
        analyzer_of(&[&self.bytes()])
    }
}

/// From the API's parameters, such as `kind=wall&from=1s`.
pub fn select(parameters: &str) -> Selection {
    serde_html_form::from_str(parameters).unwrap()
}

pub fn top_of(analyzer: &Analyzer, selection: &str) -> Top {
    jetlag_analysis::top(analyzer, &select(selection), &Default::default()).unwrap()
}

/// The selection's collapsed stacks, as [`in_millis`] gives them.
pub fn stacks(analyzer: &Analyzer, selection: &str) -> Vec<String> {
    let mut output = Vec::new();
    let collapsed = jetlag_analysis::collapsed(analyzer, &select(selection), &Default::default()).unwrap();
    collapsed.write(&mut output).unwrap();
    in_millis(&String::from_utf8(output).unwrap())
}

/// Sorted, with whole milliseconds written as such.
pub fn in_millis(collapsed: &str) -> Vec<String> {
    let mut lines: Vec<String> = collapsed
        .lines()
        .map(|line| line.strip_suffix("000000").map_or(line.to_owned(), |line| format!("{line}ms")))
        .collect();
    lines.sort();
    lines
}

pub fn is_long_form() -> bool {
    std::env::var_os("JETLAG_FULL").is_some()
}

/// Seeded, so that a failure repeats. The long form runs many more cases.
pub fn property_config(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: if is_long_form() { cases * 20 } else { cases },
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
