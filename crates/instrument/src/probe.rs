//! The class that traced methods call.

use crate::Result;
use crate::bytes::{Attribute, Writer};
use crate::class::MAGIC;
use crate::instructions::{DUP, ILOAD_0, INVOKESTATIC, INVOKEVIRTUAL, LCONST_0, RETURN, with_constant};
use crate::pool::Pool;

/// Every module reads this package, and even OSGi's class loaders leave it to the JVM's own.
pub const CLASS: &str = "java/lang/JetlagProbe";
pub(crate) const DESCRIPTOR: &str = "(I)V";
/// Each signal has a native method of its name too, which also takes the thread and its id.
pub const NATIVE_DESCRIPTOR: &str = "(ILjava/lang/Thread;J)V";

/// HotSpot prints a warning when a class of `java.base` gets its native methods from anything but Java code of
/// the same loader. This class is that code: its initialiser calls its native method [`BIND`].
pub const BINDER: &str = "jetlag/Binder";
pub const BIND: &str = "bind";

const JAVA_8: u16 = 52;
const PUBLIC: u16 = 0x1;
const PRIVATE: u16 = 0x2;
const STATIC: u16 = 0x8;
const FINAL_SUPER: u16 = 0x30;
const NATIVE: u16 = 0x100;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Signal {
    Enter,
    Return,
    Throw,
    /// A constructor is about to call `super` or `this`. Should that throw, it sends no further signal.
    Delegate,
    Resume,
}

impl Signal {
    pub const ALL: [Self; 5] = [Self::Enter, Self::Return, Self::Throw, Self::Delegate, Self::Resume];

    pub fn name(self) -> &'static str {
        ["enter", "exit", "thrown", "delegate", "resume"][self as usize]
    }
}

/// Without virtual threads the id is always 0: `Thread.getId` could be overridden, and be traced itself.
pub fn class_file(has_virtual_threads: bool) -> Result<Vec<u8>> {
    let mut builder = Builder::new(CLASS)?;
    let thread = builder.pool.add_class("java/lang/Thread")?;
    let current = builder.pool.add_method(thread, "currentThread", "()Ljava/lang/Thread;")?;
    let thread_id = if has_virtual_threads {
        let id = builder.pool.add_method(thread, "threadId", "()J")?;
        [&[DUP][..], &with_constant(INVOKEVIRTUAL, id)].concat()
    } else {
        vec![LCONST_0]
    };
    for name in Signal::ALL.map(Signal::name) {
        let call = builder.native(name, NATIVE_DESCRIPTOR)?;
        let code =
            [&[ILOAD_0][..], &with_constant(INVOKESTATIC, current), &thread_id, &call, &[RETURN]].concat();
        builder.method(PUBLIC | STATIC, name, DESCRIPTOR, Some(&code))?;
    }
    builder.finish()
}

pub fn binder_file() -> Result<Vec<u8>> {
    let mut builder = Builder::new(BINDER)?;
    let code = [&builder.native(BIND, "()V")?[..], &[RETURN]].concat();
    builder.method(STATIC, "<clinit>", "()V", Some(&code))?;
    builder.finish()
}

/// Builds a class whose methods have one local and no jumps.
pub(crate) struct Builder {
    pub pool: Pool<'static>,
    this: u16,
    methods: Vec<Vec<u8>>,
}

impl Builder {
    pub fn new(name: &str) -> Result<Self> {
        let mut pool = Pool::empty();
        Ok(Self { this: pool.add_class(name)?, pool, methods: Vec::new() })
    }

    /// Gives the instruction that calls it.
    fn native(&mut self, name: &str, descriptor: &str) -> Result<[u8; 3]> {
        self.method(PRIVATE | STATIC | NATIVE, name, descriptor, None)?;
        Ok(with_constant(INVOKESTATIC, self.pool.add_method(self.this, name, descriptor)?))
    }

    pub fn method(&mut self, flags: u16, name: &str, descriptor: &str, code: Option<&[u8]>) -> Result<()> {
        let mut method = Vec::new();
        method.u16s(&[
            flags,
            self.pool.add_text(name)?,
            self.pool.add_text(descriptor)?,
            code.is_some().into(),
        ]);
        if let Some(code) = code {
            let (mut body, max_stack, max_locals, handlers, attributes) = (Vec::new(), 4, 1, 0, 0);
            body.u16s(&[max_stack, max_locals]);
            body.block(code);
            body.u16s(&[handlers, attributes]);
            Attribute { name: self.pool.add_text("Code")?, body: &body }.write(&mut method);
        }
        self.methods.push(method);
        Ok(())
    }

    pub fn finish(mut self) -> Result<Vec<u8>> {
        let (parent, interfaces, fields, attributes) = (self.pool.add_class("java/lang/Object")?, 0, 0, 0);
        let mut bytes = MAGIC.to_vec();
        bytes.u16s(&[0, JAVA_8]);
        self.pool.write(&mut bytes);
        bytes.u16s(&[PUBLIC | FINAL_SUPER, self.this, parent, interfaces, fields, self.methods.len() as u16]);
        bytes.extend(self.methods.concat());
        bytes.u16s(&[attributes]);
        Ok(bytes)
    }
}
