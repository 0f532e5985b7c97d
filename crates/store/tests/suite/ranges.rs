//! Wide ranges, which rollups answer.

use std::cell::Cell;

use fastrand::Rng;
use jetlag_profile::{Nanos, TimeRange, Timestamp};
use jetlag_store::{Grain, Limits, Request, Store, StoreError};

use crate::WithStore;
use crate::model::*;

const LATER: Timestamp = Timestamp(START.0 + 5 * Nanos::DAY.0 as i64);

pub fn totals_are_exact_at_any_grain_whenever_rollups_are_made(with: WithStore) {
    let seeds = Cell::new(if std::env::var_os("JETLAG_FULL").is_some() { 40 } else { 3 });
    for seed in (0..).take_while(|seed| *seed < seeds.get()) {
        with(FOREVER, &|store| {
            // A seed takes a shared store half a minute.
            if store.shelf().is_some() {
                seeds.set(seeds.get().min(4));
            }
            let (mut random, pods) =
                (Rng::with_seed(seed), ["cart-1", "cart-2"].map(|pod| target("shop", pod)));
            // Clusters within ten minutes, an hour and three days, so that every level has rollups.
            let mut time = |_| {
                let slots =
                    [random.u64(..3) * 5_760, random.u64(..3) * 240, random.u64(..3) * 40, random.u64(..40)];
                (random.usize(..2), START.plus(LENGTH.times(slots.into_iter().sum())))
            };
            let mut arrivals: Vec<(usize, Timestamp)> = (0..share_of(200, store)).map(&mut time).collect();
            arrivals.sort();
            arrivals.dedup();
            random.shuffle(&mut arrivals);
            pods.iter().for_each(|pod| _ = store.put(empty_batch(&pod.pod, pod, START)).unwrap());
            let mut sent = Vec::new();
            for (pod, start) in arrivals {
                store.put(batch(&pods[pod], start)).unwrap();
                sent.push((pod, batch(&pods[pod], start).profile));
                if random.u8(..30) == 0 {
                    keep_up(store, LATER);
                } else if random.u8(..8) == 0 {
                    // Each edge lies in a batch, or beyond all.
                    let mut edges = [START.minus(Nanos::DAY), LATER].map(|far| {
                        let near = sent[random.usize(..sent.len())]
                            .1
                            .range()
                            .start
                            .plus(Nanos(random.u64(..LENGTH.0)));
                        if random.u8(..4) == 0 { far } else { near }
                    });
                    edges.sort();
                    let (range, mut expected) = (TimeRange { start: edges[0], end: edges[1] }, Totals::new());
                    sent.iter().for_each(|(pod, profile)| add_totals(&mut expected, profile, *pod, range));
                    for grain in [Grain::Events, Grain::Totals, Grain::Chart(Nanos::MINUTE)] {
                        assert!(
                            totals(&read(store, range, grain), range) == expected,
                            "seed {seed}, {grain:?}, {range:?}"
                        );
                    }
                    let sum = |totals: Totals| totals.values().map(|(weight, _)| weight).sum::<u64>();
                    let figures = read(store, range, Grain::Figures(Nanos::HOUR));
                    assert_eq!(sum(totals(&figures, range)), sum(expected), "seed {seed}, {range:?}");
                }
            }
            keep_up(store, LATER);
            let weight = |grain: Grain| {
                totals(&read(store, TimeRange::ALL, grain), TimeRange::ALL)
                    .values()
                    .map(|(weight, _)| weight)
                    .sum::<u64>()
            };
            for step in [Nanos::SECOND, Nanos::MINUTE.times(2), Nanos::HOUR] {
                assert_eq!(weight(Grain::Outline(step)), weight(Grain::Events));
            }
        });
    }
}

/// Up to two hours around midnight.
fn filled(store: &dyn Store) -> TimeRange {
    let half = LENGTH.times(share_of(240, store));
    TimeRange { start: START.minus(half), end: START.plus(half) }
}

/// Without a gap.
fn fill(store: &dyn Store) -> TimeRange {
    let start = filled(store).start;
    (0..share_of(480, store)).for_each(|number| {
        _ = store.put(batch(&target("shop", "cart-1"), start.plus(LENGTH.times(number)))).unwrap()
    });
    keep_up(store, LATER);
    TimeRange { start: START.minus(Nanos::DAY.times(3)), end: LATER }
}

pub fn collections_keep_their_count_and_pauses_over_a_wide_range(with: WithStore) {
    with(FOREVER, &|store| {
        let range = fill(store);
        let [events, sums] = [Grain::Events, Grain::Totals].map(|grain| read(store, range, grain).runtime);
        let figures = |collections: &[jetlag_profile::Collection]| {
            let sum =
                |figure: fn(&jetlag_profile::Collection) -> u64| collections.iter().map(figure).sum::<u64>();
            (
                sum(|each| each.count),
                sum(|each| each.total_pause.0),
                collections.iter().map(|each| each.longest_pause).max(),
            )
        };
        assert_eq!(
            (events.collections.len(), figures(&sums.collections)),
            (share_of(960, store) as usize, figures(&events.collections))
        );
        assert!(sums.collections.len() < 100, "{}", sums.collections.len());

        let mut exact: Vec<u64> = events.collections.iter().map(|each| each.longest_pause.0).collect();
        let mut rough: Vec<u64> = sums
            .pauses
            .iter()
            .flat_map(|pause| std::iter::repeat_n(pause.duration.0, pause.count as usize))
            .collect();
        [&mut exact, &mut rough].into_iter().for_each(|pauses| pauses.sort_unstable());
        // The last batch of each stretch belongs to the next, and may stand alone.
        assert!(rough.len() >= exact.len() - 4, "{}", rough.len());
        let [exact, rough] = [exact, rough].map(|pauses| pauses[pauses.len() * 9 / 10] as f64);
        assert!((rough / exact - 1.0).abs() < 0.04, "{rough} for {exact}");
    });
}

pub fn a_wide_range_is_answered_from_few_rows_and_its_events_are_refused(with: WithStore) {
    with(FOREVER, &|store| {
        let range = fill(store);
        // That lets it read 8,000 rows, where the batches have 38,400, or a quarter of that.
        let limited = |grain: Grain| Request {
            limits: Limits { small: 0, events: 400 },
            ..request(store, range, grain)
        };
        let sums = store.profile(&limited(Grain::Totals)).unwrap().profile;
        assert!(sums.is_summed && row_count(&sums) < 400, "{}", row_count(&sums));
        assert_eq!(sums.jvms[0].recorded, [filled(store)]);

        let Err(StoreError::TooWide { longest }) = store.profile(&limited(Grain::Events)) else {
            panic!("not refused")
        };
        assert!(longest > Nanos(0) && longest.0 < range.duration().0 / share_of(100, store), "{longest:?}");
        let small =
            store.profile(&Request { limits: Limits::default(), ..request(store, range, Grain::Totals) });
        assert_eq!(
            small.map(|answer| (answer.profile.is_summed, row_count(&answer.profile))).unwrap(),
            (false, share_of(480, store) as usize * 80)
        );
    });
}
