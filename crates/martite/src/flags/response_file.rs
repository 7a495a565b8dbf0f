//! `@file`: arguments separated by white space, with quotes and backslashes as in GNU tools.

use std::ffi::OsString;

/// More than this many, and one of them must be including itself.
const MOST_FILES: usize = 1000;

pub fn read(path: &str, files_read: &mut usize) -> Result<impl DoubleEndedIterator<Item = OsString> + use<>, String> {
    *files_read += 1;
    if *files_read > MOST_FILES {
        return Err(format!("more than {MOST_FILES} response files; does `{path}` include itself?"));
    }
    let unreadable = |problem: String| format!("cannot read the response file `{path}`: {problem}");
    let bytes = std::fs::read(path).map_err(|error| unreadable(error.to_string()))?;
    let text = String::from_utf8(bytes).map_err(|_| unreadable("it is not UTF-8".into()))?;
    Ok(split(text.trim_start_matches('\u{feff}')).into_iter().map(OsString::from))
}

pub fn split(text: &str) -> Vec<String> {
    let mut arguments = Vec::new();
    let mut current: Option<String> = None;
    let mut quote = None;
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', _) => current.get_or_insert_default().push(characters.next().unwrap_or('\\')),
            ('"' | '\'', None) => {
                quote = Some(character);
                current.get_or_insert_default();
            }
            _ if quote == Some(character) => quote = None,
            (_, None) if character.is_ascii_whitespace() => arguments.extend(current.take()),
            _ => current.get_or_insert_default().push(character),
        }
    }
    arguments.extend(current);
    arguments
}

#[cfg(test)]
mod tests {
    #[test]
    fn quotes_and_backslashes_keep_spaces() {
        assert_eq!(super::split("-c\r\n\"-Imy café\"\na\\ b.d 'it\"s'\n"), ["-c", "-Imy café", "a b.d", "it\"s"]);
    }
}
