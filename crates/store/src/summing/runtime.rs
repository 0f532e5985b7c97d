//! Fewer collections and readings of one JVM. Counts, sums and the highest values stay exact.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use jetlag_profile::{Collection, Counter, Nanos, Pause, Reading, Runtime, Timestamp};

/// Pauses that agree in this many leading bits become one, which moves a percentile by at most 3%.
const PAUSE_BITS: u32 = 6;

/// Leaves each `step` one reading of each counter, and one collection of each collector and cause.
pub fn thin(runtime: &mut Runtime, step: Nanos) {
    for (counter, readings) in &mut runtime.counters {
        readings.sort_by_key(|reading| reading.time);
        let steps = readings.chunk_by(|one, next| one.time.floor(step) == next.time.floor(step));
        *readings = steps.map(|readings| representative(counter, readings)).collect();
    }

    let mut phases: HashMap<u64, Vec<Pause>> = HashMap::new();
    runtime.pauses.drain(..).for_each(|pause| phases.entry(pause.gc_id).or_default().push(pause));
    let mut groups: BTreeMap<(Timestamp, String, String), Vec<Collection>> = BTreeMap::new();
    for each in runtime.collections.drain(..) {
        groups
            .entry((each.time.floor(step), each.collector.clone(), each.cause.clone()))
            .or_default()
            .push(each);
    }
    for members in groups.into_values() {
        let Some(longest) = members.iter().max_by_key(|each| each.longest_pause) else { continue };
        let own = |each: &Collection| {
            let Collection { jvm, gc_id, time, longest_pause: duration, .. } = *each;
            phases.remove(&gc_id).unwrap_or(vec![Pause { jvm, gc_id, time, duration, count: 1 }])
        };
        let mut pauses: Vec<Pause> = members.iter().flat_map(own).collect();
        pauses.sort_by_key(|pause| pause.duration);
        for alike in pauses.chunk_by(|one, next| leading_bits(one.duration) == leading_bits(next.duration)) {
            let count = alike.iter().map(|pause| pause.count).sum();
            runtime.pauses.push(Pause {
                gc_id: longest.gc_id,
                time: longest.time,
                count,
                ..alike[alike.len() - 1]
            });
        }
        runtime.collections.push(Collection {
            count: members.iter().map(|each| each.count).sum(),
            total_pause: Nanos(members.iter().map(|each| each.total_pause.0).fold(0, u64::saturating_add)),
            ..longest.clone()
        });
    }
    // Their collections are in a later batch.
    runtime.pauses.extend(phases.into_values().flatten());
}

/// The sum of an amount, the mean of a share, the last check, and the highest of anything else.
fn representative(counter: &Counter, readings: &[Reading]) -> Reading {
    if *counter == Counter::DEADLOCK_CHECK {
        return readings[readings.len() - 1];
    }
    if counter.is_amount() {
        return Reading {
            value: readings.iter().map(|reading| reading.value).sum(),
            ..readings[readings.len() - 1]
        };
    }
    if [Counter::JVM_CPU, Counter::MACHINE_CPU, Counter::CONTAINER_THROTTLING].contains(counter) {
        let value = readings.iter().map(|reading| reading.value).sum::<f64>() / readings.len() as f64;
        return Reading { value, ..readings[readings.len() / 2] };
    }
    readings
        .iter()
        .copied()
        .fold(readings[0], |highest, next| if next.value > highest.value { next } else { highest })
}

fn leading_bits(duration: Nanos) -> u64 {
    let dropped = (u64::BITS - duration.0.leading_zeros()).saturating_sub(PAUSE_BITS);
    duration.0 >> dropped << dropped
}
