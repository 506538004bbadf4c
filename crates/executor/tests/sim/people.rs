//! What clients send. They see only what has been stored, and by the time that they act it may be out of date.

use sayso_core::api::SessionPatch;
use sayso_core::id::SessionId;
use sayso_core::interaction::{Answer, DecidedBy, Interaction, InteractionKind, Scope};
use sayso_core::session::{Input, Said};

use crate::node::Message;
use crate::world::World;

impl World {
    pub fn someone_directs(&mut self) {
        let by = self.someone();
        let any_turn = self.chance.pick(&self.store.logs[&self.root]).and_then(|record| record.turn_id.clone());
        let input = match self.chance.below(24) {
            0..=2 => Input::Cancel { turn_id: None, by },
            3..=5 if any_turn.is_some() => Input::Cancel { turn_id: any_turn, by },
            6 | 7 => Input::Steer { said: Said::text("rather"), by },
            8 => Input::Update(SessionPatch { plan_mode: Some(self.chance.percent(30)), ..SessionPatch::default() }),
            9 if self.chance.percent(20) => Input::Close { by },
            10 | 11 => {
                let subagents = self.store.replayed.values().filter(|state| state.parent.is_some());
                let Some(subagent) = self.chance.pick(subagents) else { return };
                return self.send(subagent.session_id.clone(), Input::Cancel { turn_id: None, by });
            }
            _ => Input::Prompt(Said::text("go")),
        };
        self.send(self.root.clone(), input);
    }

    /// Up to three people answer one request at once, each in their own way.
    pub fn someone_answers(&mut self) -> bool {
        let Some(asked) = self.chance.pick(self.store.replayed[&self.root].pending()).cloned() else { return false };
        for _ in 0..=self.chance.below(6).saturating_sub(3) {
            let (answer, by) = (self.answer_to(&asked), self.someone());
            self.send(
                asked.session_id.clone(),
                Input::Answer { interaction_id: asked.interaction_id.clone(), answer, by },
            );
        }
        true
    }

    fn answer_to(&mut self, asked: &Interaction) -> Answer {
        if self.chance.percent(25) {
            return Answer { approved: Some(false), stop: Some(self.chance.percent(15)), ..Answer::default() };
        }
        let approval = Answer { approved: Some(true), ..Answer::default() };
        match asked.request.kind() {
            InteractionKind::Question => Answer { answers: Some(vec![vec!["that".to_owned()]]), ..Answer::default() },
            InteractionKind::Permission if self.chance.percent(5) => Answer { scope: Some(Scope::Session), ..approval },
            InteractionKind::Permission | InteractionKind::PlanApproval => approval,
        }
    }

    /// Nobody acts twice, so the log shows whose word was taken.
    fn someone(&mut self) -> DecidedBy {
        DecidedBy::person("local", &self.chance.ids().fresh())
    }

    /// To any node that thinks that it drives.
    fn send(&mut self, session_id: SessionId, input: Input) {
        if let Some(node) = self.chance.pick(self.nodes.iter_mut().filter(|node| node.epoch.is_some())) {
            node.mailbox.push_back(Message::Request(session_id, input));
        }
    }
}
