//! The IR that the compile-time VM runs and that native code is made from.
//!
//! A function is basic blocks over values, each defined once, and stack slots, through which paths merge. Order of
//! evaluation, temporaries, destructors and unwinding are explicit. Calling conventions, the layout of frames and of
//! objects' hidden parts, and the runtime's hooks are left to whoever takes the IR. No flag changes it: see [`Gate`].

mod form;
mod frame;
mod function;
mod instruction;
mod print;
mod verify;

pub use form::*;
pub use frame::*;
pub use function::*;
pub use instruction::*;
pub use verify::verify;
