//! Text to tokens.

use martite_diagnostics::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Name,
    Keyword,
    Punctuation,
    Number,
    Character,
    String,
    /// Text that is no token.
    Invalid,
    End,
}

/// The text of a keyword or of punctuation is its usual spelling, however it was written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Kind,
    pub text: &'static str,
    pub span: Span,
    pub starts_line: bool,
}

impl Token {
    pub fn is_word(&self) -> bool {
        matches!(self.kind, Kind::Name | Kind::Keyword)
    }
}

fn keyword(word: &'static str) -> Option<&'static str> {
    Some(match word {
        "auto" | "break" | "case" | "char" | "const" | "continue" | "default" | "do" | "double" | "else" | "enum"
        | "extern" | "float" | "for" | "goto" | "if" | "inline" | "int" | "long" | "register" | "restrict"
        | "return" | "short" | "signed" | "sizeof" | "static" | "struct" | "switch" | "typedef" | "union"
        | "unsigned" | "void" | "volatile" | "while" | "_Alignas" | "_Alignof" | "_Atomic" | "_Bool" | "_Complex"
        | "_Generic" | "_Noreturn" | "_Static_assert" | "_Thread_local" | "asm" | "typeof" | "__attribute__"
        | "__declspec" | "__stdcall" | "__cdecl" | "__extension__" | "__int128" | "__import" | "__module"
        | "__auto_type" | "__real__" | "__imag__" | "__label__" | "__importc_char" | "__importc_wchar"
        | "__importc_dchar" => word,
        "__const" | "__const__" => "const",
        "__inline" | "__inline__" => "inline",
        "__restrict" | "__restrict__" => "restrict",
        "__signed" | "__signed__" => "signed",
        "__volatile" | "__volatile__" => "volatile",
        "__alignof" | "__alignof__" => "_Alignof",
        "__complex__" => "_Complex",
        "__thread" => "_Thread_local",
        "__asm" | "__asm__" => "asm",
        "__typeof" | "__typeof__" => "typeof",
        "__attribute" => "__attribute__",
        _ => return None,
    })
}

/// The length of the punctuation that starts `bytes`, and what it means if it is a digraph.
fn punctuation(bytes: &[u8]) -> Option<(usize, Option<&'static str>)> {
    Some(match *bytes {
        [b'%', b':', b'%', b':', ..] => (4, Some("##")),
        [b'%', b':', ..] => (2, Some("#")),
        [b'<', b'%', ..] => (2, Some("{")),
        [b'%', b'>', ..] => (2, Some("}")),
        [b'<', b':', ..] => (2, Some("[")),
        [b':', b'>', ..] => (2, Some("]")),
        [b'.', b'.', b'.', ..] | [b'<', b'<', b'=', ..] | [b'>', b'>', b'=', ..] => (3, None),
        [b'-', b'>', ..] => (2, None),
        [first @ (b'+' | b'-' | b'<' | b'>' | b'&' | b'|' | b'#'), second, ..] if first == second => (2, None),
        [b'+' | b'-' | b'*' | b'/' | b'%' | b'&' | b'|' | b'^' | b'<' | b'>' | b'=' | b'!', b'=', ..] => (2, None),
        [first, ..] if b"[](){}.&*+-~!/%<>^|?:;=,#".contains(&first) => (1, None),
        _ => return None,
    })
}

pub(crate) struct Lexer {
    text: &'static str,
    /// The offset of the text's first byte.
    start: u32,
    position: usize,
}

impl Lexer {
    pub fn new(text: &'static str, start: u32) -> Self {
        Lexer { text, start, position: 0 }
    }

    pub fn offset(&self) -> u32 {
        self.start + self.position as u32
    }

    fn rest(&self) -> &'static [u8] {
        &self.text.as_bytes()[self.position..]
    }

    /// Takes the rest of the line, for a lexer of its own.
    pub fn take_line(&mut self) -> (&'static str, u32) {
        let (from, offset) = (self.position, self.offset());
        loop {
            self.position += match *self.rest() {
                [] | [b'\n' | 0x1A, ..] | [b'\r', b'\n', ..] => return (&self.text[from..self.position], offset),
                [b'\\', b'\n', ..] => 2,
                [b'\\', b'\r', b'\n', ..] => 3,
                _ => 1,
            };
        }
    }

    /// Says whether a line ended on the way.
    fn skip_space(&mut self) -> bool {
        let mut has_new_line = self.position == 0;
        loop {
            match *self.rest() {
                [b' ' | b'\t' | b'\r' | 0xB | 0xC, ..] => self.position += 1,
                [b'\n', ..] => (self.position, has_new_line) = (self.position + 1, true),
                [b'\\', b'\n', ..] => self.position += 2,
                [b'\\', b'\r', b'\n', ..] => self.position += 3,
                [b'/', b'/', ..] => drop(self.take_line()),
                [b'/', b'*', ..] if let Some(length) = self.text[self.position + 2..].find("*/") => {
                    self.position += length + 4;
                }
                _ => return has_new_line,
            }
        }
    }

    pub fn token(&mut self) -> Token {
        let starts_line = self.skip_space();
        let (from, offset) = (self.position, self.offset());
        let mut spelling = None;
        let kind = match *self.rest() {
            [] | [0x1A, ..] => Kind::End,
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => self.number(),
            [b'"' | b'\'', ..] => self.quoted(0),
            [b'L' | b'u' | b'U', b'"' | b'\'', ..] => self.quoted(1),
            [b'u', b'8', b'"', ..] => self.quoted(2),
            [b'/', b'*', ..] => {
                self.position = self.text.len();
                Kind::Invalid
            }
            _ if self.word() => {
                spelling = keyword(&self.text[from..self.position]);
                if spelling.is_some() { Kind::Keyword } else { Kind::Name }
            }
            _ if let Some((length, meaning)) = punctuation(self.rest()) => {
                (self.position, spelling) = (from + length, meaning);
                Kind::Punctuation
            }
            _ => {
                self.position += self.text[from..].chars().next().map_or(1, char::len_utf8);
                Kind::Invalid
            }
        };
        let text = spelling.unwrap_or(&self.text[from..self.position]);
        Token { kind, text, span: Span::new(offset, self.offset()), starts_line }
    }

    /// All that is left, without the end.
    pub fn tokens(mut self) -> Vec<Token> {
        std::iter::from_fn(|| Some(self.token()).filter(|token| token.kind != Kind::End)).collect()
    }

    fn word(&mut self) -> bool {
        let from = self.position;
        loop {
            self.position += match *self.rest() {
                [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | 0x80.., ..] => 1,
                [b'\\', b'u' | b'U', ..] => 2,
                _ => return self.position > from,
            };
        }
    }

    fn number(&mut self) -> Kind {
        loop {
            self.position += match *self.rest() {
                [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
                [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.', ..] => 1,
                _ => return Kind::Number,
            };
        }
    }

    fn quoted(&mut self, prefix: usize) -> Kind {
        let quote = self.rest()[prefix];
        self.position += prefix + 1;
        loop {
            self.position += match *self.rest() {
                [] | [b'\n', ..] => return Kind::Invalid,
                [b'\\', b'\r', b'\n', ..] => 3,
                [b'\\', _, ..] => 2,
                [byte, ..] if byte == quote => {
                    self.position += 1;
                    return if quote == b'"' { Kind::String } else { Kind::Character };
                }
                _ => 1,
            };
        }
    }
}
