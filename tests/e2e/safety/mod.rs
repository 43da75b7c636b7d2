//! Rules, taint and trust, as a user meets them.

#[cfg(target_os = "linux")]
mod doctor;
#[cfg(target_os = "linux")]
mod home;
mod hosts;
#[cfg(target_os = "linux")]
mod misled;
#[cfg(target_os = "linux")]
pub mod network;
mod rules;
mod taint;
mod trust;

/// What a model is told when the door asks and nobody is there.
const ASKED: &str = "needs approval";
