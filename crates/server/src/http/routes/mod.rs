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

use super::route::{Route, routes};

pub fn open() -> Vec<Route> {
    routes! {
        daemon => healthz, readyz, openapi;
        pairing => pair;
    }
}

pub fn guarded() -> Vec<Route> {
    routes! {
        daemon => status;
        sessions => list_sessions;
        new_session => create_session;
        sessions => get_session, update_session, close_session;
        turns => prompt, cancel, compact;
        checkpoints => list_checkpoints, create_checkpoint, restore;
        fork => fork;
        turns => list_turns, get_turn, get_result;
        events => session_events, feed;
        interactions => list_interactions, get_interaction, resolve, approve;
        trust => list_grants, create_grants, revoke_grant, list_decisions, check_policy;
        tokens => whoami, list_tokens, create_token, revoke_token;
        pairing => create_pairing;
        notify => get_push, subscribe_to_push, unsubscribe_from_push, test_push, list_notify_targets, test_notify_targets;
        review => get_diff, get_patch, get_file, get_manifest, get_archive;
        upload => put_archive;
        review => get_workspace, put_saved;
        images => list_images;
        workspaces => list_workspaces, pin_workspace, list_projects, publish;
        executors => list_executors, remove_executor, attach_executor;
        extensions => list_skills, list_mcp_servers, check_mcp_server, give_consent, withdraw_consent;
        agents => list_agents;
        metrics => metrics;
        models => list_models;
        usage => list_usage;
        backup => backup;
        commands => list_commands, stop_command;
    }
}
