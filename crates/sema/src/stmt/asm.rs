//! Inline assembly.

use super::body_of;
use crate::prelude::*;

impl Sema {
    pub(super) fn check_asm(&mut self, scope: Scope, span: Span, syntax: &'static ast::Asm) -> Checked<Stmt> {
        if !qualifiers_of(syntax.storage).is_empty() {
            fail!(self, span, "bad-asm", "an `asm` statement cannot be `const`, `immutable`, `shared` or `inout`");
        }
        let promised = storage_of(syntax.storage);
        if !promised.intersects(Storage::SAFE | Storage::TRUSTED) {
            self.unsafe_operation(scope, span, "inline assembly that is not marked `@trusted`")?;
        }
        let body = body_of(scope);
        body.has_asm.set(true);
        if !scope.is(ScopeFlags::DEBUG) {
            let host = body.host().func;
            if (host.signature().attributes - host.inferred.get() - promised)
                .intersects(Storage::PURE | Storage::NOTHROW | Storage::NOGC)
                && !scope.module.is_runtime.get()
            {
                fail!(
                    self,
                    span,
                    "asm-breaks-attributes",
                    "this `asm` must state the attributes that `{}` has",
                    host.name
                );
            }
            let violated = &self.func_state(body.func).violated;
            violated.set(violated.get() | (Storage::PURE | Storage::NOTHROW | Storage::NOGC).difference(promised));
        }
        if !syntax.instructions.iter().all(|instruction| matches!(instruction, ast::AsmInstruction::Gcc(_))) {
            return self.check_intel_asm(scope, span, syntax.instructions);
        }
        let mut out = Vec::new();
        for instruction in syntax.instructions {
            if let ast::AsmInstruction::Gcc(instruction) = instruction {
                out.push(self.check_gcc_asm(scope, instruction)?);
            }
        }
        Ok(self.block(span, &out))
    }

    fn check_gcc_asm(&mut self, scope: Scope, syntax: &'static ast::GccAsm) -> Checked<Stmt> {
        if !syntax.labels.is_empty() {
            fail!(self, syntax.span, "unsupported", "inline assembly that jumps to labels is not supported");
        }
        let template = self.asm_text(scope, syntax.template)?;
        let (outputs, inputs) = (self.asm_operands(scope, syntax.outputs)?, self.asm_operands(scope, syntax.inputs)?);
        if let Some(output) = outputs.iter().find(|output| !output.value.is_lvalue()) {
            fail!(
                self,
                output.value.span,
                "not-an-lvalue",
                "`{}` cannot be an output, because it is not an lvalue",
                output.value
            );
        }
        let clobbers =
            syntax.clobbers.iter().map(|clobber| self.asm_text(scope, clobber)).collect::<Checked<Vec<_>>>()?;
        let checked = Asm::Gcc { template, outputs, inputs, clobbers: self.m.slice(&clobbers) };
        Ok(self.m.stmt(syntax.span, StmtKind::Asm(self.m.alloc(checked))))
    }

    fn asm_operands(&mut self, scope: Scope, operands: &'static [ast::AsmOperand]) -> Checked<&'static [AsmOperand]> {
        let checked = operands.iter().map(|operand| {
            let constraint = self.asm_text(scope, operand.constraint)?;
            Ok(AsmOperand { name: operand.name, constraint, value: self.check_expr(scope, operand.value)? })
        });
        let checked = checked.collect::<Checked<Vec<_>>>()?;
        Ok(self.m.slice(&checked))
    }

    fn asm_text(&mut self, scope: Scope, syntax: &'static ast::Expr) -> Checked<&'static str> {
        let operand = self.check_operand(scope.with(ScopeFlags::COMPILE_TIME), syntax)?;
        self.evaluate_text(scope, syntax.span, operand).map(|text| self.m.text(&text))
    }
}
