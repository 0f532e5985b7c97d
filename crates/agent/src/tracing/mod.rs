//! Exact traces: chosen methods are rewritten to call a probe, and a thread of ours writes what it hears.

mod budget;
mod calls;
mod classes;
mod collector;
mod lanes;
mod methods;

use std::panic::{self, AssertUnwindSafe};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex, OnceLock};
use std::thread;
use std::time::Duration;

use jetlag_agent_protocol::{Options, Refusal};

pub use self::budget::Cut;
pub use self::calls::{Call, Totals};
use self::classes::Classes;
pub use self::classes::Coverage;
use self::collector::Collector;
pub use self::lanes::{TracedThread, on_signal};
pub use self::methods::name_of;
use crate::jvm::jni::Jvm;
use crate::jvm::probe;
use crate::jvm::transformer::Transformer;
use crate::lock;
use crate::output::TraceRecorder;

/// Restoring classes waits for the JVM, which may hang. It then goes on by itself.
const STOP_PATIENCE: Duration = Duration::from_secs(4);
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

enum Stop {
    AndRestore,
    ForExit,
}

struct Running {
    stop: Sender<Stop>,
    outcome: Receiver<Result<(), String>>,
}

static TRANSFORMER: OnceLock<Option<Transformer>> = OnceLock::new();
/// Set until the classes are restored.
static CLASSES: Mutex<Option<Arc<Classes>>> = Mutex::new(None);
static RUNNING: Mutex<Option<Running>> = Mutex::new(None);

/// Call it on a Java thread. The loaded classes have been rewritten when it returns.
pub fn start(jvm: Jvm, options: &Options) -> Result<(), Refusal> {
    if options.trace.is_empty() {
        return Ok(());
    }
    if lock(&CLASSES).is_some() {
        return Err(Refusal::Busy);
    }
    let transformer =
        TRANSFORMER.get_or_init(|| jvm.with_jni(probe::install).and_then(|()| Transformer::new(jvm)));
    let classes = Arc::new(Classes::new(jvm, transformer.ok_or(Refusal::Tracing)?, options.trace.clone()));
    let recorder = TraceRecorder::new(options).map_err(|_| Refusal::Folder)?;
    let collector = Collector::new(recorder, classes.clone(), options.trace_budget);
    let ((stop, stops), (outcomes, outcome)) = (mpsc::channel(), mpsc::channel());
    let for_thread = classes.clone();
    let work = move || _ = outcomes.send(run(collector, &for_thread, &stops));
    thread::Builder::new().name("jetlag-tracer".into()).spawn(work).map_err(|_| Refusal::Resources)?;
    *lock(&RUNNING) = Some(Running { stop, outcome });
    *lock(&CLASSES) = Some(classes.clone());
    classes.instrument().ok_or(Refusal::Tracing).inspect_err(|_| _ = self::stop())
}

/// Writes the last calls, and restores the classes. Gives the reason if the trace ended early.
pub fn stop() -> Result<(), String> {
    end(Stop::AndRestore, STOP_PATIENCE)
}

pub fn on_jvm_exit() {
    _ = end(Stop::ForExit, EXIT_PATIENCE);
}

fn end(stop: Stop, patience: Duration) -> Result<(), String> {
    let Some(running) = lock(&RUNNING).take() else { return Ok(()) };
    _ = running.stop.send(stop);
    running.outcome.recv_timeout(patience).unwrap_or(Ok(()))
}

fn run(mut collector: Collector, classes: &Classes, stops: &Receiver<Stop>) -> Result<(), String> {
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| collector.run(stops)));
    drop(collector);
    if !matches!(outcome, Ok(Ok(Stop::ForExit))) {
        classes.restore();
        *lock(&CLASSES) = None;
    }
    match outcome {
        Ok(written) => {
            written.map(drop).map_err(|error| format!("the agent could not write its trace: {error}"))
        }
        Err(_) => Err(Refusal::Fault.to_string()),
    }
}

/// The class's new bytes, if it is to be traced.
pub fn on_class_file(name: Option<&[u8]>, file: &[u8], sees_probe: impl FnOnce() -> bool) -> Option<Vec<u8>> {
    let classes = lock(&CLASSES).clone()?;
    classes.rewrite(name, file, sees_probe)
}
