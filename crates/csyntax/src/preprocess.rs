//! Getting the text of a C file, through the system's preprocessor.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::Path;
use std::process::{Command, Stdio};

pub fn is_c_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "c" || extension == "h" || extension == "i")
}

/// `preprocessor` is a program and its flags. A `.i` file has been through it already.
pub fn read_source(path: &Path, preprocessor: &[OsString]) -> Result<String, String> {
    if path.extension().is_some_and(|extension| extension == "i") {
        return std::fs::read(path).map(|bytes| as_text(&bytes)).map_err(|error| error.to_string());
    }
    std::fs::metadata(path).map_err(|error| error.to_string())?;
    let (program, flags) = preprocessor.split_first().ok_or("no C preprocessor is set")?;
    // The preprocessor would take such a name for a flag, or for a file of flags.
    let is_misleading = path.as_os_str().as_encoded_bytes().first().is_some_and(|first| b"-@".contains(first));
    let path = Path::new(if is_misleading { "." } else { "" }).join(path);
    let output = Command::new(program)
        .args(flags)
        .args(["-E", "-dD", "-x", "c"])
        .arg(path)
        .stdin(Stdio::null())
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| format!("cannot run the C preprocessor `{}`: {error}", program.display()))?;
    if !output.status.success() {
        return Err(format!("the C preprocessor `{}` ended with {}", program.display(), output.status));
    }
    Ok(as_text(&output.stdout))
}

/// C's literals may hold any byte. One that is not UTF-8 becomes the escape that means the same.
fn as_text(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes).utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "\\{byte:o}");
        }
    }
    text
}

#[cfg(test)]
mod tests {
    #[test]
    fn bytes_outside_utf8_keep_their_value() {
        assert_eq!(super::as_text(b"\xEF\xBB\xBF\"caf\xE9 \xC3\xA9\""), "\"caf\\351 é\"");
    }
}
