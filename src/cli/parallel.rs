//! Working on many things at once, with the results in order.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};
use std::thread;

use super::failure::Outcome;

/// As much as the main thread has, so that a result never depends on which thread made it.
const STACK_BYTES: usize = 8 << 20;

/// How many threads to use.
#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub struct Jobs {
    /// Use at most this many threads [default: one for each core]
    #[arg(long, short, value_name = "N")]
    pub jobs: Option<NonZero<usize>>,
}

struct Collector<Commit> {
    commit: Commit,
    next: usize,
    outcome: Outcome,
}

impl Jobs {
    pub const ONE: Jobs = Jobs { jobs: NonZero::new(1) };

    /// Calls `work` on each item, and `commit` on each result in order as soon as it can, until that fails.
    /// Each thread has a `State` of its own.
    pub fn in_order<Item: Sync, State, Done: Send>(
        self,
        items: &[Item],
        new_state: impl Fn() -> State + Sync,
        work: impl Fn(&mut State, &Item) -> Done + Sync,
        commit: impl FnMut(Done) -> Outcome + Send,
    ) -> Outcome {
        let (taken, waiting) = (AtomicUsize::new(0), Mutex::new(BTreeMap::new()));
        let waiting = || waiting.lock().unwrap_or_else(PoisonError::into_inner);
        let drain = |collector: &mut Collector<_>| {
            let take = |index| waiting().remove(&index);
            while collector.outcome.is_ok()
                && let Some(done) = take(collector.next)
            {
                collector.next += 1;
                collector.outcome = call(&mut collector.commit, done);
            }
            if collector.outcome.is_err() {
                taken.store(items.len(), Ordering::Relaxed);
            }
        };
        let collector = Mutex::new(Collector { commit, next: 0, outcome: Ok(()) });
        let worker = || {
            let mut state = new_state();
            loop {
                let index = taken.fetch_add(1, Ordering::Relaxed);
                let Some(item) = items.get(index) else { return };
                let done = work(&mut state, item);
                waiting().insert(index, done);
                // If another thread is committing, it or the last drain takes this result too.
                if let Ok(mut collector) = collector.try_lock() {
                    drain(&mut collector);
                }
            }
        };
        thread::scope(|scope| {
            for _ in 1..self.threads(items.len()) {
                let move_away = way_off_this_core();
                // If no thread can be had, this one does the work.
                _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                    move_away();
                    worker();
                });
                thread::yield_now();
            }
            worker();
        });
        let mut collector = collector.into_inner().unwrap_or_else(PoisonError::into_inner);
        drain(&mut collector);
        collector.outcome
    }

    /// How many threads are used for so many items.
    pub fn threads(self, items: usize) -> usize {
        if items < 2 {
            return 1;
        }
        self.jobs.or_else(|| thread::available_parallelism().ok()).map_or(1, NonZero::get).min(items)
    }
}

/// Linux often starts a thread on its parent's core, and takes milliseconds to notice that another is idle. The thread
/// that calls what this gives goes to another core at once, and is then free to move again.
#[cfg(target_os = "linux")]
fn way_off_this_core() -> impl FnOnce() + Send {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu, sched_setaffinity};
    let taken = sched_getcpu();
    move || {
        let (Ok(allowed), ..CpuSet::MAX_CPU) = (sched_getaffinity(None), taken) else { return };
        let mut others = allowed;
        others.unset(taken);
        // It is only advice, and fails if there is no other core.
        _ = sched_setaffinity(None, &others).and_then(|()| sched_setaffinity(None, &allowed));
    }
}

#[cfg(not(target_os = "linux"))]
fn way_off_this_core() -> impl FnOnce() + Send {
    || {}
}

fn call<Done>(commit: &mut impl FnMut(Done) -> Outcome, done: Done) -> Outcome {
    commit(done)
}
