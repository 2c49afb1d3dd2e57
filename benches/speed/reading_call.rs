//! How long a call that only reads waits for all our hooks in exec form, beside a peer's one hook
//! through its shell. The events follow each other, and the hooks of each run at once.

use std::process::Command;

use clients::claude::wiring;
use serde_json::{Value, json};

use crate::per_call::bash_event;
use crate::support::Sandbox;
use crate::{Options, percentile, time_at_once};

const ROUNDS: usize = 600;
const EVENTS: [&str; 3] = ["PreToolUse", "PostToolUse", "PostToolBatch"];
const COMMANDS: [&str; 8] = [
    "ls -la",
    "git status",
    "git log --oneline -10",
    "cat src/main.py",
    "sed -n '120,180p' src/util.py",
    "grep -rn 'TODO' src/ | head -20",
    "rg -n 'def parse' --type py",
    "find . -name '*.py' -not -path './.venv/*' | wc -l",
];

struct Contender {
    name: String,
    tool: &'static str,
    /// Each event, with the words of each process that it starts.
    events: Vec<(&'static str, Vec<Vec<String>>)>,
    times: Vec<f64>,
}

pub fn report(options: &Options) {
    let project = Sandbox::repository(&[("src/main.py", "pass\n"), ("src/util.py", "pass\n")]);
    let check = "[[check]]\nname = 'test'\nkind = 'test'\nrun = 'make test'\n";
    project.write(".claude/tenter.toml", check);
    project.sh("tenter init --local");
    project.prompt("Look around.");
    let settings = project.json(".claude/settings.local.json");
    let mut contenders: Vec<_> = options.peer.iter().map(|command| peer(command)).collect();
    contenders.push(ours("ours, a command that reads", "Bash", &settings));
    contenders.push(ours("ours, the Read tool", "Read", &settings));

    // A peer, and whatever it runs, is installed outside the sandbox.
    let path = format!("{}:{}", project.search_path(), std::env::var("PATH").unwrap());
    let process = |words: &Vec<String>| {
        let mut process: Command = project.command(&words[0]);
        process.args(&words[1..]).env("PATH", &path).env("CLAUDE_PROJECT_DIR", &project.root);
        process
    };
    for round in 0..ROUNDS {
        let mut order: Vec<_> = (0..contenders.len()).collect();
        order.sort_by_cached_key(|index| text::digest(format!("{round} {index}")));
        for index in order {
            let Contender { tool, events, times, .. } = &mut contenders[index];
            let waits = events.iter().map(|(event, hooks)| {
                let input =
                    payload(&project, tool, event, round, &format!("toolu_{round}_{index}"));
                time_at_once(&mut hooks.iter().map(process).collect::<Vec<_>>(), &input)
            });
            times.push(waits.sum());
        }
    }

    let baseline = percentile(&mut contenders[0].times, 50);
    println!("\n| A reading call waits for | Processes | Median, ms | p95, ms | Over the first |");
    println!("|---|--:|--:|--:|--:|");
    for Contender { name, events, times, .. } in &mut contenders {
        let processes: usize = events.iter().map(|(_, hooks)| hooks.len()).sum();
        let median = percentile(times, 50);
        let slow = percentile(times, 95);
        println!("| {name} | {processes} | {median:.2} | {slow:.2} | {:.2} |", median / baseline);
    }
}

fn peer(command: &str) -> Contender {
    let program = command.split_whitespace().next().unwrap().rsplit('/').next().unwrap();
    let words = ["/bin/sh", "-c", command].map(str::to_owned).into();
    Contender {
        name: format!("{program}, through `sh`"),
        tool: "Bash",
        events: vec![("PreToolUse", vec![words])],
        times: Vec::new(),
    }
}

fn ours(name: &str, tool: &'static str, settings: &Value) -> Contender {
    let hooks = wiring::ours(settings);
    assert!(hooks.iter().all(|hook| hook.arguments().is_some()), "not in exec form");
    let processes = |event: &'static str| {
        let fired = hooks.iter().filter(|hook| hook.event == event && hook.fires_for(tool));
        let words = fired.map(|hook| hook.process().into_iter().map(str::to_owned).collect());
        (event, words.collect())
    };
    Contender { name: name.into(), tool, events: EVENTS.map(processes).into(), times: Vec::new() }
}

/// Each round has an output of its own, or the calls would be a loop.
fn payload(project: &Sandbox, tool: &str, event: &str, round: usize, id: &str) -> String {
    let output = format!("line of output {round}\n").repeat(40);
    if tool == "Bash" {
        return bash_event(project, event, COMMANDS[round % COMMANDS.len()], &output, id);
    }
    let input = json!({"file_path": project.path("src/main.py"), "offset": round});
    let mut fields = json!({"tool_name": tool, "tool_input": input, "tool_use_id": id});
    if event == "PostToolBatch" {
        fields["tool_response"] = json!(output);
        fields = json!({"tool_calls": [fields]});
    }
    project.payload(event, fields).to_string()
}
