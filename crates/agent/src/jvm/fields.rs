//! Fields of the JDK's classes, read through JNI. That runs no Java code, and makes no object.

use std::cell::OnceCell;
use std::ffi::CStr;

use jetlag_walker::{LockFields, Vm};
use jni_sys::jfieldID;

use super::jni::{Jni, Object};
use super::jvmti::Jvmti;
use crate::system::guarded::Guarded;

/// Looking a field up would initialise its class, so that waits until the program has done so.
pub struct Field<'a> {
    /// None if this JDK does not have it.
    class: Option<Object<'a>>,
    name: &'static CStr,
    descriptor: &'static CStr,
    id: OnceCell<Option<jfieldID>>,
}

impl<'a> Field<'a> {
    pub fn new(class: Option<Object<'a>>, name: &'static CStr, descriptor: &'static CStr) -> Self {
        Self { class, name, descriptor, id: OnceCell::new() }
    }

    /// Whether `object` is of the field's class.
    pub fn is_in(&self, jni: Jni, object: Object) -> bool {
        // SAFETY: both references are valid, and the second is a class.
        self.class.is_some_and(|class| unsafe { (jni.functions().IsInstanceOf)(jni.0, object.0, class.0) })
    }

    /// Whether the program has used the field's class.
    pub fn is_used(&self, jvmti: Jvmti) -> bool {
        self.class.is_some_and(|class| jvmti.is_initialised(class))
    }

    /// None unless the field is of one of these types. A field is either always read as static, or never.
    fn id(&self, jni: Jni, types: &[u8], is_static: bool) -> Option<jfieldID> {
        let class = self
            .class
            .filter(|_| self.descriptor.to_bytes().first().is_some_and(|first| types.contains(first)))?;
        let find = if is_static { jni.functions().GetStaticFieldID } else { jni.functions().GetFieldID };
        *self.id.get_or_init(|| {
            // SAFETY: the names are C strings. A field that is not found throws.
            jni.checked(unsafe { find(jni.0, class.0, self.name.as_ptr(), self.descriptor.as_ptr()) })
        })
    }

    fn id_in(&self, jni: Jni, object: Object, types: &[u8]) -> Option<jfieldID> {
        self.is_in(jni, object).then(|| self.id(jni, types, false))?
    }

    /// None also for an object of another class.
    pub fn object<'b>(&self, jni: Jni<'b>, of: Object) -> Option<Object<'b>> {
        let id = self.id_in(jni, of, b"L[")?;
        // SAFETY: the object has this field, which holds a reference.
        Object::new(unsafe { (jni.functions().GetObjectField)(jni.0, of.0, id) })
    }

    /// For an `int` or a `long`.
    pub fn number(&self, jni: Jni, of: Object) -> Option<i64> {
        let (id, functions) = (self.id_in(jni, of, b"IJ")?, jni.functions());
        // SAFETY: the object has this field, which is read by its type.
        Some(unsafe {
            if self.descriptor == c"I" {
                (functions.GetIntField)(jni.0, of.0, id).into()
            } else {
                (functions.GetLongField)(jni.0, of.0, id)
            }
        })
    }

    pub fn array<'b>(&self, jni: Jni<'b>, of: Object) -> Option<Array<'b>> {
        self.as_array(jni, self.object(jni, of)?)
    }

    pub fn as_array<'b>(&self, jni: Jni<'b>, value: Object<'b>) -> Option<Array<'b>> {
        // SAFETY: the value is this field's, whose type is an array.
        let length = || unsafe { (jni.functions().GetArrayLength)(jni.0, value.0) } as usize;
        self.descriptor.to_bytes().starts_with(b"[L").then(|| Array { array: value, length: length() })
    }

    pub fn static_object<'b>(&self, jni: Jni<'b>, jvmti: Jvmti) -> Option<Object<'b>> {
        let id = self.is_used(jvmti).then(|| self.id(jni, b"L[", true))??;
        // SAFETY: the class has this static field, which holds a reference.
        Object::new(unsafe { (jni.functions().GetStaticObjectField)(jni.0, self.class?.0, id) })
    }

    pub fn static_int(&self, jni: Jni, jvmti: Jvmti) -> Option<i64> {
        let id = self.is_used(jvmti).then(|| self.id(jni, b"I", true))??;
        // SAFETY: the class has this static field, which is an `int`.
        Some(unsafe { (jni.functions().GetStaticIntField)(jni.0, self.class?.0, id) }.into())
    }

    /// HotSpot's id of an instance's field is its offset, above two bits.
    fn offset(&self, jni: Jni) -> Option<u64> {
        Some(self.id(jni, b"LJ", false)? as u64 >> 2)
    }
}

/// An array of references.
#[derive(Clone, Copy)]
pub struct Array<'a> {
    array: Object<'a>,
    pub length: usize,
}

impl Array<'_> {
    /// Visits an element, unless it is null. The references made in `visit` end with it.
    pub fn visit(self, jni: Jni, index: usize, visit: impl FnOnce(Jni, Object)) {
        if index >= self.length {
            return;
        }
        // SAFETY: the index is within the array, and the element's reference is not used after it is deleted.
        unsafe {
            let Some(element) =
                Object::new((jni.functions().GetObjectArrayElement)(jni.0, self.array.0, index as i32))
            else {
                return;
            };
            jni.checked(());
            jni.scoped(|jni| {
                visit(jni, element);
                Some(())
            });
            (jni.functions().DeleteLocalRef)(jni.0, element.0);
        }
    }
}

/// The fields that say what a thread has parked for, and who holds that.
pub struct Parking<'a> {
    blocker: Field<'a>,
    owner: Field<'a>,
    thread_id: Field<'a>,
}

impl<'a> Parking<'a> {
    pub fn new(jni: Jni<'a>) -> Self {
        let thread = jni.class(c"java/lang/Thread");
        let ownable = jni.class(c"java/util/concurrent/locks/AbstractOwnableSynchronizer");
        Self {
            blocker: Field::new(thread, c"parkBlocker", c"Ljava/lang/Object;"),
            owner: Field::new(ownable, c"exclusiveOwnerThread", c"Ljava/lang/Thread;"),
            thread_id: Field::new(thread, c"tid", c"J"),
        }
    }

    pub fn offsets(&self, jni: Jni, vm: &Vm<Guarded>) -> Option<LockFields> {
        Some(LockFields {
            blocker: self.blocker.offset(jni)?,
            thread_id: self.thread_id.offset(jni)?,
            ownable: self.owner.class?.inspect(jni, vm, |mirror| vm.mirrored_class(mirror))?,
            owner: self.owner.offset(jni)?,
        })
    }

    /// A concurrent collector repairs a reference as it is read through the JVM. After that it can be read directly.
    /// True if the thread has parked for a lock that has an owner.
    pub fn refresh(&self, jni: Jni, thread: Object) -> bool {
        jni.scoped(|jni| self.owner.object(jni, self.blocker.object(jni, thread)?).map(drop)).is_some()
    }
}
