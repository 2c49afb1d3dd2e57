//! Text to [`tree`](crate::tree). The only module that knows the parser library, and it covers for
//! its gaps.

mod chain;
mod patience;
mod words;

use std::rc::Rc;

use shuck_ast as ast;
use shuck_ast::{CompoundCommand as Compound, ConditionalExpr, RedirectKind};
use shuck_parser::ShellDialect;
use shuck_parser::parser::Parser;

pub use self::chain::chain;
use self::patience::{has_deep_parameters, parses_in_time};
use crate::tree::{Assignment, Block, Fd, Node, Part, Redirection, Stmt, Value, Word, simple};
use crate::{Access, limits, salvage};

/// About as much of a command as a message shows.
const QUOTED_BYTES: usize = 100;

/// What went wrong while parsing.
#[derive(Default)]
pub struct Faults {
    pub garbled: bool,
    pub too_complex: bool,
    /// Bytes handed to the library, second attempts included.
    parsed: usize,
}

pub fn parse(text: &str, faults: &mut Faults) -> Block {
    faults.too_complex = has_deep_parameters(text);
    // zsh's `>!` is `>|`. Bash would write to a file called `!`, which nobody means.
    let text = &text.replace(" >! ", " >| ");
    Lowering { source: text, depth: 0, faults }.text(text)
}

struct Lowering<'a> {
    source: &'a str,
    depth: usize,
    faults: &'a mut Faults,
}

impl Lowering<'_> {
    /// Runs `lower` on a new piece of source, one level down.
    fn within<T: Default>(&mut self, source: &str, lower: impl FnOnce(&mut Lowering) -> T) -> T {
        if self.depth >= limits::DEPTH / 4 {
            self.faults.too_complex = true;
            return T::default();
        }
        lower(&mut Lowering { source, depth: self.depth + 1, faults: self.faults })
    }

    fn text(&mut self, text: &str) -> Block {
        let valid = self.valid(text, ShellDialect::Bash).or_else(|| {
            let mended = salvage::mend(text);
            let as_bash =
                (mended != text).then(|| self.valid(&mended, ShellDialect::Bash)).flatten();
            as_bash.or_else(|| self.valid(&mended, ShellDialect::Zsh))
        });
        valid.unwrap_or_else(|| {
            self.faults.garbled = true;
            let pieces = salvage::pieces(text).into_iter().take(limits::COMMANDS);
            pieces
                .flat_map(|piece| {
                    self.valid(&piece, ShellDialect::Bash).unwrap_or_else(|| salvage::words(&piece))
                })
                .collect()
        })
    }

    fn valid(&mut self, text: &str, dialect: ShellDialect) -> Option<Block> {
        self.faults.parsed += text.len() + 1024;
        self.faults.too_complex = self.faults.too_complex
            || self.faults.parsed > limits::EXPANDED
            || !parses_in_time(text, dialect);
        if self.faults.too_complex {
            return Some(Block::new());
        }
        let parsed = Parser::with_dialect(text, dialect).parse();
        let is_limit = |message: &str| {
            ["too deep", "too long", "too large", "fuel", "limit"]
                .iter()
                .any(|m| message.contains(m))
        };
        self.faults.too_complex |= parsed.diagnostics.iter().any(|fault| is_limit(&fault.message));
        parsed.is_ok().then(|| self.within(text, |inner| inner.block(&parsed.file.body)))
    }

    fn slice(&self, span: ast::Span) -> &str {
        self.source.get(span.start.offset()..span.end.offset()).unwrap_or_default()
    }

    fn block(&mut self, block: &ast::StmtSeq) -> Block {
        block.stmts.iter().map(|stmt| self.stmt(stmt)).collect()
    }

    fn stmt(&mut self, stmt: &ast::Stmt) -> Stmt {
        let text = self.slice(stmt.span).trim().trim_end_matches([';', '&', ' ']);
        let source: Rc<str> = text[..text.floor_char_boundary(2 * QUOTED_BYTES)].into();
        let mut node = self.command(&stmt.command);
        // A stage says little by itself, as the `sh` in `curl URL | sh` does.
        if let Node::Pipeline(stages) = &mut node
            && source.len() <= QUOTED_BYTES
        {
            stages.iter_mut().for_each(|stage| stage.source = Rc::clone(&source));
        }
        Stmt {
            node,
            source,
            redirects: stmt
                .redirects
                .iter()
                .filter_map(|redirect| self.redirect(redirect))
                .collect(),
            negated: stmt.negated,
            background: matches!(stmt.terminator, Some(ast::StmtTerminator::Background(_))),
        }
    }

    fn command(&mut self, command: &ast::Command) -> Node {
        match command {
            ast::Command::Simple(simple) => Node::Simple {
                assignments: simple
                    .assignments
                    .iter()
                    .map(|assignment| self.assignment(assignment))
                    .collect(),
                words: self.words(std::iter::once(&simple.name).chain(&simple.args)),
            },
            ast::Command::Builtin(builtin) => {
                let (name, operand) = match builtin {
                    ast::BuiltinCommand::Break(it) => ("break", &it.depth),
                    ast::BuiltinCommand::Continue(it) => ("continue", &it.depth),
                    ast::BuiltinCommand::Return(it) => ("return", &it.code),
                    ast::BuiltinCommand::Exit(it) => ("exit", &it.code),
                };
                simple([bare(name)].into_iter().chain(self.words(operand)))
            }
            ast::Command::Decl(declaration) => {
                let (mut assignments, mut words) = (Vec::new(), vec![bare(&declaration.variant)]);
                for operand in &declaration.operands {
                    match operand {
                        ast::DeclOperand::Flag(word) | ast::DeclOperand::Dynamic(word) => {
                            words.push(self.word(word))
                        }
                        ast::DeclOperand::Name(variable) => words.push(bare(&variable.name)),
                        ast::DeclOperand::Assignment(assignment) => {
                            assignments.push(self.assignment(assignment))
                        }
                    }
                }
                Node::Simple { assignments, words }
            }
            ast::Command::Binary(binary) => self.binary(binary),
            ast::Command::Compound(compound) => self.compound(compound),
            ast::Command::Function(function) => Node::Function {
                name: function
                    .header
                    .entries
                    .first()
                    .map_or("", |entry| self.slice(entry.word.span))
                    .to_owned(),
                body: Rc::new(self.stmt(&function.body)),
            },
            ast::Command::AnonymousFunction(function) => {
                Node::Group(vec![self.stmt(&function.body)])
            }
        }
    }

    /// Flattens the left-leaning tree of a pipeline or an `&&` list, which may be a thousand levels
    /// deep.
    fn binary(&mut self, mut binary: &ast::BinaryCommand) -> Node {
        let is_pipe = |binary: &ast::BinaryCommand| {
            matches!(binary.op, ast::BinaryOp::Pipe | ast::BinaryOp::PipeAll)
        };
        let mut rest = Vec::new();
        loop {
            rest.push((binary.op == ast::BinaryOp::And, self.stmt(&binary.right)));
            match &binary.left.command {
                ast::Command::Binary(left)
                    if is_pipe(left) == is_pipe(binary) && !binary.left.negated =>
                {
                    binary = left
                }
                _ => break,
            }
        }
        rest.reverse();
        let first = self.stmt(&binary.left);
        match is_pipe(binary) {
            true => Node::Pipeline(
                [first].into_iter().chain(rest.into_iter().map(|(_, stage)| stage)).collect(),
            ),
            false => Node::Chain(Box::new(first), rest),
        }
    }

    fn compound(&mut self, compound: &Compound) -> Node {
        let unknown = || vec![Node::Expression(Word::new()).into()];
        match compound {
            Compound::If(it) => {
                let mut otherwise =
                    it.else_branch.as_ref().map(|block| self.block(block)).unwrap_or_default();
                self.faults.too_complex |= it.elif_branches.len() > limits::DEPTH;
                for (condition, then) in it.elif_branches.iter().take(limits::DEPTH).rev() {
                    otherwise = vec![
                        Node::If {
                            condition: self.block(condition),
                            then: self.block(then),
                            otherwise,
                        }
                        .into(),
                    ];
                }
                Node::If {
                    condition: self.block(&it.condition),
                    then: self.block(&it.then_branch),
                    otherwise,
                }
            }
            Compound::For(it) => {
                let all_arguments = || vec![vec![Part::DoubleQuoted(vec![Part::variable("@")])]];
                Node::For {
                    name: it
                        .targets
                        .first()
                        .map_or("", |target| self.slice(target.span))
                        .to_owned(),
                    words: it.words.as_ref().map_or_else(all_arguments, |words| self.words(words)),
                    body: self.block(&it.body),
                }
            }
            Compound::Foreach(it) => self.for_each(&it.variable, &it.words, &it.body),
            Compound::Select(it) => self.for_each(&it.variable, &it.words, &it.body),
            Compound::While(it) => {
                Node::While { condition: self.block(&it.condition), body: self.block(&it.body) }
            }
            Compound::Until(it) => {
                let condition =
                    Stmt { negated: true, ..Node::Group(self.block(&it.condition)).into() };
                Node::While { condition: vec![condition], body: self.block(&it.body) }
            }
            Compound::Repeat(it) => {
                Node::While { condition: unknown(), body: self.block(&it.body) }
            }
            Compound::ArithmeticFor(it) => {
                let start = it.init_span.map_or("", |span| self.slice(span));
                let name = start.split('=').next().unwrap_or_default().trim().to_owned();
                Node::For {
                    name,
                    words: vec![vec![Part::Number(Word::new())]],
                    body: self.block(&it.body),
                }
            }
            Compound::Case(it) => {
                let arms = it.cases.iter().map(|arm| {
                    let source = self.source;
                    let patterns = arm
                        .patterns
                        .iter()
                        .map(|pattern| self.fragment(pattern.span.slice(source)));
                    (patterns.collect(), self.block(&arm.body))
                });
                Node::Case { arms: arms.collect(), word: self.word(&it.word) }
            }
            Compound::Subshell(block) => Node::Subshell(self.block(block)),
            Compound::BraceGroup(block) => Node::Group(self.block(block)),
            Compound::Arithmetic(it) => {
                let text = it.expr_span.map_or("", |span| span.slice(self.source));
                Node::Expression(vec![self.arithmetic(text, it.expr_ast.is_some())])
            }
            Compound::Time(it) => {
                Node::Group(it.command.iter().map(|stmt| self.stmt(stmt)).collect())
            }
            Compound::Coproc(it) => Node::Subshell(vec![self.stmt(&it.body)]),
            Compound::Always(it) => Node::Group(
                [&it.body, &it.always_body].into_iter().flat_map(|b| self.block(b)).collect(),
            ),
            Compound::Conditional(it) => {
                let mut words = vec![bare("[[")];
                self.condition(&it.expression, &mut words);
                simple(words.into_iter().chain([bare("]]")]))
            }
        }
    }

    fn for_each(&mut self, name: &str, words: &[ast::Word], body: &ast::StmtSeq) -> Node {
        Node::For { name: name.to_owned(), words: self.words(words), body: self.block(body) }
    }

    /// The words of a `[[ ]]` test, which are neither split nor globbed.
    fn condition(&mut self, expression: &ConditionalExpr, words: &mut Vec<Word>) {
        match expression {
            ConditionalExpr::Binary(it) => {
                self.condition(&it.left, words);
                words.push(bare(self.slice(it.op_span)));
                self.condition(&it.right, words);
            }
            ConditionalExpr::Unary(it) => {
                words.push(bare(self.slice(it.op_span)));
                self.condition(&it.expr, words);
            }
            ConditionalExpr::Parenthesized(it) => self.condition(&it.expr, words),
            ConditionalExpr::Word(word) | ConditionalExpr::Regex(word) => {
                words.push(vec![Part::DoubleQuoted(self.word(word))])
            }
            ConditionalExpr::Pattern(it) => {
                words.push(vec![Part::DoubleQuoted(self.fragment(it.span.slice(self.source)))])
            }
            ConditionalExpr::VarRef(it) => words.push(bare(&it.name)),
        }
    }

    fn assignment(&mut self, assignment: &ast::Assignment) -> Assignment {
        let value = match &assignment.value {
            ast::AssignmentValue::Scalar(word) if assignment.target.subscript.is_none() => {
                Value::Scalar(self.word(word))
            }
            ast::AssignmentValue::Scalar(word) => Value::Array(vec![self.word(word)]),
            ast::AssignmentValue::Compound(array) => {
                Value::Array(self.words(array.elements.iter().map(|element| match element {
                    ast::ArrayElem::Sequential(value)
                    | ast::ArrayElem::Keyed { value, .. }
                    | ast::ArrayElem::KeyedAppend { value, .. } => &value.word,
                })))
            }
        };
        let append = assignment.append || assignment.target.subscript.is_some();
        Assignment { name: assignment.target.name.to_string(), value, append }
    }

    fn redirect(&mut self, redirect: &ast::Redirect) -> Option<Redirection> {
        let word = match &redirect.target {
            ast::RedirectTarget::Word(word) => word,
            ast::RedirectTarget::Heredoc(heredoc) => {
                return Some(Redirection::Text(self.heredoc(&heredoc.body)));
            }
        };
        let mut path = self.word(word);
        let fd = |default| Fd::One(redirect.fd.unwrap_or(default));
        let after_ampersand = self.slice(redirect.span).starts_with('&');
        let (fd, access) = match redirect.kind {
            RedirectKind::Append if after_ampersand => (Fd::BothOutputs, Access::Append),
            RedirectKind::Append => (fd(1), Access::Append),
            RedirectKind::Output | RedirectKind::Clobber => (fd(1), Access::Truncate),
            RedirectKind::OutputBoth => (Fd::BothOutputs, Access::Truncate),
            RedirectKind::Input => (fd(0), Access::Read),
            RedirectKind::ReadWrite => (fd(0), Access::Append),
            RedirectKind::DupInput => return None,
            RedirectKind::DupOutput => match path.as_slice() {
                [Part::Bare(to)] if to == "-" => return None,
                [Part::Bare(to)] if let Ok(to) = to.parse() => {
                    return Some(Redirection::Copy { from: redirect.fd.unwrap_or(1), to });
                }
                _ => (Fd::BothOutputs, Access::Truncate),
            },
            RedirectKind::HereString | RedirectKind::HereDoc | RedirectKind::HereDocStrip => {
                path.push(Part::Quoted("\n".to_owned()));
                return Some(Redirection::Text(path));
            }
        };
        Some(Redirection::File { fd, access, path })
    }
}

fn bare(text: &str) -> Word {
    vec![Part::Bare(text.to_owned())]
}
