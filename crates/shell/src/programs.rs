//! Programs whose output, or whose effect on files, later commands depend on.

use std::path::Path;

use text::listed;

use crate::files::Entry;
use crate::reader::{Outcome, Reader};
use crate::{Access, Args, Command, Origin, Place, is_known, join, normalize};

impl Reader<'_> {
    pub fn program(&mut self, command: &Command) -> Option<Outcome> {
        if let Some(output) = self.known_output(command) {
            return Some(Outcome::printing(output));
        }
        self.ran_program = true;
        self.inline_code(command);
        if command.place != Place::Here {
            return None;
        }
        let args = |valued| Args::parse(command.args(), valued);
        let path = |word: &str| join(&command.cwd, word);
        match command.program() {
            "mkdir" => {
                for folder in args("m mode").operands.iter().map(|word| normalize(&path(word))) {
                    folder
                        .ancestors()
                        .take(16)
                        .for_each(|folder| self.files.set(folder, Entry::Folder));
                }
                return Some(Outcome::status(Some(true)));
            }
            "rm" => args("")
                .operands
                .iter()
                .for_each(|word| self.files.set(&path(word), Entry::Missing)),
            "tee" => {
                let (args, input) = (args(""), command.input.as_deref()?);
                let access = if args.has("a append") { Access::Append } else { Access::Truncate };
                args.operands.iter().for_each(|word| self.write(word, access, input));
                return Some(Outcome::printing(input));
            }
            "cp" | "mv" => self.copy(command),
            "psql" if let Some(file) = args("f file").value("f file") => {
                self.script.commands[command.id].input = Some(self.content(file).into())
            }
            "curl" | "wget" => self.download(command),
            "git" => {
                let args = args("b branch depth");
                let folder = match args.operands[..] {
                    ["clone", _, folder] | ["worktree", "add", folder, ..] | ["init", folder] => {
                        folder
                    }
                    ["clone", url] => file_name(url).trim_end_matches(".git"),
                    _ => return None,
                };
                self.files.set(&path(folder), Entry::Folder);
            }
            _ => {}
        }
        None
    }

    fn copy(&mut self, command: &Command) {
        let args = Args::parse(command.args(), "");
        let Some((to, sources)) = args.operands.split_last() else {
            return;
        };
        let to = join(&command.cwd, to);
        let into_folder = self.files.entry(&to) == Entry::Folder;
        for source in sources {
            let from = join(&command.cwd, source);
            let entry = match self.files.entry(&from) {
                Entry::File(_) => Entry::File(Some(self.content(source).into())),
                entry => entry,
            };
            if entry != Entry::Missing {
                self.files
                    .set(&if into_folder { to.join(file_name(source)) } else { to.clone() }, entry);
            }
            if command.program() == "mv" {
                self.files.set(&from, Entry::Missing);
            }
        }
    }

    fn download(&mut self, command: &Command) {
        for path in command.downloads_to() {
            let content = self.gap(file_name(&path), Origin::Output(command.id));
            self.write(&path, Access::Truncate, &content);
        }
    }

    fn known_output(&mut self, command: &Command) -> Option<String> {
        let words = command.args();
        let only_known = || match Args::parse(words, "").operands[..] {
            [word] if is_known(word) => Some(word),
            _ => None,
        };
        let line = match command.program() {
            "echo" => {
                let is_flag = |word: &&String| {
                    word.len() > 1
                        && word
                            .strip_prefix('-')
                            .is_some_and(|letters| letters.chars().all(|c| "neE".contains(c)))
                };
                let (flags, words) = words.split_at(words.iter().take_while(is_flag).count());
                let text = if flags.concat().contains('e') {
                    with_escapes(&words.join(" "))
                } else {
                    words.join(" ")
                };
                return Some(if flags.concat().contains('n') { text } else { text + "\n" });
            }
            "printf" => return printf(Args::leading(words, "").1),
            "cat" if words.iter().all(|word| word == "-") => {
                return command.input.as_deref().map(str::to_owned);
            }
            "pwd" => command.cwd.to_string_lossy().into_owned(),
            "dirname" => match only_known()?.trim_end_matches('/').rsplit_once('/') {
                Some((folder, _)) => (if folder.is_empty() { "/" } else { folder }).to_owned(),
                None => ".".to_owned(),
            },
            "basename" => file_name(only_known()?).to_owned(),
            "realpath" | "readlink" => {
                let path = command.cwd.join(only_known()?);
                path.canonicalize()
                    .unwrap_or_else(|_| normalize(&path))
                    .to_string_lossy()
                    .into_owned()
            }
            "whoami" => self.lookup("USER", command)?.concat(),
            "date" | "seq" | "nproc" | "uuidgen" | "id" | "hostname" | "uname" => {
                self.gap(format!("$({})", command.program()), Origin::Number)
            }
            "mktemp" => self.mktemp(command),
            "git" if words == ["rev-parse", "--show-toplevel"] && command.place == Place::Here => {
                command
                    .cwd
                    .ancestors()
                    .find(|folder| folder.join(".git").exists())?
                    .to_string_lossy()
                    .into_owned()
            }
            _ => return None,
        };
        Some(line + "\n")
    }

    fn mktemp(&mut self, command: &Command) -> String {
        let args = Args::parse(command.args(), "p suffix");
        let in_temp = args.operands.is_empty() || args.has("t tmpdir");
        let folder = args.value("p tmpdir").unwrap_or(if in_temp { "/tmp" } else { "" });
        let stem = args.operands.first().map_or("tmp.", |template| template.trim_end_matches('X'));
        let path = Path::new(folder).join(format!("{stem}XXXXXX{}", command.id));
        let entry =
            if args.has("d directory") { Entry::Folder } else { Entry::File(Some("".into())) };
        self.files.set(&command.cwd.join(&path), entry);
        path.to_string_lossy().into_owned()
    }
}

impl Command {
    /// The files that `curl` or `wget` saves its download in, as written.
    pub fn downloads_to(&self) -> Vec<String> {
        let is_curl = self.program() == "curl";
        let args = Args::parse(
            self.args(),
            if is_curl {
                "o output X H d u A e F T w m"
            } else {
                "O output-document P directory-prefix o"
            },
        );
        let named: Vec<&str> =
            args.values(if is_curl { "o output" } else { "O output-document" }).collect();
        if !named.is_empty() || (is_curl && !args.has("O remote-name")) {
            return named
                .into_iter()
                .filter(|path| !listed("- /dev/stdout", path))
                .map(str::to_owned)
                .collect();
        }
        let folder = Path::new(args.value("P directory-prefix").unwrap_or_default());
        let urls = args
            .operands
            .iter()
            .filter(|word| word.contains('/'))
            .filter_map(|url| url.split('?').next());
        urls.map(|url| folder.join(file_name(url)).to_string_lossy().into_owned()).collect()
    }
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// Understands `%s` and `%%`; any other format's output is unknown.
fn printf(words: &[String]) -> Option<String> {
    let (format, mut values) = words.split_first()?;
    let format = with_escapes(format);
    let pieces: Vec<&str> = format.split("%s").collect();
    if pieces.iter().any(|piece| piece.replace("%%", "").contains('%'))
        || format.len() * values.len() > crate::limits::TEXT
    {
        return None;
    }
    let mut output = String::new();
    loop {
        for (index, piece) in pieces.iter().enumerate() {
            if index > 0 {
                output.extend(values.split_off_first().map(String::as_str));
            }
            output.push_str(&piece.replace("%%", "%"));
        }
        if values.is_empty() || pieces.len() == 1 {
            return Some(output);
        }
    }
}

pub fn with_escapes(text: &str) -> String {
    let pieces = text
        .split("\\\\")
        .map(|piece| piece.replace("\\n", "\n").replace("\\t", "\t").replace("\\0", "\0"));
    pieces.collect::<Vec<_>>().join("\\")
}
