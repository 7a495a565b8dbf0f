//! The types that have a keyword.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Basic {
    Void,
    Bool,
    Byte,
    Ubyte,
    Short,
    Ushort,
    Int,
    Uint,
    Long,
    Ulong,
    Char,
    Wchar,
    Dchar,
    Float,
    Double,
    Real,
    Ifloat,
    Idouble,
    Ireal,
    Cfloat,
    Cdouble,
    Creal,
}

use Basic::*;

impl Basic {
    pub const ALL: [Basic; 22] = [
        Void, Bool, Byte, Ubyte, Short, Ushort, Int, Uint, Long, Ulong, Char, Wchar, Dchar, Float, Double, Real,
        Ifloat, Idouble, Ireal, Cfloat, Cdouble, Creal,
    ];

    pub fn keyword(self) -> &'static str {
        const KEYWORDS: [&str; 22] = [
            "void", "bool", "byte", "ubyte", "short", "ushort", "int", "uint", "long", "ulong", "char", "wchar",
            "dchar", "float", "double", "real", "ifloat", "idouble", "ireal", "cfloat", "cdouble", "creal",
        ];
        KEYWORDS[self as usize]
    }

    /// `bool` and the character types count.
    pub fn is_integral(self) -> bool {
        (Bool as u8..=Dchar as u8).contains(&(self as u8))
    }

    pub fn is_signed_integer(self) -> bool {
        matches!(self, Byte | Short | Int | Long)
    }

    pub fn is_unsigned(self) -> bool {
        self.is_integral() && !self.is_signed_integer()
    }

    pub fn is_character(self) -> bool {
        matches!(self, Char | Wchar | Dchar)
    }

    /// Real, imaginary and complex types all count.
    pub fn is_floating(self) -> bool {
        self as u8 >= Float as u8
    }

    pub fn is_real(self) -> bool {
        matches!(self, Float | Double | Real)
    }

    pub fn is_imaginary(self) -> bool {
        matches!(self, Ifloat | Idouble | Ireal)
    }

    pub fn is_complex(self) -> bool {
        matches!(self, Cfloat | Cdouble | Creal)
    }

    /// The real type that an imaginary or complex type is made of; any other type is its own.
    pub fn component(self) -> Basic {
        match self {
            Ifloat | Cfloat => Float,
            Idouble | Cdouble => Double,
            Ireal | Creal => Real,
            other => other,
        }
    }

    /// The width of an integral type.
    pub fn bits(self) -> u32 {
        match self {
            Void | Bool | Byte | Ubyte | Char => 8,
            Short | Ushort | Wchar => 16,
            Int | Uint | Dchar => 32,
            _ => 64,
        }
    }

    /// Wraps `value` to this integral type, then extends it to 64 bits as the type's sign says.
    pub fn wrap(self, value: u64) -> u64 {
        match self {
            Bool => u64::from(value != 0),
            Byte => value as i8 as u64,
            Short => value as i16 as u64,
            Int => value as i32 as u64,
            Ubyte | Char => value as u8 as u64,
            Ushort | Wchar => value as u16 as u64,
            Uint | Dchar => value as u32 as u64,
            _ => value,
        }
    }

    /// `.min` and `.max` of an integral type.
    pub fn range(self) -> (i128, i128) {
        match self {
            Bool => (0, 1),
            Dchar => (0, 0x10FFFF),
            _ if self.is_signed_integer() => (-(1 << (self.bits() - 1)), (1 << (self.bits() - 1)) - 1),
            _ => (0, (1 << self.bits()) - 1),
        }
    }
}
