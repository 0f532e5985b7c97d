//! OpenJ9's attach protocol. No signal is sent: we leave a key and a port in the JVM's folder, wake all JVMs
//! through their shared semaphore, and the one that finds the note connects to us.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener, TcpStream};
use std::os::fd::AsFd;
use std::os::unix::fs::MetadataExt;
use std::time::Duration;

use rustix::fs::{FlockOperation, Mode, fcntl_lock};
use rustix::thread::{LinkNameSpaceType, move_into_link_name_space};

use super::folder::Folder;
use super::jvm::Jvm;
use super::owner::on_own_thread;
use super::properties;
use super::system::Semaphore;
use super::wire::Deadline;
use super::workspace::random_name;
use crate::{Error, Result};

const CONNECT_PATIENCE: Duration = Duration::from_secs(10);
const REPLY_FILE: &str = "replyInfo";
/// What OpenJ9 passes to `ftok`.
const SEMAPHORE_PROJECT: u64 = 0xa1;

/// Where all JVMs advertise themselves, and this one's folder there.
struct Advertised {
    common: Folder,
    own: Folder,
}

pub(super) fn check(jvm: &Jvm) -> Result<()> {
    jvm.facts().check_attach(false, true)?;
    advertised(jvm)?;
    on_own_thread(|| enter_namespaces(jvm))
}

pub(super) fn command(jvm: &Jvm, words: &[String], patience: Duration) -> Result<String> {
    jvm.current_facts()?.check_attach(false, true)?;
    let folders = advertised(jvm)?;
    let mut stream = on_own_thread(|| {
        enter_namespaces(jvm)?;
        let deadline = Deadline::after(CONNECT_PATIENCE);
        jvm.process
            .owner
            .act(|| connect(jvm, &folders, deadline))
            .map_err(|cause| deadline.explain(jvm, cause))
    })?;
    let deadline = Deadline::after(patience);
    let mut exchange = |request: &str| {
        stream.write_all(format!("{request}\0").as_bytes())?;
        deadline.read(&mut stream, Some(0))
    };
    let reply = exchange(&format!("ATTACH_DIAGNOSTICS:{}", words.join(",")));
    let reply = reply.map_err(|cause| deadline.explain(jvm, cause))?;
    _ = exchange("ATTACH_DETACH");

    let field = |name: &str| properties::get(&reply, &format!("openj9_diagnostics.{name}"));
    field("string_result").filter(|_| field("error").as_deref() != Some("true")).ok_or_else(|| {
        Error::refused(words.first().map_or("", String::as_str), &field("errormsg").unwrap_or(reply.clone()))
    })
}

fn advertised(jvm: &Jvm) -> Result<Advertised> {
    let chosen = jvm.facts().command_line.value("-Dcom.ibm.tools.attach.directory=");
    let path = jvm.process.absolute(chosen.unwrap_or("/tmp/.com_ibm_tools_attach"));
    let pid = jvm.facts().inner_pid.to_string();
    let find = || {
        let common = jvm.root.folder(&path).ok()?;
        // The folder is named after the pid, unless the JVM was given an id or found the name taken.
        let names = [pid.clone()].into_iter().chain(common.names().ok()?);
        let own = names.filter_map(|name| common.folder(&name).ok()).find(|folder| {
            let text = folder.open("attachInfo").and_then(|file| io::read_to_string(file.take(1 << 16)));
            text.is_ok_and(|text| properties::get(&text, "processId").as_ref() == Some(&pid))
        })?;
        Some(Advertised { common, own })
    };
    find().ok_or(Error::NotAdvertised(path))
}

/// The JVM connects to its own loopback address, and waits on its own semaphore.
fn enter_namespaces(jvm: &Jvm) -> Result<()> {
    let kinds = [("net", LinkNameSpaceType::Network), ("ipc", LinkNameSpaceType::InterProcessCommunication)];
    let enter = |(name, kind): (&str, LinkNameSpaceType)| -> io::Result<()> {
        let theirs = jvm.process.inspect(|| File::open(jvm.process.path(&format!("ns/{name}"))))?;
        if theirs.metadata()?.ino() != fs::metadata(format!("/proc/self/ns/{name}"))?.ino() {
            move_into_link_name_space(theirs.as_fd(), Some(kind))?;
        }
        Ok(())
    };
    kinds.into_iter().try_for_each(enter).map_err(|_| Error::OtherNamespace)
}

fn connect(jvm: &Jvm, Advertised { common, own }: &Advertised, deadline: Deadline) -> io::Result<TcpStream> {
    let _attach_lock = lock(common, "_attachlock", deadline)?;
    let folders: Vec<Folder> = common.names()?.iter().filter_map(|name| common.folder(name).ok()).collect();
    // A JVM that wakes then waits for its lock, so none takes a second post that was meant for another.
    let at_once = Deadline::after(Duration::ZERO);
    let locks: Vec<File> =
        folders.iter().filter_map(|folder| lock(folder, "attachNotificationSync", at_once).ok()).collect();

    let (listeners, key) = (listen()?, random_name()?);
    _ = own.remove(REPLY_FILE);
    let notifier = File::from(common.entry("_notifier")?).metadata()?;
    let semaphore_key = SEMAPHORE_PROJECT << 24 | (notifier.dev() & 0xff) << 16 | notifier.ino() & 0xffff;
    let semaphore = Semaphore::open((semaphore_key as u32).cast_signed())?;
    write!(own.create(REPLY_FILE)?, "{key}\n{}\n", listeners[0].local_addr()?.port())?;
    let posts = folders.iter().take_while(|_| semaphore.add(1).is_ok()).count();
    let attempt = || if jvm.is_alive() { accept(&listeners, &key).map(Some) } else { Some(None) };
    let stream = deadline.poll(attempt).flatten();

    _ = own.remove(REPLY_FILE);
    // Dead JVMs leave folders too, and no one takes the semaphore's posts for those.
    (0..posts).for_each(|_| _ = semaphore.add(-1));
    drop(locks);
    Ok(stream.ok_or(ErrorKind::TimedOut)?)
}

/// Java's loopback address is IPv6's where the JVM is told to prefer that.
fn listen() -> io::Result<Vec<TcpListener>> {
    let first = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let second = TcpListener::bind((Ipv6Addr::LOCALHOST, first.local_addr()?.port()));
    let listeners: Vec<TcpListener> = [first].into_iter().chain(second).collect();
    listeners.iter().try_for_each(|listener| listener.set_nonblocking(true))?;
    Ok(listeners)
}

/// Any local process can connect, and only the JVM has the key.
fn accept(listeners: &[TcpListener], key: &str) -> Option<TcpStream> {
    let (mut stream, _) = listeners.iter().find_map(|listener| listener.accept().ok())?;
    let greeting = Deadline::after(CONNECT_PATIENCE / 2).read(&mut stream, Some(0)).ok()?;
    greeting.starts_with(&format!("ATTACH_CONNECTED {key} ")).then_some(stream)
}

fn lock(folder: &Folder, name: &str, deadline: Deadline) -> io::Result<File> {
    let file = folder.open_or_create(name, Mode::from_raw_mode(0o666))?;
    let locked = deadline.poll(|| fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive).ok());
    Ok(locked.map(|()| file).ok_or(ErrorKind::TimedOut)?)
}
