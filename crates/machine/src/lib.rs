//! The machine-level IR: what is left of a program once nothing about its source language matters.
//!
//! A [`Program`] is self-contained and `Send`. Calling conventions are already applied, aggregates are bytes in
//! memory, and every value is a scalar or a vector that is defined once. There are no phi nodes: what changes, or
//! merges after a branch, lives in a stack slot.

mod builder;
mod debug;
mod fold;
mod function;
mod handlers;
mod instruction;
mod print;
mod program;
mod settle;
mod symbol;
mod types;
mod verify;

pub use builder::FunctionBuilder;
pub use debug::{
    DebugInfo, Encoding, Field, Global, Position, RecordKind, Scope, Source, SourceType, TypeId, Variable,
};
pub use fold::fold_identical;
pub use function::{Block, BlockId, Function, FunctionAttributes, Inlining, Value, ValueKind};
pub use handlers::isolate_handlers;
pub use instruction::{
    Access, Address, AtomicOp, BinaryOp, Call, Callee, Comparison, Conversion, InlineAssembly, InlineLlvm, Instruction,
    Ordering, Terminator, UnaryOp,
};
pub use program::{
    Body, CodeGenerator, Data, Definition, Linkage, Mutability, ObjectId, Program, Relocation, Startup, Ticket, Use,
};
pub use settle::mark_settled_loads;
pub use symbol::{Symbol, SymbolKind, SymbolTable};
pub use types::{Lane, Parameter, Passing, Signature, Type};
pub use verify::{Malformed, verify, verify_function};
