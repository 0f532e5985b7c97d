//! A Pod's storage limits, measured from inside its containers. Their logs cannot be seen from there.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::site::Site;
use super::{Capture, Progress, Task};
use crate::error::{Error, Result};
use crate::exec::{Command, Container};
use crate::pod;
use crate::storage::{Area, Headroom, Limits, Mount, Shortage};

/// A container may have millions of files.
const PATIENCE: Duration = Duration::from_secs(120);
/// Stands for an ephemeral container that may yet be added.
const BESIDE: &str = "";

impl Capture<'_> {
    /// The limits that count our own files, and the JVM's in `folders`.
    pub(super) fn limits(&self, site: &Site, folders: &[String]) -> Limits {
        let beside = self.request.image.is_some().then_some((BESIDE, "/tmp"));
        let inside = folders.iter().map(|folder| (site.target.as_str(), folder.as_str()));
        Limits::of(&site.pod).on(inside.chain(beside))
    }

    /// The size at which a recording must stop.
    pub(super) async fn storage_budget(&self, site: &Site, limits: &Limits) -> Result<u64> {
        let Some(headroom) = self.headroom(site, limits).await? else { return Ok(u64::MAX) };
        let budget = headroom.budget().map_err(|shortage| refusal(&headroom, shortage))?;
        let uncounted: Vec<String> = headroom.uncounted.iter().map(Area::to_string).collect();
        if !uncounted.is_empty() {
            (self.report)(Progress::Warning(format!(
                "the Pod has a storage limit, and may be nearer to it than it seems: {} cannot be measured",
                uncounted.join(" and ")
            )));
        }
        Ok(budget)
    }

    pub(super) async fn require_room_for_courier(&self, site: &Site) -> Result<()> {
        let headroom = self.headroom(site, &self.limits(site, &["/tmp".to_owned()])).await?;
        headroom.map_or(Ok(()), |headroom| headroom.check(0).map_err(|shortage| refusal(&headroom, shortage)))
    }

    pub(super) async fn headroom(&self, site: &Site, limits: &Limits) -> Result<Option<Headroom>> {
        let is_forced = matches!(self.request.task, Task::Record(plan, _) if plan.force);
        Ok(limits.headroom(&self.persist(site, async || usage(site, limits).await).await?, is_forced))
    }
}

fn refusal(headroom: &Headroom, shortage: Shortage) -> Error {
    let option = if headroom.has_assumptions() { ". With --force, only what is measured counts" } else { "" };
    Error::Storage(format!("{shortage}{option}"))
}

async fn usage(site: &Site, limits: &Limits) -> Result<BTreeMap<Area, u64>> {
    let areas = limits.areas();
    let mounts: Vec<&Mount> =
        limits.mounts.iter().filter(|mount| areas.contains(&Area::Volume(mount.volume.clone()))).collect();
    let layers = areas.iter().filter_map(|area| if let Area::Layer(name) = area { Some(name) } else { None });
    let containers: BTreeSet<&String> = layers.chain(mounts.iter().map(|mount| &mount.container)).collect();

    let (mut usage, mut parts) = (BTreeMap::new(), BTreeMap::new());
    for name in containers {
        let layer = Some(Area::Layer(name.clone())).filter(|layer| areas.contains(layer));
        let is_new =
            |mount: &&Mount| mount.container == *name && !parts.contains_key(&(&mount.volume, &mount.part));
        let mounts: Vec<&Mount> = mounts.iter().copied().filter(is_new).collect();
        let mut sizes = measure(site, name, layer.is_some(), &mounts).await?.into_iter();
        usage.extend(layer.and_then(|layer| Some((layer, sizes.next()??))));
        for (mount, bytes) in mounts.into_iter().zip(sizes) {
            parts.extend(bytes.map(|bytes| ((&mount.volume, &mount.part), bytes)));
        }
    }
    for volume in mounts.iter().map(|mount| &mount.volume) {
        let names: BTreeSet<&String> =
            mounts.iter().filter(|mount| mount.volume == *volume).map(|mount| &mount.part).collect();
        let size = |part: &String| parts.get(&(volume, part)).copied();
        let whole = names.iter().find(|part| part.is_empty()).and_then(|part| size(part));
        let bytes =
            whole.or_else(|| names.iter().try_fold(0, |sum, part| Some(size(part)?.saturating_add(sum))));
        usage.extend(bytes.map(|bytes| (Area::Volume(volume.clone()), bytes)));
    }
    Ok(usage)
}

/// The bytes of a container's layer, if it is wanted, and then of each mount. Empty where it cannot be entered.
async fn measure(site: &Site, name: &str, has_layer: bool, mounts: &[&Mount]) -> Result<Vec<Option<u64>>> {
    let status = pod::status(&site.pod, name);
    let began = status.and_then(|status| status.state.as_ref()?.running.as_ref()?.started_at.as_ref());
    let Some(began) = began.filter(|_| has_layer || !mounts.is_empty()) else { return Ok(Vec::new()) };
    let began = if has_layer { began.0.as_second().to_string() } else { String::new() };
    let (container, root) = match site.survey.jvms.first() {
        Some(jvm) if site.is_ephemeral() && name == site.target => (site.container.clone(), jvm.path("/")),
        _ => (Container::new(&site.container.cluster, &site.pod, name), String::new()),
    };
    let paths = mounts.iter().map(|mount| mount.path.as_str());
    let arguments: Vec<&str> = [root.as_str(), &began].into_iter().chain(paths).collect();
    let command = Command::script(include_str!("usage.sh"), &arguments).silence(PATIENCE);
    match container.text(&command).await {
        Ok(lines) => {
            Ok(lines.lines().map(|line| Some(line.parse::<u64>().ok()?.saturating_mul(1024))).collect())
        }
        Err(error @ Error::Connection { .. }) => Err(error),
        Err(error) if container.name == site.container.name => Err(error),
        // A sidecar may have no shell.
        Err(_) => Ok(Vec::new()),
    }
}
