//! Expressions. The tree keeps parentheses, so none are added.

use std::fmt::{Display, Formatter, Result};

use super::literal::write_escaped;
use super::{Commas, Optional, Quoted, QuotedCharacter};
use crate::ast::{
    Argument, BasicType, Expr, ExprKind, Function, FunctionKind, IndexArgument, InterpolatedPart, Is, IsKeyword,
    IsTest, LazyBlock, New, NewTarget, SpecialKeyword, Stmt, StmtKind, StringLiteral, TypeKind, UnaryOp,
};

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self.kind {
            ExprKind::Ident(ident) => ident.fmt(f),
            ExprKind::ModuleIdent(ident) => write!(f, ".{ident}"),
            ExprKind::This => f.write_str("this"),
            ExprKind::Super => f.write_str("super"),
            ExprKind::Null => f.write_str("null"),
            ExprKind::Dollar => f.write_str("$"),
            ExprKind::Bool(value) => value.fmt(f),
            ExprKind::Integer(value, ty @ (BasicType::Char | BasicType::Wchar | BasicType::Dchar)) => {
                QuotedCharacter(value as u32, ty).fmt(f)
            }
            ExprKind::Integer(value, ty) => write!(f, "{value}{}", suffix(ty)),
            ExprKind::Float(digits, ty) => write!(f, "{digits}{}", suffix(ty)),
            ExprKind::String(StringLiteral { bytes, postfix, .. }) => {
                write!(f, "{}{}", Quoted(bytes), postfix.map_or("", suffix))
            }
            ExprKind::Interpolated(parts) => write_interpolated(f, parts),
            ExprKind::Special(keyword) => f.write_str(special_spelling(keyword)),
            ExprKind::Array(elements) => write!(f, "[{}]", Commas(elements)),
            ExprKind::AssocArray(pairs) => {
                write!(
                    f,
                    "[{}]",
                    Commas(&pairs.iter().map(|(key, value)| format!("{key}:{value}")).collect::<Vec<_>>())
                )
            }
            ExprKind::Function(literal) => write_function_literal(f, literal),
            ExprKind::Paren(inner) => write!(f, "({inner})"),
            ExprKind::Type(ty) => match ty.kind {
                TypeKind::Basic(_) | TypeKind::Named(..) | TypeKind::Qualified(..) | TypeKind::Vector(_) => ty.fmt(f),
                _ => write!(f, "({ty})"),
            },
            ExprKind::Member(object, member) => write!(f, "{object}.{member}"),
            ExprKind::Call(callee, args) => write!(f, "{callee}({})", Commas(args)),
            ExprKind::Index(array, args) => write!(f, "{array}[{}]", Commas(args)),
            ExprKind::Unary(op @ (UnaryOp::PostIncrement | UnaryOp::PostDecrement), operand) => {
                write!(f, "{operand}{}", op.spelling())
            }
            ExprKind::Unary(op, operand) => write!(f, "{}{operand}", op.spelling()),
            ExprKind::Binary(op, left, right) => write!(f, "{left} {} {right}", op.spelling()),
            ExprKind::Assign(target, value) => write!(f, "{target} = {value}"),
            ExprKind::OpAssign(op, target, value) => write!(f, "{target} {}= {value}", op.spelling()),
            ExprKind::Conditional(condition, then, otherwise) => write!(f, "{condition} ? {then} : {otherwise}"),
            ExprKind::Comma(left, right) => write!(f, "{left} , {right}"),
            ExprKind::Cast(ty, operand) => write!(f, "cast({ty}){operand}"),
            ExprKind::CastQualifiers(qualifiers, operand) => write!(f, "cast({qualifiers}){operand}"),
            ExprKind::New(new) => write_new(f, new),
            ExprKind::Assert(condition, message) => write!(f, "assert({condition}{})", Optional(", ", message, "")),
            ExprKind::Throw(value) => write!(f, "throw {value}"),
            ExprKind::Mixin(args) => write!(f, "mixin({})", Commas(args)),
            ExprKind::Import(file) => write!(f, "import({file})"),
            ExprKind::Typeid(subject) => write!(f, "typeid({subject})"),
            ExprKind::Is(is) => write_is(f, is),
            ExprKind::Traits(traits) => traits.fmt(f),
            ExprKind::Rvalue(value) => write!(f, "__rvalue({value})"),
        }
    }
}

/// What follows a literal of this type, or a string of these characters.
fn suffix(ty: BasicType) -> &'static str {
    match ty {
        BasicType::Uint => "u",
        BasicType::Long | BasicType::Real => "L",
        BasicType::Ulong => "LU",
        BasicType::Float => "F",
        BasicType::Ifloat => "Fi",
        BasicType::Idouble => "i",
        BasicType::Ireal => "Li",
        BasicType::Char => "c",
        BasicType::Wchar => "w",
        BasicType::Dchar => "d",
        _ => "",
    }
}

fn special_spelling(keyword: SpecialKeyword) -> &'static str {
    match keyword {
        SpecialKeyword::File => "__FILE__",
        SpecialKeyword::FileFullPath => "__FILE_FULL_PATH__",
        SpecialKeyword::Line => "__LINE__",
        SpecialKeyword::Module => "__MODULE__",
        SpecialKeyword::Function => "__FUNCTION__",
        SpecialKeyword::PrettyFunction => "__PRETTY_FUNCTION__",
    }
}

fn write_interpolated(f: &mut Formatter<'_>, parts: &[InterpolatedPart]) -> Result {
    f.write_str("i\"")?;
    parts.iter().try_for_each(|part| match part {
        InterpolatedPart::Text(bytes) => write_escaped(f, bytes),
        InterpolatedPart::Code(_, code) => write!(f, "$({code})"),
    })?;
    f.write_str("\"")
}

/// A body of more than one `return` is left out.
fn write_function_literal(f: &mut Formatter<'_>, literal: &Function) -> Result {
    f.write_str(match literal.kind {
        FunctionKind::FunctionLiteral => "function ",
        FunctionKind::DelegateLiteral => "delegate ",
        _ => "",
    })?;
    write!(f, "{}{}", Optional("", literal.signature.return_type, ""), literal.signature)?;
    match literal.body.and_then(LazyBlock::get).map(|block| block.kind) {
        Some(StmtKind::Block([Stmt { kind: StmtKind::Return(Some(value)), .. }])) => write!(f, " => {value}"),
        Some(StmtKind::Block([])) => f.write_str(" { }"),
        _ => f.write_str(" { ... }"),
    }
}

fn write_new(f: &mut Formatter<'_>, new: &New) -> Result {
    write!(f, "{}new {}", Optional("", new.outer, "."), Optional("(", new.placement, ") "))?;
    let args = Optional("(", (!new.args.is_empty()).then_some(Commas(new.args)), ")");
    match new.target {
        NewTarget::Type(ty) => write!(f, "{ty}{args}"),
        NewTarget::AnonymousClass(class) => write!(f, "class{args} {} {{ ... }}", Commas(class.bases)),
    }
}

fn write_is(f: &mut Formatter<'_>, is: &Is) -> Result {
    write!(f, "is({}{}", is.subject, Optional(" ", is.name, ""))?;
    match is.test {
        IsTest::Exists => Ok(()),
        IsTest::Converts(ty) => write!(f, " : {ty}"),
        IsTest::Equals(ty) => write!(f, " == {ty}"),
        IsTest::Keyword(IsKeyword::Vector) => f.write_str(" == __vector"),
        IsTest::Keyword(IsKeyword::Parameters) => f.write_str(" == __parameters"),
        IsTest::Keyword(IsKeyword::ArgTypes) => f.write_str(" == __argTypes"),
        IsTest::Keyword(keyword) => write!(f, " == {}", format!("{keyword:?}").to_lowercase()),
    }?;
    is.params.iter().try_for_each(|param| write!(f, ", {param}"))?;
    f.write_str(")")
}

impl Display for Argument {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}{}", Optional("", self.name, ": "), self.value)
    }
}

impl Display for IndexArgument {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            IndexArgument::Single(index) => index.fmt(f),
            IndexArgument::Range(lower, upper) => write!(f, "{lower}..{upper}"),
        }
    }
}
