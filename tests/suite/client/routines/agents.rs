//! How an agent is started: what it may run, what it is told, and going on in its session.

use super::*;
use crate::support::write;

const SKIP_REVIEW: &[&str] = &["--skip-review"];

fn configure(sandbox: &Sandbox, routines: &str) {
    let config = sandbox.read(".claude/tenter.toml");
    sandbox.write(".claude/tenter.toml", &format!("{config}[routines]\n{routines}\n"));
}

fn implementer(first: impl IntoIterator<Item = Turn>) -> Model {
    script([("plan", plan()), ("implement", first.into_iter().chain(implement("a * b")).collect())])
}

/// The calls of a step that failed or were refused, by what the model was told.
fn errors(model: &Model, step: &str) -> Vec<String> {
    let last = model.requests().into_iter().rfind(|request| request.thread == marker(step));
    let messages = last.unwrap().body["messages"].as_array().cloned().unwrap();
    let blocks = messages.iter().filter_map(|message| message["content"].as_array()).flatten();
    let failed = blocks.filter(|block| block["is_error"] == true);
    failed.map(|block| block["content"].to_string()).collect()
}

/// The client heeds a subscription's limit only when it is signed in to one.
fn as_subscriber(sandbox: &Sandbox, model: &Model) -> std::process::Command {
    let mut command = sandbox.command_with(model, "tenter");
    command.args(["run", "feature", "goal=Add mul", "--skip-review"]);
    command.env_remove("ANTHROPIC_API_KEY").env("CLAUDE_CODE_OAUTH_TOKEN", "dummy-token");
    command
}

fn calls_and_tokens(sandbox: &Sandbox) -> Value {
    let costs = &sandbox.tenter(&["costs", "--json"]).json()["by_role"]["implementer"];
    json!([costs["calls"], costs["input_tokens"]])
}

#[test]
#[ignore = "needs the Claude Code client"]
fn an_agent_and_a_reviewer_may_run_any_local_command() {
    let sandbox = project();
    let scratch = sandbox.home.with_file_name("tmp").join("probe.js");
    let scratch = scratch.to_str().unwrap();
    let commands = [
        "cd test && git status --short | tail -5; cd ..",
        "git mv calc.js sum.js && chmod +x sum.js && chmod -x sum.js && git mv sum.js calc.js",
        "node - <<'END'\n// A note\nconsole.log({a: 1});\nEND",
        "cd \"$(mktemp -d)\" && git init -q && git commit -q --allow-empty -m probe",
    ];
    let probes = commands.map(bash).into_iter().chain([write(scratch, "console.log(6 * 7)")]);
    let review = [vec![bash(&format!("node '{scratch}'; node --test | tail -3"))], pass()].concat();
    let model = implementer(probes).thread(&marker("review"), review);
    sandbox.feature(&model, &[]).exits(0);
    assert_eq!([errors(&model, "implement"), errors(&model, "review")].concat(), [""; 0]);
    assert!(model.told(&marker("review")).contains("42\n"));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_push_stays_off_behind_a_wrapper_until_allow_names_it() {
    let sandbox = project();
    sandbox.sh("git init -q --bare ../remote.git; git remote add origin ../remote.git");
    let push = || bash("sh -c 'git -C . push -q origin HEAD:refs/heads/wip'");
    configure(&sandbox, "allow = ['Bash']");
    let model = implementer([push(), bash("git stash"), bash("env git commit -qam x")]);
    sandbox.feature(&model, SKIP_REVIEW).exits(0);
    let refusals = errors(&model, "implement");
    assert!(refusals.len() == 3 && refusals[0].contains("routine-remote"), "{refusals:?}");
    assert_eq!(sandbox.sh("git ls-remote origin; git checkout -q calc.js test"), "");

    sandbox.replace(".claude/tenter.toml", "'Bash'", "'Bash(git push *)'");
    sandbox.feature(&implementer([push()]), SKIP_REVIEW).exits(0);
    assert!(sandbox.sh("git ls-remote origin").contains("wip"));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn the_persons_local_deny_rules_hold_in_a_worktree_of_a_project_in_a_subfolder() {
    let sandbox = project();
    sandbox.sh("mkdir api; git mv calc.js test .claude api/; echo Plans > api/private.md
        git add -A; git commit -qm move; git worktree add -q ../apart");
    let deny = json!({"permissions": {"deny": ["Bash(node -p *)", "Read(/private.md)"]}});
    sandbox.write("api/.claude/settings.local.json", &deny.to_string());
    let model = implementer([
        bash("node -p 1"),
        bash("sh -c 'node -p 1'"),
        call("Read", json!({"file_path": "private.md"})),
        bash(&format!("echo x >> '{}'", sandbox.path("api/private.md").display())),
    ]);
    let mut command = sandbox.command_with(&model, "tenter");
    command.current_dir(sandbox.path("../apart/api"));
    run(command.args(["run", "feature", "goal=Add mul", "--skip-review"]), "").exits(0);
    let refusals = errors(&model, "implement");
    assert!(refusals.len() == 4 && refusals[3].contains("routine-checkout"), "{refusals:?}");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn no_command_runs_where_the_hooks_do_not() {
    let sandbox = project();
    // It stands for a policy: the client puts it before each hook, and before each command.
    sandbox.write("../prefix", "#!/bin/sh\ncase $1 in *touch*) exec bash -c \"$1\";; esac\n");
    sandbox.sh("chmod +x ../prefix");
    sandbox.replace(".claude/agents/planner.md", "tools: Read", "tools: Bash, Read");
    let model = script([("plan", vec![bash("touch ran")])]);
    let mut command = sandbox.command_with(&model, "tenter");
    command.env("CLAUDE_CODE_SHELL_PREFIX", sandbox.path("../prefix"));
    run(command.args(["run", "feature", "goal=x"]), "").exits(3).says("stopped (unguarded)");
    assert!(!sandbox.has("ran"));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn no_agent_is_told_to_write_its_hand_over_file() {
    let sandbox = project();
    sandbox.sh("mkdir .claude/agents/team; mv .claude/agents/reviewer.md .claude/agents/team/");
    sandbox.replace(".claude/agents/team/reviewer.md", "model: opus", "model: haiku # cheap");
    let model = implementer([]).thread(&marker("review"), pass());
    sandbox.feature(&model, &[]).exits(0);
    for (step, role, file) in [
        ("plan", "You plan a change", "plan.md"),
        ("implement", "You build what", "changes.json"),
        ("review", "You review a change", "review-report.md"),
    ] {
        let mut requests = model.requests().into_iter();
        let body = requests.find(|request| request.thread == marker(step)).unwrap().body;
        let sent = format!("{}{}", body["system"], body["messages"]);
        assert!(sent.contains(role) && !sent.contains(&format!("workspace/{file}")), "{sent}");
    }
    let reviewers = model.requests().pop().unwrap().body["model"].to_string();
    assert!(reviewers.starts_with("\"claude-haiku"), "{reviewers}");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_slip_is_asked_about_in_the_same_session_and_paid_for_once() {
    let (sandbox, mut turns) = (project(), implement("a * b"));
    turns.insert(0, changed(&["other.js"]));
    let model = script([("plan", plan()), ("implement", turns)]);
    sandbox.feature(&model, SKIP_REVIEW).exits(0);
    let again = request_about(&model, "other.js, but no file changed");
    assert!(!again.told.contains("Step `"), "{}", again.told);
    assert!(again.body["messages"].to_string().contains("Step `implement`"));
    assert_eq!(calls_and_tokens(&sandbox), json!([2, 400]));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_session_that_the_client_has_lost_is_replaced_by_a_fresh_one() {
    let (sandbox, mut turns) = (project(), implement("a * b"));
    turns.insert(0, changed(&["other.js"]));
    let model = script([("plan", plan()), ("implement", turns)]);
    let mut command = sandbox.command_with(&model, "tenter");
    command.env("CLAUDE_CODE_SKIP_PROMPT_HISTORY", "1");
    run(command.args(["run", "feature", "goal=Add mul", "--skip-review"]), "").exits(0);
    let told = request_about(&model, "other.js, but no file changed").told;
    assert!(told.contains("Step `implement`"), "{told}");
}

fn request_about(model: &Model, news: &str) -> crate::support::script::Request {
    model.requests().into_iter().find(|request| request.told.contains(news)).expect(news)
}

fn limited_for(span: Duration) -> Model {
    let mut turns = implement("a * b");
    turns.insert(1, Turn::UsageLimit(span));
    script([("plan", plan()), ("implement", turns)])
}

#[test]
#[ignore = "needs the Claude Code client"]
fn at_a_usage_limit_it_sleeps_and_goes_on_in_the_same_session() {
    let (sandbox, model) = (project(), limited_for(Duration::from_secs(15)));
    let ran = run(&mut as_subscriber(&sandbox, &model), "").exits(0);
    assert!(!ran.says("sleeping until the usage limit resets on").stderr.contains("FAIL"));
    let last = model.requests().pop().unwrap();
    assert!(last.body["messages"].to_string().contains("You were cut off"));
    assert_eq!(calls_and_tokens(&sandbox), json!([2, 300]));
}

#[test]
#[ignore = "needs the Claude Code client"]
fn ctrl_c_ends_a_sleep_that_is_longer_than_the_runs_time() {
    let (sandbox, model) = (project(), limited_for(Duration::from_secs(5 * 60 * 60)));
    let said = std::fs::File::create(sandbox.path("../said")).unwrap();
    let run = as_subscriber(&sandbox, &model).stderr(said).spawn().unwrap();
    wait_until(|| sandbox.read("../said").contains("sleeping until"));
    sandbox.sh(&format!("kill -INT {}", run.id()));
    finish(run).exits(1);
    let model = script([("implement", implement("a * b")[1..].to_vec())]);
    sandbox.routine(&model, &["--resume"]).exits(0);
}

#[test]
#[ignore = "needs the Claude Code client"]
fn a_reset_that_is_days_off_stops_the_run_and_is_named() {
    let (sandbox, model) = (project(), limited_for(Duration::from_secs(3 * 24 * 60 * 60)));
    run(&mut as_subscriber(&sandbox, &model), "").exits(3).says("stopped (usage-limit)");
    let context = sandbox.read(".agent-workspace/context.md");
    assert!(context.contains("limit resets on ") && context.contains(" UTC, in "), "{context}");
}

#[test]
#[ignore = "needs the Claude Code client"]
fn each_refusal_of_the_api_has_its_own_next_step() {
    for (status, message, cause, advice) in [
        (400, "Your credit balance is too low to access the API.", "billing", "Add credit"),
        (400, "prompt is too long: 300000 tokens > 200000 maximum", "context", "Split the work"),
        (404, "model: claude-none", "model", "--model"),
    ] {
        let model = script([("plan", vec![Turn::Refusal(status, message); 10])]);
        let ran = project().feature(&model, &[]);
        ran.exits(3).says(&format!("stopped ({cause})")).says(advice);
    }
}
