//! Who a Java thread is, from its fields.
//!
//! No Java code runs for this, since it could be overridden or traced. Nor does `GetThreadInfo`, which on JDK 25
//! holds up every virtual thread.

use std::ffi::CStr;

use jetlag_jfr::limits::THREAD_NAME_BYTES;
use jetlag_walker::{Address, JavaThread};
use jni_sys::jfieldID;

use super::jni::{Jni, Object};
use super::jvmti::Jvmti;

#[derive(Clone, Debug, PartialEq)]
pub struct JavaIdentity {
    /// Null for a virtual thread, and for one that has ended.
    pub thread: JavaThread,
    pub id: i64,
    pub name: String,
}

pub(super) struct ThreadFields {
    id: jfieldID,
    name: jfieldID,
    jvm_thread: jfieldID,
}

// SAFETY: a field's id is valid in every thread for as long as its class is loaded, which is for good.
unsafe impl Send for ThreadFields {}
// SAFETY: as above.
unsafe impl Sync for ThreadFields {}

impl ThreadFields {
    pub fn find(jni: Jni) -> Option<Self> {
        let class = jni.class(c"java/lang/Thread")?;
        let field = |name: &CStr, descriptor: &CStr| {
            // SAFETY: the names are C strings. A field that is not found throws.
            jni.checked(unsafe {
                (jni.functions().GetFieldID)(jni.0, class.0, name.as_ptr(), descriptor.as_ptr())
            })
        };
        let (id, name) = (field(c"tid", c"J")?, field(c"name", c"Ljava/lang/String;")?);
        Some(Self { id, name, jvm_thread: field(c"eetop", c"J")? })
    }

    /// `thread` is a `Thread`.
    pub fn read(&self, jni: Jni, thread: Object) -> Option<JavaIdentity> {
        let functions = jni.functions();
        let mut units: Vec<u16> = Vec::new();
        // SAFETY: the fields are of `Thread`, and have these types. The region is within the string and the buffer.
        let [id, address] = unsafe {
            if let Some(name) = Object::new((functions.GetObjectField)(jni.0, thread.0, self.name)) {
                let length = (functions.GetStringLength)(jni.0, name.0).min(THREAD_NAME_BYTES as i32);
                units.resize(length as usize, 0);
                (functions.GetStringRegion)(jni.0, name.0, 0, length, units.as_mut_ptr());
                jni.checked(());
                (functions.DeleteLocalRef)(jni.0, name.0);
            }
            [self.id, self.jvm_thread].map(|field| (functions.GetLongField)(jni.0, thread.0, field))
        };
        let mut name = String::from_utf16_lossy(&units);
        name.truncate(name.floor_char_boundary(THREAD_NAME_BYTES));
        Some(JavaIdentity { thread: JavaThread(Address(address as u64)), id, name })
    }
}

pub struct ThreadReader {
    jvmti: Jvmti,
    fields: ThreadFields,
}

impl ThreadReader {
    pub fn new(jvmti: Jvmti, jni: Jni) -> Option<Self> {
        Some(Self { jvmti, fields: ThreadFields::find(jni)? })
    }

    /// `thread` is a `Thread`, which may be virtual.
    pub fn read(&self, jni: Jni, thread: Object) -> Option<JavaIdentity> {
        self.fields.read(jni, thread)
    }

    /// `thread` is one that JVMTI gave. None if it has ended.
    pub(super) fn identify(&self, jni: Jni, thread: Object) -> Option<JavaIdentity> {
        self.fields.read(jni, thread).filter(|identity| !identity.thread.0.is_null())
    }

    /// The platform threads.
    pub fn all<'a>(&self, jni: Jni<'a>) -> Vec<(Object<'a>, JavaIdentity)> {
        let threads = self.jvmti.all_threads(jni).unwrap_or_default();
        threads.into_iter().filter_map(|thread| Some((thread, self.identify(jni, thread)?))).collect()
    }
}
