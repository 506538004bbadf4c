//! Every route, by whether it needs a token.

mod agents;
mod backup;
mod budget;
mod checkpoints;
mod commands;
mod daemon;
mod events;
mod executors;
mod extensions;
mod folder;
mod fork;
mod images;
mod interactions;
mod metrics;
mod models;
mod new_session;
mod new_workspace;
mod notify;
mod pairing;
mod review;
mod sessions;
mod source;
mod tokens;
mod trust;
mod turns;
mod upload;
mod usage;
mod workspaces;

use std::sync::Arc;

use utoipa_axum::router::OpenApiRouter;
use utoipa_axum::routes;

use super::App;

pub fn open() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(daemon::healthz))
        .routes(routes!(daemon::readyz))
        .routes(routes!(daemon::openapi))
        .routes(routes!(pairing::pair))
}

pub fn guarded() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
        .routes(routes!(daemon::status))
        .routes(routes!(sessions::list_sessions, new_session::create_session))
        .routes(routes!(sessions::get_session, sessions::update_session, sessions::close_session))
        .routes(routes!(turns::prompt))
        .routes(routes!(turns::cancel))
        .routes(routes!(turns::compact))
        .routes(routes!(checkpoints::list_checkpoints, checkpoints::create_checkpoint))
        .routes(routes!(checkpoints::restore))
        .routes(routes!(fork::fork))
        .routes(routes!(turns::list_turns))
        .routes(routes!(turns::get_turn))
        .routes(routes!(turns::get_result))
        .routes(routes!(events::session_events))
        .routes(routes!(events::feed))
        .routes(routes!(interactions::list_interactions))
        .routes(routes!(interactions::get_interaction))
        .routes(routes!(interactions::resolve))
        .routes(routes!(interactions::approve))
        .routes(routes!(trust::list_grants, trust::create_grants))
        .routes(routes!(trust::revoke_grant))
        .routes(routes!(trust::list_decisions))
        .routes(routes!(trust::check_policy))
        .routes(routes!(tokens::whoami))
        .routes(routes!(tokens::list_tokens, tokens::create_token))
        .routes(routes!(tokens::revoke_token))
        .routes(routes!(pairing::create_pairing))
        .merge(notify::routes())
        .merge(review::routes())
        .merge(images::routes())
        .merge(workspaces::routes())
        .merge(executors::routes())
        .merge(extensions::routes())
        .merge(agents::routes())
        .merge(metrics::routes())
        .merge(models::routes())
        .merge(usage::routes())
        .merge(backup::routes())
        .merge(commands::routes())
}
