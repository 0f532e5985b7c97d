//! Strings, methods and frames.

use serde::{Deserialize, Serialize};

use crate::ids::{FrameId, MethodId, StringId, Table};
use crate::stable_enum;

stable_enum! {
    /// What sort of code a method is.
    pub enum Origin {
        Java = 0 as "java",
        /// The JVM's C++ and its stubs.
        Jvm = 1 as "jvm",
        Native = 2 as "native",
        Kernel = 3 as "kernel",
        /// No code: it stands for frames that are missing.
        Marker = 4 as "marker",
    }
}

/// Overloads are one method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Method {
    /// The normalised class, or for other code its library, which may be empty.
    pub class: StringId,
    pub name: StringId,
    pub origin: Origin,
}

stable_enum! {
    /// How a Java method was running.
    #[derive(Default)]
    pub enum FrameType {
        #[default]
        Unknown = 0 as "unknown",
        Interpreted = 1 as "interpreted",
        Compiled = 2 as "compiled",
        Inlined = 3 as "inlined",
        Native = 4 as "native",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Frame {
    pub method: MethodId,
    /// 0 when unknown.
    pub line: u32,
    pub frame_type: FrameType,
}

stable_enum! {
    pub enum Marker {
        /// The recorder cut off the root end of the stack.
        Truncated = 0 as "[truncated]",
        NoStack = 1 as "[no stack]",
        FailedWalk = 2 as "[failed stack walk]",
        /// The recording lacks the constant that a frame refers to.
        UnknownMethod = 3 as "[unknown method]",
        /// A Java thread had only native frames, which the view mode hides.
        NoJavaFrames = 4 as "[no Java frames]",
    }
}

impl Marker {
    /// Every profile has the markers, as its first methods. Stored dictionaries count on there being five.
    pub fn method(self) -> MethodId {
        crate::Id::from_index(self.id().into())
    }
}

#[derive(Clone, Debug)]
pub struct Symbols {
    pub strings: Table<StringId, Box<str>>,
    pub methods: Table<MethodId, Method>,
    pub frames: Table<FrameId, Frame>,
}

impl Default for Symbols {
    fn default() -> Self {
        let mut symbols =
            Self { strings: Table::default(), methods: Table::default(), frames: Table::default() };
        let class = symbols.string("");
        for marker in (0..).map_while(Marker::with_id) {
            let name = symbols.string(marker.name());
            symbols.methods.intern(Method { class, name, origin: Origin::Marker });
        }
        symbols
    }
}

impl Symbols {
    pub fn string(&mut self, text: &str) -> StringId {
        self.strings.find(text).unwrap_or_else(|| self.strings.intern(text.into()))
    }

    /// A frame with no line and no type.
    pub fn plain_frame(&mut self, method: MethodId) -> FrameId {
        self.frames.intern(Frame { method, line: 0, frame_type: FrameType::Unknown })
    }

    /// The class, which is empty unless the method is Java's, and the method's own name.
    pub fn java_parts(&self, id: MethodId) -> (&str, &str) {
        let method = self.methods[id];
        (
            if method.origin == Origin::Java { &self.strings[method.class] } else { "" },
            &self.strings[method.name],
        )
    }

    /// `package.Class.method`, a native symbol, or a marker.
    pub fn method_name(&self, id: MethodId) -> String {
        match self.java_parts(id) {
            ("", name) => name.to_owned(),
            (class, name) => [class, ".", name].concat(),
        }
    }
}
