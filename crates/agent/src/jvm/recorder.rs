//! Starts the JDK's recorder in a launched JVM. The JVM's own option for that prints on the program's output.

use std::ffi::{CStr, CString, c_void};
use std::path::Path;
use std::sync::OnceLock;

use jetlag_agent_protocol::{Options, RECORDER_SETTINGS_FILE, RECORDING_NAME, recording_file};
use jni_sys::{JNIEnv, jobject, jvalue};

use super::entry_points::notify;
use super::jni::{Jni, Jvm, Object};
use super::jvmti::{Event, Jvmti};
use crate::system::Tid;

struct Order {
    jvm: Jvm,
    /// Its own, so that the recorder starts even where the sampler cannot.
    jvmti: Jvmti,
    main_thread: Tid,
    options: Options,
}

static ORDER: OnceLock<Order> = OnceLock::new();

/// Does nothing unless the controller has left settings for it.
pub(super) fn start_with_jvm(jvm: Jvm, options: &str) -> Option<()> {
    let options: Options = options.parse().ok()?;
    Path::new(&options.folder).join(RECORDER_SETTINGS_FILE).exists().then_some(())?;
    let callbacks =
        [(Event::VmInit, on_vm_init as *const ()), (Event::ThreadStart, on_thread_start as *const ())];
    // SAFETY: the functions below have the types of their events.
    let jvmti = unsafe { Jvmti::new(jvm, &callbacks) }?;
    ORDER.set(Order { jvm, jvmti, main_thread: Tid::current(), options }).ok()?;
    jvmti.enable(Event::VmInit).then_some(())
}

/// Starting the recorder this early corrupts the memory of some JDKs (JDK-8227011). The main thread's start is
/// announced once the JVM is whole, and before `main`.
extern "C" fn on_vm_init(_: *mut c_void, _: *mut JNIEnv, _: jobject) {
    ORDER.get().inspect(|order| _ = order.jvmti.enable(Event::ThreadStart));
}

extern "C" fn on_thread_start(_: *mut c_void, _: *mut JNIEnv, _: jobject) {
    let Some(order) = ORDER.get().filter(|order| order.main_thread == Tid::current()) else { return };
    order.jvmti.switch(Event::ThreadStart, false);
    notify(|| _ = order.jvm.with_jni(|jni| start(jni, &order.options)));
}

fn start(jni: Jni, options: &Options) -> Option<()> {
    const OF_PATH: &CStr = c"(Ljava/nio/file/Path;)V";
    let object = |object: Object| jvalue { l: object.0 };
    let string = |text: &str| jni.string(&CString::new(text).ok()?);
    // SAFETY: each call's arguments and result are as its descriptor says. The JVM grows its room for references.
    unsafe {
        jni.checked((jni.functions().EnsureLocalCapacity)(jni.0, 32));
        let path = |name: &str| {
            let text = string(&format!("{}/{name}", options.folder))?;
            let file = jni.construct(jni.class(c"java/io/File")?, c"(Ljava/lang/String;)V", text)?;
            jni.get(file, c"toPath", c"()Ljava/nio/file/Path;").map(object)
        };
        let settings = jni.call_static(
            jni.class(c"jdk/jfr/Configuration")?,
            c"create",
            c"(Ljava/nio/file/Path;)Ljdk/jfr/Configuration;",
            &[path(RECORDER_SETTINGS_FILE)?],
        )?;
        let recording =
            jni.construct(jni.class(c"jdk/jfr/Recording")?, c"(Ljdk/jfr/Configuration;)V", settings)?;
        jni.call_void(recording, c"setName", c"(Ljava/lang/String;)V", object(string(RECORDING_NAME)?))?;
        jni.call_void(recording, c"setDestination", OF_PATH, path(&recording_file(std::process::id()))?)?;
        jni.call_void(recording, c"setMaxSize", c"(J)V", jvalue { j: options.max_bytes.try_into().ok()? })?;
        jni.call_void(recording, c"setDumpOnExit", c"(Z)V", jvalue { z: true })?;
        if let Some(duration) = options.duration {
            let millis = jvalue { j: duration.as_millis().try_into().ok()? };
            let class = jni.class(c"java/time/Duration")?;
            let duration = jni.call_static(class, c"ofMillis", c"(J)Ljava/time/Duration;", &[millis])?;
            jni.call_void(recording, c"setDuration", c"(Ljava/time/Duration;)V", object(duration))?;
        }
        jni.call_void(recording, c"start", c"()V", jvalue { j: 0 })
    }
}
