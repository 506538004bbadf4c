//! Refuses a picture that a provider would refuse: once in a history, it would fail every later request.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use imagesize::ImageType;

use crate::message::Image;
use crate::text::first_line;

/// Anthropic takes 5 MiB of base64, which is less than OpenAI does.
pub const MAX_BYTES: usize = 5 * 1024 * 1024 / 4 * 3;
const MAX_SIDE: usize = 8000;

pub fn check(image: &Image) -> Result<(), String> {
    check_size(image.data.len() / 4 * 3)?;
    let bytes = STANDARD.decode(&image.data).map_err(|fault| {
        format!("the image's `data` is not plain base64, padded and with no `data:` prefix or line breaks ({fault})")
    })?;
    match examine(&bytes)? {
        found if found == image.media_type => Ok(()),
        found => Err(format!("the image is {found}, but its `media_type` is `{}`", first_line(&image.media_type, 80))),
    }
}

/// Makes a picture that passes [`check`] from the bytes of a file. More than [`MAX_BYTES`] + 1 need not be read.
pub fn from_bytes(bytes: &[u8]) -> Result<Image, String> {
    Ok(Image { media_type: examine(bytes)?.to_owned(), data: STANDARD.encode(bytes) })
}

/// Goes by the first bytes, and knows only the types that every provider takes.
pub fn media_type(start: &[u8]) -> Option<&'static str> {
    match imagesize::image_type(start).ok()? {
        ImageType::Png => Some("image/png"),
        ImageType::Jpeg => Some("image/jpeg"),
        ImageType::Gif => Some("image/gif"),
        ImageType::Webp => Some("image/webp"),
        _ => None,
    }
}

fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > MAX_BYTES {
        return Err(format!("the image is larger than the limit of {MAX_BYTES} bytes (3.75 MiB); scale it down"));
    }
    Ok(())
}

fn examine(bytes: &[u8]) -> Result<&'static str, String> {
    let media_type =
        media_type(bytes).ok_or("the image is not a PNG, JPEG, GIF or WebP; convert it to one of these")?;
    check_size(bytes.len())?;
    let size = imagesize::blob_size(bytes).ok().filter(|size| size.width > 0 && size.height > 0);
    match size.filter(|_| is_whole(media_type, bytes)).ok_or("the image is damaged or cut short")? {
        size if size.width.max(size.height) > MAX_SIDE => Err(format!(
            "the image has {} by {} pixels, and the limit is {MAX_SIDE} on each side; scale it down",
            size.width, size.height
        )),
        _ => Ok(media_type),
    }
}

/// Whether the format's own end is there. Cameras put more after it.
fn is_whole(media_type: &str, bytes: &[u8]) -> bool {
    let holds = |mark: &[u8]| bytes.windows(mark.len()).rev().any(|window| window == mark);
    match (media_type, bytes) {
        ("image/png", _) => holds(b"IEND"),
        ("image/jpeg", _) => holds(b"\xff\xd9"),
        ("image/webp", [_, _, _, _, a, b, c, d, rest @ ..]) => {
            u32::from_le_bytes([*a, *b, *c, *d]) as usize <= rest.len()
        }
        _ => holds(b"\0;"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A header and an end, which is all that is looked at.
    fn png(width: u32, bytes: usize) -> Vec<u8> {
        let mut png = [&b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"[..], &width.to_be_bytes(), &1_u32.to_be_bytes()].concat();
        png.resize(bytes - 4, 0);
        [png, b"IEND".to_vec()].concat()
    }

    #[test]
    fn each_type_is_known_by_its_bytes_and_only_when_whole() {
        let webp = b"RIFF\x16\0\0\0WEBPVP8X\x0a\0\0\0\0\0\0\0\x01\0\0\x01\0\0";
        let jpeg = b"\xff\xd8\xff\xc0\0\x0b\x08\0\x01\0\x01\x01\x01\x11\0\xff\xd9";
        let gif = b"GIF89a\x01\0\x01\0\0\0\0,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;";
        for (bytes, kind) in [(&png(8000, MAX_BYTES)[..], "png"), (jpeg, "jpeg"), (gif, "gif"), (webp, "webp")] {
            let image = from_bytes(bytes).unwrap();
            assert_eq!((check(&image), image.media_type), (Ok(()), format!("image/{kind}")));
            assert!(from_bytes(&bytes[..bytes.len() - 1]).unwrap_err().contains("cut short"), "{kind}");
        }
    }

    #[test]
    fn a_refusal_names_the_limit() {
        let sound = STANDARD.encode(png(1, 64));
        for (media_type, data, told) in [
            ("image/png", STANDARD.encode(png(1, MAX_BYTES + 1)), "limit of 3932160 bytes"),
            ("image/png", STANDARD.encode(png(8001, 64)), "8001 by 1 pixels, and the limit is 8000"),
            ("image/png", STANDARD.encode(png(0, 64)), "damaged"),
            ("image/png", format!("data:image/png;base64,{sound}"), "not plain base64"),
            ("image/jpeg", sound, "is image/png, but"),
            ("image/svg+xml", STANDARD.encode("<svg></svg>          "), "not a PNG, JPEG, GIF or WebP"),
            ("image/png", String::new(), "not a PNG"),
        ] {
            let fault = check(&Image { media_type: media_type.to_owned(), data }).unwrap_err();
            assert!(fault.contains(told), "{fault}");
        }
    }
}
