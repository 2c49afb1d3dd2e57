//! Routines without an agent: their files, their commands and their checks.

use crate::support::{Ran, Sandbox, run, shell_wait};

const BUILT_IN: [&str; 8] = [
    "add-tests",
    "changelog",
    "feature",
    "fix-lint",
    "refactor",
    "review",
    "sync-docs",
    "upgrade-deps",
];

fn with_routine(steps: &str) -> Sandbox {
    let sandbox = Sandbox::with_answer("42");
    sandbox
        .write(".claude/routines/mine/routine.toml", &format!("description = \"Mine\"\n{steps}"));
    sandbox
}

/// Runs the first `tenter undo ID` that a command's notes name.
#[track_caller]
pub fn undo_as_told(sandbox: &Sandbox, ran: &Ran) {
    let told = format!("{}{}", ran.stderr, ran.stdout);
    let (_, rest) = told.split_once("tenter undo ").expect(&told);
    sandbox.tenter(&["undo", rest.split(['`', '\n']).next().unwrap()]).exits(0);
}

#[test]
fn every_built_in_routine_can_be_previewed_and_copied() {
    let sandbox = Sandbox::repository(&[("a.py", "")]);
    let listed = sandbox.tenter(&["routine", "list", "--json"]).exits(0).json();
    for name in BUILT_IN {
        let routine =
            listed.as_array().unwrap().iter().find(|routine| routine["id"] == name).unwrap();
        let required = routine["params"]
            .as_object()
            .unwrap()
            .iter()
            .filter(|(_, param)| param["default"].is_null());
        let params: Vec<_> = required.map(|(param, _)| format!("{param}=a.py")).collect();
        let preview = || sandbox.sh(&format!("tenter run {name} --dry-run {}", params.join(" ")));
        let built_in = preview();
        assert!(
            built_in.contains(&format!("of the routine `{name}`")) && !built_in.contains("{{"),
            "{built_in}"
        );
        sandbox.tenter(&["routine", "new", name]).exits(0);
        assert_eq!(preview(), built_in);
    }
    assert!(!sandbox.has(".agent-workspace"));
    sandbox.tenter(&["routine", "new", "review"]).exits(2).says("exists already");
    sandbox.tenter(&["routine", "new", "../out"]).exits(2).says("cannot name a routine");
    sandbox.sh("mv .claude/routines ../elsewhere; ln -s ../../elsewhere .claude/routines");
    assert!(
        sandbox.tenter(&["routine", "new", "audit"]).code != 0
            && !sandbox.has("../elsewhere/audit")
    );
}

#[test]
fn a_mistake_is_reported_with_its_line_before_anything_runs() {
    let first =
        "[[step]]\nname = \"first\"\ncommand = \"touch ran\"\n[[step]]\nname = \"second\"\n";
    let sandbox = with_routine("");
    sandbox.write(".claude/routines/mine/ask.md", "One.\n{{ frist.output }}\n");
    sandbox.write(".claude/routines/mine/answer.json", "{\n\"type\": object}");
    let cases = [
        ("comand = 'x'", "routine.toml:7: unknown key `comand`; did you mean `command`?"),
        ("agent = 'fixer'", "routine.toml:6: there is no file `second.md`"),
        (
            "agent = 'fixxer'\nprompt = 'repair.md'",
            "routine.toml:7: unknown agent `fixxer`; did you mean `fixer`?",
        ),
        (
            "agent = 'fixer'\nprompt = 'ask.md'",
            "ask.md:2: unknown variable `frist`; did you mean `first`?",
        ),
        (
            "agent = 'fixer'\nprompt = 'repair.md'\nanswer = 'answer.json'",
            "answer.json:2: expected value",
        ),
        (
            "agent = 'fixer'\nprompt = 'repair.md'\nreads = ['plan']",
            "routine.toml:9: unknown artifact `plan`",
        ),
        ("command = '''\ntrue\n{{ first | nope }}'''", "routine.toml:9: unknown filter"),
        ("command = 'true'\nif = 'first.ok and'", "routine.toml:8: syntax error"),
        (
            "command = 'true'\nif = 'first.okk'",
            "routine.toml:8: unknown field `okk`; did you mean `ok`?",
        ),
        (
            "command = 'echo {{ diff.file }}'",
            "routine.toml:7: unknown field `file`; did you mean `files`?",
        ),
        ("check = 'lint'", "routine.toml:7: this step needs a `lint` check"),
        (
            "check = 'all'\nheal = true\nback_to = 'third'",
            "routine.toml:6: the step `second` has a `back_to`",
        ),
        ("check = 'all'\n[params.first]", "routine.toml:3: the name `first` is taken"),
        ("check = 'all'\n[limits]\ndollars = 0", "routine.toml:9: `0` is not an amount of dollars"),
        ("check = 'all'\n[requires]\ngit = '999'", "needs git 999 or later"),
        (
            "check = 'all'\n[requires]\nno-such-tool = '*'",
            "needs `no-such-tool`, which is not on PATH",
        ),
        (
            "check = 'all'\n[params.base]\nkind = 'ref'\ndefault = '--all'",
            "base=--all: git knows no such commit",
        ),
        ("check = 'all'\n[params.who]\nhelp = 'Whom to greet'", "needs who=VALUE. Whom to greet"),
    ];
    for (rest, message) in cases {
        sandbox.write(
            ".claude/routines/mine/routine.toml",
            &format!("description = \"Mine\"\n{first}{rest}"),
        );
        sandbox.tenter(&["run", "mine"]).exits(2).says(message);
    }
    sandbox.tenter(&["run", "mine", "woh=1"]).exits(2).says("unknown parameter `woh`");
    sandbox.tenter(&["run", "featur"]).exits(2).says("did you mean `feature`?");
    assert!(!sandbox.has("ran") && !sandbox.has(".agent-workspace/runs"));
}

#[test]
fn values_reach_commands_and_reports_as_text_however_the_file_was_saved() {
    let steps = "\u{feff}Description = 'd'\r\nreport = 'report.md'\r\n[params.who]\r\n\
        [[Step]]\r\nname = 'say-it'\r\n\
        command = '''printf %s \"{{ who }}\"'''\r\n";
    let sandbox = with_routine("");
    sandbox.write(".claude/routines/mine/routine.toml", steps);
    sandbox.write(".claude/routines/mine/report.md", "{{ say_it.output }}");
    let who = "\"it's\" $(touch ran) `touch ran` {{ 7 * 7 }} a=b 你好";
    assert_eq!(
        sandbox.tenter(&["run", "mine", &format!("who={who}")]).exits(0).stdout,
        format!("{who}\n")
    );
    assert!(!sandbox.has("ran"));
}

#[test]
fn a_step_fans_out_over_files_and_in_dependency_order() {
    let sandbox = with_routine(
        r#"[[step]]
        name = "each"
        for_each = "files('*.txt', 'tests/')"
        command = "echo {{ item }} >> order.log"
        [[step]]
        name = "tasks"
        for_each = "[{'id': 'b', 'after': ['a']}, {'id': 'a'}]"
        command = "echo {{ item.id }} >> order.log""#,
    );
    sandbox.tenter(&["run", "mine"]).exits(0);
    assert_eq!(sandbox.read("order.log"), "answer.txt\ntests/run.sh\na\nb\n");
}

#[test]
fn commands_that_only_read_run_side_by_side() {
    let meet = "touch ../{{ item }}; ".to_owned() + &shell_wait("test -e ../1 && test -e ../2");
    let step = format!(
        "[[step]]\nname = 'meet'\nfor_each = '[1, 2]'\nwrites = 'nothing'\ntimeout = 60\n\
         command = '{meet}'"
    );
    with_routine(&step).tenter(&["run", "mine"]).exits(0);
}

#[test]
fn a_stopped_run_waits_for_a_person_and_resumes_at_the_step_that_failed() {
    let sandbox = with_routine(
        "[[step]]\nname = 'spoil'\ncommand = 'echo 41 > answer.txt; echo ran >> ../count'\n\
         [[step]]\nname = 'verify'\ncheck = 'test'",
    );
    sandbox.tenter(&["run", "mine"]).exits(3).says("stopped (step)");
    assert!(sandbox.read(".agent-workspace/context.md").contains("knows the answer"));
    sandbox.tenter(&["status"]).exits(3);
    sandbox.write("answer.txt", "42");
    sandbox.tenter(&["run", "mine", "--resume"]).exits(0);
    sandbox.tenter(&["status"]).exits(0);
    assert_eq!(sandbox.read("../count"), "ran\n");
    sandbox.tenter(&["costs"]).exits(0).says("Succeeded: 1. Stops by cause: step 1.");
}

#[test]
fn a_rollback_takes_back_what_a_command_probably_wrote_and_says_how_to_undo_that() {
    let step = "[[step]]\nname = 'spoil'\ncommand = 'echo 41 > answer.txt'\ncheck = 'all'\n\
         on_fail = 'undo'\n";
    for declared in ["", "generates = ['*.txt']"] {
        let sandbox = with_routine(&format!("{step}{declared}"));
        sandbox.write("answer.txt", "42\n\n");
        let ran = sandbox.tenter(&["run", "mine"]).exits(0).says("took back changes to answer.txt");
        assert_eq!(sandbox.read("answer.txt"), "42\n\n");
        undo_as_told(&sandbox, &ran);
        assert_eq!(sandbox.read("answer.txt"), "41\n");
    }
}

#[test]
fn what_changes_under_a_step_that_only_reads_is_left_to_the_person() {
    let sandbox = with_routine(
        "[[step]]\nname = 'read'\nwrites = 'nothing'\n\
         command = 'test -e ../ran || echo 41 > answer.txt; touch ../ran'",
    );
    sandbox.tenter(&["run", "mine"]).exits(3).says("answer.txt may hold edits of yours");
    assert_eq!(sandbox.read("answer.txt"), "41\n");
}

#[test]
fn a_rollback_stops_where_the_person_wrote_too_but_not_where_a_check_did() {
    let step = "[[step]]\nname = 'spoil'\ncommand = 'echo 41 > answer.txt'\ncheck = 'all'\n\
         on_fail = 'undo'\n";
    let sandbox = Sandbox::project(
        &[("answer.txt", "42")],
        "! grep 41 answer.txt || { echo >> answer.txt; false; }",
    );
    sandbox.write(".claude/routines/mine/routine.toml", &format!("description = 'Mine'\n{step}"));
    sandbox.tenter(&["run", "mine"]).exits(0);
    assert_eq!(sandbox.read("answer.txt"), "42");

    let sandbox = with_routine("[[step]]\nname = 'spoil'\ncommand = 'echo x >> answer.txt; false'");
    sandbox.tenter(&["run", "mine"]).exits(3);
    sandbox.sh("echo mine >> answer.txt");
    sandbox.replace(
        ".claude/routines/mine/routine.toml",
        "command =",
        "on_fail = 'undo'\ncommand =",
    );
    sandbox
        .tenter(&["run", "mine", "--resume"])
        .exits(3)
        .says("answer.txt may hold edits of yours");
    assert!(sandbox.read("answer.txt").contains("mine"));
}

#[test]
fn unsaved_work_that_vanishes_during_a_command_is_told_even_after_a_kill() {
    for ending in ["true", "kill -9 $(cat ../pid); sleep 60"] {
        let sandbox = with_routine(&format!(
            "[[step]]\nname = 'tidy'\ncommand = 'if rm draft.md; then {ending}; fi'"
        ));
        sandbox.write("draft.md", "Mine.\n");
        let mut ran =
            run(sandbox.command("sh").args(["-c", "echo $$ > ../pid; exec tenter run mine"]), "");
        if ending != "true" {
            ran = sandbox.tenter(&["run", "mine", "--resume"]);
        }
        let ran = ran.exits(0).says("vanished during").says("draft.md");
        undo_as_told(&sandbox, &ran);
        assert_eq!(sandbox.read("draft.md"), "Mine.\n");
    }
}

#[test]
fn a_line_that_fails_ends_its_command() {
    let sandbox =
        with_routine("[[step]]\nname = 'build'\ncommand = '''\ncd missing\ntouch ran\n'''");
    sandbox.tenter(&["run", "mine"]).exits(3);
    assert!(!sandbox.has("ran"));
}

#[test]
fn a_dry_run_names_a_check_that_the_project_lacks() {
    let sandbox = with_routine("[[step]]\nname = 'verify'\ncheck = 'lnt'");
    sandbox.tenter(&["run", "mine", "--dry-run"]).exits(0).says("the project has none for `lnt`");
}

#[test]
fn a_file_with_cr_line_ends_is_refused_for_that_reason() {
    let sandbox = with_routine("");
    for (file, text, command) in [
        (".claude/tasks/a.md", "---\rverify: false\r---\r# A\r", ["task", "show", "a"]),
        (
            ".claude/routines/mine/routine.toml",
            "# Mine\rdescription = 'a'\r",
            ["routine", "show", "mine"],
        ),
        (".claude/tenter.toml", "# Mine\r[loops]\r", ["check", "--base", "main"]),
    ] {
        sandbox.write(file, text);
        sandbox.tenter(&command).exits(2).says(&format!("{file}:1: its lines end in CR alone"));
    }
}

#[test]
fn the_routines_of_the_board_can_be_edited_but_are_not_offered() {
    let sandbox = Sandbox::with_answer("42");
    sandbox
        .tenter(&["routine", "new", "task"])
        .exits(0)
        .says("`tenter run task goal=… title=… --dry-run`");
    sandbox.tenter(&["run", "task", "goal=a", "title=b", "--dry-run"]).exits(0);
    sandbox
        .tenter(&["run", "task-test", "goal=a", "title=b"])
        .exits(2)
        .says("a part of `tenter work`");
    let listed = sandbox.tenter(&["routine", "list", "--json"]).json();
    assert_eq!(
        listed.as_array().unwrap().iter().map(|routine| &routine["id"]).collect::<Vec<_>>(),
        BUILT_IN
    );
}

#[test]
fn a_base_that_cannot_be_rendered_is_a_mistake_in_the_routine() {
    let sandbox =
        with_routine("base = \"{{ 'HEAD' - 1 }}\"\n[[step]]\nname = 'a'\ncommand = 'touch ran'\n");
    sandbox.tenter(&["run", "mine"]).exits(2).says("routine.toml:2: invalid operation");
    assert!(!sandbox.has("ran"));
}

#[test]
fn a_new_routine_in_the_clients_sandbox_says_where_to_make_it() {
    let sandbox = Sandbox::repository(&[(".claude/routines", "")]);
    sandbox.tenter(&["routine", "new", "audit"]).exits(2).says("in a terminal outside it");
}
