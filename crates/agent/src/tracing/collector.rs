//! The rounds of the tracer's thread: it takes each thread's calls, and writes them. It never calls the JVM.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::Duration;
use std::{io, mem};

use hashbrown::HashMap;
use jetlag_instrument::MethodNumber;

use super::Stop;
use super::budget::Budget;
use super::calls::Totals;
use super::classes::Classes;
use super::lanes::{Lane, Lanes};
use crate::output::TraceRecorder;
use crate::system::clocks::{self, Nanos};

const ROUND: Duration = Duration::from_millis(10);
const FLUSH_INTERVAL: Nanos = Nanos::SECOND;

pub struct Collector {
    recorder: TraceRecorder,
    classes: Arc<Classes>,
    lanes: Arc<Lanes>,
    /// Virtual threads are too many for each to have its own.
    virtual_totals: HashMap<MethodNumber, Totals>,
    totals_since: Nanos,
}

impl Collector {
    pub fn new(recorder: TraceRecorder, classes: Arc<Classes>, budget: u64) -> Self {
        let (totals_since, lanes) = (clocks::now(), Lanes::open(Budget::new(budget)));
        Self { recorder, classes, lanes, virtual_totals: HashMap::new(), totals_since }
    }

    pub fn run(&mut self, stops: &Receiver<Stop>) -> io::Result<Stop> {
        let stop = loop {
            match stops.recv_timeout(ROUND) {
                Err(RecvTimeoutError::Timeout) => self.round()?,
                stop => break stop.unwrap_or(Stop::AndRestore),
            }
        };
        for lane in self.lanes.close() {
            lane.with_calls(|calls| calls.finish(clocks::now(), &self.lanes.budget));
            self.take(&lane, true)?;
        }
        self.flush_totals().map(|()| stop)
    }

    fn round(&mut self) -> io::Result<()> {
        let is_due = clocks::now() - self.totals_since >= FLUSH_INTERVAL;
        let (used, unused) = self.lanes.sort_out();
        unused.iter().try_for_each(|lane| self.take(lane, true))?;
        used.iter().try_for_each(|lane| self.take(lane, is_due))?;
        if is_due { self.flush_totals() } else { Ok(()) }
    }

    fn take(&mut self, lane: &Lane, with_totals: bool) -> io::Result<()> {
        let (recorded, unspent, totals) = lane.with_calls(|calls| {
            let totals = if with_totals { mem::take(&mut calls.totals) } else { HashMap::new() };
            (mem::take(&mut calls.recorded), mem::take(&mut calls.unspent), totals)
        });
        self.lanes.budget.spend(unspent);
        self.recorder.calls(&lane.thread, &recorded);
        self.lanes.budget.note_written(recorded.len() as u64);
        if lane.thread.tid.is_some() {
            self.recorder.totals(Some(&lane.thread), self.totals_since, totals);
        } else {
            totals
                .into_iter()
                .for_each(|(method, totals)| self.virtual_totals.entry(method).or_default().add(totals));
        }
        if self.recorder.is_full() { self.flush() } else { Ok(()) }
    }

    fn flush_totals(&mut self) -> io::Result<()> {
        self.recorder.totals(None, self.totals_since, mem::take(&mut self.virtual_totals));
        self.totals_since = clocks::now();
        self.flush()
    }

    fn flush(&mut self) -> io::Result<()> {
        self.recorder.flush(self.classes.take_coverage(), self.lanes.budget.cut())
    }
}

impl Drop for Collector {
    fn drop(&mut self) {
        self.lanes.close();
    }
}
