//! Small recordings whose every number is known, for tests. [`Synthetic::draw`] describes the text that they are written in.

mod drawing;

use std::collections::HashMap;

use jetlag_jfr::{ChunkWriter, Clock, Datum, FieldDefinition as Field, Key};

pub const MILLISECOND: u64 = 1_000_000;

/// 2023-11-14T22:13:20Z. Times in tests are milliseconds from here.
pub const EPOCH_MILLIS: i64 = 1_700_000_000_000;

/// A field of an event, beyond its time, thread and stack.
#[derive(Clone, Copy)]
pub enum Extra<'a> {
    Number(&'static str, i64),
    Share(&'static str, f32),
    Flag(&'static str, bool),
    Text(&'static str, &'a str),
    Millis(&'static str, i64),
    Instant(&'static str, i64),
    Class(&'static str, &'a str),
    Thread(&'static str, &'a str),
    Method(&'static str, &'a str),
    State(&'a str),
}

/// One chunk. Its clock counts microseconds.
pub struct Synthetic {
    writer: ChunkWriter,
    start_millis: i64,
    duration_millis: i64,
    keys: HashMap<(&'static str, String), Key>,
    drawn_fields: HashMap<String, String>,
}

impl Synthetic {
    pub fn new(start_millis: i64, duration_millis: i64) -> Self {
        let start_nanos = (EPOCH_MILLIS + start_millis) * 1_000_000;
        let mut writer = ChunkWriter::new(Clock {
            start_nanos,
            start_ticks: start_millis * 1_000,
            ticks_per_second: 1_000_000,
        });
        let text = |name: &'static str| Field::inline(name, "java.lang.String");
        let number = |name: &'static str| Field::inline(name, "long");
        writer.define_type(
            "Thread",
            vec![text("osName"), number("osThreadId"), text("javaName"), number("javaThreadId")],
        );
        writer.define_type("Class", vec![text("name")]);
        writer.define_type("Word", vec![text("name")]);
        writer.define_type("Method", vec![Field::pooled("type", "Class"), text("name"), text("descriptor")]);
        let frame = [
            Field::pooled("method", "Method"),
            number("lineNumber"),
            number("bytecodeIndex"),
            Field::pooled("type", "Word"),
        ];
        writer.define_type("Frame", frame.into());
        writer.define_type(
            "Stack",
            vec![Field::inline("truncated", "boolean"), Field::array("frames", "Frame")],
        );
        Self { writer, start_millis, duration_millis, keys: HashMap::new(), drawn_fields: HashMap::new() }
    }

    /// Ten seconds of one JVM, sampled every 10 ms.
    pub fn sampled() -> Self {
        Self::new(0, 10_000).jvm(7, "com.acme.Main").setting("jdk.ExecutionSample", "period", "10 ms")
    }

    /// Describes a type without writing one of its events, as each recorder does for all that it knows.
    pub fn describing(mut self, event_type: &str) -> Self {
        self.writer.type_id(event_type);
        self
    }

    pub fn jvm(self, pid: i64, main: &str) -> Self {
        self.jvm_named("OpenJDK 64-Bit Server VM", pid, main)
    }

    pub fn jvm_named(self, name: &str, pid: i64, main: &str) -> Self {
        let time = self.start_millis;
        let facts = [
            Extra::Text("jvmName", name),
            Extra::Text("javaArguments", main),
            Extra::Number("pid", pid),
            Extra::Millis("jvmStartTime", EPOCH_MILLIS - 5_000),
        ];
        self.event("jdk.JVMInformation", time, "main", "", &facts)
    }

    pub fn setting(self, event_type: &str, name: &str, value: &str) -> Self {
        let time = self.start_millis;
        self.setting_at(time, event_type, name, value)
    }

    pub fn setting_at(mut self, millis: i64, event_type: &str, name: &str, value: &str) -> Self {
        let id = Extra::Number("id", self.writer.type_id(event_type) as i64);
        self.event(
            "jdk.ActiveSetting",
            millis,
            "main",
            "",
            &[id, Extra::Text("name", name), Extra::Text("value", value)],
        )
    }

    pub fn sample(self, millis: i64, thread: &str, stack: &str) -> Self {
        self.event("jdk.ExecutionSample", millis, thread, stack, &[Extra::State("STATE_RUNNABLE")])
    }

    /// `stack` runs from root to leaf, joined by `;`, and starts with `…` when truncated. A frame is
    /// `Class.method`, `Class.method:line`, `Class.method≈` if inlined, or `library!symbol`. A thread named `GC …` is
    /// not Java's.
    pub fn event(
        mut self,
        event_type: &str,
        millis: i64,
        thread: &str,
        stack: &str,
        extras: &[Extra],
    ) -> Self {
        let mut fields = vec![
            Field::timestamp("startTime", "TICKS"),
            Field::pooled("eventThread", "Thread"),
            Field::pooled("stackTrace", "Stack"),
        ];
        let mut values = vec![Datum::Integer(millis * 1_000), self.thread(thread), self.stack(stack)];
        for extra in extras {
            let (field, value) = match *extra {
                Extra::Number(name, number) => (Field::inline(name, "long"), Datum::Integer(number)),
                Extra::Share(name, share) => (Field::inline(name, "float"), Datum::Float(share)),
                Extra::Flag(name, flag) => (Field::inline(name, "boolean"), Datum::Boolean(flag)),
                Extra::Text(name, value) => (Field::inline(name, "java.lang.String"), text(value)),
                Extra::Millis("duration", millis) => {
                    (Field::timespan("duration", "TICKS"), Datum::Integer(millis * 1_000))
                }
                Extra::Millis(name, millis) => {
                    (Field::timespan(name, "MILLISECONDS"), Datum::Integer(millis))
                }
                Extra::Instant(name, millis) => {
                    (Field::timestamp(name, "TICKS"), Datum::Integer(millis * 1_000))
                }
                Extra::Class(name, class) => (Field::pooled(name, "Class"), self.named("Class", class)),
                Extra::Thread(name, thread) => (Field::pooled(name, "Thread"), self.thread(thread)),
                Extra::Method(name, method) => (Field::pooled(name, "Method"), self.method(method).0),
                Extra::State(state) => (Field::pooled("state", "Word"), self.named("Word", state)),
            };
            fields.push(field);
            values.push(value);
        }
        self.writer.define_event(event_type, fields);
        self.writer.event(event_type, &values);
        self
    }

    pub fn bytes(self) -> Vec<u8> {
        self.writer.finish(self.duration_millis * 1_000_000)
    }

    fn constant(
        &mut self,
        pool: &'static str,
        name: &str,
        fields: impl FnOnce(&mut Self) -> Vec<Datum>,
    ) -> Datum {
        // Real keys exceed 32 bits, but for those of enumerations.
        let fresh = Key(if pool == "Word" { 1 } else { 1 << 40 } + self.keys.len() as u64);
        let key = *self.keys.entry((pool, name.to_owned())).or_insert(fresh);
        if key == fresh {
            let fields = fields(self);
            self.writer.constant(pool, key, &fields);
        }
        Datum::Reference(key)
    }

    fn named(&mut self, pool: &'static str, name: &str) -> Datum {
        self.constant(pool, name, |_| vec![text(name)])
    }

    pub fn thread_id(name: &str) -> i64 {
        name.bytes().fold(1, |id, byte| (id * 31 + i64::from(byte)) % 1_000_003) + 1
    }

    fn thread(&mut self, name: &str) -> Datum {
        let id = Self::thread_id(name);
        let java_id = if name.starts_with("GC ") { 0 } else { id };
        self.constant("Thread", name, |_| {
            vec![text(name), Datum::Integer(id), text(name), Datum::Integer(java_id)]
        })
    }

    fn stack(&mut self, stack: &str) -> Datum {
        if stack.is_empty() {
            return Datum::Reference(Key(0));
        }
        self.constant("Stack", stack, |this| {
            let frames = stack.trim_start_matches('…').rsplit(';').map(|frame| this.frame(frame)).collect();
            vec![Datum::Boolean(stack.starts_with('…')), Datum::Array(frames)]
        })
    }

    fn frame(&mut self, frame: &str) -> Datum {
        let numbered = frame.rsplit_once(':').and_then(|(name, line)| Some((name, line.parse().ok()?)));
        let (name, line) = numbered.unwrap_or((frame, -1));
        let (method, frame_type) = self.method(name);
        Datum::Struct(vec![method, Datum::Integer(line), Datum::Integer(0), self.named("Word", frame_type)])
    }

    /// With the type of its frames.
    fn method(&mut self, name: &str) -> (Datum, &'static str) {
        let ((class, method), descriptor, frame_type) = match name.split_once('!') {
            Some(("kernel", symbol)) => (("", symbol), "(Lk;)L;", "Kernel"),
            Some(parts) => (parts, "()L;", "C++"),
            None if name.ends_with('≈') => {
                (name.trim_end_matches('≈').rsplit_once('.').unwrap(), "()V", "Inlined")
            }
            None => (name.rsplit_once('.').unwrap(), "()V", "Interpreted"),
        };
        let method = self.constant("Method", name, |this| {
            vec![this.named("Class", class), text(method), text(descriptor)]
        });
        (method, frame_type)
    }
}

fn text(value: &str) -> Datum {
    Datum::Text(Some(value.to_owned()))
}
