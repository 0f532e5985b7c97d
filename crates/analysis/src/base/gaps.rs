//! The times for which a JVM has no samples because nothing was taking them.

use jetlag_profile::{Id, Kind, Nanos, Profile, TimeRange, Track};

use crate::format::{counted, duration, percent, share};

/// A shorter break is a recorder's restart.
const SHORTEST: Nanos = Nanos::SECOND.times(2);
/// Recorders start one after another, which a busy machine draws out.
const LONGEST_START: Nanos = Nanos::SECOND.times(10);

#[derive(Clone, Copy, PartialEq)]
pub enum Expected {
    /// While anything was recording the JVM.
    WhileRecorded,
    /// From the JVM's first data to its last.
    Throughout,
}

pub struct Gaps {
    count: u64,
    longest: TimeRange,
    missing: Nanos,
    expected: Nanos,
}

impl Gaps {
    pub fn find(profile: &Profile, track: Track, range: TimeRange, when: Expected) -> Option<Self> {
        let is_sampled = matches!(track, Track::Kind(Kind::Cpu | Kind::Wall));
        let mut on: Vec<Vec<TimeRange>> = vec![Vec::new(); profile.jvms.len()];
        for series in profile.track(track) {
            on.get_mut(series.source.jvm.index())?.push(series.source.range);
        }
        if on.iter().all(Vec::is_empty) {
            return None;
        }
        let (mut gaps, mut expected) = (Vec::new(), 0u64);
        for (jvm, on) in profile.jvms.iter().zip(on) {
            let life = jvm.range();
            // Only our agent stops by itself. Other recorders last as long as their chunks, whose clocks may be off.
            let may_stop = is_sampled && (jvm.facts.agent.is_some() || on.is_empty());
            let on = if may_stop { TimeRange::union(on) } else { jvm.recorded.clone() };
            let is_start =
                |gap: &TimeRange| !on.is_empty() && gap.start == life.start && gap.duration() < LONGEST_START;
            let stretches = if when == Expected::Throughout { &[life][..] } else { &jvm.recorded };
            for stretch in stretches {
                expected = expected.saturating_add(stretch.held_to(range).duration().0);
                let long = outside(*stretch, &on).filter(|gap| gap.duration() >= SHORTEST && !is_start(gap));
                gaps.extend(long.map(|gap| gap.held_to(range)).filter(|gap| gap.duration() > Nanos(0)));
            }
        }
        Some(Self {
            count: gaps.len() as u64,
            longest: *gaps.iter().max_by_key(|gap| (gap.duration(), gap.start))?,
            missing: Nanos(gaps.iter().map(|gap| gap.duration().0).fold(0, u64::saturating_add)),
            expected: Nanos(expected),
        })
    }

    pub fn share(&self) -> f64 {
        share(self.missing.0, self.expected.0)
    }

    pub fn describe(&self) -> String {
        format!(
            "Nothing was sampled for {} of {} ({}), so totals are too low. {} {} from {:.0}.",
            duration(self.missing.0),
            duration(self.expected.0),
            percent(self.share()),
            match self.count {
                1 => "The gap lasts".to_owned(),
                count => format!("The longest of {} lasts", counted(count, "gap")),
            },
            duration(self.longest.duration().0),
            self.longest.start
        )
    }
}

/// The parts of `whole` that are not in `union`, as [`TimeRange::union`] gives it.
fn outside(whole: TimeRange, union: &[TimeRange]) -> impl Iterator<Item = TimeRange> {
    let first = union.partition_point(|range| range.end <= whole.start);
    let inside = union[first..].iter().take_while(move |range| range.start < whole.end);
    let starts = [whole.start].into_iter().chain(inside.clone().map(|range| range.end));
    let ends = inside.map(|range| range.start).chain([whole.end]);
    starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| TimeRange { start, end })
}
