//! Makes one prompt of what an editor sends: words and mentions in their order, then the files that came with them.

use agent_client_protocol_schema::v1::{ContentBlock, EmbeddedResourceResource};
use reqwest::Url;
use sayso_core::api::Prompt;
use sayso_core::message::Image;

use super::fault::{Result, invalid};

/// The words alone. An editor may attach the open file to any message, a slash command or an option's number too.
pub fn typed(blocks: &[ContentBlock]) -> String {
    let mut words = String::new();
    for block in blocks {
        if let ContentBlock::Text(text) = block {
            join(&mut words, &text.text);
        }
    }
    words
}

pub fn prompt(blocks: Vec<ContentBlock>) -> Result<Prompt> {
    let (mut words, mut attached, mut images) = (String::new(), String::new(), Vec::new());
    for block in blocks {
        match block {
            ContentBlock::Text(text) => join(&mut words, &text.text),
            ContentBlock::Image(image) => images.push(Image { media_type: image.mime_type, data: image.data }),
            ContentBlock::ResourceLink(link) => join(&mut words, &place(&link.uri)),
            ContentBlock::Resource(embedded) => match embedded.resource {
                EmbeddedResourceResource::TextResourceContents(file) => {
                    let place = place(&file.uri);
                    join(&mut words, &place);
                    attached += &format!("\n\n<attachment from={place:?}>\n{}\n</attachment>", file.text);
                }
                EmbeddedResourceResource::BlobResourceContents(file) => {
                    join(&mut words, &place(&file.uri));
                    match file.mime_type.filter(|kind| kind.starts_with("image/")) {
                        Some(media_type) => images.push(Image { media_type, data: file.blob }),
                        None if file.uri.starts_with("file:") => {}
                        None => return Err(invalid("a binary attachment must be a picture, or a file on disk")),
                    }
                }
                _ => return Err(invalid("an attachment must be text or a picture")),
            },
            _ => return Err(invalid("a prompt takes text, pictures, files and links, but no audio")),
        }
    }
    if words.trim().is_empty() && !images.is_empty() {
        words = "See the attached picture.".to_owned();
    }
    Ok(Prompt { prompt: words + &attached, images, delivery: None })
}

fn join(words: &mut String, more: &str) {
    let is_apart = words.is_empty()
        || words.ends_with(|last: char| last.is_whitespace() || last == '(')
        || more.starts_with(|first: char| first.is_whitespace() || ",.;:?!)".contains(first));
    if !is_apart {
        words.push(' ');
    }
    words.push_str(more);
}

/// A file by the path that the tools take, with any range of lines. Anything else by its URI.
fn place(uri: &str) -> String {
    let path = |url: Url| {
        let lines = url.fragment().map(|lines| format!("#{lines}")).unwrap_or_default();
        Some(format!("{}{lines}", url.to_file_path().ok()?.display()))
    };
    Url::parse(uri).ok().filter(|url| url.scheme() == "file").and_then(path).unwrap_or_else(|| uri.to_owned())
}
