//! Retention, and the embedded store's disk budget.

use jetlag_profile::{Nanos, TimeRange, Timestamp};
use jetlag_store::{Grain, ReadScope, Store};

use crate::WithStore;
use crate::model::*;

fn starts(count: u64, step: Nanos) -> impl Iterator<Item = Timestamp> {
    (0..count).map(move |number| START.plus(step.times(number)))
}

fn assert_holds(store: &Store, starts: impl Iterator<Item = Timestamp>) {
    let mut expected = Totals::new();
    starts.for_each(|start| {
        add_totals(&mut expected, &batch(&target("shop", "cart-1"), start).profile, 0, TimeRange::ALL)
    });
    assert!(!expected.is_empty());
    for grain in [Grain::Events, Grain::Totals] {
        assert!(totals(&read(store, TimeRange::ALL, grain), TimeRange::ALL) == expected, "{grain:?}");
    }
}

pub fn what_is_past_the_retention_goes_and_the_rest_stays_whole(with: WithStore) {
    with(Nanos::DAY.times(2), &|store| {
        let hourly = share_of(4, store);
        let all = || starts(48 * hourly, Nanos(Nanos::HOUR.0 / hourly));
        store.put(batch(&target("shop", "gone"), START)).unwrap();
        all().for_each(|start| _ = store.put(batch(&target("shop", "cart-1"), start)).unwrap());
        keep_up(store, START.plus(Nanos::HOUR.times(48)));
        keep_up(store, START.plus(Nanos::HOUR.times(48 + 7)));
        assert_holds(store, all().skip(7 * hourly as usize));

        let end = START.plus(Nanos::DAY.times(5));
        keep_up(store, end);
        assert_eq!(store.targets(&ReadScope::default()).unwrap(), []);
        assert_eq!(store.tallies(&ReadScope::default(), TimeRange { start: START, end }, 1).unwrap(), []);
        assert_eq!(store.usage(end).unwrap().kept_from, end.minus(Nanos::DAY.times(2)));
    });
}

#[test]
fn the_disk_budget_takes_the_oldest_batches_and_says_which() {
    const BUDGET: u64 = 1 << 20;
    let (folder, all) = (tempfile::tempdir().unwrap(), || starts(900, LENGTH));
    let store = Store::embedded(folder.path(), Some(FOREVER), Some(BUDGET), QUIET).unwrap();
    for (number, start) in all().enumerate() {
        store.put(batch(&target("shop", "cart-1"), start)).unwrap();
        if number % 50 == 49 {
            keep_up(&store, start);
        }
    }
    keep_up(&store, START);
    let usage = store.usage(START).unwrap();
    assert!(
        usage.used_bytes <= BUDGET && usage.used_bytes > BUDGET / 2 && usage.kept_from > START,
        "{usage:?}"
    );
    assert_holds(&store, all().filter(|start| start.plus(LENGTH) >= usage.kept_from));
    drop(store);
    let on_disk: u64 =
        folder.path().read_dir().unwrap().map(|file| file.unwrap().metadata().unwrap().len()).sum();
    // With the room that the log keeps.
    assert!(on_disk <= BUDGET + BUDGET / 10 + (1 << 20), "{on_disk}");
}
