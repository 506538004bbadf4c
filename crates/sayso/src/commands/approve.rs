//! `sayso approve`: says yes to a request, or shows the oldest and asks.

use sayso_core::api::{EventBody, Session};
use sayso_core::interaction::{Answer, Interaction, InteractionKind, InteractionStatus, Request, Scope};
use sayso_core::policy::ApprovalPolicy;
use serde_json::json;

use super::{Context, attach, inbox, values};
use crate::client::Client;
use crate::client::stream::Update;
use crate::failure::{Exit, Failure, Result};
use crate::follow::desk::{Desk, Progress};
use crate::terminal::line::{Line, Tone};
use crate::terminal::{output, request, words};

#[derive(clap::Args)]
pub struct Args {
    /// The request
    id: Option<String>,
    /// How long it lasts: `session` and `always` store the request's rule
    #[arg(long, requires = "id", value_parser = values::one_of::<Scope>(&["once", "session", "always"]))]
    scope: Option<Scope>,
    /// Store this rule in place of the request's own; may be repeated
    #[arg(long = "rule", value_name = "RULE", requires = "scope")]
    rules: Option<Vec<String>>,
    /// Words for the agent
    #[arg(long, short, value_name = "TEXT", requires = "id")]
    message: Option<String>,
    /// For a plan: the policy to go on under
    #[arg(long, requires = "id", value_parser = values::policy())]
    policy: Option<ApprovalPolicy>,
    /// For a session at its budget: go on up to this many dollars in all
    #[arg(long, value_name = "USD", requires = "id", value_parser = values::dollars)]
    budget: Option<f64>,
    /// Approve a change that is too long to be shown whole
    #[arg(long, requires = "id")]
    unseen: bool,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let Some(prefix) = &args.id else {
        return match inbox::pending(&client, None, 1).await?.pop() {
            Some(oldest) => ask(&client, &oldest, context).await,
            None => context.say(&(), "Nothing is waiting."),
        };
    };
    let interaction = client.interaction(prefix).await?;
    if interaction.request.kind() == InteractionKind::Question {
        return Err(Failure::usage("that request is a question")
            .hint(request::how_to_answer(&interaction, &client.server().program())));
    }
    check_fits(&args, &interaction, &client.server().program())?;
    let Args { scope, rules, message: feedback, policy: approval_policy, budget, .. } = args;
    let input = budget.map(|budget| json!({"budget_usd": budget}));
    let answer = Answer { approved: Some(true), scope, rules, feedback, approval_policy, input, ..Answer::default() };
    resolve(&client, &interaction, &answer, context).await
}

fn check_fits(args: &Args, interaction: &Interaction, program: &str) -> Result {
    let asked = if let Request::Permission(asked) = &interaction.request { Some(asked) } else { None };
    if args.budget.is_some() && asked.is_none_or(|asked| asked.tool != request::BUDGET) {
        return Err(Failure::usage("that request is not about a budget").advise("leave --budget out"));
    }
    match asked.and_then(request::unseen_bytes) {
        Some(bytes) if !args.unseen && interaction.status == InteractionStatus::Pending => {
            let (size, id) = (words::size(bytes), interaction.interaction_id.short());
            Err(Failure::usage(format!("that change is too long for its diff, which leaves out {size}"))
                .hint(format!("`{program} inbox {id} --json` has the whole call; add --unseen to approve all of it")))
        }
        _ => Ok(()),
    }
}

/// Sends an answer, and prints what it was an answer to.
pub async fn resolve(client: &Client, interaction: &Interaction, answer: &Answer, context: &Context) -> Result {
    let resolved =
        client.post::<Interaction>(&format!("/interactions/{}/resolve", interaction.interaction_id), answer).await;
    let resolved = resolved.map_err(|mut failure| {
        if let Some(reply) = &mut failure.reply
            && let Some(winner) = &reply.interaction
        {
            reply.error.message = too_late(winner);
        }
        failure
    })?;
    // An owner who is over its rate may answer, but not read the session.
    let session = client.get(&format!("/sessions/{}", interaction.session_id)).await;
    let least = session.as_ref().map(request::least_access).unwrap_or_default();
    context.print(&resolved, |width| {
        [request::whole(&resolved, least, width), request::outcome(&resolved, true, width)].concat()
    })
}

fn too_late(winner: &Interaction) -> String {
    let by = winner.resolved_by.as_ref().map(|by| format!(" by {}", words::decider(by))).unwrap_or_default();
    let when = winner.resolved_at.map(|time| format!(", {} ago", words::age(time))).unwrap_or_default();
    format!(
        "request {} was already {}{by}{when}",
        winner.interaction_id.short(),
        words::name(winner.status).replace('_', " ")
    )
}

/// Puts one request to the person, until someone answers it.
pub async fn ask(client: &Client, interaction: &Interaction, context: &Context) -> Result {
    let program = client.server().program();
    let session: Session = client.get(&format!("/sessions/{}", interaction.session_id)).await?;
    let mut events = client.events(&session.session_id, session.last_seq);
    // Read again, since the stream holds no answer that came before it began.
    let path = format!("/interactions/{}", interaction.interaction_id);
    let interaction: Interaction = client.get(&path).await?;
    if interaction.status != InteractionStatus::Pending {
        return Err(Failure::new(Exit::Failed, "already_resolved", too_late(&interaction)));
    }

    let mut desk = Desk::open(client)?;
    desk.least_access = request::least_access(&session);
    if !desk.can_ask() {
        context.print(&interaction, |width| request::whole(&interaction, desk.least_access, width))?;
        let failure =
            Failure::new(Exit::Waiting, "needs_input", "there is no terminal to ask on, so nothing was answered");
        return Err(failure.hint(request::how_to_answer(&interaction, &program)));
    }
    desk.show(attach::heading(&session));
    desk.show(
        session
            .title
            .iter()
            .map(|title| Line::of(Tone::Accent, "> ").then(Line::prose(Tone::Plain, title)).cut(desk.width()))
            .collect(),
    );
    desk.add(interaction, None);
    desk.ask_next();
    while desk.first_waiting().is_some() {
        tokio::select! {
            input = desk.input() => if desk.handle(input).await.is_some() {
                return Err(Failure::silent(Exit::Interrupted));
            },
            update = events.next() => match update? {
                Update::Item { item, .. } => if let EventBody::InteractionResolved { interaction } = item.body {
                    desk.settle(&interaction, false);
                },
                link => desk.set_progress(Progress { is_offline: matches!(link, Update::Lost), ..Progress::default() }),
            },
        }
        desk.show(Vec::new());
    }
    drop(desk);
    if context.json {
        return output::print_json(&client.get::<Interaction>(&path).await?);
    }
    output::tell([Line::of(
        Tone::Dim,
        format!("`{program} attach {}` follows the session.", session.session_id.short()),
    )]);
    Ok(())
}
