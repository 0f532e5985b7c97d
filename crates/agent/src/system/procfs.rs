//! What the kernel says of this process's threads.

use std::fs::{self, File};
use std::os::fd::RawFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use jetlag_walker::{Address, Memory, Registers};

use super::Tid;
use super::clocks::Nanos;
use super::triggers;

const THREADS: &str = "/proc/self/task";

pub fn threads() -> Vec<Tid> {
    let entries = fs::read_dir(THREADS).into_iter().flatten().flatten();
    entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok().map(Tid)).collect()
}

/// Much cheaper than listing them.
pub fn thread_count() -> usize {
    fs::metadata(THREADS).map_or(0, |folder| folder.nlink().saturating_sub(2) as usize)
}

fn open(thread: Tid, file: &str) -> Option<File> {
    File::open(format!("{THREADS}/{}/{file}", thread.0)).ok()
}

fn read<T>(thread: Tid, file: &str, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    read_from(&open(thread, file)?, parse)
}

fn read_from<T>(file: &File, parse: impl FnOnce(&str) -> Option<T>) -> Option<T> {
    let mut bytes = [0; 256];
    let length = file.read_at(&mut bytes, 0).ok()?;
    parse(String::from_utf8_lossy(&bytes[..length]).trim_end())
}

/// At most 15 bytes.
pub fn name(thread: Tid) -> Option<String> {
    read(thread, "comm", |name| Some(name.to_owned()))
}

/// How long a thread has been ready to run, and without a CPU.
pub fn time_in_run_queue(thread: Tid) -> Option<Nanos> {
    read(thread, "schedstat", |figures| figures.split(' ').nth(1)?.parse().ok().map(Nanos))
}

/// The descriptors that an epoll instance watches.
pub fn watched_by(epoll: RawFd) -> Vec<RawFd> {
    let text = fs::read_to_string(format!("/proc/self/fdinfo/{epoll}")).unwrap_or_default();
    text.lines()
        .filter_map(|line| line.strip_prefix("tfd:")?.split_whitespace().next()?.parse().ok())
        .collect()
}

pub enum Activity {
    /// On a CPU, or waiting for one.
    Runnable,
    Blocked(Registers, Wait),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wait {
    /// For a file or a socket. A page fault has no descriptor.
    Transfer(Option<RawFd>),
    /// For a descriptor to be ready, which may be I/O or an idle server.
    Readiness(RawFd),
    /// For any of those that this epoll instance watches.
    Selection(RawFd),
    Other,
}

/// How many more [`ActivityFile`]s may stay open.
static SPARE_FILES: LazyLock<AtomicUsize> = LazyLock::new(|| triggers::spare_descriptors().into());

/// Stays open between reads if a descriptor can be spared, since opening it costs three times as much as reading it.
#[derive(Default)]
pub struct ActivityFile(Option<File>);

impl ActivityFile {
    /// None where the kernel does not tell.
    pub fn read(&mut self, thread: Tid, memory: &impl Memory) -> Option<Activity> {
        if let Some(file) = &self.0 {
            return activity(file, thread, memory);
        }
        let file = open(thread, "syscall")?;
        let found = activity(&file, thread, memory);
        self.0 = SPARE_FILES.fetch_update(Relaxed, Relaxed, |spare| spare.checked_sub(1)).ok().map(|_| file);
        found
    }
}

impl Drop for ActivityFile {
    fn drop(&mut self) {
        SPARE_FILES.fetch_add(usize::from(self.0.is_some()), Relaxed);
    }
}

fn activity(file: &File, thread: Tid, memory: &impl Memory) -> Option<Activity> {
    read_from(file, |line| {
        if line == "running" {
            return Some(Activity::Runnable);
        }
        let (call, rest) = line.split_once(' ')?;
        let numbers = rest.split(' ').map(|number| u64::from_str_radix(number.strip_prefix("0x")?, 16).ok());
        let numbers: Vec<u64> = numbers.collect::<Option<_>>()?;
        let [ref arguments @ .., sp, pc] = numbers[..] else { return None };
        let registers = Registers::blocked(Address(pc), Address(sp));
        let wait = match call.parse().ok()? {
            // Outside any system call, a thread is blocked in a page fault.
            ..0 if reads_a_page(thread) => Wait::Transfer(None),
            call => wait(call, arguments, memory),
        };
        Some(Activity::Blocked(registers, wait))
    })
}

/// A fault may also wait for a lock of the kernel's, which is no I/O.
fn reads_a_page(thread: Tid) -> bool {
    let is_for_disk =
        |function: &str| ["folio", "page", "io_schedule"].iter().any(|part| function.contains(part));
    read(thread, "wchan", |function| Some(is_for_disk(function))) == Some(true)
}

fn wait(call: i64, arguments: &[u64], memory: &impl Memory) -> Wait {
    use libc::*;
    #[rustfmt::skip]
    const ON_A_DESCRIPTOR: [i64; 19] = [
        SYS_read, SYS_write, SYS_pread64, SYS_pwrite64, SYS_readv, SYS_writev, SYS_preadv, SYS_pwritev, SYS_recvfrom,
        SYS_sendto, SYS_recvmsg, SYS_sendmsg, SYS_connect, SYS_sendfile, SYS_fsync, SYS_fdatasync, SYS_ftruncate,
        SYS_getdents64, SYS_copy_file_range,
    ];
    const ON_A_PATH: [i64; 6] =
        [SYS_openat, SYS_newfstatat, SYS_statx, SYS_unlinkat, SYS_renameat, SYS_msync];
    match *arguments {
        [descriptor, ..] if ON_A_DESCRIPTOR.contains(&call) => Wait::Transfer(Some(descriptor as RawFd)),
        [list, 1, ..] if call == SYS_poll || call == SYS_ppoll => memory
            .read::<4>(Address(list))
            .map_or(Wait::Other, |descriptor| Wait::Readiness(descriptor as RawFd)),
        [epoll, ..] if [SYS_epoll_wait, SYS_epoll_pwait, SYS_epoll_pwait2].contains(&call) => {
            Wait::Selection(epoll as RawFd)
        }
        _ if ON_A_PATH.contains(&call) => Wait::Transfer(None),
        _ => Wait::Other,
    }
}
