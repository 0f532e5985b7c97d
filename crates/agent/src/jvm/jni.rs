//! The few JNI calls that the agent makes. None leaves an exception pending.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::ptr;

use jni_sys::{JNI_OK, JNI_VERSION_1_2, JNIEnv, JavaVM, JavaVMAttachArgs, jmethodID, jobject, jvalue};

/// The JVM of this process.
#[derive(Clone, Copy)]
pub struct Jvm(pub(super) *mut JavaVM);

// SAFETY: a `JavaVM` may be used from any thread.
unsafe impl Send for Jvm {}
// SAFETY: as above.
unsafe impl Sync for Jvm {}

/// The current thread's access to Java.
#[derive(Clone, Copy)]
pub struct Jni<'a>(pub(super) *mut JNIEnv, PhantomData<&'a ()>);

/// A local reference, which is not null.
#[derive(Clone, Copy)]
pub struct Object<'a>(pub(super) jobject, PhantomData<&'a ()>);

impl Object<'_> {
    pub(super) fn new(reference: jobject) -> Option<Self> {
        (!reference.is_null()).then_some(Self(reference, PhantomData))
    }
}

impl Jvm {
    /// An interface for the current thread.
    pub(super) fn environment(self, version: i32) -> Option<*mut c_void> {
        let mut environment = ptr::null_mut();
        // SAFETY: the JVM gave us this pointer, and the call fills in a live variable.
        (unsafe { ((**self.0).v1_2.GetEnv)(self.0, &mut environment, version) } == JNI_OK)
            .then_some(environment)
    }

    /// None on a thread that the JVM does not know. The references made in `work` end with it.
    pub fn with_jni<R>(self, work: impl FnOnce(Jni) -> Option<R>) -> Option<R> {
        let jni = Jni(self.environment(JNI_VERSION_1_2)?.cast(), PhantomData);
        // SAFETY: the environment is this thread's. The frame is popped only if it was pushed, and the lifetime
        // keeps references from outliving it. An exception that was pending already is not ours to touch.
        unsafe {
            let functions = (**jni.0).v1_2;
            if (functions.ExceptionCheck)(jni.0) {
                return None;
            }
            jni.checked((functions.PushLocalFrame)(jni.0, 16)).filter(|result| *result == JNI_OK)?;
            let result = work(jni);
            (functions.PopLocalFrame)(jni.0, ptr::null_mut());
            result
        }
    }

    /// Runs `work` with the current thread as a Java daemon thread.
    pub fn while_attached(self, name: &CStr, work: impl FnOnce()) {
        struct Detach(Jvm);
        impl Drop for Detach {
            fn drop(&mut self) {
                // SAFETY: the thread was attached below, and has no Java frames.
                unsafe { ((**self.0.0).v1_1.DetachCurrentThread)(self.0.0) };
            }
        }
        let mut arguments = JavaVMAttachArgs {
            version: JNI_VERSION_1_2,
            name: name.as_ptr().cast_mut(),
            group: ptr::null_mut(),
        };
        let (mut environment, arguments) = (ptr::null_mut(), ptr::from_mut(&mut arguments).cast());
        // SAFETY: both pointers are to live values, and the JVM only reads the name.
        if unsafe { ((**self.0).v1_4.AttachCurrentThreadAsDaemon)(self.0, &mut environment, arguments) }
            == JNI_OK
        {
            let _detach = Detach(self);
            work();
        }
    }
}

impl<'a> Jni<'a> {
    /// # Safety
    /// The JVM gave `environment` to the call that is running, and the result does not outlive that call.
    pub(super) unsafe fn of(environment: *mut JNIEnv) -> Self {
        Self(environment, PhantomData)
    }

    pub(super) fn functions(self) -> &'a jni_sys::JNINativeInterface__1_2 {
        // SAFETY: the environment is this thread's, and every JVM has the functions of JNI 1.2.
        unsafe { &(**self.0).v1_2 }
    }

    pub(super) fn checked<T>(self, result: T) -> Option<T> {
        // SAFETY: these two may be called whatever is pending.
        unsafe {
            let has_thrown = (self.functions().ExceptionCheck)(self.0);
            (self.functions().ExceptionClear)(self.0);
            (!has_thrown).then_some(result)
        }
    }

    /// This initialises the class.
    pub fn class(self, name: &CStr) -> Option<Object<'a>> {
        // SAFETY: the name is a C string.
        Object::new(self.checked(unsafe { (self.functions().FindClass)(self.0, name.as_ptr()) })?)
    }

    pub fn string(self, text: &CStr) -> Option<Object<'a>> {
        // SAFETY: the text is a C string.
        Object::new(self.checked(unsafe { (self.functions().NewStringUTF)(self.0, text.as_ptr()) })?)
    }

    /// # Safety
    /// `arguments` fit the descriptor, and the method returns an object.
    pub(super) unsafe fn call_static(
        self,
        class: Object,
        name: &CStr,
        descriptor: &CStr,
        arguments: &[jvalue],
    ) -> Option<Object<'a>> {
        let functions = self.functions();
        // SAFETY: the caller's promise. A method that is not found throws.
        unsafe {
            let method = self.checked((functions.GetStaticMethodID)(
                self.0,
                class.0,
                name.as_ptr(),
                descriptor.as_ptr(),
            ))?;
            Object::new(self.checked((functions.CallStaticObjectMethodA)(
                self.0,
                class.0,
                method,
                arguments.as_ptr(),
            ))?)
        }
    }

    /// # Safety
    /// `arguments` fit the descriptor, and the method returns a `long`.
    pub(super) unsafe fn call_long(
        self,
        object: Object,
        name: &CStr,
        descriptor: &CStr,
        arguments: &[jvalue],
    ) -> Option<i64> {
        let method = self.method_of(object, name, descriptor)?;
        // SAFETY: the caller's promise.
        self.checked(unsafe {
            (self.functions().CallLongMethodA)(self.0, object.0, method, arguments.as_ptr())
        })
    }

    /// # Safety
    /// `argument` fits the descriptor, or the method takes none, and the method returns nothing.
    pub(super) unsafe fn call_void(
        self,
        object: Object,
        name: &CStr,
        descriptor: &CStr,
        argument: jvalue,
    ) -> Option<()> {
        let method = self.method_of(object, name, descriptor)?;
        // SAFETY: the caller's promise.
        unsafe { (self.functions().CallVoidMethodA)(self.0, object.0, method, &argument) };
        self.checked(())
    }

    /// # Safety
    /// The method takes nothing, and returns an object.
    pub(super) unsafe fn get(self, object: Object, name: &CStr, descriptor: &CStr) -> Option<Object<'a>> {
        let method = self.method_of(object, name, descriptor)?;
        // SAFETY: the caller's promise.
        Object::new(self.checked(unsafe {
            (self.functions().CallObjectMethodA)(self.0, object.0, method, ptr::null())
        })?)
    }

    /// # Safety
    /// `argument` is the only one that the descriptor names, and fits it.
    pub(super) unsafe fn construct(
        self,
        class: Object,
        descriptor: &CStr,
        argument: Object,
    ) -> Option<Object<'a>> {
        let (method, argument) = (self.method(class.0, c"<init>", descriptor)?, jvalue { l: argument.0 });
        // SAFETY: the caller's promise.
        Object::new(
            self.checked(unsafe { (self.functions().NewObjectA)(self.0, class.0, method, &argument) })?,
        )
    }

    fn method_of(self, object: Object, name: &CStr, descriptor: &CStr) -> Option<jmethodID> {
        // SAFETY: the reference is not null.
        self.method(unsafe { (self.functions().GetObjectClass)(self.0, object.0) }, name, descriptor)
    }

    fn method(self, class: jobject, name: &CStr, descriptor: &CStr) -> Option<jmethodID> {
        // SAFETY: both callers pass a class. A method that is not found throws.
        self.checked(unsafe {
            (self.functions().GetMethodID)(self.0, class, name.as_ptr(), descriptor.as_ptr())
        })
    }
}
