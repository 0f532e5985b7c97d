//! Every file that is written for the user. One that is there stays until the new one is whole.

mod draft;

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use self::draft::Draft;

pub enum Destination {
    /// At the end of its symbolic links. It need not exist.
    File(PathBuf),
    /// A pipe, a device, or a descriptor such as `/dev/stdout`. It can only be written to.
    Stream(PathBuf),
}

impl Destination {
    pub fn of(path: &Path) -> io::Result<Self> {
        // This also fails for links that run in a circle, or that the kernel forbids us to follow.
        let there = existing(path)?;
        let is_special = there.as_ref().is_some_and(|there| !there.is_file());
        if is_special || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Ok(Self::Stream(path.to_owned()));
        }
        if there.is_some_and(|there| there.permissions().readonly()) {
            // A rename would not ask whether we may.
            File::options().write(true).open(path)?;
        }
        let mut end = std::path::absolute(path)?;
        loop {
            let folder = folder_of(&end);
            // The shell may have opened a plain file there, and go on writing to it.
            if folder
                .canonicalize()
                .is_ok_and(|real| real.starts_with("/proc") || real == Path::new("/dev/fd"))
            {
                return Ok(Self::Stream(path.to_owned()));
            }
            match end.read_link() {
                Ok(target) => end = folder.join(target),
                Err(_) => return Ok(Self::File(end)),
            }
        }
    }

    pub fn write(&self, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
        let path = match self {
            Self::File(path) => path,
            Self::Stream(path) => return fill(&mut File::options().append(true).open(path)?),
        };
        let old = existing(path)?;
        let may_overwrite = |error: &io::Error| {
            use ErrorKind::{PermissionDenied, ReadOnlyFilesystem, ResourceBusy};
            old.is_some() && matches!(error.kind(), PermissionDenied | ReadOnlyFilesystem | ResourceBusy)
        };
        let mut draft = match Draft::new(folder_of(path), old.as_ref()) {
            Err(error) if may_overwrite(&error) => {
                let mut draft = tempfile::tempfile()?;
                fill(&mut draft)?;
                return overwrite(path, &mut draft);
            }
            draft => draft?,
        };
        fill(&mut draft.file)?;
        // Some file systems report a full disk only now.
        draft.file.sync_data()?;
        match draft.rename(path) {
            Err(error) if may_overwrite(&error) => overwrite(path, &mut draft.file),
            renamed => renamed,
        }
    }
}

/// Writes a plain file's path or a stream's.
pub fn write(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    Destination::of(path)?.write(fill)
}

/// Of an absolute path.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn existing(path: &Path) -> io::Result<Option<Metadata>> {
    match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        found => found.map(Some),
    }
}

/// For a file that we may write and not replace: its folder is another's, or it is mounted into a container.
/// What needs new room goes first, so a full disk is met while the old content is still there.
fn overwrite(path: &Path, new: &mut File) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    let old_length = file.seek(SeekFrom::End(0))?;
    new.seek(SeekFrom::Start(old_length))?;
    if let Err(error) = io::copy(new, &mut file).and_then(|_| file.sync_data()) {
        return file.set_len(old_length).and(Err(error));
    }
    new.rewind()?;
    file.rewind()?;
    io::copy(&mut new.by_ref().take(old_length), &mut file)?;
    file.set_len(new.metadata()?.len())
}
