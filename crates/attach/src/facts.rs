//! What can be known of a JVM without touching it.

use std::fmt;

use jetlag_agent_protocol::LIBRARY_FILE;

use crate::command_line::{CommandLine, file_name};
use crate::status::Status;
use crate::{Error, Glibc, Pid, Result, Version, perf_data};

/// Gives a file as the JVM sees it. A relative path starts at the JVM's working folder.
pub type ReadFile<'a> = &'a mut dyn FnMut(&str) -> Option<Vec<u8>>;

/// The files of `/proc/PID`.
#[derive(Clone, Debug, Default)]
pub struct ProcessText {
    pub status: String,
    /// Only the lines with `libjvm`, `libj9`, `hsperfdata`, `libc-`, `ld-musl` or `libjetlag` matter.
    pub maps: String,
    pub cmdline: Vec<u8>,
    pub environ: Vec<u8>,
    /// `task/*/comm`, a line each.
    pub thread_names: String,
    /// `net/unix`. Only the lines with `java_pid` matter.
    pub unix_sockets: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavor {
    HotSpot,
    OpenJ9,
}

impl fmt::Display for Flavor {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, formatter)
    }
}

#[derive(Clone, Debug)]
pub struct Facts {
    /// As the reader of `/proc` sees it.
    pub pid: Pid,
    /// As the JVM sees it.
    pub inner_pid: Pid,
    pub uid: u32,
    pub gid: u32,
    pub flavor: Flavor,
    pub version: Option<Version>,
    /// The main class, module or jar, without the program's arguments.
    pub main: Option<String>,
    /// The path of the JVM's main library.
    pub library: String,
    pub(crate) status: Status,
    pub(crate) command_line: CommandLine,
    pub(crate) thread_names: Vec<String>,
    /// What the JVM's performance counters say, if it keeps any.
    pub(crate) allows_attach: Option<bool>,
    pub(crate) has_bound_socket: bool,
    pub(crate) lacks_recorder_module: bool,
    /// The JDK was removed, replaced or moved after the JVM started.
    pub(crate) has_lost_jdk: bool,
    pub(crate) has_agent: bool,
    pub(crate) uses_musl: bool,
    /// None for one so new that its file has no version.
    pub(crate) glibc: Option<Glibc>,
}

impl Facts {
    /// None for a process that is no JVM.
    pub fn of(text: &ProcessText, read: ReadFile) -> Option<Self> {
        let status = Status::parse(&text.status)?;
        let (flavor, library) = library(&text.maps)?;
        let counters = mapped_files(&text.maps)
            .filter(|path| file_name(path) == status.inner_pid.to_string())
            .find_map(|path| read(&format!("/tmp{}", &path[path.rfind("/hsperfdata_")?..])))
            .unwrap_or_default();
        let counter = |name: &str| perf_data::text(&counters, name).filter(|value| !value.is_empty());
        let is_deleted = text.maps.contains(&format!("{library} (deleted)"));
        // The library's path follows a move, and the JVM's own idea of its home does not.
        let is_moved = counter("java.property.java.home").is_some_and(|home| {
            !library.starts_with(&format!("{home}/")) && read(&format!("{home}/lib/tzdb.dat")).is_none()
        });
        let release = if is_deleted { String::new() } else { release_file(library, read) };
        let released = |key: &str| {
            release.lines().find_map(|line| line.strip_prefix(key)).map(|value| value.trim_matches('"'))
        };
        let command_line = CommandLine::parse(&text.cmdline, &text.environ, read);
        let socket = format!("/.java_pid{}.tmp", status.inner_pid);
        let mapped = || mapped_files(&text.maps).map(file_name);
        Some(Self {
            pid: status.pid,
            inner_pid: status.inner_pid,
            uid: status.uid,
            gid: status.gid,
            flavor,
            version: counter("java.property.java.version")
                .as_deref()
                .or(released("JAVA_VERSION="))
                .and_then(Version::parse),
            main: main(counter("sun.rt.javaCommand"), &command_line),
            library: library.to_owned(),
            thread_names: text.thread_names.lines().map(str::to_owned).collect(),
            allows_attach: counter("sun.rt.jvmCapabilities").map(|switches| switches.starts_with('1')),
            has_bound_socket: text.unix_sockets.lines().any(|line| line.ends_with(&socket)),
            lacks_recorder_module: released("MODULES=")
                .is_some_and(|modules| !modules.split(' ').any(|module| module == "jdk.jfr")),
            has_lost_jdk: flavor == Flavor::HotSpot && (is_deleted || is_moved),
            has_agent: mapped().any(|name| name == LIBRARY_FILE),
            uses_musl: mapped().any(|name| name.starts_with("ld-musl")),
            glibc: mapped().find_map(Glibc::of_file),
            command_line,
            status,
        })
    }

    /// Takes the main class with or without its package or module, or the jar with or without its folder.
    pub fn is_named(&self, name: &str) -> bool {
        self.main.as_ref().is_some_and(|main| names(main, name))
    }

    /// Whether `text` is part of one of the JVM's options.
    pub fn has_option_with(&self, text: &str) -> bool {
        self.command_line.mentions(text)
    }

    pub fn socket_path(&self) -> String {
        format!("/tmp/.java_pid{}", self.inner_pid)
    }

    /// Where the recorder keeps its data until the end. A relative path starts at the JVM's working folder.
    pub fn repository_parent(&self) -> String {
        let line = &self.command_line;
        let chosen = line.recorder_option("repository").or(line.value("-Djava.io.tmpdir="));
        chosen.filter(|_| self.flavor == Flavor::HotSpot).unwrap_or("/tmp").to_owned()
    }

    pub(crate) fn has_thread(&self, name: &str) -> bool {
        self.thread_names.iter().any(|kept| is_short_for(kept, name))
    }
}

/// The kernel keeps 15 bytes of a thread's name. Up to JDK 25 they are its start, and from 26 on its two ends.
fn is_short_for(kept: &str, name: &str) -> bool {
    const KEPT_BYTES: usize = 15;
    match kept.split_once("..").filter(|_| kept.len() == KEPT_BYTES && name.len() > KEPT_BYTES) {
        Some((start, end)) => name.starts_with(start) && name.ends_with(end),
        None => kept == name.get(..KEPT_BYTES).unwrap_or(name),
    }
}

/// The one JVM that a pid or a name stands for. With neither, the only one that there is.
pub fn choose<'a>(jvms: &'a [Facts], wanted: Option<&str>) -> Result<&'a Facts> {
    let fits = |jvm: &&Facts| wanted.is_none_or(|name| jvm.pid.to_string() == name || jvm.is_named(name));
    let line = |jvm: &Facts| format!("{:>7}  {}", jvm.pid, jvm.main.as_deref().unwrap_or("?"));
    let choices = |jvms: Vec<&Facts>| jvms.into_iter().map(line).collect::<Vec<String>>().join("\n");
    let fitting: Vec<&Facts> = jvms.iter().filter(fits).collect();
    match (fitting.as_slice(), wanted) {
        ([only], _) => Ok(only),
        ([], Some(name)) if !jvms.is_empty() => {
            Err(Error::NoMatch { name: name.to_owned(), choices: choices(jvms.iter().collect()) })
        }
        ([], _) => Err(Error::NoJvms),
        _ => Err(Error::Ambiguous { choices: choices(fitting) }),
    }
}

pub(crate) fn names(main: &str, name: &str) -> bool {
    let file = file_name(main);
    let stem = [".jar", ".war", ".java"].iter().find_map(|extension| file.strip_suffix(extension));
    [Some(main), Some(file), stem.or(file.rsplit('.').next())].contains(&Some(name))
}

fn mapped_files(maps: &str) -> impl Iterator<Item = &str> {
    maps.lines().filter_map(|line| Some(line[line.find('/')?..].trim_end_matches(" (deleted)")))
}

/// OpenJ9 has a `libjvm.so` too.
pub(crate) fn library(maps: &str) -> Option<(Flavor, &str)> {
    let mapped = |name: &str| mapped_files(maps).find(|path| file_name(path).starts_with(name));
    let openj9 = mapped("libj9vm").map(|path| (Flavor::OpenJ9, path));
    openj9.or_else(|| Some((Flavor::HotSpot, mapped("libjvm.so")?)))
}

/// It lies beside `lib`, or on JDK 8 beside `jre`.
fn release_file(library: &str, read: ReadFile) -> String {
    let home = library.rsplit_once("/lib/").map(|(home, _)| home.trim_end_matches("/jre"));
    let bytes = home.and_then(|home| read(&format!("{home}/release")));
    String::from_utf8_lossy(&bytes.unwrap_or_default()).into_owned()
}

fn main(stated_command: Option<String>, line: &CommandLine) -> Option<String> {
    // The stated command joins its words with spaces, and may name the launcher of source files.
    let is_better = |command: &&String| {
        !line.main.as_ref().is_some_and(|main| command.starts_with(main) || main.ends_with(".java"))
    };
    let stated = stated_command.as_ref().filter(is_better).and_then(|command| command.split(' ').next());
    stated.map(str::to_owned).or(line.main.clone())
}
