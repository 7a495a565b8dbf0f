//! Frames and closures, laid out as ldc2 lays them out, since its code and ours may share one.
//!
//! Only a function whose own variables are captured has a frame; any other hands on the context that it received. A frame
//! holds a pointer to each enclosing frame, outermost first, then the captured variables.

use std::rc::Rc;

use martite_ir::{self as ir, captured_result, enclosing_function, storage_type};
use martite_machine::{Address, BinaryOp, Type, UnaryOp, Value};
use martite_model::{Checked, Func, Var};
use rustc_hash::FxHashMap;

use super::Translator;
use crate::abi::Extent;
use crate::emitter::Emitter;

/// What the collector guarantees of the memory that it gives.
const HEAP_ALIGNMENT: u32 = 16;

pub(crate) struct FrameLayout {
    /// How many frames the function's nested code can reach, its own included.
    depth: u64,
    /// Empty if it has no frame.
    offsets: FxHashMap<Var, u64>,
    /// The variable of which the frame holds only the address.
    result: Option<Var>,
    extent: Extent,
    on_heap: bool,
}

impl FrameLayout {
    /// The variable's offset, and whether only its address is there.
    pub(super) fn find(&self, var: Var) -> Option<(u64, bool)> {
        Some((*self.offsets.get(&var)?, self.result == Some(var)))
    }
}

impl Emitter<'_> {
    /// Where the frame that `inner` gives its nested code keeps the pointer to that of `outer`, unless they are the same.
    pub(super) fn link_to_frame(&mut self, inner: Func, outer: Func) -> Checked<Option<u64>> {
        let (from, to) = (self.frame_layout(inner)?.depth, self.frame_layout(outer)?.depth);
        Ok((1..from).contains(&to).then(|| (to - 1) * self.target.word_size))
    }

    pub(super) fn frame_layout(&mut self, func: Func) -> Checked<Rc<FrameLayout>> {
        if let Some(layout) = self.memo.frames.get(&func) {
            return Ok(layout.clone());
        }
        let enclosing = enclosing_function(func).map_or(Ok(0), |outer| self.frame_layout(outer).map(|it| it.depth))?;
        let frame = self.checker.frame(func)?;
        let result = self.checker.body(func)?.map(|body| captured_result(self.checker, body)).transpose()?.flatten();
        let mut extent = Extent { size: enclosing * self.target.word_size, align: self.target.word_size as u32 };
        let mut offsets = FxHashMap::default();
        for &var in &frame.captured {
            let holds_address = result == Some(var) || var.is_reference();
            let Extent { size, align } =
                self.extent(if holds_address { self.model.void_pointer() } else { storage_type(self.model, var) })?;
            let align = var.extras().align.filter(|_| !holds_address).unwrap_or(align);
            let offset = extent.size.next_multiple_of(align.into());
            offsets.insert(var, offset);
            extent = Extent { size: offset + size, align: extent.align.max(align) };
        }
        let depth = enclosing + u64::from(!offsets.is_empty());
        let layout = Rc::new(FrameLayout { depth, offsets, result, extent, on_heap: frame.on_heap });
        self.memo.frames.insert(func, layout.clone());
        Ok(layout)
    }
}

impl Translator<'_, '_> {
    pub(super) fn open_frame(&mut self, outer: ir::Value, result: Option<(Var, ir::Value)>) -> Checked<Value> {
        let (layout, outer) = (self.emitter.frame_layout(self.func)?, self.scalar(outer)?);
        if layout.offsets.is_empty() {
            return Ok(outer);
        }
        let Extent { size, align } = layout.extent;
        let frame = if layout.on_heap { self.allocate_closure(layout.extent)? } else { self.builder.slot(size, align) };
        if let Some(beyond_outer) = layout.depth.checked_sub(2) {
            let bytes = beyond_outer * self.emitter.target.word_size;
            self.builder.copy(frame.into(), outer.into(), bytes, 1);
            self.store_scalar(outer, Address::from(frame).plus(bytes));
        }
        if let Some((var, address)) = result {
            let (address, offset) = (self.scalar(address)?, self.offset_in(&layout, var)?);
            self.store_scalar(address, Address::from(frame).plus(offset));
        }
        self.describe_frame(frame)?;
        Ok(frame)
    }

    fn allocate_closure(&mut self, Extent { size, align }: Extent) -> Checked<Value> {
        if self.emitter.model.options.better_c {
            let message = format!("`{}` needs a closure, which -betterC cannot allocate", self.func.name);
            return Err(self.emitter.error("needs-collector", message));
        }
        let slack = align.saturating_sub(HEAP_ALIGNMENT);
        let size = size.max(1) + u64::from(slack);
        let argument = self.builder.word(size);
        let memory = self.allocate("_d_allocmemory", &[argument.into()], size, false)?;
        if slack == 0 {
            return Ok(memory);
        }
        let (address, mask) = (self.pointer_to_word(memory), self.builder.word((align - 1).into()));
        let shortfall = self.builder.unary(UnaryOp::Negate, address);
        let padding = self.builder.binary(BinaryOp::And, shortfall, mask);
        Ok(self.builder.index(memory, padding, 1))
    }

    pub(super) fn outer_frame(&mut self, frame: ir::Value, inner: Func, outer: Func) -> Checked<Value> {
        let frame = self.scalar(frame)?;
        Ok(match self.emitter.link_to_frame(inner, outer)? {
            Some(link) => self.load_scalar(Type::Pointer, Address::from(frame).plus(link)),
            None if self.emitter.frame_layout(outer)?.depth == 0 => self.builder.null(),
            None => frame,
        })
    }

    pub(super) fn captured(&mut self, frame: ir::Value, owner: Func, var: Var) -> Checked<Value> {
        let layout = self.emitter.frame_layout(owner)?;
        let address = Address::from(self.scalar(frame)?).plus(self.offset_in(&layout, var)?);
        Ok(if layout.result == Some(var) {
            self.load_scalar(Type::Pointer, address)
        } else {
            self.builder.pointer(address)
        })
    }

    fn offset_in(&mut self, layout: &FrameLayout, var: Var) -> Checked<u64> {
        layout.offsets.get(&var).copied().ok_or_else(|| {
            let message = format!("`{}` is captured here, after its function's frame was laid out", var.name);
            self.emitter.error("late-capture", message)
        })
    }
}
