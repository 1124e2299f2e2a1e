//! Assembles modules as the driver will, to see that they keep everything in registers.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use ferroblas_kernels::Target;
use xshell::{Shell, cmd};

use super::{cache_key, work_dir};

const NO_LOCAL_MEMORY: &str = " 0 bytes stack frame, 0 bytes spill stores, 0 bytes spill loads";

/// ptxas, and its reports on the modules that it has seen.
pub struct Assembler {
    ptxas: PathBuf,
    reports: PathBuf,
}

impl Assembler {
    /// Installs ptxas if need be.
    pub fn new() -> Result<Self> {
        Ok(Self { ptxas: crate::toolkit::ptxas()?, reports: work_dir("reports")? })
    }

    /// Fails if `module` uses local memory on its own target or on Hopper, which the kernels are
    /// tuned for. Otherwise says how many registers it takes.
    pub fn check(&self, module: &Path, target: Target) -> Result<String> {
        let targets = if target < Target::Sm90 { &[target, Target::Sm90][..] } else { &[target] };
        let mut summaries = Vec::new();
        for architecture in targets.iter().map(|target| target.name()) {
            let report = self.report(module, architecture)?;
            let line = |with| report.lines().find(|line| line.contains(with));
            let frame = line("stack frame").context("ptxas reported no stack frame")?;
            ensure!(frame.ends_with(NO_LOCAL_MEMORY), "on {architecture}: {}", frame.trim());
            let registers = line("registers")
                .and_then(|line| line.split(' ').skip_while(|word| *word != "Used").nth(1))
                .context("ptxas reported no registers")?;
            summaries.push(format!("{registers:>3} on {architecture}"));
        }
        Ok(summaries.join(", "))
    }

    fn report(&self, module: &Path, architecture: &str) -> Result<String> {
        let ptxas = &self.ptxas;
        let cached = self.reports.join(cache_key((ptxas, architecture, fs::read(module)?)));
        if !cached.exists() {
            let sh = Shell::new()?;
            let cubin = module.with_extension(format!("{architecture}.cubin"));
            let output = cmd!(sh, "{ptxas} -v --warning-as-error -arch {architecture} {module}")
                .arg("-o")
                .arg(cubin)
                .ignore_status()
                .output()?;
            ensure!(output.status.success(), "\n{}", String::from_utf8_lossy(&output.stderr));
            fs::write(&cached, output.stderr)?;
        }
        Ok(fs::read_to_string(cached)?)
    }
}
