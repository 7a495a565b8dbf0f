//! `pragma(printf)` and `pragma(scanf)`: the functions that have them, and the formats that they are called with.

use martite_diagnostics::Severity;

use crate::prelude::*;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Family {
    Print,
    Scan,
}

/// What a conversion takes.
#[derive(Clone, Copy)]
enum Wanted {
    /// Of either sign, once promoted.
    Integer(u32),
    Exactly(Basic),
    PointerTo(Basic),
    /// A pointer to units of this many bits.
    Text(u32),
    AnyPointer,
    PointerToPointer,
}

/// One conversion as it is written, and what it takes; nothing if it is not valid.
type Conversion<'a> = (&'a str, Option<SmallVec<[Wanted; 3]>>);

impl Wanted {
    fn accepts(self, ty: Type) -> bool {
        let bits = |ty: Type| ty.basic().filter(|basic| basic.is_integral()).map(Basic::bits);
        match self {
            Wanted::Integer(wanted) => bits(ty) == Some(wanted),
            Wanted::Exactly(Basic::Double) => ty.is(Basic::Double) || ty.is(Basic::Idouble),
            Wanted::Exactly(basic) => ty.is(basic) || ty.is(Basic::Ireal),
            Wanted::PointerTo(basic) => ty.pointee().is_some_and(|to| to.is(basic) && to.is_mutable()),
            Wanted::Text(wanted) => {
                ty.pointee().is_some_and(|to| bits(to) == Some(wanted) && (wanted == 8 || to.is_character()))
            }
            Wanted::AnyPointer => matches!(
                ty.base_kind(),
                TypeKind::Pointer(_)
                    | TypeKind::Null
                    | TypeKind::Class(_)
                    | TypeKind::Delegate(_)
                    | TypeKind::Assoc { .. }
            ),
            Wanted::PointerToPointer => ty.pointee().and_then(Type::pointee).is_some(),
        }
    }

    fn spelling(self) -> String {
        match self {
            Wanted::Integer(32) => "an `int`".into(),
            Wanted::Integer(_) => "a `long`".into(),
            Wanted::Exactly(basic) => format!("a `{}`", basic.keyword()),
            Wanted::PointerTo(basic) => format!("a `{}*`", basic.keyword()),
            Wanted::Text(8) => "a `char*`".into(),
            Wanted::Text(_) => "a `wchar_t*`".into(),
            Wanted::AnyPointer => "a pointer".into(),
            Wanted::PointerToPointer => "a `void**`".into(),
        }
    }
}

/// What the conversion `letter` takes after the length `modifier`, by C99 and the GNU C library.
fn operand(family: Family, modifier: &str, letter: char, word: u32) -> Option<Wanted> {
    use Basic::*;
    let bits = match modifier {
        "hh" => Some(8),
        "h" => Some(16),
        "" => Some(32),
        "l" | "z" | "t" => Some(word),
        "ll" | "j" => Some(64),
        _ => None,
    };
    let integer = |is_unsigned: bool| {
        let pairs = [[Byte, Ubyte], [Short, Ushort], [Int, Uint], [Long, Ulong]];
        Some(Wanted::PointerTo(pairs[bits?.ilog2() as usize - 3][usize::from(is_unsigned)]))
    };
    let is_floating = "fFeEgGaA".contains(letter);
    match (family, letter, modifier) {
        (Family::Print, 'd' | 'i' | 'o' | 'u' | 'x' | 'X', _) => Some(Wanted::Integer(bits?.max(32))),
        (Family::Scan, 'd' | 'i', _) | (_, 'n', _) => integer(modifier == "z"),
        (Family::Scan, 'o' | 'u' | 'x' | 'X', _) => integer(modifier != "t"),
        (Family::Print, _, "" | "l") if is_floating => Some(Wanted::Exactly(Double)),
        (Family::Print, _, "L") if is_floating => Some(Wanted::Exactly(Real)),
        (Family::Scan, _, "") if is_floating => Some(Wanted::PointerTo(Float)),
        (Family::Scan, _, "l") if is_floating => Some(Wanted::PointerTo(Double)),
        (Family::Scan, _, "L") if is_floating => Some(Wanted::PointerTo(Real)),
        (Family::Print, 'c', "" | "l") => Some(Wanted::Integer(32)),
        (_, 's', "") | (Family::Scan, 'c' | '[', "") => Some(Wanted::Text(8)),
        (_, 's', "l") | (Family::Scan, 'c' | '[', "l") => Some(Wanted::Text(32)),
        (Family::Scan, 's' | 'c' | '[', "m" | "ml") | (Family::Scan, 'p', "") => Some(Wanted::PointerToPointer),
        (Family::Print, 'p', "") => Some(Wanted::AnyPointer),
        _ => None,
    }
}

/// Reads the conversion that `text` starts with.
fn conversion(family: Family, text: &str, word: u32) -> Conversion<'_> {
    let digits = |text: &'_ str| text.len() - text.trim_start_matches(|it: char| it.is_ascii_digit()).len();
    let (mut wanted, mut rest) = (SmallVec::new(), &text[1..]);
    let is_skipped = family == Family::Scan && rest.starts_with('*');
    if family == Family::Print {
        rest = rest.trim_start_matches(['-', '+', ' ', '#', '0', '\'']);
        for prefix in ["", "."] {
            let Some(count) = rest.strip_prefix(prefix) else { continue };
            wanted.extend(count.starts_with('*').then_some(Wanted::Integer(32)));
            rest = count.strip_prefix('*').unwrap_or(&count[digits(count)..]);
        }
    } else {
        rest = &rest[usize::from(is_skipped)..];
        rest = &rest[digits(rest)..];
    }
    let modifiers = ["hh", "ll", "h", "l", "j", "z", "t", "L"].into_iter();
    let mut modifiers = modifiers.chain(["ml", "m"].into_iter().filter(|_| family == Family::Scan));
    let modifier = modifiers.find(|modifier| rest.starts_with(modifier)).unwrap_or("");
    rest = &rest[modifier.len()..];
    let Some(letter) = rest.chars().next() else { return (text, None) };
    rest = &rest[letter.len_utf8()..];
    if letter == '[' && family == Family::Scan {
        let set = rest.strip_prefix('^').unwrap_or(rest);
        let Some(end) = set.char_indices().skip(1).find(|it| it.1 == ']') else { return (text, None) };
        rest = &set[end.0 + 1..];
    }
    let written = &text[..text.len() - rest.len()];
    if written == "%%" || letter == 'm' && family == Family::Print {
        return (written, Some(wanted));
    }
    let operand = operand(family, modifier, letter, word);
    wanted.extend(operand.filter(|_| !is_skipped));
    (written, operand.map(|_| wanted))
}

impl Sema {
    fn format_family(&self, func: Func) -> Option<Family> {
        self.func_state(func).origin.attrs.rest.pragmas.iter().find_map(|pragma| match pragma.name.as_str() {
            "printf" => Some(Family::Print),
            "scanf" => Some(Family::Scan),
            _ => None,
        })
    }

    /// The place of the format, if the signature has one where it should.
    fn format_parameter(signature: &Signature) -> Option<usize> {
        let place = match signature.variadic {
            Variadic::Untyped => signature.params.len().checked_sub(1)?,
            Variadic::None => signature.params.len().checked_sub(2)?,
            Variadic::Typesafe => return None,
        };
        signature.params[place].ty.pointee().is_some_and(|unit| unit.is(Basic::Char)).then_some(place)
    }

    pub(super) fn check_format_function(&mut self, func: Func) -> Checked<()> {
        if self.format_family(func).is_none() {
            return Ok(());
        }
        let signature = func.signature();
        let is_foreign = matches!(signature.linkage, Linkage::C | Linkage::Cpp);
        let has_list = signature.variadic != Variadic::None
            || signature.params.last().is_some_and(|last| !last.ty.is_arithmetic());
        let has_format = has_list && Self::format_parameter(signature).is_some();
        self.enforce(
            func.into(),
            &[
                (!is_foreign, "bad-pragma", "takes a C format, so it must be `extern (C)` or `extern (C++)`"),
                (
                    !has_format,
                    "bad-pragma",
                    "takes a C format, so it must end with a `const(char)*` and then `...` or a `va_list`",
                ),
            ],
        )
    }

    pub(crate) fn check_format_call(&mut self, scope: Scope, func: Func, arguments: &[Expr]) {
        let signature = func.signature();
        let Some((family, place)) =
            self.format_family(func).and_then(|family| Some((family, Self::format_parameter(signature)?)))
        else {
            return;
        };
        let ExprKind::String(format) = arguments[place].kind else { return };
        let format = String::from_utf8_lossy(format.bytes);
        let (mut rest, mut given) = (format.split('\0').next().unwrap_or_default(), arguments[place + 1..].iter());
        let word = self.m.options.target.pointer_size * 8;
        let mut complain = |span, text| self.warn(scope, Severity::Deprecation, span, "bad-format", text);
        while let Some(start) = rest.find('%') {
            let (written, wanted) = conversion(family, &rest[start..], word);
            rest = &rest[start + written.len()..];
            let written = written.escape_debug();
            let Some(wanted) = wanted else {
                return complain(arguments[place].span, format!("`{written}` is not a valid conversion"));
            };
            for wanted in wanted.into_iter().filter(|_| signature.variadic == Variadic::Untyped) {
                match given.next() {
                    Some(value) if wanted.accepts(value.ty) => {}
                    Some(value) => {
                        complain(value.span, format!("`{written}` takes {}, not a `{}`", wanted.spelling(), value.ty))
                    }
                    None => return complain(arguments[place].span, format!("no argument is left for `{written}`")),
                }
            }
        }
    }
}
