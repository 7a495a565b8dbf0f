//! DMD's spelling of flags, which martite takes when it is called by a name that ends in `dmd` or `ldmd2`.

/// Flags that only differ in name. An empty one has no effect on the program.
const RENAMED: &[(&str, &str)] = &[
    ("-color", "-enable-color"),
    ("-color=auto", ""),
    ("-color=off", "-disable-color"),
    ("-color=on", "-enable-color"),
    ("-debug", "-d-debug"),
    ("-fPIC", "-relocation-model=pic"),
    ("-fPIE", "-relocation-model=pic"),
    ("-gf", "-g"),
    ("-gs", "-frame-pointer=all"),
    ("-gx", ""),
    ("-inline", "-enable-inlining"),
    ("-mcpu=avx", "-mattr=+avx"),
    ("-mcpu=avx2", "-mattr=+avx2"),
    ("-mcpu=baseline", ""),
    ("-noboundscheck", "-boundscheck=off"),
    ("-profile", "-fdmd-trace-functions"),
    ("-quiet", ""),
    ("-verrors=context", "-verrors-context"),
    ("-verrors=spec", "-verrors-spec"),
];

/// Flags whose value carries over.
const RENAMED_PREFIXES: &[(&str, &str)] = &[
    ("-C-", "-"),
    ("-debug=", "-d-debug="),
    ("-target=", "-mtriple="),
    ("-version=", "-d-version="),
    ("-visibility=", "-fvisibility="),
];

const CHECKS: &[(&str, &str)] = &[
    ("assert", "asserts"),
    ("bounds", ""),
    ("in", "preconditions"),
    ("invariant", "invariants"),
    ("out", "postconditions"),
    ("switch", "switch-errors"),
];

/// The flags in ldc2's spelling that `flag` stands for.
pub fn translate(flag: &str) -> Vec<String> {
    if let Some((_, renamed)) = RENAMED.iter().find(|(known, _)| *known == flag) {
        return renamed.split_whitespace().map(String::from).collect();
    }
    let renamed = RENAMED_PREFIXES.iter().find_map(|(old, new)| Some(format!("{new}{}", flag.strip_prefix(old)?)));
    flag.strip_prefix("-check=").and_then(checks).unwrap_or_else(|| vec![renamed.unwrap_or_else(|| flag.to_owned())])
}

/// `on`, `off`, a check's name, or `name=on` or `name=off`.
fn checks(value: &str) -> Option<Vec<String>> {
    let (name, state) = match value {
        "on" | "off" => (None, value),
        _ => value.split_once('=').map_or((Some(value), "on"), |(name, state)| (Some(name), state)),
    };
    let verb = [("on", "enable"), ("off", "disable")].into_iter().find(|(known, _)| *known == state)?.1;
    let chosen = CHECKS.iter().filter(|(known, _)| name.is_none_or(|name| name == *known));
    let flags: Vec<String> = chosen
        .map(|(_, ours)| if ours.is_empty() { format!("-boundscheck={state}") } else { format!("-{verb}-{ours}") })
        .collect();
    (!flags.is_empty()).then_some(flags)
}

#[cfg(test)]
mod tests {
    use super::translate;

    #[test]
    fn flags_are_respelled_or_passed_on() {
        assert_eq!(translate("-version=A"), ["-d-version=A"]);
        assert_eq!(translate("-check=in=off"), ["-disable-preconditions"]);
        assert_eq!(translate("-check=bounds"), ["-boundscheck=on"]);
        assert_eq!(translate("-check=off").len(), 6);
        assert_eq!(translate("-check=what"), ["-check=what"]);
        assert_eq!(translate("-Isource"), ["-Isource"]);
    }
}
