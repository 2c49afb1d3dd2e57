//! The small syntax tree that the reader walks.

use std::rc::Rc;

pub type Block = Vec<Stmt>;
pub type Word = Vec<Part>;

#[derive(Debug)]
pub struct Stmt {
    pub node: Node,
    pub redirects: Vec<Redirection>,
    pub negated: bool,
    pub background: bool,
    /// The start of its text. Empty if it stands for a call in another language.
    pub source: Rc<str>,
}

#[derive(Debug)]
pub enum Node {
    Simple {
        assignments: Vec<Assignment>,
        words: Vec<Word>,
    },
    Pipeline(Block),
    /// Each later statement runs if the outcome so far is as given: `true` for `&&`, `false` for
    /// `||`.
    Chain(Box<Stmt>, Vec<(bool, Stmt)>),
    Group(Block),
    Subshell(Block),
    If {
        condition: Block,
        then: Block,
        otherwise: Block,
    },
    For {
        name: String,
        words: Vec<Word>,
        body: Block,
    },
    While {
        condition: Block,
        body: Block,
    },
    Case {
        word: Word,
        arms: Vec<(Vec<Word>, Block)>,
    },
    Function {
        name: String,
        body: Rc<Stmt>,
    },
    /// Arithmetic or a test with an unknown outcome, whose words may still run commands.
    Expression(Word),
}

#[derive(Debug)]
pub struct Assignment {
    pub name: String,
    pub value: Value,
    pub append: bool,
}

#[derive(Debug)]
pub enum Value {
    Scalar(Word),
    Array(Vec<Word>),
}

#[derive(Debug)]
pub enum Redirection {
    File {
        fd: Fd,
        access: crate::Access,
        path: Word,
    },
    Text(Word),
    /// `from>&to`
    Copy {
        from: i32,
        to: i32,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fd {
    One(i32),
    BothOutputs,
}

#[derive(Debug)]
pub enum Part {
    /// Unquoted text, backslashes included.
    Bare(String),
    Quoted(String),
    DoubleQuoted(Word),
    Variable {
        name: String,
        index: Option<String>,
        operator: &'static str,
        operand: Word,
    },
    Substitution(Block),
    Stream(Block),
    /// Arithmetic or a length. The word is kept for the commands in it.
    Number(Word),
}

impl From<Node> for Stmt {
    fn from(node: Node) -> Self {
        Self {
            node,
            redirects: Vec::new(),
            negated: false,
            background: false,
            source: Rc::default(),
        }
    }
}

impl Part {
    pub fn variable(name: &str) -> Self {
        Self::Variable { name: name.to_owned(), index: None, operator: "", operand: Word::new() }
    }
}

pub fn simple(words: impl IntoIterator<Item = Word>) -> Node {
    Node::Simple { assignments: Vec::new(), words: words.into_iter().collect() }
}
