//! Why a run failed: its failures and build errors, its class and its signature.

use crate::cause::cause;
use crate::diagnostics::{build_error, compiler_errors, excerpt, fatal_line};
use crate::evidence::Evidence;
use crate::normalize::signature;
use crate::result::{Class, Failure, TestResult};
use crate::runner::Rule;
use crate::scan::Account;
use crate::{Exit, output};

impl Evidence<'_> {
    pub fn explain(&self, result: &mut TestResult) {
        for account in self.accounts() {
            let lines =
                if account.lines.is_empty() { &[account.brief][..] } else { &account.lines };
            // Node names a file that would not load in the place of a test.
            let file =
                account.id.strip_prefix("not ok ").and_then(|line| Some(line.split_once(" - ")?.1));
            match account.unloaded {
                true => result.build_errors.push(build_error(
                    file.or(Some(&account.id)),
                    lines,
                    self.cwd,
                )),
                false => result.failures.push(self.failure(account, lines)),
            }
        }
        let likely = self.search_output(result);
        // A failure without a message, such as the parent of a failing subtest, says nothing of its
        // kind.
        let told = result
            .failures
            .iter()
            .filter(|failure| !failure.excerpt.is_empty() || failure.class != Class::Assertion);
        let shown = told
            .map(|failure| failure.class)
            .chain(result.build_errors.iter().map(|error| error.class))
            .min();
        let no_program = matches!(self.exit, Exit::Code(126 | 127)).then_some(Class::Environment);
        result.class =
            if self.timed_out() { Some(Class::Timeout) } else { shown.or(no_program).or(likely) };

        let errors = result.build_errors.iter().map(|error| error.signature.as_str());
        let mut parts: Vec<_> = result
            .failures
            .iter()
            .map(|failure| failure.signature.as_str())
            .chain(errors)
            .collect();
        parts.sort_unstable();
        let parts = if parts.is_empty() && !self.timed_out() {
            output::last_words(self.output)
        } else {
            parts.concat()
        };
        result.signature =
            Some(text::digest(format!("{:?} {:?} {parts}", result.class, result.failed)));
    }

    /// Looks for build errors where no test accounts for the failure. Returns the class to fall
    /// back on.
    fn search_output(&self, result: &mut TestResult) -> Option<Class> {
        let (unbuilt, counted) = (self.saw(Rule::Unbuilt), result.failed > Some(0));
        let crashed = self.saw(Rule::Stopped) && !self.concluded();
        let likely = [
            (unbuilt, Class::Compile),
            (self.saw(Rule::Timeout), Class::Timeout),
            (counted || self.saw(Rule::Stumble) || crashed, Class::Assertion),
        ];
        let likely = likely.into_iter().find_map(|(holds, class)| holds.then_some(class));
        // Among passing tests or progress marks, a line about a refused connection is only
        // something printed.
        let under_way = (result.passed > Some(0) || self.saw(Rule::Stumble))
            && !self.saw(Rule::Failed)
            && !self.saw(Rule::RanAndFailed);
        if !unbuilt && (counted || self.accounts().next().is_some()) {
            return likely;
        }
        result.build_errors.extend(compiler_errors(self.output, self.cwd));
        match (result.build_errors.is_empty() && !under_way)
            .then(|| fatal_line(self.output, self.cwd))
            .flatten()
        {
            Some((class @ (Class::Assertion | Class::Timeout), _)) if !unbuilt => {
                return Some(class);
            }
            Some((_, line)) => result.build_errors.push(build_error(None, &[line], self.cwd)),
            None => {}
        }
        likely
    }

    fn failure(&self, account: &Account, lines: &[&str]) -> Failure {
        let class = match cause(lines.iter().copied(), self.cwd) {
            _ if account.timed_out => Class::Timeout,
            // A test that ran was built. The syntax error is in the data that it parses.
            Some((Class::Compile, _)) | None => Class::Assertion,
            Some((class, _)) => class,
        };
        let signature = signature([account.id.as_str()].into_iter().chain(lines.iter().copied()));
        Failure { id: account.id.clone(), class, excerpt: excerpt(lines), signature }
    }
}
