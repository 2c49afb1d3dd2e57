//! What each form of a report does with hostile text and with too much of it. Their wording is in
//! `messages::report`.

mod browser;
mod chromium;
mod command;
mod example;
mod text;
mod timeline;
