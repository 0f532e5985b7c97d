//! Targets, statuses and outcomes.

use jetlag_batch::{Loss, Outcome, Reason, Scope, Status};
use jetlag_profile::{Nanos, TimeRange};
use jetlag_store::{Batch, Entry, Origin, ReadScope, TargetId};

use crate::WithStore;
use crate::model::*;

const HOUR: TimeRange =
    TimeRange { start: START, end: jetlag_profile::Timestamp(START.0 + Nanos::HOUR.0 as i64) };

fn turned_away(batch: &Batch) -> Entry {
    let (origin, reason) = (Origin::of(&batch.envelope), "the disk is full".into());
    Entry {
        origin,
        time: batch.received,
        outcome: Outcome::Retryable,
        reason,
        batches: 1,
        covers: batch.range(),
    }
}

pub fn a_gap_closes_when_its_batch_is_stored_after_all(with: WithStore) {
    with(FOREVER, &|store| {
        let (all, pod, later) =
            (ReadScope::default(), target("shop", "cart-1"), START.plus(Nanos::MINUTE.times(40)));
        let gaps = || {
            Vec::from_iter(
                store.gaps(&all, HOUR).unwrap().into_iter().map(|gap| (gap.outcome, gap.range.start)),
            )
        };
        let refusal = turned_away(&batch(&pod, START));
        store.log(&[refusal.clone(), refusal.clone()]).unwrap();
        assert_eq!(gaps(), [(Outcome::Retryable, START)]);
        store.put(batch(&pod, START)).unwrap();
        store.log(&[refusal]).unwrap();
        assert_eq!(gaps(), []);

        let mut report = empty_batch("report", &pod, later);
        report.envelope.losses.push(Loss {
            outcome: Outcome::Dropped,
            batches: 4,
            from: START.plus(LENGTH),
            to: later,
            reason: "no room".into(),
        });
        store.put(report).unwrap();
        assert_eq!(gaps(), [(Outcome::Dropped, START.plus(LENGTH))]);
        let mut tallies = Vec::from_iter(
            store
                .tallies(&all, HOUR, 2)
                .unwrap()
                .into_iter()
                .map(|tally| (tally.part, tally.outcome, tally.batches)),
        );
        tallies.sort();
        assert_eq!(
            tallies,
            [
                (0, Outcome::Accepted, 1),
                (0, Outcome::Retryable, 3),
                (1, Outcome::Accepted, 1),
                (1, Outcome::Dropped, 4)
            ]
        );
    });
}

pub fn a_reader_sees_its_namespaces_alone(with: WithStore) {
    with(FOREVER, &|store| {
        for namespace in ["shop", "bank' OR 1=1 --"] {
            let mut pod = target(namespace, "cart-1");
            pod.labels.insert("version".into(), namespace.into());
            let mut first = batch(&pod, START);
            first.envelope.collector = Some(format!("node of {namespace}"));
            store.put(first).unwrap();
            store.log(&[turned_away(&batch(&pod, START.plus(LENGTH)))]).unwrap();
        }
        let seen = |readable: ReadScope| {
            let counts =
                [store.gaps(&readable, HOUR).unwrap().len(), store.collectors(&readable).unwrap().len()];
            (
                store.targets(&readable).unwrap().len(),
                store.tallies(&readable, HOUR, 1).unwrap().len() / 2,
                counts,
            )
        };
        let scoped = |namespace: &str| Scope { namespace: Some(namespace.into()), ..Scope::default() };
        let shop = Some(vec!["shop".to_owned()]);
        assert_eq!(seen(ReadScope::default()), (2, 2, [2, 2]));
        assert_eq!(seen(ReadScope { scope: Scope::default(), namespaces: shop.clone() }), (1, 1, [1, 1]));
        assert_eq!(seen(ReadScope { scope: scoped("bank' OR 1=1 --"), namespaces: None }), (1, 1, [1, 1]));
        assert_eq!(seen(ReadScope { scope: scoped("bank' OR 1=1 --"), namespaces: shop }), (0, 0, [0, 0]));
        let labelled = Scope { label: vec!["version=shop".parse().unwrap()], ..Scope::default() };
        assert_eq!(seen(ReadScope { scope: labelled, namespaces: None }).0, 1);
    });
}

pub fn a_repeated_status_is_one_entry_of_the_history(with: WithStore) {
    with(FOREVER, &|store| {
        let (pod, minute) = (target("shop", "cart-1"), |count: u64| START.plus(Nanos::MINUTE.times(count)));
        let status = |reason: Reason, since: u64, seen: u64| Status::new(reason, minute(since), minute(seen));
        let sent = [(Reason::Accepted, 2, 9), (Reason::StartupDelay, 0, 1), (Reason::Accepted, 2, 3)];
        for (reason, since, seen) in sent {
            let mut batch = empty_batch(&seen.to_string(), &pod, minute(10));
            batch.envelope.status = Some(status(reason, since, seen));
            store.put(batch).unwrap();
        }
        let history = |until: u64| store.statuses(&[TargetId::of(&pod)], minute(until)).unwrap().remove(0);
        assert_eq!(history(10), [status(Reason::Accepted, 2, 9), status(Reason::StartupDelay, 0, 1)]);
        assert_eq!(history(2), [status(Reason::StartupDelay, 0, 1)]);
        let known = store.targets(&ReadScope::default()).unwrap().remove(0);
        assert_eq!((known.known.start, known.known.contains(minute(9)), known.recorded), (START, true, None));
    });
}
