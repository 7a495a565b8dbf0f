//! Assignment, construction in a place, and `op=`.

use martite_ir::{Address, Handling, Value, is_static_data};
use martite_model::{Checked, Expr, ExprKind, Modify};

use crate::builder::{Lowerer, form_of};
use crate::place::Place;

/// A right-hand side that has been evaluated.
#[derive(Clone, Copy)]
pub(crate) enum Source {
    Nothing,
    Value(Value),
    /// The bits here move to the target.
    Bits(Address),
}

impl Lowerer<'_> {
    /// Evaluates a target, then `operand`; but the other way round if the target inserts a key, so that an operand that
    /// throws inserts nothing, and one that reads the array does not see the new key.
    pub(crate) fn target_and<T>(
        &mut self,
        target: Expr,
        operand: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<(Place, T)> {
        if inserts_key(target) {
            let operand = operand(self)?;
            Ok((self.place(target)?, operand))
        } else {
            Ok((self.place(target)?, operand(self)?))
        }
    }

    /// Takes the value of `expr` as it is now. Nothing will destroy it here.
    pub(crate) fn take(&mut self, expr: Expr) -> Checked<Source> {
        Ok(match Handling::of(expr.ty) {
            Handling::Nothing => self.effect(expr).map(|()| Source::Nothing)?,
            Handling::Direct(_) => Source::Value(self.value(expr)?),
            Handling::Memory => {
                let slot = self.slot_for(expr.ty, None)?;
                self.build(expr, slot)?;
                Source::Bits(slot)
            }
        })
    }

    pub(crate) fn put(&mut self, place: Place, source: Source, of: Expr) -> Checked<()> {
        match source {
            Source::Nothing => {}
            Source::Value(value) => self.write(place, value),
            Source::Bits(from) => self.copy_bits(place.address, from, of.ty)?,
        }
        Ok(())
    }

    pub(crate) fn assign(&mut self, target: Expr, value: Expr) -> Checked<Place> {
        if is_static_data(value) {
            return self.construct(target, value);
        }
        let is_copied_directly =
            Handling::of(value.ty) == Handling::Memory && value.is_lvalue() && !inserts_key(target);
        let (place, source) = self.target_and(target, |cx| {
            if is_copied_directly { cx.address(value).map(Source::Bits) } else { cx.take(value) }
        })?;
        self.put(place, source, value)?;
        Ok(place)
    }

    pub(crate) fn construct(&mut self, target: Expr, value: Expr) -> Checked<Place> {
        if (inserts_key(target) || reads_field(value, target)) && !is_static_data(value) {
            return self.assign(target, value);
        }
        let place = self.place(target)?;
        self.build_at(value, place)?;
        Ok(place)
    }

    pub(crate) fn modify(&mut self, modify: &Modify) -> Checked<Place> {
        let (place, operand) = self.target_and(modify.target, |cx| cx.number(modify.value))?;
        self.update(modify, place, operand)?;
        Ok(place)
    }

    pub(crate) fn modify_place(&mut self, modify: &Modify, place: Place) -> Checked<()> {
        let operand = self.number(modify.value)?;
        self.update(modify, place, operand)
    }

    pub(crate) fn postfix_value(&mut self, modify: &Modify) -> Checked<Value> {
        let place = self.place(modify.target)?;
        let old = self.read(place, form_of(modify.target.ty));
        self.modify_place(modify, place)?;
        Ok(old)
    }

    fn update(&mut self, modify: &Modify, place: Place, operand: crate::arithmetic::Number) -> Checked<()> {
        let ty = modify.target.ty;
        let old = self.read_number(place, ty)?;
        let new = self.combine(modify.op, (old, ty), operand, modify.operand_type)?;
        self.write_number(place, new, ty)
    }
}

/// Whether `value` uses the field that it is about to initialise, and so cannot be built there.
fn reads_field(value: Expr, target: Expr) -> bool {
    let ExprKind::Field(_, field) = target.kind else { return false };
    value.any(&mut |part| matches!(part.kind, ExprKind::Field(_, other) if other == field))
        && !matches!(value.kind, ExprKind::Copy(_))
}

fn inserts_key(target: Expr) -> bool {
    use ExprKind::*;
    match target.kind {
        AssocSlot(_) => true,
        Field(base, _) | Index(base, _) | Paint(base) | Cast(base) => inserts_key(base),
        _ => false,
    }
}
