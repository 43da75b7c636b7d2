//! Managed Terraform, with real `sshd` and a stand-in for Terraform. `scripts/test-terraform` has the real one.

pub mod applying;
pub mod hosts;
mod identity;
mod policy;
mod runners;
