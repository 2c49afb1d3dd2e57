//! Issues and pull requests, against the stand-in `support/gh.sh`.

mod issues;
