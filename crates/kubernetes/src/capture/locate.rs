//! Finds the container, and the JVM or the file in it.

use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;

use super::site::Site;
use super::survey::Process;
use super::{Capture, Progress, transfer};
use crate::error::{Error, Result};
use crate::exec::Container;
use crate::pod;

/// A container that cannot be entered, and why.
struct Closed {
    name: String,
    lack: String,
}

impl Capture<'_> {
    /// The JVM comes with a site whose commands run as its user.
    pub(super) async fn find_jvm(&self, pod: &Pod) -> Result<(Site, Process)> {
        let (sites, closed) = self.enter_all(pod).await?;
        self.find_jvm_among(pod, sites, closed).await
    }

    pub(super) async fn find_file(&self, pod: &Pod, path: &str) -> Result<(Site, String)> {
        let (sites, closed) = self.enter_all(pod).await?;
        let mut holders: Vec<Site> = Vec::new();
        for site in sites {
            if transfer::size(&site, path).await?.is_some() {
                holders.push(site);
            }
        }
        if holders.len() > 1 {
            let choices = holders.iter().map(|site| format!("-c {}", site.target)).collect();
            return Err(Error::Choose { problem: format!("several containers have {path}"), choices });
        }
        match holders.pop() {
            Some(site) => Ok((site, path.to_owned())),
            None if closed.is_empty() => Err(Error::NoFile(path.to_owned(), pod.name_any())),
            // From outside, a container's files are reached through one of its processes.
            None => {
                self.find_jvm_among(pod, Vec::new(), closed).await.map(|(site, jvm)| (site, jvm.path(path)))
            }
        }
    }

    async fn enter_all(&self, pod: &Pod) -> Result<(Vec<Site>, Vec<Closed>)> {
        let (mut sites, mut closed) = (Vec::new(), Vec::new());
        for status in pod::running(pod, self.request.container.as_deref())? {
            match Site::enter(pod, &status.name, Container::new(&self.cluster, pod, &status.name)).await {
                Ok(site) => sites.push(site),
                Err(Error::NeedsImage(lack)) => closed.push(Closed { name: status.name.clone(), lack }),
                Err(error) => return Err(error),
            }
        }
        Ok((sites, closed))
    }

    async fn find_jvm_among(
        &self,
        pod: &Pod,
        mut sites: Vec<Site>,
        mut closed: Vec<Closed>,
    ) -> Result<(Site, Process)> {
        if !closed.is_empty() && !jvms(&sites).any(|(_, jvm)| self.is_wanted(jvm)) {
            let Closed { name, lack } = take_likeliest(pod, &mut closed)?;
            sites.push(self.enter_beside(pod, &name, None, lack).await?);
        }
        for Closed { lack, .. } in closed {
            (self.report)(Progress::Note(format!("Not searched: {lack}.")));
        }
        let wanted: Vec<(&Site, &Process)> = jvms(&sites).filter(|(_, jvm)| self.is_wanted(jvm)).collect();
        let (problem, offered) = match (&wanted[..], &self.request.jvm) {
            ([(site, jvm)], _) => return self.act_as_owner((*site).clone(), (*jvm).clone()).await,
            ([], Some(name)) if jvms(&sites).next().is_some() => {
                (format!("no JVM is {name}"), jvms(&sites).collect())
            }
            ([], _) => {
                let stopped = pod::stopped_container(pod).filter(|_| self.request.container.is_none());
                let place = if let [site] = &sites[..] { site.to_string() } else { pod.name_any() };
                return Err(stopped.unwrap_or(Error::NoJvm(place)));
            }
            _ => (format!("{} has several JVMs", pod.name_any()), wanted),
        };
        let choice = |(site, jvm): &(&Site, &Process)| {
            format!("-c {} --jvm {}  ({})", site.target, jvm.pid, jvm.main())
        };
        Err(Error::Choose { problem, choices: offered.iter().map(choice).collect() })
    }

    fn is_wanted(&self, jvm: &Process) -> bool {
        self.request.jvm.as_deref().is_none_or(|name| name.parse() == Ok(jvm.pid) || jvm.facts.is_named(name))
    }

    /// An entry point may have started the JVM as another user, and even a container's root cannot read that.
    async fn act_as_owner(&self, mut site: Site, jvm: Process) -> Result<(Site, Process)> {
        if !jvm.is_hidden && site.survey.user.uid == jvm.user.uid {
            return Ok((site, jvm));
        }
        let courier = match site.survey.user.uid {
            0 => match self.install_courier(&mut site).await {
                Err(error @ Error::Storage(_)) => return Err(error),
                outcome => outcome.ok(),
            },
            _ => None,
        };
        if let Some(courier) = courier {
            let wrapper = vec![courier, "as".to_owned(), jvm.user.uid.to_string(), jvm.user.gid.to_string()];
            let container = Container { wrapper, ..site.container.clone() };
            // Root may lack the capability.
            if let Ok(entered) = Site::enter(&site.pod, &site.target, container).await
                && let Ok(found) = find_again(Site { courier: site.courier.clone(), ..entered }, &jvm)
            {
                return Ok(found);
            }
        }
        let lack = format!(
            "the JVM runs as user {}, and commands in {site} as {}",
            jvm.user.uid, site.survey.user.uid
        );
        find_again(self.enter_beside(&site.pod, &site.target, Some(jvm.user), lack).await?, &jvm)
    }
}

pub fn find_again(site: Site, earlier: &Process) -> Result<(Site, Process)> {
    match site.survey.jvms.iter().find(|jvm| jvm.pid == earlier.pid).cloned() {
        Some(jvm) if jvm.is_hidden => Err(Error::Hidden(jvm.user.uid)),
        Some(jvm) => Ok((site, jvm)),
        None => Err(Error::NoJvm(site.to_string())),
    }
}

fn jvms(sites: &[Site]) -> impl Iterator<Item = (&Site, &Process)> {
    sites.iter().flat_map(|site| site.survey.jvms.iter().map(move |jvm| (site, jvm)))
}

/// Each ephemeral container stays in the Pod's spec, so none is added on a guess.
fn take_likeliest(pod: &Pod, closed: &mut Vec<Closed>) -> Result<Closed> {
    let default = pod.annotations().get("kubectl.kubernetes.io/default-container");
    match closed.iter().position(|container| closed.len() == 1 || Some(&container.name) == default) {
        Some(index) => Ok(closed.remove(index)),
        None => Err(Error::Choose {
            problem: "several containers have no shell, so they cannot be searched".to_owned(),
            choices: closed.iter().map(|container| format!("-c {}", container.name)).collect(),
        }),
    }
}
