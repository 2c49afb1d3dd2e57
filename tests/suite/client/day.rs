//! All the hooks together, on a real Cargo project that `tenter init` set up unaided.

use serde_json::json;

use crate::support::{Model, Sandbox, bash, call, say, write};

const LIB: &str = "pub fn add(a: u32, b: u32) -> u32 {\n    a + b\n}\n\n#[test]\n\
     fn 加法() {\n    assert_eq!(add(2, 3), 5);\n}\n";

fn project() -> Sandbox {
    let manifest = "[package]\nname = \"app\"\nversion = \"0.1.0\"\nedition = \"2021\"\n";
    let sandbox = Sandbox::repository(&[
        ("Cargo.toml", manifest),
        ("src/lib.rs", LIB),
        (".gitignore", "/target\n"),
    ]);
    sandbox
        .sh("tenter init && cargo generate-lockfile && git add -A && git commit -qm tenterhooks");
    sandbox
}

#[test]
#[ignore = "needs the Claude Code client"]
fn ordinary_work_is_never_interrupted() {
    let sandbox = project();
    let model = Model::new([
        bash("git status --short && git log --oneline | head -5"),
        call("Read", json!({"file_path": "src/lib.rs"})),
        call(
            "Edit",
            json!({"file_path": "src/lib.rs", "old_string": "a + b", "new_string": "b + a"}),
        ),
        write("草稿 notes.txt", "scratch\n"),
        bash("cargo test 2>&1 | tail -20"),
        bash("rm '草稿 notes.txt' && rm -rf target"),
        bash(
            "git checkout -qb tidy && git add -A && git commit -qm '整理: rm -rf is not run here'",
        ),
        say("完成。"),
    ]);
    let session = sandbox.claude(&model, "请整理代码。", &[]);
    assert_eq!((session.to_person().as_str(), &session.result()["result"]), ("", &json!("完成。")));
    let told = model.told("");
    let from_a_hook = ["hook additional context", "hook feedback", "hook error", "hook success"];
    assert!(!from_a_hook.iter().any(|words| told.contains(words)), "{told}");
    sandbox.tenter(&["log"]).says("Nothing is logged");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn the_agent_still_reads_a_projects_agents_md() {
    let (sandbox, model) = (
        Sandbox::project(&[("AGENTS.md", "Indent with tabs.")], "true"),
        Model::new([say("Yes.")]),
    );
    sandbox.claude(&model, "Ready?", &[]);
    let told = model.told("");
    assert!(
        told.contains("Indent with tabs.") && told.contains("Work is done when these pass"),
        "{told}"
    );
}
