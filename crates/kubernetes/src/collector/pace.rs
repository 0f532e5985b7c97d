//! When a JVM's next batch is due.

use std::time::{Duration, Instant};

use jetlag_profile::{Nanos, Timestamp};

use super::discovery::ProcessId;
use super::{BATCH_PERIOD, TICK};

const PERIOD: Duration = Duration::from_nanos(BATCH_PERIOD.0);
/// Most of an idle JVM's chunk is the JDK's description of its events, so such a JVM gets fewer chunks.
const PERIODS_WHILE_IDLE: u32 = 4;
/// Of one core. Being profiled takes a part of it.
const IDLE_CPU_SHARE: f64 = 0.03;
/// For the agent to write the end of its chunk.
const FLUSH_TIME: Nanos = Nanos::MILLISECOND.times(150);
/// How far a period may bend to end with the agent's chunk.
const SLACK: Duration = Duration::from_secs(5);

pub struct Pace {
    process: ProcessId,
    period_began: Instant,
    cpu_time: Nanos,
    /// How many more periods may pass without a batch. The first batch is never put off.
    patience: u32,
    /// The end of the agent's chunk that ended the last period.
    met_end: Option<Timestamp>,
}

impl Pace {
    pub fn new(process: ProcessId) -> Self {
        Self {
            process,
            period_began: Instant::now(),
            cpu_time: cpu_time(process),
            patience: 0,
            met_end: None,
        }
    }

    /// A period ends with the agent's chunk, so that a batch's two kinds of chunk cover the same time.
    pub fn is_due(&mut self, agent_chunk_end: Option<Timestamp>) -> bool {
        let elapsed = self.period_began.elapsed();
        let has_ended = match agent_chunk_end {
            None => elapsed >= PERIOD,
            Some(end) if Some(end) != self.met_end && end.plus(FLUSH_TIME) <= Timestamp::now() => {
                elapsed >= SLACK
            }
            Some(_) => elapsed >= PERIOD + SLACK,
        };
        if !has_ended {
            return false;
        }
        let before = std::mem::replace(&mut self.cpu_time, cpu_time(self.process));
        let is_idle =
            Duration::from_nanos(self.cpu_time.0.saturating_sub(before.0)) < elapsed.mul_f64(IDLE_CPU_SHARE);
        self.period_began = Instant::now();
        self.met_end = agent_chunk_end.filter(|end| *end <= Timestamp::now());
        let is_due = !is_idle || self.patience == 0;
        self.patience = if is_due { PERIODS_WHILE_IDLE } else { self.patience } - 1;
        is_due
    }

    pub fn pause(&self, agent_chunk_end: Option<Timestamp>) -> Duration {
        let until_end = agent_chunk_end.map(|end| end.plus(FLUSH_TIME).since(Timestamp::now()));
        until_end.filter(|time| time.0 > 0).map_or(TICK, |time| TICK.min(Duration::from_nanos(time.0)))
    }
}

fn cpu_time(process: ProcessId) -> Nanos {
    process.stat().map_or(Nanos(0), |stat| stat.cpu_time)
}
