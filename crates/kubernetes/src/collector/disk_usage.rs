//! What a folder on the node takes, as the kubelet counts it. This reads names and sizes, and opens no file.

use std::ffi::CStr;
use std::os::fd::{AsFd, OwnedFd};
use std::thread;
use std::time::{Duration, Instant};

use rustix::fs::{self as calls, AtFlags, Dir, FileType, Mode, OFlags, ResolveFlags, Stat};
use rustix::io::{Errno, Result};
use rustix::process::{Uid, geteuid, getuid};
use rustix::thread::set_thread_res_uid;

/// The collector shares the node's pids.
pub const NODE: &str = "/proc/1";
const HANDLE: OFlags = OFlags::PATH.union(OFlags::DIRECTORY).union(OFlags::CLOEXEC);
/// A container can make any tree, and each level takes a descriptor.
const DEEPEST: usize = 256;
const PATIENCE: Duration = Duration::from_secs(30);
const BLOCK_BYTES: u64 = 512;

/// `path` is as the node sees it.
pub fn open(path: &str) -> Option<OwnedFd> {
    let root = calls::open(format!("{NODE}/root"), HANDLE, Mode::empty()).ok()?;
    let path = path.trim_start_matches('/');
    // Only `openat2` follows an absolute symlink as the node would, and kernels before 5.6 lack it.
    calls::openat2(&root, path, HANDLE, Mode::empty(), ResolveFlags::IN_ROOT)
        .or_else(|_| calls::openat(&root, path, HANDLE, Mode::empty()))
        .ok()
}

/// None if a part of it is closed, or if it is too large to measure.
pub fn bytes_in(folder: &OwnedFd) -> Option<u64> {
    let deadline = Instant::now() + PATIENCE;
    // The walk changes its thread's user.
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || walk(folder, 0, deadline)).ok()?.join().ok()?.ok()
    })
}

fn walk(folder: &OwnedFd, depth: usize, deadline: Instant) -> Result<u64> {
    let own = calls::fstat(folder)?;
    act_as_owner_of(&own)?;
    let (mut bytes, listing) =
        (size(&own), calls::openat(folder, c".", OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty())?);
    for entry in Dir::new(listing)? {
        if depth > DEEPEST || Instant::now() > deadline {
            return Err(Errno::TIMEDOUT);
        }
        let entry = entry?;
        bytes += match entry_bytes(folder, &own, entry.file_name(), depth, deadline) {
            // It was removed or replaced meanwhile.
            Err(Errno::NOENT | Errno::NOTDIR) => 0,
            outcome => outcome?,
        };
    }
    Ok(bytes)
}

fn entry_bytes(folder: impl AsFd, own: &Stat, name: &CStr, depth: usize, deadline: Instant) -> Result<u64> {
    if name == c"." || name == c".." {
        return Ok(0);
    }
    let entry = calls::statat(&folder, name, AtFlags::SYMLINK_NOFOLLOW)?;
    if FileType::from_raw_mode(entry.st_mode) != FileType::Directory || entry.st_dev != own.st_dev {
        return Ok(size(&entry));
    }
    let bytes =
        walk(&calls::openat(&folder, name, HANDLE | OFlags::NOFOLLOW, Mode::empty())?, depth + 1, deadline);
    act_as_owner_of(own).and(bytes)
}

fn size(file: &Stat) -> u64 {
    u64::try_from(file.st_blocks).unwrap_or(0) * BLOCK_BYTES
}

/// The collector's root has no capability that opens another user's folder.
fn act_as_owner_of(folder: &Stat) -> Result<()> {
    let (us, owner) = (getuid(), Uid::from_raw(folder.st_uid));
    if geteuid() != owner {
        set_thread_res_uid(us, us, us)?;
        set_thread_res_uid(us, owner, us)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::process::Command;

    use super::*;

    #[test]
    fn a_tree_takes_what_du_says_and_no_symlink_is_followed() {
        let tree = tempfile::tempdir().unwrap();
        fs::create_dir_all(tree.path().join("a/b")).unwrap();
        fs::write(tree.path().join("a/b/full"), vec![1; 300_000]).unwrap();
        fs::File::create(tree.path().join("sparse")).unwrap().set_len(1 << 30).unwrap();
        std::os::unix::fs::symlink("/usr", tree.path().join("a/link")).unwrap();
        let du = Command::new("du").args(["-s", "-B1"]).arg(tree.path()).output().unwrap().stdout;
        let expected = String::from_utf8(du).unwrap().split('\t').next().unwrap().parse().unwrap();
        assert_eq!(bytes_in(&calls::open(tree.path(), HANDLE, Mode::empty()).unwrap()), Some(expected));
    }
}
