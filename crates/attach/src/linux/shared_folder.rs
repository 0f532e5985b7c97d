//! A launch's folder for a command that may change to another user, who is not known beforehand.
//!
//! Only the command learns the folder's name. Should another user come by it, they can still not list the folder,
//! read what a JVM has written there, or change or replace any file.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use jetlag_agent_protocol::RECORDINGS_FOLDER;
use rustix::fs::{XattrFlags, setxattr};

use super::folder::{allows_execution, free_bytes};
use super::workspace::random_name;
use crate::error::Doing;
use crate::launch::{Launch, REPOSITORY_FOLDER};
use crate::{Result, disk};

const PASSABLE: u32 = 0o711;
/// Anyone may add a file, and only its owner may remove it.
const DROP_BOX: u32 = 0o1733;

impl Launch {
    /// Only root's commands change their user at will, and only root can read what another user then writes.
    pub fn may_change_user() -> bool {
        rustix::process::geteuid().is_root()
    }

    /// `/tmp`, if other users cannot reach `folder`, and `/tmp` serves a recording of `max_bytes` as well.
    pub fn reachable_instead_of(folder: &Path, max_bytes: u64) -> Option<&'static Path> {
        let is_passable = |folder: &Path| folder.metadata().is_ok_and(|folder| folder.mode() & 1 != 0);
        let budget =
            |folder: &Path| disk::budget("", File::open(folder).and_then(free_bytes).ok()?, max_bytes).ok();
        let tmp = Path::new("/tmp");
        let serves = File::open(tmp).is_ok_and(allows_execution) && budget(tmp) >= budget(folder);
        (serves && !folder.canonicalize().ok()?.ancestors().skip(1).all(is_passable)).then_some(tmp)
    }

    /// Makes the folder in `parent`, which is new and ours.
    pub fn shared_folder(parent: &Path) -> Result<PathBuf> {
        let make = || -> io::Result<PathBuf> {
            let folder = parent.join(random_name()? + &random_name()?);
            for drop_box in [folder.clone(), folder.join(RECORDINGS_FOLDER), folder.join(REPOSITORY_FOLDER)] {
                fs::create_dir(&drop_box)?;
                keep_new_files_private(&drop_box);
                fs::set_permissions(drop_box, Permissions::from_mode(DROP_BOX))?;
            }
            fs::set_permissions(parent, Permissions::from_mode(PASSABLE)).map(|()| folder)
        };
        make().doing("write in the temporary folder")
    }
}

/// A default ACL takes the place of the writer's umask. Without ACLs, the folder's name alone protects them.
fn keep_new_files_private(folder: &Path) {
    const VERSION: u32 = 2;
    const OWNER_GROUP_OTHERS: [(u16, u16); 3] = [(0x01, 0o7), (0x04, 0), (0x20, 0)];
    let mut list = VERSION.to_le_bytes().to_vec();
    for (tag, rights) in OWNER_GROUP_OTHERS {
        list.extend(tag.to_le_bytes().into_iter().chain(rights.to_le_bytes()).chain(u32::MAX.to_le_bytes()));
    }
    _ = setxattr(folder, "system.posix_acl_default", &list, XattrFlags::empty());
}

/// Another user's JVM must not lead root to some other file by a link, or stop it with a pipe.
pub(crate) fn open_plain(path: &Path) -> io::Result<File> {
    let file = File::options().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    let is_plain = file.metadata().is_ok_and(|file| file.is_file() && file.nlink() == 1);
    is_plain.then_some(file).ok_or_else(|| io::Error::other("it is not a plain file"))
}
