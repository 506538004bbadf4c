//! What a notification says. It is made from the log when it is sent, and holds no token. Text from a session is cut
//! short and cleared of anything that a terminal or a header would obey.

use sayso_core::api::{Session, SessionEvent, TurnStatus};
use sayso_core::event::{Event, Record};
use sayso_core::id::{SessionId, sha256_hex};
use sayso_core::interaction::Request;
use sayso_core::text::first_line;
use sayso_core::time::Timestamp;
use serde_json::{Value, json};

use crate::store::{Result, Span, Store};
use crate::{chance, clock};

const TITLE_CHARS: usize = 80;
const BODY_CHARS: usize = 400;

pub struct Notice {
    /// The same on every try, so that a receiver can tell a repeat.
    pub id: String,
    /// The event's `type`, or `test`.
    pub kind: &'static str,
    pub at: Timestamp,
    pub owner: String,
    /// What happened, in words of our own.
    pub headline: &'static str,
    /// The headline and the session's title, on one line.
    pub title: String,
    pub body: String,
    /// The page of the web UI, from its `#` on.
    pub route: String,
    pub url: String,
    /// The id of the request, or else of the session.
    pub tag: String,
    /// As the API gives it, and with `url`.
    pub event: Value,
}

impl Notice {
    /// `None` if the session has been purged. `ui` is the web UI's address.
    pub async fn of(store: &Store, session_id: &SessionId, seq: u64, ui: &str) -> Result<Option<Self>> {
        let Some(session) = store.session(session_id).await? else { return Ok(None) };
        // A failed turn's error comes just before its end.
        let span = Span { before: seq + 1, bytes: usize::MAX, ..Span::after(seq.saturating_sub(2)) };
        let (mut records, _) = store.records(session_id, span).await?;
        let Some(record) = records.pop().filter(|record| record.seq == seq) else { return Ok(None) };
        let (kind, (headline, body), page, tag) = match &record.event {
            Event::InteractionRequested { interaction, .. } => {
                let id = interaction.interaction_id.to_string();
                ("interaction_requested", asking(&interaction.request), "interactions", id)
            }
            _ => (
                "turn_ended",
                ending(store, &session, &record, records.pop()).await?,
                "sessions",
                session_id.to_string(),
            ),
        };
        let route = format!("#/{page}/{tag}");
        let (at, url) = (record.at, format!("{ui}{route}"));
        let mut event = json!(SessionEvent::stored(session_id, record));
        event["url"] = json!(url);
        Ok(Some(Self {
            id: format!("msg_{}", &sha256_hex(format!("{session_id}\n{seq}").as_bytes())[..32]),
            title: format!("{headline}: {}", plain(&first_line(label(&session), TITLE_CHARS), usize::MAX)),
            body: Some(plain(&body, BODY_CHARS)).filter(|body| !body.is_empty()).unwrap_or(headline.to_owned()),
            owner: session.owner,
            kind,
            at,
            headline,
            route,
            url,
            tag,
            event,
        }))
    }

    pub fn test(ui: &str) -> Self {
        let (at, headline, route) = (clock::now(), "A test from Sayso", "#/inbox");
        let url = format!("{ui}{route}");
        Self {
            id: format!("msg_{}", chance::ids().fresh::<String>()),
            kind: "test",
            owner: String::new(),
            title: headline.to_owned(),
            body: "Notifications arrive here.".to_owned(),
            route: route.to_owned(),
            tag: "test".to_owned(),
            event: json!({"type": "test", "at": at, "url": url}),
            at,
            headline,
            url,
        }
    }

    /// The title and the body, with or without anything that the session said.
    pub fn words(&self, has_details: bool) -> (&str, &str) {
        if has_details { (&self.title, &self.body) } else { ("Sayso", self.headline) }
    }

    pub fn is_request(&self) -> bool {
        self.kind == "interaction_requested"
    }
}

fn label(session: &Session) -> &str {
    session.title.as_deref().unwrap_or(session.session_id.short())
}

fn asking(request: &Request) -> (&'static str, String) {
    match request {
        Request::Permission(permission) => ("Approval needed", permission.summary.clone()),
        Request::Question { questions } => {
            ("Question", questions.iter().map(|asked| asked.question.as_str()).collect::<Vec<_>>().join("\n"))
        }
        Request::PlanApproval { plan } => ("Plan to review", plan.clone()),
    }
}

async fn ending(
    store: &Store,
    session: &Session,
    end: &Record,
    before: Option<Record>,
) -> Result<(&'static str, String)> {
    Ok(match (&end.event, before.map(|record| record.event)) {
        (Event::TurnEnded { status: TurnStatus::Error, .. }, Some(Event::Error { message, .. })) => ("Failed", message),
        (Event::TurnEnded { status: TurnStatus::Error, reason, .. }, _) => {
            ("Failed", reason.clone().unwrap_or_default())
        }
        (Event::TurnEnded { status: TurnStatus::Limit, reason, .. }, _) => {
            ("Stopped at a limit", reason.clone().unwrap_or_default())
        }
        _ => {
            let turn = match &end.turn_id {
                Some(turn_id) => store.turn(&session.session_id, turn_id).await?,
                None => None,
            };
            ("Done", turn.and_then(|turn| turn.final_answer).unwrap_or_default())
        }
    })
}

/// At most `limit` characters, with no blank lines. Controls, and the marks that turn text around, show as `�`.
pub fn plain(text: &str, limit: usize) -> String {
    let harmless = |character: char| match character {
        '\t' | '\u{2028}' | '\u{2029}' => ' ',
        '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' => char::REPLACEMENT_CHARACTER,
        _ if character.is_control() => char::REPLACEMENT_CHARACTER,
        _ => character,
    };
    let lines = text.lines().map(str::trim_end).filter(|line| !line.is_empty());
    let mut characters = lines.flat_map(|line| std::iter::once('\n').chain(line.chars().map(harmless))).skip(1);
    let mut shown: String = characters.by_ref().take(limit).collect();
    shown.extend(characters.next().map(|_| '…'));
    shown
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_loses_its_controls_and_shows_where_it_is_cut() {
        assert_eq!(plain("\na\x1b[2J\0\r\n\n\tb\rc\u{202E}\n", 20), "a�[2J�\n b�c�");
        assert_eq!(plain("héllo", 2), "hé…");
        assert_eq!(plain("hé", 2), "hé");
    }
}
