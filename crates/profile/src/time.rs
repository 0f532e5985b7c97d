//! Instants, durations and ranges.

use std::fmt;
use std::str::FromStr;

use jiff::{SignedDuration, Span, SpanRelativeTo};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::ToSchema;

/// An instant: Unix nanoseconds in the model and in binary formats, RFC 3339 in JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Timestamp(pub i64);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub struct Nanos(pub u64);

impl Nanos {
    pub const MILLISECOND: Self = Self(1_000_000);
    pub const SECOND: Self = Self(1_000_000_000);
    pub const MINUTE: Self = Self::SECOND.times(60);
    pub const HOUR: Self = Self::MINUTE.times(60);
    pub const DAY: Self = Self::HOUR.times(24);

    pub const fn times(self, factor: u64) -> Self {
        Self(self.0.saturating_mul(factor))
    }
}

impl Timestamp {
    pub const MIN: Self = Self(i64::MIN);
    pub const MAX: Self = Self(i64::MAX);

    pub fn now() -> Self {
        Self::saturating(jiff::Timestamp::now().as_nanosecond())
    }

    fn saturating(nanos: i128) -> Self {
        Self(nanos.clamp(i64::MIN.into(), i64::MAX.into()) as i64)
    }

    #[inline]
    pub fn minus(self, duration: Nanos) -> Self {
        Self(self.0.saturating_sub_unsigned(duration.0))
    }

    /// The last multiple of `step` since 1970 that is not later.
    #[inline]
    pub fn floor(self, step: Nanos) -> Self {
        Self(self.0.saturating_sub(self.0.rem_euclid(step.0 as i64)))
    }

    #[inline]
    pub fn plus(self, duration: Nanos) -> Self {
        Self(self.0.saturating_add_unsigned(duration.0))
    }

    /// Zero when `earlier` is later.
    #[inline]
    pub fn since(self, earlier: Self) -> Nanos {
        Nanos(if self > earlier { self.0.abs_diff(earlier.0) } else { 0 })
    }

    pub fn distance(self, other: Self) -> Nanos {
        Nanos(self.0.abs_diff(other.0))
    }
}

/// RFC 3339. A precision, as in `{:.3}`, sets the digits of the second.
impl fmt::Display for Timestamp {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        jiff::Timestamp::from_nanosecond(self.0.into()).map_err(|_| fmt::Error)?.fmt(formatter)
    }
}

impl Serialize for Timestamp {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if serializer.is_human_readable() {
            serializer.collect_str(self)
        } else {
            self.0.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Timestamp {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        if deserializer.is_human_readable() {
            Ok(Self::saturating(jiff::Timestamp::deserialize(deserializer)?.as_nanosecond()))
        } else {
            i64::deserialize(deserializer).map(Self)
        }
    }
}

/// From `start` up to, and not including, `end`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub struct TimeRange {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl TimeRange {
    pub const ALL: Self = Self { start: Timestamp::MIN, end: Timestamp::MAX };

    /// The shortest range that holds `time`.
    pub fn instant(time: Timestamp) -> Self {
        Self { start: time, end: time.plus(Nanos(1)) }
    }

    #[inline]
    pub fn duration(&self) -> Nanos {
        self.end.since(self.start)
    }

    #[inline]
    pub fn contains(&self, time: Timestamp) -> bool {
        self.start <= time && time < self.end
    }

    /// The part of `self` inside `bounds`, or an empty range at their nearer edge.
    #[inline]
    pub fn held_to(&self, bounds: Self) -> Self {
        let hold = |time: Timestamp| time.max(bounds.start).min(bounds.end);
        Self { start: hold(self.start), end: hold(self.end) }
    }

    pub fn overlaps(&self, other: Self) -> bool {
        self.start <= other.end && other.start <= self.end
    }

    /// They share most of the shorter one's time, and not only a seam.
    pub fn runs_with(&self, other: Self) -> bool {
        self.held_to(other).duration().0 > self.duration().min(other.duration()).0 / 2
    }

    /// The parts of `self` that lie outside `union`, as [`TimeRange::union`] gives it.
    pub fn without(&self, union: &[Self]) -> Vec<Self> {
        let starts = [Timestamp::MIN].into_iter().chain(union.iter().map(|range| range.end));
        let ends = union.iter().map(|range| range.start).chain([Timestamp::MAX]);
        let between = starts.zip(ends).map(|(start, end)| Self { start, end }.held_to(*self));
        between.filter(|part| part.start < part.end).collect()
    }

    pub fn hull(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }

    /// Chunks follow each other to the nanosecond, but their clocks are read anew for each.
    pub const SEAM: Nanos = Nanos::MILLISECOND.times(100);

    /// The [`Self::union`] of chunks' times, without the seams between them.
    pub fn joined(ranges: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut ranges = Self::union(ranges);
        ranges.dedup_by(|later, earlier| {
            let follows = later.start <= earlier.end.plus(Self::SEAM);
            if follows {
                earlier.end = later.end;
            }
            follows
        });
        ranges
    }

    /// The same time as `ranges`, in order and without overlaps.
    pub fn union(ranges: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut ranges: Vec<Self> = ranges.into_iter().collect();
        ranges.sort_unstable();
        ranges.dedup_by(|later, earlier| {
            let joins = later.start <= earlier.end;
            if joins {
                earlier.end = earlier.end.max(later.end);
            }
            joins
        });
        ranges
    }

    /// How much of `self` lies in `union`, as [`TimeRange::union`] gives it.
    pub fn covered_by(&self, union: &[Self]) -> Nanos {
        let first = union.partition_point(|range| range.end <= self.start);
        let touching = union[first..].iter().take_while(|range| range.start < self.end);
        Nanos(touching.map(|range| self.held_to(*range).duration().0).sum())
    }
}

/// A time as a user writes it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "String", into = "String")]
pub enum TimeSpec {
    At(Timestamp),
    /// From the start of the recording.
    Offset(Nanos),
}

impl TimeSpec {
    pub fn resolve(self, recording_start: Timestamp) -> Timestamp {
        match self {
            Self::At(time) => time,
            Self::Offset(offset) => recording_start.plus(offset),
        }
    }
}

impl FromStr for TimeSpec {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let at = |nanos: i128| Self::At(Timestamp::saturating(nanos));
        if let Ok(instant) = text.parse::<jiff::Timestamp>() {
            return Ok(at(instant.as_nanosecond()));
        }
        let span = if text == "0" { Ok(Span::new()) } else { text.parse::<Span>() };
        match span.and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours())) {
            Ok(ago) if ago < SignedDuration::ZERO => {
                Ok(at(jiff::Timestamp::now().as_nanosecond() + ago.as_nanos()))
            }
            Ok(offset) => Ok(Self::Offset(Nanos(offset.as_nanos().try_into().unwrap_or(u64::MAX)))),
            Err(_) => Err(format!(
                "{text:?} is not a time. Write an instant with its zone (2025-03-01T14:30:00Z), \
                 an offset into the recording (30s, 2m10s) or a time ago (-15m)"
            )),
        }
    }
}

impl From<TimeSpec> for String {
    fn from(time: TimeSpec) -> Self {
        match time {
            TimeSpec::At(time) => time.to_string(),
            TimeSpec::Offset(Nanos(nanos)) => {
                format!("{}.{:09}s", nanos / Nanos::SECOND.0, nanos % Nanos::SECOND.0)
            }
        }
    }
}

impl TryFrom<String> for TimeSpec {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn range(start: i64, end: i64) -> TimeRange {
        TimeRange { start: Timestamp(start), end: Timestamp(end) }
    }

    #[test]
    fn times_are_instants_offsets_or_ago() {
        assert_eq!("1970-01-01T01:00:01.5+01:00".parse(), Ok(TimeSpec::At(Timestamp(1_500_000_000))));
        assert_eq!("1m2.5s".parse(), Ok(TimeSpec::Offset(Nanos(62_500_000_000))));
        assert_eq!("0".parse(), Ok(TimeSpec::Offset(Nanos(0))));
        let Ok(TimeSpec::At(yesterday)) = "-1d".parse() else { panic!("not an instant") };
        assert_eq!(Timestamp::now().since(yesterday).0 / Nanos::HOUR.0, 24);
        for time in [TimeSpec::At(yesterday), TimeSpec::Offset(Nanos(62_000_000_007))] {
            assert_eq!(String::from(time).parse(), Ok(time));
        }
        for ambiguous in ["30", "2025-03-01T14:30:00", "soon"] {
            assert!(ambiguous.parse::<TimeSpec>().unwrap_err().contains("30s"));
        }
    }

    #[test]
    fn a_union_counts_shared_time_once() {
        let union = TimeRange::union([range(20, 30), range(0, 10), range(5, 12), range(6, 7)]);
        assert_eq!(union, [range(0, 12), range(20, 30)]);
        assert_eq!(range(10, 25).covered_by(&union), Nanos(7));
        assert_eq!(range(10, 35).without(&union), [range(12, 20), range(30, 35)]);
    }
}
