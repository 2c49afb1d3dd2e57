//! Recorded output of real runners, with the result that each case must give.

use std::path::Path;
use std::time::Duration;

use serde_json::{Value, json};
use tenterhooks_runners::{Began, Exit, Invocation, Outcome, Run, Status, TestResult};

fn cases(name: &str) -> Vec<Value> {
    let text = std::fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/corpus").join(name),
    )
    .unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Enough of a project to tell a misspelt import of its own from a missing dependency.
fn project() -> tempfile::TempDir {
    let project = tempfile::tempdir().unwrap();
    for folder in [".git", "shop", "src"] {
        std::fs::create_dir(project.path().join(folder)).unwrap();
    }
    std::fs::write(project.path().join("src/calc.js"), "").unwrap();
    std::fs::write(project.path().join("requirements.txt"), "nope-dep").unwrap();
    project
}

fn read(cwd: &Path, command: &str, code: i64, output: &str) -> Option<TestResult> {
    let run = Run {
        command,
        cwd,
        output: output.trim_end_matches(['\r', '\n']),
        exit: Exit::Code(code as i32),
        began: None,
    };
    Invocation::find(&shell::read(command, cwd), &[])?.read(&run)
}

fn all_cases() -> Vec<Value> {
    ["cases.jsonl", "reporters.jsonl", "agent-mode.jsonl", "composed.jsonl"].map(cases).concat()
}

fn differences(case: &Value, result: Option<&TestResult>) -> Vec<String> {
    let mut misses = Vec::new();
    let got = result.map_or(json!({"status": "not_a_test"}), |result| json!(result));
    for key in ["status", "class", "passed", "failed", "skipped", "complete"] {
        if !case[key].is_null() && case[key] != got[key] {
            misses.push(format!("{} {key}: want {}, got {}", case["id"], case[key], got[key]));
        }
    }
    let failures = result.iter().flat_map(|result| &result.failures);
    let ids: Vec<_> = failures.map(|failure| &failure.id).collect();
    let wanted = case["failing"].as_array().unwrap();
    let named = wanted.iter().all(|name| ids.iter().any(|id| id.contains(name.as_str().unwrap())));
    if !named || !wanted.is_empty() && ids.len() != wanted.len() {
        misses.push(format!("{} failing: want {wanted:?}, got {ids:?}", case["id"]));
    }
    misses
}

fn misses(rewrite: fn(&str) -> String) -> Vec<String> {
    let project = project();
    let mut misses = Vec::new();
    for case in all_cases() {
        let output = rewrite(case["output"].as_str().unwrap());
        let result = read(
            project.path(),
            case["command"].as_str().unwrap(),
            case["exit_code"].as_i64().unwrap(),
            &output,
        );
        misses.extend(differences(&case, result.as_ref()));
    }
    misses
}

#[test]
fn every_case_is_read_right() {
    assert_eq!(misses(str::to_owned).join("\n"), "");
}

#[test]
fn report_files_name_the_tests_that_the_console_does_not() {
    let mut misses = Vec::new();
    for case in cases("reports.jsonl") {
        let project = project();
        for (path, text) in case["reports"].as_object().unwrap() {
            let path = project.path().join(path);
            std::fs::create_dir_all(path.parent().unwrap()).unwrap();
            std::fs::write(path, text.as_str().unwrap()).unwrap();
        }
        let result = tenterhooks_runners::read(&Run {
            command: case["command"].as_str().unwrap(),
            cwd: project.path(),
            output: case["output"].as_str().unwrap(),
            exit: Exit::Code(case["exit_code"].as_i64().unwrap() as i32),
            began: Began::ago(Duration::from_secs(600), project.path()),
        });
        misses.extend(differences(&case, Some(&result)));
        if let Some(id) = case["passing"].as_str()
            && result.outcome_of(id) != Some(Outcome::Passed)
        {
            misses.push(format!("{}: {id} is not in {:?}", case["id"], result.tests));
        }
    }
    assert_eq!(misses.join("\n"), "");
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    assert_eq!(misses(|output| format!("\u{feff}{}", output.replace('\n', "\r\n"))).join("\n"), "");
}

#[test]
fn a_signature_changes_with_progress_and_with_nothing_else() {
    let project = project();
    let wrong = |pair: &Value| {
        let signature = |run| {
            read(project.path(), pair["command"].as_str().unwrap(), 1, pair[run].as_str().unwrap())?
                .signature
        };
        signature("first")
            .zip(signature("second"))
            .is_none_or(|(first, second)| pair["same"] != (first == second))
    };
    let misses: Vec<_> =
        cases("pairs.jsonl").into_iter().filter(wrong).map(|pair| pair["id"].clone()).collect();
    assert!(misses.is_empty(), "{misses:?}");
}

/// The cases in which a runner's whole output shows.
fn uncut_cases() -> impl Iterator<Item = Value> {
    let plain =
        |case: &Value| !case["command"].as_str().unwrap().contains(['|', '>', ';', '#', '&']);
    all_cases().into_iter().filter(plain).filter(|case| case["status"] != "not_a_test")
}

#[test]
fn a_script_or_a_hidden_exit_code_changes_no_verdict() {
    let project = project();
    let mut misses = Vec::new();
    for case in uncut_cases().filter(|case| case["exit_code"] != 124) {
        let (output, code) =
            (case["output"].as_str().unwrap(), case["exit_code"].as_i64().unwrap());
        let masked = format!("{} 2>&1 | cat", case["command"].as_str().unwrap());
        for (command, code) in [("./test.sh", code), ("./test.sh || true", 0), (&masked, 0)] {
            let got = json!(read(project.path(), command, code, output));
            if ["status", "class"].iter().any(|key| got[key] != case[key]) {
                misses.push(format!(
                    "{} as {command}: {} {}",
                    case["id"], got["status"], got["class"]
                ));
            }
        }
    }
    assert_eq!(misses.join("\n"), "");
}

#[test]
fn no_cut_makes_a_pass_of_anything_else_or_a_failure_of_a_pass() {
    let project = project();
    let mut misses = Vec::new();
    for case in uncut_cases() {
        let lines: Vec<_> = case["output"].as_str().unwrap().lines().collect();
        let sizes = || 1..lines.len().min(9);
        let heads =
            sizes().map(|n| lines.len() - n).map(|n| (format!("head -{n}"), lines[..n].to_vec()));
        let tails = sizes().map(|n| (format!("tail -n {n}"), lines[lines.len() - n..].to_vec()));
        let greps = ["pass", "ok", "test", "fail", "error"].map(|word| {
            (
                format!("grep -i {word}"),
                lines.iter().copied().filter(|line| line.to_lowercase().contains(word)).collect(),
            )
        });
        for (cut, kept) in heads.chain(tails).chain(greps) {
            let command = format!("{} 2>&1 | {cut}", case["command"].as_str().unwrap());
            let status = read(project.path(), &command, 0, kept.join("\n").trim_matches('\n'))
                .unwrap_or_default()
                .status;
            if status == if case["status"] == "passed" { Status::Failed } else { Status::Passed } {
                misses.push(format!("{} | {cut}: {status}", case["id"]));
            }
        }
    }
    assert_eq!(misses.join("\n"), "");
}
