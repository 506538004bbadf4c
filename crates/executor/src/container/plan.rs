//! All that a container is made from. One whose plan is out of date takes no more commands.

use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use sayso_core::workspace::ContainerSpec;

use crate::sandbox::Exposure;

#[derive(PartialEq)]
pub struct Plan {
    pub spec: ContainerSpec,
    pub has_network: bool,
    /// Stands at `/tmp`.
    pub temporary: PathBuf,
    /// With each path's inode: a file that the host has replaced is no longer mounted, and so no longer locked.
    mounts: Vec<(PathBuf, Exposure, u64)>,
}

impl Plan {
    pub fn new(
        spec: ContainerSpec,
        has_network: bool,
        temporary: PathBuf,
        exposed: Vec<(PathBuf, Exposure)>,
    ) -> io::Result<Self> {
        let mut mounts = Vec::new();
        for (path, exposure) in exposed {
            let entry = path.symlink_metadata()?;
            // The engine would follow it, and mount whatever it leads to on the host.
            if entry.is_symlink() {
                let path = path.display();
                return Err(io::Error::other(format!("{path} is a link, which a container cannot keep read-only")));
            }
            mounts.push((path, exposure, entry.ino()));
        }
        Ok(Self { spec, has_network, temporary, mounts })
    }

    /// When each mount's source last changed, unless it lies in no other. A command that moves one changes this.
    pub fn change_times(&self) -> Vec<Option<(u64, i64, i64)>> {
        let is_inner =
            |path: &&PathBuf| self.mounts.iter().any(|(outer, ..)| *path != outer && path.starts_with(outer));
        let inner = self.mounts.iter().map(|(path, ..)| path).filter(is_inner);
        let entries = inner.map(|path| path.symlink_metadata().ok().filter(|entry| !entry.is_symlink()));
        entries.map(|entry| entry.map(|entry| (entry.ino(), entry.ctime(), entry.ctime_nsec()))).collect()
    }

    /// For `run`. `own` is the container's folder, and `empty` covers what is hidden.
    pub fn arguments(&self, own: &Path, empty: &Path, is_podman: bool) -> Vec<String> {
        let ContainerSpec { cpus, memory_megabytes, max_processes, .. } = &self.spec;
        let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
        let mut arguments = vec![
            format!("--user={user}:{group}"),
            "--cap-drop=ALL".to_owned(),
            "--security-opt=no-new-privileges".to_owned(),
            // Under SELinux the other way to reach the workspace is to relabel the person's files.
            "--security-opt=label=disable".to_owned(),
            format!("--cpus={cpus}"),
            format!("--memory={memory_megabytes}m"),
            format!("--memory-swap={memory_megabytes}m"),
            format!("--pids-limit={max_processes}"),
            mount(&self.temporary, Path::new("/tmp"), ""),
            mount(own, own, ",readonly"),
        ];
        arguments.extend(is_podman.then(|| "--userns=keep-id".to_owned()));
        arguments.extend((!self.has_network).then(|| "--network=none".to_owned()));
        arguments.extend(self.mounts.iter().map(|(path, exposure, _)| match exposure {
            Exposure::Writable => mount(path, path, ""),
            Exposure::ReadOnly => mount(path, path, ",readonly"),
            Exposure::Covered => mount(if path.is_dir() { empty } else { Path::new("/dev/null") }, path, ",readonly"),
        }));
        arguments
    }
}

/// Both engines read the value as one record of CSV.
fn mount(source: &Path, target: &Path, more: &str) -> String {
    let field = |name: &str, path: &Path| {
        let field = format!("{name}={}", path.display());
        if field.contains([',', '"', '\n', '\r']) { format!("\"{}\"", field.replace('"', "\"\"")) } else { field }
    };
    format!("--mount=type=bind,{},{}{more}", field("source", source), field("target", target))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folders_name_cannot_add_options_to_its_mount() {
        let written = mount(Path::new("/a,source=/"), Path::new("/b\"c"), ",readonly");
        assert_eq!(written, r#"--mount=type=bind,"source=/a,source=/","target=/b""c",readonly"#);
    }
}
