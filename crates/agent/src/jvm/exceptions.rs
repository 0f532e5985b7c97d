//! Sees each exception as its stack trace is filled in, by standing between the JDK's library and the JVM.

use std::sync::OnceLock;

use jetlag_walker::Address;
use jni_sys::{JNIEnv, jobject};

use super::entry_points::notify;
use super::jni::{Jni, Object};
use crate::sampling::events;
use crate::system::guarded::Guarded;
use crate::system::imports::Import;
use crate::system::libraries;

type FillIn = unsafe extern "C" fn(*mut JNIEnv, jobject);

static ORIGINAL: OnceLock<Option<(Import, FillIn)>> = OnceLock::new();

/// False if the JDK's library is not as we know it.
pub fn watch(memory: Guarded, is_on: bool) -> bool {
    let find = || {
        let library =
            libraries::loaded().into_iter().find(|library| library.path.ends_with("/libjava.so"))?;
        let function = libraries::jvm_symbol(c"JVM_FillInStackTrace")?;
        let import = Import::find(memory, &library, "JVM_FillInStackTrace", function)?;
        // SAFETY: this is that function's type.
        Some((import, unsafe { std::mem::transmute::<u64, FillIn>(function.0) }))
    };
    let hook = is_on.then_some(Address(fill_in as FillIn as usize as u64));
    // SAFETY: the hook has the function's type, and the JVM never unloads that library.
    ORIGINAL.get_or_init(find).as_ref().is_some_and(|(import, _)| unsafe { import.redirect(hook) })
}

unsafe extern "C" fn fill_in(jni: *mut JNIEnv, exception: jobject) {
    // SAFETY: the caller is a native method, which passes its environment and its receiver. No exception is pending.
    unsafe {
        notify(|| {
            _ = Object::new(exception).inspect(|exception| events::on_exception(Jni::of(jni), *exception))
        });
        if let Some(Some((_, original))) = ORIGINAL.get() {
            original(jni, exception);
        }
    }
}
