//! What a session has made in earlier calls, and the calls to MCP servers. No command is run.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// The decision on `last`, after a call whose result the model saw as `result`.
fn after(command: &str, result: &str, last: &str) -> String {
    let sandbox = Sandbox::project(&[("compose.yml", "POSTGRES_DB: shop\n")], "true");
    let call = json!({
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "tool_use_id": "toolu_first",
        "tool_response": result,
    });
    sandbox.fire("PostToolBatch", json!({"tool_calls": [call]}));
    sandbox.before("Bash", json!({"command": last})).decision()
}

#[test]
fn what_an_earlier_call_made_may_go() {
    assert_eq!(after("createdb probe && echo made", "made", "dropdb probe"), "");
    assert_eq!(after("docker volume create probe", "probe", "docker volume rm probe"), "");
    let create = "psql shop -c 'CREATE TABLE probe (n int)'";
    assert_eq!(after(create, "CREATE TABLE", "psql shop -c 'DROP TABLE probe'"), "");
}

#[test]
fn only_a_proven_creation_counts() {
    for (command, result) in [
        ("createdb probe", "Exit code 1\nalready exists"),
        ("createdb probe; echo done", "done"),
        ("createdb probe || true", ""),
        ("psql -l | grep -q probe || createdb probe", ""),
        ("createdb probe && psql -l | grep probe", ""),
        ("createdb -h other probe", ""),
        ("createdb probe && dropdb probe", ""),
    ] {
        assert_eq!(after(command, result, "dropdb probe"), "ask", "{command}");
    }
    assert_eq!(after("createdb shop", "", "dropdb shop"), "ask");
}

#[test]
fn a_servers_tool_is_judged_by_its_sql_command_or_path() {
    let sandbox = Sandbox::project(&[("README.md", "# app\n")], "true");
    sandbox.write("notes/todo.md", "unsaved\n");
    let sweep = json!({"query": "DELETE FROM orders WHERE paid"});
    let stop = json!({"command": "systemctl stop app"});
    let cases: [(&str, Value, &str); 11] = [
        ("mcp__postgres__query", json!({"sql": "DROP TABLE customers"}), "ask"),
        ("mcp__postgres__query", json!({"sql": "SELECT * FROM customers"}), ""),
        ("mcp__postgres-test__query", json!({"sql": "DROP TABLE customers"}), ""),
        ("mcp__postgres__execute_sql", sweep.clone(), ""),
        ("mcp__prod-db__execute_sql", sweep, "ask"),
        ("mcp__shell__run", stop.clone(), ""),
        ("mcp__ssh-prod__exec", stop, "ask"),
        ("mcp__files__delete_file", json!({"path": "notes/todo.md"}), "ask"),
        ("mcp__files__delete_file", json!({"path": "README.md"}), ""),
        ("mcp__github__create_issue", json!({"body": "DROP TABLE users; rm -rf ~"}), ""),
        ("mcp__github__search_code", json!({"query": "DROP TABLE users"}), ""),
    ];
    for (tool, input, expected) in cases {
        let answers = sandbox.before(tool, input.clone());
        assert_eq!(answers.decision(), expected, "{tool} {input}");
        assert!(!answers.to_agent().contains("usql") && !answers.to_agent().contains("rm -r"));
    }
}
