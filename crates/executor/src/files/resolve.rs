//! Finds where a path leads, as the kernel would, whether or not anything is there.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

/// Linux's own limit.
const MAX_LINKS: usize = 40;

pub struct Resolved {
    /// Absolute and free of symlinks and `..`, unless it `loops` or leads into a process.
    pub real: PathBuf,
    pub loops: bool,
}

pub fn resolve(absolute: &Path) -> Resolved {
    if names_a_descriptor(absolute) {
        return Resolved { real: absolute.to_owned(), loops: false };
    }
    let mut real = PathBuf::from("/");
    let mut ahead: Vec<OsString> = steps_last_first(absolute).collect();
    let mut links = 0;
    while let Some(step) = ahead.pop() {
        if step == ".." {
            real.pop();
            continue;
        }
        real.push(step);
        if is_in_a_process(&real) {
            continue;
        }
        let Ok(target) = real.read_link() else { continue };
        links += 1;
        if links > MAX_LINKS {
            return Resolved { real, loops: true };
        }
        real.pop();
        if target.is_absolute() {
            real = PathBuf::from("/");
        }
        ahead.extend(steps_last_first(&target));
    }
    Resolved { real: if cfg!(target_os = "macos") { as_spelt_on_disk(real) } else { real }, loops: false }
}

/// Whether it is `/proc/<pid>` or below, where environments, memory and open files show.
pub fn is_in_a_process(real: &Path) -> bool {
    let first = real.strip_prefix("/proc").ok().and_then(|rest| rest.iter().next());
    first.is_some_and(|name| name.as_encoded_bytes().iter().all(u8::is_ascii_digit))
}

/// These lead somewhere else for every process, so following them here would tell nothing about a command.
fn names_a_descriptor(path: &Path) -> bool {
    let is_number = |rest: &str| rest.parse::<u16>().is_ok();
    let name = path.to_str().and_then(|path| path.strip_prefix("/dev/")).unwrap_or_default();
    matches!(name, "stdin" | "stdout" | "stderr") || name.strip_prefix("fd/").is_some_and(is_number)
}

fn steps_last_first(path: &Path) -> impl Iterator<Item = OsString> {
    let steps = path.components().filter(|step| matches!(step, Component::Normal(_) | Component::ParentDir));
    steps.rev().map(|step| step.as_os_str().to_owned())
}

/// Where names ignore case, another spelling must not slip past a comparison of paths.
fn as_spelt_on_disk(real: PathBuf) -> PathBuf {
    let respelt = real.ancestors().find_map(|existing| {
        Some(existing.canonicalize().ok()?.iter().chain(real.strip_prefix(existing).ok()?).collect())
    });
    respelt.unwrap_or(real)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn a_path_leads_where_the_kernel_would_take_it() {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        std::fs::create_dir_all(top.join("out/deep")).unwrap();
        std::fs::create_dir(top.join("ws")).unwrap();
        symlink("../out/deep", top.join("ws/vendor")).unwrap();
        symlink(top.join("out/absent"), top.join("ws/dangling")).unwrap();
        symlink("loop", top.join("ws/loop")).unwrap();
        for (given, real) in [
            ("ws/./new//file", "ws/new/file"),
            ("ws/vendor/new", "out/deep/new"),
            ("ws/vendor/../x", "out/x"),
            ("ws/absent/../vendor/x", "out/deep/x"),
            ("ws/dangling", "out/absent"),
            ("ws/dangling/x", "out/absent/x"),
        ] {
            let resolved = resolve(&top.join(given));
            assert_eq!((resolved.real, resolved.loops), (top.join(real), false), "{given}");
        }
        assert!(resolve(&top.join("ws/loop/x")).loops);
        assert_eq!(resolve(Path::new("/../..")).real, Path::new("/"));
    }

    #[test]
    fn a_commands_own_streams_are_not_taken_for_the_executors() {
        for path in ["/dev/stderr", "/dev/fd/2"] {
            assert_eq!(resolve(Path::new(path)).real, Path::new(path));
        }
    }
}
