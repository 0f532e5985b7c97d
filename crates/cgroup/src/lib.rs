//! Where a process's control group is mounted.
//!
//! One process must have read both `cgroup` and `mountinfo`, since the kernel words them for the reader's namespace.

/// On one level of a search. A container could mount anything there.
const MOST_FOLDERS: usize = 2048;

/// The folders of a process's memory control group and of those above it.
pub fn memory_folders(proc_cgroup: &str, mountinfo: &str) -> Vec<String> {
    folders("memory", proc_cgroup, mountinfo, |_| Vec::new())
}

/// `list` gives the names in a folder. A privileged container has the node's whole tree, and the levels above the
/// reader's namespace are only `..` to the reader, so they are searched.
pub fn folders(
    controller: &str,
    proc_cgroup: &str,
    mountinfo: &str,
    list: impl Fn(&str) -> Vec<String>,
) -> Vec<String> {
    let has_controller = |list: &str| list.split(',').any(|name| name == controller);
    let groups = || proc_cgroup.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
    let group = groups().find(|(controllers, _)| has_controller(controllers));
    let Some((controllers, path)) = group.or_else(|| groups().find(|(list, _)| list.is_empty())) else {
        return Vec::new();
    };
    let (path_height, path) = split_ascent(path);
    let mounted = mountinfo.lines().rev().find_map(|line| {
        let (mount, file_system) = line.split_once(" - ")?;
        let fits = match file_system.split(' ').collect::<Vec<&str>>()[..] {
            ["cgroup2", ..] => controllers.is_empty(),
            ["cgroup", _, options] => has_controller(options),
            _ => false,
        };
        let mut fields = mount.split(' ').skip(3);
        let ((root_height, root), point) = (split_ascent(fields.next()?), fields.next()?);
        let (hidden_levels, below) = (root_height.checked_sub(path_height)?, path.strip_prefix(root)?);
        let is_inside = match hidden_levels {
            0 => below.is_empty() || below.starts_with('/'),
            _ => root.is_empty() && !below.is_empty(),
        };
        let bases = (fits && is_inside).then(|| descend(point, hidden_levels, &list))?;
        let mut found = bases.into_iter().map(|base| base + below);
        Some((point, found.find(|folder| hidden_levels == 0 || !list(folder).is_empty())?))
    });
    let Some((point, folder)) = mounted else { return Vec::new() };
    let paths = std::iter::successors(Some(&folder[point.len()..]), |path| Some(path.rsplit_once('/')?.0));
    paths.map(|path| format!("{point}{path}")).collect()
}

/// How many levels a path first goes up, and the rest.
fn split_ascent(path: &str) -> (usize, &str) {
    let rest = path.trim_start_matches("/..");
    ((path.len() - rest.len()) / "/..".len(), rest.trim_end_matches('/'))
}

fn descend(folder: &str, levels: usize, list: impl Fn(&str) -> Vec<String>) -> Vec<String> {
    (0..levels).fold(vec![folder.to_owned()], |folders, _| {
        let entries = |folder: String| list(&folder).into_iter().map(move |name| format!("{folder}/{name}"));
        // Most entries are a group's files, whose names have a dot, as have only systemd's kinds of group.
        let is_group = |path: &String| {
            let name = path.rsplit('/').next().unwrap_or_default();
            !name.contains('.') || [".slice", ".scope", ".service"].iter().any(|kind| name.ends_with(kind))
        };
        folders.into_iter().flat_map(entries).filter(is_group).take(MOST_FOLDERS).collect()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_group_is_found_from_the_host_from_its_container_and_from_another() {
        let v2 = |root: &str| format!("30 20 0:26 {root} /cg ro shared:4 - cgroup2 cgroup2 rw");
        assert_eq!(memory_folders("0::/pod/app", &v2("/")), ["/cg/pod/app", "/cg/pod", "/cg"]);
        assert_eq!(memory_folders("0::/", &v2("/")), ["/cg"]);
        assert_eq!(memory_folders("0::/../../pod/app", &v2("/../../pod/app")), ["/cg"]);
        assert_eq!(memory_folders("0::/../../pod/app", &v2("/")), [""; 0]);
        assert_eq!(memory_folders("0::/pod2", &v2("/pod")), [""; 0]);

        let hybrid = format!("31 20 0:27 /pod /cg/memory rw - cgroup cgroup rw,memory\n{}", v2("/"));
        assert_eq!(memory_folders("4:memory:/pod/app\n0::/", &hybrid), ["/cg/memory/app", "/cg/memory"]);
    }

    #[test]
    fn a_privileged_containers_group_is_found_in_the_nodes_tree() {
        let tree = [
            "/cg/system.slice/sshd.service/memory.max",
            "/cg/pods.slice/besteffort.slice/other.slice/memory.max",
            "/cg/pods.slice/burstable.slice/pod.slice/app.scope/memory.max",
        ];
        let list = |folder: &str| {
            let inside = tree.iter().filter_map(|path| path.strip_prefix(folder)?.split('/').nth(1));
            inside.map(str::to_owned).collect()
        };
        let mounts = "30 20 0:26 /../../../.. /cg rw - cgroup2 cgroup2 rw";
        let found = folders("memory", "0::/../../pod.slice/app.scope", mounts, list);
        assert_eq!((&*found[0], found.len()), ("/cg/pods.slice/burstable.slice/pod.slice/app.scope", 5));
        assert_eq!(folders("memory", "0::/../../gone.slice/app.scope", mounts, list), [""; 0]);
    }
}
