//! One command's answer to many questions, since each command costs a round trip.

use std::collections::HashMap;

use crate::error::Result;
use crate::exec::{Command, Container};

/// What a script printed, under the names that it gave to the shell function `part`.
pub struct Parts(HashMap<String, Vec<u8>>);

impl Parts {
    pub async fn of(container: &Container, script: &'static str, arguments: &[&str]) -> Result<Self> {
        const PRELUDE: &str = r#"mark=$1; shift; part() { printf '%s%s\n' "$mark" "$1"; }; eval "shift; $1""#;
        // No file holds it by chance.
        let mark = format!("<{:032x}>", fastrand::u128(..));
        let command =
            Command::script(PRELUDE, &[&[mark.as_str(), &Command::minified(script)], arguments].concat());
        Ok(Self::split(&container.bytes(&command).await?, mark.as_bytes()))
    }

    fn split(answer: &[u8], mark: &[u8]) -> Self {
        let starts: Vec<usize> = memchr::memmem::find_iter(answer, mark).chain([answer.len()]).collect();
        let named = starts.windows(2).filter_map(|bounds| {
            let part = &answer[bounds[0] + mark.len()..bounds[1]];
            let newline = memchr::memchr(b'\n', part)?;
            Some((String::from_utf8_lossy(&part[..newline]).into_owned(), part[newline + 1..].to_vec()))
        });
        Self(named.collect())
    }

    pub fn bytes(&self, name: &str) -> Option<&[u8]> {
        self.0.get(name).map(Vec::as_slice)
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Empty for a part that is missing.
    pub fn text(&self, name: &str) -> String {
        String::from_utf8_lossy(self.bytes(name).unwrap_or_default()).into_owned()
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }
}

/// Reads a file of a container, or answers that there is none.
pub type ReadFile<'a> = &'a dyn Fn(&str) -> Option<Vec<u8>>;

/// Computes a function of files in a container, by running it until it has had all that it asks for.
/// `locate` turns the paths that it asks for into ones that the container's shell can open.
pub async fn with_files<T>(
    container: &Container,
    locate: impl Fn(&str) -> String,
    compute: impl Fn(ReadFile) -> T,
) -> Result<T> {
    const READ: &str = r#"
        index=0
        for path; do
          if [ -f "$path" ] && [ -r "$path" ]; then part $index; dd "if=$path" bs=65536 count=64 2>/dev/null; fi
          index=$((index + 1))
        done"#;
    /// A file may name another, as an argument file does, but no chain is long.
    const ROUNDS: usize = 6;
    let mut files: HashMap<String, Option<Vec<u8>>> = HashMap::new();
    let mut round = 0;
    loop {
        let missing = std::cell::RefCell::new(Vec::<String>::new());
        let result = compute(&|path| {
            files.get(path).cloned().unwrap_or_else(|| {
                missing.borrow_mut().push(path.to_owned());
                None
            })
        });
        let missing = missing.into_inner();
        if missing.is_empty() || round == ROUNDS {
            return Ok(result);
        }
        let paths: Vec<String> = missing.iter().map(|path| locate(path)).collect();
        let parts =
            Parts::of(container, READ, &paths.iter().map(String::as_str).collect::<Vec<&str>>()).await?;
        let contents = (0..).map(|index: usize| parts.bytes(&index.to_string()).map(<[u8]>::to_vec));
        files.extend(missing.into_iter().zip(contents));
        round += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_every_byte_of_a_part() {
        let parts = Parts::split(b"a greeting\n<m>cmdline\njava\0-jar\0<m>empty\n<m>last\nx\n\n", b"<m>");
        assert_eq!(parts.bytes("cmdline"), Some(&b"java\0-jar\0"[..]));
        assert_eq!((parts.has("empty"), parts.has("absent")), (true, false));
        assert_eq!(parts.text("last"), "x\n\n");
    }
}
