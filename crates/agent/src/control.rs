//! Starts sessions, one at a time, and holds what outlives them.

use std::fs;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use jetlag_agent_protocol::{Options, Refusal, Status, status_file};
use jetlag_walker::{Exports, Layout, LockLayout, Vm};

use crate::jvm::continuations::{self, VirtualThreadClass};
use crate::jvm::exports::VmStructs;
use crate::jvm::fields::Parking;
use crate::jvm::jni::Jvm;
use crate::jvm::jvmti::{Capability, Event, Jvmti};
use crate::jvm::threads::ThreadReader;
use crate::jvm::transformer;
use crate::runtime::Gauges;
use crate::sampling::lanes::Lanes;
use crate::sampling::libraries::LibraryTable;
use crate::sampling::session::Session;
use crate::sampling::slots::Slots;
use crate::system::guarded::Guarded;
use crate::system::{clocks, signals};
use crate::{lock, tracing};

/// How long the JVM's exit waits for the last samples to be written.
const EXIT_PATIENCE: Duration = Duration::from_secs(2);

/// Before this, asking for stub events while the JVM runs could crash it (JDK-8212155).
const FIRST_WITH_SAFE_STUB_EVENTS: u32 = 17;

/// Made once and never freed, since a late signal may use it.
pub struct Agent {
    pub jvm: Jvm,
    pub jvmti: Jvmti,
    pub gauges: Gauges,
    pub thread_reader: ThreadReader,
    pub memory: Guarded,
    pub layout: Layout,
    pub virtual_threads: Option<VirtualThreadClass>,
    pub slots: Slots,
    pub lanes: Lanes,
    pub libraries: LibraryTable,
    /// False when code that was compiled before we came knows its methods and lines at safepoints only.
    pub has_debug_information_from_start: bool,
}

impl Agent {
    /// None in a JVM that cannot have any.
    pub fn uses_virtual_threads(&self) -> Option<bool> {
        self.virtual_threads.as_ref()?.is_used(&self.memory)
    }

    pub fn vm(&self) -> Vm<'_, Guarded> {
        Vm { memory: &self.memory, layout: &self.layout }
    }
}

/// The JVM as we first met it.
#[derive(Clone, Copy)]
struct Connection {
    jvm: Jvm,
    jvmti: Jvmti,
    has_debug_information_from_start: bool,
}

type Connect = fn(Jvm) -> Option<Jvmti>;

static CONNECTION: OnceLock<Option<Connection>> = OnceLock::new();
static LAUNCH_OPTIONS: OnceLock<Options> = OnceLock::new();
static AGENT: OnceLock<Agent> = OnceLock::new();
static STARTING: Mutex<()> = Mutex::new(());
static SESSION: Mutex<Option<Arc<Session>>> = Mutex::new(None);

/// Reading it takes no lock, so a signal handler may.
pub fn agent() -> Option<&'static Agent> {
    AGENT.get()
}

pub fn current_session() -> Option<Arc<Session>> {
    lock(&SESSION).clone()
}

pub fn set_session(session: Option<Arc<Session>>) {
    *lock(&SESSION) = session;
}

pub fn write_status(options: &Options, status: &Status) -> Result<(), Refusal> {
    let path = Path::new(&options.folder).join(status_file(std::process::id()));
    fs::write(path, status.to_string()).map_err(|_| Refusal::Folder)
}

fn connection(jvm: Jvm, connect: Connect, is_launch: bool) -> Result<Connection, Refusal> {
    let first_meeting = || {
        clocks::start_at_zero();
        let (exports, jvmti) = (VmStructs::find()?, connect(jvm)?);
        let was_on = exports.is_on("DebugNonSafepoints") == Some(true);
        let is_on = exports.switch_on_debug_information();
        let is_safe = is_launch || exports.java_version() >= FIRST_WITH_SAFE_STUB_EVENTS;
        let has_stub_events = is_safe && jvmti.enable(Event::DynamicCodeGenerated);
        if has_stub_events && !is_launch {
            jvmti.repeat_stub_events();
        }
        Some(Connection { jvm, jvmti, has_debug_information_from_start: was_on || (is_on && is_launch) })
    };
    CONNECTION.get_or_init(first_meeting).ok_or(Refusal::UnknownJvm)
}

/// Sampling starts when the JVM is ready, and the JVM starts whatever goes wrong here.
pub fn on_launch(jvm: Jvm, connect: Connect, options: &str) {
    let options: Options = match options.parse() {
        Ok(options) => options,
        Err(refusal) => return eprintln!("jetlag: not profiling: {refusal}"),
    };
    signals::leave_one_unblocked();
    match connection(jvm, connect, true) {
        Ok(connection) if connection.jvmti.enable(Event::VmInit) => _ = LAUNCH_OPTIONS.set(options),
        _ => report(&options, Refusal::UnknownJvm),
    }
}

pub fn on_jvm_ready() {
    if let (Some(options), Some(Some(connection))) = (LAUNCH_OPTIONS.get(), CONNECTION.get()) {
        start(*connection, options.clone()).unwrap_or_else(|refusal| report(options, refusal));
    }
}

/// With a lease there is a controller, which tells the user.
fn report(options: &Options, refusal: Refusal) {
    _ = write_status(options, &Status::Failed(refusal.to_string()));
    if options.lease.is_none() {
        eprintln!("jetlag: not profiling: {refusal}");
    }
}

pub fn on_attach(jvm: Jvm, connect: Connect, options: &str) -> Result<(), Refusal> {
    let options = options.parse()?;
    start(connection(jvm, connect, false)?, options)
}

pub fn on_jvm_exit() {
    tracing::on_jvm_exit();
    if let Some(session) = current_session() {
        session.stop(EXIT_PATIENCE);
    }
}

fn start(connection: Connection, options: Options) -> Result<(), Refusal> {
    let _starting = lock(&STARTING);
    if current_session().is_some() {
        return Err(Refusal::Busy);
    }
    if AGENT.get().is_none() {
        _ = AGENT.set(prepare(connection).ok_or(Refusal::UnknownJvm)?);
    }
    let agent = agent().ok_or(Refusal::Fault)?;
    if options.recompiles && !agent.has_debug_information_from_start {
        transformer::discard_compiled_code(agent.jvm);
    }
    tracing::start(agent.jvm, &options)?;
    Session::start(agent, options).inspect_err(|_| _ = tracing::stop())
}

fn prepare(Connection { jvm, jvmti, has_debug_information_from_start }: Connection) -> Option<Agent> {
    let (exports, memory) = (VmStructs::find()?, Guarded::install()?);
    let mut layout = Layout::new(&exports, &memory).ok()?;
    layout.continuations = jvm.with_jni(|jni| continuations::layout(jni, &exports, &memory));
    let lock_fields =
        jvm.with_jni(|jni| Parking::new(jni).offsets(jni, &Vm { memory: &memory, layout: &layout }));
    layout.locks = lock_fields.and_then(|fields| LockLayout::new(&exports, fields));
    let sees_pauses = jvmti.acquire(Capability::CollectionEvents)
        && [Event::GarbageCollectionStart, Event::GarbageCollectionFinish]
            .into_iter()
            .all(|event| jvmti.enable(event));
    let gauges = Gauges::find(&exports, memory, jvm.with_jni(|jni| jni.processors()), sees_pauses);
    let virtual_threads = jvm.with_jni(|jni| VirtualThreadClass::find(jni, &exports, &memory));
    let thread_reader = jvm.with_jni(|jni| ThreadReader::new(jvmti, jni))?;
    jvmti.enable(Event::ResourceExhausted);
    [Event::ThreadStart, Event::ThreadEnd, Event::VmDeath].into_iter().all(|event| jvmti.enable(event)).then(
        || Agent {
            jvm,
            jvmti,
            gauges,
            thread_reader,
            memory,
            layout,
            virtual_threads,
            slots: Slots::default(),
            lanes: Lanes::default(),
            libraries: LibraryTable::default(),
            has_debug_information_from_start,
        },
    )
}
