//! End-to-end tests: each starts the built binary in a project of its own, against a scripted model.
//!
//! They are one program so that they link once. `docs/testing.md` says how to write one.

#![cfg(test)]

mod agents;
mod authoring;
mod bad_input;
mod cloud;
mod command_line;
mod config;
#[cfg(target_os = "linux")]
mod connect;
mod demo;
mod evals;
mod exec;
mod extensions;
mod files;
mod harness;
mod kills;
mod knowledge;
mod log;
mod loops;
mod models;
mod presets;
mod prompts;
mod repository;
mod requests;
mod runners;
mod safety;
mod scope;
mod screen;
mod sdd;
mod seatbelt;
mod secret_formats;
mod secrets;
#[cfg(target_os = "linux")]
mod stores;
mod terraform;
mod tools;
mod undo;
mod update;
mod web;
mod workflow;
