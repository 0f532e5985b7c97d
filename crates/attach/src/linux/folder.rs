//! A folder in a JVM's file system, used with the JVM's rights and without following its symlinks out of it.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::PathBuf;

use rustix::fs::{self as calls, Access, AtFlags, FileType, Mode, OFlags};
use rustix::io::Errno;

use super::owner::Owner;

const MOST_SYMLINKS: u32 = 40;
/// Names a file without opening it, which for a device or a pipe could block or have effects.
const HANDLE: OFlags = OFlags::PATH.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

#[derive(Debug)]
pub struct Folder {
    handle: OwnedFd,
    path: String,
    owner: Owner,
}

impl Folder {
    pub(super) fn root(handle: OwnedFd, owner: Owner) -> Self {
        Self { handle, path: String::new(), owner }
    }

    /// As the JVM sees it.
    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn path_of(&self, name: &str) -> String {
        format!("{}/{}", self.path, name.trim_start_matches('/'))
    }

    /// A new file that only the JVM's user can read.
    pub fn create(&self, name: &str) -> io::Result<File> {
        self.open_with(name, OFlags::CREATE | OFlags::EXCL, Mode::RUSR | Mode::WUSR)
    }

    /// A regular file, for reading. Absolute symlinks start at this folder, and `..` ends at it.
    pub fn open(&self, path: &str) -> io::Result<File> {
        self.owner.act(|| reopen(&self.resolve(path)?))
    }

    pub fn remove(&self, name: &str) -> io::Result<()> {
        self.owner.act(|| Ok(calls::unlinkat(&self.handle, name, AtFlags::empty())?))
    }

    pub fn names(&self) -> io::Result<Vec<String>> {
        self.some_names(usize::MAX)
    }

    pub(super) fn some_names(&self, most: usize) -> io::Result<Vec<String>> {
        let name = |entry: fs::DirEntry| entry.file_name().into_string().ok();
        let entries = || fs::read_dir(our_path(&self.handle));
        self.owner.act(|| Ok(entries()?.take(most).flatten().filter_map(name).collect()))
    }

    pub fn free_bytes(&self) -> io::Result<u64> {
        free_bytes(&self.handle)
    }

    /// Whether programs and libraries in it may run.
    pub fn allows_execution(&self) -> bool {
        allows_execution(&self.handle)
    }

    pub(super) fn folder(&self, path: &str) -> io::Result<Self> {
        let handle = self.owner.act(|| self.resolve(path))?;
        if file_type(&handle)? != FileType::Directory {
            return Err(Errno::NOTDIR.into());
        }
        Ok(Self { handle, path: self.path_of(path), owner: self.owner.clone() })
    }

    pub(super) fn create_folder(&self, name: &str) -> io::Result<Self> {
        self.owner.act(|| Ok(calls::mkdirat(&self.handle, name, Mode::RWXU)?))?;
        self.folder(name)
    }

    pub(super) fn remove_folder(&self, name: &str) -> io::Result<()> {
        // This follows no symlink, not even one at `name`.
        self.owner.act(|| fs::remove_dir_all(our_path(&self.handle).join(name)))
    }

    /// A regular file for reading and writing, which is made if it is missing.
    pub(super) fn open_or_create(&self, name: &str, mode: Mode) -> io::Result<File> {
        let existing = || {
            self.owner.act(|| {
                let handle = regular(self.entry(name)?)?;
                File::options().read(true).write(true).open(our_path(&handle))
            })
        };
        match self.open_with(name, OFlags::CREATE | OFlags::EXCL, mode) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => existing(),
            // Other users need a shared lock file's whole mode, whatever our umask.
            created => created.inspect(|file| _ = calls::fchmod(file, mode)),
        }
    }

    fn open_with(&self, name: &str, flags: OFlags, mode: Mode) -> io::Result<File> {
        let flags = flags | OFlags::RDWR | OFlags::NOFOLLOW | OFlags::CLOEXEC;
        self.owner.act(|| Ok(calls::openat(&self.handle, name, flags, mode)?.into()))
    }

    /// A handle on the entry itself, even if it is a symlink.
    pub(super) fn entry(&self, name: &str) -> io::Result<OwnedFd> {
        self.owner.act(|| Ok(calls::openat(&self.handle, name, HANDLE, Mode::empty())?))
    }

    pub(super) fn is_writable(&self) -> bool {
        let access = Access::WRITE_OK | Access::EXEC_OK;
        self.owner.act(|| Ok(calls::accessat(&self.handle, ".", access, AtFlags::empty())?)).is_ok()
    }

    /// Takes away the rights of its group and of other users.
    pub(super) fn make_private(&self) -> io::Result<()> {
        self.owner.act(|| Ok(calls::chmod(our_path(&self.handle), Mode::RWXU)?))
    }

    /// Its files then count against the writer's memory limit.
    pub(super) fn is_in_memory(&self) -> bool {
        const TMPFS_MAGIC: calls::FsWord = 0x0102_1994;
        calls::fstatfs(&self.handle).is_ok_and(|disk| disk.f_type == TMPFS_MAGIC)
    }

    /// Does by hand what `openat2` does, since many servers' kernels predate that call.
    fn resolve(&self, path: &str) -> io::Result<OwnedFd> {
        let parts = |path: &str| path.rsplit('/').map(str::to_owned).collect::<Vec<String>>();
        let (mut pending, mut symlinks) = (parts(path), 0);
        let mut trail: Vec<OwnedFd> = Vec::new();
        while let Some(name) = pending.pop() {
            if name == ".." {
                trail.pop();
            } else if !matches!(name.as_str(), "" | ".") {
                let next = calls::openat(trail.last().unwrap_or(&self.handle), name, HANDLE, Mode::empty())?;
                if file_type(&next)? != FileType::Symlink {
                    trail.push(next);
                    continue;
                }
                symlinks += 1;
                if symlinks > MOST_SYMLINKS {
                    return Err(Errno::LOOP.into());
                }
                let target = calls::readlinkat(&next, "", Vec::new())?.to_string_lossy().into_owned();
                if target.starts_with('/') {
                    trail.clear();
                }
                pending.extend(parts(&target));
            }
        }
        trail.pop().map_or_else(|| self.handle.try_clone(), Ok)
    }
}

/// The path by which this process reaches whatever `handle` stands for.
pub(super) fn our_path(handle: &impl AsRawFd) -> PathBuf {
    format!("/proc/self/fd/{}", handle.as_raw_fd()).into()
}

fn reopen(handle: &OwnedFd) -> io::Result<File> {
    File::open(our_path(regular(handle)?))
}

pub(crate) fn allows_execution(handle: impl AsFd) -> bool {
    calls::fstatvfs(handle).is_ok_and(|disk| !disk.f_flag.contains(calls::StatVfsMountFlags::NOEXEC))
}

pub(super) fn free_bytes(handle: impl AsFd) -> io::Result<u64> {
    let disk = calls::fstatvfs(handle)?;
    // Some file systems count neither files nor blocks.
    Ok(match disk {
        calls::StatVfs { f_files: 1.., f_favail: 0, .. } => 0,
        calls::StatVfs { f_blocks: 0, .. } => u64::MAX,
        _ => disk.f_bavail.saturating_mul(disk.f_frsize),
    })
}

fn regular<Handle: AsFd>(handle: Handle) -> io::Result<Handle> {
    let is_regular = file_type(&handle)? == FileType::RegularFile;
    is_regular.then_some(handle).ok_or_else(|| io::Error::other("it is not a regular file"))
}

fn file_type(handle: impl AsFd) -> io::Result<FileType> {
    Ok(FileType::from_raw_mode(calls::fstat(handle)?.st_mode))
}
