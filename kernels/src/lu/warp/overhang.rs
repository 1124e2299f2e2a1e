//! Factorising matrices with a few more rows than a team's lanes share evenly.
//!
//! Another row for each lane would be mostly idle, and would take the registers of other warps. But
//! each step retires a row. So the first few columns, the *head*, are factorised on their own, with
//! the extra row. The lanes then share the `N` rows and columns that are left, as they would a
//! matrix of that order. Up to half as many again may overhang, for which the head takes no more
//! registers than the rest. The matrices wait in the tile, which has only the room that they need.

use core::array;
use core::marker::PhantomData;
use core::ops::Range;

use super::TEAMS;
use super::search::Tag;
use super::shape::{MAX_DEPTH, Regions, STRIP, Shape, Shaped};
use super::team::{Part, Rows, Strip, Team};
use crate::lu::{Job, Task};
use crate::{Geometry, Kernel, Limits, Mat, Name, Scalar, Target, Thread, WARP};

/// A [`Job`] that factorises square matrices of an order a little above `N`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Overhang<T, const N: usize> {
    job: Job<T>,
    /// The strips of the head.
    head: u32,
    regions: Regions,
}

/// The shape of all the rows of the head.
impl<T: Scalar, const N: usize> Shaped for Overhang<T, N> {
    const SHAPE: Shape = {
        let rest = Rest::<T, N>::SHAPE;
        Shape { depth: rest.depth + 1, strips: rest.strips / 2, overhangs: true, ..rest }
    };
}

/// The shape of what is left after the head.
#[derive(Clone, Copy)]
struct Rest<T, const N: usize>(PhantomData<T>);

impl<T: Scalar, const N: usize> Shaped for Rest<T, N> {
    const SHAPE: Shape = Shape::of::<T>(N);
}

impl<T: Scalar, const N: usize> Overhang<T, N> {
    /// The kernel for a `job` that it [suits](Self::suits).
    pub fn new(job: Job<T>) -> Self {
        let order = job.input.rows() as u32;
        let extra = order - N as u32;
        let slots = Rest::<T, N>::SHAPE.slots() + extra * Self::SHAPE.matrices();
        let regions = Regions::new(Self::SHAPE, [slots, order.next_multiple_of(STRIP as u32)], 0);
        Self { job, head: extra.div_ceil(STRIP as u32), regions }
    }

    /// Whether the instance does `job`, whose matrices are square, on the device. It reads and writes
    /// down the columns, so it would be slow on row-major ones.
    pub fn suits(job: &Job<T>, device: &Limits) -> bool {
        job.task == Task::Factorize
            && !job.input.layout.is_row_major()
            && (N + 1..=N + Self::SHAPE.cols() as usize).contains(&job.input.rows())
            && Self::TARGET.runs_on(device.capability)
            && Self::new(*job).regions.shared_bytes() <= device.shared_bytes
    }
}

impl<T: Scalar, const N: usize> Kernel for Overhang<T, N> {
    const NAME: Name = Name { family: "lu_overhang", element: T::KIND, variant: &[N] };
    const MAX_THREADS: u32 = TEAMS * WARP;
    const MIN_BLOCKS: Option<u32> = Some(Self::SHAPE.resident_warps / TEAMS);
    const TARGET: Target = Target::Sm80;

    fn geometry(&self, _: &Limits) -> Geometry {
        Self::SHAPE.geometry(self.job.input.count(), self.regions)
    }

    #[inline(always)]
    unsafe fn run(&self, thread: impl Thread) {
        let (Job { input, output, b, record, .. }, head) = (&self.job, self.head);
        let next_phase = || Team::<T, _, Self>::new(thread, input, self.regions);
        let team = next_phase();
        if team.count == 0 {
            return;
        }
        // SAFETY: the whole team takes each phase, in an order that meets their conditions.
        unsafe {
            team.fetch_tile(input);
            next_phase().factorize_head(head);
            Team::<T, _, Rest<T, N>>::new(thread, input, self.regions).factorize_rest(head);
            let team = next_phase();
            team.report(record);
            team.store_pivots(record);
            team.substitute(b);
            next_phase().store_tile(output);
        }
    }
}

impl<T: Scalar, H: Thread, S: Shaped> Team<T, H, S> {
    /// Copies the team's matrices to the tile. It ends with a barrier.
    ///
    /// # Safety
    /// The whole team calls this, its shared memory is free, and `batch` has its matrices.
    #[inline(always)]
    unsafe fn fetch_tile(self, batch: &Mat<T>) {
        let thread = self.thread;
        // SAFETY: the caller's; each element has one thread.
        unsafe {
            self.for_each_strip(batch, |i, strip| {
                let start = self.element_at(self.slot(i), strip * STRIP as u32);
                move |c, at| thread.copy_async(start + c as u32, at)
            });
        }
        self.prefetch_list(batch);
        thread.commit_copies();
        thread.wait_copies::<0>();
        thread.warp_barrier();
    }

    /// Writes the factors, with their rows in order.
    ///
    /// # Safety
    /// The tile holds the factors, and `batch` has the team's matrices.
    #[inline(always)]
    unsafe fn store_tile(self, batch: &Mat<T>) {
        if self.member() >= self.count {
            return;
        }
        // SAFETY: the caller's; each element has one thread.
        unsafe {
            let slot = |i: usize| self.slot_ending_at(self.row(i).min(self.order - 1));
            let slots: Rows<u32> = array::from_fn(|i| if i < Self::DEPTH { slot(i) } else { 0 });
            self.for_each_strip(batch, |i, strip| {
                let values = self.read_strip(slots[i], strip);
                move |c, at| self.thread.store(at, values[c])
            });
        }
    }

    /// Gives `start` each strip of this thread's rows, and what it returns each column of that
    /// strip, with the element's address.
    ///
    /// # Safety
    /// `batch` has the team's matrices.
    #[inline(always)]
    unsafe fn for_each_strip<V: Fn(usize, *mut T)>(
        self,
        batch: &Mat<T>,
        start: impl Fn(usize, u32) -> V,
    ) {
        let [down, across] = [batch.layout.rows, batch.layout.cols].map(|axis| axis.stride);
        // SAFETY: the caller's.
        let origin = unsafe { self.origin(batch) };
        let mut at: Rows<*mut T> =
            array::from_fn(|i| origin.wrapping_offset(self.row(i) as isize * down));
        let mut visit = |strip: u32, cols: u32| {
            for i in 0..Self::DEPTH {
                if i + 1 < Self::DEPTH || self.row(i) < self.order {
                    let visit = start(i, strip);
                    for c in 0..STRIP {
                        if c == 0 || (c as u32) < cols {
                            visit(c, at[i].wrapping_offset(c as isize * across));
                        }
                    }
                }
                at[i] = at[i].wrapping_offset(STRIP as isize * across);
            }
        };
        let last = self.strips() - 1;
        (0..last).for_each(|strip| visit(strip, STRIP as u32));
        visit(last, self.order - last * STRIP as u32);
    }

    /// Factorises the first `head` strips, and leaves a tag for each later position too. It ends
    /// with a barrier.
    ///
    /// # Safety
    /// The whole team calls this, and the tile holds its matrices.
    #[inline(always)]
    unsafe fn factorize_head(self, head: u32) {
        let (mut held, end) = (self.own_rows(), head * STRIP as u32);
        // SAFETY: the caller's; no two rows have one position.
        unsafe {
            let mut x = self.read_rows(&held, 0..head);
            self.up_to(end).factorize(&mut x, &mut held, 0);
            for i in 0..Self::DEPTH {
                if held[i].is_from(end as i32) {
                    let at = self.step_at(self.member(), held[i].position() as u32);
                    self.thread.store_shared(at, held[i]);
                }
            }
        }
        self.thread.warp_barrier();
    }

    /// Applies the steps of the first `head` strips to the others, and factorises those.
    ///
    /// # Safety
    /// The whole team calls this after [`Self::factorize_head`], and has room for what that left.
    #[inline(always)]
    unsafe fn factorize_rest(self, head: u32) {
        let mut held = [Tag::PADDING; MAX_DEPTH];
        // SAFETY: the caller's; a barrier parts the writes to pivot rows from their reads.
        unsafe {
            for i in 0..Self::DEPTH {
                let position = head * STRIP as u32 + self.row(i);
                if position < self.order {
                    held[i] = self.thread.load_shared(self.step_at(self.member(), position));
                }
            }
            for strip in 0..head {
                let slots = self.pivot_slots(strip);
                (0..strip).for_each(|earlier| self.update_pivot_rows(&slots, earlier, head));
                self.finish_pivot_rows(&slots, strip, head);
            }
            self.thread.warp_barrier();

            let mut x = self.read_rows(&held, head..head + Self::STRIPS as u32);
            for strip in 0..head {
                let slots = self.pivot_slots(strip);
                let multipliers = self.read_rows(&held, strip..strip + 1)[0];
                for p in 0..Self::STRIPS {
                    // Always true. Without a branch, the assembler reads too far ahead and spills.
                    if p == 0 || head + (p as u32) < self.strips() {
                        self.subtract_product(&mut x[p], &multipliers, &slots, head + p as u32);
                    }
                }
            }
            self.factorize(&mut x, &mut held, head);
        }
    }

    /// Applies the steps of an `earlier` strip to the pivot rows in `slots`, in the strips `from` a
    /// later one on. A lane takes the columns that it does in [`Self::finish_pivot_rows`].
    ///
    /// # Safety
    /// As for that, which has finished the pivot rows of `earlier`.
    #[inline(always)]
    unsafe fn update_pivot_rows(self, slots: &Strip<u32>, earlier: u32, from: u32) {
        // SAFETY: the caller's, and a column is one lane's.
        unsafe {
            let above = self.pivot_slots(earlier);
            let l: Strip<Strip<T>> = array::from_fn(|s| self.read_strip(slots[s], earlier));
            let mut col = from * STRIP as u32 + self.row(0);
            while col < self.order {
                let get = |slot| self.thread.load_shared::<T>(self.element_at(slot, col));
                let [u, x] = [above, *slots].map(|slots| slots.map(get));
                for s in 0..STRIP {
                    let value = (0..STRIP).fold(x[s], |value, k| (-l[s][k]).fma(u[k], value));
                    self.thread.store_shared(self.element_at(slots[s], col), value);
                }
                col += Self::LANES;
            }
        }
    }

    /// The tile's `strips` of the rows that are `held`, and zeros for the rest.
    ///
    /// # Safety
    /// No thread is writing those.
    #[inline(always)]
    unsafe fn read_rows(self, held: &Rows<Tag>, strips: Range<u32>) -> Part<T> {
        let mut x = self.zeros();
        for i in 0..Self::DEPTH {
            for p in 0..Self::STRIPS {
                let strip = strips.start + p as u32;
                if held[i].is_from(0) && (p as u32) < strips.end - strips.start {
                    // SAFETY: the caller's.
                    x[p][i] = unsafe { self.read_strip(held[i].slot(), strip) };
                }
            }
        }
        x
    }
}
