//! Fresh memory costs a fault for each page, which is a tenth of the time that an ordinary file takes.

use std::cell::Cell;

/// Below this size of input, clearing a huge page costs more than it saves.
const MIN_INPUT_BYTES: usize = 384 << 10;

/// Asks for a huge page under the start of this thread's heap, if the input is large enough. It is only ever advice.
pub fn prepare_for(input_bytes: usize) {
    thread_local!(static IS_PREPARED: Cell<bool> = const { Cell::new(false) });
    if input_bytes >= MIN_INPUT_BYTES && !IS_PREPARED.replace(true) {
        use_huge_page();
    }
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn use_huge_page() {
    // A page counts whole once it is touched, and most files need no second.
    const PAGE_BYTES: usize = 2 << 20;

    // SAFETY: these only tune the allocator, and the advice is about memory that we own at the time.
    unsafe {
        // The room must come from the heap, and stay there when it is freed.
        libc::mallopt(libc::M_MMAP_THRESHOLD, (3 * PAGE_BYTES) as _);
        libc::mallopt(libc::M_TRIM_THRESHOLD, libc::c_int::MAX);
        let room = std::hint::black_box(libc::malloc(2 * PAGE_BYTES));
        if !room.is_null() {
            let gap = room.align_offset(PAGE_BYTES);
            libc::madvise(room.add(gap), PAGE_BYTES, libc::MADV_HUGEPAGE);
            // Keeping the gap makes later allocations start at the huge page.
            std::hint::black_box(libc::realloc(room, gap.max(1)));
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn use_huge_page() {}
