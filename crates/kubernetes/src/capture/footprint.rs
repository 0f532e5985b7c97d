//! The files that a capture puts into containers, and their removal.
//!
//! All files in one container share a prefix. A shell loop in the container holds a lease on them, and removes
//! them once the client has stopped renewing it, so that even a killed client leaves nothing for good.

use std::cell::RefCell;
use std::convert::Infallible;
use std::time::Duration;

use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep};

use super::transfer::{READ, hex};
use crate::error::{Error, Result};
use crate::exec::{Command, Container};

const RENEWAL_PERIOD: Duration = Duration::from_secs(15);
/// Outlasts the attempts to reconnect.
const LEASE: Duration = Duration::from_secs(90);
/// Long enough for a container's first restart, after which the files on a volume can be reached again.
const REMOVAL_PATIENCE: Duration = Duration::from_secs(20);
const UPLOAD_DEADLINE: Duration = Duration::from_secs(60);

#[derive(Clone)]
struct Location {
    container: Container,
    /// Further paths to remove, which lack the prefix.
    extras: Vec<String>,
}

pub struct Footprint {
    /// Unique to this capture. It names its files and its recording.
    pub name: String,
    lease: Duration,
    locations: RefCell<Vec<Location>>,
    /// Where a command that sends a file may have been left blocked.
    reader: RefCell<Option<Container>>,
}

impl Footprint {
    /// `duration` is how long the JVM may go on writing without the client.
    pub fn new(duration: Duration) -> Self {
        let name = format!("jetlag-{:08x}", fastrand::u32(..));
        Self {
            name,
            lease: duration.saturating_add(LEASE),
            locations: RefCell::default(),
            reader: RefCell::default(),
        }
    }

    pub fn prefix(&self) -> String {
        format!("/tmp/{}", self.name)
    }

    pub fn lease_holder(&self) -> Command {
        Command::script(include_str!("hold_lease.sh"), &[&self.prefix(), &self.lease.as_secs().to_string()])
    }

    /// Takes charge of the files in a container. Tells whether it is new.
    pub fn adopt(&self, container: &Container) -> bool {
        let mut locations = self.locations.borrow_mut();
        let is_new = locations.iter().all(|location| location.container.name != container.name);
        if is_new {
            locations.push(Location { container: container.clone(), extras: Vec::new() });
        }
        is_new
    }

    /// Copies a file into a container, for as long as the capture lasts, and returns its path. Every user
    /// there can read and run it.
    pub async fn copy_in(&self, container: &Container, extension: &str, content: &[u8]) -> Result<String> {
        // The output stays open to the end: closing it would cut the input short.
        const WRITE: &str = r#"head -c "$2" >"$1" && chmod 755 "$1" && sha256sum <"$1""#;
        let path = format!("{}.{extension}", self.prefix());
        let command = Command::script(WRITE, &[&path, &content.len().to_string()]).input(content);
        let written = async {
            if self.adopt(container) {
                container.launch(self.lease_holder()).await?;
            }
            container.text(&command.silence(UPLOAD_DEADLINE)).await
        };
        match written.await {
            Ok(digest) if digest.starts_with(&hex(&Sha256::digest(content))) => Ok(path),
            Ok(_) => Err(Error::CannotWrite(format!("{path} did not arrive whole"))),
            Err(Error::Command { complaint, .. }) => Err(Error::CannotWrite(complaint)),
            Err(error) => Err(error),
        }
    }

    /// Has a path of another name removed too.
    pub fn add(&self, container: &Container, path: String) {
        if let Some(location) =
            self.locations.borrow_mut().iter_mut().find(|location| location.container.name == container.name)
        {
            location.extras.push(path);
        }
    }

    pub fn note_reader(&self, container: &Container) {
        self.reader.replace(Some(container.clone()));
    }

    pub async fn renew(&self) -> Infallible {
        const RENEW: &str = r#"[ -e "$1.lease" ] && echo >"$1.lease""#;
        loop {
            sleep(RENEWAL_PERIOD).await;
            let locations = self.locations.borrow().clone();
            for location in locations {
                // The lease survives several missed renewals.
                let _ = location.container.text(&Command::script(RENEW, &[&self.prefix()])).await;
            }
        }
    }

    /// Returns a warning for each container that could not be cleaned.
    pub async fn remove(&self) -> Vec<String> {
        if let Some(container) = self.reader.take() {
            // Failing this, it ends by itself a little later.
            let _ = container.text(&Command::script(READ, &[&self.name])).await;
        }
        let mut warnings = Vec::new();
        for location in self.locations.take() {
            if let Err(error) = location.remove(&self.prefix()).await {
                warnings.push(format!(
                    "{}* may still be in container {}. It is removed within {} s if that container is \
                     running; on a volume of one that has died, remove it yourself. The cause: {error}",
                    self.prefix(),
                    location.container.name,
                    self.lease.as_secs(),
                ));
            }
        }
        warnings
    }
}

impl Location {
    async fn remove(&self, prefix: &str) -> Result<()> {
        const REMOVE: &str = r#"prefix=$1; shift; rm -rf -- "$@" "$prefix".*"#;
        let paths: Vec<&str> = [prefix].into_iter().chain(self.extras.iter().map(String::as_str)).collect();
        let deadline = Instant::now() + REMOVAL_PATIENCE;
        loop {
            let Err(error) = self.container.text(&Command::script(REMOVE, &paths)).await else {
                return Ok(());
            };
            match self.container.cluster.pod(&self.container.pod).await {
                Err(Error::NotFound { .. }) => return Ok(()),
                Ok(pod) if crate::pod::has_ended_for_good(&pod, &self.container.name) => return Ok(()),
                Ok(_) if Instant::now() < deadline => sleep(Duration::from_secs(1)).await,
                _ => return Err(error),
            }
        }
    }
}
