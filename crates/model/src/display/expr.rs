//! Typed expressions as D source. Constants read as ldc2 prints them; the rest serves messages.

use std::borrow::Cow;
use std::fmt::{Display, Formatter, Result};

use martite_syntax::ast::BasicType;
use martite_syntax::print::{Quoted, QuotedCharacter};

use super::write_list;
use crate::{Basic, BinaryOp, Call, Callee, Comparison, Expr, ExprKind, Real, Symbol, Type, UnaryOp, VarFlags};

/// The code units of a string of type `ty`, as UTF-8.
pub fn utf8_text(units: &[u8], ty: Type) -> Cow<'_, [u8]> {
    let text: String = match ty.next().and_then(Type::basic) {
        Some(Basic::Wchar) => char::decode_utf16(units.as_chunks().0.iter().map(|&unit| u16::from_ne_bytes(unit)))
            .map(|decoded| decoded.unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect(),
        Some(Basic::Dchar) => (units.as_chunks().0.iter())
            .map(|&unit| char::from_u32(u32::from_ne_bytes(unit)).unwrap_or(char::REPLACEMENT_CHARACTER))
            .collect(),
        _ => return Cow::Borrowed(units),
    };
    Cow::Owned(text.into_bytes())
}

impl BinaryOp {
    /// That of `^^`, which alone groups from the right.
    const HIGHEST: u8 = 7;

    fn precedence(self) -> u8 {
        [5, 5, 6, 6, 6, 3, 1, 2, 4, 4, 4, Self::HIGHEST][self as usize]
    }
    pub fn spelling(self) -> &'static str {
        ["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>", "^^"][self as usize]
    }
}

impl Comparison {
    pub fn spelling(self) -> &'static str {
        ["==", "!=", "is", "!is", "<", "<=", ">", ">="][self as usize]
    }
}

/// An operand, in parentheses if it has an infix operator.
struct Operand(Expr);

impl Display for Operand {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        use ExprKind::*;
        match self.0.kind {
            Binary(..) | Compare(..) | And(..) | Or(..) | Conditional(_) | Assign(..) | Concat(_) => {
                write!(f, "({})", self.0)
            }
            _ => self.0.fmt(f),
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        use ExprKind::*;
        let ty = self.ty;
        match self.kind {
            Int(bits) => write_integer(f, bits, ty),
            Float(value) => write_float(f, *value, ty.basic().unwrap_or(Basic::Double)),
            Complex([re, im]) => {
                let component = ty.basic().unwrap_or(Basic::Cdouble).component();
                f.write_str("(")?;
                write_float(f, *re, component)?;
                f.write_str("+")?;
                write_float(f, *im, component)?;
                f.write_str("i)")
            }
            Null | NewAssoc => f.write_str("null"),
            String(text)
                if let Some(unit) =
                    ty.next().and_then(Type::basic).filter(|unit| unit.bits() > 8 && !unit.is_character()) =>
            {
                f.write_str("x\"")?;
                let mut digits = text.bytes.chunks(unit.bits() as usize / 8).flat_map(|unit| unit.iter().rev());
                digits.try_for_each(|byte| write!(f, "{byte:02X}"))?;
                f.write_str("\"")
            }
            String(text) => {
                let postfix = match ty.next().and_then(Type::basic) {
                    Some(Basic::Wchar) => "w",
                    Some(Basic::Dchar) => "d",
                    _ => "",
                };
                write!(f, "{}{postfix}", Quoted(&utf8_text(text.bytes, ty)))
            }
            ArrayLiteral(elements) => write_list(f, "[", elements, "]"),
            AssocLiteral(pairs) => write_list(f, "[", pairs.iter().map(|(key, value)| format!("{key}:{value}")), "]"),
            StructLiteral(fields) => {
                let fields = fields.iter().map(|field| field.map(|it| it.to_string()).unwrap_or_default());
                write_list(f, &format!("{}(", ty.aggregate().map_or(ty, |it| it.ty())), fields, ")")
            }
            Tuple(items) => write_list(f, "AliasSeq!(", items, ")"),
            Init => write!(f, "{ty}.init"),
            Object(object) => write!(f, "new {}", object.ty),
            TypeInfo(subject) => write!(f, "typeid({subject})"),
            InitSymbol(aggregate) => write!(f, "__traits(initSymbol, {})", aggregate.ty()),
            FunctionAddress(func) | Delegate { func, .. } | FramePointer(func) => write!(f, "& {}", Symbol::from(func)),
            IsCompileTime => f.write_str("__ctfe"),
            Var(var) if var.is(VarFlags::TEMPORARY) && !self.span.is_none() => f.write_str("(a temporary)"),
            Var(var) | Declare(var, _) => var.name.fmt(f),
            Unresolved((symbol, _)) => symbol.fmt(f),
            Field(base, field) => write!(f, "{}.{}", Operand(base), field.name),
            Deref(pointer) => write!(f, "*{}", Operand(pointer)),
            Index(base, index) if let Some(position) = index.as_int() => write!(f, "{}[{position}]", Operand(base)),
            Index(base, index) | AssocIndex(base, index) | AssocSlot(&(base, index, _)) => {
                write!(f, "{}[{index}]", Operand(base))
            }
            Slice(base, None) => write!(f, "{}[]", Operand(base)),
            Slice(base, Some([lower, upper])) => write!(f, "{}[{lower}..{upper}]", Operand(base)),
            Length(base) => write!(f, "{}.length", Operand(base)),
            DelegateContext(base) => write!(f, "{}.ptr", Operand(base)),
            DelegateFunction(base) => write!(f, "{}.funcptr", Operand(base)),
            AddressOf(place) => write!(f, "&{}", Operand(place)),
            ClassInfoOf(object) => write!(f, "typeid({object})"),
            Cast(operand) => write!(f, "cast({ty}){}", Operand(operand)),
            ArrayFill(operand) | Paint(operand) | Copy(operand) | CheckInvariant(operand) | Comma(_, operand) => {
                operand.fmt(f)
            }
            Move(operand) => write!(f, "__rvalue({operand})"),
            Destroy(operand) => write!(f, "{}.__xdtor()", Operand(operand)),
            Postblit(operand) => write!(f, "{}.__xpostblit()", Operand(operand)),
            Unary(UnaryOp::Negate, operand) => write!(f, "-{}", Operand(operand)),
            Unary(UnaryOp::Complement, operand) => write!(f, "~{}", Operand(operand)),
            Unary(UnaryOp::Not, operand) => write!(f, "!{}", Operand(operand)),
            Unary(UnaryOp::RealPart, operand) => write!(f, "{}.re", Operand(operand)),
            Unary(UnaryOp::ImaginaryPart, operand) => write!(f, "{}.im", Operand(operand)),
            Binary(op, left, right) => {
                let binds_above =
                    |operand: Expr, level| matches!(operand.kind, Binary(inner, ..) if inner.precedence() > level);
                if binds_above(left, op.precedence() - 1) && op.precedence() < BinaryOp::HIGHEST {
                    left.fmt(f)
                } else {
                    Operand(left).fmt(f)
                }?;
                write!(f, " {} ", op.spelling())?;
                if binds_above(right, op.precedence()) { right.fmt(f) } else { Operand(right).fmt(f) }
            }
            Compare(op, left, right) => write_infix(f, left, op.spelling(), right),
            And(left, right) => write_infix(f, left, "&&", right),
            Or(left, right) => write_infix(f, left, "||", right),
            Conditional([test, then, otherwise]) => write!(f, "{test} ? {then} : {otherwise}"),
            Assign(target, value)
            | Construct(target, value)
            | SliceCopy(target, value, _)
            | SliceFill(target, value, _) => {
                write!(f, "{target} = {value}")
            }
            Modify(modify) => write!(f, "{} {}= {}", modify.target, modify.op.spelling(), modify.value),
            SetLength(target, length) => write!(f, "{target}.length = {length}"),
            Append(target, value, _) => write!(f, "{target} ~= {value}"),
            Concat(pieces) => {
                f.write_str(&pieces.iter().map(|it| Operand(it.0).to_string()).collect::<Vec<_>>().join(" ~ "))
            }
            AssocFind(array, key) => write_infix(f, key, "in", array),
            AssocRemove(array, key) => write!(f, "{}.remove({key})", Operand(array)),
            AssocApply(array, body) => write!(f, "{}.opApply({body})", Operand(array)),
            Call(call) => write_call(f, call),
            Constructed(_, call) => write_list(f, &format!("{ty}("), call.arguments, ")"),
            NewClass(_) => write!(f, "new {ty}"),
            NewValue(value, _) => write!(f, "new {}", value.ty),
            NewArray(lengths) => write_list(f, &format!("new {ty}("), lengths, ")"),
            Assert(condition, _) => write!(f, "assert({condition})"),
            Statements(_) => f.write_str("({ ... })"),
            Throw(thrown) => write!(f, "throw {thrown}"),
        }
    }
}

fn write_infix(f: &mut Formatter<'_>, left: Expr, operator: &str, right: Expr) -> Result {
    write!(f, "{} {operator} {}", Operand(left), Operand(right))
}

fn write_call(f: &mut Formatter<'_>, call: &Call) -> Result {
    match call.callee {
        Callee::Direct(func, None) => Symbol::from(func).fmt(f),
        Callee::Direct(func, Some(this)) | Callee::Virtual(func, this) => {
            write!(f, "{}.{}", Operand(this), Symbol::from(func))
        }
        Callee::Indirect(target) => Operand(target).fmt(f),
    }?;
    write_list(f, "(", call.arguments, ")")
}

fn write_integer(f: &mut Formatter<'_>, bits: u64, ty: Type) -> Result {
    if let Some(declaration) = ty.as_enum() {
        if let Some((name, _)) = declaration.integer_members.borrow().iter().find(|member| member.1 == bits) {
            return write!(f, "{}.{name}", declaration.name);
        }
        write!(f, "cast({})", declaration.name)?;
    }
    let signed = bits as i64;
    match ty.basic() {
        Some(Basic::Bool) => (bits != 0).fmt(f),
        Some(Basic::Char) => QuotedCharacter(bits as u32, BasicType::Char).fmt(f),
        Some(Basic::Wchar) => QuotedCharacter(bits as u32, BasicType::Wchar).fmt(f),
        Some(Basic::Dchar) => QuotedCharacter(bits as u32, BasicType::Dchar).fmt(f),
        Some(basic @ (Basic::Byte | Basic::Short)) => write!(f, "cast({}){signed}", basic.keyword()),
        Some(basic @ (Basic::Ubyte | Basic::Ushort)) => write!(f, "cast({}){bits}u", basic.keyword()),
        Some(Basic::Uint) => write!(f, "{bits}u"),
        Some(Basic::Long) => write!(f, "{signed}L"),
        Some(Basic::Ulong) => write!(f, "{bits}LU"),
        Some(_) => signed.fmt(f),
        None => write!(f, "cast({ty}){bits}LU"),
    }
}

fn write_float(f: &mut Formatter<'_>, value: Real, basic: Basic) -> Result {
    let digits = value.to_string();
    let point = if value.is_finite() && !digits.contains(['.', 'e']) { ".0" } else { "" };
    let width = match basic.component() {
        Basic::Float => "F",
        Basic::Real => "L",
        _ => "",
    };
    write!(f, "{digits}{point}{width}{}", if basic.is_imaginary() { "i" } else { "" })
}
