//! Asks Java where a virtual thread keeps its frames, and whether there has been one.

use std::ffi::CStr;

use jetlag_walker::{Address, ContinuationLayout, Exports, Memory};
use jni_sys::jvalue;

use super::exports::VmStructs;
use super::jni::{Jni, Object};

struct Reflection<'a> {
    jni: Jni<'a>,
    unsafe_instance: Object<'a>,
}

impl<'a> Reflection<'a> {
    fn new(jni: Jni<'a>) -> Option<Self> {
        let class = jni.class(c"jdk/internal/misc/Unsafe")?;
        // SAFETY: the method takes nothing, and returns an object.
        let unsafe_instance =
            unsafe { jni.call_static(class, c"getUnsafe", c"()Ljdk/internal/misc/Unsafe;", &[]) }?;
        Some(Self { jni, unsafe_instance })
    }

    fn class(&self, name: &CStr) -> Option<Object<'a>> {
        self.jni.loaded_class(name)
    }

    fn offset(&self, class: Object, field: &CStr) -> Option<u64> {
        let arguments = [jvalue { l: class.0 }, jvalue { l: self.jni.string(field)?.0 }];
        let descriptor = c"(Ljava/lang/Class;Ljava/lang/String;)J";
        // SAFETY: the arguments are a class and a string.
        unsafe { self.jni.call_long(self.unsafe_instance, c"objectFieldOffset", descriptor, &arguments) }?
            .try_into()
            .ok()
    }

    /// The JVM's own record of a class, which it keeps in a hidden field.
    fn klass(&self, class: Object, exports: &VmStructs, memory: &impl Memory) -> Option<Address> {
        let offset = memory.read::<4>(Address(exports.field("java_lang_Class::_klass_offset")?))?;
        let arguments = [jvalue { l: class.0 }, jvalue { j: offset as i64 }];
        // SAFETY: the arguments are an object and a `long`, and the JVM itself gave the offset.
        let klass = unsafe {
            self.jni.call_long(self.unsafe_instance, c"getLong", c"(Ljava/lang/Object;J)J", &arguments)
        }?;
        Some(Address(klass as u64))
    }
}

/// The class `VirtualThread`, which is initialised as the first one is made.
pub struct VirtualThreadClass {
    state: Address,
    /// What `state` reads from then on.
    initialised: u64,
}

impl VirtualThreadClass {
    /// None before JDK 19.
    pub fn find(jni: Jni, exports: &VmStructs, memory: &impl Memory) -> Option<Self> {
        exports.field("JavaThread::_vthread")?;
        let java = Reflection::new(jni)?;
        let offset = exports.field("InstanceKlass::_init_state")?;
        let state_of = |name| Some(java.klass(java.class(name)?, exports, memory)? + offset);
        // The states are numbered differently from one JDK to the next.
        let initialised = memory.read::<1>(state_of(c"java.lang.Thread")?)?;
        Some(Self { state: state_of(c"java.lang.VirtualThread")?, initialised })
    }

    pub fn is_used(&self, memory: &impl Memory) -> Option<bool> {
        Some(memory.read::<1>(self.state)? == self.initialised)
    }
}

/// None before JDK 19, and where the classes are not as we know them.
pub fn layout(jni: Jni, exports: &VmStructs, memory: &impl Memory) -> Option<ContinuationLayout> {
    let mounted_thread = exports.field("JavaThread::_vthread")?;
    let java = Reflection::new(jni)?;
    let chunk = java.class(c"jdk.internal.vm.StackChunk")?;
    let klass = java.klass(chunk, exports, memory)?;
    Some(ContinuationLayout {
        mounted_thread,
        continuation: java.offset(java.class(c"java.lang.VirtualThread")?, c"cont")?,
        newest_chunk: java.offset(java.class(c"jdk.internal.vm.Continuation")?, c"tail")?,
        older_chunk: java.offset(chunk, c"parent")?,
        chunk_top: java.offset(chunk, c"sp")?,
        chunk_size: java.offset(chunk, c"size")?,
        // Updates of JDK 21 have the newer field too.
        chunk_bottom: java
            .offset(chunk, c"bottom")
            .map(Ok)
            .or_else(|| java.offset(chunk, c"argsize").map(Err))?,
        // The low bits of the size are flags.
        chunk_frames: memory.read::<4>(klass + exports.field("Klass::_layout_helper")?)? & !7,
    })
}
