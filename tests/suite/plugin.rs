//! The release archive, which is also a plugin. `client/plugin.rs` runs it in the real client.

use std::path::Path;

use serde_json::Value;

use crate::support::{Sandbox, binaries};

const TARGET: &str = "some-target";

/// A key of `[package.metadata.binstall]`, filled in as `cargo binstall` does.
fn binstall(key: &str) -> String {
    let mut lines = include_str!("../../Cargo.toml").lines();
    let value = lines.find_map(|line| line.strip_prefix(key)?.strip_prefix(" = ")).unwrap();
    let filled = value.trim_matches('"').replace("{ name }", env!("CARGO_PKG_NAME"));
    filled.replace("{ target }", TARGET)
}

#[test]
fn the_archive_is_a_plugin_and_has_each_program_where_binstall_looks() {
    let sandbox = Sandbox::empty();
    // Compressing a debug build would take long and show nothing more.
    sandbox.install("gzip", "#!/bin/sh\nexec cat\n");
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join(".ci/archive");
    sandbox.sh(&format!("sh '{}' '{}' {TARGET}", script.display(), binaries().display()));
    let url = binstall("pkg-url");
    sandbox.sh(&format!("tar -xf {}", url.rsplit('/').next().unwrap()));
    for program in clients::HOOK_BINARIES.into_iter().chain(["tenter"]) {
        let path = binstall("bin-dir").replace("{ bin }", program);
        let version = format!("{program} {}\n", env!("CARGO_PKG_VERSION"));
        assert_eq!(sandbox.sh(&format!("{path} --version")), version);
    }
    assert_eq!(sandbox.json(".claude-plugin/plugin.json")["version"], env!("CARGO_PKG_VERSION"));
    assert!(sandbox.has("LICENSE") && sandbox.has("commands/undo.md"));
}

#[test]
fn the_plugin_has_every_hook_and_names_its_agents_in_full() {
    let sandbox = Sandbox::empty();
    sandbox.tenter(&["plugin", "."]).exits(0).says("claude plugin install tenterhooks");
    let template: Value =
        serde_json::from_str(include_str!("../../hooks-config/settings.json")).unwrap();
    let wiring = sandbox.json("hooks/hooks.json");
    assert_eq!(clients::claude::wiring::lacking(&wiring, &template), []);
    let coordinator = sandbox.read("agents/coordinator.md");
    assert!(coordinator.contains("`tenterhooks:fixer` agent") && !coordinator.contains("`fixer`"));
}

#[test]
fn a_folder_that_holds_something_is_left_alone() {
    let sandbox = Sandbox::empty();
    sandbox.write("agents/fixer.md", "mine");
    sandbox.tenter(&["plugin", "."]).exits(2).says("is not empty");
    assert_eq!(sandbox.read("agents/fixer.md"), "mine");
}

#[test]
fn the_guards_leave_other_plugins_to_the_agent() {
    let sandbox = Sandbox::with_answer("42");
    let off = |id: &str| format!(r#"'{{"enabledPlugins": {{"{id}": false}}}}'"#);
    sandbox.decides(&[
        ("claude plugin disable -s user tenterhooks", "deny"),
        (&format!("claude -p go --settings {}", off("tenterhooks@ours")), "deny"),
        (&format!("echo {} > ~/.claude/settings.json", off("tenterhooks@ours")), "deny"),
        ("claude plugin disable tenterhooks-extra", ""),
        ("claude plugin marketplace remove other", ""),
        ("claude plugin enable tenterhooks", ""),
        ("claude plugin list", ""),
        // This guard is not the plugin's, so it would go on.
        ("claude plugin disable --all", ""),
    ]);
}
