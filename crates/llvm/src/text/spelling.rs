//! How LLVM spells names, strings, types and constants.

use std::fmt::{self, Display, Formatter, Write};

use martite_machine::{Ordering, Parameter, Passing, Signature, Type};

/// The inside of a quoted string.
pub(super) struct Escaped<'a>(pub &'a [u8]);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        const DIGITS: &[u8; 16] = b"0123456789ABCDEF";
        let needs_escape = |byte: &u8| !(b' '..=b'~').contains(byte) || matches!(byte, b'"' | b'\\');
        let mut rest = self.0;
        loop {
            let (plain, tail) = rest.split_at(rest.iter().position(needs_escape).unwrap_or(rest.len()));
            f.write_str(str::from_utf8(plain).map_err(|_| fmt::Error)?)?;
            let Some((&byte, tail)) = tail.split_first() else { return Ok(()) };
            for character in [b'\\', DIGITS[usize::from(byte >> 4)], DIGITS[usize::from(byte & 15)]] {
                f.write_char(character.into())?;
            }
            rest = tail;
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Name {
    pub sigil: char,
    pub text: &'static str,
    pub suffix: Option<u64>,
}

impl Display for Name {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}\"{}", self.sigil, Escaped(self.text.as_bytes()))?;
        if let Some(suffix) = self.suffix {
            write!(f, ".{suffix}")?;
        }
        f.write_char('"')
    }
}

#[derive(Clone, Copy)]
pub(super) struct Ty(pub Type);

impl Display for Ty {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Type::Bool => "i1",
            Type::I8 => "i8",
            Type::I16 => "i16",
            Type::I32 => "i32",
            Type::I64 => "i64",
            Type::I128 => "i128",
            Type::Pointer => "ptr",
            Type::F32 => "float",
            Type::F64 => "double",
            Type::F80 => "x86_fp80",
            Type::Vector(lane, count) => return write!(f, "<{count} x {}>", Ty(lane.scalar())),
        })
    }
}

/// A constant's bits, without its type.
pub(super) struct Constant(pub Type, pub [u64; 2]);

impl Display for Constant {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Constant(ty, [low, high]) = *self;
        match ty {
            Type::Pointer if low == 0 => f.write_str("null"),
            Type::Pointer => write!(f, "inttoptr (i64 {low} to ptr)"),
            // The literal form goes through `double`, which would change a signalling NaN.
            Type::F32 => write!(f, "bitcast (i32 {low} to float)"),
            Type::F64 => write!(f, "0x{low:016X}"),
            Type::F80 => write!(f, "0xK{high:04X}{low:016X}"),
            Type::Vector(lane, _) => write!(f, "splat ({} {})", Ty(lane.scalar()), Constant(lane.scalar(), self.1)),
            Type::I128 => write!(f, "{}", u128::from(high) << 64 | u128::from(low)),
            Type::Bool | Type::I8 | Type::I16 | Type::I32 | Type::I64 => low.fmt(f),
        }
    }
}

/// The attribute that says how a value travels, with a space after it.
pub(super) struct PassingAttribute(pub Passing);

impl Display for PassingAttribute {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            Passing::Plain => Ok(()),
            Passing::SignExtended => f.write_str("signext "),
            Passing::ZeroExtended => f.write_str("zeroext "),
            Passing::FreshMemory { .. } => f.write_str("noalias "),
            Passing::Reference { size } => write!(f, "dereferenceable({size}) "),
            Passing::ResultAddress { size, align } => write!(f, "noalias sret([{size} x i8]) align {align} "),
            Passing::CopiedToStack { size, align } => write!(f, "byval([{size} x i8]) align {align} "),
            Passing::MemoryOperand { size } => write!(f, "elementtype([{size} x i8]) "),
        }
    }
}

/// A function's result type. Several results make a structure.
pub(super) struct ResultType<'a>(pub &'a [Parameter]);

impl Display for ResultType<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.0 {
            [] => f.write_str("void"),
            [only] => Ty(only.ty).fmt(f),
            [first, rest @ ..] => {
                write!(f, "{{ {}", Ty(first.ty))?;
                rest.iter().try_for_each(|result| write!(f, ", {}", Ty(result.ty)))?;
                f.write_str(" }")
            }
        }
    }
}

/// A function's result type and its attribute.
pub(super) struct Results<'a>(pub &'a [Parameter]);

impl Display for Results<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let [only] = self.0 {
            PassingAttribute(only.passing).fmt(f)?;
        }
        ResultType(self.0).fmt(f)
    }
}

/// The list inside a function type's parentheses.
pub(super) struct ParameterTypes<'a>(pub &'a Signature);

impl Display for ParameterTypes<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for parameter in self.0.fixed_parameters() {
            write!(f, "{}{}", std::mem::replace(&mut separator, ", "), Ty(parameter.ty))?;
        }
        if self.0.variadic_after.is_some() { write!(f, "{separator}...") } else { Ok(()) }
    }
}

pub(super) fn ordering(ordering: Ordering) -> &'static str {
    match ordering {
        Ordering::Unordered => "unordered",
        Ordering::Relaxed => "monotonic",
        Ordering::Acquire => "acquire",
        Ordering::Release => "release",
        Ordering::AcquireRelease => "acq_rel",
        Ordering::Sequential => "seq_cst",
    }
}
