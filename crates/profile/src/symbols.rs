//! Strings, methods and frames.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::ids::{FrameId, MethodId, StringId, Table};

/// What sort of code a method is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub enum Origin {
    Java,
    /// The JVM's C++ and its stubs.
    Jvm,
    Native,
    Kernel,
    /// No code: it stands for frames that are missing.
    Marker,
}

/// Overloads are one method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Method {
    /// The normalised class, or for other code its library, which may be empty.
    pub class: StringId,
    pub name: StringId,
    pub origin: Origin,
}

/// How a Java method was running.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum FrameType {
    #[default]
    Unknown,
    Interpreted,
    Compiled,
    Inlined,
    Native,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Frame {
    pub method: MethodId,
    /// 0 when unknown.
    pub line: u32,
    pub frame_type: FrameType,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Marker {
    /// The recorder cut off the root end of the stack.
    Truncated,
    NoStack,
    FailedWalk,
    /// The recording lacks the constant that a frame refers to.
    UnknownMethod,
    /// A Java thread had only native frames, which the view mode hides.
    NoJavaFrames,
}

impl Marker {
    pub fn name(self) -> &'static str {
        match self {
            Self::Truncated => "[truncated]",
            Self::NoStack => "[no stack]",
            Self::FailedWalk => "[failed stack walk]",
            Self::UnknownMethod => "[unknown method]",
            Self::NoJavaFrames => "[no Java frames]",
        }
    }

    /// Every profile has the markers, as its first methods.
    pub fn method(self) -> MethodId {
        crate::Id::from_index(self as usize)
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
        use Marker::{FailedWalk, NoJavaFrames, NoStack, Truncated, UnknownMethod};
        let mut symbols =
            Self { strings: Table::default(), methods: Table::default(), frames: Table::default() };
        let class = symbols.string("");
        for marker in [Truncated, NoStack, FailedWalk, UnknownMethod, NoJavaFrames] {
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
