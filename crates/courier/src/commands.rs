//! What the courier can be told to do.

use std::error::Error;
use std::fs::File;
use std::io::{self, BufReader, Write};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use flate2::Compression;
use flate2::bufread::GzEncoder;
use jetlag_attach::{Jvm, Session};
use jetlag_courier::{LEASE, Order, Report, STOP};

const USAGE: &str = "This program is a part of `jetlag capture`, which removes it when it is done.";

pub fn run(words: &[String]) -> Result<(), Box<dyn Error>> {
    match words.iter().map(String::as_str).collect::<Vec<&str>>()[..] {
        ["check"] => {}
        ["compress"] => {
            let input = BufReader::with_capacity(1 << 16, io::stdin());
            // The standard output of Rust would search every block for line breaks.
            let mut output = File::from(std::os::fd::AsFd::as_fd(&io::stdout()).try_clone_to_owned()?);
            io::copy(
                &mut BufReader::with_capacity(1 << 16, GzEncoder::new(input, Compression::fast())),
                &mut output,
            )?;
        }
        ["as", uid, gid, program, ref arguments @ ..] => {
            return Err(Command::new(program)
                .args(arguments)
                .uid(uid.parse()?)
                .gid(gid.parse()?)
                .exec()
                .into());
        }
        ["record", ref order @ ..] => {
            if let Err(error) = record(&Order::parse(order).ok_or(USAGE)?) {
                report(Report::Failed(error.to_string()));
            }
        }
        _ => return Err(USAGE.into()),
    }
    Ok(())
}

fn record(order: &Order) -> jetlag_attach::Result<()> {
    let exists = |extension: &str| Path::new(&format!("{}.{extension}", order.prefix)).exists();
    let mut session = Session::start(Jvm::open(order.pid)?, &order.plan)?;
    session.take_warnings().into_iter().map(Report::Warning).for_each(report);
    session.agent_folder().map(str::to_owned).map(Report::Sampling).into_iter().for_each(report);
    report(Report::Started(session.folder().path().to_owned()));
    let stop = AtomicBool::new(false);
    session.wait(&stop, |_| stop.store(exists(STOP) || !exists(LEASE), Ordering::Relaxed));

    let files: Vec<File> = session.finish()?;
    session.take_warnings().into_iter().map(Report::Warning).for_each(report);
    // From here on the recording has no name on the disk, and its space is freed when this process ends.
    drop(session);
    for file in &files {
        report(Report::File(format!("/proc/{}/fd/{}", process::id(), file.as_raw_fd())));
    }
    report(Report::Done);
    while exists(LEASE) {
        thread::sleep(Duration::from_millis(200));
    }
    Ok(())
}

fn report(report: Report) {
    // On a full disk the recording must still be stopped and removed.
    let _ = writeln!(io::stdout(), "{report}");
}
