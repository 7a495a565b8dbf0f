//! Start-up and teardown across objects and shared libraries.

use super::Project;

const BACK_ENDS: [&str; 3] = ["-g", "--backend=llvm", "-O3"];

impl Project {
    pub(super) fn lines_of(&self, program: &str) -> Vec<String> {
        let output = self.command(self.path(program)).output().unwrap();
        assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().lines().map(String::from).collect()
    }
}

#[test]
fn without_druntime_imports_start_first_whatever_the_link_order() {
    let project = Project::new(&[
        (
            "base.d",
            "import core.stdc.stdio; int perThread;
            shared static this() { puts(`base up`); } shared static ~this() { puts(`base down`); }
            static this() { perThread = 5; } static ~this() { printf(\"thread down %d\\n\", perThread); }",
        ),
        ("between.d", "public import base;"),
        (
            "app.d",
            "import between, core.stdc.stdio, core.sys.posix.pthread;
            shared static this() { puts(`app up`); } shared static ~this() { puts(`app down`); }
            extern (C) void* work(void*) { perThread += 2; return null; }
            extern (C) void main() {
                pthread_t thread; ++perThread; pthread_create(&thread, null, &work, null); pthread_join(thread, null);
            }",
        ),
    ]);
    for back_end in BACK_ENDS {
        ["base", "between", "app"].iter().for_each(|name| project.build(&format!("{back_end} -betterC -c {name}.d")));
        for objects in ["app.o between.o base.o", "base.o between.o app.o"] {
            project.build(&format!("-betterC {objects} -of=app"));
            let expected = ["base up", "app up", "thread down 7", "thread down 6", "app down", "base down"];
            assert_eq!(project.lines_of("app"), expected);
        }
        assert!(!project.read("between.o").contains("start"), "a module with no constructor pays nothing");
    }
}

#[test]
fn without_druntime_a_cycle_of_constructors_is_refused() {
    let project = Project::new(&[
        ("one.d", "import other;\nshared static this() {}"),
        ("other.d", "import one; shared static ~this() {}"),
        ("thread.d", "import process; static this() {}"),
        ("process.d", "import thread; shared static this() {}"),
    ]);
    assert!(project.refuse("-betterC -c one.d").starts_with("one.d(2,"));
    project.build("-betterC -c thread.d process.d");
}

#[test]
fn an_instance_starts_once_however_many_objects_hold_it() {
    let project = Project::new(&[
        (
            "entry.d",
            "import core.stdc.stdio;
            struct Said { int count; ~this() { puts(`destroyed`); } }
            struct Entry(T) {
                pragma(Martite_dynamic_init) __gshared said = Said(puts(`built`));
                pragma(crt_constructor, 9) static void load() { puts(`loaded`); }
                shared static this() { puts(`up`); } shared static ~this() { puts(`down`); }
            }
            void call(T)() { pragma(Martite_dynamic_init) __gshared count = puts(`called`); }",
        ),
        ("one.d", "import entry; Entry!int first; void use() => call!int();"),
        (
            "app.d",
            "import entry, one; Entry!int second; int run() { use(); call!int(); return 0; }
            version (D_BetterC) extern (C) int main() => run(); else int main() => run();",
        ),
    ]);
    for flags in ["-g", "--backend=llvm", "-O3", "-betterC", "-betterC -O3"] {
        ["entry", "one", "app"].iter().for_each(|name| project.build(&format!("{flags} -c {name}.d")));
        project.build(&format!("{flags} app.o one.o entry.o"));
        assert_eq!(project.lines_of("app"), ["loaded", "built", "up", "called", "down", "destroyed"], "{flags}");
    }
}

#[test]
fn unloading_a_library_destroys_its_variables_alone() {
    let said = "import core.stdc.stdio; struct Said { immutable(char)* text; ~this() { puts(text); } }";
    let plugin = format!(
        "{said} pragma(Martite_dynamic_init) __gshared global = Said(`global`);
        export extern (C) void work() {{ pragma(Martite_dynamic_init) __gshared local = Said(`local`); }}"
    );
    let host = format!(
        "{said} import core.sys.posix.dlfcn; pragma(Martite_dynamic_init) __gshared own = Said(`host`);
        int run() {{
            auto library = dlopen(`./libplugin.so`, RTLD_NOW);
            (cast(void function()) dlsym(library, `work`))(); dlclose(library); puts(`unloaded`); return 0;
        }}
        version (D_BetterC) extern (C) int main() => run(); else int main() => run();"
    );
    let project = Project::new(&[("plugin.d", &plugin), ("host.d", &host)]);
    for back_end in BACK_ENDS {
        for runtime in ["-link-defaultlib-shared", "-betterC"] {
            project.build(&format!("{back_end} {runtime} -shared plugin.d -of=libplugin.so"));
            project.build(&format!("{back_end} {runtime} host.d"));
            assert_eq!(project.lines_of("host"), ["local", "global", "unloaded", "host"], "{back_end} {runtime}");
        }
    }
}

#[test]
fn without_druntime_reentry_ends_the_program_with_a_message() {
    let source = "int again() {\npragma(Martite_dynamic_init) __gshared int value = again(); return value; }
        extern (C) int main() => again();";
    let project = Project::new(&[("app.d", source)]);
    project.build("-betterC app.d");
    let output = project.command(project.path("app")).output().unwrap();
    assert!(!output.status.success());
    assert_eq!(
        String::from_utf8_lossy(&output.stderr),
        "app.d(2): the initialiser of `value` needs that very variable\n"
    );
}

#[test]
fn an_immutable_global_is_invariant_only_after_start_up() {
    let source = |in_constructor: &str| {
        format!(
            "extern (C) int probe(); extern (C) void drifted(); extern (C) void early();
            immutable int[4] limits;
            void compare(alias report)(int index) {{ const first = limits[index]; probe(); if (limits[index] != first) report(); }}
            shared static this() {{ compare!early(1); limits[1] = probe(); {in_constructor} }}
            void main() {{ const first = limits[1]; probe(); if (limits[1] != first) drifted(); }}"
        )
    };
    let project = Project::new(&[("plain.d", &source("")), ("reentrant.d", &source("main();"))]);
    project.build("-O3 -c -output-ll plain.d");
    project.build("-O3 -c -output-ll reentrant.d");
    assert!(!project.read("plain.ll").contains("call void @drifted") && project.read("plain.ll").contains("@early"));
    assert!(project.read("reentrant.ll").contains("call void @drifted"));
}
