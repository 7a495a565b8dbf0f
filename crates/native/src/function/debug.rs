//! Describes a function to a debugger: its scopes, and where each variable is.

use martite_ir::{self as ir, Op, Origin, enclosing_function};
use martite_machine::{Position, Scope, Source, Value, ValueKind, Variable};
use martite_model::{Checked, Context, Func, Span, Var, VarFlags, VarKind};
use smallvec::{SmallVec, smallvec};

use super::Translator;
use crate::DebugInfo;
use crate::debug::name_in_module;

type Path = SmallVec<[u32; 4]>;

/// What is gathered while the function is translated.
pub(super) struct Description {
    /// The file that positions refer to.
    pub file: &'static str,
    has_variables: bool,
    /// Each with the statement in which it can be seen.
    variables: Vec<(Variable, Span)>,
}

/// Whether the instruction can be part of receiving the parameters, which a debugger steps over.
pub(super) fn is_prologue(op: &Op) -> bool {
    matches!(
        op,
        Op::Store(..) | Op::Copy { .. } | Op::Offset(_) | Op::Load(_) | Op::OpenFrame { .. } | Op::Captured { .. }
    )
}

fn is_shown(var: Var) -> bool {
    !var.is(VarFlags::TEMPORARY) && !var.name.as_str().is_empty() && !var.name.as_str().starts_with("__")
}

impl Translator<'_, '_> {
    /// Follows the receiving of parameters.
    pub(super) fn start_description(&mut self) -> Checked<()> {
        let location = self.emitter.written_location(self.func.span);
        if location.line == 0 {
            return Ok(());
        }
        let (signature, has_variables) =
            (self.func.signature(), self.emitter.settings.debug_info == Some(DebugInfo::Full) && !self.is_naked);
        let has_result = !self.builder.function.signature.results.is_empty() || self.source.result_address.is_some();
        let result = (has_result && has_variables)
            .then(|| self.emitter.passed_type_id(signature.result, signature.returns_ref()))
            .transpose()?;
        let descriptions = &mut self.emitter.memo.descriptions;
        self.builder.function.source = Some(Source {
            name: name_in_module(self.func.into()),
            module: descriptions.module_of(self.func.into()),
            file: descriptions.file(location.file, self.emitter.model.options),
            line: location.line,
            result,
            scopes: vec![Scope::default()],
            variables: Vec::new(),
        });
        self.description = Some(Description { file: location.file, has_variables, variables: Vec::new() });
        if !has_variables {
            return Ok(());
        }
        for &ir::Declared { var, address, scope } in &self.source.variables {
            if let (Some(address), true) = (address, is_shown(var)) {
                let address = self.scalar(address)?;
                let (slot, path) = self.anchor(address);
                self.add_variable(var, scope, slot, path)?;
            }
        }
        self.describe_outer_variables()
    }

    fn describes_variables(&self) -> bool {
        self.description.as_ref().is_some_and(|description| description.has_variables)
    }

    /// A debugger expects to find variables in memory.
    pub(super) fn mark_shown_slots(&self, is_forwarded: &mut [bool]) {
        for declared in self.source.variables.iter().filter(|it| self.describes_variables() && is_shown(it.var)) {
            if let Some(Origin::Slot(slot)) = declared.address.map(|address| self.source.origin(address)) {
                is_forwarded[slot.0 as usize] = false;
            }
        }
    }

    /// A slot, and the path from it to what `pointer` points at.
    fn anchor(&mut self, pointer: Value) -> (Value, Path) {
        match self.builder.function.kind_of(pointer) {
            ValueKind::Slot { .. } => (pointer, smallvec![0]),
            _ => (self.spill(pointer.into()), smallvec![0, 0]),
        }
    }

    fn add_variable(&mut self, var: Var, scope: Span, slot: Value, path: Path) -> Checked<()> {
        let (line, ty) = (self.emitter.written_location(var.span).line, self.emitter.variable_type_id(var)?);
        let is_parameter = var.kind == VarKind::Parameter
            && self.source.variables.iter().take_while(|it| it.scope.is_none()).any(|it| it.var == var);
        if let Some(description) = self.description.as_mut().filter(|_| path.len() <= Variable::LONGEST_PATH) {
            description
                .variables
                .push((Variable { name: var.name.as_str(), line, ty, scope: 0, is_parameter, slot, path }, scope));
        }
        Ok(())
    }

    /// `path` leads to the frame of `owner`.
    fn add_captured(&mut self, var: Var, scope: Span, owner: Func, slot: Value, mut path: Path) -> Checked<()> {
        let Some((offset, holds_address)) = self.emitter.frame_layout(owner)?.find(var) else { return Ok(()) };
        *path.last_mut().expect("a path is never empty") += offset as u32;
        path.extend(holds_address.then_some(0));
        self.add_variable(var, scope, slot, path)
    }

    /// The function's own variables that nested code uses.
    pub(super) fn describe_frame(&mut self, frame: Value) -> Checked<()> {
        if self.describes_variables() {
            let (slot, path) = self.anchor(frame);
            for declared in self.source.variables.iter().filter(|it| it.var.is(VarFlags::CAPTURED) && is_shown(it.var))
            {
                if declared.address.is_none() {
                    self.add_captured(declared.var, declared.scope, self.func, slot, path.clone())?;
                }
            }
        }
        Ok(())
    }

    /// The variables of enclosing functions that this one uses.
    fn describe_outer_variables(&mut self) -> Checked<()> {
        let (Some(context), Some(inner)) = (self.source.context, enclosing_function(self.func)) else { return Ok(()) };
        let instructions = self.source.blocks.iter().flat_map(|block| &block.instructions);
        let mut used: Vec<(Var, Func)> = instructions
            .filter_map(|it| if let Op::Captured { owner, var, .. } = it.op { Some((var, owner)) } else { None })
            .filter(|&(var, owner)| owner != self.func && is_shown(var))
            .collect();
        used.sort_by_key(|(var, _)| var.id);
        used.dedup();
        if used.is_empty() {
            return Ok(());
        }
        let context = self.scalar(context)?;
        let (slot, mut to_frame) = self.anchor(context);
        let mut context = self.func.context.get();
        while let Context::This(aggregate) = context {
            let holder = aggregate.lineage().find(|it| it.context.get() != Context::None).unwrap_or(aggregate);
            let Some(field) = self.emitter.checker.layout(holder)?.context_field else { return Ok(()) };
            to_frame.insert(to_frame.len() - 1, field.offset.get() as u32);
            context = holder.context.get();
        }
        for (var, owner) in used {
            let mut path = to_frame.clone();
            if let Some(link) = self.emitter.link_to_frame(inner, owner)? {
                path.insert(path.len() - 1, link as u32);
            }
            self.add_captured(var, Span::NONE, owner, slot, path)?;
        }
        Ok(())
    }

    /// `None` for code from another file, such as a default argument.
    pub(super) fn position_of(&self, span: Span) -> Option<Position> {
        let (file, location) = (self.description.as_ref()?.file, self.emitter.written_location(span));
        (location.file == file).then_some(Position { line: location.line, column: location.column })
    }

    /// Makes a tree of the scopes that have variables.
    pub(super) fn finish_description(&mut self) {
        let Some(description) = &mut self.description else { return };
        let extent = |this: &Self, span: Span| match span.is_none() {
            true => None,
            false => Some((this.position_of(span)?, std::cmp::Reverse(this.position_of(span.last_byte())?))),
        };
        let mut variables: Vec<_> =
            std::mem::take(&mut description.variables).into_iter().map(|(it, span)| (extent(self, span), it)).collect();
        let order = |name| self.source.variables.iter().position(|it| it.var.name.as_str() == name);
        variables.sort_by_cached_key(|(extent, variable)| {
            (*extent, !variable.is_parameter, variable.is_parameter.then(|| order(variable.name)))
        });
        let source = self.builder.function.source.as_mut().expect("it comes with the description");
        source.variables.reserve_exact(variables.len());
        for (extent, variable) in variables {
            let last = source.scopes[source.scopes.len() - 1];
            if let Some((start, std::cmp::Reverse(end))) =
                extent.filter(|&(start, end)| (start, end.0) != (last.start, last.end))
            {
                let parent = source.scope_at(start);
                let end = if parent == 0 { end } else { end.min(source.scopes[parent as usize].end) };
                source.scopes.push(Scope { parent, start, end });
            }
            source.variables.push(Variable { scope: source.scopes.len() as u32 - 1, ..variable });
        }
    }
}
