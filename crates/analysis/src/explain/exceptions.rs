//! `exception_storm`: exceptions on the ordinary path.

use jetlag_profile::{Counter, JvmId, Kind, Reading, Sample, Track};

use super::Verdict;
use super::blame::MethodCost;
use super::context::{ALLOC, CPU, Context};
use super::draft::{Draft, Reach, link_to};
use crate::base::stack_facts::{flag, is_throwable};
use crate::format::{count, duration};
use crate::views::FindingKind::{AllocationPressure, CpuHotspot, ExceptionStorm, GcPauses};
use crate::views::Trust;

const THROWN: Track = Track::Kind(Kind::Exception);

const LEAST_A_SECOND: f64 = 500.0;
const LEAST_COUNT: f64 = 2_000.0;
/// About what it takes to fill in a short stack and unwind it.
const NANOS_EACH: f64 = 3_000.0;
/// In exceptions' constructors, for recordings that do not count them.
const LEAST_CORES: f64 = 0.05;

/// By the JVM's running count, or else by its events. The count has each `Error` twice: its constructor and that of
/// `Throwable` each report it.
fn created(context: &Context, jvm: JvmId) -> f64 {
    let mut events = 0.0;
    context
        .for_each(THROWN, |row| events += if context.jvm_of(row) == jvm { row.weight as f64 } else { 0.0 });
    let readings = context.readings(&Counter::THROWABLES, jvm);
    let counted: f64 = readings.windows(2).map(|pair| (pair[1].value - pair[0].value).max(0.0)).sum();
    let errors = context.readings(&Counter::NEW_ERRORS, jvm);
    let is_counted = |errors: &&Reading| {
        readings.first().is_some_and(|first| first.time < errors.time)
            && readings.last().is_some_and(|last| errors.time <= last.time)
    };
    let counted_errors: f64 = errors.iter().filter(is_counted).map(|errors| errors.value).sum();
    (counted - counted_errors).max(events)
}

fn throwers(context: &Context, track: Track) -> impl Iterator<Item = MethodCost> {
    let throws = |row: &Sample| {
        track == THROWN
            || context.stacks.of(row.stack).has(flag::THROWS)
            || is_throwable(&context.profile.symbols.strings[context.profile.attributes_of(row).subject])
    };
    context
        .blame(track, |row| if throws(row) { row.weight } else { 0 })
        .into_iter()
        .filter(|each| each.method.is_some())
}

pub fn find(context: &Context) -> Verdict {
    let counts = context.jvms().map(|jvm| (jvm, created(context, jvm)));
    let storm =
        counts.filter(|(jvm, count)| *count >= LEAST_COUNT.max(LEAST_A_SECOND * context.seconds(*jvm)));
    let storm = storm.max_by(|one, other| one.1.total_cmp(&other.1));
    let draft = |cost: u64| {
        Draft::new(ExceptionStorm, "Exception storm", cost, link_to(CPU))
            .advice("Check for the condition instead of catching it. If these are real failures, find what is failing.")
            .causes(&[CpuHotspot, AllocationPressure, GcPauses], Reach::Around { most_ns: cost.saturating_mul(20) })
    };
    let Some((jvm, created)) = storm else {
        let is_counted = context.has_readings(&Counter::THROWABLES) || context.has(THROWN);
        return match throwers(context, CPU)
            .find(|each| context.has(CPU) && each.occupies(context, LEAST_CORES))
        {
            Some(thrower) => Ok(vec![
                draft(thrower.weight)
                    .blaming(context, &thrower)
                    .detail(format!("Creating exceptions took {} of CPU time.", duration(thrower.weight))),
            ]),
            None if is_counted => Ok(Vec::new()),
            None => Err("Exceptions were not counted. `jetlag record` counts them."),
        };
    };
    let thrower = [THROWN, ALLOC, CPU]
        .into_iter()
        .flat_map(|track| throwers(context, track))
        .find(|each| each.is_in(jvm));
    if thrower.is_none() && context.is_filtered() {
        return Ok(Vec::new());
    }
    let rate = count((created / context.seconds(jvm)) as u64);
    let draft = draft((created * NANOS_EACH) as u64)
        .detail(format!("The JVM created {} exceptions, or {rate} a second.", count(created as u64)));
    let draft = match thrower {
        Some(thrower) => {
            let mut classes = thrower
                .subjects
                .ranked()
                .into_iter()
                .map(|(class, _)| &*context.profile.symbols.strings[class]);
            let mut draft = draft.blaming(context, &thrower);
            draft.finding.link = link_to(thrower.track);
            draft.with(classes.find(|class| is_throwable(class)), |draft, class| {
                draft.detail(format!("Here most are `{class}`."))
            })
        }
        None => draft
            .with(context.cpu.iter().find(|user| user.is_in(jvm)), |draft, user| draft.blaming(context, user))
            .trust(Trust::Low, "No sample caught one being created, so a method is only the busiest one."),
    };
    Ok(vec![draft.in_jvm(context, jvm)])
}
