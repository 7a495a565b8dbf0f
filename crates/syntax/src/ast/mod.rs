//! The syntax tree. It never changes, lasts for the whole run, and may be shared between threads.

mod attribute;
mod decl;
mod expr;
mod function;
mod stmt;
mod template;
mod ty;

pub use attribute::*;
pub use decl::*;
pub use expr::*;
pub use function::*;
pub use stmt::*;
pub use template::*;
pub use ty::*;

const _: () = {
    const fn shared_between_threads<T: Sync + Send>() {}
    shared_between_threads::<Module>();
    assert!(size_of::<Expr>() <= 40);
    assert!(size_of::<Type>() <= 40);
    assert!(size_of::<Stmt>() <= 40);
    assert!(size_of::<Decl>() <= 56);
};
