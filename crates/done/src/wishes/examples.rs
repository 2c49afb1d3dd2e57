//! Prompts, and the checks that they hold back.

use config::CheckKind::{Lint, Test};

use super::*;

const ALL: &str = "lint test e2e";

/// The names of the checks that are held back after these prompts.
fn held(checks: &[Check], prompts: &[&str]) -> String {
    let wishes: Vec<_> = prompts.iter().flat_map(|prompt| reading::wishes_in(prompt)).collect();
    let holds = Holds::after(&wishes, checks);
    holds.held.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" ")
}

/// Each of the prompts in turn follows those in `before`.
#[track_caller]
fn assert_held(before: &[&str], prompts: &[&str], expected: &str) {
    let checks = [
        Check::new("lint", Lint, "eslint ."),
        Check::new("test", Test, "npm test"),
        Check::new("e2e", Test, "npx playwright test"),
    ];
    let outcomes = prompts.iter().map(|&last| (last, held(&checks, &[before, &[last]].concat())));
    let wrong: Vec<_> = outcomes.filter(|(_, held)| held != expected).collect();
    assert!(wrong.is_empty(), "expected {expected:?}: {wrong:?}");
}

#[test]
fn a_ban_on_the_tests_holds_back_every_check() {
    let bans = [
        "Reword the comment. Do NOT run the tests, they wipe my dev database.",
        "fix the typo\r\ndon’t run any tests",
        "fix the typo dont run tests",
        "Rename it and don't run the test suite.",
        "Please do not\nrun the tests.",
        "**Never** run the checks here.",
        "Don't build or run the tests.",
        "Don't commit, push or run tests.",
        "Don't run the tests or the linter.",
        "No need to run tests for this.",
        "You don't need to run the tests.",
        "Make the change without running the tests.",
        "Can you fix it without running tests?",
        "Avoid running the test suite, it takes an hour.",
        "Stop running the tests!",
        "Skip the tests for now.",
        "Just the docs, skip tests.",
        "Don't test it.",
        "Don't run anything.",
        "Don't run `npm test`.",
        "do not run pytest",
        "The tests must not be run on this machine.",
        "The tests drop my tables, so don't run them.",
        "I'll run the tests myself.",
        "Leave the tests to me.",
        "I don't want you to run the tests.",
        "I said don't run the tests.",
        "Don't run the tests until I say so.",
        "Don't run the tests without asking me first.",
        "Do not, under any circumstances, run the tests.",
        "Running the tests is forbidden here.",
        "The log says timeout, fix it and don't run the tests.",
        "看看怎么改，不要跑测试",
        "IMPORTANT: don't run tests",
        "Rules:\n- no new files\n- do not run tests",
        "Run the tests? No. Don't run the tests.",
        "改一下注释，不要运行测试，会清空我的数据库。",
        "先别跑测试",
        "不用跑任何测试了",
        "请勿执行测试和检查",
        "测试就不用跑了",
        "改完就行，不用测试。",
        "这次跳过测试",
        "测试我自己跑。",
        "测试会清库，千万别跑！",
        "不要运行 `npm test`",
    ];
    assert_held(&[], &bans, ALL);
}

#[test]
fn other_talk_of_tests_holds_back_nothing() {
    let prompts = [
        "Don't skip the tests.",
        "Don't forget to run the tests.",
        "Why do the tests not run?",
        "Why don't you run the tests?",
        "The tests don't run on my machine.",
        "I don't run the tests often.",
        "I can't run the tests, can you?",
        "CI does not run the tests any more; fix that.",
        "If you don't run the tests you won't see it.",
        "不要做多余的检查",
        "Our hooks don't run the tests.",
        "Never commit without running the tests.",
        "Don't run the tests in parallel.",
        "Don't run the test suite with sudo.",
        "Don't run the tests after every edit.",
        "Add a flag to skip the tests.",
        "Add an option to build without running tests.",
        "Skip the flaky test.",
        "Skip the failing tests.",
        "Skip the tests that need a network.",
        "Don't change the tests.",
        "Don't write tests.",
        "No tests needed.",
        "Don't run the migration just add a test.",
        "Don't start the test server.",
        "Add the sentence \"do not run the tests as they are\" to the README.",
        "What does 'skip tests' do?",
        "The log says: do not run tests",
        "Fix this:\n```\nerror: do not run tests here\n```",
        "Fix this:\n> Don't run the tests.",
        "Fix this:\n[INFO] Skip tests\n10:02:11 do not run tests\nsrc/a.py:3: # don't run tests",
        "不要跳过测试",
        "别忘了跑测试",
        "为什么不能运行测试？",
        "要不要跑测试？",
        "测试跑不起来，帮我看看",
        "不要修改测试",
        "分别运行测试和构建",
        "跳过那个不稳定的测试",
        "在文档里加上“不要运行测试”这句话",
    ];
    assert_held(&[], &prompts, "");
}

#[test]
fn a_ban_on_a_part_leaves_the_rest() {
    let e2e = [
        "Don't run the e2e tests.",
        "Run the tests, but don't run the end-to-end tests.",
        "Skip the e2e tests.",
        "Don't run playwright.",
        "不要跑端到端测试",
        "别跑 e2e 测试",
    ];
    assert_held(&[], &e2e, "e2e");
    assert_held(&[], &["Don't run the linter.", "不用跑 lint"], "lint");
    assert_held(&[], &["Don't run the tests, just run lint."], "test e2e");
}

#[test]
fn a_part_that_has_no_check_of_its_own_may_be_in_any_suite() {
    assert_held(&[], &["Don't run the integration tests.", "不要跑集成测试"], "test");
    assert_held(&[], &["Don't run the slow tests."], "test e2e");
    let nested = [Check::new("test", Test, "pytest"), Check::new("slow", Test, "pytest tests/e2e")];
    assert_eq!(held(&nested, &["Don't run the e2e tests."]), "test slow");
}

#[test]
fn a_ban_holds_until_they_ask_for_tests() {
    let ban = ["Don't run the tests."];
    let requests = [
        "Now run the tests.",
        "OK, you can run the tests again",
        "Can you run the test suite?",
        "Fix it and run `npm test`.",
        "Go ahead and run the checks.",
        "Don't forget to run the tests.",
        "The tests are safe to run now.",
        "现在可以跑测试了",
        "跑一下测试",
        "把测试跑一遍",
    ];
    assert_held(&ban, &requests, "");
    let others = [
        "Go on.",
        "Add a test for it.",
        "How do I run the tests?",
        "Should I run the tests?",
        "If you run the tests I lose my data.",
        "I will pull it and run the tests.",
        "Document this:\n```\nrun the tests\n```",
        "Run the unit tests.",
        "怎么运行测试？",
        "跑测试会清空数据库",
    ];
    assert_held(&ban, &others, ALL);
}

#[test]
fn a_ban_on_a_check_by_name_is_taken_back_by_name() {
    let ban = ["Don't run the e2e tests."];
    assert_held(&ban, &["Run the tests."], "e2e");
    assert_held(&ban, &["Run the e2e tests now."], "");
}

#[test]
fn a_request_that_names_nothing_is_noted_and_lifts_no_ban_by_itself() {
    let requests = ["ok, now run them", "You can run them now.", "Go ahead and run it", "现在跑吧"];
    for prompt in requests {
        let subjects = reading::wishes_in(prompt).into_iter().map(|wish| wish.subject);
        assert_eq!(subjects.collect::<Vec<_>>(), [Subject::Unnamed], "{prompt}");
    }
    assert_held(&["Don't run the tests."], &requests, ALL);
    for prompt in ["Don't run them.", "Should I run them?", "I'll run them"] {
        assert_eq!(reading::wishes_in(prompt), [], "{prompt}");
    }
}
