//! Wide ranges, which rollups answer.

use std::cell::Cell;

use fastrand::Rng;
use jetlag_profile::{Attributes, Kind, Nanos, Profile, Sample, TimeRange, Timestamp, Track};
use jetlag_store::{Grain, Limits, Request, Store, StoreError};

use crate::WithStore;
use crate::model::*;

const LATER: Timestamp = Timestamp(START.0 + 5 * Nanos::DAY.0 as i64);

pub fn totals_are_exact_at_any_grain_whenever_rollups_are_made(with: WithStore) {
    let seeds = Cell::new(if std::env::var_os("JETLAG_FULL").is_some() { 40 } else { 3 });
    for seed in (0..).take_while(|seed| *seed < seeds.get()) {
        with(FOREVER, &|store| {
            // A seed takes a shared store half a minute.
            if store.is_shared() {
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
fn filled(store: &Store) -> TimeRange {
    let half = LENGTH.times(share_of(240, store));
    TimeRange { start: START.minus(half), end: START.plus(half) }
}

/// Without a gap.
fn fill(store: &Store) -> TimeRange {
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

pub fn trace_ids_stay_with_events_and_add_no_row_to_a_rollup(with: WithStore) {
    with(FOREVER, &|store| {
        let mut ids = 1..;
        for start in (0..8).map(|number| START.plus(LENGTH.times(number))) {
            store.put(batch(&target("plain", "cart-1"), start)).unwrap();
            let mut traced = batch(&target("plain", "cart-1"), start);
            traced.envelope.target = Some(target("traced", "cart-1"));
            let Profile { series, attributes, .. } = &mut traced.profile;
            for series in series {
                let traced =
                    |row: Sample| Attributes { trace_id: ids.next().unwrap(), ..attributes[row.attributes] };
                let mut sets = Vec::from_iter(series.samples.iter().map(traced)).into_iter();
                series.samples.set_attributes(|_| attributes.intern(sets.next().unwrap()));
            }
            store.put(traced).unwrap();
        }
        keep_up(store, LATER);
        let events = read(store, TimeRange::ALL, Grain::Events);
        let mut found = Vec::from_iter(events.attributes.iter().map(|set| set.trace_id).filter(|id| *id > 0));
        found.sort_unstable();
        assert_eq!(found, Vec::from_iter(1..ids.start));

        // The limit refuses a plan that reads as many rows as the traced batches have.
        let rows = |jvm: usize| {
            let all = request(store, TimeRange::ALL, Grain::Totals);
            let limits = Limits { small: 8 * 80 - 1, events: 0 };
            row_count(
                &store
                    .profile(&Request { targets: vec![all.targets[jvm].clone()], limits, ..all })
                    .unwrap()
                    .profile,
            )
        };
        assert_eq!(rows(1), rows(0));
    });
}

pub fn an_outline_keeps_the_innermost_frames_of_a_wait(with: WithStore) {
    let by_stack = |profile: &Profile, range: TimeRange| {
        let mut weights = std::collections::BTreeMap::<Vec<String>, u64>::new();
        let rows = profile.track(Track::Kind(Kind::Lock)).flat_map(|series| series.samples.iter());
        for row in rows.filter_map(|row| row.clipped(range)) {
            let names = profile
                .stacks
                .walk(row.stack)
                .map(|frame| profile.symbols.method_name(profile.symbols.frames[frame].method));
            *weights.entry(names.filter(|name| !name.is_empty()).collect()).or_default() += row.weight;
        }
        weights
    };
    with(FOREVER, &|store| {
        (0..4).for_each(|number| {
            _ = store.put(batch(&target("shop", "cart-1"), START.plus(LENGTH.times(number)))).unwrap()
        });
        keep_up(store, LATER);
        for range in [TimeRange::ALL, TimeRange { start: START.plus(Nanos::SECOND.times(20)), end: LATER }] {
            let [figures, events] = [Grain::Figures(Nanos::HOUR), Grain::Events]
                .map(|grain| by_stack(&read(store, range, grain), range));
            assert!(events.len() > 5);
            assert_eq!(figures, events);
        }
    });
}
