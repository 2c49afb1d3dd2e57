//! The word about lost work, and `tenter undo`.

use insta::assert_snapshot;
use serde_json::json;

use super::transcript::Transcript;
use crate::undo::project_at_work;

/// The agent runs `command`, whose effect `script` stands for.
fn agent_runs(session: &mut Transcript, command: &str, script: &str) {
    let answers =
        session.agent_uses("Bash", json!({"command": command}), || drop(session.sh(script)));
    session.answered(&format!("Bash: {command}"), &answers);
}

#[test]
fn a_loss_and_taking_it_back() {
    let mut session = Transcript::new(project_at_work());
    session.types_each(&["tenter undo", "tenter undo last", "tenter undo --turn"]);
    session.agent_writes("src/util.py", "pass\n");
    session.person_says("Set up the widget.");
    let scaffold = "rm -r notes .env; : > src/main.py; echo '{}' > widget.json";
    agent_runs(&mut session, "./create-widget .", scaffold);
    session.types_each(&["tenter undo", "tenter undo notes", "tenter undo last --diff"]);
    session.given("The person types one file again.", "echo 'print(1)' > src/main.py");
    session.types_each(&["tenter undo --turn", "tenter undo --turn", "tenter undo --all"]);
    session.types_each(&["tenter undo zzz", "tenter undo last nowhere"]);
    assert_snapshot!(session);
}

#[test]
fn what_git_held() {
    let mut session = Transcript::new(project_at_work());
    session
        .sh("git stash -qm 'half an idea'; git checkout -qb spike; git commit -qm x --allow-empty");
    session.sh("git checkout -q main");
    agent_runs(&mut session, "./tidy", "git branch -qD spike; git stash clear");
    session.types_each(&["tenter undo", "tenter undo last"]);
    agent_runs(&mut session, "./start-afresh", "rm -rf .git");
    session.types("tenter undo last");
    assert_snapshot!(session);
}

#[test]
fn what_does_not_come_back_in_full() {
    let mut session = Transcript::new(project_at_work());
    session.sh("mkdir data");
    for round in 0..3 {
        session.write("data/app.db", &"row\n".repeat(round + 1));
        session.agent_does("true");
    }
    session.remark("A server writes to data/app.db between calls.");
    agent_runs(&mut session, "./migrate", "echo row >> data/app.db; echo 1 > version");
    session.types("tenter undo last");
    agent_runs(&mut session, "./reset", "rm data/app.db");
    session.types("tenter undo last");

    session.given("The copies are lost.", "rm ~/.local/state/tenterhooks/trees/*/copies/*");
    agent_runs(&mut session, "./tidy", "rm -r notes");
    session.types_each(&["tenter undo notes", "tenter undo last"]);
    assert_snapshot!(session);
}
