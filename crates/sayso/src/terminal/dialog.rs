//! Turns keys into the answer to one request. It has no I/O: keys go in, and a footer or a reaction comes out.

use std::fmt::Display;

use sayso_core::interaction::{Answer, Interaction, InteractionKind, Permission, Question, Request, Scope};
use sayso_core::policy::ApprovalPolicy;
use sayso_core::tool::Access;
use serde_json::{Value, json};

use super::field::Field;
use super::keys::Key;
use super::line::{Line, Tone};
use super::screen::Footer;
use super::{block, request};

pub struct Dialog {
    pub interaction: Interaction,
    least_access: Access,
    step: Step,
}

enum Step {
    Choose,
    Explain(Field),
    EditCommand(Field),
    EditBudget(Field),
    /// Back from the person's editor with this text.
    Confirm(String),
    Ask {
        answers: Vec<Vec<String>>,
        field: Field,
    },
}

#[derive(Debug, PartialEq)]
pub enum Reaction {
    Nothing,
    Show(Vec<Line>),
    /// Open this text in the person's editor, and pass the result to [`Dialog::edited`].
    Edit(String),
    Answer(Box<Answer>),
}

impl Dialog {
    pub fn new(interaction: Interaction) -> Self {
        let step = match &interaction.request {
            Request::Question { questions } if !questions.is_empty() => {
                Step::Ask { answers: Vec::new(), field: Field::default() }
            }
            _ => Step::Choose,
        };
        Self { interaction, least_access: Access::default(), step }
    }

    /// The dialog, and what to show above it.
    pub fn open(interaction: Interaction, least_access: Access, width: usize) -> (Self, Vec<Line>) {
        let dialog = Self { least_access, ..Self::new(interaction) };
        let mut lines = request::opening(&dialog.interaction, least_access, width);
        lines.extend(dialog.asking().into_iter().flat_map(|_| request::question(dialog.questions(), 0, width)));
        (dialog, lines)
    }

    pub fn is_choosing(&self) -> bool {
        matches!(self.step, Step::Choose)
    }

    /// The text of the field, if keys edit one now.
    pub fn typed(&self) -> Option<&str> {
        match &self.step {
            Step::Explain(field) | Step::EditCommand(field) | Step::EditBudget(field) | Step::Ask { field, .. } => {
                Some(field.text())
            }
            Step::Choose | Step::Confirm(_) => None,
        }
    }

    /// The text that came back from the editor, while it waits to be confirmed.
    pub fn edited_text(&self) -> Option<&str> {
        if let Step::Confirm(text) = &self.step { Some(text) } else { None }
    }

    /// The question at hand, and its index.
    pub fn asking(&self) -> Option<(usize, &Question)> {
        let Step::Ask { answers, .. } = &self.step else { return None };
        Some((answers.len(), self.questions().get(answers.len())?))
    }

    pub fn footer(&self, width: usize) -> Footer {
        match &self.step {
            Step::Choose => menu(&self.choices(), width),
            Step::Confirm(_) => menu(&[('y', "yes, as edited"), ('e', "edit again"), ('b', "back")], width),
            Step::Explain(field) => field.footer("Tell the agent why, or just press Enter. Esc goes back.", width),
            Step::EditCommand(field) => field.footer("Enter runs the command as edited. Esc goes back.", width),
            Step::EditBudget(field) => field.footer("Type the whole budget, in dollars. Esc goes back.", width),
            Step::Ask { answers, field } => {
                let help = match &self.questions()[answers.len()] {
                    question if request::is_optional(question) => {
                        "Type your answer, or just Enter to leave it out. Esc declines."
                    }
                    question if question.options.is_empty() => "Type your answer. Esc declines.",
                    question if question.multi_select => {
                        "Type options, with commas between, or your own answer. Esc declines."
                    }
                    question if request::is_numbered(question) => "Type a number, or your own answer. Esc declines.",
                    _ => "Type an option, or your own answer. Esc declines.",
                };
                field.footer(help, width)
            }
        }
    }

    pub fn choices(&self) -> Vec<(char, &'static str)> {
        let mut choices = match self.permission() {
            Some(asked) if asked.tool == request::BUDGET => {
                return vec![('y', "yes"), ('e', "another amount"), ('x', "stop the turn")];
            }
            Some(asked) if request::unseen_bytes(asked).is_some() => {
                vec![('y', "yes, with what is not shown"), ('v', "view all")]
            }
            _ => vec![('y', "yes")],
        };
        if let Some(permission) = self.permission() {
            if !permission.suggested_rules.is_empty() {
                choices.extend([('s', "this session"), ('a', "always")]);
            }
            choices.extend(editable_field(permission).map(|_| ('e', "edit")));
        } else {
            choices.extend([('u', "yes, on auto"), ('i', "yes, but ask me")]);
        }
        choices.extend([('n', "no"), ('x', "stop the turn")]);
        choices
    }

    pub fn press(&mut self, key: Key, width: usize) -> Reaction {
        let key = match (&self.step, key) {
            (Step::Choose | Step::Confirm(_), Key::Char(letter)) => Key::Char(letter.to_ascii_lowercase()),
            (_, key) => key,
        };
        match (&mut self.step, key) {
            (Step::Choose, Key::Char(letter)) => return self.choose(letter, width),
            (Step::Ask { .. }, Key::Escape) => self.step = Step::Explain(Field::default()),
            (Step::Explain(_), Key::Escape) if self.interaction.request.kind() == InteractionKind::Question => {
                return Reaction::Show(self.start_over(width));
            }
            // The edit is the last thing on the screen, and no longer what a yes would approve.
            (Step::Confirm(_), Key::Escape | Key::Char('b')) => return Reaction::Show(self.start_over(width)),
            (_, Key::Escape) => self.step = Step::Choose,
            (Step::Explain(field), Key::Enter) => {
                let feedback = Some(field.text().trim().to_owned()).filter(|text| !text.is_empty());
                return reply(false, Answer { feedback, ..Answer::default() });
            }
            (Step::EditCommand(field), Key::Enter) => {
                let command = field.text().to_owned();
                return self.approve_edited(command);
            }
            (Step::EditBudget(field), Key::Enter) => {
                let amount = field.text().trim().trim_start_matches('$').parse::<f64>();
                if let Some(budget) = amount.ok().filter(|budget| budget.is_finite()) {
                    return reply(true, Answer { input: Some(json!({"budget_usd": budget})), ..Answer::default() });
                }
            }
            (Step::Confirm(text), Key::Char('y')) => {
                let text = text.clone();
                return self.approve_edited(text);
            }
            (Step::Confirm(text), Key::Char('e')) => return Reaction::Edit(text.clone()),
            (Step::Ask { .. }, Key::Enter) => {
                let answer = self.asking().zip(self.typed()).map(|((_, question), text)| interpret(question, text));
                return self.give(answer.unwrap_or_default(), width);
            }
            (
                Step::Explain(field) | Step::EditCommand(field) | Step::EditBudget(field) | Step::Ask { field, .. },
                key,
            ) => field.press(key),
            (Step::Choose | Step::Confirm(_), _) => {}
        }
        Reaction::Nothing
    }

    /// Takes the text that came back from the editor, and gives what to show before asking to confirm it.
    pub fn edited(&mut self, text: String, width: usize) -> Vec<Line> {
        let mut lines = vec![Line::of(Tone::Dim, "  As edited:")];
        lines.extend(block::quoted(&text, Tone::Plain, width));
        self.step = Step::Confirm(text);
        lines
    }

    fn start_over(&mut self, width: usize) -> Vec<Line> {
        let (fresh, lines) = Self::open(self.interaction.clone(), self.least_access, width);
        *self = fresh;
        lines
    }

    fn choose(&mut self, letter: char, width: usize) -> Reaction {
        let scoped = |scope| reply(true, Answer { scope: Some(scope), ..Answer::default() });
        let under = |policy| reply(true, Answer { approval_policy: Some(policy), ..Answer::default() });
        match letter {
            _ if !self.choices().iter().any(|(key, _)| *key == letter) => {}
            'y' => return reply(true, Answer::default()),
            's' => return scoped(Scope::Session),
            'a' => return scoped(Scope::Always),
            'u' => return under(ApprovalPolicy::Auto),
            'i' => return under(ApprovalPolicy::Interactive),
            'x' => return reply(false, Answer { stop: Some(true), ..Answer::default() }),
            'n' => self.step = Step::Explain(Field::default()),
            'v' => {
                return Reaction::Show(self.permission().map(|asked| request::uncut(asked, width)).unwrap_or_default());
            }
            _ if self.permission().is_some_and(|asked| asked.tool == request::BUDGET) => {
                self.step = Step::EditBudget(Field::default());
            }
            _ => match self.permission().and_then(editable_field) {
                Some(("command", command)) if !command.contains('\n') => {
                    self.step = Step::EditCommand(Field::holding(command))
                }
                Some((_, text)) => return Reaction::Edit(text.to_owned()),
                None => {}
            },
        }
        Reaction::Nothing
    }

    fn approve_edited(&self, text: String) -> Reaction {
        let Some(permission) = self.permission() else { return Reaction::Nothing };
        let Some((name, original)) = editable_field(permission) else { return Reaction::Nothing };
        let input = (text != original).then(|| {
            let mut input = permission.input.clone();
            input[name] = Value::String(text);
            input
        });
        reply(true, Answer { input, ..Answer::default() })
    }

    /// Answers the question at hand.
    pub fn give(&mut self, answer: Vec<String>, width: usize) -> Reaction {
        let (Request::Question { questions }, Step::Ask { answers, field }) =
            (&self.interaction.request, &mut self.step)
        else {
            return Reaction::Nothing;
        };
        if answer.is_empty() && !request::is_optional(&questions[answers.len()]) {
            return Reaction::Nothing;
        }
        if answers.len() + 1 == questions.len() {
            let answers = answers.iter().cloned().chain([answer]).collect();
            return Reaction::Answer(Box::new(Answer { answers: Some(answers), ..Answer::default() }));
        }
        let mut lines = Line::prose(Tone::Plain, &answer.join(", ")).hanging(&Line::of(Tone::Accent, "  > "), width);
        answers.push(answer);
        *field = Field::default();
        lines.extend(request::question(questions, answers.len(), width));
        Reaction::Show(lines)
    }

    fn permission(&self) -> Option<&Permission> {
        if let Request::Permission(permission) = &self.interaction.request { Some(permission) } else { None }
    }

    fn questions(&self) -> &[Question] {
        if let Request::Question { questions } = &self.interaction.request { questions } else { &[] }
    }
}

/// What typed text means: the options that it names by label or number, or else itself.
pub fn interpret(question: &Question, text: &str) -> Vec<String> {
    if text.trim().is_empty() {
        return Vec::new();
    }
    let several =
        || question.multi_select.then(|| text.split(',').map(|part| option(question, part)).collect()).flatten();
    option(question, text).map(|label| vec![label]).or_else(several).unwrap_or_else(|| vec![text.trim().to_owned()])
}

pub fn option(question: &Question, text: &str) -> Option<String> {
    let (text, options) = (text.trim(), &question.options);
    let exact = options.iter().find(|option| option.label == text);
    let alike = || options.iter().find(|option| option.label.eq_ignore_ascii_case(text));
    let numbered =
        || options.get(text.parse::<usize>().ok()?.checked_sub(1)?).filter(|_| request::is_numbered(question));
    exact.or_else(alike).or_else(numbered).map(|option| option.label.clone())
}

/// The part of a call's input that a person would want to change, and its text.
fn editable_field(permission: &Permission) -> Option<(&'static str, &str)> {
    let mut fields = ["command", "content", "new_string", "path"].into_iter().filter(|_| permission.editable);
    fields.find_map(|name| Some((name, permission.input.get(name)?.as_str()?)))
}

fn reply(approved: bool, rest: Answer) -> Reaction {
    Reaction::Answer(Box::new(Answer { approved: Some(approved), ..rest }))
}

pub fn menu(choices: &[(impl Display, &str)], width: usize) -> Footer {
    let mut rows = vec![Line::default()];
    for (key, meaning) in choices {
        let choice = Line::of(Tone::Accent, format!("  [{key}]")).and(Tone::Plain, format!(" {meaning}"));
        let row = rows.pop().unwrap_or_default();
        rows.extend(if row.width() + choice.width() > width { vec![row, choice] } else { vec![row.then(choice)] });
    }
    Footer { rows, cursor: None }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer_to(kind: &str, request: Value, typed: &str) -> Option<Value> {
        let interaction = json!({
            "interaction_id": "i", "session_id": "s", "turn_id": "t", "kind": kind, "request": request,
            "status": "pending", "created_at": "2027-01-31T09:00:00Z",
        });
        let mut dialog = Dialog::new(serde_json::from_value(interaction).unwrap());
        typed.chars().find_map(|character| {
            let key = match character {
                '\n' => Key::Enter,
                '\x1b' => Key::Escape,
                _ => Key::Char(character),
            };
            let Reaction::Answer(answer) = dialog.press(key, 80) else { return None };
            Some(json!(answer))
        })
    }

    fn command(rules: &[&str]) -> Value {
        json!({"tool": "shell", "input": {"command": "ls"}, "summary": "", "reason": "", "editable": true, "suggested_rules": rules})
    }

    #[test]
    fn each_key_gives_its_answer() {
        for (typed, answer) in [
            ("\ny", json!({"approved": true})),
            ("S", json!({"approved": true, "scope": "session"})),
            ("a", json!({"approved": true, "scope": "always"})),
            ("e -l\n", json!({"approved": true, "input": {"command": "ls -l"}})),
            ("e -l\x1by", json!({"approved": true})),
            ("n\n", json!({"approved": false})),
            ("nyes, later\n", json!({"approved": false, "feedback": "yes, later"})),
            ("x", json!({"approved": false, "stop": true})),
        ] {
            assert_eq!(answer_to("permission", command(&["shell(ls *)"]), typed), Some(answer), "{typed:?}");
        }
    }

    #[test]
    fn a_budget_is_raised_as_offered_or_to_another_amount() {
        let budget = json!({"tool": "budget", "input": {"budget_usd": 2}, "summary": "", "reason": "", "editable": true, "suggested_rules": []});
        assert_eq!(answer_to("permission", budget.clone(), "sany"), Some(json!({"approved": true})));
        let raised = answer_to("permission", budget, "einf\n\x1be$7.5\n");
        assert_eq!(raised, Some(json!({"approved": true, "input": {"budget_usd": 7.5}})));
    }

    #[test]
    fn only_an_optional_question_takes_an_empty_answer() {
        let questions = json!({"questions": [{"question": "Name"}, {"question": "Age (optional)"}]});
        assert_eq!(answer_to("question", questions, "\nAda\n\n"), Some(json!({"answers": [["Ada"], []]})));
    }

    #[test]
    fn a_choice_that_is_not_offered_does_nothing() {
        assert_eq!(answer_to("permission", command(&[]), "saui\n "), None);
        assert_eq!(answer_to("plan_approval", json!({"plan": "p"}), "sae\n"), None);
    }

    #[test]
    fn questions_take_numbers_labels_and_free_text() {
        let ask = |labels: &[&str], many| {
            let options: Vec<Value> = labels.iter().map(|label| json!({"label": label})).collect();
            json!({"question": "?", "options": options, "multi_select": many})
        };
        let questions =
            [ask(&["Red", "Blue"], false), ask(&["a", "b", "c"], true), ask(&["a"], true), ask(&["10", "20"], false)];
        let answer = answer_to("question", json!({"questions": questions}), "\n2\nA, 3\na, and more\n2\n");
        assert_eq!(answer, Some(json!({"answers": [["Blue"], ["a", "c"], ["a, and more"], ["2"]]})));
    }
}
