//! The unittests in druntime and Phobos, one module to a program.

use std::path::Path;

use anyhow::{Result, ensure};

use crate::compiler::programs;
use crate::fixture::{limited, transcript};

/// These use the network, or only declare what an operating system has.
const LEFT_OUT: [&str; 4] = ["std/net/", "std/socket.d", "std/windows/", "core/sys/"];
/// What the libraries' own builds pass when they test.
const FLAGS: [&str; 6] = [
    "-unittest",
    "-main",
    "-preview=dip1000",
    "-preview=dtorfields",
    "-preview=fieldwise",
    // The prebuilt library has the module too.
    "-L--allow-multiple-definition",
];

/// The prebuilt library lists the module a second time, so the default runner would run its tests twice.
const RUNNER: &str = "
import core.runtime : Runtime, UnitTestResult;
shared static this()
{
    Runtime.extendedModuleUnitTester = () {
        foreach (info; ModuleInfo)
            if (auto test = info.unitTest)
            {
                test();
                return UnitTestResult(1, 1);
            }
        return UnitTestResult(0, 0);
    };
}";

/// The paths, under `imports`, of the modules that have unittests.
pub fn modules(imports: &Path) -> Result<Vec<String>> {
    let mut modules = Vec::new();
    for path in [programs(imports.join("core"), "")?, programs(imports.join("std"), "")?].concat() {
        let name = path.strip_prefix(imports)?.to_string_lossy().into_owned();
        if !LEFT_OUT.iter().any(|prefix| name.starts_with(prefix))
            && std::fs::read_to_string(path)?.contains("unittest")
        {
            modules.push(name);
        }
    }
    Ok(modules)
}

pub fn run(martite: &Path, imports: &Path, module: &str) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let (program, version) = (scratch.path().join("program"), if module.starts_with("std/") { "Std" } else { "Core" });
    let runner = scratch.path().join("runner.d");
    std::fs::write(&runner, RUNNER)?;
    let mut compile = limited(martite);
    compile.current_dir(imports).arg(module).arg(runner).args(FLAGS).arg(format!("-d-version={version}Unittest"));
    let built =
        compile.arg(format!("-od={}", scratch.path().display())).arg(format!("-of={}", program.display())).output()?;
    ensure!(built.status.success(), "does not build\n{}", transcript(&built));
    let ran = limited(&program).current_dir(&scratch).env("TMPDIR", scratch.path()).output()?;
    ensure!(ran.status.success(), "{}", transcript(&ran));
    Ok(())
}
