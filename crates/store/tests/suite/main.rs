//! What every store must do. A new back end adds a line to `suite!`, and runs all of it.

mod batches;
mod clickhouse;
mod log;
mod model;
mod ranges;
mod removal;

use jetlag_profile::Nanos;
use jetlag_store::Store;

use crate::clickhouse::{with_one_node, with_two_shards};
use crate::model::QUIET;

/// Runs a test on a new, empty store with this retention.
pub type WithStore = fn(Nanos, &dyn Fn(&Store));

macro_rules! suite {
    ($($store:ident: $with:ident,)*) => {$(
        mod $store {
            use super::*;

            suite!(@tests $with;
                batches::a_batch_counts_once_and_its_id_takes_no_other_content,
                batches::a_batch_is_seen_whole_or_not_at_all,
                batches::every_row_comes_back_as_it_was,
                log::a_gap_closes_when_its_batch_is_stored_after_all,
                log::a_reader_sees_its_namespaces_alone,
                log::a_repeated_status_is_one_entry_of_the_history,
                ranges::totals_are_exact_at_any_grain_whenever_rollups_are_made,
                ranges::collections_keep_their_count_and_pauses_over_a_wide_range,
                ranges::a_wide_range_is_answered_from_few_rows_and_its_events_are_refused,
                ranges::trace_ids_stay_with_events_and_add_no_row_to_a_rollup,
                ranges::an_outline_keeps_the_innermost_frames_of_a_wait,
                removal::what_is_past_the_retention_goes_and_the_rest_stays_whole,
            );
        }
    )*};
    (@tests $with:ident; $($module:ident::$test:ident,)*) => {$(
        #[test]
        fn $test() {
            $module::$test($with);
        }
    )*};
}

fn with_sqlite(retention: Nanos, test: &dyn Fn(&Store)) {
    let folder = tempfile::tempdir().unwrap();
    test(&Store::embedded(folder.path(), Some(retention), Some(u64::MAX), QUIET).unwrap());
}

suite! {
    sqlite: with_sqlite,
    clickhouse_node: with_one_node,
    clickhouse_shards: with_two_shards,
}
