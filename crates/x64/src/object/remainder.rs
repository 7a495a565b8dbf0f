//! Makes a program of the functions in an object that only LLVM can compile.

use martite_machine::{Definition, Linkage, ObjectId, Program, Symbol};

use super::members::Members;

/// `suffix` ends the names of promoted symbols.
pub(super) fn program_of(members: &Members<'_>, name: &str, suffix: &str) -> Option<Program> {
    let mut program = Program { objects: vec![name.into()], ..Program::default() };
    for member in &members.list {
        let Some(original) = member.left_to_llvm() else { continue };
        let linkage = if member.is_promoted { Linkage::Strong } else { original.linkage };
        let mut definition =
            Definition { linkage, owner: Some(ObjectId(0)), hidden: member.is_hidden(), ..original.clone() };
        definition.rename_symbols(|symbol: Symbol| {
            let member = &members.list[members.index_of(symbol)];
            let renamed = program
                .symbols
                .intern(&[symbol.name(), if member.is_promoted { suffix } else { "" }].concat(), symbol.kind());
            if symbol.is_optional() && member.definition.is_none() {
                renamed.make_optional();
            }
            renamed
        });
        program.definitions.push(definition);
    }
    program.debug.types = members.catalogue.program.debug.types.clone();
    (!program.definitions.is_empty()).then_some(program)
}
