//! What a new helper is told: its mounts, and where tools keep their caches.

use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};

use super::{Plan, Shape};
use crate::caches::{self, CACHES, LinkedCache, PNPM_STORE};
use crate::guarded::is_within;
use crate::home::maven;
use crate::layer::Slot;
use crate::locate::resolve;
use crate::wire::{Mount, Setup, Source};
use crate::{Backend, Layer, Network, StandIn, environment, host_tmp};

/// How commands get at the user's package caches.
#[derive(Default)]
pub(crate) struct Caches {
    pub overlaid: Vec<PathBuf>,
    linked: Vec<LinkedCache>,
    /// The user's pnpm store and the private one, where commands are sent there.
    pub pnpm_stores: Option<(PathBuf, PathBuf)>,
}

impl Plan<'_> {
    /// Adds to `env` where tools are to keep their caches.
    pub fn setup(
        &self,
        slot: &Slot,
        temp: &Path,
        env: &mut Vec<(OsString, OsString)>,
        no_overlay: &[PathBuf],
    ) -> io::Result<(Setup, Caches)> {
        let Shape { backend, root, network, hosts, build_folder, brokers_reads, .. } = self.shape.clone();
        let caches = if backend == Backend::Off { Caches::default() } else { self.caches(slot, env, no_overlay)? };
        self.redirect_builds(slot, env);
        env.push(("TMPDIR".into(), temp.into()));
        // So that the model can run a workflow's test command as it stands.
        env.push(("HWCODE_REPORT".into(), temp.join("report.xml").into()));
        let mounts = match backend {
            Backend::Namespaces => self.mounts(slot, temp, env, caches.overlaid.clone(), no_overlay)?,
            _ => Vec::new(),
        };
        let is_closed = backend != Backend::Off && network != Network::Any;
        let setup = Setup {
            backend,
            network,
            root,
            temp: temp.into(),
            mounts,
            sockets: self.places.sockets.clone(),
            hosts,
            closed_ports: env.iter().filter_map(environment::local_proxy_port).filter(|_| is_closed).collect(),
            brokers_writes: self.is_brokered(),
            brokers_reads,
            direct: self.direct(slot, temp),
            build_folder,
            caches: caches.linked.clone(),
            claims: self.places.claims.clone(),
            scratch: slot.path.clone(),
        };
        Ok((setup, caches))
    }

    fn caches(&self, slot: &Slot, env: &mut Vec<(OsString, OsString)>, no_overlay: &[PathBuf]) -> io::Result<Caches> {
        let Shape { backend, root, outside, .. } = &self.shape;
        let uses_pnpm = ["pnpm-lock.yaml", "pnpm-workspace.yaml"].iter().any(|name| root.join(name).exists());
        let mut caches = Caches::default();
        for cache in CACHES {
            let Some(named) = cache.of_user(env, &self.places.home) else { continue };
            let of_user = resolve(&named);
            let is_opened = outside.iter().any(|approved| is_within(approved, &of_user));
            if of_user.is_dir() && (is_opened || is_within(&of_user, root)) {
                continue;
            }
            // npm warns of every setting that it does not know.
            let is_wanted = cache.variable != PNPM_STORE || uses_pnpm;
            let in_sight = of_user.is_dir() && !self.places.hides(&of_user, root);
            if *backend == Backend::Namespaces
                && in_sight
                && !no_overlay.contains(&of_user)
                && !is_within(root, &of_user)
            {
                caches.overlaid.push(of_user);
                // pnpm would take the overlay for another disk, and start a new store in the project.
                if cache.variable == PNPM_STORE && is_wanted {
                    env.extend(cache.variables(&named, env));
                }
                continue;
            }
            let name = cache.variable.to_ascii_lowercase();
            let private = slot.private().join(&name);
            if *backend == Backend::Landlock && in_sight && is_wanted {
                let linked = LinkedCache {
                    of_user,
                    private: private.clone(),
                    list: slot.path.join(name),
                    hidden: self.shape.logins.clone(),
                };
                linked.refresh(cache.levels_of_folders())?;
                caches.linked.push(linked);
            } else if is_wanted {
                cache.stand_in(&of_user, &private)?;
            }
            if is_wanted {
                env.extend(cache.variables(&private, env));
            }
            if cache.variable == PNPM_STORE && is_wanted {
                caches.pnpm_stores = Some((named, private));
            }
        }
        let maven_settings = resolve(&self.places.home.join(maven::SETTINGS));
        if self.home.logins.contains(&maven_settings) {
            env.push(maven::stand_in(&self.places.home, &slot.private(), env)?);
        }
        Ok(caches)
    }

    fn redirect_builds(&self, slot: &Slot, env: &mut Vec<(OsString, OsString)>) {
        let Shape { backend, layer, separates_output, is_throwaway, build_folder, .. } = &self.shape;
        let is_moved = environment::value(env, "CARGO_TARGET_DIR").is_some();
        let is_named = self.scope.names(Path::new("target"));
        if (*separates_output && build_folder.is_none() && !is_named) || (is_moved && *backend != Backend::Off) {
            env.push(("CARGO_TARGET_DIR".into(), slot.private().join("target").into()));
        }
        if *is_throwaway {
            // Python takes a file for unchanged if its size and the second of its last change are the same.
            env.push(("PYTHONDONTWRITEBYTECODE".into(), "1".into()));
        } else if *separates_output && (*layer != Layer::Agent || !self.is_brokered()) {
            env.extend(caches::redirect_python(&slot.private(), env));
        } else if *layer != Layer::Agent {
            // Nothing hides the bytecode in the tree, which the model may have written.
            env.push(("PYTHONPYCACHEPREFIX".into(), slot.private().join(caches::PYTHON_BYTECODE).into()));
        }
    }

    fn mounts(
        &self,
        slot: &Slot,
        temp: &Path,
        env: &[(OsString, OsString)],
        mut overlaid: Vec<PathBuf>,
        no_overlay: &[PathBuf],
    ) -> io::Result<Vec<Mount>> {
        let bind = |target: &Path, from: &Path, writable| Mount {
            target: target.into(),
            source: Source::Bind { from: from.into(), writable },
        };
        let mut mounts = vec![bind(Path::new("/tmp"), temp, true)];
        let programs = host_tmp::programs(env)
            .filter(|path| !self.places.hides(path, &self.shape.root) || path.starts_with("/run/user"));
        let excepted = self.places.readable.iter().chain(&self.places.sockets).filter(|path| path.exists()).cloned();
        let is_mounted = |path: &PathBuf| path.starts_with(&self.shape.root);
        let mut shown: Vec<PathBuf> = programs.filter(|path| !is_mounted(path)).collect();
        shown.extend(
            excepted
                .filter(|path| !is_mounted(path) || self.places.hidden.iter().any(|hidden| path.starts_with(hidden))),
        );
        shown.sort();
        shown.dedup_by(|inner, outer| {
            inner.starts_with(&*outer) && !self.places.hidden.iter().any(|hidden| inner.starts_with(hidden))
        });
        mounts.extend(shown.iter().map(|path| bind(path, &resolve(path), false)));
        let in_sight =
            self.shape.binds.iter().filter(|(path, _)| {
                !self.places.hides(path, &self.shape.root) || self.guarded.git_folders.contains(path)
            });
        mounts.extend(in_sight.map(|(path, writable)| bind(path, path, *writable)));
        mounts.extend([temp, &slot.private()].map(|own| bind(own, own, true)));
        if let Some(StandIn { project, lent }) = &self.stand_in {
            let is_real_project = |mount: &Mount| {
                matches!(mount.source, Source::Bind { writable: false, .. }) && mount.target.starts_with(project)
            };
            mounts.retain(|mount| !is_real_project(mount));
            mounts.push(bind(project, &self.shape.root, true));
            for path in lent.iter().map(|path| project.join(path)) {
                match path.is_dir() && !no_overlay.contains(&path) {
                    true => overlaid.push(path),
                    false => mounts.push(bind(&path, &path, false)),
                }
            }
        }
        // The model builds on what the user has built. Checks start from nothing, as the model may have written that.
        match &self.shape.build_folder {
            Some(folder) if self.shape.layer == Layer::Agent && !no_overlay.contains(folder) => {
                overlaid.push(folder.clone())
            }
            Some(folder) => {
                let private = slot.path.join("target");
                crate::folder::create_private(&private)?;
                mounts.push(bind(folder, &private, true));
            }
            None => {}
        }
        overlaid.sort();
        overlaid.dedup();
        for target in overlaid {
            let (upper, work) = slot.overlay(&target)?;
            mounts.push(Mount { target, source: Source::Overlay { upper, work } });
        }
        let has_exception =
            |hidden: &&PathBuf| mounts.iter().any(|mount| mount.target.starts_with(hidden) && mount.target != **hidden);
        let covers: Vec<_> = self.hidden().filter(has_exception).cloned().collect();
        mounts.extend(covers.into_iter().map(|target| Mount { target, source: Source::Empty }));
        mounts.sort_by_key(|mount| mount.target.components().count());
        Ok(mounts)
    }
}
