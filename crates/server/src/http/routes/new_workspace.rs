//! Has an executor make a session's workspace and set it up. Unless the session is then stored, all of it is undone.

use std::path::Path;
use std::sync::Arc;

use sayso_core::agent::confinement_gap;
use sayso_core::api::{Caller, NewSession, Problem};
use sayso_core::event::Origin;
use sayso_core::id::SessionId;
use sayso_core::operation::snapshot::{AsOf, Begin};
use sayso_core::operation::workspace::{Made, Make, Recipe, SetUp, Source};
use sayso_core::session::{Decided, State};
use sayso_core::workspace::{SandboxLevel, WorkspaceKind};

use super::folder::Machine;
use super::source;
use crate::http::App;
use crate::http::error::Result;
use crate::runtime::{Fault, Reservation};
use crate::store::{Fence, Receipt};

pub(super) struct NewWorkspace {
    pub origin: Origin,
    /// What commands get there.
    pub sandbox: SandboxLevel,
    warnings: Vec<Problem>,
    reservation: Reservation,
    fence: Option<Fence>,
}

impl App {
    pub(super) async fn new_workspace(
        &self,
        caller: &Caller,
        session_id: &SessionId,
        new: &NewSession,
        kind: WorkspaceKind,
    ) -> Result<NewWorkspace> {
        let isolation = new.isolation.unwrap_or_default();
        let image = self.runtime.check_container(isolation, new.image.as_deref())?;
        let machine = self.machine(caller, new.executor.as_deref()).await?;
        let (source, project) = source::find(&machine, new, kind).await?;
        let usual = self.recipe_of(project.as_deref());
        let setup = new.setup.clone().or(usual.setup).filter(|setup| !setup.trim().is_empty());
        let order = Make {
            session_id: session_id.clone(),
            source,
            isolation,
            sandbox: self.runtime.settings.current().sandbox.clone(),
            is_trusted: machine.is_trusted,
            env: new.env.clone().unwrap_or_default(),
            recipe: Recipe { copy: new.copy.clone().unwrap_or(usual.copy), setup },
        };
        let agent = new.outside_agent().map(str::to_owned);
        let origin_of =
            |made: &Made| Origin { image, agent, ..machine.origin(caller, made.workspace.clone(), isolation) };
        self.make(&machine, &caller.owner, order, origin_of).await
    }

    /// The fork has the same owner, executor and walls as the session that it copies.
    pub(super) async fn fork_workspace(
        &self,
        caller: &Caller,
        from: &State,
        session_id: &SessionId,
        files: AsOf,
    ) -> Result<NewWorkspace> {
        let origin = &*from.origin;
        let machine = self.machine(caller, Some(&origin.executor)).await?;
        let place = self.runtime.place(origin);
        if origin.workspace.kind == WorkspaceKind::Direct && origin.workspace.is_git {
            machine.find_repository(origin.workspace.path.clone()).await?;
        }
        let order = Make {
            session_id: session_id.clone(),
            isolation: origin.isolation,
            sandbox: place.sandbox.clone(),
            source: Source::Fork { from: Box::new(place), session_id: from.session_id.root(), files },
            is_trusted: machine.is_trusted,
            env: from.options.env.clone(),
            recipe: self.recipe_of(Some(&origin.workspace.project)),
        };
        let origin_of = |made: &Made| Origin { workspace: made.workspace.clone(), ..origin.clone() };
        self.make(&machine, &origin.owner, order, origin_of).await
    }

    fn recipe_of(&self, project: Option<&str>) -> Recipe {
        let is_meant = |path: &str, project: &Path| {
            project == Path::new(path) || std::fs::canonicalize(path).is_ok_and(|real| real == project)
        };
        let settings = self.runtime.settings.current();
        let found = settings.projects.iter().find(|(path, _)| project.is_some_and(|it| is_meant(path, it.as_ref())));
        found.map(|(_, usual)| Recipe { copy: usual.copy.clone(), setup: usual.setup.clone() }).unwrap_or_default()
    }

    async fn make(
        &self,
        machine: &Machine,
        owner: &str,
        order: Make,
        origin_of: impl FnOnce(&Made) -> Origin,
    ) -> Result<NewWorkspace> {
        let (link, session_id, env) = (&machine.link, order.session_id.clone(), order.env.clone());
        let is_kept = !matches!(order.source, Source::Direct { .. });
        let reservation = self.runtime.reserve(&link.name, &session_id, is_kept.then_some(owner)).await?;
        let ready = async {
            let mut made = link.operate(order).await?;
            let origin = origin_of(&made);
            let place = self.runtime.place(&origin);
            if is_kept {
                link.operate(SetUp { session_id: session_id.clone(), place: place.clone(), env }).await?;
            }
            match link.operate(Begin { place, session_id }).await {
                Err(Fault::Executor(problem)) => made.warnings.push(problem),
                begun => begun?,
            }
            Ok::<_, Fault>((origin, made.warnings))
        };
        let (origin, warnings) = match ready.await {
            Ok(ready) => ready,
            Err(fault) => {
                reservation.give_up().await;
                return Err(fault.into());
            }
        };
        let sandbox = origin.isolation.level(link.hello.sandbox.level);
        Ok(NewWorkspace { origin, sandbox, warnings, reservation, fence: link.fence.clone() })
    }
}

impl NewWorkspace {
    /// A node that took the executor over meanwhile knows of no reservation, and may have cleared the workspace away.
    pub async fn store(self, session: Decided, receipt: Option<Receipt>) -> Result<()> {
        let Reservation { runtime, session_id, .. } = &self.reservation;
        runtime.append(Arc::new(session), receipt, self.fence.as_ref()).await?;
        let gap = self.origin.agent.as_ref().and(confinement_gap(self.sandbox));
        let gap = gap.map(|gap| Problem::new("agent_confinement", gap));
        for Problem { code, message, .. } in self.warnings.into_iter().chain(gap) {
            if let Err(fault) = runtime.warn(session_id, &code, message).await {
                tracing::warn!(%session_id, code, "cannot add a warning to the session: {fault}");
            }
        }
        Ok(())
    }
}
