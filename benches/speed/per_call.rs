//! The hooks that run on every call, beside an empty binary and any peers, interleaved so that
//! noise hits all alike.

use clients::claude::wiring;
use serde_json::{Value, json};

use crate::support::{Sandbox, binaries};
use crate::{Options, percentile, time};

const ROUNDS: usize = 600;
pub const BASH_CALL: [(&str, &str); 5] = [
    ("guard-bash", "PreToolUse"),
    ("track-changes", "PreToolUse"),
    ("check-test-result", "PostToolUse"),
    ("track-changes", "PostToolBatch"),
    ("loop-detector", "PostToolBatch"),
];

struct Contender {
    name: String,
    /// The processes that one call starts: each with its event, and its words.
    processes: Vec<(&'static str, Vec<String>)>,
    times: Vec<f64>,
}

/// The payload of one event of a Bash call that printed `output`.
pub fn bash_event(project: &Sandbox, event: &str, command: &str, output: &str, id: &str) -> String {
    let mut call =
        json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": id});
    match event {
        "PostToolUse" => {
            call["tool_response"] = json!({"stdout": output, "stderr": "", "interrupted": false})
        }
        "PostToolBatch" => {
            call["tool_response"] = json!(output);
            call = json!({"tool_calls": [call]});
        }
        "Edit" => {
            let file = project.path("src/main.py");
            let edit = json!({"file_path": file, "old_string": "pass", "new_string": command});
            return project
                .payload(
                    "PreToolUse",
                    json!({"tool_name": "Edit", "tool_input": edit, "tool_use_id": id}),
                )
                .to_string();
        }
        _ => {}
    }
    project.payload(event, call).to_string()
}

pub fn report(options: &Options) {
    let project =
        Sandbox::project(&[("src/main.py", "pass\n"), ("src/util.py", "pass\n")], "make test");
    project
        .sh("cd; echo 'fn main() {}' >empty.rs; rustc -O -C panic=abort -C strip=symbols empty.rs");
    let path = |name: &str| binaries().join(name).display().to_string();
    let mut contenders = Vec::new();
    let mut add = |name: &str, processes| {
        contenders.push(Contender { name: name.into(), processes, times: Vec::new() })
    };
    for peer in &options.peer {
        let words: Vec<_> = peer.split_whitespace().map(str::to_owned).collect();
        add(words[0].rsplit('/').next().unwrap(), vec![("PreToolUse", words.clone())]);
    }
    add(
        "empty Rust binary",
        vec![("PreToolUse", vec![project.home.join("empty").display().to_string()])],
    );
    let once_a_call = BASH_CALL.into_iter().filter(|(hook, _)| *hook != "track-changes");
    for (hook, event) in once_a_call.chain([("guard-files", "Edit")]) {
        add(hook, vec![(event, vec![path(hook)])]);
    }
    let twice = ["PreToolUse", "PostToolBatch"].map(|event| (event, vec![path("track-changes")]));
    add("track-changes, before and after together", twice.into());
    let settings = project.json(".claude/settings.json");
    let as_wired = |(hook, event)| {
        let wired = wiring::ours(&settings)
            .into_iter()
            .find(|wired| (wired.binary(), wired.event) == (Some(hook), event));
        (event, wired.unwrap().process().into_iter().map(str::to_owned).collect())
    };
    add("all five of a Bash call, through `sh` as wired", BASH_CALL.map(as_wired).into());

    let commands: Vec<String> = match &options.commands {
        Some(file) => {
            let command = |line| {
                serde_json::from_str::<Value>(line).unwrap()["command"].as_str().unwrap().to_owned()
            };
            std::fs::read_to_string(file).unwrap().lines().map(command).collect()
        }
        None => include_str!("everyday.txt").lines().map(str::to_owned).collect(),
    };
    // A peer, and whatever it runs, is installed outside the sandbox.
    let path_with_peers = format!("{}:{}", project.search_path(), std::env::var("PATH").unwrap());
    for round in 0..ROUNDS {
        // A prime stride samples a long list from end to end.
        let (command, output) = (
            &commands[round * 7919 % commands.len()],
            format!("line of output {round}\n").repeat(40),
        );
        let mut order: Vec<_> = (0..contenders.len()).collect();
        order.sort_by_cached_key(|index| text::digest(format!("{round} {index}")));
        for index in order {
            let timed = contenders[index].processes.iter().map(|(event, words)| {
                let payload = bash_event(
                    &project,
                    event,
                    command,
                    &output,
                    &format!("toolu_{round}_{index}"),
                );
                let mut process = project.command(&words[0]);
                time(process.args(&words[1..]).env("PATH", &path_with_peers), &payload)
            });
            let total = timed.sum();
            contenders[index].times.push(total);
        }
    }

    let baseline = percentile(&mut contenders[0].times, 50);
    println!(
        "\n| Process | Median, ms | p95, ms | Over {} |\n|---|--:|--:|--:|",
        contenders[0].name
    );
    for Contender { name, times, .. } in &mut contenders {
        let median = percentile(times, 50);
        println!(
            "| {name} | {median:.2} | {:.2} | {:.2} |",
            percentile(times, 95),
            median / baseline
        );
    }
}
