//! Shows a request whole, so that what a person approves is what runs, and says how it ended.

use sayso_core::api::Session;
use sayso_core::interaction::{DeciderKind, Interaction, InteractionStatus, Permission, Question, Request, Scope};
use sayso_core::text::first_line;
use sayso_core::tool::{Access, Action, Tool};
use sayso_core::workspace::SandboxLevel;

use super::line::{Line, Tone};
use super::{block, call, words};

/// The model's reason is not what is approved, and may not crowd out what is.
const REASON_CHARS: usize = 300;
const SUMMARY_CHARS: usize = 200;
/// The `tool` of the request that a session makes at its budget.
pub const BUDGET: &str = "budget";

/// One line for a list.
pub fn summary(interaction: &Interaction) -> Line {
    match &interaction.request {
        Request::Permission(permission) => {
            let access = permission.input["access"].as_str().filter(|access| *access != "workspace");
            let access = access.filter(|_| permission.tool == "shell").map(|access| format!("[{access}] "));
            Line::of(Tone::Warn, access.unwrap_or_default()).and(Tone::Plain, &permission.summary)
        }
        Request::Question { questions } => {
            let first = questions.first().map_or("", |question| &question.question);
            let more = if questions.len() > 1 { format!(" (+{})", questions.len() - 1) } else { String::new() };
            Line::prose(Tone::Plain, &format!("Question: {}{more}", first_line(first, SUMMARY_CHARS)))
        }
        Request::PlanApproval { plan } => Line::prose(
            Tone::Plain,
            &format!("Plan: {}", first_line(plan.trim_start_matches(['#', ' ']), SUMMARY_CHARS)),
        ),
    }
}

/// What every command of a session can reach, however little it asks for. It is the `least` of the functions below.
pub fn least_access(session: &Session) -> Access {
    match session.sandbox {
        SandboxLevel::None => Access::Full,
        SandboxLevel::Partial | SandboxLevel::Strict if session.is_outside() => Access::Network,
        SandboxLevel::Partial | SandboxLevel::Strict => Access::Workspace,
    }
}

pub fn whole(interaction: &Interaction, least: Access, width: usize) -> Vec<Line> {
    let mut lines = opening(interaction, least, width);
    if let Request::Question { questions } = &interaction.request {
        lines.extend((0..questions.len()).flat_map(|index| question(questions, index, width)));
    }
    lines
}

/// All of a request but its questions, which a dialog asks one at a time.
pub fn opening(interaction: &Interaction, least: Access, width: usize) -> Vec<Line> {
    let (heading, details) = surroundings(interaction, least, width);
    let body = match &interaction.request {
        Request::Permission(asked) => subject(asked, width),
        Request::Question { .. } => Vec::new(),
        Request::PlanApproval { plan } => block::quoted_prose(plan, width),
    };
    let heading =
        Line::of(Tone::Strong, heading).and(Tone::Dim, format!("  request {}", interaction.interaction_id.short()));
    [heading.hanging(&Line::of(Tone::Warn, "? "), width), body, details].concat()
}

/// The heading above what is asked, and the details below it.
pub fn surroundings(interaction: &Interaction, least: Access, width: usize) -> (String, Vec<Line>) {
    let (heading, mut lines) = match &interaction.request {
        Request::Permission(asked) => {
            let (heading, lines) = permission(asked, least, width);
            (heading, [lines, consequences(interaction, asked, width)].concat())
        }
        Request::Question { questions } => {
            (format!("The agent has {}", words::count(questions.len(), "question")), Vec::new())
        }
        Request::PlanApproval { .. } => ("Go ahead with this plan?".to_owned(), Vec::new()),
    };
    if interaction.session_id.root() != interaction.session_id {
        lines.extend(detail("Asked by", Line::plain(format!("subagent {}", interaction.session_id.short())), width));
    }
    if let (Some(end), InteractionStatus::Pending) = (interaction.expires_at, interaction.status) {
        lines.extend(detail("Expires", Line::plain(format!("in {}", words::span(end.since(words::now())))), width));
    }
    (heading, lines)
}

pub fn question(questions: &[Question], index: usize, width: usize) -> Vec<Line> {
    let question = &questions[index];
    let number = if questions.len() > 1 { format!("({}/{}) ", index + 1, questions.len()) } else { String::new() };
    let mut lines = block::quoted_prose(&format!("{number}{}", question.question), width);
    for (index, option) in question.options.iter().enumerate() {
        let mark = if is_numbered(question) { format!("{:>5}. ", index + 1) } else { "    - ".to_owned() };
        let text =
            Line::prose(Tone::Strong, &option.label).then(Line::prose(Tone::Dim, &format!("  {}", option.description)));
        lines.extend(text.hanging(&Line::of(Tone::Accent, mark), width));
    }
    lines
}

/// A running call, such as that of an MCP server, may have fields that can be left out.
pub fn is_optional(question: &Question) -> bool {
    question.question.contains("(optional)")
}

/// Options that are numbers themselves get no numbers, or "2" could mean two things.
pub fn is_numbered(question: &Question) -> bool {
    question.options.iter().all(|option| option.label.trim().parse::<usize>().is_err())
}

/// What a yes lets happen: the command, the change or the address.
pub fn subject(asked: &Permission, width: usize) -> Vec<Line> {
    let diff = asked.diff.as_ref().filter(|diff| !diff.is_empty());
    match (Tool::parse(&asked.tool, &asked.input), diff) {
        _ if asked.tool == BUDGET => Vec::new(),
        (Ok(Tool::Action(Action::Shell(shell))), _) => block::quoted(&shell.command, Tone::Strong, width),
        (Ok(Tool::Action(Action::ApplyPatch(patch))), diff) => block::patch(diff.unwrap_or(&patch.input), width),
        (Ok(Tool::Action(Action::WebFetch(fetch))), _) => {
            block::quoted(fetch.address().as_ref().map_or(&fetch.url, |url| url.as_str()), Tone::Strong, width)
        }
        (Ok(Tool::Action(action)), Some(diff)) if action.path().is_some() => block::diff(diff, width),
        (Ok(Tool::Action(Action::ReadFile(_))), _) => Vec::new(),
        (_, Some(diff)) => [block::patch(diff, width), input(asked, width)].concat(),
        (_, None) => input(asked, width),
    }
}

fn permission(asked: &Permission, least: Access, width: usize) -> (String, Vec<Line>) {
    let (heading, mut lines) = match Tool::parse(&asked.tool, &asked.input) {
        Ok(Tool::Action(Action::Shell(shell))) => {
            let mut lines =
                access(shell.access, least).map(|access| detail("Access", access, width)).unwrap_or_default();
            if let Some(reason) = shell.reason.filter(|reason| !reason.trim().is_empty()) {
                lines.extend(detail("Model says", Line::prose(Tone::Plain, &first_line(&reason, REASON_CHARS)), width));
            }
            (format!("Run this command{}?", if shell.background { " in the background" } else { "" }), lines)
        }
        _ if asked.tool == BUDGET => (format!("{}?", asked.summary), Vec::new()),
        Ok(Tool::Action(action @ Action::ApplyPatch(_))) => {
            let mut lines: Vec<Line> =
                action.paths().into_iter().flat_map(|path| detail("Path", Line::plain(path), width)).collect();
            // The server names one after symlinks: one outside the workspace, if there is any.
            lines.extend(asked.real_path.iter().flat_map(|real| detail("Reaches", Line::plain(real), width)));
            (format!("Patch {}?", words::count(action.paths().len(), "file")), lines)
        }
        Ok(Tool::Action(Action::WebFetch(fetch))) => {
            let address = fetch.address().ok();
            let host = address.as_ref().and_then(|url| url.host_str());
            let lines = host.iter().flat_map(|host| detail("Host", Line::of(Tone::Warn, host), width));
            ("Fetch this page?".to_owned(), lines.collect())
        }
        Ok(Tool::Action(action)) => {
            let real = action.path().map(|path| asked.real_path.as_deref().unwrap_or(path));
            let lines = real.iter().flat_map(|path| detail("Path", Line::plain(path), width));
            (format!("{}?", action.summary(action.path().unwrap_or_default())), lines.collect())
        }
        // An outside agent names its own calls.
        _ if asked.input["title"].is_string() => {
            (format!("{}?", call::summary(&asked.tool, &asked.input)), detail("Tool", Line::plain(&asked.tool), width))
        }
        _ => (format!("Use {}?", asked.tool), Vec::new()),
    };
    if let Some(bytes) = unseen_bytes(asked) {
        let warning = format!("{} of this change, which a yes approves too", words::size(bytes));
        lines.extend(detail("NOT SHOWN", Line::of(Tone::Bad, warning), width));
    }
    lines.extend(detail("Why ask", Line::plain(&asked.reason), width));
    (heading, lines)
}

/// How much was cut off a diff that was too long. A file's own text cannot pass for the mark, as its lines have a sign.
pub fn unseen_bytes(asked: &Permission) -> Option<u64> {
    let cut = |line: &str| line.strip_prefix("[... ")?.strip_suffix(" bytes left out ...]")?.parse().ok();
    asked.diff.as_deref()?.split('\n').filter_map(cut).reduce(u64::saturating_add)
}

/// The call itself, which is never cut, with each text on its own lines.
pub fn uncut(asked: &Permission, width: usize) -> Vec<Line> {
    let fields = asked.input.as_object().into_iter().flatten();
    let shown = fields.flat_map(|(name, value)| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        [detail(name, Line::default(), width), block::quoted(&text, Tone::Plain, width)].concat()
    });
    shown.collect()
}

/// The rules that an answer would store or, once it is given, what it stored and what it changed.
fn consequences(interaction: &Interaction, asked: &Permission, width: usize) -> Vec<Line> {
    let answer = interaction.response.clone().unwrap_or_default();
    let (label, rules) = match (interaction.status, answer.scope.unwrap_or_default()) {
        (InteractionStatus::Pending, _) => ("Rule offered", asked.suggested_rules.as_slice()),
        (_, Scope::Session | Scope::Always) => {
            ("Rule stored", answer.rules.as_deref().unwrap_or(&asked.suggested_rules))
        }
        (_, Scope::Once) => ("", [].as_slice()),
    };
    let mut lines: Vec<Line> =
        rules.iter().flat_map(|rule| detail(label, Line::of(Tone::Accent, rule), width)).collect();
    if let Some(budget) =
        answer.input.as_ref().and_then(|edited| edited["budget_usd"].as_f64()).filter(|_| asked.tool == BUDGET)
    {
        lines.extend(detail("As edited", Line::plain(words::dollars(budget)), width));
    } else if let Some(edited) = &answer.input {
        lines.extend(detail("As edited", Line::default(), width));
        lines.extend(block::quoted(
            &edited["command"].as_str().map_or_else(|| format!("{edited:#}"), str::to_owned),
            Tone::Strong,
            width,
        ));
    }
    lines
}

fn input(asked: &Permission, width: usize) -> Vec<Line> {
    block::quoted(&format!("{:#}", asked.input), Tone::Plain, width)
}

/// It never vouches for the sandbox, which the session may have lost since it was read.
fn access(asked: Access, least: Access) -> Option<Line> {
    match asked.max(least) {
        Access::Workspace => None,
        Access::Network => Some(Line::of(Tone::Warn, "network: it can reach other machines")),
        Access::Full if least == Access::Full => Some(Line::of(Tone::Bad, "full: this session has no sandbox")),
        Access::Full => Some(Line::of(Tone::Bad, "full: it runs outside the sandbox")),
    }
}

pub fn detail(label: &str, value: Line, width: usize) -> Vec<Line> {
    value.hanging(&Line::of(Tone::Dim, format!("  {label:<14}")), width)
}

/// How a request ended and, unless it was answered `here`, who ended it.
pub fn outcome(interaction: &Interaction, here: bool, width: usize) -> Vec<Line> {
    let answer = interaction.response.clone().unwrap_or_default();
    let (tone, mark, verb) = match interaction.status {
        InteractionStatus::Pending => return Vec::new(),
        InteractionStatus::Approved => (Tone::Good, "✓ ", "Approved"),
        InteractionStatus::Answered => (Tone::Good, "✓ ", "Answered"),
        InteractionStatus::Rejected if answer.stop == Some(true) => (Tone::Bad, "✗ ", "Rejected and stopped"),
        InteractionStatus::Rejected => (Tone::Bad, "✗ ", "Rejected"),
        InteractionStatus::TimedOut => (Tone::Warn, "✗ ", "Timed out"),
        InteractionStatus::Cancelled => (Tone::Warn, "✗ ", "Cancelled"),
    };
    let mut text = String::new();
    text += match answer.scope.unwrap_or_default() {
        Scope::Once if answer.input.is_some() => " with edits",
        Scope::Once => "",
        Scope::Session => " for this session",
        Scope::Always => " always in this project",
    };
    if let Some(by) = interaction.resolved_by.as_ref().filter(|by| !here && by.kind != DeciderKind::Timeout) {
        text += &format!(" by {}", words::decider(by));
    }
    let answers = answer.answers.map(|answers| answers.iter().map(|one| one.join(", ")).collect::<Vec<_>>().join("; "));
    if let Some(said) = answers.or(answer.feedback) {
        text += &format!(": {}", first_line(&said, REASON_CHARS));
    }
    Line::of(tone, verb).then(Line::prose(Tone::Plain, &text)).hanging(&Line::of(tone, mark), width)
}

/// The commands that answer a request. `program` is `sayso` with the flags that reach its server.
pub fn how_to_answer(interaction: &Interaction, program: &str) -> String {
    let id = interaction.interaction_id.short();
    match &interaction.request {
        Request::Question { questions } => {
            format!(
                "answer with `{program} answer {id}{}`, or decline with `{program} deny {id}`",
                " TEXT".repeat(questions.len())
            )
        }
        Request::Permission(_) | Request::PlanApproval { .. } => {
            format!("answer with `{program} approve {id}` or `{program} deny {id} -m WHY`")
        }
    }
}
