//! `hwcode sessions export`

use std::collections::BTreeMap;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use hwcode_core::{Fault, counted};
use hwcode_evals::export::{Exported, Exporter, Scrubber, Since};

use super::{find, write_private};
use crate::console::text::{self, Tone, note};
use crate::launch::{AgentOptions, Launcher, catalog};
use crate::settings::Places;

#[derive(clap::Args)]
pub struct Args {
    /// Sessions to export [default: the latest; with a filter, all of this project's]
    #[arg(value_name = "ID", conflicts_with = "all")]
    ids: Vec<String>,
    /// Those of every project
    #[arg(long)]
    all: bool,
    /// Only those that began on this day (UTC) or later
    #[arg(long, value_name = "DATE")]
    since: Option<Since>,
    /// Only what this model answered
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// Only those that ended with a passing test or check
    #[arg(long)]
    only_passing: bool,
    /// Also those that read untrusted content
    #[arg(long)]
    include_tainted: bool,
    /// Leave emails, numbers, your home folder and your name in
    #[arg(long)]
    keep_identities: bool,
    /// Leave out `meta`, which some trainers refuse
    #[arg(long)]
    no_meta: bool,
    /// Write to this file, not to stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Print JSON, as it does anyway
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args, places: &Places) -> Result<(), Fault> {
    let is_filtered = args.since.is_some() || args.model.is_some() || args.only_passing;
    let logs = match args.ids.as_slice() {
        [] if args.all => catalog(places).everywhere().into_iter().rev().collect(),
        [] if is_filtered => catalog(places).list().into_iter().rev().collect(),
        [] => vec![find(places, "latest")?],
        ids => ids.iter().map(|id| find(places, id)).collect::<Result<_, _>>()?,
    };
    let Args { since, model, only_passing, include_tainted, no_meta: without_meta, .. } = args;
    let scrubber = scrubber(places, args.keep_identities)?;
    let exporter = Exporter { since, model, only_passing, include_tainted, scrubber, without_meta };
    let write = |out: &mut dyn Write| write_all(&exporter, &logs, out);
    let lines = match &args.output {
        Some(file) => write_private(file, write)?,
        None => {
            let mut out =
                BufWriter::with_capacity(1 << 16, Stdout { is_terminal: io::stdout().is_terminal(), held: Vec::new() });
            match write(&mut out)?.and_then(|lines| out.flush().map(|()| lines)) {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(()),
                written => written.map_err(|error| Fault::io("write to", Path::new("stdout"), &error))?,
            }
        }
    };
    let to = args.output.map(|file| format!(" to {}", file.display())).unwrap_or_default();
    let caution =
        if args.keep_identities { "Only secrets were taken out" } else { "Patterns miss names and secrets in prose" };
    let lines = counted(lines, "line");
    note(Tone::Faint, format_args!("Wrote {lines}{to}. {caution}, so read it before it leaves this machine."));
    Ok(())
}

fn write_all(exporter: &Exporter, logs: &[PathBuf], out: &mut dyn Write) -> Result<io::Result<usize>, Fault> {
    let (mut lines, mut left_out) = (0, BTreeMap::<&str, usize>::new());
    for log in logs {
        match exporter.write(log, out) {
            Ok(Ok(Exported::Lines(more))) => lines += more,
            Ok(Ok(Exported::LeftOut(why))) => *left_out.entry(why).or_default() += 1,
            Ok(Err(error)) => return Ok(Err(error)),
            Err(fault) if logs.len() == 1 => return Err(fault),
            Err(fault) => note(Tone::Notable, format_args!("Left out: {fault}")),
        }
    }
    left_out
        .iter()
        .for_each(|(why, count)| note(Tone::Notable, format_args!("Left out: {} {why}.", counted(count, "session"))));
    if lines == 0 {
        Err(Fault::new("there is nothing to export").hint("`hwcode sessions list --all` shows the sessions"))
    } else {
        Ok(Ok(lines))
    }
}

fn scrubber(places: &Places, keeps_identities: bool) -> Result<Scrubber, Fault> {
    let launcher = Launcher::new(places.clone(), AgentOptions::default())?;
    if keeps_identities {
        return Ok(Scrubber::of_secrets(launcher.redactor()));
    }
    let env = launcher.host()?.env.into_iter();
    let of_account = env.filter(|(name, _)| name == "USER" || name == "LOGNAME").map(|(_, value)| value);
    let names = of_account.chain(places.home.file_name().map(Into::into)).filter_map(|name| name.into_string().ok());
    let mut names: Vec<_> = names.collect();
    names.dedup();
    Ok(Scrubber::new(launcher.redactor(), &places.home, &names))
}

/// A terminal gets whole lines, made harmless. A pipe gets the bytes as they come.
struct Stdout {
    is_terminal: bool,
    held: Vec<u8>,
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if !self.is_terminal {
            return io::stdout().write(bytes);
        }
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.held.extend(piece);
            if self.held.pop_if(|last| *last == b'\n').is_some() {
                text::json_text(&String::from_utf8_lossy(&std::mem::take(&mut self.held))).map_err(io::Error::other)?;
            }
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        io::stdout().flush()
    }
}
