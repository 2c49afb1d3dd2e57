//! The binaries, as users and the real client call them. One test program, since each would be
//! linked on its own.

mod board;
mod board_proof;
mod board_session;
mod client;
mod codex;
mod copilot;
mod dialogue;
mod docs;
mod doctor;
mod done;
mod facts;
mod foreign;
mod github;
mod guard;
mod install;
mod install_clients;
mod installer;
mod layout;
mod loops;
mod messages;
mod plugin;
mod released;
mod report_forms;
mod results;
mod roles;
mod routines;
mod sandbox;
mod status;
mod support;
mod timeline;
mod trust;
mod undo;
mod wake_ups;
mod work;
mod worktrees;
