//! The memory limit of a process's control group, in either version of Linux's interface.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Component, Path, PathBuf};

/// The least limit of the group and its ancestors. `process` is the process's folder in `/proc`.
pub fn memory_limit(process: &Path) -> Option<u64> {
    let memberships = fs::read_to_string(process.join("cgroup")).ok()?;
    let group_with = |controller| {
        memberships.lines().find_map(|line| {
            let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
            lists(controllers, controller).then_some(Path::new(group))
        })
    };
    // A machine may have both versions. Memory is then under version 1 if that names it.
    let (group, is_v1) = match group_with("memory") {
        Some(group) => (group, true),
        None => (group_with("")?, false),
    };
    let mounts = BufReader::new(File::open(process.join("mountinfo")).ok()?).split(b'\n');
    let (top, below) = mounts
        .map_while(Result::ok)
        .find_map(|line| locate(&String::from_utf8_lossy(&line), group, is_v1))?;

    let read = |folder: &Path, file| fs::read_to_string(top.join(folder).join(file)).ok();
    let file = if is_v1 { "memory.limit_in_bytes" } else { "memory.max" };
    let visible = below.ancestors().filter_map(|folder| read(folder, file)?.trim().parse().ok());
    // Version 1 also tells of the ancestors that a container cannot see.
    let inherited = is_v1.then(|| read(&below, "memory.stat")).flatten().and_then(|stat| {
        stat.lines().find_map(|line| line.strip_prefix("hierarchical_memory_limit ")?.parse().ok())
    });
    visible.chain(inherited).min()
}

/// If this line of `mountinfo` shows the group: the mount point, and the group's path below it.
fn locate(line: &str, group: &Path, is_v1: bool) -> Option<(PathBuf, PathBuf)> {
    let (mount, filesystem) = line.split_once(" - ")?;
    let is_wanted = match Vec::from_iter(filesystem.split(' '))[..] {
        ["cgroup", _, options] => is_v1 && lists(options, "memory"),
        ["cgroup2", ..] => !is_v1,
        _ => false,
    };
    let mut paths = is_wanted.then_some(mount)?.split(' ').skip(3).map(unescape);
    let (root, top) = (paths.next()?, paths.next()?);
    let below = group.strip_prefix(root).ok()?;
    let is_inside = below.components().all(|part| part != Component::ParentDir);
    is_inside.then(|| (top.into(), below.into()))
}

fn lists(names: &str, name: &str) -> bool {
    names.split(',').any(|listed| listed == name)
}

fn unescape(path: &str) -> String {
    let escapes = [("\\040", " "), ("\\011", "\t"), ("\\012", "\n"), ("\\134", "\\")];
    escapes.into_iter().fold(path.into(), |path, (escape, plain)| path.replace(escape, plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    const V1: &str = "cgroup cgroup rw,memory";
    const V2: &str = "cgroup2 cgroup2 rw,nsdelegate";
    const V1_UNLIMITED: &str = "9223372036854771712";

    /// With the hierarchy's folder `root` mounted, which holds `files`.
    fn limit(groups: &str, root: &str, filesystem: &str, files: &[(&str, &str)]) -> Option<u64> {
        let process = tempfile::tempdir().unwrap();
        let top = process.path().join("control groups");
        for (name, text) in files {
            fs::create_dir_all(top.join(name).parent().unwrap()).unwrap();
            fs::write(top.join(name), format!("{text}\n")).unwrap();
        }
        let top = top.to_str().unwrap().replace(' ', "\\040");
        let mounts = format!(
            "27 1 8:1 / / rw,relatime shared:1 - ext4 /dev/sda1 rw\n\
             37 27 0:33 / /sys/fs/cgroup/cpu rw,relatime - cgroup cgroup rw,cpu,cpuacct\n\
             40 27 0:36 {root} {top} rw,relatime shared:9 - {filesystem}\n"
        );
        fs::write(process.path().join("mountinfo"), mounts).unwrap();
        fs::write(process.path().join("cgroup"), groups).unwrap();
        memory_limit(process.path())
    }

    #[test]
    fn the_least_limit_of_the_group_and_its_ancestors_counts() {
        let files = [
            ("a/memory.max", "3000"),
            ("a/b:1/memory.max", "max"),
            ("a/b:1/c/memory.max", "5000"),
            ("a/d/memory.max", "1000"),
        ];
        let of = |group| limit(&format!("0::{group}\n"), "/", V2, &files);
        assert_eq!(["/a/b:1/c", "/a/d", "/"].map(of), [Some(3000), Some(1000), None]);
    }

    #[test]
    fn version_1_is_read_where_it_controls_memory() {
        let files = [
            ("memory.limit_in_bytes", V1_UNLIMITED),
            ("job/memory.limit_in_bytes", "4096"),
            ("job/step/memory.limit_in_bytes", V1_UNLIMITED),
        ];
        let groups = "4:memory:/job/step\n1:cpu,cpuacct:/\n0::/\n";
        assert_eq!(limit(groups, "/", V1, &files), Some(4096));
    }

    #[test]
    fn a_container_sees_its_own_group_as_the_top() {
        assert_eq!(limit("0::/\n", "/", V2, &[("memory.max", "2000")]), Some(2000));
        let files = [
            ("memory.limit_in_bytes", V1_UNLIMITED),
            ("memory.stat", "cache 0\nhierarchical_memory_limit 8192\ntotal_cache 0"),
        ];
        assert_eq!(limit("4:memory:/docker/1f\n", "/docker/1f", V1, &files), Some(8192));
    }
}
