//! From a file's bytes to its text: D sources may be UTF-8, UTF-16 or UTF-32, with or without a byte order mark.

/// The text of a source file, or why it has none.
pub fn decode_source(mut bytes: Vec<u8>) -> Result<String, String> {
    // Without a mark the first character must be ASCII, so its zero bytes show the encoding.
    let text = match bytes[..] {
        [0xFF, 0xFE, 0, 0, ..] | [1..=0x7F, 0, 0, 0, ..] => decode_utf32(&bytes, u32::from_le_bytes),
        [0, 0, 0xFE, 0xFF, ..] | [0, 0, 0, 1..=0x7F, ..] => decode_utf32(&bytes, u32::from_be_bytes),
        [0xFF, 0xFE, ..] | [1..=0x7F, 0, ..] => decode_utf16(&bytes, u16::from_le_bytes),
        [0xFE, 0xFF, ..] | [0, 1..=0x7F, ..] => decode_utf16(&bytes, u16::from_be_bytes),
        _ => decode_utf8(std::mem::take(&mut bytes)),
    };
    text.map(|mut text| {
        if text.starts_with('\u{FEFF}') {
            text.remove(0);
        }
        // Such a file is documentation, and declares nothing.
        if text.strip_prefix("Ddoc").is_some_and(|rest| rest.starts_with(['\n', '\r'])) {
            text.clear();
        }
        text
    })
}

fn decode_utf8(mut bytes: Vec<u8>) -> Result<String, String> {
    if bytes.starts_with(b"#!") {
        // That line is the system's, in any encoding.
        bytes
            .iter_mut()
            .take_while(|byte| **byte != b'\n')
            .filter(|byte| !byte.is_ascii())
            .for_each(|byte| *byte = b'?');
    }
    String::from_utf8(bytes).or_else(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        // Anything may follow the end of the source text.
        if valid.contains(['\0', '\x1A']) || valid.contains("__EOF__") {
            return Ok(valid.into_owned());
        }
        let line = valid.matches('\n').count() + 1;
        Err(format!("line {line} is not valid UTF-8; save the file as UTF-8, UTF-16 or UTF-32"))
    })
}

fn decode_utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String, String> {
    let (units, rest) = bytes.as_chunks();
    let text = char::decode_utf16(units.iter().copied().map(unit)).collect::<Result<String, _>>();
    text.ok().filter(|_| rest.is_empty()).ok_or_else(|| "the file starts as UTF-16 but is not valid UTF-16".to_owned())
}

fn decode_utf32(bytes: &[u8], unit: fn([u8; 4]) -> u32) -> Result<String, String> {
    let (units, rest) = bytes.as_chunks();
    let text = units.iter().map(|&bytes| char::from_u32(unit(bytes))).collect::<Option<String>>();
    text.filter(|_| rest.is_empty()).ok_or_else(|| "the file starts as UTF-32 but is not valid UTF-32".to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_encoding_gives_the_same_text() {
        let text = "int é𝄞;";
        for marked in [text.to_owned(), format!("\u{FEFF}{text}")] {
            let encodings: [Vec<u8>; 5] = [
                marked.clone().into_bytes(),
                marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
                marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
                marked.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
                marked.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
            ];
            for bytes in encodings {
                assert_eq!(decode_source(bytes).as_deref(), Ok(text));
            }
        }
    }

    #[test]
    fn latin1_is_refused_with_its_line() {
        assert!(decode_source(b"int a;\n// caf\xE9\n".to_vec()).unwrap_err().starts_with("line 2 "));
    }
}
