//! Tokens and their spellings.

use martite_diagnostics::Span;

use crate::Name;
use crate::ast::BasicType;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub kind: Tok,
    pub span: Span,
    /// The text of an identifier or a keyword.
    pub name: Option<Name>,
    /// For a literal, its index among the lexer's values.
    pub literal: u32,
}

macro_rules! tokens {
    (punctuation { $($mark:ident $mark_text:literal)* } keywords { $($word:ident $word_text:literal)* }) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum Tok {
            End,
            /// The rest of a line that has a lexical error.
            Invalid,
            Identifier,
            Literal,
            /// One of the keywords that are a [`BasicType`], whose index is the token's `literal`.
            BasicType,
            $($mark,)*
            $($word,)*
        }

        impl Tok {
            pub const KEYWORDS: &[Tok] = &[$(Tok::$word),*];

            pub fn spelling(self) -> &'static str {
                match self {
                    Tok::End | Tok::Invalid | Tok::Identifier | Tok::Literal | Tok::BasicType => "",
                    $(Tok::$mark => $mark_text,)*
                    $(Tok::$word => $word_text,)*
                }
            }
        }
    };
}

tokens! {
    punctuation {
        LeftParen "(" RightParen ")" LeftBracket "[" RightBracket "]" LeftBrace "{" RightBrace "}" Dot "." DotDot ".."
        Ellipsis "..." Comma "," Semicolon ";" Colon ":" Question "?" Dollar "$" At "@" Hash "#" Arrow "=>" Assign "="
        Equal "==" Not "!" NotEqual "!=" Less "<" LessEqual "<=" Shl "<<" ShlAssign "<<=" Greater ">"
        GreaterEqual ">=" Shr ">>" ShrAssign ">>=" UnsignedShr ">>>" UnsignedShrAssign ">>>=" Plus "+" PlusAssign "+="
        PlusPlus "++" Minus "-" MinusAssign "-=" MinusMinus "--" Star "*" StarAssign "*=" Slash "/" SlashAssign "/="
        Percent "%" PercentAssign "%=" And "&" AndAssign "&=" AndAnd "&&" Or "|" OrAssign "|=" OrOr "||" Xor "^"
        XorAssign "^=" Pow "^^" PowAssign "^^=" Tilde "~" TildeAssign "~="
    }
    // The lexer replaces those from `Date` on.
    keywords {
        Abstract "abstract" Alias "alias" Align "align" Asm "asm" Assert "assert" Auto "auto" Break "break"
        Case "case" Cast "cast" Catch "catch" Class "class" Const "const" Continue "continue" Debug "debug"
        Default "default" Delegate "delegate" Deprecated "deprecated" Do "do" Else "else" Enum "enum" Export "export"
        Extern "extern" False "false" Final "final" Finally "finally" For "for" Foreach "foreach"
        ForeachReverse "foreach_reverse" Function "function" Goto "goto" If "if" Immutable "immutable" Import "import"
        In "in" Inout "inout" Interface "interface" Invariant "invariant" Is "is" Lazy "lazy" Mixin "mixin"
        Module "module" New "new" Nothrow "nothrow" Null "null" Out "out" Override "override" Package "package"
        Pragma "pragma" Private "private" Protected "protected" Public "public" Pure "pure" Ref "ref" Return "return"
        Scope "scope" Shared "shared" Static "static" Struct "struct" Super "super" Switch "switch"
        Synchronized "synchronized" Template "template" This "this" Throw "throw" True "true" Try "try"
        Typeid "typeid" Typeof "typeof" Union "union" Unittest "unittest" Version "version" While "while" With "with"
        File "__FILE__" FileFullPath "__FILE_FULL_PATH__" Line "__LINE__" ModuleName "__MODULE__"
        FunctionName "__FUNCTION__" PrettyFunction "__PRETTY_FUNCTION__" Gshared "__gshared" Traits "__traits"
        Vector "__vector" Parameters "__parameters" Rvalue "__rvalue"
        ArgTypes "__argTypes" Date "__DATE__" Time "__TIME__"
        Timestamp "__TIMESTAMP__" Vendor "__VENDOR__" LanguageVersion "__VERSION__" EndMarker "__EOF__"
    }
}

pub(crate) fn starts_identifier(c: char) -> bool {
    c == '_' || unicode_ident::is_xid_start(c) || is_c11_letter(c)
}

pub(crate) fn continues_identifier(c: char) -> bool {
    unicode_ident::is_xid_continue(c) || is_c11_letter(c)
}

/// D accepts the identifiers of C11 beside Unicode's. These are the ranges of its Annex D that Unicode's leave out
/// in part, up to U+FFFF, where ldc2 stops.
fn is_c11_letter(c: char) -> bool {
    matches!(u32::from(c),
        0xA8 | 0xAD | 0xAF | 0xB2..=0xB4 | 0xB7..=0xB9 | 0xBC..=0xBE | 0x100..=0x2FF | 0x370..=0x167F
        | 0x1681..=0x180D | 0x180F..=0x1DBF | 0x1E00..=0x1FFF | 0x2070..=0x20CF | 0x2100..=0x218F | 0x2460..=0x24FF
        | 0x2776..=0x2793 | 0x2C00..=0x2DFF | 0x2E80..=0x2FFF | 0x3004..=0x3007 | 0x3021..=0x302F | 0x3031..=0xD7FF
        | 0xF900..=0xFD3D | 0xFD40..=0xFDCF | 0xFDF0..=0xFE1F | 0xFE30..=0xFE44 | 0xFE47..=0xFFFD)
}

/// Whether `text` would lex as one identifier, and not as a keyword.
pub fn is_identifier(text: &str) -> bool {
    let mut chars = text.chars();
    chars.next().is_some_and(starts_identifier)
        && chars.all(continues_identifier)
        && !Tok::KEYWORDS.iter().any(|keyword| keyword.spelling() == text)
        && !BasicType::ALL.iter().any(|basic| basic.spelling() == text)
}
