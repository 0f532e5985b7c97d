//! Sees classes as they load, and has loaded ones load again.
//!
//! It has a JVMTI environment of its own, so that the JVM grants its capability only where that is needed.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Once;
use std::{ptr, slice};

use jni_sys::{JNIEnv, jmethodID, jobject};

use super::entry_points::notify;
use super::jni::{Jni, Jvm, Object};
use super::jvmti::{Capability, Environment, Event, Jvmti};
use crate::tracing;

// The functions' numbers in the specification.
const ALLOCATE: usize = 46;
const GET_CLASS_SIGNATURE: usize = 48;
const GET_CLASS_METHODS: usize = 52;
const GET_METHOD_NAME: usize = 64;
const GET_LOADED_CLASSES: usize = 78;
const RETRANSFORM_CLASSES: usize = 152;

#[derive(Clone, Copy)]
pub struct Transformer(Jvmti);

#[derive(Clone, Copy, Debug)]
pub struct JvmtiError(pub i32);

impl Transformer {
    pub fn new(jvm: Jvm) -> Option<Self> {
        // SAFETY: the callback has the type of its event.
        let jvmti = unsafe { Jvmti::new(jvm, &[(Event::ClassFileLoadHook, on_class_file as *const ())]) }?;
        jvmti.acquire(Capability::Retransformation).then_some(Self(jvmti))
    }

    pub fn watch(self, is_on: bool) -> bool {
        self.0.switch(Event::ClassFileLoadHook, is_on)
    }

    pub fn loaded_classes<'a>(self, jni: Jni<'a>) -> Option<Vec<Object<'a>>> {
        // SAFETY: the function lists local references.
        unsafe { self.0.objects(jni, GET_LOADED_CLASSES) }
    }

    /// With slashes. None for an array.
    pub fn class_name(self, class: Object) -> Option<Vec<u8>> {
        let mut text = ptr::null_mut();
        // SAFETY: the type is the function's, and on success the text is ours to free.
        let signature = unsafe {
            let get: extern "C" fn(Environment, jobject, &mut *mut c_char, *mut c_void) -> i32 =
                self.0.function(GET_CLASS_SIGNATURE);
            (get(self.0.0, class.0, &mut text, ptr::null_mut()) == 0).then(|| self.take_text(text))?
        };
        Some(signature.strip_prefix(b"L")?.strip_suffix(b";")?.to_vec())
    }

    /// None for a class that has not been linked.
    pub fn method_names(self, class: Object) -> Option<Vec<Vec<u8>>> {
        let (mut count, mut methods, none) = (0, ptr::null_mut::<jmethodID>(), ptr::null_mut());
        // SAFETY: the types are the functions'. On success the list and each name are ours to free, and our
        // reference keeps the class, and so its methods, loaded.
        unsafe {
            let list: extern "C" fn(Environment, jobject, &mut i32, &mut *mut jmethodID) -> i32 =
                self.0.function(GET_CLASS_METHODS);
            let get: extern "C" fn(Environment, jmethodID, &mut *mut c_char, *mut u8, *mut u8) -> i32 =
                self.0.function(GET_METHOD_NAME);
            (list(self.0.0, class.0, &mut count, &mut methods) == 0).then_some(())?;
            let names = (0..count as usize).filter_map(|index| {
                let mut text = ptr::null_mut();
                (get(self.0.0, *methods.add(index), &mut text, none, none) == 0).then(|| self.take_text(text))
            });
            let names = names.collect();
            self.0.free(methods.cast());
            Some(names)
        }
    }

    /// The JVM starts from each class's original bytes, and changes all of the classes or none.
    pub fn retransform(self, jni: Jni, classes: &[Object]) -> Result<(), JvmtiError> {
        let classes: Vec<jobject> = classes.iter().map(|class| class.0).collect();
        // SAFETY: the type is the function's.
        let retransform: extern "C" fn(Environment, i32, *const jobject) -> i32 =
            unsafe { self.0.function(RETRANSFORM_CLASSES) };
        let error = retransform(self.0.0, classes.len() as i32, classes.as_ptr());
        jni.checked(());
        if error == 0 { Ok(()) } else { Err(JvmtiError(error)) }
    }

    /// # Safety
    /// `text` is a C string that the JVM allocated for us, and is not used again.
    unsafe fn take_text(self, text: *mut c_char) -> Vec<u8> {
        // SAFETY: the caller's promise.
        unsafe {
            let bytes = CStr::from_ptr(text).to_bytes().to_vec();
            self.0.free(text.cast());
            bytes
        }
    }
}

/// On JDK 8 to 21, the first class that is loaded again makes the JVM discard all compiled code, as it does when the JDK's
/// recorder starts. This class has no code that runs, and stays as it is.
pub fn discard_compiled_code(jvm: Jvm) {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        jvm.with_jni(|jni| {
            Transformer::new(jvm)?.retransform(jni, &[jni.loaded_class(c"java.lang.Void")?]).ok()
        });
    });
}

unsafe extern "C" fn on_class_file(
    environment: Environment,
    jni: *mut JNIEnv,
    _redefined: jobject,
    loader: jobject,
    name: *const c_char,
    _domain: jobject,
    length: i32,
    file: *const u8,
    new_length: *mut i32,
    new_file: *mut *mut u8,
) {
    // SAFETY: the JVM passes this thread's environments, null or a C string, and so many bytes. It takes over
    // the memory that it allocates for the new file, and frees the event's local references.
    notify(|| unsafe {
        let name = (!name.is_null()).then(|| CStr::from_ptr(name).to_bytes());
        let sees_probe =
            || Object::new(loader).is_none_or(|loader| super::probe::is_seen_by(Jni::of(jni), loader));
        let Some(rewritten) =
            tracing::on_class_file(name, slice::from_raw_parts(file, length as usize), sees_probe)
        else {
            return;
        };
        let allocate: extern "C" fn(Environment, i64, &mut *mut u8) -> i32 =
            Jvmti(environment).function(ALLOCATE);
        let mut memory = ptr::null_mut();
        if allocate(environment, rewritten.len() as i64, &mut memory) == 0 {
            memory.copy_from_nonoverlapping(rewritten.as_ptr(), rewritten.len());
            (*new_length, *new_file) = (rewritten.len() as i32, memory);
        }
    });
}
