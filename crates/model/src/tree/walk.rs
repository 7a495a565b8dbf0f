//! The operands of an expression, and the parts of a statement.

use crate::{Allocation, Call, Callee, Expr, ExprKind, Stmt, StmtKind};

impl Expr {
    /// Calls `visit` on each direct operand, left to right. It does not enter an [`Object`](crate::Object).
    pub fn for_each_operand(self, visit: &mut dyn FnMut(Expr)) {
        use ExprKind::*;
        match self.kind {
            Int(_) | Float(_) | Complex(_) | Null | String(_) | Init | Object(_) | TypeInfo(_) | InitSymbol(_)
            | FunctionAddress(_) | FramePointer(_) | IsCompileTime | Var(_) | NewAssoc => {}
            ArrayFill(operand)
            | Field(operand, _)
            | Deref(operand)
            | Length(operand)
            | DelegateContext(operand)
            | DelegateFunction(operand)
            | AddressOf(operand)
            | ClassInfoOf(operand)
            | Cast(operand)
            | Paint(operand)
            | Copy(operand)
            | Move(operand)
            | Destroy(operand)
            | Postblit(operand)
            | Unary(_, operand)
            | Declare(_, operand)
            | CheckInvariant(operand)
            | Throw(operand) => visit(operand),
            Index(left, right)
            | Binary(_, left, right)
            | Compare(_, left, right)
            | And(left, right)
            | Or(left, right)
            | Comma(left, right)
            | Assign(left, right)
            | Construct(left, right)
            | SliceCopy(left, right, _)
            | SliceFill(left, right, _)
            | SetLength(left, right)
            | Append(left, right, _)
            | AssocIndex(left, right)
            | AssocFind(left, right)
            | AssocRemove(left, right)
            | AssocApply(left, right)
            | AssocSlot(&(left, right, _)) => {
                visit(left);
                visit(right);
            }
            ArrayLiteral(operands) | NewArray(operands) | Tuple(operands) => operands.iter().copied().for_each(visit),
            Conditional(operands) => operands.iter().copied().for_each(visit),
            AssocLiteral(pairs) => pairs.iter().flat_map(|&(key, value)| [key, value]).for_each(visit),
            StructLiteral(fields) => fields.iter().flatten().copied().for_each(visit),
            Concat(pieces) => pieces.iter().map(|piece| piece.0).for_each(visit),
            Delegate { this, .. } | Unresolved(&(_, this)) => this.into_iter().for_each(visit),
            Slice(base, bounds) => [base].iter().chain(bounds.into_iter().flatten()).copied().for_each(visit),
            Assert(first, second) | NewValue(first, second) => [first].into_iter().chain(second).for_each(visit),
            Statements(block) => block.for_each_expr(visit),
            Modify(modify) => [modify.target, modify.value].into_iter().for_each(visit),
            Call(call) => visit_call(call, visit),
            Constructed(initial, call) => {
                visit(initial);
                visit_call(call, visit);
            }
            NewClass(new) => {
                if let Allocation::At(address) = new.place {
                    visit(address);
                }
                new.contexts.iter().for_each(|context| visit(context.1));
                new.constructor.into_iter().for_each(|call| visit_call(call, visit));
            }
        }
    }

    /// Whether `test` holds for it or for anything inside it.
    pub fn any(self, test: &mut dyn FnMut(Expr) -> bool) -> bool {
        let mut found = test(self);
        self.for_each_operand(&mut |operand| found = found || operand.any(test));
        found
    }
}

fn visit_call(call: &Call, visit: &mut dyn FnMut(Expr)) {
    match call.callee {
        Callee::Direct(_, None) => {}
        Callee::Direct(_, Some(operand)) | Callee::Virtual(_, operand) | Callee::Indirect(operand) => visit(operand),
    }
    call.arguments.iter().copied().for_each(visit);
}

#[derive(Clone, Copy)]
pub enum Part {
    Stmt(Stmt),
    Expr(Expr),
}

impl Stmt {
    pub fn for_each_expr(self, visit: &mut dyn FnMut(Expr)) {
        self.for_each_part(&mut |part| match part {
            Part::Stmt(stmt) => stmt.for_each_expr(visit),
            Part::Expr(expr) => visit(expr),
        });
    }

    /// Calls `visit` on each statement and expression directly inside it, in the order of the source.
    pub fn for_each_part(self, visit: &mut dyn FnMut(Part)) {
        use StmtKind::*;
        match self.kind {
            Block(stmts) | Sequence(stmts) => stmts.iter().copied().map(Part::Stmt).for_each(visit),
            Expr(expr) | Declare(_, Some(expr)) | Return(Some(expr)) => visit(Part::Expr(expr)),
            If(condition, then, otherwise) => {
                visit(Part::Expr(condition));
                [then].into_iter().chain(otherwise).map(Part::Stmt).for_each(visit);
            }
            Loop(repeat) => {
                let head = repeat.condition.into_iter().chain(repeat.step).map(Part::Expr);
                head.chain([Part::Stmt(repeat.body)]).for_each(visit);
            }
            Switch(switch) => [Part::Expr(switch.value), Part::Stmt(switch.body)].into_iter().for_each(visit),
            Guard(_, inner) | Contract(_, inner) => visit(Part::Stmt(inner)),
            Try(body, catches) => {
                [body].into_iter().chain(catches.iter().map(|catch| catch.body)).map(Part::Stmt).for_each(visit)
            }
            Finally(body, cleanup) => [body, cleanup].map(Part::Stmt).into_iter().for_each(visit),
            Declare(_, None) | Return(None) | Label(_) | Goto(_) | SwitchError | Asm(_) => {}
        }
    }
}
