//! The types in our chunks. They have the JDK's names and shapes wherever it has one, so that its tools read them.

use jetlag_jfr::{ChunkWriter, Clock, Datum, FieldDefinition as Field, Key};

use super::State;

pub const THREAD: &str = "java.lang.Thread";
pub const CLASS: &str = "java.lang.Class";
pub const METHOD: &str = "jdk.types.Method";
pub const SYMBOL: &str = "jdk.types.Symbol";
pub const STACK_TRACE: &str = "jdk.types.StackTrace";
const STACK_FRAME: &str = "jdk.types.StackFrame";
const FRAME_TYPE: &str = "jdk.types.FrameType";
const THREAD_STATE: &str = "jdk.types.ThreadState";
const THREAD_GROUP: &str = "jdk.types.ThreadGroup";
const CLASS_LOADER: &str = "jdk.types.ClassLoader";
const PACKAGE: &str = "jdk.types.Package";
pub const STRING: &str = "java.lang.String";

pub const CPU_SAMPLE: &str = "jdk.ExecutionSample";
pub const WALL_SAMPLE: &str = "jetlag.WallSample";
pub const HOLDER_SAMPLE: &str = "jetlag.LockHolderSample";
pub const ALLOCATION_SAMPLE: &str = "jetlag.AllocationSample";
pub const EXCEPTION_SAMPLE: &str = "jetlag.ExceptionSample";
pub const DEADLOCK_CHECK: &str = "jetlag.DeadlockCheck";
pub const DEADLOCKED_THREAD: &str = "jetlag.DeadlockedThread";
pub const SAMPLING: &str = "jetlag.Sampling";
pub const OUT_OF_MEMORY: &str = "jetlag.OutOfMemory";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FrameType {
    Interpreted = 1,
    Compiled,
    Inlined,
    Native,
    Jvm,
}

pub fn text(text: &str) -> Datum {
    Datum::Text(Some(text.to_owned()))
}

pub const NONE: Datum = Datum::Reference(Key(0));

pub fn new_chunk(clock: Clock) -> ChunkWriter {
    let mut writer = ChunkWriter::new(clock);
    define_types(&mut writer);
    define_events(&mut writer);
    for (frame_type, name) in [
        (FrameType::Interpreted, "Interpreted"),
        (FrameType::Compiled, "JIT compiled"),
        (FrameType::Inlined, "Inlined"),
        (FrameType::Native, "Native"),
        (FrameType::Jvm, "C++"),
    ] {
        writer.constant(FRAME_TYPE, Key(frame_type as u64), &[text(name)]);
    }
    for (state, name) in [
        (State::Running, "STATE_RUNNABLE"),
        (State::WaitingForCpu, "STATE_WAITING_FOR_CPU"),
        (State::Lock, "STATE_BLOCKED_ON_MONITOR_ENTER"),
        (State::Io, "STATE_IN_IO"),
        (State::Waiting, "STATE_WAITING"),
    ] {
        writer.constant(THREAD_STATE, Key(state as u64), &[text(name)]);
    }
    writer
}

fn define_types(writer: &mut ChunkWriter) {
    let (inline, pooled) = (Field::inline, Field::pooled);
    writer.define_simple_type(SYMBOL, inline("string", STRING));
    writer.define_simple_type(FRAME_TYPE, inline("description", STRING));
    writer.define_simple_type(THREAD_STATE, inline("name", STRING));
    writer.define_type(THREAD_GROUP, vec![pooled("parent", THREAD_GROUP), inline("name", STRING)]);
    writer.define_type(CLASS_LOADER, vec![pooled("type", CLASS), pooled("name", SYMBOL)]);
    writer.define_type(PACKAGE, vec![pooled("name", SYMBOL)]);
    let os = [inline("osName", STRING), inline("osThreadId", "long")];
    let java = [inline("javaName", STRING), inline("javaThreadId", "long"), pooled("group", THREAD_GROUP)];
    writer.define_type(THREAD, [&os[..], &java, &[inline("virtual", "boolean")]].concat());
    let (name, modifiers) = (pooled("name", SYMBOL), inline("modifiers", "int"));
    writer.define_type(
        CLASS,
        vec![
            pooled("classLoader", CLASS_LOADER),
            name.clone(),
            pooled("package", PACKAGE),
            modifiers.clone(),
        ],
    );
    writer.define_type(
        METHOD,
        vec![
            pooled("type", CLASS),
            name,
            pooled("descriptor", SYMBOL),
            modifiers,
            inline("hidden", "boolean"),
        ],
    );
    let position = [inline("lineNumber", "int"), inline("bytecodeIndex", "int")];
    writer.define_type(
        STACK_FRAME,
        [&[pooled("method", METHOD)][..], &position, &[pooled("type", FRAME_TYPE)]].concat(),
    );
    writer
        .define_type(STACK_TRACE, vec![inline("truncated", "boolean"), Field::array("frames", STACK_FRAME)]);
}

fn define_events(writer: &mut ChunkWriter) {
    let (start, nanos) =
        (Field::timestamp("startTime", "TICKS"), |name| Field::timespan(name, "NANOSECONDS"));
    let (stack, state) = (Field::pooled("stackTrace", STACK_TRACE), Field::pooled("state", THREAD_STATE));
    let cpu = vec![
        start.clone(),
        Field::pooled("sampledThread", THREAD),
        stack.clone(),
        state.clone(),
        nanos("cpuTime"),
    ];
    writer.define_event(CPU_SAMPLE, cpu);
    let (when, thread) =
        ([start.clone(), Field::timespan("duration", "TICKS")], Field::pooled("eventThread", THREAD));
    let (class, long) = (|name| Field::pooled(name, CLASS), |name| Field::inline(name, "long"));
    let what = [
        thread.clone(),
        stack.clone(),
        state,
        Field::inline("samples", "int"),
        Field::inline("path", STRING),
        class("awaitedClass"),
        Field::inline("wakeups", "int"),
        nanos("threadTime"),
    ];
    writer.define_event(WALL_SAMPLE, [&when[..], &what].concat());
    let held = [
        thread.clone(),
        stack.clone(),
        class("awaitedClass"),
        Field::inline("samples", "int"),
        nanos("threadTime"),
    ];
    writer.define_event(HOLDER_SAMPLE, [&when[..], &held].concat());
    for (event, field) in [(ALLOCATION_SAMPLE, "objectClass"), (EXCEPTION_SAMPLE, "thrownClass")] {
        writer.define_event(
            event,
            vec![start.clone(), thread.clone(), stack.clone(), class(field), long("weight")],
        );
    }
    let flag = |name| Field::inline(name, "boolean");
    writer.define_event(
        DEADLOCK_CHECK,
        vec![start.clone(), flag("allThreads"), flag("allOwners"), long("deadlocked")],
    );
    let deadlocked = vec![
        start.clone(),
        long("threadId"),
        Field::inline("threadName", STRING),
        stack,
        class("awaitedClass"),
        flag("monitor"),
        long("lockId"),
        long("lockOwnerThreadId"),
    ];
    writer.define_event(DEADLOCKED_THREAD, deadlocked);
    writer.define_event(OUT_OF_MEMORY, vec![start.clone(), Field::inline("resource", STRING)]);
    let sampling = vec![
        start,
        Field::inline("version", STRING),
        Field::inline("pid", "long"),
        Field::inline("cpuEngine", STRING),
        nanos("cpuInterval"),
        nanos("wallInterval"),
        Field::inline("debugInformationFromStart", "boolean"),
        Field::inline("stackDepth", "int"),
        Field::inline("lostChunks", "long"),
        Field::inline("virtualThreads", STRING),
        Field::inline("allocations", STRING),
        Field::inline("exceptions", STRING),
    ];
    writer.define_event(SAMPLING, sampling);
}
