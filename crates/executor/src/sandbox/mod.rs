//! Confines commands. The executor works out a command's walls here, and the command's supervisor raises them.
//! Walls that cannot be raised fail the call: a command never runs with less than the report says.

mod agent;
mod caches;
mod exposed;
mod git;
mod hint;
mod layout;
#[cfg(target_os = "linux")]
mod linux;
pub(crate) mod network;
mod private;
mod report;
mod seatbelt;
mod secrets;
mod temporary;
mod walls;

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use sayso_core::protocol::Place;
use sayso_core::tool::Access;
use sayso_core::workspace::Isolation;

pub(crate) use self::agent::OwnFolders;
pub(crate) use self::exposed::{Exposure, exposed};
pub(crate) use self::hint::hint;
use self::layout::{Layout, View};
#[cfg(target_os = "linux")]
pub(crate) use self::linux::holder;
use self::network::{Lease, Networks};
pub(crate) use self::report::choose;
pub(crate) use self::secrets::real_paths as secrets;
pub(crate) use self::walls::{Mechanism, Walls};

/// The machine's `/dev` is covered, but a command gets these from the sandbox or from bash.
const PROVIDED: [&str; 4] = ["/dev/shm", "/dev/ptmx", "/dev/tcp", "/dev/udp"];

/// Whether the sandbox keeps `real` from this place's commands, and so from its file tools too.
/// Sayso's own state and other processes are not judged here.
pub fn covers(place: &Place, real: &Path) -> bool {
    /// A search asks about every file, and finding the real paths of the secrets takes many system calls.
    const FRESH: Duration = Duration::from_secs(1);
    thread_local!(static LAST: RefCell<Option<(Place, Instant, Layout)>> = const { RefCell::new(None) });

    place.isolation != Isolation::None
        && real != "/dev"
        && !PROVIDED.iter().any(|path| real.starts_with(path))
        && LAST.with_borrow_mut(|last| {
            last.take_if(|(known, since, _)| known != place || since.elapsed() > FRESH);
            let (_, _, layout) = last.get_or_insert_with(|| (place.clone(), Instant::now(), Layout::of(place)));
            layout.view(real) == &View::Hidden
        })
}

/// The paths that [`covers`] goes by.
pub fn covered(place: &Place) -> Vec<PathBuf> {
    let layout = (place.isolation != Isolation::None).then(|| Layout::of(place));
    let entries = layout.iter().flat_map(Layout::entries);
    entries.filter(|(_, view)| **view == View::Hidden).map(|(path, _)| path.to_owned()).collect()
}

/// The folder that stands at `/tmp` for a workspace's commands.
pub(crate) fn temporary_folder(executor: &Path, workspace: &Path) -> io::Result<PathBuf> {
    temporary::folder(&executor.join("tmp"), workspace)
}

pub(crate) struct Sandbox {
    mechanism: Mechanism,
    /// Sayso's own folders.
    state: Vec<PathBuf>,
    /// Holds each workspace's temporary folder.
    temporary: PathBuf,
    networks: Networks,
}

/// What a command needs to be confined. The lease must be held while it runs.
pub(crate) struct Confinement {
    pub walls: Walls,
    pub network: Option<Lease>,
}

impl Sandbox {
    pub fn new(mechanism: Mechanism, state: &[PathBuf], folder: &Path) -> Self {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let state = state.iter().map(PathBuf::as_path).chain([folder]).map(real).collect();
        Self { mechanism, state, temporary: real(folder).join("tmp"), networks: Networks::default() }
    }

    /// How far a command that asks for `access` really reaches.
    pub fn reach(&self, place: &Place, access: Access) -> Access {
        if self.mechanism == Mechanism::None || place.isolation == Isolation::None { Access::Full } else { access }
    }

    /// Also points `env` at what can be written. `own` is for an outside agent.
    pub async fn confine(
        &self,
        place: &Place,
        access: Access,
        own: Option<&OwnFolders>,
        env: &mut BTreeMap<String, String>,
    ) -> io::Result<Confinement> {
        let access = self.reach(place, access);
        let workspace = Path::new(&place.workspace.path);
        if workspace.canonicalize().map_err(failed(format!("cannot enter {}", workspace.display())))? != workspace {
            return Err(io::Error::other(format!("{} has been replaced by a link", workspace.display())));
        }
        let network = async {
            let is_private = (self.mechanism, access) == (Mechanism::Namespaces, Access::Workspace);
            if is_private { self.networks.lease(place).await.map(Some) } else { Ok(None) }
        };
        let layout = async {
            match access {
                Access::Full => Ok(Layout::open(Path::new(place.workspace.top()), &self.state)),
                Access::Workspace | Access::Network => self.layout(place, access, own, env),
            }
        };
        // The layout is worked out while the holder makes the network.
        let (network, layout) = tokio::try_join!(biased; network, layout)?;
        let holder = network.as_ref().map(Lease::holder);
        let ports = [&place.sandbox.forward_in[..], &place.sandbox.forward_out].concat();
        Ok(Confinement { walls: Walls { mechanism: self.mechanism, access, layout, holder, ports }, network })
    }

    pub async fn release(&self, lease: Lease) {
        self.networks.release(lease).await;
    }

    fn layout(
        &self,
        place: &Place,
        access: Access,
        own: Option<&OwnFolders>,
        env: &mut BTreeMap<String, String>,
    ) -> io::Result<Layout> {
        let workspace = Path::new(&place.workspace.path);
        let has_mounts = self.mechanism == Mechanism::Namespaces;
        let mut layout = Layout::of(place);
        git::open_repository(place, self.mechanism != Mechanism::Landlock, &mut layout);
        if access == Access::Network && place.is_trusted {
            caches::open(place, env, has_mounts, &mut layout);
        }
        if let Some(own) = own {
            own.open(workspace, has_mounts.then_some(&self.temporary), &mut layout)?;
        }
        layout.hide_state(Path::new(place.workspace.top()), &self.state);
        layout.lock(&workspace.join(".sayso"));

        let private = temporary::folder(&self.temporary, workspace)?;
        let temporary = if has_mounts && layout.replace_temporary(&private) {
            PathBuf::from("/tmp")
        } else {
            if !place.is_trusted {
                layout.cover_temporary();
            }
            layout.set(private.clone(), View::Writable);
            private
        };
        env.insert("TMPDIR".to_owned(), temporary.display().to_string());
        caches::redirect(env, &temporary, &layout);
        if !place.is_trusted {
            caches::make_private(env, &temporary, &layout);
        }
        Ok(layout.settled())
    }
}

/// Puts what was being done before the cause of a failure.
pub(crate) fn failed<E: Into<io::Error>>(what: impl std::fmt::Display) -> impl FnOnce(E) -> io::Error {
    move |cause| io::Error::other(format!("{what}: {}", cause.into()))
}
