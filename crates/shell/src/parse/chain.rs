//! A plain `a && b`, taken apart so that a caller can edit it and put it together again.

use shuck_ast as ast;
use shuck_parser::ShellDialect;
use shuck_parser::parser::Parser;

use crate::parse::patience::is_tractable;

/// The commands that `&&` joins, each as its words, with their quotes and variables as they were
/// typed. `None` if the text holds anything else, such as a pipe, a redirection or a loop.
pub fn chain(text: &str) -> Option<Vec<Vec<String>>> {
    if !is_tractable(text) {
        return None;
    }
    let parsed = Parser::with_dialect(text, ShellDialect::Bash).parse();
    let [whole] = &parsed.file.body.stmts[..] else { return None };
    if !parsed.is_ok() {
        return None;
    }
    let mut links = Vec::new();
    let mut pending = vec![whole];
    while let Some(statement) = pending.pop() {
        let in_background =
            matches!(statement.terminator, Some(ast::StmtTerminator::Background(_)));
        if statement.negated || in_background || !statement.redirects.is_empty() {
            return None;
        }
        let spans: Vec<ast::Span> = match &statement.command {
            ast::Command::Binary(binary) if binary.op == ast::BinaryOp::And => {
                pending.extend([&*binary.right, &*binary.left]);
                continue;
            }
            ast::Command::Simple(simple) => {
                let assignments = simple.assignments.iter().map(|assignment| assignment.span);
                let words = std::iter::once(&simple.name).chain(&simple.args);
                assignments.chain(words.map(|word| word.span)).collect()
            }
            ast::Command::Decl(declaration) => vec![declaration.span],
            _ => return None,
        };
        // The library's span of an `export` takes in the `&&` after it.
        let words = spans.iter().map(|span| span.slice(text).trim().trim_end_matches("&&").trim());
        links.push(words.filter(|word| !word.is_empty()).map(str::to_owned).collect());
    }
    Some(links)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_stay_as_they_were_typed() {
        let text = r#"export A="b c" && X=$Y pytest -k 'a && b' "é f"/*.py {files}&&ls"#;
        let expected = [
            vec![r#"export A="b c""#],
            vec!["X=$Y", "pytest", "-k", "'a && b'", r#""é f"/*.py"#, "{files}"],
            vec!["ls"],
        ];
        assert_eq!(chain(text).unwrap(), expected);
    }

    #[test]
    fn anything_but_a_chain_is_left_whole() {
        for text in ["a | b", "a || b", "a; b", "a && b > x", "! a", "a &", "(a && b)", "a '", ""] {
            assert_eq!(chain(text), None, "{text}");
        }
    }
}
