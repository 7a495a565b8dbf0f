//! Moves to the stack the small allocations that, after inlining, nothing keeps a pointer to.
//!
//! Each `unsafe` block here calls LLVM with handles into one live module, from the thread that owns its context.

use std::ffi::{CStr, c_uint};
use std::iter::successors;

use rustc_hash::FxHashSet;

use crate::api::{self, Api, Handle};

/// Gives an allocating call's size in bytes, or 0. LLVM never infers an attribute that it does not know, and merges two
/// calls only if they agree on it.
pub(crate) const SIZE_ATTRIBUTE: &str = "martite-allocates";
/// In bytes. Functions recurse, and fibers have small stacks.
const LARGEST_ALLOCATION: u64 = 1024;
const MOST_IN_A_FRAME: u64 = 2048;
/// That of the collector's blocks.
const ALIGNMENT: c_uint = 16;

struct Promoter<'a> {
    api: &'a Api,
    context: Handle,
}

/// The items of one of LLVM's lists.
fn listed(first: Handle, next: unsafe extern "C" fn(Handle) -> Handle) -> impl Iterator<Item = Handle> {
    let present = |handle: Handle| (!handle.is_null()).then_some(handle);
    successors(present(first), move |&item| present(unsafe { next(item) }))
}

pub(crate) fn promote_allocations(api: &Api, context: Handle, module: Handle) {
    let promoter = Promoter { api, context };
    for function in listed(unsafe { (api.LLVMGetFirstFunction)(module) }, api.LLVMGetNextFunction) {
        let blocks = listed(unsafe { (api.LLVMGetFirstBasicBlock)(function) }, api.LLVMGetNextBasicBlock);
        let instructions = blocks
            .flat_map(|block| listed(unsafe { (api.LLVMGetFirstInstruction)(block) }, api.LLVMGetNextInstruction));
        let allocations: Vec<_> = instructions.filter_map(|it| Some((it, promoter.allocated_size(it)?))).collect();
        let mut room = MOST_IN_A_FRAME;
        for (allocation, size) in allocations {
            if size <= room.min(LARGEST_ALLOCATION)
                && let Some(borrowers) = promoter.borrowers(allocation)
            {
                room -= size;
                promoter.promote(function, allocation, size, &borrowers);
            }
        }
    }
}

impl Promoter<'_> {
    fn opcode(&self, instruction: Handle) -> c_uint {
        unsafe { (self.api.LLVMGetInstructionOpcode)(instruction) }
    }

    fn operand(&self, instruction: Handle, index: c_uint) -> Handle {
        unsafe { (self.api.LLVMGetOperand)(instruction, index) }
    }

    /// The value of an attribute that a call has, or that the function which it names has.
    fn attribute(&self, call: Handle, index: c_uint, name: &CStr) -> Option<u64> {
        let api = self.api;
        unsafe {
            let kind = (api.LLVMGetEnumAttributeKindForName)(name.as_ptr(), name.count_bytes());
            if kind == 0 {
                return None;
            }
            let mut found = (api.LLVMGetCallSiteEnumAttribute)(call, index, kind);
            let callee = (api.LLVMIsAFunction)((api.LLVMGetCalledValue)(call));
            if found.is_null() && !callee.is_null() {
                found = (api.LLVMGetEnumAttributeAtIndex)(callee, index, kind);
            }
            (!found.is_null()).then(|| (api.LLVMGetEnumAttributeValue)(found))
        }
    }

    fn allocated_size(&self, instruction: Handle) -> Option<u64> {
        (self.opcode(instruction) == api::CALL).then_some(())?;
        let (api, name, mut length) = (self.api, SIZE_ATTRIBUTE, 0);
        let text = unsafe {
            let found = (api.LLVMGetCallSiteStringAttribute)(
                instruction,
                api::FUNCTION_INDEX,
                name.as_ptr().cast(),
                name.len() as c_uint,
            );
            let start = (api.LLVMGetStringAttributeValue)((!found.is_null()).then_some(found)?, &mut length);
            std::slice::from_raw_parts(start, length as usize)
        };
        str::from_utf8(text).ok()?.parse().ok().filter(|&size| size != 0)
    }

    fn only_borrows(&self, call: Handle, pointer: Handle) -> bool {
        let count = unsafe { (self.api.LLVMGetNumArgOperands)(call) };
        let is_callee = unsafe { (self.api.LLVMGetCalledValue)(call) } == pointer;
        // LLVM 21 has replaced `nocapture` with `captures(none)`.
        let is_borrowed = |index: c_uint| {
            self.attribute(call, index + 1, c"nocapture").is_some()
                || self.attribute(call, index + 1, c"captures") == Some(0)
        };
        !is_callee && (0..count).filter(|&index| self.operand(call, index) == pointer).all(is_borrowed)
    }

    /// The plain calls that are given a pointer into the allocation, unless some such pointer could be kept.
    fn borrowers(&self, allocation: Handle) -> Option<Vec<Handle>> {
        let api = self.api;
        let (mut pointers, mut pending) = (FxHashSet::from_iter([allocation]), vec![allocation]);
        let (mut calls, mut joins) = (Vec::new(), Vec::new());
        while let Some(pointer) = pending.pop() {
            let uses = listed(unsafe { (api.LLVMGetFirstUse)(pointer) }, api.LLVMGetNextUse);
            for user in uses.map(|it| unsafe { (api.LLVMGetUser)(it) }) {
                match self.opcode(user) {
                    api::LOAD | api::COMPARE => {}
                    api::STORE if self.operand(user, 0) != pointer => {}
                    api::CALL if self.only_borrows(user, pointer) => calls.push(user),
                    api::INVOKE if self.only_borrows(user, pointer) => {}
                    opcode @ (api::ELEMENT_POINTER | api::SELECT | api::PHI) => {
                        joins.extend((opcode == api::PHI).then_some(user));
                        pending.extend(pointers.insert(user).then_some(user));
                    }
                    _ => return None,
                }
            }
        }
        // If every way into a phi comes from the allocation, that dominates all these pointers. So none is still in use
        // when a loop comes round to it again, and one slot serves every round.
        let is_closed = |&phi: &Handle| {
            let count = unsafe { (api.LLVMGetNumOperands)(phi) } as c_uint;
            (0..count).all(|index| pointers.contains(&self.operand(phi, index)))
        };
        joins.iter().all(is_closed).then_some(calls)
    }

    fn promote(&self, function: Handle, allocation: Handle, size: u64, borrowers: &[Handle]) {
        let api = self.api;
        unsafe {
            let builder = (api.LLVMCreateBuilderInContext)(self.context);
            let first = (api.LLVMGetFirstInstruction)((api.LLVMGetFirstBasicBlock)(function));
            (api.LLVMPositionBuilderBefore)(builder, first);
            let bytes = (api.LLVMArrayType2)((api.LLVMInt8TypeInContext)(self.context), size);
            let slot = (api.LLVMBuildAlloca)(builder, bytes, c"".as_ptr());
            (api.LLVMDisposeBuilder)(builder);
            (api.LLVMSetAlignment)(slot, ALIGNMENT);
            (api.LLVMReplaceAllUsesWith)(allocation, slot);
            (api.LLVMInstructionEraseFromParent)(allocation);
            // A tail call may not touch its caller's frame.
            borrowers.iter().for_each(|&call| (api.LLVMSetTailCall)(call, 0));
        }
    }
}
