//! Runs a session's commands in containers: one for each workspace, with no network, and one of its own for each
//! command that was given the network. No command of such a session ever runs on the host.

mod call;
mod engine;
mod instance;
mod plan;

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::{fs, io};

use sayso_core::id::sha256_hex;
use sayso_core::protocol::Place;
use sayso_core::tool::{Access, Shell};
use tokio::sync::watch;

use self::call::Call;
pub use self::engine::Engine;
use self::instance::Container;
use self::plan::Plan;
use crate::{log, sandbox};

/// Names the engine that was last used, for the clean-up after a crash.
const LAST_ENGINE: &str = "engine";

/// Locked while its container starts.
type Slot = Arc<tokio::sync::Mutex<Weak<Container>>>;

pub struct Containers {
    /// Sayso's own folders.
    state: Vec<PathBuf>,
    executor: PathBuf,
    /// Marks this executor's containers, and no other's.
    label: String,
    /// Closes once those that an earlier process left are gone.
    cleaning: watch::Receiver<()>,
    /// By workspace and image.
    slots: Mutex<HashMap<(String, String), Slot>>,
}

impl Containers {
    pub fn new(state: &[PathBuf], folder: &Path) -> Self {
        let executor = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
        let identity =
            [rustix::system::uname().nodename().to_bytes(), executor.as_os_str().as_encoded_bytes()].concat();
        let label = format!("sayso.executor={}", sha256_hex(&identity));
        let (cleaned, cleaning) = watch::channel(());
        let root = executor.join("containers");
        if let Ok(program) = fs::read_to_string(root.join(LAST_ENGINE)) {
            let label = label.clone();
            tokio::spawn(async move {
                let removed = Engine { program: program.into() }.remove_labelled(&label).await;
                if let Err(cause) = removed.and_then(|()| fs::remove_dir_all(root)) {
                    log(format!("cannot remove the containers that were left behind: {cause}"));
                }
                drop(cleaned);
            });
        }
        Self { state: state.to_vec(), executor, label, cleaning, slots: Mutex::default() }
    }

    /// Readies a container for the command.
    pub async fn enter(&self, shell: &Shell, place: &Place, env: &BTreeMap<String, String>) -> io::Result<Call> {
        let spec = place.container.as_ref().ok_or_else(|| {
            io::Error::other(
                "this session's image is no longer in `[containers] images`; put it back, or start a new session",
            )
        })?;
        if rustix::process::geteuid().is_root() {
            return Err(io::Error::other(
                "a container runs as the executor's user, which must not be root; run Sayso as an ordinary user",
            ));
        }
        let engine = Engine::find(spec.engine.as_deref())?;
        let _ = self.cleaning.clone().changed().await;
        let plan = |has_network| {
            let temporary = sandbox::temporary_folder(&self.executor, Path::new(&place.workspace.path))?;
            Plan::new(spec.clone(), has_network, temporary, sandbox::exposed(place, &self.state)?)
        };
        if shell.access != Access::Workspace {
            return Call::new(self.start(engine, plan(true)?).await?, shell, &place.workspace, env);
        }
        let slot = self.slot((place.workspace.path.clone(), spec.image.clone()));
        let mut slot = slot.lock().await;
        let plan = plan(false)?;
        let container = match slot.upgrade() {
            Some(running) if !running.is_retired() && running.plan == plan && running.engine == engine => running,
            outdated => {
                outdated.inspect(|container| _ = container.retired.send_replace(true));
                self.start(engine, plan).await?
            }
        };
        *slot = Arc::downgrade(&container);
        Call::new(container, shell, &place.workspace, env)
    }

    async fn start(&self, engine: Engine, plan: Plan) -> io::Result<Arc<Container>> {
        let root = self.executor.join("containers");
        fs::create_dir_all(&root)?;
        fs::write(root.join(LAST_ENGINE), engine.program.as_os_str().as_encoded_bytes())?;
        Container::start(engine, plan, &root, &self.label).await.map(Arc::new)
    }

    fn slot(&self, key: (String, String)) -> Slot {
        let mut slots = self.slots.lock().unwrap_or_else(PoisonError::into_inner);
        slots
            .retain(|_, slot| Arc::strong_count(slot) > 1 || slot.try_lock().is_ok_and(|held| held.strong_count() > 0));
        slots.entry(key).or_default().clone()
    }
}

fn random_word() -> io::Result<String> {
    let number = getrandom::u64().map_err(|cause| io::Error::other(format!("no randomness: {cause}")))?;
    Ok(format!("{number:016x}"))
}
