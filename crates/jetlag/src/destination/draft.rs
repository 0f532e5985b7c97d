//! A new file beside the one that it will replace.

use std::fs::{File, Metadata, OpenOptions};
use std::io;
use std::path::Path;

use tempfile::{Builder, TempPath};

const PREFIX: &str = ".jetlag-";

pub struct Draft {
    pub file: File,
    /// On Linux it has none until it is whole, so not even a killed process leaves it behind.
    name: Option<TempPath>,
}

impl Draft {
    /// It gets the owner and permissions of the `old` file. Without one it gets the usual ones, so that a user
    /// can read what `sudo` wrote.
    pub fn new(folder: &Path, old: Option<&Metadata>) -> io::Result<Self> {
        let mut options = File::options();
        options.read(true).write(true);
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, if old.is_some() { 0o600 } else { 0o666 });
        let draft = match nameless::open(folder, options.clone()) {
            Some(file) => Self { file, name: None },
            None => Self::named(folder, options)?,
        };
        old.inspect(|old| inherit(&draft.file, old));
        Ok(draft)
    }

    fn named(folder: &Path, mut options: OpenOptions) -> io::Result<Self> {
        let named =
            Builder::new().prefix(PREFIX).make_in(folder, |path| options.create_new(true).open(path))?;
        let (file, name) = named.into_parts();
        Ok(Self { file, name: Some(name) })
    }

    pub fn rename(&mut self, path: &Path) -> io::Result<()> {
        let name = match self.name.take() {
            Some(name) => name,
            None => {
                let link = |name: &Path| nameless::link(&self.file, name);
                Builder::new().prefix(PREFIX).make_in(super::folder_of(path), link)?.into_temp_path()
            }
        };
        Ok(name.persist(path)?)
    }
}

/// As far as we may, and the file system knows of such things. What fails leaves the draft more private.
#[cfg(unix)]
fn inherit(file: &File, old: &Metadata) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

    let has_group = fchown(file, None, Some(old.gid())).is_ok();
    // Another group gets no more than everybody had.
    let group = if has_group { old.mode() } else { old.mode() & (old.mode() << 3) };
    _ = file.set_permissions(PermissionsExt::from_mode((old.mode() & 0o707) | (group & 0o070)));
    _ = fchown(file, Some(old.uid()), None);
}

#[cfg(not(unix))]
fn inherit(_: &File, _: &Metadata) {}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;
    use std::os::unix::fs::OpenOptionsExt;

    use rustix::fs::{AtFlags, CWD, OFlags, linkat};

    use super::{File, OpenOptions, Path, io};

    /// None where the file system has no such files, or there is no `/proc` to name one through.
    pub fn open(folder: &Path, mut options: OpenOptions) -> Option<File> {
        let file = options.custom_flags(OFlags::TMPFILE.bits().cast_signed()).open(folder).ok()?;
        Path::new(&path_of(&file)).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, path_of(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn path_of(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{File, OpenOptions, Path, io};

    pub fn open(_: &Path, _: OpenOptions) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}
