//! The commits that a change is measured against, found from the history that is there now.
//!
//! After a rebase, a squash or a merge the commit that a run started from may be gone, or far behind.

use std::path::Path;

use git2::Oid;
use hwcode_core::Fault;

use crate::receipt::RECEIPT;
use crate::{History, Receipt};

/// How far back a file's version from before the change is looked for.
const MOST_COMMITS: usize = 300;

pub(super) struct Bases {
    /// A file that is as in one of these is not this change's doing, nor a later one's.
    pub references: Vec<Oid>,
    /// The change may have been rebased or merged onto one of these.
    pub merged_onto: Vec<Oid>,
    /// Where a changed file's earlier version may be, the likeliest first. Empty if no commit came before.
    pub earlier: Vec<Oid>,
    /// The commit that added the receipt.
    pub landing: Option<Oid>,
}

impl Bases {
    /// `fork` is where this branch left its base.
    pub fn find(history: &History, spec: &str, receipt: &Receipt, fork: Option<Oid>) -> Result<Self, Fault> {
        let path = Path::new(spec).join(RECEIPT);
        let arrival = history.arrival_of(&path)?;
        if let Some(named) = receipt.start.commit.as_ref().filter(|_| arrival.last_without.is_empty())
            && history.is_shallow()
        {
            return Err(Fault::new(format!("this clone lacks {named:.12}, the commit that the change started from"))
                .hint("run `git fetch --unshallow`, or in GitHub Actions set `fetch-depth: 0`"));
        }
        let came_before = |commit: &Oid| arrival.last_without.iter().any(|last| history.leads_to(*commit, *last));
        let start = receipt.start.commit.as_deref().and_then(|name| history.commit(name)).filter(came_before);
        let ancestry = history.ancestry(&arrival.last_without, MOST_COMMITS)?;
        // A base that has the receipt already says nothing about what came before it.
        let Some(fork) = fork.filter(came_before) else {
            let earlier: Vec<Oid> = start.into_iter().chain(ancestry).collect();
            let mut references = arrival.last_without;
            if references.is_empty() {
                references.extend(arrival.first_with);
            }
            return Ok(Self { references, merged_onto: earlier.clone(), earlier, landing: arrival.first_with });
        };
        let on_branch = |commit: &Oid| !history.leads_to(*commit, fork);
        let start = start.filter(on_branch);
        let references: Vec<Oid> = [fork].into_iter().chain(start).collect();
        let earlier = start.into_iter().chain([fork]).chain(ancestry.into_iter().filter(on_branch)).collect();
        Ok(Self { merged_onto: references.clone(), references, earlier, landing: arrival.first_with })
    }
}
