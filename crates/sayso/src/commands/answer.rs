//! `sayso answer`: answers the agent's questions.

use sayso_core::interaction::{Answer, Question, Request};

use super::{Context, approve};
use crate::failure::{Failure, Result};
use crate::terminal::dialog::{interpret, option};
use crate::terminal::{request, words};

#[derive(clap::Args)]
pub struct Args {
    /// The request
    id: String,
    /// For each question: an option's label or number, or your own words. With none, it asks
    #[arg(allow_negative_numbers = true)]
    text: Vec<String>,
}

pub async fn run(args: Args, context: &Context) -> Result {
    let client = context.client().await?;
    let interaction = client.interaction(&args.id).await?;
    let Request::Question { questions } = &interaction.request else {
        return Err(Failure::usage("that request is not a question")
            .hint(request::how_to_answer(&interaction, &client.server().program())));
    };
    if args.text.is_empty() {
        return approve::ask(&client, &interaction, context).await;
    }
    let answer = Answer { answers: Some(answers(questions, &args.text)?), ..Answer::default() };
    approve::resolve(&client, &interaction, &answer, context).await
}

fn answers(questions: &[Question], texts: &[String]) -> Result<Vec<Vec<String>>> {
    match questions {
        [only] => {
            let chosen = only.multi_select.then(|| texts.iter().map(|text| option(only, text)).collect()).flatten();
            Ok(vec![chosen.unwrap_or_else(|| interpret(only, &texts.join(" ")))])
        }
        _ if questions.len() == texts.len() => {
            Ok(questions.iter().zip(texts).map(|(question, text)| interpret(question, text)).collect())
        }
        _ => Err(Failure::usage(format!(
            "the request has {} questions, but got {}",
            questions.len(),
            words::count(texts.len(), "answer")
        ))
        .advise("give one argument for each question, in quotes if it has spaces")),
    }
}
