//! What only a store that several servers share must do.

#[path = "../../../../tests/e2e/support/clickhouse.rs"]
mod shards;

use std::sync::Barrier;

use jetlag_batch::{Loss, Outcome, Reason, Status};
use jetlag_profile::{Nanos, TimeRange, Timestamp};
use jetlag_store::*;

use self::shards::Shards;
use crate::model::*;

const LATER: Timestamp = Timestamp(START.0 + 2 * Nanos::DAY.0 as i64);

fn address(shards: &Shards, database: &str) -> Address {
    Address::new(&[shards.url(0), shards.url(1)], Some("test"), database).unwrap()
}

fn open(shards: &Shards, database: &str, retention: Nanos) -> Result<Store> {
    Store::clickhouse(address(shards, database), Some(retention), QUIET)
}

pub fn with_one_node(retention: Nanos, test: &dyn Fn(&Store)) {
    let shards = Shards::shared();
    let address = Address::new(&[shards.url(0)], None, &Shards::new_database()).unwrap();
    test(&Store::clickhouse(address, Some(retention), QUIET).unwrap());
}

pub fn with_two_shards(retention: Nanos, test: &dyn Fn(&Store)) {
    let shards = Shards::shared();
    test(&open(&shards, &Shards::new_database(), retention).unwrap());
}

/// Of the Pods, which are in order, at each of the times.
fn assert_holds(store: &Store, pods: &[&str], starts: &[Timestamp]) {
    let mut expected = Totals::new();
    for (jvm, pod) in pods.iter().enumerate() {
        let batches = starts.iter().map(|start| batch(&target("shop", pod), *start));
        batches.for_each(|batch| add_totals(&mut expected, &batch.profile, jvm, TimeRange::ALL));
    }
    for grain in [Grain::Events, Grain::Totals, Grain::Chart(Nanos::HOUR)] {
        let profile = read(store, TimeRange::ALL, grain);
        assert!(totals(&profile, TimeRange::ALL) == expected, "{grain:?}");
        assert_eq!(profile.provenance.chunks as usize, pods.len() * starts.len());
    }
}

fn starts(numbers: std::ops::Range<u64>) -> Vec<Timestamp> {
    numbers.map(|number| START.plus(LENGTH.times(number))).collect()
}

fn at_once<T: Send>(work: impl Fn(usize) -> T + Sync) -> [T; 2] {
    let (barrier, work) = (&Barrier::new(2), &work);
    std::thread::scope(|scope| {
        let threads = [0, 1].map(|number| scope.spawn(move || (barrier.wait(), work(number)).1));
        threads.map(|thread| thread.join().unwrap())
    })
}

#[test]
fn two_servers_that_start_store_and_sum_at_once_count_each_batch_once() {
    let (shards, database) = (Shards::shared(), Shards::new_database());
    let servers = at_once(|_| open(&shards, &database, Nanos::DAY.times(7)).unwrap());
    let (pod, mut times, mut races) = (target("shop", "cart-1"), Vec::new(), 0);
    while races < 4 {
        let start = START.plus(LENGTH.times(times.len() as u64));
        let puts = at_once(|server| servers[server].put(batch(&pod, start)).unwrap());
        races += usize::from(puts == [Put::Stored; 2]);
        times.push(start);
    }
    assert_holds(&servers[0], &["cart-1"], &times);
    at_once(|server| keep_up(&servers[server], LATER));
    assert_holds(&servers[1], &["cart-1"], &times);
    let tallies =
        servers[0].tallies(&ReadScope::default(), TimeRange { start: START, end: LATER }, 1).unwrap();
    assert_eq!(tallies.iter().map(|tally| tally.batches).sum::<u64>(), times.len() as u64);
}

#[test]
fn a_late_batch_is_seen_at_once_and_then_summed_with_the_rest() {
    let (shards, database) = (Shards::shared(), Shards::new_database());
    let [one, other] = [(); 2].map(|()| open(&shards, &database, FOREVER).unwrap());
    let (pod, times) = (target("shop", "cart-1"), [starts(0..3), starts(40..43), starts(240..243)].concat());
    times[1..].iter().for_each(|start| _ = one.put(batch(&pod, *start)).unwrap());
    keep_up(&one, LATER);
    other.put(batch(&pod, times[0])).unwrap();
    assert_holds(&one, &["cart-1"], &times);

    keep_up(&one, LATER);
    let expected = totals(&read(&one, TimeRange::ALL, Grain::Events), TimeRange::ALL);
    // The day's rollup alone must answer now, and a view that needs a lost blob must fail.
    let remove = format!("DELETE FROM `{database}`.blobs WHERE tbl < 3 AND part BETWEEN 64 AND 127");
    (0..2).for_each(|shard| _ = shards.sql(shard, &remove));
    assert!(totals(&read(&other, TimeRange::ALL, Grain::Totals), TimeRange::ALL) == expected);
    let events = other.profile(&request(&other, TimeRange::ALL, Grain::Events));
    assert!(matches!(events, Err(StoreError::Incomplete)));
}

#[test]
fn with_a_shard_down_nothing_is_answered_in_half_and_afterwards_nothing_is_missing() {
    let (mut shards, pods) = (Shards::start(), ["cart-1", "cart-2", "cart-3", "cart-4", "cart-5"]);
    let store = open(&shards, "jetlag", FOREVER).unwrap();
    let put_all = |start: Timestamp| pods.map(|pod| store.put(batch(&target("shop", pod), start)));
    assert!(put_all(START).iter().all(Result::is_ok));
    let targets = shards.count("SELECT uniqExact(shard) FROM jetlag.blobs");
    assert!(!targets.contains(&0) && targets[0] + targets[1] == 5, "{targets:?}");
    let totals = request(&store, TimeRange::ALL, Grain::Totals);

    shards.kill(1);
    let is_down = |error: StoreError| matches!(error, StoreError::ClickHouse(Fault::ShardDown(_)));
    assert!(put_all(START.plus(LENGTH)).into_iter().all(|put| put.is_err_and(is_down)));
    assert!(store.profile(&totals).is_err_and(is_down) && store.check().is_err_and(is_down));
    assert!(
        store.targets(&ReadScope::default()).is_err_and(is_down) && store.maintain(LATER).is_err_and(is_down)
    );
    let newcomer = open(&shards, "another", FOREVER).unwrap();

    shards.revive();
    assert!(put_all(START.plus(LENGTH)).iter().all(|put| matches!(put, Ok(Put::Stored))));
    keep_up(&store, LATER);
    assert_holds(&store, &pods, &starts(0..2));
    keep_up(&newcomer, LATER);
    newcomer.check().unwrap();
}

#[test]
fn days_past_the_retention_leave_the_disk() {
    let (shards, database) = (Shards::shared(), Shards::new_database());
    let store = open(&shards, &database, FOREVER).unwrap();
    for days in [1, 5] {
        store.put(batch(&target("shop", "cart-1"), Timestamp::now().minus(Nanos::DAY.times(days)))).unwrap();
    }
    let days = || {
        let sql = format!(
            "SELECT uniqExact(partition) FROM system.parts WHERE database = '{database}' AND active AND rows > 0"
        );
        shards.count(&sql).into_iter().max()
    };
    assert_eq!(days(), Some(2));
    let store = open(&shards, &database, Nanos::DAY.times(2)).unwrap();
    // ClickHouse would get to it by itself, in its own time.
    for (shard, table) in (0..2).flat_map(|shard| ["records", "blobs"].map(|table| (shard, table))) {
        shards.sql(shard, &format!("OPTIMIZE TABLE `{database}`.{table} FINAL"));
    }
    assert_eq!((days(), read(&store, TimeRange::ALL, Grain::Totals).provenance.chunks), (Some(1), 1));
}

#[test]
fn a_database_that_is_foreign_newer_or_laid_out_otherwise_is_refused() {
    let (shards, database) = (Shards::shared(), Shards::new_database());
    let refusal = |urls: &[usize], cluster: Option<&str>, database: &str| {
        let address =
            Address::new(&Vec::from_iter(urls.iter().map(|shard| shards.url(*shard))), cluster, database);
        Store::clickhouse(address.unwrap(), None, QUIET).err().expect("it opened").to_string()
    };
    assert!(refusal(&[0], None, "system").contains("is not Jetlag's"));
    assert!(refusal(&[0], Some("other"), &database).contains("knows no cluster other"));
    assert!(refusal(&[0, 1], None, &database).contains("lead to different nodes"));
    assert!(refusal(&[0], Some("test"), &Shards::new_database()).contains("once for each node"));
    open(&shards, &database, FOREVER).unwrap();
    assert!(refusal(&[0], None, &database).contains("Give --clickhouse-cluster test"));
    shards.sql(0, &format!("CREATE TABLE `{database}`.version_99 (mark UInt8) ENGINE = Null"));
    assert!(refusal(&[0, 1], Some("test"), &database).contains("format 99"));
}

#[test]
fn a_copy_that_is_stopped_and_run_again_has_all_once() {
    let (shards, folder, pods) =
        (Shards::shared(), tempfile::tempdir().unwrap(), ["cart-1", "cart-2", "cart-3"]);
    let database = Shards::new_database();
    let store = open(&shards, &database, FOREVER).unwrap();
    let source = Store::embedded(folder.path(), Some(FOREVER), Some(u64::MAX), QUIET).unwrap();
    let times = [starts(0..4), starts(6_000..6_004)].concat();
    for (pod, start) in pods.iter().flat_map(|pod| times.iter().map(move |start| (pod, *start))) {
        let mut batch = batch(&target("shop", pod), start);
        batch.envelope.collector = Some("node-1".into());
        batch.envelope.status = Some(Status::new(Reason::Accepted, START, start));
        let loss =
            Loss { outcome: Outcome::Dropped, batches: 2, from: start, to: start, reason: "no room".into() };
        batch.envelope.losses.extend((start == START).then_some(loss));
        source.put(batch).unwrap();
    }
    keep_up(&source, START.plus(Nanos::DAY));

    drop(source);

    let copy_with = |progress: Progress| Store::copy(folder.path(), address(&shards, &database), progress);
    let has_batches = || read(&store, TimeRange::ALL, Grain::Events).provenance.chunks > 0;
    let stop = |_: &str, _, _| _ = has_batches().then(|| std::panic::resume_unwind(Box::new(())));
    let stopped = std::thread::scope(|scope| scope.spawn(|| copy_with(&stop)).join());
    assert!(stopped.is_err());
    assert_holds(&store, &pods, &times[4..]);
    let copy = || copy_with(QUIET).map(|copied| (copied.batches, copied.skipped)).unwrap();
    assert_eq!([copy(), copy()], [(12, 12), (0, 24)]);
    assert_eq!(store.put(batch(&target("shop", "cart-1"), START)).unwrap(), Put::Duplicate);
    keep_up(&store, LATER);
    assert_holds(&store, &pods, &times);

    let log = |store: &Store| {
        let (all, range) = (ReadScope::default(), TimeRange { start: START, end: LATER });
        let (targets, mut tallies) = (store.targets(&all).unwrap(), store.tallies(&all, range, 2).unwrap());
        tallies.sort_by_key(|tally| (tally.part, tally.outcome));
        let mut gaps = store.gaps(&all, range).unwrap();
        gaps.sort_by_key(|gap| gap.pod.clone());
        let statuses = store.statuses(&Vec::from_iter(targets.iter().map(|known| known.id)), LATER).unwrap();
        (targets, statuses, tallies, gaps, store.collectors(&all).unwrap())
    };
    assert_eq!(log(&store), log(&Store::embedded(folder.path(), None, None, QUIET).unwrap()));
}

#[test]
fn a_batch_that_was_sent_to_both_stores_is_not_copied() {
    let (shards, folder) = (Shards::shared(), tempfile::tempdir().unwrap());
    let database = Shards::new_database();
    let store = open(&shards, &database, FOREVER).unwrap();
    let (source, pod) = (
        Store::embedded(folder.path(), Some(FOREVER), Some(u64::MAX), QUIET).unwrap(),
        target("shop", "cart-1"),
    );
    starts(0..2).into_iter().for_each(|start| _ = source.put(batch(&pod, start)).unwrap());
    starts(1..3).into_iter().for_each(|start| _ = store.put(batch(&pod, start)).unwrap());
    drop(source);
    Store::copy(folder.path(), address(&shards, &database), QUIET).unwrap();
    assert_holds(&store, &["cart-1"], &starts(0..3));
}
