//! Correct kernels run, and each check stops a kernel that is made to break it.

use std::array;

use ferroblas_emulator::{Fault, launch};
use ferroblas_kernels::{Geometry, Kernel, Kind, Limits, Name, Target, Thread};

const DEVICE: Limits = Limits { capability: (9, 0), multiprocessors: 4, shared_bytes: 4096 };
const GEOMETRY: Geometry = Geometry { blocks: 1, threads: 64, shared_bytes: 1024 };
const WORDS: usize = 256;

/// Global memory, in which word `i` starts as `i`.
#[repr(C, align(16))]
#[derive(Debug)]
struct Memory([u32; WORDS]);

fn run_on<K: Kernel>(
    kernel: fn(*mut u32) -> K,
    geometry: Geometry,
    device: Limits,
) -> Result<[u32; WORDS], Fault> {
    let mut memory = Memory(array::from_fn(|word| word as u32));
    let words = memory.0.as_mut_ptr();
    let allocation = words.addr()..words.addr() + size_of::<Memory>();
    // SAFETY: the only allocation is `memory`.
    unsafe { launch(&kernel(words), geometry, &device, &[allocation]) }.map(|()| memory.0)
}

/// The constructor of a kernel with this body, given its thread, its index and global memory. A
/// constant of the trait that is named first is true.
macro_rules! kernel {
    ($($flag:ident,)? |$thread:pat_param, $index:pat_param, $words:pat_param| $body:expr) => {{
        #[derive(Clone, Copy)]
        struct Test(*mut u32);

        impl Kernel for Test {
            const NAME: Name = Name { family: "test", element: Kind::U32, variant: &[] };
            const MAX_THREADS: u32 = 64;
            const TARGET: Target = Target::Sm90;
            $(const $flag: bool = true;)?

            fn geometry(&self, _: &Limits) -> Geometry {
                GEOMETRY
            }

            #[allow(unused_unsafe)]
            unsafe fn run(&self, thread: impl Thread) {
                let ($thread, $index, $words) = (thread, thread.index(), self.0);
                // SAFETY: the emulator stops a faulty access before it is made.
                let _ = unsafe { $body };
            }
        }

        Test
    }};
}

fn run<K: Kernel>(kernel: fn(*mut u32) -> K) -> [u32; WORDS] {
    run_on(kernel, GEOMETRY, DEVICE).unwrap()
}

/// Launches several times, as the order of the threads must not matter.
#[track_caller]
fn assert_faults<K: Kernel>(expected: &str, kernel: fn(*mut u32) -> K) {
    for _ in 0..8 {
        let message = run_on(kernel, GEOMETRY, DEVICE).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn a_barrier_passes_data_between_warps() {
    let words = run(kernel!(|thread, i, words| {
        let quad = words.cast::<[u32; 4]>().add(i as usize);
        thread.store_shared(i, thread.load(quad));
        thread.barrier();
        thread.store(quad, thread.load_shared(63 - i));
    }));
    assert_eq!(words[..8], [252, 253, 254, 255, 248, 249, 250, 251]);
}

#[test]
fn a_warp_barrier_orders_the_lanes_of_a_warp() {
    let words = run(kernel!(|thread, i, words| {
        thread.store_shared(i, i as u16);
        thread.warp_barrier();
        let first: u16 = thread.load_shared(i / 32 * 32);
        thread.warp_barrier();
        thread.store_shared(i, 0_u16);
        thread.store(words.add(i as usize), first.into());
    }));
    assert_eq!(words[30..34], [0, 0, 32, 32]);
}

#[test]
fn a_kernel_that_waits_by_itself_does_so_before_any_access() {
    let words = run(kernel!(WAITS_BY_ITSELF, |thread, i, words| {
        thread.await_earlier_kernels();
        thread.store(words.add(i as usize), 7);
    }));
    assert_eq!(words[63..65], [7, 64]);
    let early = "races with the kernels ahead";
    assert_faults(early, kernel!(WAITS_BY_ITSELF, |thread, _, words| thread.load(words)));
    assert_faults(early, kernel!(WAITS_BY_ITSELF, |thread, i, words| thread.copy_async(i, words)));
}

#[test]
fn shuffles_sum_a_warp() {
    let words = run(kernel!(|thread, i, words| {
        // Larger than one exchange carries.
        let mut sums = [i; 8];
        for distance in [16, 8, 4, 2, 1] {
            sums = thread.shuffle(sums, i ^ distance).map(|other| other + sums[0]);
        }
        thread.store(words.add(i as usize), sums[7]);
    }));
    assert_eq!(words[31..33], [(0..32).sum(), (32..64).sum()]);
}

#[test]
fn the_tensor_core_product_has_the_documented_layout() {
    fn a(row: u32, k: u32) -> u32 {
        row * 5 + k
    }
    fn b(k: u32, col: u32) -> u32 {
        k * k + col * 3
    }
    fn position(lane: u32, element: u32) -> (u32, u32) {
        (lane / 4 + element / 2 * 8, lane % 4 * 2 + element % 2)
    }
    let words = run(kernel!(|thread, i, words| {
        let (g, t) = (i % 32 / 4, i % 4);
        let c = [0.0, 1.0, 2.0, 3.0];
        let d = thread.mma_f64([a(g, t).into(), a(g + 8, t).into()], b(t, g).into(), c);
        thread.store(words.cast::<[u32; 4]>().add(i as usize), d.map(|value| value as u32));
    }));
    for (word, value) in (0..).zip(words) {
        let (row, col) = position(word / 4 % 32, word % 4);
        assert_eq!(value, word % 4 + (0..4).map(|k| a(row, k) * b(k, col)).sum::<u32>());
    }
}

#[test]
fn a_wait_completes_the_older_groups_of_copies() {
    let words = run(kernel!(|thread, i, words| {
        for stage in [0, 64] {
            thread.copy_async(stage + i, words.add((stage + i) as usize));
            thread.commit_copies();
        }
        thread.wait_copies::<1>();
        thread.barrier();
        thread.store(words.add(128 + i as usize), thread.load_shared(63 - i));
        thread.wait_copies::<0>();
        thread.store(words.add(192 + i as usize), thread.load_shared(64 + i));
    }));
    assert_eq!([words[128], words[191], words[192], words[255]], [63, 0, 64, 127]);
}

#[test]
fn blocks_run_in_an_order_that_varies_by_launch_and_repeats_by_test() {
    fn last_blocks() -> [u32; 4] {
        let kernel = kernel!(|thread, i, words| {
            if i == 0 && thread.arrive(words, thread.blocks()) {
                thread.store(words.add(1), thread.block());
            }
        });
        array::from_fn(|_| {
            let words = run_on(kernel, Geometry { blocks: 100, ..GEOMETRY }, DEVICE).unwrap();
            assert_eq!(words[0], 0, "the counter is ready for the next launch");
            words[1]
        })
    }
    let [first, second] = [(); 2].map(|()| std::thread::spawn(last_blocks).join().unwrap());
    assert_eq!(first, second);
    assert_ne!(first, [first[0]; 4]);
}

#[test]
fn divergence_is_a_fault() {
    assert_faults("diverged", kernel!(|thread, i, _| (i != 5).then(|| thread.barrier())));
    assert_faults("diverged", kernel!(|thread, i, _| (i < 32).then(|| thread.barrier())));
    assert_faults("diverged", kernel!(|thread, i, _| (i != 5).then(|| thread.warp_barrier())));
    assert_faults("diverged", kernel!(|thread, i, _| (i != 5).then(|| thread.shuffle(i, 0))));
    assert_faults(
        "diverged",
        kernel!(|thread, i, _| (i != 5).then(|| thread.mma_f64([0.0; 2], 0.0, [0.0; 4]))),
    );
}

#[test]
fn meeting_at_different_places_is_a_fault() {
    #[allow(clippy::if_same_then_else)]
    let kernel = kernel!(|thread, i, _| if i < 32 { thread.barrier() } else { thread.barrier() });
    assert_faults("diverged", kernel);
}

#[test]
fn a_bad_global_access_is_a_fault() {
    assert_faults("out of bounds", kernel!(|thread, _, words| thread.load(words.add(WORDS))));
    assert_faults("out of bounds", kernel!(|t, _, words| t.store(words.wrapping_sub(1), 0)));
    assert_faults("out of bounds", kernel!(|t, i, words| t.copy_async(i, words.add(WORDS))));
    assert_faults("misaligned", kernel!(|t, _, words| t.load(words.add(1).cast::<[u32; 2]>())));
    assert_faults("did not start at 0", kernel!(|t, _, words| t.arrive(words.add(200), 64)));
}

#[test]
fn a_fault_names_kernel_thread_and_line() {
    let (kernel, line) = (kernel!(|t, i, words| t.load(words.add(193 + i as usize))), line!());
    assert_faults(&format!("kernel test_u32: block 0, thread 63: {}:{line}:", file!()), kernel);
}

#[test]
fn a_bad_shared_access_is_a_fault() {
    assert_faults("out of bounds", kernel!(|thread, i, _| thread.store_shared(i + 1, [i; 4])));
    assert_faults("out of bounds", kernel!(|thread, _, _| thread.load_shared::<u32>(256)));
    assert_faults(
        "unwritten",
        kernel!(|thread, i, _| {
            thread.store_shared(2 * i, 0_u16);
            thread.load_shared::<u32>(i)
        }),
    );
}

#[test]
fn a_block_does_not_inherit_shared_memory() {
    let kernel = kernel!(|thread, i, words| {
        let is_second_block = thread.arrive(words.cast(), 128) || thread.load(words) > 64;
        if is_second_block { _ = thread.load_shared::<u32>(i) } else { thread.store_shared(i, i) }
    });
    let fault = run_on(kernel, Geometry { blocks: 2, ..GEOMETRY }, DEVICE).unwrap_err();
    assert!(fault.to_string().contains("unwritten"), "{fault}");
}

/// A kernel that fills shared memory, and after a barrier goes on with this body.
macro_rules! after_filling {
    (|$thread:ident, $index:ident| $body:expr) => {
        kernel!(|$thread, $index, _| {
            $thread.store_shared($index, 0_u32);
            $thread.barrier();
            $body
        })
    };
}

#[test]
fn a_race_on_shared_memory_is_a_fault() {
    assert_faults("races with a write", kernel!(|thread, i, _| thread.store_shared(i / 2, i)));
    assert_faults(
        "races with a write",
        after_filling!(|thread, i| {
            thread.store_shared(i, i);
            thread.shuffle(i, 0);
            thread.load_shared::<u32>(i ^ 1)
        }),
    );
    assert_faults(
        "races",
        after_filling!(|thread, i| {
            thread.store_shared(i, i);
            thread.warp_barrier();
            thread.load_shared::<u32>(i ^ 32)
        }),
    );
}

#[test]
fn overwriting_what_another_thread_reads_is_a_fault() {
    assert_faults(
        "races with a read",
        after_filling!(|thread, i| if i < 32 {
            let first: u32 = thread.load_shared(0);
            thread.shuffle(i, 0);
            (i == 0).then(|| thread.store_shared(0, first));
        }),
    );
    assert_faults(
        "races",
        after_filling!(|thread, i| {
            let first: u32 = thread.load_shared(0);
            thread.warp_barrier();
            (i == 0).then(|| thread.store_shared(0, first))
        }),
    );
}

#[test]
fn a_missing_wait_is_a_fault() {
    assert_faults("ended with a copy", kernel!(|thread, i, words| thread.copy_async(i, words)));
    assert_faults(
        "overlaps a copy",
        kernel!(|thread, i, words| {
            thread.copy_async(i, words);
            thread.commit_copies();
            thread.wait_copies::<1>();
            thread.barrier();
            thread.load_shared::<u32>(i)
        }),
    );
    assert_faults(
        "overlaps a copy",
        kernel!(|thread, i, words| {
            thread.copy_async(i, words);
            thread.wait_copies::<0>();
            thread.load_shared::<u32>(i)
        }),
    );
    assert_faults(
        "races with a write",
        kernel!(|thread, i, words| {
            thread.copy_async(i, words);
            thread.commit_copies();
            thread.barrier();
            thread.wait_copies::<0>();
            thread.shuffle(i, 0);
            thread.load_shared::<u32>(i ^ 1)
        }),
    );
}

#[test]
fn a_panic_is_a_fault() {
    let kernel = kernel!(|thread, i, _| {
        thread.barrier();
        assert!(i != 9, "not nine")
    });
    assert_faults("thread 9: not nine", kernel);
}

#[test]
fn an_unsuitable_launch_is_refused() {
    let kernel = kernel!(|thread, _, _| thread.barrier());
    for (geometry, device, expected) in [
        (Geometry { blocks: 0, ..GEOMETRY }, DEVICE, "0 blocks"),
        (Geometry { threads: 48, ..GEOMETRY }, DEVICE, "48 threads"),
        (Geometry { threads: 96, ..GEOMETRY }, DEVICE, "96 threads"),
        (Geometry { shared_bytes: 4097, ..GEOMETRY }, DEVICE, "4097 bytes"),
        (GEOMETRY, Limits { capability: (8, 9), ..DEVICE }, "sm_90 does not run"),
    ] {
        let message = run_on(kernel, geometry, device).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn blocks_wait_for_lower_tickets() {
    unsafe fn wait_for(thread: impl Thread, flag: *const u32, least: u32) {
        // SAFETY: the flag is a word of global memory.
        while unsafe { thread.acquire(flag) } < least {
            thread.keep_waiting();
        }
    }
    // Word 0 counts tickets. Word 1 starts as 1, and says whose turn it is, from 1.
    let chain = kernel!(|thread, i, words| if i == 0 {
        let (ticket, slot) = (thread.take_ticket(words, 5), words.add(2).cast());
        wait_for(thread, words.add(1), ticket + 1);
        thread.post(slot, if ticket == 0 { 0 } else { thread.poll(slot) * 10 + u64::from(ticket) });
        thread.release(words.add(1), ticket + 2);
    });
    let words = run_on(chain, Geometry { blocks: 5, ..GEOMETRY }, DEVICE).unwrap();
    assert_eq!(words[..3], [0, 6, 1234]);
    assert_faults("may deadlock", kernel!(|thread, _, words| wait_for(thread, words.add(1), 2)));
}

#[test]
fn a_milestone_passes_data_between_warps() {
    let words = run(kernel!(|thread, i, words| {
        thread.set_milestones(0..1);
        if i < 32 {
            thread.store_shared(2 + i, 100 + i);
            thread.reach_milestone(0);
        } else {
            thread.await_milestone(0);
            thread.store(words.add(i as usize), thread.load_shared(2 + i % 32));
        }
    }));
    assert_eq!(words[31..34], [31, 100, 101]);
    let unreached = kernel!(|thread, _, _| {
        thread.set_milestones(0..1);
        thread.await_milestone(0);
    });
    assert_faults("no warp reaches milestone 0", unreached);
}
