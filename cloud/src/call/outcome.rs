//! Why a command failed, as far as its words tell.

use hwcode_sandbox::Exit;

use super::Captured;
use crate::command::Command;

const THROTTLED: &str = "throttl|requestlimitexceeded|toomanyrequests|too many requests|rate exceeded|slowdown|\
    rate_limit_exceeded|ratelimitexceeded|apigw.0308";
const EXPIRED: &str = "expiredtoken|requestexpired|token has expired|token is expired|token.expired|\
    aadsts700082|aadsts7000222|invalid_grant|authfailure.tokenfailure|you must be logged in";
const CUT_OFF: &str = "read timeout|read timed out|connection was closed|connection reset|connection aborted|\
    deadline exceeded|gateway timeout|unexpected eof";
const MISSING: &str = "notfound|not found|not_found|nosuch|does not exist|notexist|nonexistent";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Failure {
    Throttled,
    LoginExpired,
    /// The request may have arrived.
    NoAnswer,
    DryRun,
    Missing,
    Refused,
}

pub(crate) fn failure(command: &Command, ran: &Captured) -> Failure {
    let (said, given) = (ran.complaint().to_lowercase(), command.argv.join(" ").to_lowercase());
    // A word that the error merely repeats from the arguments proves nothing.
    let says = |marks: &str| marks.split('|').any(|mark| said.contains(mark) && !given.contains(mark));
    match () {
        () if !matches!(ran.exit, Exit::Code(_)) || says(CUT_OFF) => Failure::NoAnswer,
        () if says(THROTTLED) => Failure::Throttled,
        () if says(EXPIRED) => Failure::LoginExpired,
        () if says("dryrunoperation") => Failure::DryRun,
        () if says(MISSING) => Failure::Missing,
        () => Failure::Refused,
    }
}

impl Failure {
    pub fn advice(self) -> Option<&'static str> {
        match self {
            Self::Throttled => Some("The provider is throttling. Wait, then try again; this is no failed approach."),
            Self::LoginExpired => Some(
                "The login has expired, which is no failed approach. Only the user can renew it: finish with `back` \
                 to the phase that chooses credentials.",
            ),
            _ => None,
        }
    }
}
