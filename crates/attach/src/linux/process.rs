//! One process, held by its folder in `/proc`, so that a reused pid is never mistaken for it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::{Signal, kill_process, pidfd_send_signal};

use super::folder::{Folder, our_path};
use super::owner::Owner;
use crate::status::Status;
use crate::{Error, Pid, ProcessText, Result};

/// A process can make its `maps` and its `net/unix` as long as it likes. Those of a real JVM are far shorter.
const MOST_PROC_BYTES: u64 = 16 << 20;
const MOST_FILE_BYTES: u64 = 4 << 20;

#[derive(Debug)]
pub(super) struct Process {
    folder: File,
    pub status: Status,
    pub owner: Owner,
}

/// The files that a closed process hides.
#[derive(Clone, Debug)]
pub(super) struct Private {
    pub maps: String,
    pub environ: Vec<u8>,
}

impl Process {
    /// A thread's id, as `top -H` shows it, stands for its process.
    pub fn open(pid: Pid) -> Result<Self> {
        let folder = File::open(format!("/proc/{pid}")).map_err(|_| Error::NoProcess(pid))?;
        let status = living_status(&folder).ok_or(Error::NoProcess(pid))?;
        if status.pid != pid {
            return Self::open(status.pid);
        }
        Ok(Self { owner: Owner::of(&status), folder, status })
    }

    pub fn is_alive(&self) -> bool {
        living_status(&self.folder).is_some()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        our_path(&self.folder).join(name)
    }

    /// Root may lack the capability that looking into a process takes, and its own user may be shut out too.
    pub fn inspect<T: Send>(&self, look: impl Fn() -> io::Result<T> + Sync) -> io::Result<T> {
        look().or_else(|error| match error.kind() {
            io::ErrorKind::PermissionDenied => self.owner.act(&look),
            _ => Err(error),
        })
    }

    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        self.inspect(|| {
            let mut bytes: Vec<u8> = Vec::new();
            fs::File::open(self.path(name))?.take(MOST_PROC_BYTES).read_to_end(&mut bytes).map(|_| bytes)
        })
    }

    pub fn read_text(&self, name: &str) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.read(name)?).into_owned())
    }

    pub fn handle(&self, link: &str) -> io::Result<OwnedFd> {
        let flags = OFlags::PATH | OFlags::CLOEXEC;
        self.inspect(|| Ok(rustix::fs::openat(&self.folder, link, flags, Mode::empty())?))
    }

    /// Linux closes a process that gained a capability or changed its user to all but a full root. Its
    /// mappings, environment, descriptors and root folder are then hidden.
    pub fn is_closed(&self) -> bool {
        self.handle("root").is_err_and(|error| error.kind() == io::ErrorKind::PermissionDenied)
    }

    pub fn root(&self) -> io::Result<Folder> {
        // Each mount's id is unique on the machine, so the same list means the same view of the files.
        let shares_our_root = || self.read("mountinfo").ok() == fs::read("/proc/self/mountinfo").ok();
        let handle = self.handle("root").or_else(|error| match error.kind() {
            io::ErrorKind::PermissionDenied if shares_our_root() => Ok(File::open("/")?.into()),
            _ => Err(error),
        })?;
        Ok(Folder::root(handle, self.owner.clone()))
    }

    /// `path` from the process's root.
    pub fn absolute(&self, path: &str) -> String {
        if path.starts_with('/') {
            return path.to_owned();
        }
        self.inside_root(&self.link("cwd")).join(path).display().to_string()
    }

    /// The target of one of its links in `/proc`, as the process itself sees it.
    pub fn inside_root(&self, target: &Path) -> PathBuf {
        Path::new("/").join(target.strip_prefix(self.link("root")).unwrap_or(target))
    }

    fn link(&self, name: &str) -> PathBuf {
        self.inspect(|| fs::read_link(self.path(name))).unwrap_or_default()
    }

    pub fn read_file(&self, root: &Folder, path: &str) -> Option<Vec<u8>> {
        let mut bytes: Vec<u8> = Vec::new();
        root.open(&self.absolute(path)).ok()?.take(MOST_FILE_BYTES).read_to_end(&mut bytes).ok()?;
        Some(bytes)
    }

    pub fn thread_names(&self) -> io::Result<String> {
        let mut names = String::new();
        for task in fs::read_dir(self.path("task"))? {
            // A thread may end in between.
            names += &String::from_utf8_lossy(&fs::read(task?.path().join("comm")).unwrap_or_default());
        }
        Ok(names)
    }

    pub fn text(&self, Private { maps, environ }: Private) -> io::Result<ProcessText> {
        Ok(ProcessText {
            status: self.read_text("status")?,
            maps,
            cmdline: self.read("cmdline")?,
            environ,
            unix_sockets: self.read_text("net/unix").unwrap_or_default(),
            thread_names: self.thread_names()?,
        })
    }

    pub fn send_quit(&self) -> io::Result<()> {
        let pid = rustix::process::Pid::from_raw(self.status.pid.0.cast_signed()).ok_or(Errno::SRCH)?;
        self.owner.act(|| match pidfd_send_signal(&self.folder, Signal::QUIT) {
            // Kernels before 5.1 and old seccomp profiles lack the call that cannot hit a reused pid.
            Err(Errno::NOSYS | Errno::PERM) if self.is_alive() => Ok(kill_process(pid, Signal::QUIT)?),
            sent => Ok(sent?),
        })
    }

    /// Why `action` failed, as far as the process's state or its user explains it.
    pub fn explain(&self, action: &str, cause: io::Error) -> Error {
        match cause.kind() {
            _ if !self.is_alive() => Error::Ended,
            io::ErrorKind::PermissionDenied => {
                Error::OtherUser { uid: self.status.uid, gid: self.status.gid }
            }
            _ => Error::Io { action: action.to_owned(), cause },
        }
    }
}

pub(crate) fn is_alive(pid: Pid) -> bool {
    Process::open(pid).is_ok()
}

fn living_status(folder: &File) -> Option<Status> {
    let status = Status::parse(&String::from_utf8_lossy(&fs::read(our_path(folder).join("status")).ok()?))?;
    (!matches!(status.state, 'Z' | 'X')).then_some(status)
}
