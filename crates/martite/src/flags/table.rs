//! Every flag: its names, its help, and its effect.

use std::path::PathBuf;

use martite_llvm::{FramePointers, Optimization, Relocation};
use martite_model::{BoundsChecks, CheckAction, Previews, Strictness};
use martite_native::DebugInfo;

use super::Takes::{Joined, Optional, Refused, Rest, Switch, Value};
use super::{Flag, Outcome, Takes};
use crate::command::{Action, Backend, Command, Goal};
use crate::messages::Style;

const fn flag(spelling: &'static str, help: &'static str, takes: Takes) -> Flag {
    Flag { spelling, help, takes }
}

pub(super) const GROUPS: &[(&str, &[Flag])] = &[
    ("General", GENERAL),
    ("Output", OUTPUT),
    ("Language", LANGUAGE),
    ("Run-time checks", CHECKS),
    ("Code generation", CODE),
    ("Linking", LINKING),
    ("Messages", MESSAGES),
    ("Measuring", MEASURING),
    ("Accepted for build tools; they cannot change what a program does", HARMLESS),
    ("Refused", REFUSED),
];

#[rustfmt::skip]
const GENERAL: &[Flag] = &[
    flag("h help help-hidden", "Show this list", Switch(|c, on| pick(&mut c.action, on, Action::Help))),
    flag("version", "Show the version", Switch(|c, on| pick(&mut c.action, on, Action::Version))),
    flag("setup", "Install LDC's runtime and LLVM, unless they are found, and martite's aliases", Switch(|c, on| c.setup = on)),
    flag("runtime=folder", "The LDC installation to use (also MARTITE_RUNTIME)", Value(|c, v| set(&mut c.runtime, v))),
    flag("conf=file", "Take defaults from an ldc2.conf; if empty, have none", Value(|c, v| set(&mut c.configuration, v))),
    flag("run=file", "Build the file, and run it with the remaining arguments", Rest),
    flag("threads=count", "Read files and generate code on at most this many threads", Value(|c, v| set(&mut c.options.threads, number(v)?))),
    flag("v", "Show the configuration, the imports and the link command", Switch(|c, on| c.verbose = on)),
];

#[rustfmt::skip]
const OUTPUT: &[Flag] = &[
    flag("c", "Compile without linking", Switch(|c, on| c.skips_linking = on)),
    flag("o-", "Check the program, and write nothing", Switch(|c, on| c.writes_nothing = on)),
    flag("lib", "Make a static library", Switch(|c, on| pick(&mut c.library, on, Some(Goal::StaticLibrary)))),
    flag("shared", "Make a shared library", Switch(|c, on| pick(&mut c.library, on, Some(Goal::SharedLibrary)))),
    flag("of=file", "Name the output", Joined(|c, v| set(&mut c.output_file, path(v)?))),
    flag("od=folder", "Put object files in this folder", Joined(|c, v| set(&mut c.object_folder, v))),
    flag("oq", "Name object files after their modules' full names", Switch(|c, on| c.qualifies_object_names = on)),
    flag("op", "Keep the sources' folders in object files' paths", Switch(|c, on| c.keeps_source_folders = on)),
    flag("singleobj", "Put all modules in one object file", Switch(|c, on| c.single_object = on)),
    flag("output-ll", "Write LLVM IR", Switch(|c, on| c.outputs.ir = on)),
    flag("output-bc", "Write LLVM bitcode", Switch(|c, on| c.outputs.bitcode = on)),
    flag("output-s", "Write assembly", Switch(|c, on| c.outputs.assembly = on)),
    flag("output-o", "Write an object file as well", Switch(|c, on| c.outputs.object = on)),
    flag("makedeps=file", "List the files read, as a Makefile rule", Optional(|c, v| set(&mut c.dependency_file, v.unwrap_or("")))),
    flag("deps=file", "List which module imports which", Optional(|c, v| set(&mut c.imports_file, v.unwrap_or("")))),
    flag("mixin=file", "Write the text of all mixins here, and point messages at it", Value(|c, v| set(&mut c.mixin_file, path(v)?))),
    flag("dump=machine", "Print the machine-level IR", Value(|c, v| choose(&mut c.dumps_machine_ir, v, &[("machine", true)]))),
];

#[rustfmt::skip]
const LANGUAGE: &[Flag] = &[
    flag("I extI=folders", "Look for imports here", Joined(|c, v| extend(&mut c.options.import_paths, v, ':'))),
    flag("P=flag", "Pass a flag to the C preprocessor", Joined(preprocessor_flag)),
    flag("mv=package=path", "Find a package or a module at this path", Value(|c, v| pair(&mut c.options.module_locations, v))),
    flag("J=folders", "Look for string imports here", Joined(|c, v| extend(&mut c.options.string_import_paths, v, ':'))),
    flag("i=pattern", "Compile imported modules too; `-pkg` excludes",
        Optional(|c, v| extend(c.options.include_imports.get_or_insert_default(), v.unwrap_or(""), ','))),
    flag("d-version=names", "Set version identifiers", Value(|c, v| identifiers(&mut c.options.versions, v))),
    flag("d-debug=names", "Compile `debug` code", Optional(debug)),
    flag("unittest", "Compile unittests", Switch(|c, on| c.options.unittests = on)),
    flag("main", "Add an empty `main`", Switch(|c, on| c.options.add_main = on)),
    flag("betterC", "Do without druntime", Switch(|c, on| c.options.better_c = on)),
    flag("preview=name", "Turn on a coming change of the language, or `all`", Value(preview)),
    flag("revert=name", "Turn off `dip25`, `dip1000`, `dtorfields` or `intpromote`", Value(revert)),
    flag("dip1000", "The same as -preview=dip1000", Switch(|c, on| c.options.previews.set(Previews::DIP1000, on))),
    flag("dip1008", "The same as -preview=dip1008", Switch(|c, on| c.options.previews.set(Previews::DIP1008, on))),
    flag("extern-std=c++11", "The C++ standard that `extern (C++)` follows", Value(|c, v| choose(&mut c.options.cpp_standard, v, CPP_STANDARDS))),
    flag("template-depth=count", "Let template instances nest more than 2000 deep", Value(|c, v| set(&mut c.options.template_depth, number(v)?))),
    flag("ctfe-depth=count", "Let calls at compile time nest this deep (10000)", Value(|c, v| number(v).map(|depth| c.options.evaluation.call_depth = depth))),
    flag("ctfe-memory=MiB", "Let compile-time evaluation hold this much memory (4096)", Value(|c, v| number(v).map(|size| c.options.evaluation.memory_mebibytes = size))),
    flag("ctfe-time=seconds", "Stop any one compile-time evaluation after this long", Value(|c, v| set(&mut c.options.evaluation.time, seconds(v)?))),
    flag("ignore", "Ignore other compilers' pragmas (the default)", Switch(|c, on| c.options.refuses_unknown_pragmas = !on)),
];

#[rustfmt::skip]
const CHECKS: &[Flag] = &[
    flag("release", "Drop asserts, contracts, and bounds checks outside @safe", Switch(|c, on| c.release = on)),
    flag("boundscheck=on|safeonly|off", "Where array bounds are checked", Value(|c, v| choose(&mut c.checks.bounds, v,
        &[("on", BoundsChecks::On), ("safeonly", BoundsChecks::SafeOnly), ("off", BoundsChecks::Off)]))),
    flag("checkaction=D|C|halt|context", "What a failed check does", Value(|c, v| choose(&mut c.options.check_action, v,
        &[("D", CheckAction::D), ("C", CheckAction::C), ("halt", CheckAction::Halt), ("context", CheckAction::Context)]))),
    flag("enable-asserts", "", Switch(|c, on| c.checks.asserts = Some(on))),
    flag("disable-asserts", "", Switch(|c, on| c.checks.asserts = Some(!on))),
    flag("enable-contracts", "Preconditions and postconditions", Switch(contracts)),
    flag("disable-contracts", "", Switch(|c, on| contracts(c, !on))),
    flag("enable-preconditions", "", Switch(|c, on| c.checks.preconditions = Some(on))),
    flag("disable-preconditions", "", Switch(|c, on| c.checks.preconditions = Some(!on))),
    flag("enable-postconditions", "", Switch(|c, on| c.checks.postconditions = Some(on))),
    flag("disable-postconditions", "", Switch(|c, on| c.checks.postconditions = Some(!on))),
    flag("enable-invariants", "", Switch(|c, on| c.checks.invariants = Some(on))),
    flag("disable-invariants", "", Switch(|c, on| c.checks.invariants = Some(!on))),
    flag("enable-switch-errors", "The check that a `final switch` matched", Switch(|c, on| c.checks.switch_errors = Some(on))),
    flag("disable-switch-errors", "", Switch(|c, on| c.checks.switch_errors = Some(!on))),
];

#[rustfmt::skip]
const CODE: &[Flag] = &[
    flag("O0", "Do not optimise (the default)", Switch(|c, on| pick(&mut c.optimization, on, Optimization::None))),
    flag("O1", "Optimise a little", Switch(|c, on| pick(&mut c.optimization, on, Optimization::Little))),
    flag("O2", "Optimise", Switch(|c, on| pick(&mut c.optimization, on, Optimization::Standard))),
    flag("O O3 O4 O5", "Optimise fully", Switch(|c, on| pick(&mut c.optimization, on, Optimization::Aggressive))),
    flag("Os", "Optimise, favouring size", Switch(|c, on| pick(&mut c.optimization, on, Optimization::Size))),
    flag("Oz", "Optimise for size alone", Switch(|c, on| pick(&mut c.optimization, on, Optimization::MinimumSize))),
    flag("g gc", "Describe lines, variables and types for debuggers and stack traces", Switch(|c, on| pick(&mut c.debug_info, on, Some(DebugInfo::Full)))),
    flag("gline-tables-only", "Describe only functions and lines", Switch(|c, on| pick(&mut c.debug_info, on, Some(DebugInfo::Lines)))),
    flag("fdebug-prefix-map=old=new", "Replace the start of paths in debug information", Value(|c, v| pair(&mut c.options.debug_prefixes, v))),
    flag("ffast-math", "Let floating-point code ignore IEEE's rules", Switch(|c, on| c.fast_math = on)),
    flag("fvisibility=public|hidden", "Whether a library shows symbols that are not marked `export`",
        Value(|c, v| choose(&mut c.hides_symbols, v, &[("default", false), ("public", false), ("hidden", true)]))),
    flag("mtriple=triple", "The target", Value(|c, v| set(&mut c.triple, v))),
    flag("march=name", "The target's architecture", Value(|c, v| set(&mut c.architecture, v))),
    flag("m64", "The same as -march=x86-64", Switch(|c, on| pick(&mut c.architecture, on, Some("x86-64".into())))),
    flag("m32", "The same as -march=x86", Switch(|c, on| pick(&mut c.architecture, on, Some("x86".into())))),
    flag("mcpu=name", "The target's processor, or `native`", Value(|c, v| { c.cpu = v.into(); Ok(()) })),
    flag("mattr=+a,-b", "Turn processor features on or off", Value(features)),
    flag("relocation-model=pic|static", "Whether code is position-independent", Value(|c, v| choose(&mut c.relocation, v,
        &[("pic", Some(Relocation::PositionIndependent)), ("static", Some(Relocation::Static)), ("default", None)]))),
    flag("frame-pointer=all|non-leaf|none", "Which functions keep a frame pointer", Value(|c, v| choose(&mut c.frame_pointers, v,
        &[("all", FramePointers::All), ("non-leaf", FramePointers::NonLeaf), ("none", FramePointers::None)]))),
    flag("backend=x64|llvm", "What generates code; by default x64 for unoptimised x86-64 Linux", Value(|c, v| choose(&mut c.backend, v,
        &[("x64", Backend::X64), ("llvm", Backend::Llvm)]))),
    flag("disable-verify", "Do not verify LLVM's IR", Switch(|c, on| c.skips_verifier = on)),
];

#[rustfmt::skip]
const LINKING: &[Flag] = &[
    flag("L=argument", "Pass an argument to the linker", Joined(linker_argument)),
    flag("Xcc=arguments", "Pass arguments to the C compiler that links", Value(|c, v| extend(&mut c.linking.arguments, v, ','))),
    flag("gcc=program", "Preprocess and link with this C compiler, not with cc or $CC and wild", Value(|c, v| set(&mut c.linking.driver, v))),
    flag("linker=name", "Have it link with this linker, such as bfd, gold or lld", Value(|c, v| set(&mut c.linking.flavor, v))),
    flag("defaultlib=names", "Link these in place of Phobos and druntime",
        Value(|c, v| extend(c.linking.default_libraries.insert(Vec::new()), v, ','))),
    flag("link-defaultlib-debug link-debuglib", "Link their debug builds", Switch(|c, on| c.linking.debug_libraries = on)),
    flag("link-defaultlib-shared", "Link their shared builds", Switch(|c, on| c.linking.shared_libraries = Some(on))),
    flag("soname=name", "The name by which programs load the shared library", Value(|c, v| linker_argument(c, &format!("-soname={v}")))),
    flag("static", "Link everything statically", Switch(|c, on| c.linking.is_static = on)),
    flag("disable-linker-strip-dead", "Keep unused sections", Switch(|c, on| c.linking.keeps_dead_code = on)),
];

#[rustfmt::skip]
const MESSAGES: &[Flag] = &[
    flag("w", "Make warnings errors", Switch(|c, on| pick(&mut c.options.warnings, on, Strictness::Error))),
    flag("wi", "Show warnings", Switch(|c, on| pick(&mut c.options.warnings, on, Strictness::Inform))),
    flag("d", "Hide deprecations", Switch(|c, on| pick(&mut c.options.deprecations, on, Strictness::Silent))),
    flag("dw", "Show deprecations (the default)", Switch(|c, on| pick(&mut c.options.deprecations, on, Strictness::Inform))),
    flag("de", "Make deprecations errors", Switch(|c, on| pick(&mut c.options.deprecations, on, Strictness::Error))),
    flag("verrors=count", "Stop after this many errors (20; 0 never stops)", Value(|c, v| set(&mut c.messages.limit, number(v)?))),
    flag("verrors-spec", "Also show the errors that make `is` and `__traits(compiles)` false", Switch(|c, on| c.options.shows_speculative_errors = on)),
    flag("vcolumns", "Show columns (the default)", Switch(|c, on| c.messages.omits_columns = !on)),
    flag("verrors-context", "Show the source line (the default)", Switch(|c, on| c.messages.omits_context = !on)),
    flag("verror-style=digitalmars|gnu|sarif", "How messages are written", Value(|c, v| choose(&mut c.messages.style, v,
        &[("digitalmars", Style::DigitalMars), ("gnu", Style::Gnu), ("sarif", Style::Sarif)]))),
    flag("verror-supplements=count", "Show at most this many notes under a message", Value(|c, v| set(&mut c.messages.note_limit, number(v)?))),
    flag("enable-color", "Colour messages (by default on a terminal, unless NO_COLOR is set)", Switch(|c, on| c.messages.colour = Some(on))),
    flag("disable-color", "", Switch(|c, on| c.messages.colour = Some(!on))),
    flag("diagnostic-names", "Add each message's stable name", Switch(|c, on| c.messages.shows_names = on)),
];

#[rustfmt::skip]
const MEASURING: &[Flag] = &[
    flag("cov=percent|ctfe", "Count how often each line runs, and write `.lst` files at exit", Optional(coverage)),
    flag("fdmd-trace-functions", "Time each function, and write `trace.log` at exit", Switch(|c, on| c.options.traces_functions = on)),
    flag("ftime-trace", "Record what the build spends its time on", Switch(|c, on| c.traces_time = on)),
    flag("ftime-trace-file=file", "By default the output's name and `.time-trace`", Value(|c, v| set(&mut c.time_trace_file, path(v)?))),
    flag("ftime-trace-granularity=microseconds", "Leave out shorter tasks (500)", Value(|c, v| set(&mut c.time_trace_granularity, number(v)?))),
];

/// A flag that starts with one of these names is refused too.
#[rustfmt::skip]
const REFUSED: &[Flag] = &[
    flag("D", "martite does not write documentation", Refused),
    flag("H", "martite does not write headers; import the `.d` files themselves", Refused),
    flag("X", "martite does not write JSON descriptions", Refused),
    flag("fsanitize", "martite has no sanitizers; valgrind works", Refused),
    flag("fprofile cs-profile", "martite has no profile-guided optimisation", Refused),
    flag("finstrument-functions fxray", "martite does not add this instrumentation", Refused),
    flag("fno-exceptions fno-moduleinfo fno-rtti", "only -betterC leaves these out, and all three", Refused),
    flag("nogc noasm", "martite does not enforce this for a whole build", Refused),
    flag("vgc vtemplates vv v-cg transition fwarn-stack-size", "martite does not make this report", Refused),
    flag("edition", "martite takes an edition only from the module declaration", Refused),
flag("identifiers", "martite has one set of characters for identifiers", Refused),
    flag("hash-threshold", "martite does not shorten symbols", Refused),
    flag("disable-red-zone fcf-protection fsplit-stack", "martite does not generate such code", Refused),
    flag("fno-delete-null-pointer-checks float-abi mabi", "martite does not generate such code", Refused),
    flag("platformlib mscrtlib dllimport", "martite links only for x86-64 Linux, with its C library", Refused),
    flag("plugin enable-dynamic-compile mdcompute output-mlir", "martite lacks this extension of ldc2's", Refused),
];

#[rustfmt::skip]
const HARMLESS: &[Flag] = &[
    flag("lowmem allinst linkonce-templates cleanup-obj dip25 Hkeep-all-bodies", "", Switch(|_, _| ())),
    flag("enable-inlining disable-inlining enable-cross-module-inlining", "", Switch(|_, _| ())),
    flag("linkonce-templates-aggressive disable-d-passes disable-gc2stack", "", Switch(|_, _| ())),
    flag("disable-simplify-drtcalls disable-simplify-libcalls", "", Switch(|_, _| ())),
    flag("disable-loop-unrolling disable-loop-vectorization", "", Switch(|_, _| ())),
    flag("function-sections data-sections ffunction-sections fdata-sections", "", Switch(|_, _| ())),
    flag("cache-prune ffat-lto-objects fno-discard-value-names fno-plt gdwarf wo", "", Switch(|_, _| ())),
    flag("cache cache-retrieval flto flto-binary=value", "", Value(|_, _| Ok(()))),
    flag("cache-prune-expiration cache-prune-interval=value", "", Value(|_, _| Ok(()))),
    flag("cache-prune-maxbytes cache-prune-maxpercentage=value", "", Value(|_, _| Ok(()))),
    flag("dwarf-version fp-contract fthread-model=value", "", Value(|_, _| Ok(()))),
    flag("cov-increment=atomic|non-atomic", "", Value(|_, v| look_up(v, &[("default", ()), ("atomic", ()), ("non-atomic", ())]))),
];

const CPP_STANDARDS: &[(&str, Option<u64>)] = &[
    ("c++98", Some(199_711)),
    ("c++11", Some(201_103)),
    ("c++14", Some(201_402)),
    ("c++17", Some(201_703)),
    ("c++20", Some(202_002)),
    ("c++23", Some(202_302)),
];

/// Previews with no flags are part of the language by now.
const PREVIEWS: &[(&str, Previews)] = &[
    ("all", Previews::all()),
    ("bitfields", Previews::empty()),
    ("dip25", Previews::empty()),
    ("dip1000", Previews::DIP1000),
    ("dip1008", Previews::DIP1008),
    ("dip1021", Previews::DIP1021.union(Previews::DIP1000)),
    ("dtorfields", Previews::empty()),
    ("fieldwise", Previews::FIELDWISE),
    ("fixAliasThis", Previews::FIX_ALIAS_THIS),
    ("fixImmutableConv", Previews::FIX_IMMUTABLE_CONV),
    ("in", Previews::IN),
    ("inclusiveincontracts", Previews::INCLUSIVE_IN_CONTRACTS),
    ("intpromote", Previews::empty()),
    ("markdown", Previews::empty()),
    ("nosharedaccess", Previews::NO_SHARED_ACCESS),
    ("rvaluerefparam", Previews::RVALUE_REF_PARAM),
    ("safer", Previews::SAFER),
    ("shortenedMethods", Previews::empty()),
    ("systemVariables", Previews::SYSTEM_VARIABLES),
];

fn pick<T>(setting: &mut T, on: bool, value: T) {
    if on {
        *setting = value;
    }
}

fn set<T>(setting: &mut Option<T>, value: impl Into<T>) -> Outcome {
    *setting = Some(value.into());
    Ok(())
}

fn extend<T: for<'a> From<&'a str>>(list: &mut Vec<T>, items: &str, separator: char) -> Outcome {
    list.extend(items.split(separator).filter(|item| !item.is_empty()).map(T::from));
    Ok(())
}

fn look_up<T: Copy>(name: &str, choices: &[(&str, T)]) -> Result<T, String> {
    let names = || choices.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ");
    let found = choices.iter().find(|(known, _)| *known == name);
    found.map(|&(_, value)| value).ok_or_else(|| format!("expected one of: {}", names()))
}

fn choose<T: Copy, Setting: From<T>>(setting: &mut Setting, name: &str, choices: &[(&str, T)]) -> Outcome {
    *setting = look_up(name, choices)?.into();
    Ok(())
}

fn number(text: &str) -> Result<usize, String> {
    text.parse().map_err(|_| "expected a whole number".into())
}

fn seconds(text: &str) -> Result<std::time::Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| std::time::Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or_else(|| "expected a number of seconds".into())
}

fn path(text: &str) -> Result<PathBuf, String> {
    if text.is_empty() { Err("it needs a file name".into()) } else { Ok(text.into()) }
}

fn identifiers(list: &mut Vec<String>, names: &str) -> Outcome {
    let is_identifier = |name: &str| {
        name.starts_with(|first: char| !first.is_numeric()) && name.chars().all(|it| it == '_' || it.is_alphanumeric())
    };
    if !names.split(',').all(is_identifier) {
        return Err("expected identifiers".into());
    }
    extend(list, names, ',')
}

fn debug(command: &mut Command, names: Option<&str>) -> Outcome {
    command.options.debug |= names.is_none();
    names.map_or(Ok(()), |names| identifiers(&mut command.options.debug_identifiers, names))
}

fn preview(command: &mut Command, names: &str) -> Outcome {
    for name in names.split(',') {
        command.options.previews |= look_up(name, PREVIEWS)?;
    }
    Ok(())
}

fn pair(list: &mut Vec<(String, String)>, value: &str) -> Outcome {
    let (first, second) = value.split_once('=').ok_or("expected two parts with `=` between them")?;
    list.push((first.to_owned(), second.to_owned()));
    Ok(())
}

fn coverage(command: &mut Command, value: Option<&str>) -> Outcome {
    let coverage = command.options.coverage.get_or_insert_default();
    match value.map(|value| (value, value.parse())) {
        None => {}
        Some(("ctfe", _)) => coverage.counts_evaluation = true,
        Some((_, Ok(percent @ 0..=100))) => coverage.required_percent = percent,
        Some(_) => return Err("expected `ctfe`, or a percentage from 0 to 100".into()),
    }
    Ok(())
}

fn revert(command: &mut Command, name: &str) -> Outcome {
    command.options.reverts_field_destruction |= name == "dtorfields";
    command.options.reverts_integer_promotion |= name == "intpromote";
    command.options.previews -= look_up(
        name,
        &[
            ("dip25", Previews::empty()),
            ("dtorfields", Previews::empty()),
            ("intpromote", Previews::empty()),
            ("dip1000", Previews::DIP1000),
        ],
    )?;
    Ok(())
}

fn contracts(command: &mut Command, on: bool) {
    (command.checks.preconditions, command.checks.postconditions) = (Some(on), Some(on));
}

fn features(command: &mut Command, names: &str) -> Outcome {
    let signed = |name: &str| if name.starts_with(['+', '-']) { name.to_owned() } else { format!("+{name}") };
    command.features.extend(names.split(',').filter(|name| !name.is_empty()).map(signed));
    Ok(())
}

fn preprocessor_flag(command: &mut Command, flag: &str) -> Outcome {
    command.options.c_preprocessor.push(flag.into());
    Ok(())
}

/// The C compiler takes libraries and their folders as its own; anything else must be handed on explicitly.
fn linker_argument(command: &mut Command, argument: &str) -> Outcome {
    let arguments = &mut command.linking.arguments;
    if !["-l", "-L", "-Wl,"].iter().any(|prefix| argument.starts_with(prefix) && argument != *prefix) {
        arguments.push("-Xlinker".into());
    }
    arguments.push(argument.into());
    Ok(())
}
