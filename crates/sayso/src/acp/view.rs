//! What the editor shows of one session.

use sayso_core::id::{SessionId, derived};
use serde_json::{Value, json};

use super::{markdown, wire};
use crate::terminal::words;

/// What the editor has declared.
#[derive(Clone, Copy, Default)]
pub struct Abilities {
    pub forms: bool,
    pub notices: bool,
}

#[derive(Clone)]
pub struct View {
    pub session_id: SessionId,
    pub abilities: Abilities,
}

impl View {
    pub fn update(&self, kind: &str, mut update: Value) {
        update["sessionUpdate"] = kind.into();
        wire::notify("session/update", json!({"sessionId": self.session_id, "update": update}));
    }

    pub fn chunk(&self, kind: &str, message_id: &str, text: &str) {
        if !text.is_empty() {
            self.update(kind, json!({"messageId": message_id, "content": {"type": "text", "text": text}}));
        }
    }

    pub fn usage(&self, used_tokens: u64, window_tokens: u64, cost_usd: Option<f64>) {
        let cost = cost_usd.map(|amount| json!({"amount": amount, "currency": "USD"}));
        self.update("usage_update", json!({"used": used_tokens, "size": window_tokens, "cost": cost}));
    }

    /// Markdown from Sayso, not from the model. The blank lines are for editors that join all chunks.
    pub fn say(&self, text: &str) {
        let message_id: String = derived(&format!("{} {text}", words::now()));
        self.chunk("agent_message_chunk", &message_id, &format!("\n\n{text}\n\n"));
    }

    /// One of Sayso's own sentences, which may quote a name or an error.
    pub fn tell(&self, sentence: &str) {
        self.say(&format!("> {}", markdown::sentence(sentence)));
    }

    /// What is true for now, and need not stay in the conversation.
    pub fn notice(&self, severity: &str, sentence: &str) {
        if self.abilities.notices {
            self.update("notice", json!({"severity": severity, "title": sentence}));
        } else {
            self.tell(sentence);
        }
    }
}
