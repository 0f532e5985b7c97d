//! HotSpot's attach protocol: a trigger file and a SIGQUIT open a socket, which takes a request a connection.

use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::fs::{FileExt, MetadataExt};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::fs::Mode;
use rustix::net::{self, AddressFamily, SocketAddrUnix, SocketFlags, SocketType};

use super::folder::{Folder, our_path};
use super::jvm::Jvm;
use super::system;
use super::wire::Deadline;
use crate::error::Doing;
use crate::{Error, Facts, Pid, Result, Stat};

pub(super) const LISTENER_PATIENCE: Duration = Duration::from_secs(10);
/// The JVM hangs up on a longer one.
const MOST_ARGUMENT_BYTES: usize = 1024;

pub(super) fn check(jvm: &Jvm) -> Result<()> {
    check_with(jvm, jvm.facts(), socket(jvm).is_ok())
}

fn check_with(jvm: &Jvm, facts: &Facts, has_socket: bool) -> Result<()> {
    facts.check_attach(has_socket, jvm.tmp().is_ok_and(|tmp| tmp.is_writable()))?;
    // The JVM looks for a trigger in its working folder and then in /tmp, and heeds only its own user's.
    let name = trigger_name(jvm);
    let is_foreign = |path: &String| {
        let (folder, _) = path.rsplit_once('/').unwrap_or_default();
        let entry = jvm.root.folder(folder).and_then(|folder| File::from(folder.entry(&name)?).metadata());
        !has_socket && entry.is_ok_and(|entry| entry.uid() != facts.uid)
    };
    let foreign = [jvm.process.absolute(&name), format!("/tmp/{name}")].into_iter().find(is_foreign);
    foreign.map_or(Ok(()), |path| Err(Error::ForeignTrigger(path)))
}

fn trigger_name(jvm: &Jvm) -> String {
    format!(".attach_pid{}", jvm.facts().inner_pid)
}

pub(super) fn command(jvm: &Jvm, words: &[String], patience: Duration) -> Result<String> {
    match request(jvm, "jcmd", [&words.join(" "), "", ""], patience)? {
        (0, reply) => Ok(reply),
        (_, reply) => Err(Error::refused(words.first().map_or("", String::as_str), &reply)),
    }
}

pub(super) fn load(jvm: &Jvm, library: &str, options: &str, patience: Duration) -> Result<i32> {
    let (status, reply) = request(jvm, "load", [library, "true", options], patience)?;
    // JDK 8 gives the bare number. From JDK 21 on, a failure has status 0 too.
    let code = reply.trim().trim_start_matches("return code: ").parse().ok().filter(|_| status == 0);
    let reason = if reply.trim().is_empty() { "The library could not be loaded" } else { &reply };
    code.ok_or_else(|| Error::refused("the agent", reason))
}

fn request(jvm: &Jvm, operation: &str, arguments: [&str; 3], patience: Duration) -> Result<(i32, String)> {
    if arguments.iter().any(|argument| argument.len() > MOST_ARGUMENT_BYTES || argument.contains('\0')) {
        return Err(Error::refused(operation, "An argument is over 1,024 bytes long, or holds a NUL"));
    }
    let mut stream = match connect(jvm)? {
        Some(stream) => stream,
        None => start_listener(jvm)?,
    };
    // This also clears away the trigger of a client that gave up waiting.
    _ = jvm.tmp().map(|tmp| tmp.remove(&trigger_name(jvm)));
    let is_short = !["Thread.", "VM.dynlibs"].iter().any(|long| arguments[0].starts_with(long));
    let deadline = Deadline::after(patience);
    let deadline = if is_short { deadline.for_a_short_reply() } else { deadline };
    let mut exchange = || {
        stream.write_all(format!("1\0{operation}\0{}\0", arguments.join("\0")).as_bytes())?;
        let reply = deadline.read(&mut stream, None)?;
        let (status, text) = reply.split_once('\n').ok_or(ErrorKind::UnexpectedEof)?;
        Ok((status.parse().map_err(io::Error::other)?, text.to_owned()))
    };
    exchange().map_err(|cause| deadline.explain(jvm, cause))
}

fn socket(jvm: &Jvm) -> Result<OwnedFd> {
    jvm.tmp()?.entry(&format!(".java_pid{}", jvm.facts().inner_pid)).doing("find the attach socket")
}

/// None if nothing listens. An earlier process with the same pid may have left a dead socket.
fn connect(jvm: &Jvm) -> Result<Option<UnixStream>> {
    let Ok(address) = socket(jvm) else { return Ok(None) };
    let deadline = Deadline::after(LISTENER_PATIENCE);
    let connected = jvm.process.owner.act(|| {
        let stream = net::socket_with(AddressFamily::UNIX, SocketType::STREAM, SocketFlags::CLOEXEC, None)?;
        deadline.bound(&stream)?;
        net::connect(&stream, &SocketAddrUnix::new(our_path(&address))?)?;
        Ok((system::peer_pid(&stream)?, stream))
    });
    // The gVisor sandbox names the caller as every socket's peer.
    let is_the_jvm = |peer: Pid| peer == jvm.facts().pid || peer == Pid(std::process::id());
    match connected {
        Ok((peer, stream)) if is_the_jvm(peer) => Ok(Some(stream.into())),
        Err(error) if error.kind() == ErrorKind::ConnectionRefused => Ok(None),
        Err(error) if error.kind() != ErrorKind::PermissionDenied => Err(deadline.explain(jvm, error)),
        _ => Err(Error::ForeignSocket(jvm.facts().socket_path())),
    }
}

/// Sends at most one signal, however many clients come and however long the JVM takes, since it would answer
/// a second one with a thread dump.
fn start_listener(jvm: &Jvm) -> Result<UnixStream> {
    check_with(jvm, &jvm.current_facts()?, false)
        .or_else(|refusal| connect(jvm)?.map(drop).ok_or(refusal))?;
    let deadline = Deadline::after(LISTENER_PATIENCE);
    let (tmp, name) = (jvm.tmp()?, trigger_name(jvm));
    let mut trigger =
        deadline.poll(|| lock_trigger(&tmp, &name).transpose()).ok_or(deadline.missed(jvm))??;
    let mark = start_time(jvm)?;
    let is_signalled = io::read_to_string(io::Read::take(&trigger, 64)).is_ok_and(|text| text == mark);
    if !is_signalled && connect(jvm)?.is_none() {
        signal(jvm, &mut trigger, &mark).inspect_err(|_| _ = tmp.remove(&name))?;
    }
    let attempt = || if jvm.is_alive() { connect(jvm).transpose() } else { Some(Err(Error::Ended)) };
    // A JVM that takes the signal late must still find the trigger, so that stays if time runs out.
    deadline.poll(attempt).ok_or(deadline.missed(jvm))?.inspect_err(|_| _ = tmp.remove(&name))
}

fn signal(jvm: &Jvm, trigger: &mut File, mark: &str) -> Result<()> {
    // The socket needs an inode of its own, and a JVM that fails to make one may never listen again.
    let tmp = jvm.tmp()?;
    let probe = trigger_name(jvm) + ".probe";
    tmp.open_or_create(&probe, Mode::RUSR | Mode::WUSR)
        .and_then(|_| tmp.remove(&probe))
        .map_err(unwritable)?;
    jvm.process.send_quit().map_err(|cause| jvm.process.explain("signal the JVM", cause))?;
    // On a full disk there is no room for the mark, and a thread dump is still worth taking.
    _ = trigger.set_len(0).and_then(|()| trigger.write_all_at(mark.as_bytes(), 0));
    Ok(())
}

/// None while another client holds it.
fn lock_trigger(tmp: &Folder, name: &str) -> Result<Option<File>> {
    let trigger = tmp.open_or_create(name, Mode::RUSR | Mode::WUSR).map_err(unwritable)?;
    let is_ours = trigger.try_lock().is_ok() && trigger.metadata().is_ok_and(|file| file.nlink() > 0);
    Ok(is_ours.then_some(trigger))
}

fn unwritable(_: io::Error) -> Error {
    Error::Unwritable("/tmp".into())
}

/// Tells this JVM from an earlier one with its pid.
fn start_time(jvm: &Jvm) -> Result<String> {
    let stat = jvm.process.read_text("stat").map_err(|_| Error::Ended)?;
    Stat::parse(&stat).map(|stat| stat.start_ticks.to_string()).ok_or(Error::Ended)
}
