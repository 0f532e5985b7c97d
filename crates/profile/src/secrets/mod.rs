//! What in a recording may be secret, what can be shown of it, and how to take it out.

pub(crate) mod command_line;
#[cfg(test)]
mod tests;
mod text;

use jetlag_jfr::{Blank, Blanks, Chunk, FormatError, HEADER_BYTES};

pub use self::text::{is_telling, scrub};

/// Stands for whatever is masked.
pub const MASK: &str = "…";

/// A field that holds what the JVM's user gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Secret {
    Whole,
    JvmOptions,
    Program,
}

impl Secret {
    pub fn of(event: &str, field: &str) -> Option<Self> {
        match (plain_name(event), field) {
            ("jdk.JVMInformation", "jvmArguments" | "jvmFlags") => Some(Self::JvmOptions),
            ("jdk.JVMInformation", "javaArguments") => Some(Self::Program),
            (
                "jdk.InitialEnvironmentVariable"
                | "jdk.InitialSystemProperty"
                | "jdk.InitialSecurityProperty"
                | "jdk.SecurityPropertyModification"
                | "jdk.StringFlag"
                | "datadog.ProfilerSetting",
                "value",
            )
            | ("jdk.StringFlagChanged", "oldValue" | "newValue")
            | ("jdk.SystemProcess", "commandLine")
            | ("jdk.ProcessStart", "command")
            | ("jdk.JavaAgent" | "jdk.NativeAgent", "options") => Some(Self::Whole),
            _ => None,
        }
    }

    /// What cannot be a secret, and then a mask for the rest.
    pub fn mask(self, text: &str) -> String {
        let mut kept = match self {
            Self::Whole => return if text.is_empty() { "" } else { MASK }.to_owned(),
            Self::JvmOptions => command_line::options(text),
            Self::Program => Vec::from_iter(command_line::main(text)),
        };
        if kept.len() < text.split_whitespace().count() {
            kept.push(MASK.to_owned());
        }
        kept.join(" ")
    }
}

/// Format 1.0 has the JDK's events under another prefix.
fn plain_name(event: &str) -> &str {
    event.strip_prefix("com.oracle.").unwrap_or(event)
}

/// Such a field is worth showing to those who have the file, and not worth the risk of passing it on.
fn may_quote_secret(event: &str, field: &str) -> bool {
    let says_failure = |name: &str| {
        let name = name.rsplit('.').next().unwrap_or(name).to_ascii_lowercase();
        ["exception", "error", "throwable"].iter().any(|word| name.contains(word))
    };
    match (plain_name(event), field) {
        // async-profiler's log repeats the options that it objects to.
        ("jdk.InitialEnvironmentVariable" | "jdk.InitialSystemProperty", "key")
        | ("profiler.Log", "message") => true,
        ("jdk.ActiveRecording", "destination") => true,
        (_, "message") => says_failure(event),
        _ => (field.ends_with("Message") && says_failure(field)) || is_telling(field),
    }
}

/// What to overwrite in a chunk before it is saved or sent. An import finds the same in it afterwards.
pub fn blanks(chunk: &Chunk) -> Blanks {
    Blanks::of(chunk, |described, field| match Secret::of(&described.name, &field.name) {
        Some(Secret::Whole) => Some(Blank::All),
        Some(Secret::JvmOptions) => Some(Blank::AllBut(command_line::kept_of_options)),
        Some(Secret::Program) => Some(Blank::AllBut(command_line::kept_of_command)),
        None => may_quote_secret(&described.name, &field.name).then_some(Blank::All),
    })
}

/// Turns a chunk's secrets into spaces. Of one that cannot be read, only the header is left.
pub fn blank(chunk: &mut [u8]) -> Result<(), FormatError> {
    let blanks = Chunk::parse(chunk).map(|chunk| blanks(&chunk));
    if blanks.is_err() {
        chunk.iter_mut().skip(HEADER_BYTES).for_each(|byte| *byte = 0);
    }
    blanks.map(|blanks| blanks.apply(chunk))
}
