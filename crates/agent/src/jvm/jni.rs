//! The few JNI calls that the agent makes. None leaves an exception pending.

use std::ffi::{CStr, c_void};
use std::marker::PhantomData;
use std::ptr;

use jetlag_walker::{Address, Memory, Object as InHeap, Vm};
use jni_sys::{JNI_OK, JNI_VERSION_1_2, JNIEnv, JavaVM, JavaVMAttachArgs, jmethodID, jobject, jvalue};

use crate::system::guarded::Guarded;

/// `-Xcheck:jni` warns of a frame that has more than it asked for.
const LOCAL_REFERENCES: i32 = 64;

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

    /// Reads the object directly. A local reference is the address of a word that holds the object's.
    pub fn inspect<T>(
        self,
        jni: Jni,
        vm: &Vm<Guarded>,
        mut read: impl FnMut(InHeap) -> Option<T>,
    ) -> Option<T> {
        const ATTEMPTS: usize = 3;
        let attempt = |_| {
            let outcome = vm.while_unmoved(|| {
                jni.catch_up(self);
                Some(vm.object_at(vm.memory.pointer(Address(self.0 as u64))?).and_then(&mut read))
            });
            outcome.or_else(|| {
                jni.catch_up(self);
                None
            })
        };
        (0..ATTEMPTS).find_map(attempt)?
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
        // SAFETY: the environment is this thread's. An exception that was pending already is not ours to touch.
        if unsafe { (jni.functions().ExceptionCheck)(jni.0) } { None } else { jni.scoped(work) }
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

    /// The references made in `work` end with it.
    pub fn scoped<R>(self, work: impl FnOnce(Jni) -> Option<R>) -> Option<R> {
        // SAFETY: the frame is popped only if it was pushed, and the lifetime keeps references from outliving it.
        unsafe {
            if (self.functions().PushLocalFrame)(self.0, LOCAL_REFERENCES) != JNI_OK {
                return self.checked(None)?;
            }
            let result = work(self);
            (self.functions().PopLocalFrame)(self.0, ptr::null_mut());
            result
        }
    }

    /// Waits for the end of a pause, and has the JVM bring this thread's references up to date.
    pub fn catch_up(self, object: Object) {
        // SAFETY: both references are valid.
        unsafe { (self.functions().IsSameObject)(self.0, object.0, object.0) };
    }

    /// A class of the JDK's, by its name with dots. This does not initialise it, which might start threads.
    pub fn loaded_class(self, name: &CStr) -> Option<Object<'a>> {
        let descriptor = c"(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;";
        let (class, name) = (self.class(c"java/lang/Class")?, self.string(name)?);
        let arguments = [jvalue { l: name.0 }, jvalue { z: false }, jvalue { l: ptr::null_mut() }];
        // SAFETY: the arguments are a string, a boolean and the boot loader. The two references are not used again.
        unsafe {
            let found = self.call_static(class, c"forName", descriptor, &arguments);
            [class, name].iter().for_each(|used| (self.functions().DeleteLocalRef)(self.0, used.0));
            found
        }
    }

    /// How many processors the JVM takes itself to have.
    pub fn processors(self) -> Option<i32> {
        // SAFETY: both methods take nothing, and return what their descriptors say.
        unsafe {
            let class = self.class(c"java/lang/Runtime")?;
            let runtime = self.call_static(class, c"getRuntime", c"()Ljava/lang/Runtime;", &[])?;
            let method = self.method_of(runtime, c"availableProcessors", c"()I")?;
            self.checked((self.functions().CallIntMethodA)(self.0, runtime.0, method, ptr::null()))
        }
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
