//! Pictures in a conversation. Those that a provider would refuse are left out, or they would fail every later request.

use std::borrow::Cow;

use sayso_core::message::{Context, Image, Message};

/// Above this many, Anthropic takes only small ones.
const MAX_IMAGES: usize = 20;
/// Of base64. Anthropic takes no request over 32 MB.
const MAX_BYTES: usize = 24 << 20;
const SURPLUS: &str = "\n[An earlier image is left out here, to keep the request small.]";
const REFUSED: &str = "\n[An image is left out here, because the model's provider refused a request that held it.]";

pub(super) fn data_url(image: &Image) -> String {
    format!("data:{};base64,{}", image.media_type, image.data)
}

/// At a limit the older half goes at once, so that the requests between two such cuts still share a cache.
pub(super) fn within_limits(context: &Context) -> Cow<'_, Context> {
    let sizes: Vec<usize> = context.messages.iter().flat_map(images_of).map(|image| image.data.len()).collect();
    let fits = |kept: &[usize], part| kept.len() <= MAX_IMAGES / part && kept.iter().sum::<usize>() <= MAX_BYTES / part;
    let (mut surplus, mut end) = (0, 0);
    for count in context.messages.iter().map(|message| images_of(message).len()).filter(|&count| count > 0) {
        end += count;
        if !fits(&sizes[surplus..end], 1) {
            // The newest message loses a picture only if it passes a limit by itself.
            let part = |first| if first < end - count { 2 } else { 1 };
            surplus = (surplus..end).find(|&first| fits(&sizes[first..end], part(first))).unwrap_or(end);
        }
    }
    if surplus == 0 { Cow::Borrowed(context) } else { Cow::Owned(without_oldest(context, surplus, SURPLUS)) }
}

/// Without the pictures from before the last reply or, if there are none, without the newest. `None` if it has none.
pub(super) fn with_fewer(context: &Context) -> Option<Context> {
    let last_reply = context.messages.iter().rposition(|message| matches!(message, Message::Assistant { .. }));
    let (earlier, newest) = context.messages.split_at(last_reply.unwrap_or(0));
    let counts = [earlier, newest].map(|messages| messages.iter().flat_map(images_of).count());
    counts.into_iter().find(|&count| count > 0).map(|count| without_oldest(context, count, REFUSED))
}

fn images_of(message: &Message) -> &[Image] {
    match message {
        Message::User { images, .. } | Message::Result { images, .. } => images,
        Message::Assistant { .. } => &[],
    }
}

fn without_oldest(context: &Context, mut count: usize, note: &str) -> Context {
    let mut fewer = context.clone();
    for message in &mut fewer.messages {
        if let Message::User { text, images } | Message::Result { output: text, images, .. } = message {
            let here = count.min(images.len());
            text.extend(images.drain(..here).map(|_| note));
            count -= here;
        }
    }
    fewer
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many pictures each message keeps.
    fn kept(counts: &[usize], bytes: usize) -> Vec<usize> {
        let image = Image { media_type: "image/png".into(), data: "A".repeat(bytes) };
        let messages =
            counts.iter().map(|&count| Message::User { text: "see".into(), images: vec![image.clone(); count] });
        let context = Context { messages: messages.collect(), ..Context::default() };
        within_limits(&context).messages.iter().map(|message| images_of(message).len()).collect()
    }

    #[test]
    fn old_pictures_go_in_batches_and_the_newest_stay() {
        assert_eq!(kept(&[10, 10], 4), [10, 10]);
        assert_eq!(kept(&[10, 10, 1], 4), [0, 9, 1]);
        assert_eq!(kept(&[10, 10, 1, 10], 4), [0, 9, 1, 10]);
        assert_eq!(kept(&[10, 15], 4), [0, 15]);
        assert_eq!(kept(&[25], 4), [20]);
        assert_eq!(kept(&[1; 5], 5 << 20), [0, 0, 0, 1, 1]);
    }
}
