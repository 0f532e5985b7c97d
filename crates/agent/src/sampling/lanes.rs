//! The buffers that threads write their own samples to. Each takes the first that is free and has room, and more
//! are made only when the first ones fill up.

use std::sync::OnceLock;

use jetlag_walker::{Awaited, Class, Frame, NativeRules};

use super::holders::Contended;
use super::slots::Serial;
use crate::system::claim::Claimable;
use crate::system::clocks::Nanos;

/// The most frames on the machine's stack that a sample keeps. Inlined methods come on top of these.
pub const STACK_DEPTH: usize = 8192;

const LANES: usize = 24;
const LANE_FRAMES: usize = 4 * STACK_DEPTH;
const LANE_SAMPLES: usize = 1024;

#[derive(Clone, Copy)]
pub struct Sample {
    pub thread: Serial,
    pub time: Nanos,
    pub occasion: Occasion,
}

#[derive(Clone, Copy)]
pub enum Occasion {
    Signal {
        /// Zero for a sample that was only asked for.
        cpu_time: Nanos,
        /// Some for the wall clock's.
        awaited: Option<Awaited>,
        /// The lock that it was asked about, and whether it held that.
        held: Option<(Contended, bool)>,
    },
    Allocation {
        class: Option<Class>,
        bytes: i64,
    },
    Exception {
        class: Option<Class>,
        count: i64,
    },
}

struct Lane {
    /// Each with its number of frames, of which there are none when walking was unsafe.
    samples: Vec<(Sample, usize)>,
    frames: Box<[Frame]>,
    frame_count: usize,
    rules: Box<NativeRules>,
}

pub struct Drained {
    /// False if a lane was in use, and must wait for the next time.
    pub is_complete: bool,
    /// More than half of the lanes had samples.
    pub was_crowded: bool,
}

#[derive(Default)]
pub struct Lanes([OnceLock<Claimable<Lane>>; LANES]);

impl Lanes {
    /// Makes sure of `count` lanes, within the limit.
    pub fn provide(&self, count: usize) {
        for lane in self.0.iter().take(count) {
            lane.get_or_init(|| {
                let samples = Vec::with_capacity(LANE_SAMPLES);
                let frames = vec![Frame::NativeGap; LANE_FRAMES].into();
                Claimable::new(Lane { samples, frames, frame_count: 0, rules: Box::default() })
            });
        }
    }

    /// False when no lane has room. `walk` fills frames, and returns their number.
    pub fn add(&self, sample: Sample, walk: impl Fn(&mut NativeRules, &mut [Frame]) -> usize) -> bool {
        let add = |lane: &mut Lane| {
            // Within its capacity, a vector does not allocate.
            (lane.samples.len() < lane.samples.capacity()).then_some(())?;
            let depth =
                walk(&mut lane.rules, lane.frames.get_mut(lane.frame_count..lane.frame_count + STACK_DEPTH)?);
            lane.samples.push((sample, depth));
            lane.frame_count += depth;
            Some(())
        };
        self.0.iter().map_while(OnceLock::get).any(|lane| lane.try_with(add).flatten().is_some())
    }

    /// Empties the lanes, and keeps three in reserve.
    pub fn drain(&self, mut visit: impl FnMut(Sample, &[Frame])) -> Drained {
        let (mut in_use, mut is_complete) = (0, true);
        for (position, lane) in self.0.iter().map_while(OnceLock::get).enumerate() {
            let drained = lane.try_with(|lane| {
                let (mut frames, count) = (&lane.frames[..], lane.samples.len());
                lane.frame_count = 0;
                for (sample, depth) in lane.samples.drain(..) {
                    visit(sample, frames.split_off(..depth).unwrap_or_default());
                }
                count
            });
            is_complete &= drained.is_some();
            in_use = if drained == Some(0) { in_use } else { position + 1 };
        }
        let was_crowded = 2 * in_use > self.0.iter().map_while(OnceLock::get).count();
        self.provide(in_use + in_use.max(3));
        Drained { is_complete, was_crowded }
    }
}
