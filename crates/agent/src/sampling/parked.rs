//! Joins the samples of parked virtual threads into runs.

use hashbrown::HashMap;
use jetlag_jfr::Key;

use super::notes::Parked;
use crate::output::{Period, Recorder, Run, State};
use crate::system::clocks::Nanos;

/// A thread, and all that its run's samples have in common.
type Wait = (Key, Key, State, Key, Option<String>);

struct OpenRun {
    run: Run,
    /// How much of it has been written already.
    written: Nanos,
}

#[derive(Default)]
pub struct ParkedRuns(HashMap<Wait, OpenRun>);

impl ParkedRuns {
    pub fn add(&mut self, period: Period, threads: Vec<Parked>, recorder: &mut Recorder) {
        for Parked { thread, weight, frames, state, class, place } in threads {
            let stack = match &frames[..] {
                [] => recorder.unsampled("the virtual thread had yet to start"),
                frames => recorder.stack(frames),
            };
            let (thread, class) = (recorder.virtual_thread(&thread, weight == 1), recorder.class(class));
            let open = self.0.entry((thread, stack, state, class, place.clone())).or_insert_with(|| {
                let period = Period { end: period.start, samples: 0, ..period };
                let run =
                    Run { period, stack, state, class, place, wakeups: 0, thread_time: Some(Nanos::ZERO) };
                OpenRun { run, written: Nanos::ZERO }
            });
            open.run.period.lengthen(period);
            open.run.thread_time =
                open.run.thread_time.map(|time| time + period.length().times(weight as f64));
        }
        for ((thread, ..), ended) in self.0.extract_if(|_, open| open.run.period.end < period.end) {
            recorder.wall_run(thread, &ended.run);
        }
    }

    /// The number of threads in a run varies, so it is written each second. One thread's is written when it has doubled.
    pub fn flush(&mut self, ends_chunk: bool, recorder: &mut Recorder) {
        for ((thread, ..), OpenRun { run, written }) in &mut self.0 {
            let length = run.period.length();
            if ends_chunk || run.thread_time != Some(length) || length >= *written {
                recorder.wall_run(*thread, run);
                *written = *written + length;
                run.restart();
            }
        }
        if ends_chunk {
            self.0.clear();
        }
    }
}
