//! Git's objects: their ids, their sizes and their content.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use anyhow::Result;
use sha2::Digest;

use crate::command::Git;

/// The hash that a repository names its objects by.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ObjectFormat {
    #[default]
    Sha1,
    Sha256,
}

impl ObjectFormat {
    pub fn of_id(id: &[u8]) -> Self {
        if id.len() == Self::Sha256.id_length() { Self::Sha256 } else { Self::Sha1 }
    }

    pub fn id_length(self) -> usize {
        match self {
            Self::Sha1 => 20,
            Self::Sha256 => 32,
        }
    }

    pub fn blob_id(self, content: &[u8]) -> Vec<u8> {
        fn hash<D: Digest>(content: &[u8]) -> Vec<u8> {
            let header = format!("blob {}\0", content.len());
            D::new().chain_update(header).chain_update(content).finalize().to_vec()
        }
        match self {
            Self::Sha1 => hash::<sha1::Sha1>(content),
            Self::Sha256 => hash::<sha2::Sha256>(content),
        }
    }
}

impl Git {
    pub fn object_format(&self) -> ObjectFormat {
        let config = std::fs::read(self.common_dir().join("config")).unwrap_or_default();
        if String::from_utf8_lossy(&config).contains("objectformat = sha256") {
            return ObjectFormat::Sha256;
        }
        ObjectFormat::Sha1
    }

    /// Whether it was cloned with a filter, so that git fetches content when it is first needed.
    pub fn is_partial_clone(&self) -> bool {
        let config = std::fs::read(self.common_dir().join("config")).unwrap_or_default();
        let config = String::from_utf8_lossy(&config).to_lowercase();
        config.contains("promisor = true") || config.contains("partialclone")
    }

    /// Has a partial clone fetch the earlier versions of the files that differ from `commit`.
    pub fn fetch_versions_of(&self, commit: &str) -> Result<()> {
        let mut diff = self.users_command();
        diff.args(["diff", "--numstat", "--no-ext-diff", "--no-textconv", commit, "--"]);
        crate::command::succeed(diff.output(), &self.root).map(drop)
    }

    /// One for each id. `None` for an object that is not there.
    pub fn object_sizes(&self, ids: &[String]) -> Result<Vec<Option<u64>>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let query = ["cat-file", "--buffer", "--batch-check=%(objectsize)"];
        let sizes = self.feed(&query, (ids.join("\n") + "\n").as_bytes())?;
        Ok(String::from_utf8_lossy(&sizes).lines().map(|size| size.parse().ok()).collect())
    }

    /// The content of those that are there and no larger than `largest`.
    pub fn blobs(&self, ids: &[String], largest: u64) -> Result<Vec<(String, Vec<u8>)>> {
        let sized = ids.iter().zip(self.object_sizes(ids)?);
        let fitting = sized.filter(|(_, size)| size.is_some_and(|size| size <= largest));
        let wanted: String = fitting.map(|(id, _)| format!("{id}\n")).collect();
        if wanted.is_empty() {
            return Ok(Vec::new());
        }
        let query = ["cat-file", "--buffer", "--batch=%(objectname) %(objectsize)"];
        let output = self.feed(&query, wanted.as_bytes())?;
        let mut rest = &output[..];
        let mut blobs = Vec::new();
        while let Some(end) = rest.iter().position(|&byte| byte == b'\n') {
            let header = String::from_utf8_lossy(&rest[..end]);
            rest = &rest[end + 1..];
            if let Some((id, size)) = header.split_once(' ')
                && let Some((content, later)) =
                    size.parse().ok().and_then(|size| rest.split_at_checked(size))
            {
                blobs.push((id.to_owned(), content.to_vec()));
                rest = later.get(1..).unwrap_or_default();
            }
        }
        Ok(blobs)
    }

    /// The id that `content` would have if it were added as `path`, line ends converted and all.
    pub fn id_as_stored(&self, path: &[u8], content: &[u8]) -> Result<String> {
        let arguments = ["hash-object", "--stdin", "--path"].map(OsStr::new);
        let id = self.feed(&[&arguments[..], &[OsStr::from_bytes(path)]].concat(), content)?;
        Ok(String::from_utf8_lossy(&id).trim().to_owned())
    }

    /// Each path of a commit, with its `MODE ID`.
    pub fn tree_entries(&self, commit: &str) -> Result<BTreeMap<Vec<u8>, String>> {
        let mut entries = BTreeMap::new();
        self.each_in_tree(commit, |path, mode, id| {
            entries.insert(
                path.to_vec(),
                String::from_utf8_lossy(&[mode, id].join(&b' ')).into_owned(),
            );
        })?;
        Ok(entries)
    }

    /// Hands over the path, the mode and the id of each entry of a commit.
    pub fn each_in_tree(
        &self,
        commit: &str,
        mut take: impl FnMut(&[u8], &[u8], &[u8]),
    ) -> Result<()> {
        self.each_record(&["ls-tree", "-r", "-z", commit], |record| {
            let fields: Vec<_> = record.splitn(4, |byte| b" \t".contains(byte)).collect();
            if let [mode, _kind, id, path] = fields[..] {
                take(path, mode, id);
            }
        })
    }
}
