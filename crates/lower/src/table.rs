//! Reading from a constant array literal, such as `enum` tables give, without building the array each time.

use martite_ir::{Form, Op, Value};
use martite_model::{Checked, Expr, ExprKind, Qualifiers};

use crate::builder::{Elements, Lowerer, element_of, is_in_memory};

/// The constant literal that holds the place, if one does.
pub(crate) fn table_under(mut place: Expr) -> Option<Expr> {
    loop {
        place = match place.kind {
            ExprKind::Index(table, _) if let ExprKind::ArrayLiteral(values @ [_, ..]) = table.kind => {
                let is_array = table.ty.element().is_some_and(|element| !element.is_void());
                return (is_array && values.iter().copied().all(is_spelled_out)).then_some(table);
            }
            ExprKind::Index(base, _) | ExprKind::Field(base, _) if is_in_memory(base.ty) => base,
            _ => return None,
        };
    }
}

/// Whether it leads to nothing that can change. A default value might.
fn is_spelled_out(constant: Expr) -> bool {
    match constant.kind {
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Null | ExprKind::String(_) => true,
        ExprKind::ArrayLiteral(values) => is_in_memory(constant.ty) && values.iter().copied().all(is_spelled_out),
        ExprKind::StructLiteral(fields) => {
            let is_static = constant.ty.as_struct().is_some_and(|it| it.context.get() == martite_model::Context::None);
            is_static && fields.iter().flatten().copied().all(is_spelled_out)
        }
        _ => false,
    }
}

impl Lowerer<'_> {
    pub(crate) fn read_from_table(&mut self, place: Expr, table: Expr, form: Form) -> Checked<Value> {
        // Elements with destructors are still made, so that those run.
        let shared = (!self.needs_destruction(element_of(table.ty))?).then_some(table);
        let outer = std::mem::replace(&mut self.read_table, shared);
        let place = self.place(place);
        self.read_table = outer;
        Ok(self.read(place?, form))
    }

    pub(crate) fn table_elements(&mut self, table: Expr) -> Elements {
        let ExprKind::ArrayLiteral(values) = table.kind else { unreachable!("a table is a literal") };
        let ty = self.model.slice_of(self.model.qualify(element_of(table.ty), Qualifiers::IMMUTABLE));
        let slice = self.compute(Form::Slice, Op::Constant(self.model.expr(table.span, ty, table.kind)));
        Elements { length: self.size(values.len() as u64), ..self.split_slice(slice) }
    }
}
