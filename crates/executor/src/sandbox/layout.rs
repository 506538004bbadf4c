//! What a command sees of the file system: a view for some real paths, of which the deepest above a file counts.
//! Every mechanism, and the file tools, work from this one description.

use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use sayso_core::protocol::{PROJECT_SETTINGS, Place};
use serde::{Deserialize, Serialize};

use super::{git, private, secrets};

const DEVICES: [&str; 6] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
/// What lies in `/run` and is no service's socket: removable drives, and the programs of NixOS.
const KEPT_IN_RUN: [&str; 3] = ["/run/media", "/run/current-system", "/run/opengl-driver"];
/// The most links that one path may lead through, as in Linux.
const MAX_LINKS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum View {
    Hidden,
    ReadOnly,
    Writable,
    /// Read-only, within something writable. It may be a link, which is never followed.
    Locked,
    /// Another folder, writable, stands in its place.
    Replaced(PathBuf),
    /// Empty, writable, and gone with the command.
    Scratch,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Layout(BTreeMap<PathBuf, View>);

impl Layout {
    /// The workspace, the secrets, and what the settings make of them.
    pub fn of(place: &Place) -> Self {
        let (workspace, home) = (Path::new(&place.workspace.path), Path::new(&place.workspace.user_home));
        let mut layout = Self(secrets::real_paths(home, workspace).map(|path| (path, View::Hidden)).collect());
        layout.0.extend(DEVICES.map(|device| (device.into(), View::Writable)));
        layout.0.extend(KEPT_IN_RUN.map(|path| (path.into(), View::ReadOnly)));
        // With systemd-resolved or NetworkManager, this is a link into `/run`.
        let resolver = Path::new("/etc/resolv.conf").canonicalize().ok().filter(|real| real.starts_with("/run"));
        layout.0.extend(resolver.map(|real| (real, View::ReadOnly)));
        if let Ok(home) = home.canonicalize() {
            layout.set(home, View::ReadOnly);
        }
        layout.set(workspace.to_owned(), View::Writable);

        let named =
            |path: &String| path.strip_prefix("~/").map_or_else(|| workspace.join(path), |rest| home.join(rest));
        let writable = place.sandbox.writable.iter().filter_map(|path| named(path).canonicalize().ok());
        let writable: Vec<_> = writable.chain([place.workspace.top().into()]).collect();
        let real = |path: PathBuf| {
            follow(&path, |link| writable.iter().any(|folder| link.starts_with(folder))).filter(|real| real.exists())
        };
        let readable: Vec<_> = place.sandbox.readable.iter().map(named).filter_map(real).collect();
        for path in readable.iter().cloned() {
            layout.uncover(path);
        }
        layout.0.extend(place.sandbox.writable.iter().map(named).filter_map(real).map(|path| (path, View::Writable)));
        let hidden = place.sandbox.hidden.iter().map(named).map(|path| path.canonicalize().unwrap_or(path));
        layout.0.extend(hidden.map(|path| (path, View::Hidden)));
        if !place.is_trusted {
            let mut covered = private::covered(home);
            covered.retain(|path| !readable.iter().any(|chosen| path.starts_with(chosen)));
            // The project's rules must hold even after a command has broken its repository.
            let rules = Path::new(&place.workspace.project).join(PROJECT_SETTINGS);
            let rules = rules.canonicalize().ok().filter(|real| *real == rules);
            let spared = private::spared(home).filter_map(real).chain(git::folders(place)).chain(rules);
            layout.cover(covered, spared.collect());
        }
        layout
    }

    /// Hides what could only be read. What is `spared` stays as it was, and so a secret stays hidden.
    fn cover(&mut self, mut covered: Vec<PathBuf>, mut spared: Vec<PathBuf>) {
        covered.retain(|path| self.view(path) == &View::ReadOnly);
        spared.retain(|path| self.view(path) == &View::ReadOnly);
        self.0.extend(covered.into_iter().map(|path| (path, View::Hidden)));
        self.0.extend(spared.into_iter().map(|path| (path, View::ReadOnly)));
    }

    /// Hides the machine's `/tmp`, unless a setting claims it.
    pub fn cover_temporary(&mut self) {
        if let Ok(real) = Path::new("/tmp").canonicalize() {
            self.0.entry(real).or_insert(View::Hidden);
        }
    }

    /// The real path of something to open up, unless a command could have chosen where it leads.
    pub fn follow(&self, path: &Path) -> Option<PathBuf> {
        follow(path, |link| self.view_around(link) == &View::Writable)
    }

    /// Everything as it is, but for Sayso's own folders.
    pub fn open(workspace: &Path, state: &[PathBuf]) -> Self {
        let mut layout = Self([Path::new("/"), workspace].map(|path| (path.to_owned(), View::Writable)).into());
        layout.hide_state(workspace, state);
        if !state.iter().any(|folder| workspace.starts_with(folder)) && workspace != "/" {
            layout.0.remove(workspace);
        }
        let is_covered = |path: &Path| state.iter().any(|folder| path != folder && path.starts_with(folder));
        layout.0.retain(|path, view| path.exists() && !(view == &View::Hidden && is_covered(path)));
        layout
    }

    pub fn view(&self, path: &Path) -> &View {
        self.deepest(path).map_or(&View::ReadOnly, |(_, view)| view)
    }

    /// The view that `path` would have without an entry of its own.
    pub fn view_around(&self, path: &Path) -> &View {
        path.parent().map_or(&View::ReadOnly, |parent| self.view(parent))
    }

    fn deepest(&self, path: &Path) -> Option<(&PathBuf, &View)> {
        path.ancestors().find_map(|above| self.0.get_key_value(above))
    }

    /// Parents come before their children.
    pub fn entries(&self) -> impl Iterator<Item = (&Path, &View)> {
        self.0.iter().map(|(path, view)| (path.as_path(), view))
    }

    /// The views of the entries strictly below `folder`.
    #[cfg(target_os = "linux")]
    pub fn below<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a View> {
        use std::ops::Bound;

        let later = self.0.range::<Path, _>((Bound::Excluded(folder), Bound::Unbounded));
        later.take_while(move |(path, _)| path.starts_with(folder)).map(|(_, view)| view)
    }

    pub fn set(&mut self, real: PathBuf, view: View) {
        self.0.insert(real, view);
    }

    /// Makes it readable, and takes no right to write away.
    pub fn uncover(&mut self, real: PathBuf) {
        if self.0.get(&real) == Some(&View::Hidden) {
            self.0.remove(&real);
        }
        if !matches!(self.view(&real), View::Writable | View::Locked) {
            self.set(real, View::ReadOnly);
        }
    }

    /// Like `set`, but it uncovers nothing, and takes no right to write away.
    pub fn offer(&mut self, real: PathBuf, view: View) {
        if self.view(&real) == &View::ReadOnly {
            self.set(real, view);
        }
    }

    /// Keeps something in a writable folder from being changed or replaced; for a link, what it leads to as well.
    pub fn lock(&mut self, path: &Path) {
        let entry = path.parent().and_then(|parent| Some(parent.canonicalize().ok()?.join(path.file_name()?)));
        for real in entry.into_iter().chain(path.canonicalize()) {
            if self.view(&real) == &View::Writable {
                self.0.entry(real).or_insert(View::Locked);
            }
        }
    }

    /// No setting uncovers the state. A workspace that lies within it is all of it that shows.
    pub fn hide_state(&mut self, workspace: &Path, state: &[PathBuf]) {
        for folder in state {
            let holds_workspace = workspace.starts_with(folder);
            self.0.retain(|path, _| !path.starts_with(folder) || (holds_workspace && path.starts_with(workspace)));
        }
        self.0.extend(state.iter().map(|folder| (folder.clone(), View::Hidden)));
    }

    /// Puts `private` in the place of `/tmp`, and says whether it could: the home or a setting may claim that.
    pub fn replace_temporary(&mut self, private: &Path) -> bool {
        let mut claim = |path: &str, view: View| {
            Path::new(path).canonicalize().is_ok_and(|real| *self.0.entry(real).or_insert(view.clone()) == view)
        };
        claim("/dev/shm", View::Scratch);
        claim("/tmp", View::Replaced(private.to_owned()))
    }

    /// Drops the entries that change nothing, and adds those that keep the others in place.
    pub fn settled(self) -> Self {
        let mut settled = Self::default();
        for (path, view) in self.0 {
            let (above, around) = match settled.deepest(&path) {
                Some((above, around)) => (above.clone(), around.clone()),
                None => (PathBuf::from("/"), View::ReadOnly),
            };
            let is_idle = match (&view, &around) {
                (View::Hidden, View::Replaced(_) | View::Scratch) | (View::ReadOnly, View::Writable) => true,
                _ => view == around,
            };
            if is_idle || path.symlink_metadata().is_err() {
                continue;
            }
            let between = path.ancestors().skip(1).take_while(|folder| *folder != above).map(Path::to_owned);
            match around {
                // Else a command could move a folder aside, and the next would find what it holds uncovered.
                View::Writable => settled.0.extend(between.map(|folder| (folder, View::Writable))),
                // Else a command could plant links on the way to the mount point.
                View::Replaced(_) | View::Scratch => settled.0.extend(between.last().map(|top| (top, View::Hidden))),
                View::Hidden | View::ReadOnly | View::Locked => {}
            }
            settled.set(path, view);
        }
        settled
    }
}

/// The real path, which need not exist. None if the way to it passes a link that a command may have planted.
fn follow(path: &Path, may_be_planted: impl Fn(&Path) -> bool) -> Option<PathBuf> {
    let mut path = path.to_owned();
    'anew: for _ in 0..MAX_LINKS {
        let (mut real, mut rest) = (PathBuf::new(), path.components());
        while let Some(part) = rest.next() {
            match part {
                Component::ParentDir => _ = real.pop(),
                part => real.push(part),
            }
            let Ok(target) = real.read_link() else { continue };
            if may_be_planted(&real) {
                return None;
            }
            path = real.parent()?.join(target).join(rest.as_path());
            continue 'anew;
        }
        return Some(real);
    }
    None
}
