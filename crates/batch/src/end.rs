//! How a JVM ended.

use jetlag_profile::{JvmEnd, Timestamp};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum EndKind {
    OomKill,
    Crash,
    Exit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
pub struct End {
    /// Up to a second late.
    pub time: Timestamp,
    pub kind: EndKind,
    /// That of its container, if that ended too.
    pub exit_code: Option<i32>,
}

impl From<End> for JvmEnd {
    fn from(End { time, kind, exit_code }: End) -> Self {
        // A script may hide a crash behind its own success.
        let exit_status = exit_code.filter(|code| kind == EndKind::Exit || !Self::is_ordinary_status(*code));
        Self { time, exit_status, is_oom_kill: kind == EndKind::OomKill }
    }
}

impl End {
    pub fn sentence(&self) -> String {
        match (self.kind, self.exit_code) {
            (EndKind::OomKill, _) => {
                "The kernel killed the JVM, because its container ran out of memory.".into()
            }
            (EndKind::Crash, _) => "The JVM crashed.".into(),
            (EndKind::Exit, Some(code)) => format!("The JVM ended with exit code {code}."),
            (EndKind::Exit, None) => "The JVM has ended.".into(),
        }
    }
}
