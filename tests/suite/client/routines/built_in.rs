//! Each built-in routine succeeds, and only on its own test of success.

use super::*;
use crate::support::write;

#[test]
#[ignore = "needs the Claude Code client"]
fn feature_builds_its_tasks_in_order_in_a_project_that_was_never_set_up() {
    let package = ("package.json", r#"{"scripts": {"test": "node --test"}}"#);
    let sandbox = Sandbox::repository(&[FILES[0], FILES[1], package]);
    sandbox.write("notes.txt", "uncommitted");
    let tasks = answer(
        json!({"goal": "calc multiplies", "tasks": [task("docs", &["code"]), task("code", &[])]}),
    );
    let second = vec![
        write("MUL.md", "mul\n"),
        bash("tenter check"),
        bash("git commit -am mul"),
        changed(&["MUL.md"]),
    ];
    let model = script([
        ("plan", vec![tasks]),
        ("implement", [implement("a * b"), second].concat()),
        ("review", pass()),
    ]);
    let outcome = sandbox.feature(&model, &["--json", "--model", "reviewer=haiku"]).exits(0).json();

    assert_eq!(
        (model.unused(), &outcome["written"]),
        (0, &json!(["MUL.md", "calc.js", "test/calc.test.js"]))
    );
    let told = model.told(&marker("implement"));
    assert!(told.find("Task code:") < told.find("Task docs:") && told.contains("passed"), "{told}");
    assert!(told.contains("routine-git"), "{told}");
    assert!(!model.told(&marker("review")).contains("notes.txt"));
    assert_eq!(sandbox.sh("git log --oneline").lines().count(), 1);
    assert!(!sandbox.has(".claude") && sandbox.has(".agent-workspace/test-status"));
    assert_eq!(sandbox.json(".agent-workspace/changes.json")["files"].as_array().unwrap().len(), 3);
    assert!(sandbox.read(".agent-workspace/plan.md").contains("## Task docs"));
    assert!(sandbox.run_file("03-implement/diff.patch").contains("+exports.mul"));

    let planner = &model.requests()[0].body;
    let tools: Vec<_> = planner["tools"]
        .as_array()
        .unwrap()
        .iter()
        .filter_map(|tool| tool["name"].as_str())
        .collect();
    assert!(
        tools.contains(&"Grep") && !tools.contains(&"Write") && !tools.contains(&"Bash"),
        "{tools:?}"
    );
    let costs = sandbox.tenter(&["costs", "--json"]).exits(0).json();
    assert_eq!(
        (&costs["by_role"]["implementer"]["calls"], &costs["successes"]),
        (&json!(2), &json!(1))
    );
    assert_eq!(costs["total"]["dollars"], outcome["dollars"]);
    let models: Vec<_> = costs["by_model"]
        .as_object()
        .unwrap()
        .keys()
        .map(|name| name.split('-').nth(1).unwrap())
        .collect();
    assert_eq!(models, ["haiku", "opus", "sonnet"]);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn review_cites_real_lines_and_exits_1_on_fail() {
    let sandbox = project();
    sandbox.write(".claude/review-checklist.md", "- Money is rounded.");
    sandbox.sh("git commit -qam list; git switch -qc work; \
         echo 'exports.half = a => a / 2;' >> calc.js; git commit -qam half");
    let model = script([("review", [vec![fail(90, "code"), fail(2, "code")], pass()].concat())]);
    sandbox
        .routine(&model, &["review", "base=main"])
        .exits(1)
        .says("| 1 | MAJOR | `calc.js:2` | No rounding | Round |");
    let told = model.told(&marker("review"));
    assert!(told.contains("there is no calc.js:90") && told.contains("Money is rounded"), "{told}");
    assert!(sandbox.run_file("report.md").contains(" UTC\n\nVerdict: FAIL"));
    sandbox.routine(&model, &["review", "base=main"]).exits(0).says("Verdict: PASS");
    assert_eq!(sandbox.sh("git status --short"), "");
    sandbox.tenter(&["status"]).exits(0);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn changelog_accounts_for_every_commit_and_invents_none() {
    let sandbox = project();
    let hashes = sandbox.sh("git tag v1; for s in one two; do git commit -q --allow-empty -m $s; \
             git rev-parse HEAD; done");
    let (one, two) = hashes.trim().split_once('\n').unwrap();
    let entries = |second: &str| {
        let entry = |kind, hash| json!({"kind": kind, "text": "It works.", "commits": [hash]});
        answer(json!({"entries": [entry("Fixed", one), entry("Added", second)]}))
    };
    let model = script([("write", vec![entries("abcdef0"), entries(two)])]);
    let [one, two] = [&one[..7], &two[..7]];
    let report = sandbox.routine(&model, &["changelog", "since=v1"]).exits(0).stdout;
    assert_eq!(
        report,
        format!(
            "# Changes since v1\n\n## Added\n\n- It works. ({two})\n\n## Fixed\n\n\
             - It works. ({one})\n"
        )
    );
    let complaint =
        format!("No entry accounts for the commit {two}.\nabcdef0 is not one of the commits.");
    assert!(model.told(&marker("write")).contains(&complaint));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn upgrade_deps_keeps_what_passes_and_rolls_back_what_does_not() {
    let uses = format!(
        "{TESTS}test('pads', () => {{ assert.strictEqual(require('pad') + require('trim'), \
         'ok'); }});\n"
    );
    let manifest =
        r#"{"dependencies": {"pad": "file:vendor/pad-1.0.0", "trim": "file:vendor/trim-1.0.0"}}"#;
    let files = [
        FILES[0],
        ("test/calc.test.js", &uses),
        ("package.json", manifest),
        (".gitignore", "node_modules\n"),
    ];
    let sandbox = Sandbox::project(&files, "node --test");
    for (name, version, value) in [
        ("pad", "1.0.0", "o"),
        ("pad", "2.0.0", "O"),
        ("trim", "1.0.0", "k"),
        ("trim", "1.1.0", "k"),
    ] {
        sandbox.write(
            &format!("vendor/{name}-{version}/package.json"),
            &json!({"name": name, "version": version}).to_string(),
        );
        sandbox.write(
            &format!("vendor/{name}-{version}/index.js"),
            &format!("module.exports = '{value}';"),
        );
    }
    sandbox.write("../.npmrc", "offline=true\naudit=false\nupdate-notifier=false\n");
    sandbox.needs("node npm");
    sandbox.sh("npm install; git add -A; git commit -qm vendor");
    let upgrade = |name, to| json!({"name": name, "from": "1.0.0", "to": to, "risk": "Unicode"});
    let model = script([
        (
            "survey",
            vec![answer(json!({"upgrades": [upgrade("pad", "2.0.0"), upgrade("trim", "1.1.0")]}))],
        ),
        (
            "upgrade",
            vec![
                bash("npm install ./vendor/pad-2.0.0"),
                summary(),
                bash("npm install ./vendor/trim-1.1.0"),
                summary(),
            ],
        ),
        ("repair", vec![fixed()]),
    ]);
    let ran = sandbox
        .routine(&model, &["upgrade-deps"])
        .exits(0)
        .says("## Moved\n\n- trim: 1.0.0 to 1.1.0");
    ran.says("## Rolled back\n\n- pad stays at 1.0.0. With 2.0.0:").says("- trim: Unicode");
    assert!(!sandbox.sh("node --test >/dev/null; cat package*.json").contains("pad-2"));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn refactor_keeps_the_same_tests_passing() {
    let sandbox = project();
    let renamed = put("test/calc.test.js", &TESTS.replace("'adds'", "'sums'"));
    let tidy =
        put("calc.js", "function add(a, b) {\n  return a + b;\n}\nmodule.exports = { add };\n");
    let model = script([(
        "refactor",
        vec![renamed, changed(&["test/calc.test.js"]), tidy, changed(&["calc.js"])],
    )]);
    sandbox.routine(&model, &["refactor", "path=./calc.js"]).exits(0).says("1 before, 1 after");
    assert!(model.told(&marker("refactor")).contains("adds passed before, and no longer does"));
    assert_eq!(sandbox.sh("git status --short"), " M calc.js\n");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn add_tests_needs_more_tests_to_pass() {
    let sandbox = project();
    let more = TESTS.replace("'adds'", "'adds zero'").replace("3), 5", "0), 2");
    let model = script([("add", vec![summary(), write("test/zero.test.js", &more), summary()])]);
    sandbox.routine(&model, &["add-tests", "file=calc.js"]).exits(0).says("1 before, 2 after");
    assert!(model.told(&marker("add")).contains("Passing tests: 1 before, 1 now"));
    assert!(model.requests()[0].body["model"].as_str().unwrap().contains("haiku"));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn fix_lint_undoes_a_suppression_and_reports_the_rest() {
    let lint = "! grep -Hn 'var ' *.js | grep -v eslint-disable | sed \
         's/^\\([^:]*:[0-9]*\\):.*/\\1:1: error: no-var/' | grep .\n";
    let sandbox = Sandbox::project(
        &[FILES[0], FILES[1], ("a.js", "var a;\n"), ("b.js", "var b;\n"), ("lint.sh", lint)],
        "node --test",
    );
    sandbox.sh("printf '[[check]]\\nname = \"lint\"\\nkind = \"lint\"\\nrun = \"sh \
             lint.sh\"\\n' >> .claude/tenter.toml");
    let silence = put("a.js", "var a; // eslint-disable-line no-var\n");
    let model = script([(
        "clean",
        vec![
            silence,
            summary(),
            put("b.js", "let b;\n"),
            summary(),
            summary(),
            put("a.js", "let a;\n"),
            summary(),
        ],
    )]);
    sandbox
        .routine(&model, &["fix-lint", "--retries", "1"])
        .exits(0)
        .says("Lint is not clean yet")
        .says("- a.js:1");
    assert_eq!(sandbox.sh("cat a.js b.js"), "var a;\nlet b;\n");
    sandbox.routine(&model, &["fix-lint"]).exits(0).says("Lint is clean");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn sync_docs_changes_only_docs_and_type_definitions() {
    let sandbox = project();
    let docs = [
        write("README.md", "add(a, b)\n"),
        write("calc.d.ts", "export {};\n"),
        changed(&["README.md", "calc.d.ts"]),
    ];
    let model = script([("sync", [&[mul("0"), changed(&["calc.js"])], &docs[..]].concat())]);
    sandbox.routine(&model, &["sync-docs"]).exits(0).says("It changed calc.js, but may write only");
    assert_eq!(sandbox.sh("git status --short"), "?? README.md\n?? calc.d.ts\n");
}
