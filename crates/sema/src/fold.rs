//! Constant folding: the operations that are too simple to need the VM.

use std::cmp::Ordering;

use crate::convert::{code_unit, integer_value, unit_size};
use crate::prelude::*;

/// Whether the tree is a finished compile-time value.
pub(crate) fn is_constant(expr: Expr) -> bool {
    use ExprKind::*;
    match expr.kind {
        Int(_) | Float(_) | Complex(_) | Null | String(_) | Init | Object(_) | TypeInfo(_) | FunctionAddress(_) => true,
        ArrayLiteral(elements) => elements.iter().copied().all(is_constant),
        ArrayFill(element) => is_constant(element),
        // Only evaluation can tell whether keys repeat.
        AssocLiteral(pairs) => pairs.len() < 2 && pairs.iter().all(|pair| is_constant(pair.0) && is_constant(pair.1)),
        StructLiteral(fields) => fields.iter().flatten().copied().all(is_constant),
        Delegate { func, this: None, .. } => !matches!(func.context.get(), Context::This(_)),
        Cast(operand) => expr.ty.pointee().is_some() && operand.ty.pointee().is_some() && is_constant(operand),
        AddressOf(place) => is_static_place(place),
        Slice(base, bounds) => {
            base.ty.array_length().is_some()
                && is_static_place(base)
                && bounds.into_iter().flatten().copied().all(is_constant)
        }
        _ => false,
    }
}

fn is_static_place(place: Expr) -> bool {
    match place.kind {
        ExprKind::Var(var) => var.kind == VarKind::Global && !var.is_thread_local() && !var.is_reference(),
        ExprKind::Field(base, _) => base.ty.as_struct().is_some() && is_static_place(base),
        ExprKind::Index(base, index) => base.ty.array_length().is_some() && is_static_place(base) && is_constant(index),
        _ => false,
    }
}

impl Sema {
    /// Folds one node whose operands are folded already, or gives it back.
    pub(crate) fn fold(&mut self, expr: Expr) -> Expr {
        let ty = expr.ty;
        let kind = match expr.kind {
            ExprKind::Cast(operand) => self.fold_cast(operand, ty),
            ExprKind::Paint(Expr(&ExprData { kind: kind @ ExprKind::Float(_), .. })) => Some(kind),
            ExprKind::Paint(operand) if is_constant(operand) => return self.coerce(operand, ty),
            ExprKind::Unary(op, operand) => self.fold_unary(op, operand, ty),
            ExprKind::Binary(op, left, right) => self.fold_binary(op, left, right, ty),
            ExprKind::Compare(op, left, right) if ty.is(Basic::Bool) => {
                fold_comparison(op, left, right).map(|it| ExprKind::Int(it.into()))
            }
            ExprKind::And(left, right) | ExprKind::Or(left, right) if right.ty == ty => {
                let is_decided = |value: u64| (value == 0) == matches!(expr.kind, ExprKind::And(..));
                match left.as_int() {
                    Some(value) if is_decided(value) => Some(ExprKind::Int(value)),
                    Some(_) if !right.is_lvalue() => return right,
                    _ => None,
                }
            }
            ExprKind::Conditional([test, then, otherwise]) if let Some(value) = test.as_int() => {
                let branch = if value != 0 { *then } else { *otherwise };
                if branch.is_lvalue() == expr.is_lvalue() {
                    return self.coerce(branch, ty);
                }
                // The other branch has been checked as code that never runs.
                Some(ExprKind::Cast(branch)).filter(|_| ty.array_length().is_none()).or(Some(ExprKind::Move(branch)))
            }
            ExprKind::Length(array) => literal_length(array).map(ExprKind::Int),
            ExprKind::Index(array, index) if let Some(index) = index.as_int() => match array.kind {
                ExprKind::String(text) if array.ty.element().is_some_and(|it| !it.is_mutable()) => {
                    code_unit(text, array.ty, index as usize)
                        .zip(ty.basic())
                        .map(|(unit, basic)| ExprKind::Int(basic.wrap(unit)))
                }
                _ => None,
            },
            ExprKind::Slice(array, bounds) => self.fold_slice(array, bounds),
            ExprKind::Concat(pieces) => self.fold_concat(pieces, ty),
            _ => None,
        };
        kind.map_or(expr, |kind| self.m.expr(expr.span, ty, kind))
    }

    /// A call of one of LLVM's mathematical intrinsics on constants.
    pub(crate) fn fold_intrinsic(&self, func: Func, arguments: &[Expr]) -> Option<ExprKind> {
        let ("LDC_intrinsic", name) = func.extras().ldc_pragma? else { return None };
        let function = RealFunction::named(name.split('.').nth(1)?, arguments.len())?;
        let constant = |argument: &Expr| if let ExprKind::Float(&value) = argument.kind { Some(value) } else { None };
        let values = arguments.iter().map(constant).collect::<Option<SmallVec<[Real; 3]>>>()?;
        func.signature().result.is_floating().then(|| self.float(function.apply(|index| values[index])))
    }

    fn float(&self, value: Real) -> ExprKind {
        ExprKind::Float(self.m.alloc(value))
    }

    fn fold_cast(&mut self, operand: Expr, ty: Type) -> Option<ExprKind> {
        let Some(to) = ty.basic().filter(|&basic| basic != Basic::Void) else {
            return operand
                .as_int()
                .filter(|_| ty.pointee().is_some())
                .map(|bits| if bits == 0 { ExprKind::Null } else { ExprKind::Int(bits) });
        };
        let [real, imaginary] = match operand.kind {
            ExprKind::Int(bits) if to.is_integral() => return Some(ExprKind::Int(to.wrap(bits))),
            ExprKind::Null if to.is_integral() => return Some(ExprKind::Int(0)),
            ExprKind::FunctionAddress(func) if func.extras().is_weak() => return None,
            ExprKind::String(_) | ExprKind::FunctionAddress(_) if to == Basic::Bool => return Some(ExprKind::Int(1)),
            ExprKind::Int(bits) if integer_value(bits, operand.ty) < 0 => [Real::from_i64(bits as i64), Real::ZERO],
            ExprKind::Int(bits) => [Real::from_u64(bits), Real::ZERO],
            ExprKind::Float(&value) if operand.ty.basic()?.is_imaginary() => [Real::ZERO, value],
            ExprKind::Float(&value) => [value, Real::ZERO],
            ExprKind::Complex(&parts) => parts,
            _ => return None,
        };
        Some(match to {
            Basic::Bool => ExprKind::Int((!real.is_zero() || !imaginary.is_zero()).into()),
            Basic::Ulong => ExprKind::Int(real.to_u64()),
            _ if to.is_integral() => ExprKind::Int(to.wrap(real.to_i64() as u64)),
            _ if to.is_complex() => ExprKind::Complex(self.m.alloc([real, imaginary])),
            _ => self.float(if to.is_imaginary() { imaginary } else { real }),
        })
    }

    fn fold_unary(&mut self, op: UnaryOp, operand: Expr, ty: Type) -> Option<ExprKind> {
        Some(match (op, operand.kind) {
            (UnaryOp::Negate, ExprKind::Int(bits)) => ExprKind::Int(ty.basic()?.wrap(bits.wrapping_neg())),
            (UnaryOp::Complement, ExprKind::Int(bits)) => ExprKind::Int(ty.basic()?.wrap(!bits)),
            (UnaryOp::Not, ExprKind::Int(bits)) => ExprKind::Int((bits == 0).into()),
            (UnaryOp::Negate, ExprKind::Float(&value)) => self.float(-value),
            (UnaryOp::Negate, ExprKind::Complex(parts)) => ExprKind::Complex(self.m.alloc(parts.map(|part| -part))),
            (UnaryOp::RealPart, ExprKind::Complex([part, _]))
            | (UnaryOp::ImaginaryPart, ExprKind::Complex([_, part])) => ExprKind::Float(part),
            _ => return None,
        })
    }

    fn fold_binary(&mut self, op: BinaryOp, left: Expr, right: Expr, ty: Type) -> Option<ExprKind> {
        match (left.kind, right.kind) {
            (ExprKind::Int(first), ExprKind::Int(second)) if left.ty.is_integral() => {
                fold_integers(op, first, second, ty.basic()?).map(ExprKind::Int)
            }
            (ExprKind::Float(&first), ExprKind::Float(&second)) => {
                let is_imaginary = |expr: Expr| expr.ty.basic().is_some_and(Basic::is_imaginary);
                if ty.basic()?.is_complex() {
                    let second = if op == BinaryOp::Subtract { -second } else { second };
                    let parts = if is_imaginary(left) { [second, first] } else { [first, second] };
                    return matches!(op, BinaryOp::Add | BinaryOp::Subtract)
                        .then(|| ExprKind::Complex(self.m.alloc(parts)));
                }
                Some(self.float(match op {
                    BinaryOp::Add => first + second,
                    BinaryOp::Subtract => first - second,
                    BinaryOp::Multiply if is_imaginary(left) && is_imaginary(right) => -(first * second),
                    BinaryOp::Multiply => first * second,
                    BinaryOp::Divide if !is_imaginary(left) && is_imaginary(right) => -(first / second),
                    BinaryOp::Divide => first / second,
                    BinaryOp::Remainder => first % second,
                    _ => return None,
                }))
            }
            _ => None,
        }
    }

    fn fold_slice(&mut self, array: Expr, bounds: Option<&[Expr; 2]>) -> Option<ExprKind> {
        if let (ExprKind::ArrayLiteral(elements), Some([lower, upper])) = (array.kind, bounds)
            && array.ty.is_slice()
        {
            let range = lower.as_int()? as usize..upper.as_int()? as usize;
            return elements.get(range).filter(|_| is_constant(array)).map(ExprKind::ArrayLiteral);
        }
        let ExprKind::String(text) = array.kind else { return None };
        array.ty.is_slice().then_some(())?;
        let Some([lower, upper]) = bounds else { return Some(array.kind) };
        let offset = |bound: &Expr| usize::try_from(bound.as_int()?).ok()?.checked_mul(unit_size(array.ty));
        let bytes = text.bytes.get(offset(lower)?..offset(upper)?)?;
        Some(ExprKind::String(self.m.alloc(Text { bytes, is_committed: text.is_committed, is_hex: false })))
    }

    fn fold_concat(&mut self, pieces: &[(Expr, Piece)], ty: Type) -> Option<ExprKind> {
        ty.element().filter(|element| element.is_character() && !element.is_mutable())?;
        let (mut bytes, mut is_committed, size) = (Vec::new(), false, unit_size(ty));
        for &(piece, kind) in pieces {
            match (piece.kind, kind) {
                (ExprKind::String(text), Piece::Slice) if piece.ty.is_slice() && unit_size(piece.ty) == size => {
                    bytes.extend_from_slice(text.bytes);
                    is_committed |= text.is_committed;
                }
                (ExprKind::Null, Piece::Slice) => {}
                (ExprKind::Int(unit), Piece::Element) => bytes.extend_from_slice(&unit.to_le_bytes()[..size]),
                _ => return None,
            }
        }
        (bytes.len() as u64 <= martite_model::LONGEST_TEXT)
            .then(|| ExprKind::String(self.m.alloc(Text { bytes: self.m.slice(&bytes), is_committed, is_hex: false })))
    }
}

fn literal_length(array: Expr) -> Option<u64> {
    match array.kind {
        ExprKind::Null => Some(0),
        ExprKind::String(text) => array.ty.array_length().or(Some((text.bytes.len() / unit_size(array.ty)) as u64)),
        ExprKind::ArrayLiteral(elements) if is_constant(array) => Some(elements.len() as u64),
        _ => None,
    }
}

fn fold_integers(op: BinaryOp, left: u64, right: u64, ty: Basic) -> Option<u64> {
    let is_signed = ty.is_signed_integer();
    let count = (right < u64::from(ty.bits())).then_some(right as u32);
    Some(ty.wrap(match op {
        BinaryOp::Add => left.wrapping_add(right),
        BinaryOp::Subtract => left.wrapping_sub(right),
        BinaryOp::Multiply => left.wrapping_mul(right),
        BinaryOp::Divide | BinaryOp::Remainder
            if is_signed && i128::from(left as i64) == ty.range().0 && right == u64::MAX =>
        {
            return None;
        }
        BinaryOp::Divide if is_signed => (left as i64).checked_div(right as i64)? as u64,
        BinaryOp::Remainder if is_signed => (left as i64).checked_rem(right as i64)? as u64,
        BinaryOp::Divide => left.checked_div(right)?,
        BinaryOp::Remainder => left.checked_rem(right)?,
        BinaryOp::Power => return None,
        BinaryOp::And => left & right,
        BinaryOp::Or => left | right,
        BinaryOp::Xor => left ^ right,
        BinaryOp::ShiftLeft => left << count?,
        BinaryOp::ShiftRight if is_signed => (left as i64 >> count?) as u64,
        BinaryOp::ShiftRight | BinaryOp::UnsignedShiftRight => (left & u64::MAX >> (64 - ty.bits())) >> count?,
    }))
}

fn fold_comparison(op: Comparison, left: Expr, right: Expr) -> Option<bool> {
    let is_identity = matches!(op, Comparison::Identical | Comparison::NotIdentical);
    let order = match (left.kind, right.kind) {
        (ExprKind::Int(first), ExprKind::Int(second)) => {
            Some(integer_value(first, left.ty).cmp(&integer_value(second, left.ty)))
        }
        (ExprKind::Float(first), ExprKind::Float(second)) if !is_identity => first.compare(*second),
        (ExprKind::Null, ExprKind::Null) => Some(Ordering::Equal),
        (ExprKind::String(first), ExprKind::String(second))
            if !is_identity && left.ty.is_slice() && unit_size(left.ty) == 1 =>
        {
            Some(first.bytes.cmp(second.bytes))
        }
        _ => return None,
    };
    Some(match op {
        Comparison::Equal | Comparison::Identical => order == Some(Ordering::Equal),
        Comparison::NotEqual | Comparison::NotIdentical => order != Some(Ordering::Equal),
        Comparison::Less => order == Some(Ordering::Less),
        Comparison::LessOrEqual => order.is_some_and(Ordering::is_le),
        Comparison::Greater => order == Some(Ordering::Greater),
        Comparison::GreaterOrEqual => order.is_some_and(Ordering::is_ge),
    })
}
