//! `init`, `uninstall`, `doctor` and the guards, on the files of Codex and Copilot CLI. Dangerous
//! commands are only text.

use clients::claude::wiring;
use serde_json::{Value, json};

use crate::support::{Sandbox, TAP_SUITE, run};

const CODEX: &str = ".codex/hooks.json";
const COPILOT: &str = ".github/hooks/tenterhooks.json";
const THEIRS: &str = "{\r\n\t\"hooks\": {\"Stop\": [{\"hooks\": [{\"type\": \"command\", \
    \"command\": \"./mine\"}]}]}\r\n}";

fn wired(clients: &str) -> Sandbox {
    let check = "[[check]]\nname = 'test'\nkind = 'test'\nrun = 'sh run.sh'\n";
    let sandbox = Sandbox::repository(&[("run.sh", TAP_SUITE), (".claude/tenter.toml", check)]);
    sandbox.sh(&format!("tenter init --client {clients}; git add -A; git commit -qm hooks"));
    sandbox
}

fn status(sandbox: &Sandbox) -> String {
    sandbox.sh("git status --porcelain -uall")
}

/// The guard's decision on writing `text` to the file.
fn writing(sandbox: &Sandbox, file: &str, text: &str) -> String {
    let input = json!({"file_path": sandbox.path(file), "content": text});
    sandbox.guard("guard-files", json!({"tool_name": "Write", "tool_input": input}), &[]).decision()
}

#[test]
fn each_gets_its_hooks_our_section_and_the_step_that_is_left() {
    for (client, file) in [("codex", CODEX), ("copilot", COPILOT)] {
        let sandbox = Sandbox::repository(&[("go.mod", "module x")]);
        let init = || sandbox.tenter(&["init", "--client", client]).exits(0);
        init().says(&format!("Left to you: start `{client}`"));
        assert_eq!(status(&sandbox), format!("?? .claude/tenter.toml\n?? {file}\n?? AGENTS.md\n"));
        let settings = sandbox.json(file);
        let hooks = wiring::hooks(&settings);
        let mut ours = hooks.iter().filter(|hook| hook.binary().is_some());
        assert!(ours.all(|hook| hook.command().contains(&format!("--client {client} "))));
        let page = sandbox.read("AGENTS.md");
        assert!(page.contains("`go test ./...`") && !page.contains("planner"), "{page}");
        init().says("nothing changed");
    }
}

#[test]
fn a_client_that_we_do_not_know_is_refused() {
    let sandbox = Sandbox::repository(&[]);
    sandbox.tenter(&["init", "--client", "vim"]).exits(2).says("claude, codex, copilot");
    assert_eq!(status(&sandbox), "");
}

#[test]
fn uninstall_leaves_their_files_as_they_were_to_the_byte() {
    let with_bom = format!("\u{feff}{THEIRS}");
    for (flags, file, before) in [
        ("codex", CODEX, THEIRS),
        ("codex --local", CODEX, THEIRS),
        ("codex --user", "../.codex/hooks.json", THEIRS),
        ("copilot", COPILOT, &with_bom),
        ("copilot --local", ".github/hooks/tenterhooks.local.json", THEIRS),
        ("copilot --user", "../.copilot/hooks/tenterhooks.json", THEIRS),
    ] {
        for before in [None, Some(before)] {
            let sandbox = Sandbox::repository(&[("AGENTS.md", "\u{feff}# Mine\r\n")]);
            before.inspect(|text| sandbox.write(file, text));
            let all = "git status --porcelain --ignored; cat .git/info/exclude; ls -A";
            let untouched = sandbox.sh(all);
            sandbox.sh(&format!("tenter init --client {flags}"));
            let text = sandbox.read(file);
            assert!(text.contains("guard-bash"), "{flags}");
            if before.is_some() {
                assert!(
                    text.contains("./mine") && !text.replace("\r\n", "").contains('\n'),
                    "{text}"
                );
            }
            sandbox.sh(&format!("tenter uninstall --client {flags}"));
            assert_eq!(sandbox.has(file).then(|| sandbox.read(file)).as_deref(), before);
            assert_eq!(sandbox.sh(all), untouched, "{flags}");
        }
    }
}

#[test]
fn a_file_that_codex_would_ignore_is_refused_untouched() {
    for (text, cause) in [
        (format!("\u{feff}{THEIRS}"), "byte-order mark"),
        (format!("// Mine\n{THEIRS}"), "hooks.json:1: not valid JSON"),
        (r#"{"env": {}}"#.into(), "remove `env`"),
    ] {
        let sandbox = Sandbox::repository(&[(CODEX, &text)]);
        sandbox.tenter(&["init", "--client", "codex"]).exits(2).says(cause);
        assert_eq!(status(&sandbox), "");
    }
}

#[test]
fn a_plain_init_names_the_clients_that_it_finds_and_refreshes_those_that_are_wired() {
    let sandbox = Sandbox::repository(&[(".github/copilot-instructions.md", "Be brief.\n")]);
    let said = sandbox.tenter(&["init"]).says("`tenter init --client copilot`").stdout;
    assert!(!said.contains("Codex") && !sandbox.has(COPILOT), "{said}");
    sandbox.install("codex", "#!/bin/sh\n");
    sandbox.tenter(&["init"]).says("found Codex");

    sandbox.sh("tenter init --client codex");
    let current = sandbox.read(CODEX);
    sandbox.replace(CODEX, "exec dod-check", "exec /old/dod-check");
    assert!(!sandbox.tenter(&["init"]).exits(0).stdout.contains("found Codex"));
    assert_eq!(sandbox.read(CODEX), current);
}

#[test]
fn local_stays_out_of_git_until_a_plain_init() {
    let sandbox = Sandbox::repository(&[("go.mod", "module x")]);
    for flags in ["--local --client codex,copilot", "--local", "--redetect"] {
        sandbox.sh(&format!("tenter init {flags}"));
        assert_eq!(status(&sandbox), "", "{flags}");
    }
    sandbox.sh("tenter init --client codex");
    let shown = status(&sandbox);
    assert!(shown.contains(CODEX) && !shown.contains("local.json"), "{shown}");

    let tracked = Sandbox::repository(&[(CODEX, THEIRS)]);
    tracked.tenter(&["init", "--client", "codex", "--local"]).exits(2).says("for you alone");
}

#[test]
fn beside_committed_hooks_local_adds_no_second_copy() {
    let sandbox = wired("codex,copilot");
    sandbox.tenter(&["init", "--local", "--client", "codex,copilot"]).says("nothing changed");
}

#[test]
fn taking_one_client_out_leaves_what_the_others_need() {
    let sandbox = wired("claude,codex,copilot");
    sandbox.sh("tenter uninstall --client codex");
    assert_eq!(status(&sandbox), format!(" D {CODEX}\n"));
    sandbox.sh("tenter uninstall --client claude");
    assert!(sandbox.has("AGENTS.md") && sandbox.has(COPILOT));
    assert!(!sandbox.has("CLAUDE.md") && !sandbox.has(".claude/agents"));
    sandbox.sh("tenter uninstall");
    assert_eq!(sandbox.sh("ls -A"), ".claude\n.git\nrun.sh\n");
}

#[test]
fn a_page_that_clients_share_through_a_symlink_gets_one_section() {
    let sandbox = Sandbox::repository(&[("AGENTS.md", "# Mine\n")]);
    sandbox.sh("ln -s AGENTS.md CLAUDE.md; git add -A; git commit -qm link");
    sandbox
        .sh("tenter init; cp AGENTS.md ~/first; tenter init --client codex; cmp AGENTS.md ~/first");
    sandbox.sh("tenter uninstall --client claude");
    assert!(sandbox.read("AGENTS.md").contains("BLOCKED:"));
    sandbox.sh("tenter uninstall");
    assert_eq!(status(&sandbox), "");
}

#[test]
fn the_parts_of_a_monorepo_share_the_hooks_at_the_top() {
    let sandbox = Sandbox::repository(&[("api/go.mod", ""), ("web/go.mod", "")]);
    sandbox.sh("for part in api web; do (cd $part; tenter init --client codex); done");
    assert!(sandbox.has(CODEX) && sandbox.has("api/AGENTS.md") && !sandbox.has("api/.codex"));
    assert!(sandbox.sh("cd api; tenter uninstall").contains("stay for"));
    sandbox.sh("cd web; tenter uninstall");
    assert_eq!(status(&sandbox), "");
}

#[test]
fn a_moved_home_folder_and_an_overriding_page_are_minded() {
    let sandbox = Sandbox::repository(&[("AGENTS.override.md", "# Mine\n")]);
    let said = sandbox.sh("CODEX_HOME=~/elsewhere tenter init --user --client codex");
    assert!(sandbox.has("../elsewhere/hooks.json") && !sandbox.has("../.codex"));
    assert!(said.contains("reads AGENTS.override.md in place of AGENTS.md"), "{said}");
}

#[test]
fn doctor_fires_each_hook_in_the_clients_own_dialect() {
    for (flags, name) in [("codex", "Codex"), ("copilot --user", "Copilot CLI")] {
        let findings = wired(flags).tenter(&["doctor", "--json"]).exits(0).json();
        for binary in wiring::BINARIES {
            let id = format!("{binary} in {name}");
            let is_proven = |finding: &Value| finding["id"] == id && finding["level"] == "good";
            assert!(findings.as_array().unwrap().iter().any(is_proven), "{findings:#}");
        }
        assert!(!findings.to_string().contains("Claude"), "{findings:#}");
    }
}

#[test]
fn doctor_finds_what_keeps_their_hooks_from_running() {
    let sandbox = wired("codex,copilot");
    sandbox.write("../.codex/config.toml", "[features]\r\nhooks = false\r\n");
    sandbox.write(".github/copilot/settings.json", "// Quiet\n{\"disableAllHooks\": true}");
    sandbox.write(CODEX, &format!("\u{feff}{}", sandbox.read(CODEX)));
    sandbox.install("guard-files", "#!/bin/sh\n");
    let path = format!("{}/bin:{}", sandbox.home.display(), sandbox.search_path());
    run(sandbox.command("tenter").arg("doctor").env("PATH", path), "")
        .exits(1)
        .says("`features.hooks` in ")
        .says("`disableAllHooks` in .github/copilot/settings.json")
        .says("Codex silently drops all the hooks")
        .says("Copilot CLI has not been told to trust")
        .says("FAULT guard-files in Copilot CLI");
}

#[test]
fn the_trust_step_is_no_longer_named_once_it_is_done() {
    let sandbox = wired("copilot");
    let trusted = json!({"trustedFolders": [sandbox.root]});
    sandbox.write("../.copilot/config.json", &format!("// Kept by the client\n{trusted}"));
    assert!(!sandbox.sh("tenter init --client copilot").contains("Left to you"));
}

#[test]
fn no_command_takes_their_hooks_away() {
    let sandbox = wired("codex,copilot");
    sandbox.write("../.codex/config.toml", "model = 'a'\n");
    sandbox.write(".github/hooks/theirs.json", THEIRS);
    sandbox.sh("git add -A; git commit -qm theirs");
    sandbox.decides(&[
        ("rm .codex/hooks.json", "deny"),
        ("mv .codex old", "deny"),
        ("git rm -r .github", "deny"),
        ("find .github -name '*.json' -delete", "deny"),
        (": > .github/hooks/tenterhooks.json", "deny"),
        ("echo 'features.hooks = false' > .codex/config.toml", "deny"),
        (r"printf '[features]\nhooks=false\n' > .codex/config.toml", "deny"),
        ("echo 'features.hooks = false' >> ~/.codex/config.toml", "ask"),
        ("sed -i s/guard-bash/true/ .codex/hooks.json", "ask"),
        ("codex exec --disable hooks go", "deny"),
        ("codex exec -c features.hooks=false go", "deny"),
        ("codex features disable hooks", "deny"),
        ("copilot config disableAllHooks true", "deny"),
        ("tenter uninstall --client codex", "deny"),
        ("cat .codex/hooks.json", ""),
        ("rm .github/hooks/theirs.json", ""),
        ("codex exec -c model=other go", ""),
        ("echo 'model = \"b\"' > .codex/config.toml", ""),
    ]);
}

#[test]
fn no_edit_weakens_them_and_other_edits_pass() {
    let sandbox = wired("codex,copilot");
    let trusted = format!("[projects.{:?}]\ntrust_level = 'trusted'\n", sandbox.root);
    sandbox.write("../.codex/config.toml", &trusted);
    let with_theirs = |first: bool| {
        let mut settings = sandbox.json(CODEX);
        let groups = settings["hooks"]["Stop"].as_array_mut().unwrap();
        let theirs = json!({"hooks": [{"type": "command", "command": "./mine"}]});
        groups.insert(if first { 0 } else { groups.len() }, theirs);
        settings.to_string()
    };
    let off = r#"{"disableAllHooks": true}"#.to_owned();
    for (file, text, decision) in [
        (CODEX, with_theirs(false), ""),
        // Codex skips a hook that has moved or changed, until the person reviews it again.
        (CODEX, with_theirs(true), "deny"),
        (CODEX, sandbox.read(CODEX).replace("900", "1800"), "deny"),
        (CODEX, format!("\u{feff}{}", sandbox.read(CODEX)), "deny"),
        (CODEX, sandbox.read(CODEX).replacen('{', r#"{"env": {},"#, 1), "deny"),
        ("../.codex/config.toml", format!("model = 'b'\n{trusted}"), ""),
        ("../.codex/config.toml", trusted.replace("'trusted'", "'untrusted'"), "deny"),
        ("api/.codex/config.toml", "[features]\nhooks = false\n".into(), "deny"),
        (COPILOT, sandbox.read(COPILOT).replace("900", "1800"), ""),
        (COPILOT, sandbox.read(COPILOT).replace("exec guard-bash", "true"), "deny"),
        (".github/copilot/settings.local.json", off.clone(), "deny"),
        ("../.copilot/settings.json", format!("// Quiet\n{off}"), "deny"),
        ("../.copilot/settings.json", r#"{"theme": "dark"}"#.into(), ""),
    ] {
        assert_eq!(writing(&sandbox, file, &text), decision, "{file}: {text}");
    }
}

#[test]
fn the_files_of_a_client_that_is_not_wired_are_the_persons_own_business() {
    let sandbox = Sandbox::project(&[(CODEX, THEIRS)], "true");
    sandbox.decides(&[("rm .codex/hooks.json", "")]);
    assert_eq!(writing(&sandbox, ".codex/config.toml", "features.hooks = false"), "");
}

/// Trust, for one, rests on what `guard-bash` notes at a prompt.
#[test]
fn every_wiring_hands_a_prompt_to_the_same_hooks() {
    let told_of_a_prompt = |template: &str| {
        let settings: Value = serde_json::from_str(template).unwrap();
        let hooks = wiring::hooks(&settings).into_iter();
        let hooks = hooks.filter(|hook| hook.event == "UserPromptSubmit");
        Vec::from_iter(hooks.map(|hook| hook.command().split(' ').next().unwrap().to_owned()))
    };
    let claudes = told_of_a_prompt(include_str!("../../hooks-config/settings.json"));
    assert_eq!(told_of_a_prompt(include_str!("../../hooks-config/codex.json")), claudes);
    assert_eq!(told_of_a_prompt(include_str!("../../hooks-config/copilot.json")), claudes);
}
