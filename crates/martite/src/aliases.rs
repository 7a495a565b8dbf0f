//! The other names under which build tools recognise martite, as links beside its binary.

use std::io::{self, ErrorKind};
use std::path::Path;

use crate::runtime::Runtime;

/// On the PATH, this folder makes martite stand in for LDC.
const STAND_IN_FOLDER: &str = "martite-as-ldc";

/// Leaves alone whatever already has one of the names.
pub fn install(runtime: &Runtime) -> Result<(), String> {
    let binary = std::env::current_exe().map_err(|error| format!("cannot find martite's own binary: {error}"))?;
    let (folder, name) = binary.parent().zip(binary.file_name()).ok_or("martite's binary is in no folder")?;
    let write = || -> io::Result<()> {
        let stand_ins = folder.join(STAND_IN_FOLDER);
        std::fs::create_dir_all(&stand_ins)?;
        for tool in ["ldc2", "ldmd2"] {
            link(Path::new(name), &folder.join(format!("martite-{tool}")))?;
            link(&Path::new("..").join(name), &stand_ins.join(tool))?;
        }
        let (file, text) = (stand_ins.join("ldc2.conf"), configuration(runtime, folder));
        if std::fs::read_to_string(&file).is_ok_and(|old| old == text) { Ok(()) } else { std::fs::write(file, text) }
    };
    write().map_err(|error| format!("cannot put martite's aliases in `{}`: {error}", folder.display()))
}

fn link(target: &Path, name: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(target, name)
        .or_else(|it| if it.kind() == ErrorKind::AlreadyExists { Ok(()) } else { Err(it) })
}

fn configuration(runtime: &Runtime, binary_folder: &Path) -> String {
    // An installation that holds its own runtime may be moved.
    let quoted = |path: &Path| {
        let inside = binary_folder.parent().and_then(|root| path.strip_prefix(root).ok());
        let path = inside.map_or(path.to_owned(), |inside| Path::new("%%ldcconfigpath%%/../..").join(inside));
        path.display().to_string().replace('\\', "\\\\").replace('"', "\\\"")
    };
    let (imports, libraries) = (quoted(&runtime.imports()), quoted(&runtime.libraries()));
    format!(
        "// For editors and tools that look here for Phobos. martite reads it only under -conf.\n\
         default:\n{{\n    switches = [\"-defaultlib=phobos2-ldc,druntime-ldc\"];\n    \
         post-switches = [\"-I{imports}\"];\n    lib-dirs = [\"{libraries}\"];\n    rpath = \"{libraries}\";\n}};\n"
    )
}
