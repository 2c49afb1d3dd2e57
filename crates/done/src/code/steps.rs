//! A walk through a test's body that finds its assertions, and whether each can still fail the
//! test.

use super::assertions::{Assertion, Force};
use super::tokens::{Kind, Token, constant, key, levels, names, split, walk};

/// Calls on a test's context, as in AVA, tape and `node:test`.
const CONTEXT_CALLS: &str = "is not ok notOk true false truthy falsy equal equals same strictSame notEqual deepEqual \
    deepEquals strictEqual like match regex throws throwsAsync rejects snapshot";
const FAILING_CALLS: &str = "Error Errorf Fatal Fatalf Fail FailNow fail";
const PLATFORM_WORDS: &str = "platform GOOS GOARCH arch windows target_os version_info name";
/// How many conditions above an assertion are compared with it.
const NEAREST_CONDITIONS: usize = 20;

#[derive(Debug, Default)]
pub struct Steps<'a> {
    pub assertions: Vec<Assertion>,
    /// The other statements that can run, without their blocks.
    pub others: Vec<&'a [Token]>,
    conditions: Vec<String>,
}

/// Whether the statement skips the test that it is in.
pub fn skips(statement: &[Token]) -> bool {
    match statement {
        [first, rest @ ..] if first.is("return") => skips(rest),
        [first, rest @ ..] if first.is("raise") => names(rest).any(|name| name == "SkipTest"),
        [context, _, call, arguments] if arguments.is("(") => {
            context.is("pytest self t this ctx context")
                && call.is("skip xfail skipTest Skip Skipf SkipNow todo")
        }
        _ => false,
    }
}

/// Whether an assertion is made at this very level.
fn asserts(tokens: &[Token]) -> bool {
    let is_assertion = |(at, pair): (usize, &[Token])| {
        let name = pair[0].text.to_lowercase();
        let owner = at.checked_sub(2).filter(|_| tokens[at - 1].is(".")).map(|at| &tokens[at]);
        // Not Rust's `.expect("…")`.
        let unwraps =
            owner.is_some() && pair[1].inner.first().is_some_and(|it| it.kind == Kind::Text);
        let is_named = name.starts_with("assert")
            && !owner.is_some_and(|owner| owner.is("console"))
            || name.contains("_assert")
            || name == "expect" && !unwraps;
        (is_named || pair[0].is("should raises warns"))
            && (pair[1].is("( . !") || name == "assert" && pair[1].is(":"))
            || pair[0].is("require") && pair[1].is(".")
            || owner.is_some_and(|owner| owner.is("t")) && pair[0].is(CONTEXT_CALLS)
    };
    let declares =
        tokens.first().is_some_and(|first| first.is("def fn func function import from use"));
    !declares
        && tokens
            .windows(2)
            .enumerate()
            .filter(|(_, pair)| pair[0].kind == Kind::Word)
            .any(is_assertion)
}

/// Whether a statement of this block fails the test outright.
fn fails(block: &[Token]) -> bool {
    split(block, ";").any(|statement| match statement {
        [context, _, call, ..] if call.is(FAILING_CALLS) => context.is("t tb b self pytest assert"),
        _ => statement[0].is("raise throw panic") && !skips(statement),
    })
}

fn can_fail(tokens: &[Token]) -> bool {
    levels(tokens).any(|level| asserts(level) || fails(level))
}

/// Whether a handler lets the failure that it caught through.
fn passes_on(handler: &[Token]) -> bool {
    let reports = |pair: &[Token]| pair[0].is("done reject") && !pair[1].inner.is_empty();
    can_fail(handler)
        || levels(handler).any(|level| level.windows(2).any(reports))
        || key(handler) == "done "
}

/// Whether a failure inside this statement's callbacks or block is kept from the runner.
fn muffles(head: &[Token]) -> bool {
    let expects_failure = head[0].is("with") && names(head).any(|name| name == "AssertionError")
        || head.iter().any(|token| token.is("throws rejects toThrow"))
            && head
                .iter()
                .any(|it| walk(&it.inner).any(|it| it.is("=>")) && levels(&it.inner).any(asserts));
    expects_failure
        || walk(head).any(|token| token.is("suppress catch_unwind"))
        || head.windows(2).any(|pair| pair[0].is("catch") && !passes_on(&pair[1].inner))
}

/// Whether the statement defines a function that nothing else in its block names.
fn is_never_called(statement: &[Token], block: &[Token]) -> bool {
    let name = statement.iter().find(|token| !token.is("const let def function fn async"));
    let defines = statement.iter().take(2).any(|it| it.is("def function fn"))
        || statement.iter().any(|it| it.is("= :="))
            && statement.iter().any(|it| it.is("=> lambda func function || |"));
    defines
        && name.is_some_and(|name| {
            names(block).filter(|it| *it == name.text).count() == 1 && name.is_name()
        })
}

impl<'a> Steps<'a> {
    pub fn of(body: &'a [Token]) -> Self {
        let mut steps = Self::default();
        let arrow = body.iter().position(|token| token.is("=>")).map(|at| &body[at + 1..]);
        let is_value = arrow.is_none()
            && body.first().is_some_and(|it| it.is("= :"))
            && !body.iter().any(|it| it.is("function"));
        let block = body.last().filter(|last| last.is("{") && !is_value);
        steps.block(block.map_or(arrow.unwrap_or(body), |block| &block.inner), Force::Full);
        steps
    }

    /// Returns the force that is left for what follows the block.
    fn block(&mut self, tokens: &'a [Token], force: Force) -> Force {
        let recovers = |it: &[Token]| {
            it[0].is("defer") && names(it).any(|name| name == "recover") && !can_fail(it)
        };
        let mut onward = if split(tokens, ";").any(recovers) { Force::None } else { Force::Full };
        let mut from = 0;
        for end in (0..=tokens.len()).filter(|&at| tokens.get(at).is_none_or(|token| token.is(";")))
        {
            let statement = &tokens[from..end];
            // Go's `if got := f(); got != want {` is one statement.
            if let [first, .., last] = statement
                && first.is("if")
                && !last.is("{")
                && statement.iter().any(|it| it.is(":="))
                && end < tokens.len()
            {
                continue;
            }
            let runs =
                if is_never_called(statement, tokens) { Force::None } else { force.min(onward) };
            (onward, from) = (onward.min(self.statement(statement, runs)), end + 1);
        }
        onward
    }

    fn statement(&mut self, statement: &'a [Token], force: Force) -> Force {
        let (Some(first), Some(last)) = (statement.first(), statement.last()) else {
            return Force::Full;
        };
        if first.is("if") {
            return self.branch(statement, force);
        } else if first.is("try") {
            return self.attempt(statement, force);
        }
        let has_block = first.is("with for while loop def") && last.is("{");
        let head = &statement[..statement.len() - usize::from(has_block)];
        let never_loops = has_block && constant(&head[head.len() - 1..]) == Some(false);
        let inner = if muffles(head) || never_loops { Force::None } else { force };
        let is_assertion = asserts(head) && !head.iter().any(|token| token.is("=>"));
        if is_assertion {
            self.note(Assertion::read(head, false), inner);
        } else if let Some(arrow) =
            head.iter().position(|token| token.is("=>")).filter(|&at| asserts(&head[at..]))
        {
            self.statement(&head[arrow + 1..], inner);
        } else if force != Force::None {
            self.others.push(head);
        }
        for group in head.iter().filter(|group| !is_assertion && can_fail(&group.inner)) {
            match group.is("{") {
                true => self.block(&group.inner, inner),
                false => split(&group.inner, ",")
                    .fold(inner, |_, argument| self.statement(argument, inner)),
            };
        }
        let after_block = if has_block { self.block(&last.inner, inner) } else { Force::Full };
        match () {
            _ if first.is("return continue break") || skips(statement) => Force::None,
            _ if first.is("with") => after_block,
            _ if head.iter().any(|token| token.is("importorskip")) => Force::Skippable,
            _ => Force::Full,
        }
    }

    fn attempt(&mut self, statement: &'a [Token], force: Force) -> Force {
        // A handler for another error than an assertion's still lets the test pass if the code
        // raises that.
        let leaves = |handler: &[Token]| {
            let at = handler
                .iter()
                .position(|token| token.is("{"))
                .filter(|&at| !passes_on(&handler[at].inner))?;
            let is_wide = at == 0
                || walk(&handler[..at]).any(|it| it.is("Exception BaseException AssertionError"));
            Some(if is_wide || statement.iter().any(|token| token.is("catch")) {
                Force::None
            } else {
                Force::Guarded
            })
        };
        let left = statement
            .split(|token| token.is("except catch"))
            .skip(1)
            .filter_map(leaves)
            .fold(force, Force::min);
        let mut blocks = statement.iter().filter(|token| token.is("{"));
        let onward = blocks.next().map(|tried| self.block(&tried.inner, left));
        blocks.for_each(|block| _ = self.block(&block.inner, force));
        onward.unwrap_or(Force::Full)
    }

    fn branch(&mut self, statement: &'a [Token], force: Force) -> Force {
        let end = statement
            .iter()
            .skip(1)
            .position(|token| token.is("else elif"))
            .map_or(statement.len(), |at| at + 1);
        let (condition, then) = match &statement[1..end] {
            [condition @ .., block] if block.is("{") && !condition.is_empty() => {
                (condition, &block.inner[..])
            }
            [condition, then @ ..] => (std::slice::from_ref(condition), then),
            [] => return Force::Full,
        };
        let is_declared =
            split(then, ";").any(skips) || walk(condition).any(|token| token.is(PLATFORM_WORDS));
        let maybe = if is_declared { Force::Skippable } else { Force::Guarded };
        let surely = |wanted| {
            constant(condition)
                .map_or(maybe, |value| if value == wanted { Force::Full } else { Force::None })
        };
        let (mut onward, mut otherwise) = (Force::Full, force);
        if fails(then) {
            self.others
                .extend(split(condition, ";").next().filter(|init| init.len() < condition.len()));
            self.note(
                Assertion::read(condition, true),
                if surely(true) == Force::None { Force::None } else { force },
            );
        } else {
            self.conditions.push(format!(" {}", key(condition)));
            // With an `else` that can fail too, one way or the other is checked.
            let taken = if can_fail(&statement[end..]) { Force::Full } else { surely(true) };
            if self.block(then, force.min(taken)) != Force::Full && !can_fail(then) {
                onward = surely(false);
            }
            otherwise = force.min(if can_fail(then) { Force::Full } else { surely(false) });
        }
        match &statement[end..] {
            rest @ [first, ..] if first.is("elif") => self.branch(rest, otherwise),
            [_, rest @ ..] if rest.first().is_some_and(|first| first.is("if")) => {
                self.branch(rest, otherwise)
            }
            [_, block] => self.block(&block.inner, otherwise),
            _ => Force::Full,
        };
        onward
    }

    /// An assertion that runs only if the very thing that it checks holds cannot fail.
    fn note(&mut self, assertion: Assertion, force: Force) {
        let asks_the_same = |condition: &String| {
            assertion.operands.len() > 1
                && assertion.operands.iter().all(|it| condition.contains(&format!(" {}", key(it))))
        };
        let is_circular = force < Force::Full
            && self.conditions.iter().rev().take(NEAREST_CONDITIONS).any(asks_the_same);
        self.assertions
            .push(Assertion { force: if is_circular { Force::None } else { force }, ..assertion });
    }
}
