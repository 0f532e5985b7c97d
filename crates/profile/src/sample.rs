//! One row of a profile.

use crate::ids::{AttributesId, Id, StackId, ThreadId};
use crate::time::{Nanos, TimeRange, Timestamp};

/// One row. It may be an instant or a span, and may stand for many samples.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Sample {
    pub time: Timestamp,
    /// The weight is spread evenly over this long.
    pub duration: Nanos,
    pub thread: ThreadId,
    pub stack: StackId,
    /// In the kind's unit.
    pub weight: u64,
    pub count: u32,
    pub attributes: AttributesId,
}

/// A row as numbers, which is how memory and stores both keep it.
pub type Cells = [u64; Sample::COLUMNS];

impl Sample {
    pub const COLUMNS: usize = 7;
    pub const TIME: usize = 0;
    pub const DURATION: usize = 1;
    pub const THREAD: usize = 2;
    pub const STACK: usize = 3;
    /// What the weight exceeds the duration by, wrapping. For timed waits that is a constant 0.
    pub const WEIGHT: usize = 4;
    pub const ATTRIBUTES: usize = 6;

    #[inline(always)]
    pub fn cells(&self) -> Cells {
        let Self { time, duration, thread, stack, weight, count, attributes } = *self;
        let [thread, stack, attributes] =
            [thread.index() as u64, stack.index() as u64, attributes.index() as u64];
        [time.0 as u64, duration.0, thread, stack, weight.wrapping_sub(duration.0), count.into(), attributes]
    }

    #[inline(always)]
    pub fn from_cells([time, duration, thread, stack, weight, count, attributes]: Cells) -> Self {
        Self {
            time: Timestamp(time as i64),
            duration: Nanos(duration),
            thread: ThreadId::from_index(thread as usize),
            stack: StackId::from_index(stack as usize),
            weight: weight.wrapping_add(duration),
            count: count as u32,
            attributes: AttributesId::from_index(attributes as usize),
        }
    }

    #[inline]
    pub fn span(&self) -> TimeRange {
        TimeRange { start: self.time, end: self.time.plus(self.duration) }
    }

    /// The part of this row that lies in `range`.
    #[inline]
    pub fn clipped(self, range: TimeRange) -> Option<Self> {
        let inside = self.span().held_to(range);
        if inside.duration() == self.duration {
            return range.contains(self.time).then_some(self);
        }
        let share =
            |amount: u64| u128::from(amount) * u128::from(inside.duration().0) / u128::from(self.duration.0);
        (inside.duration() > Nanos(0)).then(|| Self {
            time: inside.start,
            duration: inside.duration(),
            weight: share(self.weight) as u64,
            count: (share(self.count.into()) as u32).max(1),
            ..self
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_takes_its_share_of_a_span_and_all_or_nothing_of_an_instant() {
        let range = TimeRange { start: Timestamp(100), end: Timestamp(200) };
        let clip = |time: i64, duration: u64| {
            let row = Sample {
                time: Timestamp(time),
                duration: Nanos(duration),
                weight: 80,
                count: 8,
                ..Sample::default()
            };
            row.clipped(range).map(|row| (row.weight, row.count))
        };
        assert_eq!([clip(99, 0), clip(100, 0), clip(200, 0)], [None, Some((80, 8)), None]);
        assert_eq!([clip(60, 40), clip(70, 40), clip(160, 40)], [None, Some((20, 2)), Some((80, 8))]);
        assert_eq!([clip(0, 400), clip(200, 40)], [Some((20, 2)), None]);
    }
}
