//! What a command may touch, and the kernel mechanisms that hold it to that.

mod caches;
mod cell;
mod environment;
mod error;
mod explain;
mod folder;
mod gate;
mod git;
mod globs;
mod guarded;
mod helper;
mod home;
mod host_tmp;
mod layer;
pub mod leftovers;
mod link;
mod loans;
mod locate;
mod plan;
mod pnpm;
mod policy;
mod program;
mod protected;
mod sandbox;
mod scope;
#[cfg(any(test, not(target_os = "linux")))]
mod seatbelt;
mod service;
mod shared_temp;
pub mod spawn;
mod temp;
mod tree_state;
mod wire;

pub use error::SandboxError;
pub use gate::{Gate, Keeper, Route};
pub use globs::{GlobError, Globs};
pub use helper::run_helper_if_asked;
pub use locate::{Located, Place, expand_home};
pub use policy::{
    Backend, Exit, Host, Layer, Mode, Network, Outcome, Policy, Request, Restraints, SandboxSettings, StandIn,
    host_matches,
};
pub use program::{Program, Stream};
pub use sandbox::Sandbox;
pub use scope::{Hold, Refusal, Scope};
pub use service::{Service, ServiceSpec, Started};
