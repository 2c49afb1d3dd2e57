//! The project's own files, listed once.

use text::listed;
use toolchain::{Ecosystem, Folder};

use crate::detect::step::words_in;

/// Past this many, the list is cut short.
const MOST: usize = 100_000;
const TEST_WORDS: &str = "test tests spec specs t conftest testing";

pub struct Files {
    /// Relative to the project, and shallow ones first.
    paths: Vec<String>,
}

impl Files {
    pub fn of(top: &Folder) -> Self {
        let mut paths = Vec::new();
        let mut pending = std::collections::VecDeque::from([top.clone()]);
        while let Some(folder) = pending.pop_front()
            && paths.len() < MOST
        {
            paths.extend(folder.names_in("").iter().map(|name| folder.name_of(name)));
            pending.extend(folder.subfolders());
        }
        Self { paths }
    }

    /// Those in `folder`, relative to it.
    pub fn below<'a>(&'a self, folder: &Folder) -> impl Iterator<Item = &'a str> + use<'a> {
        let relative = folder.relative();
        let start = if relative.is_empty() { relative } else { relative + "/" };
        self.paths.iter().filter_map(move |path| path.strip_prefix(&start))
    }

    pub fn has_tests(&self, folder: &Folder, ecosystem: Ecosystem) -> bool {
        // Rust keeps its tests among the code.
        ecosystem == Ecosystem::Rust
            || self.below(folder).any(|path| is_code(path, ecosystem) && is_for_tests(path))
    }

    /// The files named as tests that belong to no project further down, and to no example.
    pub fn own_tests<'a>(
        &'a self,
        folder: &'a Folder,
        ecosystem: Ecosystem,
    ) -> impl Iterator<Item = &'a str> {
        self.below(folder).filter(move |path| {
            let name = path.rsplit('/').next().unwrap_or(path);
            let stands_apart = |(end, _)| {
                let above = folder.at(&path[..end]);
                above.has_manifest() || (above.is_aside() && !is_for_tests(&path[..end]))
            };
            is_code(name, ecosystem)
                && (name.starts_with("test_") || name.contains("_test."))
                && !path.match_indices('/').any(stands_apart)
        })
    }
}

pub fn is_for_tests(path: &str) -> bool {
    words_in(&path.replace("Test", " Test")).iter().any(|word| listed(TEST_WORDS, word))
}

pub fn is_code(path: &str, ecosystem: Ecosystem) -> bool {
    let endings = match ecosystem {
        Ecosystem::Rust => "rs",
        Ecosystem::Node | Ecosystem::Deno => "js jsx mjs cjs ts tsx mts cts",
        Ecosystem::Python => "py",
        Ecosystem::Go => "go",
        Ecosystem::Jvm => "java kt kts scala groovy",
        Ecosystem::Ruby => "rb",
        Ecosystem::Php => "php",
        Ecosystem::Elixir => "ex exs",
        Ecosystem::Dotnet => "cs fs vb",
        Ecosystem::Cmake => "c cc cpp cxx",
        Ecosystem::Swift => "swift",
        Ecosystem::Dart => "dart",
        Ecosystem::Bazel => "bazel bzl c cc cpp go java py rs ts",
        Ecosystem::Perl => "t pm pl",
    };
    path.rsplit_once('.').is_some_and(|(_, ending)| listed(endings, ending))
}
