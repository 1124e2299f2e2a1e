//! This process's GPU.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::{env, process};

use ferroblas::cuda::Device;
use ferroblas::{Blas, Error, Result};

use crate::report::warn;

/// Where Open MPI, MPICH and Slurm put a rank's number within its node. Slurm is last because
/// `mpirun` inside a Slurm job hands every rank the same value of its variable.
const LOCAL_RANK: [&str; 3] = ["OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"];

/// Starts CUDA on first use. `None` in a child forked after that, in which CUDA does not work.
pub fn handle() -> Option<&'static Result<Blas>> {
    static OWNER: AtomicU32 = AtomicU32::new(0);
    static HANDLE: OnceLock<Result<Blas>> = OnceLock::new();
    let me = process::id();
    let owner = OWNER.compare_exchange(0, me, Ordering::SeqCst, Ordering::SeqCst).err();
    let open = || Blas::gpu(index(|name| env::var(name).ok(), Device::count()?));
    owner.is_none_or(|owner| owner == me).then(|| HANDLE.get_or_init(open))
}

/// Tells why there is no handle, unless the machine simply has no GPU.
pub fn report_if_present(error: &Error) {
    if Device::count().is_ok_and(|count| count > 0) {
        report(error);
    }
}

/// Tells of the first failure.
#[cold]
pub fn report(error: &Error) {
    static HAS_WARNED: AtomicBool = AtomicBool::new(false);
    if !HAS_WARNED.swap(true, Ordering::Relaxed) {
        warn(format_args!("{error}; calls that fail on the GPU are done on the CPU"));
    }
}

/// Deals `count` GPUs to the ranks of a node in turn.
fn index(variable: impl Fn(&str) -> Option<String>, count: usize) -> usize {
    let rank = LOCAL_RANK.iter().find_map(|name| variable(name)?.parse::<usize>().ok());
    rank.and_then(|rank| rank.checked_rem(count)).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    fn index(variables: &[(&str, &str)], count: usize) -> usize {
        super::index(|name| Some(variables.iter().find(|it| it.0 == name)?.1.into()), count)
    }

    #[test]
    fn ranks_take_gpus_in_turn() {
        for name in ["OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"] {
            assert_eq!(["0", "1", "3", "6"].map(|rank| index(&[(name, rank)], 4)), [0, 1, 3, 2]);
            assert_eq!(index(&[(name, "3")], 1), 0);
            assert_eq!(index(&[(name, "3")], 0), 0);
        }
    }

    #[test]
    fn mpirun_inside_a_slurm_job_decides() {
        assert_eq!(index(&[("SLURM_LOCALID", "0"), ("OMPI_COMM_WORLD_LOCAL_RANK", "2")], 4), 2);
    }

    #[test]
    fn a_process_with_no_rank_takes_the_first() {
        assert_eq!(index(&[], 4), 0);
        assert_eq!(index(&[("SLURM_LOCALID", "")], 4), 0);
    }
}
