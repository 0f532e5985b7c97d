//! Who a Java thread is. No Java code runs for this, since a subclass could override it.

use jetlag_walker::{Address, JavaThread};
use jni_sys::jfieldID;

use super::jni::{Jni, Object};
use super::jvmti::Jvmti;

/// No thread needs a longer name, and a program could make them huge.
pub(super) const MAX_NAME_BYTES: usize = 512;

#[derive(Clone, Debug, PartialEq)]
pub struct JavaIdentity {
    pub thread: JavaThread,
    pub id: i64,
    pub name: String,
}

pub struct ThreadReader {
    jvmti: Jvmti,
    id: jfieldID,
    jvm_thread: jfieldID,
}

// SAFETY: a field's id is valid in every thread for as long as its class is loaded, which is for good.
unsafe impl Send for ThreadReader {}
// SAFETY: as above.
unsafe impl Sync for ThreadReader {}

impl ThreadReader {
    pub fn new(jvmti: Jvmti, jni: Jni) -> Option<Self> {
        let class = jni.class(c"java/lang/Thread")?;
        let [id, jvm_thread] = [c"tid", c"eetop"].map(|name| {
            // SAFETY: the names are C strings. A field that is not found throws.
            jni.checked(unsafe { (jni.functions().GetFieldID)(jni.0, class.0, name.as_ptr(), c"J".as_ptr()) })
        });
        Some(Self { jvmti, id: id?, jvm_thread: jvm_thread? })
    }

    /// `thread` is one that JVMTI gave. None if it has ended.
    pub(super) fn identify(&self, jni: Jni, thread: Object) -> Option<JavaIdentity> {
        // SAFETY: both are `long` fields of `Thread`.
        let [id, address] = [self.id, self.jvm_thread]
            .map(|field| unsafe { (jni.functions().GetLongField)(jni.0, thread.0, field) });
        let mut name = self.jvmti.thread_name(jni, thread).filter(|_| address != 0)?;
        name.truncate(name.floor_char_boundary(MAX_NAME_BYTES));
        Some(JavaIdentity { thread: JavaThread(Address(address as u64)), id, name })
    }

    pub fn all(&self, jni: Jni) -> Option<Vec<JavaIdentity>> {
        Some(
            self.jvmti
                .all_threads(jni)?
                .into_iter()
                .filter_map(|thread| self.identify(jni, thread))
                .collect(),
        )
    }
}
